//! The real server, as its operator sees it: time limits, TLS, sign-in limits, metrics, its log and its end.

use std::{
    io::{Read, Write},
    net::TcpStream,
    process::Command,
};

use serde_json::{Value, json};

use crate::support::{Client, Installation, OFFICE, Server, Site, assert_has, eventually};

fn serve(installation: &Installation, flags: &[&str]) -> Server {
    let log = std::fs::File::create(installation.database.folder.path().join("log")).unwrap();
    Server::start(
        installation
            .command(&[&["serve", "--listen", "127.0.0.1:0"], flags].concat())
            .stderr(log),
    )
}

fn begin(server: &Server, text: &str) -> TcpStream {
    let mut stream = TcpStream::connect(server.url.rsplit('/').next().unwrap()).unwrap();
    stream
        .set_read_timeout(Some(std::time::Duration::from_secs(20)))
        .unwrap();
    stream.write_all(text.as_bytes()).unwrap();
    stream
}

/// All that comes until the server hangs up.
fn rest(mut stream: TcpStream) -> String {
    let mut text = String::new();
    stream.read_to_string(&mut text).map(|_| text).unwrap()
}

fn post(token: &str, path: &str, length: u64, body: &str) -> String {
    format!(
        "POST /api/v1{path} HTTP/1.1\r\nhost: h\r\nauthorization: Bearer {token}\r\ncontent-length: {length}\r\n\r\n{body}"
    )
}

#[test]
fn a_caller_who_falls_silent_is_hung_up_on() {
    let installation = Installation::with_office(OFFICE);
    let (token, server) = (
        installation.token("gateway"),
        serve(&installation, &["--timeout", "1s"]),
    );
    let texts = [
        "",
        "GET /healthz HTTP/1.1\r\nho",
        "GET /healthz HTTP/1.1\r\nhost: h\r\n\r\n",
        &post(&token, "/items", 99, "{"),
        &post(&token, "/imports/items", 99, "k"),
    ];
    let answers = texts.map(|text| begin(&server, text)).map(rest);
    assert_eq!(
        answers
            .each_ref()
            .map(|answer| answer.get(9..12).unwrap_or_default()),
        ["", "", "200", "408", "408"]
    );
}

#[test]
#[cfg(target_os = "linux")]
fn each_limit_is_refused_by_name_in_little_memory() {
    let installation = Installation::with_office(&format!("{OFFICE}\n[queues.q]"));
    let (token, server) = (installation.token("gateway"), installation.serve());
    let gateway = Client::api(&server.url, &token);
    // These are refused for what they announce, before any of it is sent.
    for (path, length, limit) in [
        ("/items/bulk", (32 << 20) + 1, "32 MiB"),
        ("/imports/items", (2 << 30) + 1, "2 GiB"),
    ] {
        let answer = rest(begin(&server, &post(&token, path, length, "")));
        assert!(
            answer.starts_with("HTTP/1.1 413") && answer.contains(limit),
            "{answer}"
        );
    }
    let nested = |depth| format!("{}{}", "[".repeat(depth), "]".repeat(depth));
    let calls = [
        (
            "/queues/q/requests",
            format!(r#"{{"payload": "{}"}}"#, "x".repeat(1 << 20)),
            "1 MiB",
        ),
        (
            "/queues/q/requests",
            format!(r#"{{"payload": {}}}"#, nested(65)),
            "64",
        ),
        (
            "/items",
            format!(
                r#"{{"kind": "incoming", "title": "t", "data": {}}}"#,
                nested(400_000)
            ),
            "64",
        ),
        (
            "/items/bulk",
            format!(r#"{{"items": [{}{{}}]}}"#, "{},".repeat(2_000_000)),
            "10,000",
        ),
        (
            "/imports/items",
            format!("kind,title\n{}", ",".repeat(5 << 20)),
            "4 MiB",
        ),
    ];
    for (path, body, limit) in calls {
        let reply = gateway.send("POST", path, &body);
        assert!(
            matches!(reply.status, 413 | 422) && reply.text.contains(limit),
            "{path}: {}",
            reply.text
        );
    }
    gateway.get("/items?limit=1001").invalid(&["limit"]);
    assert!(server.peak_memory() < 250, "{} MB", server.peak_memory());
}

#[test]
fn https_is_served_from_a_certificate_file() {
    let (installation, made) = (
        Installation::with_office(OFFICE),
        rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap(),
    );
    installation.write("cert.pem", made.cert.pem());
    installation.write("key.pem", made.signing_key.serialize_pem());
    assert!(
        installation
            .run(&["serve", "--tls-cert", "cert.pem"])
            .unwrap_err()
            .contains("no private key can be read from cert.pem")
    );
    let server = serve(
        &installation,
        &["--tls-cert", "cert.pem", "--tls-key", "key.pem"],
    );
    assert!(
        server.url.starts_with("https://")
            && installation
                .run_as(&server, "admin", &["items", "list"])
                .unwrap_err()
                .contains("no answer")
    );
    let certificate = reqwest::Certificate::from_der(made.cert.der()).unwrap();
    let password = installation.run(&["password", "set", "clerk-1"]).unwrap();
    let form = serde_html_form::to_string([("user", "clerk-1"), ("password", &password)]).unwrap();
    let signed_in =
        Client::trusting(server.url.clone(), vec![certificate]).send("POST", "/sign-in", &form);
    assert!(signed_in.header("set-cookie").contains("Secure"));
}

#[test]
fn sign_ins_are_limited_for_each_address_whatever_the_name() {
    let installation = Installation::with_office(OFFICE);
    let server = serve(
        &installation,
        &["--sign-ins-per-minute", "2", "--behind-proxy"],
    );
    let attempt = |(from, user)| {
        Client::new(server.url.clone())
            .with("X-Forwarded-For", from)
            .send("POST", "/sign-in", &format!("user={user}&password=p"))
    };
    let replies = [
        ("192.0.2.1", "a"),
        ("192.0.2.1", "b"),
        ("192.0.2.7, 192.0.2.1", "c"),
        ("192.0.2.2", "d"),
    ]
    .map(attempt);
    assert_eq!(
        (
            replies.each_ref().map(|reply| reply.status),
            replies[2].header("retry-after")
        ),
        ([401, 401, 429, 401], "60")
    );
}

#[test]
fn the_log_has_each_requests_id_and_no_secret() {
    let installation = Installation::with_office(OFFICE);
    let (token, password) = (
        installation.token("gateway"),
        installation.run(&["password", "set", "clerk-1"]).unwrap(),
    );
    let server = serve(&installation, &["--log", "debug", "--log-format", "json"]);
    let cookie = Client::new(server.url.clone())
        .send(
            "POST",
            "/sign-in",
            &format!("user=clerk-1&password={password}"),
        )
        .header("set-cookie")[8..40]
        .to_owned();
    assert_eq!(
        Client::api(&server.url, &token)
            .with("X-Request-Id", "mine-1")
            .get("/items?text=private")
            .header("x-request-id"),
        "mine-1"
    );
    let log = installation.read("log");
    let line = log
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap())
        .find(|line| line["span"]["id"] == "mine-1")
        .unwrap();
    assert_has!(line, { "method": "GET", "path": "/api/v1/items", "status": 200 });
    [&token, &password, &cookie, "private"]
        .iter()
        .for_each(|secret| assert!(!log.contains(*secret), "{secret}"));
}

#[test]
fn metrics_tell_of_backlog_queues_and_jobs() {
    let site = Site::busy();
    site.item("t", json!({ "sla": "gold" }));
    site.pass("15h");
    let read = |user| {
        Client::new(site.url.clone())
            .with("Authorization", &format!("Bearer {}", site.token(user)))
            .get("/metrics")
    };
    let text = read("auditor").text;
    let lines = [
        r#"dueline_items{entity="hamburg",urgency="red"} 1.0"#,
        r#"dueline_queue_requests{type="queue",key="x",state="queued"} 1.0"#,
        r#"dueline_queue_oldest_seconds{type="queue",key="x"} 54000.0"#,
        r#"dueline_job_overdue_seconds{key="x"} 3600.0"#,
        "dueline_people_overloaded 0.0",
        r#"dueline_http_request_seconds_count{status="201"}"#,
    ];
    lines
        .iter()
        .for_each(|line| assert!(text.replace("{}", "").contains(line), "{line}: {text}"));
    assert!(!text.contains("cairo") && read("clerk-1").status == 403);
}

#[test]
fn at_sigterm_calls_in_progress_are_answered_and_open_streams_end() {
    let installation = Installation::with_office(&format!("{OFFICE}\n[queues.q]"));
    let (token, password) = (
        installation.token("gateway"),
        installation.run(&["password", "set", "clerk-1"]).unwrap(),
    );
    installation
        .database
        .query("UPDATE accounts SET must_change = FALSE");
    let mut server = installation.serve();
    let signed_in = Client::new(server.url.clone()).send(
        "POST",
        "/sign-in",
        &format!("user=clerk-1&password={password}"),
    );
    let item = r#"{"kind": "incoming", "title": "t"}"#;
    let [mut slow, waiting, mut live] = [
        post(&token, "/items", item.len() as u64, ""),
        post(&token, "/queues/q/checkout", 15, r#"{"wait": "60s"}"#),
        format!(
            "GET /live HTTP/1.1\r\nhost: h\r\ncookie: {}\r\n\r\n",
            signed_in.header("set-cookie")
        ),
    ]
    .map(|text| begin(&server, &text));
    live.read_exact(&mut [0; 12]).unwrap();
    assert!(
        Command::new("kill")
            .arg(server.process.id().to_string())
            .status()
            .unwrap()
            .success()
    );
    eventually(|| TcpStream::connect(&server.url[7..]).err());
    slow.write_all(item.as_bytes()).unwrap();
    assert!(
        rest(slow).starts_with("HTTP/1.1 201")
            && rest(waiting).starts_with("HTTP/1.1 200")
            && rest(live).contains("text/event-stream")
    );
    assert!(server.process.wait().unwrap().success());
    assert_eq!(
        installation.database.query("SELECT name FROM nodes"),
        [""; 0]
    );
}
