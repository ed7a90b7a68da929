//! What Dueline talks to in the tests: programs, an HTTP receiver and a mail server, all on this machine.

use std::{
    io::{BufRead, BufReader},
    os::unix::fs::PermissionsExt,
    path::Path,
    process::{Child, Command, Stdio},
    sync::mpsc,
    time::{Duration, Instant},
};

use axum::http::{HeaderMap, StatusCode, Uri, header};

const PATIENCE: Duration = Duration::from_secs(60);

/// Waits for what another process brings about by its own clock.
#[track_caller]
pub fn eventually<T>(mut look: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(start.elapsed() < PATIENCE, "it never happened");
        std::thread::park_timeout(Duration::from_millis(20));
    }
}

/// Writes a shell script, which runs in its own folder.
pub fn script(folder: &Path, name: &str, body: &str) {
    // A file that this process had open for writing can't be run until every child that was forked meanwhile has started.
    let text = format!("#!/bin/sh\ncd \"$(dirname \"$0\")\"\n{body}\n");
    assert!(
        Command::new("/bin/sh")
            .args(["-c", r#"printf %s "$1" > "$2""#, "sh", &text])
            .arg(folder.join(name))
            .status()
            .unwrap()
            .success()
    );
    std::fs::set_permissions(folder.join(name), std::fs::Permissions::from_mode(0o755)).unwrap();
}

pub fn is_alive(process: &str) -> bool {
    let state = Command::new("ps")
        .args(["-o", "stat=", "-p", process])
        .output()
        .unwrap()
        .stdout;
    state
        .trim_ascii()
        .first()
        .is_some_and(|state| *state != b'Z')
}

/// Answers each post with the status that its path names, and with its own body.
pub struct Receiver {
    pub url: String,
    pub posts: mpsc::Receiver<(HeaderMap, String)>,
}

impl Receiver {
    pub fn on(runtime: &tokio::runtime::Runtime) -> Self {
        let (listener, (sender, posts)) = (
            runtime
                .block_on(tokio::net::TcpListener::bind("127.0.0.1:0"))
                .unwrap(),
            mpsc::channel(),
        );
        let url = format!("http://{}", listener.local_addr().unwrap());
        let answer = async move |uri: Uri, headers: HeaderMap, body: String| {
            sender.send((headers, body.clone())).unwrap();
            (
                uri.path()[1..].parse::<StatusCode>().unwrap(),
                [(header::LOCATION, "/200")],
                body,
            )
        };
        runtime.spawn(axum::serve(listener, axum::Router::new().fallback(answer)).into_future());
        Self { url, posts }
    }
}

/// aiosmtpd, which prints each mail that it accepts.
pub struct MailServer(Process);

impl MailServer {
    pub fn on(port: u16) -> Self {
        let server = Command::new("python3")
            .args([
                "-u",
                "-m",
                "aiosmtpd",
                "--nosetuid",
                "--listen",
                &format!("127.0.0.1:{port}"),
            ])
            .stdout(Stdio::piped())
            .spawn();
        let server = Self(Process(server.unwrap()));
        eventually(|| std::net::TcpStream::connect(("127.0.0.1", port)).ok());
        server
    }

    pub fn next_mail(&mut self) -> String {
        let lines = BufReader::with_capacity(1, self.0.0.stdout.as_mut().unwrap())
            .lines()
            .map(Result::unwrap);
        lines
            .take_while(|line| !line.contains("END MESSAGE"))
            .collect::<Vec<_>>()
            .join("\n")
    }
}

/// It is killed with this value.
pub struct Process(pub Child);

impl Drop for Process {
    fn drop(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }
}

/// A port that was free a moment ago, below those that the system hands out by itself.
pub fn free_port() -> u16 {
    std::iter::repeat_with(|| rand::random_range(10_000..20_000))
        .find(|port| std::net::TcpListener::bind(("127.0.0.1", *port)).is_ok())
        .unwrap()
}
