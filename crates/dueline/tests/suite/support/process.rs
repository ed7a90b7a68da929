//! Runs the real `dueline` binary, for the tests of its commands and of a server that can die.

use std::{
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
};

use super::{Client, TestDatabase};

/// The real binary, with a folder and a database of its own.
pub struct Installation {
    pub database: TestDatabase,
}

/// A running `dueline serve`, which is killed when this value is dropped.
pub struct Server {
    pub url: String,
    pub process: Child,
}

impl Installation {
    pub fn new() -> Self {
        Self {
            database: TestDatabase::new(),
        }
    }

    /// Creates an installation for commands that need no database. Its location names a SQLite file
    /// that doesn't exist yet, even if the suite runs on PostgreSQL.
    pub fn without_database() -> Self {
        Self {
            database: TestDatabase::sqlite(),
        }
    }

    pub fn with_office(office: &str) -> Self {
        let installation = Self::new();
        installation.write("office.toml", office);
        installation.run(&["init", "office.toml"]).unwrap();
        installation
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.database.folder.path().join(name), content).unwrap();
    }

    /// Returns the text of a file in the folder, which is empty if there is no such file.
    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.database.folder.path().join(name)).unwrap_or_default()
    }

    pub fn script(&self, name: &str, body: &str) {
        super::script(self.database.folder.path(), name, body);
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_dueline"));
        command
            .args(arguments)
            .current_dir(self.database.folder.path())
            .env_clear()
            .env("DUELINE_DATABASE", &self.database.location);
        command
    }

    /// Runs a command. Returns what it printed, or its error output if it failed.
    pub fn run(&self, arguments: &[&str]) -> Result<String, String> {
        self.run_with(&[], arguments)
    }

    /// Does what [`Self::run`] does, with further variables in the environment.
    pub fn run_with(
        &self,
        variables: &[(&str, &str)],
        arguments: &[&str],
    ) -> Result<String, String> {
        let mut command = self.command(arguments);
        let output = command.envs(variables.iter().copied()).output().unwrap();
        if output.status.success() {
            Ok(trimmed_text(output.stdout))
        } else {
            Err(trimmed_text(output.stderr))
        }
    }

    /// Runs a command that calls a server, with a new token of this user.
    pub fn run_as(
        &self,
        server: &Server,
        user: &str,
        arguments: &[&str],
    ) -> Result<String, String> {
        let token = self.token(user);
        let connection = ["--url", &server.url, "--token", &token];
        self.run(&[arguments, &connection].concat())
    }

    pub fn token(&self, user: &str) -> String {
        self.run(&["token", "create", user]).unwrap()
    }

    pub fn client(&self, server: &Server, user: &str) -> Client {
        Client::api(&server.url, &self.token(user))
    }

    pub fn serve(&self) -> Server {
        self.serve_with(&["--listen", "127.0.0.1:0", "--commands", "."])
    }

    pub fn serve_with(&self, flags: &[&str]) -> Server {
        Server::start(&mut self.command(&[&["serve"], flags].concat()))
    }
}

impl Server {
    /// Starts a server, and waits for its first line of output, which ends with its URL.
    pub fn start(command: &mut Command) -> Self {
        let mut process = command.stdout(Stdio::piped()).spawn().unwrap();

        let mut lines = BufReader::new(process.stdout.take().unwrap()).lines();
        let first_line = lines.next().expect("the server starts").unwrap();
        let url = first_line.rsplit(' ').next().unwrap().to_owned();
        Self { url, process }
    }

    pub fn kill(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }

    /// Returns the most memory that the server has used, in megabytes.
    #[cfg(target_os = "linux")]
    pub fn peak_memory(&self) -> u64 {
        let path = format!("/proc/{}/status", self.process.id());
        let status = std::fs::read_to_string(path).unwrap();

        let (_, rest) = status.split_once("VmHWM:").unwrap();
        let kilobytes: u64 = rest.split_whitespace().next().unwrap().parse().unwrap();
        kilobytes / 1_000
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.kill();
    }
}

fn trimmed_text(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap().trim_end().to_owned()
}

/// Runs a command of the binary on a database.
pub fn run_on(database: &TestDatabase, arguments: &[&str]) -> Result<String, String> {
    let arguments = [arguments, &["--database", &database.location]].concat();
    Installation::without_database().run(&arguments)
}
