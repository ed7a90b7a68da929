//! Does the duty of process 1, which Dueline is as the entry point of a container.
//!
//! The system hands every orphan to process 1, and keeps it as a zombie until that has waited for
//! it. A server can't wait for any child that ends, because it would take the exit statuses of its
//! own steps. So process 1 runs the command as its child, and only reaps and passes on signals.

use std::process::{Command, ExitCode};

use anyhow::Context;
use rustix::process::{Pid, Signal, WaitOptions, WaitStatus, kill_process, wait};
use tokio::signal::unix::{SignalKind, signal};

/// Shells report a process that a signal has ended with this plus the signal's number.
const SIGNALLED: i32 = 128;

pub(super) fn is_this_process() -> bool {
    std::process::id() == 1
}

/// Runs this program again with the same arguments, and returns its exit status.
#[tokio::main(flavor = "current_thread")]
pub(super) async fn supervise() -> anyhow::Result<ExitCode> {
    let mut child_ended = signal(SignalKind::child())?;
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;

    let program = std::env::current_exe().context("the program can't find its own file")?;
    let child = Command::new(program)
        .args(std::env::args_os().skip(1))
        .spawn()?;
    let child = Pid::from_child(&child);

    loop {
        tokio::select! {
            _ = terminate.recv() => kill_process(child, Signal::TERM)?,
            _ = interrupt.recv() => kill_process(child, Signal::INT)?,
            _ = child_ended.recv() => {}
        }

        // One signal may stand for several processes that have ended.
        while let Some((ended, status)) = wait(WaitOptions::NOHANG)? {
            if ended == child {
                return Ok(exit_code(status));
            }
        }
    }
}

fn exit_code(status: WaitStatus) -> ExitCode {
    let by_signal = status.terminating_signal().map(|number| SIGNALLED + number);
    match status.exit_status().or(by_signal).map(u8::try_from) {
        Some(Ok(code)) => code.into(),
        _ => ExitCode::FAILURE,
    }
}
