//! Helpers for running child processes: the `dueline` binary, other queue servers, and tools.

use std::{
    net::TcpListener,
    process::{Child, Command, Stdio},
};

use anyhow::ensure;

use crate::database::Database;

/// Returns a command for the `dueline` binary in the same folder as this program.
pub fn dueline() -> anyhow::Result<Command> {
    let path = std::env::current_exe()?.with_file_name("dueline");
    Ok(Command::new(path))
}

/// Returns a `dueline` command that works on a database, and runs in that database's folder.
pub fn dueline_on(database: &Database, arguments: &[&str]) -> anyhow::Result<Command> {
    let mut command = dueline()?;
    command
        .args(arguments)
        .args(["--database", &database.location])
        .current_dir(database.folder.path());
    Ok(command)
}

/// Runs a command to its end and returns its trimmed standard output. Fails if the command does.
pub fn run_command(command: &mut Command) -> anyhow::Result<String> {
    let output = command.stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "{command:?} failed");
    Ok(String::from_utf8(output.stdout)?.trim().to_owned())
}

/// Returns a local port that nothing is listening on at the moment.
pub fn free_port() -> anyhow::Result<u16> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    Ok(listener.local_addr()?.port())
}

/// A child process that is killed when this value is dropped.
pub struct KillOnDrop(pub Child);

impl KillOnDrop {
    fn kill_and_wait(&mut self) -> std::io::Result<()> {
        self.0.kill()?;
        self.0.wait()?;
        Ok(())
    }
}

impl Drop for KillOnDrop {
    fn drop(&mut self) {
        if let Err(error) = self.kill_and_wait() {
            eprintln!("a server was not ended: {error}");
        }
    }
}
