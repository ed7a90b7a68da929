//! What Dueline talks to in the tests: programs, an HTTP receiver and a mail server. All of them
//! run on this machine.

use std::{
    io::{BufRead, BufReader},
    net::{TcpListener, TcpStream},
    os::unix::fs::PermissionsExt,
    path::Path,
    process::{Child, Command, Stdio},
    sync::mpsc,
    time::{Duration, Instant},
};

use axum::http::{HeaderMap, StatusCode, Uri, header};

const WAIT_LIMIT: Duration = Duration::from_secs(60);

/// Calls `poll` until it returns a value. This is for what another process does by its own clock.
#[track_caller]
pub fn eventually<T>(mut poll: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = poll() {
            return found;
        }
        assert!(start.elapsed() < WAIT_LIMIT, "it never happened");
        std::thread::park_timeout(Duration::from_millis(20));
    }
}

/// Waits until a condition holds, as [`eventually`] waits for a value.
#[track_caller]
pub fn wait_until(mut condition: impl FnMut() -> bool) {
    eventually(|| condition().then_some(()));
}

/// Writes a shell script, which runs in its own folder.
pub fn script(folder: &Path, name: &str, body: &str) {
    let path = folder.join(name);
    let text = format!("#!/bin/sh\ncd \"$(dirname \"$0\")\"\n{body}\n");

    // A child process writes the file. If this process had it open for writing, it couldn't be run
    // until every child that other tests forked meanwhile had started.
    let status = Command::new("/bin/sh")
        .args(["-c", r#"printf %s "$1" > "$2""#, "sh", &text])
        .arg(&path)
        .status()
        .unwrap();
    assert!(status.success());

    std::fs::set_permissions(&path, std::fs::Permissions::from_mode(0o755)).unwrap();
}

/// Returns whether the process with this id exists and is not a zombie.
pub fn is_alive(process: &str) -> bool {
    let output = Command::new("ps")
        .args(["-o", "stat=", "-p", process])
        .output()
        .unwrap();
    let state = output.stdout.trim_ascii();
    !state.is_empty() && !state.starts_with(b"Z")
}

/// An HTTP server that records each post. Its reply has the status that the post's path names, and
/// repeats the post's body.
pub struct Receiver {
    pub url: String,
    pub posts: mpsc::Receiver<(HeaderMap, String)>,
}

impl Receiver {
    pub fn on(runtime: &tokio::runtime::Runtime) -> Self {
        let listener = runtime
            .block_on(tokio::net::TcpListener::bind("127.0.0.1:0"))
            .unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());

        let (sender, posts) = mpsc::channel();
        let handler = async move |uri: Uri, headers: HeaderMap, body: String| {
            sender.send((headers, body.clone())).unwrap();
            let status: StatusCode = uri.path()[1..].parse().unwrap();
            (status, [(header::LOCATION, "/200")], body)
        };
        let router = axum::Router::new().fallback(handler);
        runtime.spawn(axum::serve(listener, router).into_future());

        Self { url, posts }
    }
}

/// A running aiosmtpd, which prints each mail that it accepts.
pub struct MailServer {
    process: Process,
}

impl MailServer {
    pub fn on(port: u16) -> Self {
        let child = Command::new("python3")
            .args(["-u", "-m", "aiosmtpd", "--nosetuid"])
            .args(["--listen", &format!("127.0.0.1:{port}")])
            .stdout(Stdio::piped())
            .spawn();
        let process = Process(child.unwrap());

        wait_until(|| TcpStream::connect(("127.0.0.1", port)).is_ok());
        Self { process }
    }

    /// Waits for the next mail, and returns it.
    pub fn next_mail(&mut self) -> String {
        let output = self.process.0.stdout.as_mut().unwrap();
        // A larger buffer could swallow the start of the following mail.
        let reader = BufReader::with_capacity(1, output);
        let lines: Vec<_> = reader
            .lines()
            .map(Result::unwrap)
            .take_while(|line| !line.contains("END MESSAGE"))
            .collect();
        lines.join("\n")
    }
}

/// A child process that is killed when this value is dropped.
pub struct Process(pub Child);

impl Drop for Process {
    fn drop(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }
}

/// Returns a port that was free a moment ago, below those that the system hands out by itself.
pub fn free_port() -> u16 {
    loop {
        let port = rand::random_range(10_000..20_000);
        if TcpListener::bind(("127.0.0.1", port)).is_ok() {
            return port;
        }
    }
}
