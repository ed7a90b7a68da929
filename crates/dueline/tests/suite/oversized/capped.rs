//! The real binary under a memory cap.

use std::{
    io::Write,
    process::{Command, Stdio},
};

use crate::support::{Client, Installation, OFFICE, Server};

/// The most memory that any input may take the server or a command to.
const MOST_MEGABYTES: u64 = 400;

/// What the office needs so that the admin can reach every reader.
const ADDITIONS: &str = r#"
[users.admin]
roles = ["admin", "lead", "clerk"]
entities = ["hamburg"]

[queues.q]

[managers.m]
step = { task = "nothing" }
"#;

/// A command that aborts when it asks for more than `megabytes`.
fn capped(installation: &Installation, megabytes: u64, arguments: &[&str]) -> Command {
    let script = format!(r#"ulimit -d {} && exec "$0" "$@""#, megabytes * 1_000);
    let mut command = Command::new("/bin/sh");
    command
        .args(["-c", &script, env!("CARGO_BIN_EXE_dueline")])
        .args(arguments);
    command
        .current_dir(installation.database.folder.path())
        .env_clear();
    command.env("DUELINE_DATABASE", &installation.database.location);
    command
}

/// Runs a command on a file called `input`, and returns its errors if it refuses that. Panics if it crashes.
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

pub struct CappedServer {
    pub admin: Client,
    pub server: Server,
    pub installation: Installation,
}

impl CappedServer {
    pub fn start() -> Self {
        let installation = Installation::with_office(&format!("{OFFICE}{ADDITIONS}"));
        // The cap also counts what is reserved and never touched, such as the threads' stacks.
        let server = Server::start(&mut capped(
            &installation,
            2 * MOST_MEGABYTES,
            &["serve", "--listen", "127.0.0.1:0"],
        ));
        let admin = installation.client(&server, "admin");
        Self {
            admin,
            server,
            installation,
        }
    }

    /// Signs the admin in, and returns their browser with the token that its forms carry.
    pub fn browser(&self) -> (Client, String) {
        let mut command = self
            .installation
            .command(&["password", "set", "admin", "--stdin"]);
        let mut process = command.stdin(Stdio::piped()).spawn().unwrap();
        process
            .stdin
            .take()
            .unwrap()
            .write_all(b"a-long-password\n")
            .unwrap();
        assert!(process.wait().unwrap().success());

        let visitor = Client::new(self.server.url.clone());
        let reply = visitor.send("POST", "/sign-in", "user=admin&password=a-long-password");
        let browser = visitor.with(
            "Cookie",
            reply.header("set-cookie").split(';').next().unwrap(),
        );
        let page = browser.get("/password").text;
        let token = page
            .split("name=\"csrf\" value=\"")
            .nth(1)
            .unwrap()
            .split('"')
            .next()
            .unwrap();
        (browser, token.to_owned())
    }

    /// Asserts that a call is refused in a short answer with these words, and does no harm.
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

    #[track_caller]
    pub fn assert_unharmed(&self) {
        self.admin.get("/items?limit=1").ok();
        let peak = self.server.peak_memory();
        assert!(peak < MOST_MEGABYTES, "the server took {peak} MB");
    }
}
