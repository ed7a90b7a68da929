//! Starts a Dueline server as a child process, calls its API, and reads its use of resources.

use std::{
    io::{BufRead, BufReader},
    process::{Command, Stdio},
    time::Duration,
};

use anyhow::{Context, ensure};
use reqwest::{blocking::Client, redirect};
use serde_json::{Value, json};

use crate::{
    database::Database,
    process::{KillOnDrop, dueline_on, run_command},
};

/// Returns the string in a JSON value, or an empty string if the value is anything else.
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// Creates an HTTP client for servers on this machine. It has no time limit, uses no proxy, follows
/// no redirect, and returns bodies as they were sent.
pub fn http_client() -> Client {
    // reqwest needs a TLS provider even for plain HTTP. Only the first installation succeeds.
    #[expect(deprecated, reason = "the benchmarks make no TLS connection")]
    let _ = rustls::crypto::ring::default_provider().install_default();

    Client::builder()
        .timeout(None)
        // The server closes a connection after 30 idle seconds, which must not meet a request.
        .pool_idle_timeout(Duration::from_secs(15))
        .no_proxy()
        .redirect(redirect::Policy::none())
        .tls_certs_only([])
        .build()
        .expect("the client's settings are valid")
}

/// A running `dueline serve`, which is killed when this value is dropped.
pub struct Server {
    pub url: String,
    http: Client,
    process: KillOnDrop,
}

impl Server {
    /// Starts a server on a free port.
    pub fn start(database: &Database) -> anyhow::Result<Self> {
        let arguments = ["serve", "--listen", "127.0.0.1:0", "--log", "warn"];
        Self::spawn(&mut dueline_on(database, &arguments)?)
    }

    /// Spawns a `dueline serve` command, and waits until the server is listening.
    pub fn spawn(serve: &mut Command) -> anyhow::Result<Self> {
        let mut child = serve.stdout(Stdio::piped()).spawn()?;

        // The server's first line of output ends with its URL.
        let stdout = child.stdout.take().context("no output")?;
        let first_line = BufReader::new(stdout)
            .lines()
            .next()
            .context("no server")??;
        let url = first_line.rsplit(' ').next().unwrap_or_default().to_owned();

        Ok(Self {
            url,
            http: http_client(),
            process: KillOnDrop(child),
        })
    }

    pub fn pid(&self) -> u32 {
        self.process.0.id()
    }

    /// Calls the API, and fails unless the status is a success. Returns the body as text, so that a
    /// timed call doesn't include parsing it.
    pub fn call_raw(
        &self,
        caller: &Caller,
        method: &str,
        path: &str,
        body: &str,
    ) -> anyhow::Result<String> {
        let url = format!("{}/api/v1{path}", self.url);
        let mut request = self
            .http
            .request(method.parse()?, url)
            .header("Authorization", format!("Bearer {}", caller.token));
        if let Some(entity) = &caller.entity {
            request = request.header("Dueline-Entity", entity);
        }

        let response = request.body(body.to_owned()).send()?;
        let status = response.status();
        let response_body = response.text()?;
        ensure!(status.is_success(), "{method} {path}: {response_body}");
        Ok(response_body)
    }

    pub fn get(&self, caller: &Caller, path: &str) -> anyhow::Result<Value> {
        // A GET sends no body, as the server may close a connection on which it left one unread.
        let response = self.call_raw(caller, "GET", path, "")?;
        Ok(serde_json::from_str(&response)?)
    }

    pub fn post(&self, caller: &Caller, path: &str, body: &Value) -> anyhow::Result<Value> {
        let response = self.call_raw(caller, "POST", path, &body.to_string())?;
        Ok(serde_json::from_str(&response)?)
    }

    /// Has an admin issue a token for a user, and returns a caller with that token.
    pub fn issue_token(&self, admin: &Caller, user: &str) -> anyhow::Result<Caller> {
        let issued = self.post(admin, "/tokens", &json!({ "user": user }))?;
        Ok(Caller::new(text(&issued["token"]).to_owned()))
    }

    /// Returns the server's resident memory now, in megabytes.
    pub fn current_memory(&self) -> anyhow::Result<f64> {
        self.read_memory("VmRSS")
    }

    /// Returns the most resident memory that the server has had, in megabytes.
    pub fn peak_memory(&self) -> anyhow::Result<f64> {
        self.read_memory("VmHWM")
    }

    /// Reads a line such as `VmRSS: 1234 kB` from the process's status, and returns megabytes.
    fn read_memory(&self, field: &str) -> anyhow::Result<f64> {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.pid()))?;
        let line = status
            .lines()
            .find(|line| line.starts_with(field))
            .context("no such figure")?;
        let kibibytes: f64 = line
            .split_whitespace()
            .nth(1)
            .context("no such figure")?
            .parse()?;
        Ok(kibibytes * 1024.0 / 1e6)
    }

    /// Returns the CPU time that the server's threads have used so far.
    pub fn cpu_time(&self) -> anyhow::Result<Duration> {
        let mut total = Duration::ZERO;
        for thread in std::fs::read_dir(format!("/proc/{}/task", self.pid()))? {
            // The first field is the time that the thread has run, in nanoseconds.
            let schedstat = std::fs::read_to_string(thread?.path().join("schedstat"))?;
            let nanoseconds = schedstat.split(' ').next().unwrap_or_default().parse()?;
            total += Duration::from_nanos(nanoseconds);
        }
        Ok(total)
    }
}

/// The identity under which an API call is made.
#[derive(Clone)]
pub struct Caller {
    pub token: String,
    /// The entity to act in, for a user who belongs to several.
    entity: Option<String>,
}

impl Caller {
    fn new(token: String) -> Self {
        Self {
            token,
            entity: None,
        }
    }

    /// Creates a token for a user with `dueline token create`, which needs no running server.
    pub fn create(database: &Database, user: &str) -> anyhow::Result<Self> {
        let token = run_command(&mut dueline_on(database, &["token", "create", user])?)?;
        Ok(Self::new(token))
    }

    /// Returns the same caller, acting in one entity.
    pub fn in_entity(&self, entity: &str) -> Self {
        Self {
            token: self.token.clone(),
            entity: Some(entity.to_owned()),
        }
    }
}

/// Sets up an empty database with `dueline init`, from settings in TOML.
pub fn init_database(database: &Database, settings: &str) -> anyhow::Result<()> {
    std::fs::write(database.folder.path().join("office.toml"), settings)?;
    run_command(&mut dueline_on(database, &["init", "office.toml"])?)?;
    Ok(())
}

const MINIMAL_SETTINGS: &str = r#"[organisation]
key = "bench"
currency = "EUR"
time_zone = "UTC"
[entities.e]"#;

/// A server with its own database, for a minimal office: one entity `e`, an admin, and whatever
/// settings a benchmark adds.
pub struct Service {
    // Fields are dropped in order, so the server stops before its database is removed.
    pub server: Server,
    pub database: Database,
    pub admin: Caller,
}

impl Service {
    pub fn start(database: Database, extra_settings: &str) -> anyhow::Result<Self> {
        init_database(&database, &format!("{MINIMAL_SETTINGS}\n{extra_settings}"))?;
        let admin = Caller::create(&database, "admin")?;
        let server = Server::start(&database)?;
        Ok(Self {
            server,
            database,
            admin,
        })
    }

    /// Sends a GET as the admin.
    pub fn get(&self, path: &str) -> anyhow::Result<Value> {
        self.server.get(&self.admin, path)
    }

    /// Sends a POST as the admin.
    pub fn post(&self, path: &str, body: &Value) -> anyhow::Result<Value> {
        self.server.post(&self.admin, path, body)
    }
}
