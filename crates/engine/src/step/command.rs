//! Running a program, so that neither it nor anything that it starts outlives its step or its server.

use std::{
    io,
    path::Path,
    process::{ExitStatus, Stdio},
    time::Duration,
};

use dueline_domain::{step::Outcome, worklist::Data};
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWriteExt},
    process::{Child, Command},
};

use super::{Input, Output, Runnable};

/// The variables of the server that a program gets.
const INHERITED: [&str; 5] = ["PATH", "HOME", "LANG", "TZ", "TMPDIR"];

/// The time between TERM and KILL.
const GRACE: Duration = Duration::from_secs(3);

/// How long output is still read after the group has been killed. Only a process that has left it keeps the pipes open.
const DRAIN: Duration = Duration::from_secs(1);

/// How much of a failed program's last words goes into its error.
const ERROR_BYTES: usize = 2_000;

/// Leads the program's process group. A line on its input sends the group TERM, and the end of its input sends KILL.
/// The system ends that input when the server dies, however it does.
const GUARD: &str = "trap '' TERM; while read -r _; do kill -TERM 0; done; kill -KILL 0";

pub(super) fn prepare(path: &Path, arguments: &[String], step: &Runnable, input: &Input) -> Command {
    let variables = step.context(input).map(|(name, value)| (format!("DUELINE_{name}"), value));
    let mut command = Command::new(path);
    command
        .args(arguments)
        .env_clear()
        .envs(INHERITED.into_iter().filter_map(|name| Some((name, std::env::var_os(name)?))))
        .envs(variables);
    command
}

/// Runs a program with the payload on its input, until it ends or `cut_short` does. Its result is its standard output.
pub async fn run_program(
    command: Command,
    payload: &Data,
    output: &Output,
    cut_short: impl Future<Output = Outcome>,
) -> Outcome {
    let ran = supervise(command, payload, output, cut_short).await;
    ran.unwrap_or_else(|error| Outcome::Failed(format!("the program can't be run: {error}")))
}

async fn supervise(
    mut command: Command,
    payload: &Data,
    output: &Output,
    cut_short: impl Future<Output = Outcome>,
) -> io::Result<Outcome> {
    let mut guard = Command::new("/bin/sh")
        .args(["-c", GUARD])
        .env_clear()
        .process_group(0)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()?;
    let group =
        guard.id().and_then(|id| i32::try_from(id).ok()).ok_or_else(|| io::Error::other("its guard has ended"))?;
    let mut child = command
        .process_group(group)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .kill_on_drop(true)
        .spawn()?;
    let (stdin, stdout, stderr) = (child.stdin.take(), child.stdout.take(), child.stderr.take());
    let (results, errors) = (Output::default(), Output::default());
    let feed = async {
        // A program needn't read its input.
        if let Some(mut stdin) = stdin {
            let _ = stdin.write_all(payload.as_str().as_bytes()).await;
        }
    };
    let mut pipes =
        Box::pin(async { tokio::join!(feed, copy(stdout, [output, &results]), copy(stderr, [output, &errors])) });
    let mut ending = Box::pin(end(&mut child, &mut guard, cut_short));
    let ended = tokio::select! {
        _ = &mut pipes => ending.await,
        ended = &mut ending => (ended, tokio::time::timeout(DRAIN, pipes).await).0,
    };
    Ok(ended?.map_or_else(|cut| cut, |status| judge(status, &results, &errors)))
}

/// Answers how the program ended, or why it was cut short. Nothing of its group is left after that.
async fn end(
    child: &mut Child,
    guard: &mut Child,
    cut_short: impl Future<Output = Outcome>,
) -> io::Result<Result<ExitStatus, Outcome>> {
    let ended = tokio::select! {
        status = child.wait() => Ok(status?),
        outcome = cut_short => Err(outcome),
    };
    if let (Err(_), Some(orders)) = (&ended, &mut guard.stdin)
        && orders.write_all(b"\n").await.is_ok()
    {
        let _ = tokio::time::timeout(GRACE, child.wait()).await;
    }
    // Waiting closes the guard's input.
    guard.wait().await.map(|_| ended)
}

async fn copy(pipe: Option<impl AsyncRead + Unpin>, outputs: [&Output; 2]) {
    let (Some(mut pipe), mut buffer) = (pipe, vec![0; 1 << 16]) else { return };
    while let Ok(length @ 1..) = pipe.read(&mut buffer).await {
        outputs.iter().for_each(|output| output.write(&buffer[..length]));
    }
}

fn judge(status: ExitStatus, results: &Output, errors: &Output) -> Outcome {
    if status.success() {
        return Outcome::Done(Data::of_answer(&String::from_utf8_lossy(&results.take().1)));
    }
    let (_, bytes) = errors.take();
    let last_words = String::from_utf8_lossy(&bytes[bytes.len().saturating_sub(ERROR_BYTES)..]);
    Outcome::Failed(format!("the program ended with {status}\n{last_words}").trim_end().to_owned())
}
