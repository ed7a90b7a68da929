//! Runs the real binary under a memory cap, as a command or as a server.

use std::{
    io::Write,
    process::{Command, Stdio},
};

use crate::{
    pages::{Browser, PASSWORD},
    support::{Client, Installation, OFFICE, Reply, Server},
};

/// The most memory that any input may take the server or a command to.
const MOST_MEGABYTES: u64 = 400;

/// The settings that the office needs so that the admin can reach every reader.
const ADDITIONS: &str = r#"
[users.admin]
roles = ["admin", "lead", "clerk"]
entities = ["hamburg"]

[queues.q]

[managers.m]
step = { task = "nothing" }
"#;

/// Returns a command that aborts when it asks for more than `megabytes`.
fn capped(installation: &Installation, megabytes: u64, arguments: &[&str]) -> Command {
    let script = format!(r#"ulimit -d {} && exec "$0" "$@""#, megabytes * 1_000);
    let mut command = Command::new("/bin/sh");
    command
        .args(["-c", &script, env!("CARGO_BIN_EXE_dueline")])
        .args(arguments)
        .current_dir(installation.database.folder.path())
        .env_clear()
        .env("DUELINE_DATABASE", &installation.database.location);
    command
}

/// Runs a command on a file called `input`, and returns its errors if it refuses the file. Panics
/// if the command crashes.
#[track_caller]
pub fn run_on(installation: &Installation, arguments: &[&str], input: &[u8]) -> Result<(), String> {
    installation.write("input", input);
    let output = capped(installation, MOST_MEGABYTES, arguments)
        .output()
        .unwrap();

    let errors = String::from_utf8_lossy(&output.stderr).into_owned();
    match output.status.code() {
        Some(0) => Ok(()),
        Some(1) => Err(errors),
        _ => panic!("{arguments:?} ended with {}: {errors:.500}", output.status),
    }
}

/// A server that aborts when it asks for too much memory.
pub struct CappedServer {
    pub admin: Client,
    pub server: Server,
    pub installation: Installation,
}

impl CappedServer {
    pub fn start() -> Self {
        let installation = Installation::with_office(&format!("{OFFICE}{ADDITIONS}"));

        // The cap also counts what is reserved and never touched, such as the threads' stacks.
        let arguments = ["serve", "--listen", "127.0.0.1:0"];
        let mut command = capped(&installation, 2 * MOST_MEGABYTES, &arguments);
        let server = Server::start(&mut command);

        let admin = installation.client(&server, "admin");
        Self {
            admin,
            server,
            installation,
        }
    }

    /// Gives the admin a password, and signs them in to the pages.
    pub fn sign_in(&self) -> Session {
        let arguments = ["password", "set", "admin", "--stdin"];
        let mut command = self.installation.command(&arguments);
        let mut process = command.stdin(Stdio::piped()).spawn().unwrap();
        let line = format!("{PASSWORD}\n");
        let input = process.stdin.as_mut().unwrap();
        input.write_all(line.as_bytes()).unwrap();
        // Waiting closes the command's input.
        assert!(process.wait().unwrap().success());

        let browser = Browser::sign_in_at(&self.server.url, "admin");
        Session {
            csrf_token: browser.csrf_token(),
            client: browser.client,
        }
    }

    /// Asserts that a call is refused with these words, and does no harm.
    #[track_caller]
    pub fn refuses(&self, path: &str, body: impl AsRef<[u8]>, words: &str) {
        let reply = self.admin.upload(path, body);
        let is_refused = matches!(reply.status, 413 | 422) && reply.text.contains(words);
        assert!(
            is_refused,
            "expected {words:?}, got {} {:.500}",
            reply.status, reply.text
        );
        self.assert_unharmed();
    }

    /// Asserts that the server still serves, and has never taken too much memory.
    #[track_caller]
    pub fn assert_unharmed(&self) {
        self.admin.get("/items?limit=1").ok();
        let peak = self.server.peak_memory();
        assert!(peak < MOST_MEGABYTES, "the server took {peak} MB");
    }
}

/// The admin's session in the pages. Unlike a [`Browser`], it can send bytes that aren't text.
pub struct Session {
    client: Client,
    csrf_token: String,
}

impl Session {
    /// Posts a form with these encoded fields.
    pub fn submit(&self, path: &str, fields: impl AsRef<[u8]>) -> Reply {
        let mut body = format!("csrf={}&", self.csrf_token).into_bytes();
        body.extend(fields.as_ref());
        self.client.upload(path, body)
    }

    /// Uploads a file on the page of imports. `what` says what it holds, such as `items`.
    pub fn upload(&self, what: &str, file: &[u8]) -> Reply {
        let parts = [
            ("csrf", self.csrf_token.as_bytes()),
            ("what", what.as_bytes()),
            ("file; filename=f", file),
        ];
        let mut body = Vec::new();
        for (name, content) in parts {
            let header = format!("Content-Disposition: form-data; name={name}");
            write!(body, "--boundary\r\n{header}\r\n\r\n").unwrap();
            body.extend(content);
            body.extend(b"\r\n");
        }
        body.extend(b"--boundary--\r\n");

        self.client
            .with("Content-Type", "multipart/form-data; boundary=boundary")
            .upload("/imports", body)
    }
}
