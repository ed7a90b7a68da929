use std::{
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
};

use anyhow::{Context, ensure};
use serde_json::Value;
use ureq::{Agent, http::Request};

use crate::database::Database;

/// The `dueline` that was built beside this program.
pub fn dueline() -> anyhow::Result<Command> {
    Ok(Command::new(std::env::current_exe()?.with_file_name("dueline")))
}

pub fn free_port() -> anyhow::Result<u16> {
    Ok(std::net::TcpListener::bind("127.0.0.1:0")?.local_addr()?.port())
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn printed(command: &mut Command) -> anyhow::Result<String> {
    let output = command.stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "{command:?} failed");
    Ok(String::from_utf8(output.stdout)?.trim().to_owned())
}

pub fn run(database: &Database, arguments: &[&str]) -> anyhow::Result<String> {
    printed(&mut command(database, arguments)?)
}

fn command(database: &Database, arguments: &[&str]) -> anyhow::Result<Command> {
    let mut command = dueline()?;
    command.args(arguments).args(["--database", &database.location]).current_dir(database.folder.path());
    Ok(command)
}

/// A `dueline serve`, which ends with this value.
pub struct Server {
    pub url: String,
    agent: Agent,
    process: Process,
}

impl Server {
    pub fn start(database: &Database) -> anyhow::Result<Self> {
        Self::run(&mut command(database, &["serve", "--listen", "127.0.0.1:0", "--log", "warn"])?)
    }

    pub fn run(serve: &mut Command) -> anyhow::Result<Self> {
        let mut process = serve.stdout(Stdio::piped()).spawn()?;
        let line =
            BufReader::new(process.stdout.take().context("no output")?).lines().next().context("no server")??;
        let agent = Agent::config_builder().http_status_as_error(false).proxy(None).build().new_agent();
        Ok(Self { url: line.rsplit(' ').next().unwrap_or_default().to_owned(), agent, process: Process(process) })
    }

    pub fn id(&self) -> u32 {
        self.process.0.id()
    }

    /// Answers the body as text, so that parsing it is no part of a timing.
    pub fn send(&self, who: &Who, method: &str, path: &str, body: &str) -> anyhow::Result<String> {
        let request = Request::builder().method(method).uri(format!("{}/api/v1{path}", self.url));
        let request = request.header("Authorization", format!("Bearer {}", who.token));
        let request = who.entity.iter().fold(request, |request, entity| request.header("Dueline-Entity", entity));
        let mut response = self.agent.run(request.body(body)?)?;
        let text = response.body_mut().read_to_string()?;
        ensure!(response.status().is_success(), "{method} {path}: {text}");
        Ok(text)
    }

    pub fn call(&self, who: &Who, method: &str, path: &str, body: &Value) -> anyhow::Result<Value> {
        // The server may close a connection on which it has left a body unread.
        let body = if method == "GET" { String::new() } else { body.to_string() };
        Ok(serde_json::from_str(&self.send(who, method, path, &body)?)?)
    }

    /// A figure of the process's memory in megabytes: `VmRSS` for now, and `VmHWM` for the most that it has had.
    pub fn memory(&self, figure: &str) -> anyhow::Result<f64> {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.process.0.id()))?;
        let kibibytes =
            status.lines().find(|line| line.starts_with(figure)).and_then(|line| line.split_whitespace().nth(1));
        Ok(kibibytes.context("no such figure")?.parse::<f64>()? * 1024.0 / 1e6)
    }

    /// What its threads have had of the cores so far.
    pub fn processor_time(&self) -> anyhow::Result<std::time::Duration> {
        let of_thread = |thread: std::io::Result<std::fs::DirEntry>| {
            let figures = std::fs::read_to_string(thread?.path().join("schedstat"))?;
            Ok(std::time::Duration::from_nanos(figures.split(' ').next().unwrap_or_default().parse()?))
        };
        std::fs::read_dir(format!("/proc/{}/task", self.process.0.id()))?.map(of_thread).sum()
    }
}

/// A server for an office that has only an admin and a few settings.
pub struct Service {
    // In the order of closing.
    pub server: Server,
    pub database: Database,
    pub admin: Who,
}

impl Service {
    pub fn start(database: Database, settings: &str) -> anyhow::Result<Self> {
        let office = "[organisation]\nkey = \"bench\"\ncurrency = \"EUR\"\ntime_zone = \"UTC\"\n[entities.e]";
        std::fs::write(database.folder.path().join("office.toml"), format!("{office}\n{settings}"))?;
        run(&database, &["init", "office.toml"])?;
        let admin = Who { token: run(&database, &["token", "create", "admin"])?, entity: None };
        Ok(Self { server: Server::start(&database)?, database, admin })
    }

    pub fn get(&self, path: &str) -> anyhow::Result<Value> {
        Ok(serde_json::from_str(&self.server.send(&self.admin, "GET", path, "")?)?)
    }

    pub fn post(&self, path: &str, body: &Value) -> anyhow::Result<Value> {
        self.server.call(&self.admin, "POST", path, body)
    }
}

/// A child that ends with this value.
pub struct Process(pub Child);

impl Drop for Process {
    fn drop(&mut self) {
        if let Err(error) = self.0.kill().and_then(|()| self.0.wait()) {
            eprintln!("a server was not ended: {error}");
        }
    }
}

#[derive(Clone)]
pub struct Who {
    pub token: String,
    pub entity: Option<String>,
}

impl Who {
    pub fn in_entity(&self, entity: &str) -> Self {
        Self { entity: Some(entity.to_owned()), ..self.clone() }
    }
}
