//! Runs a program, so that neither it nor anything that it starts outlives its step or its server.
//!
//! Each program runs in a process group of its own, which is led by a small shell script: the
//! [`GUARD`]. The server signals the group only through that guard.

use std::{
    convert::Infallible,
    io,
    path::Path,
    process::{ExitStatus, Stdio},
    time::Duration,
};

use dueline_domain::{
    step::{Answer, AnswerPurpose, Outcome},
    worklist::Data,
};
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWriteExt},
    process::{Child, ChildStdin, Command},
};

use super::{Fence, Input, Output, Runnable};

/// The server's environment variables that a program inherits. It gets no others.
const INHERITED: [&str; 5] = ["PATH", "HOME", "LANG", "TZ", "TMPDIR"];

/// The time between TERM and KILL.
const GRACE: Duration = Duration::from_secs(3);

/// How long output is still read after the group has been killed. Only a process that has left the
/// group can keep the pipes open.
const DRAIN: Duration = Duration::from_secs(1);

/// How much of the end of a failed program's standard error goes into the step's error.
const ERROR_BYTES: usize = 2_000;

/// The script that leads the program's process group. Each line on its input names a signal for the
/// group, and the end of its input sends KILL. The system ends that input when the server dies,
/// however it dies.
///
/// Programs are suspended with TSTP, because STOP would halt the guard too. HUP is what the system
/// sends to a suspended group whose server has died.
const GUARD: &str =
    r#"trap '' TERM TSTP HUP; while read -r signal; do kill -s "$signal" 0; done; kill -KILL 0"#;

/// A program that is ready to run.
pub(super) struct Program<'a> {
    pub command: Command,
    pub payload: &'a Data,
    pub answer_purpose: AnswerPurpose,
    /// The program is suspended while this is raised.
    pub fence: &'a Fence,
}

/// Why a program is no longer running.
enum Ending {
    Exited(ExitStatus),
    CutShort(Outcome),
}

/// Builds the command for a step, with its arguments and its environment.
pub(super) fn prepare(
    path: &Path,
    arguments: &[String],
    step: &Runnable,
    input: &Input,
) -> Command {
    let mut command = Command::new(path);
    command.args(arguments).env_clear();
    for name in INHERITED {
        if let Some(value) = std::env::var_os(name) {
            command.env(name, value);
        }
    }
    for (name, value) in step.variables(input) {
        command.env(format!("DUELINE_{name}"), value);
    }
    command
}

/// Runs a program with the payload on its standard input, until it ends or `cut_short` completes.
/// Its result is its standard output.
pub async fn run_program(
    command: Command,
    payload: &Data,
    log: &Output,
    cut_short: impl Future<Output = Outcome>,
) -> Outcome {
    let program = Program {
        command,
        payload,
        answer_purpose: AnswerPurpose::Result,
        fence: &Fence::new(),
    };
    program.run(log, cut_short).await
}

impl Program<'_> {
    pub async fn run(self, log: &Output, cut_short: impl Future<Output = Outcome>) -> Outcome {
        let ran = self.supervise(log, cut_short).await;
        ran.unwrap_or_else(|error| Outcome::Failed(format!("the program can't be run: {error}")))
    }

    async fn supervise(
        mut self,
        log: &Output,
        cut_short: impl Future<Output = Outcome>,
    ) -> io::Result<Outcome> {
        let mut guard = spawn_guard()?;
        let group = guard
            .id()
            .and_then(|id| i32::try_from(id).ok())
            .ok_or_else(|| io::Error::other("its guard has ended"))?;
        let mut child = self
            .command
            .process_group(group)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true)
            .spawn()?;

        let mut answer = Answer::new(self.answer_purpose);
        let errors = Output::default();
        let write_input = write_payload(child.stdin.take(), self.payload);
        let read_answer = copy(child.stdout.take(), log, |bytes| answer.push(bytes));
        let read_errors = copy(child.stderr.take(), log, |bytes| errors.write(bytes));
        let pipes = async {
            tokio::join!(write_input, read_answer, read_errors);
        };
        let end = wait_for_end(&mut child, &mut guard, self.fence, cut_short);
        let ending = with_pipes(end, pipes).await?;

        Ok(match ending {
            Ending::CutShort(outcome) => outcome,
            Ending::Exited(status) if status.success() => answer.into_outcome(),
            Ending::Exited(status) => failure(status, &errors),
        })
    }
}

/// Starts the guard as the leader of a new process group, whose id is the guard's own.
fn spawn_guard() -> io::Result<Child> {
    Command::new("/bin/sh")
        .args(["-c", GUARD])
        .env_clear()
        .process_group(0)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
}

/// Serves the pipes until the program has ended, and then reads what is left in them.
async fn with_pipes<T>(ending: impl Future<Output = T>, pipes: impl Future<Output = ()>) -> T {
    tokio::pin!(ending, pipes);
    tokio::select! {
        () = &mut pipes => ending.await,
        ended = &mut ending => {
            let _ = tokio::time::timeout(DRAIN, pipes).await;
            ended
        }
    }
}

/// Waits until the program ends or is cut short, and then kills what is left of its group.
async fn wait_for_end(
    child: &mut Child,
    guard: &mut Child,
    fence: &Fence,
    cut_short: impl Future<Output = Outcome>,
) -> io::Result<Ending> {
    let ending = tokio::select! {
        biased;
        status = child.wait() => Ending::Exited(status?),
        outcome = cut_short => Ending::CutShort(outcome),
        never = follow_fence(guard, fence) => match never {},
    };
    if matches!(ending, Ending::CutShort(_)) {
        // A suspended program acts on TERM only once it is continued.
        signal_group(guard, "TERM").await;
        signal_group(guard, "CONT").await;
        let _ = tokio::time::timeout(GRACE, child.wait()).await;
    }

    // Waiting closes the guard's input, which makes it kill the group.
    guard.wait().await?;
    Ok(ending)
}

/// Suspends the group whenever the fence is raised, and continues it when the fence is lowered.
async fn follow_fence(guard: &mut Child, fence: &Fence) -> Infallible {
    loop {
        fence.raised().await;
        signal_group(guard, "TSTP").await;
        fence.lowered().await;
        signal_group(guard, "CONT").await;
    }
}

/// Has the guard send a signal. This does nothing if the program has killed its own group, and the
/// guard with it.
async fn signal_group(guard: &mut Child, signal: &str) {
    if let Some(input) = &mut guard.stdin {
        let _ = input.write_all(format!("{signal}\n").as_bytes()).await;
    }
}

async fn write_payload(input: Option<ChildStdin>, payload: &Data) {
    // An error is ignored, because a program needn't read its input.
    if let Some(mut input) = input {
        let _ = input.write_all(payload.as_str().as_bytes()).await;
    }
}

/// Reads a pipe to its end, and gives each piece to the log and to `keep`.
async fn copy(pipe: Option<impl AsyncRead + Unpin>, log: &Output, mut keep: impl FnMut(&[u8])) {
    let Some(mut pipe) = pipe else { return };
    let mut buffer = vec![0; 1 << 16];
    while let Ok(length @ 1..) = pipe.read(&mut buffer).await {
        log.write(&buffer[..length]);
        keep(&buffer[..length]);
    }
}

/// Returns a failure with the exit status and the end of the program's standard error.
fn failure(status: ExitStatus, errors: &Output) -> Outcome {
    let (_, bytes) = errors.take();
    let start = bytes.len().saturating_sub(ERROR_BYTES);
    let cut_mark = if start > 0 { "…" } else { "" };
    let tail = String::from_utf8_lossy(&bytes[start..]);

    let message = format!("the program ended with {status}\n{cut_mark}{tail}");
    Outcome::Failed(message.trim_end().to_owned())
}
