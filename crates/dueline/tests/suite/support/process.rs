use std::{
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
};

use super::{Client, TestDatabase};

/// The real binary, with a folder and a database of its own.
pub struct Installation {
    pub database: TestDatabase,
}

/// A `dueline serve`, which is killed with this value.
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

    /// For commands that need none.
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
            .env_clear();
        command.env("DUELINE_DATABASE", &self.database.location);
        command
    }

    /// Answers what a command printed, or, if it failed, its errors.
    pub fn run(&self, arguments: &[&str]) -> Result<String, String> {
        let output = self.command(arguments).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap().trim_end().to_owned();
        if output.status.success() {
            Ok(text(output.stdout))
        } else {
            Err(text(output.stderr))
        }
    }

    pub fn run_as(
        &self,
        server: &Server,
        user: &str,
        arguments: &[&str],
    ) -> Result<String, String> {
        self.run(
            &[
                arguments,
                &["--url", &server.url, "--token", &self.token(user)],
            ]
            .concat(),
        )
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
    pub fn start(command: &mut Command) -> Self {
        let mut process = command.stdout(Stdio::piped()).spawn().unwrap();
        let line = BufReader::new(process.stdout.take().unwrap())
            .lines()
            .next()
            .expect("the server starts")
            .unwrap();
        Self {
            url: line.rsplit(' ').next().unwrap().to_owned(),
            process,
        }
    }

    pub fn kill(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }

    /// The most memory that it has had, in megabytes.
    #[cfg(target_os = "linux")]
    pub fn peak_memory(&self) -> u64 {
        let status =
            std::fs::read_to_string(format!("/proc/{}/status", self.process.id())).unwrap();
        status
            .split("VmHWM:")
            .nth(1)
            .unwrap()
            .split_whitespace()
            .next()
            .unwrap()
            .parse::<u64>()
            .unwrap()
            / 1_000
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.kill();
    }
}
