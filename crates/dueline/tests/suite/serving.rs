//! Tests of the real server as its operator sees it: time limits, TLS, sign-in limits, metrics, its
//! log and its shutdown.

use std::{
    fs::File,
    io::{Read, Write},
    net::TcpStream,
    process::Command,
    time::Duration,
};

use serde_json::{Value, json};

use crate::support::{
    Client, Installation, OFFICE, Reply, Server, Site, assert_contains, assert_has, eventually,
};

/// Starts a server with these further flags, which logs to the file `log`.
pub fn serve_with_log(installation: &Installation, flags: &[&str]) -> Server {
    let log = File::create(installation.database.folder.path().join("log")).unwrap();
    let arguments = [&["serve", "--listen", "127.0.0.1:0"], flags].concat();
    Server::start(installation.command(&arguments).stderr(log))
}

/// Sends a signal, such as `-TERM`, to a server.
pub fn signal(server: &Server, name: &str) {
    let process_id = server.process.id().to_string();
    let status = Command::new("kill").args([name, &process_id]).status();
    assert!(status.unwrap().success());
}

/// Returns a server's host and port.
fn address(server: &Server) -> &str {
    server.url.rsplit('/').next().unwrap()
}

/// Opens a connection and sends this text, which needn't be a whole request.
fn send_raw(server: &Server, text: &str) -> TcpStream {
    let mut stream = TcpStream::connect(address(server)).unwrap();
    let timeout = Duration::from_secs(20);
    stream.set_read_timeout(Some(timeout)).unwrap();
    stream.write_all(text.as_bytes()).unwrap();
    stream
}

fn read_until_closed(mut stream: TcpStream) -> String {
    let mut text = String::new();
    stream.read_to_string(&mut text).unwrap();
    text
}

/// Returns the text of a POST to the API that announces `length` bytes, whatever its body has.
fn raw_post(token: &str, path: &str, length: u64, body: &str) -> String {
    format!(
        "POST /api/v1{path} HTTP/1.1\r\n\
         host: h\r\n\
         authorization: Bearer {token}\r\n\
         content-length: {length}\r\n\r\n\
         {body}"
    )
}

pub fn sign_in(visitor: &Client, user: &str, password: &str) -> Reply {
    let form = serde_html_form::to_string([("user", user), ("password", password)]).unwrap();
    visitor.send("POST", "/sign-in", &form)
}

#[test]
fn a_caller_who_falls_silent_is_hung_up_on() {
    let installation = Installation::with_office(OFFICE);
    let token = installation.token("gateway");
    let server = serve_with_log(&installation, &["--timeout", "1s"]);

    // The callers fall silent at once, in a header, after a whole request, and in a body.
    let requests = [
        "",
        "GET /healthz HTTP/1.1\r\nho",
        "GET /healthz HTTP/1.1\r\nhost: h\r\n\r\n",
        &raw_post(&token, "/items", 99, "{"),
        &raw_post(&token, "/imports/items", 99, "k"),
    ];
    let connections = requests.map(|request| send_raw(&server, request));
    let responses = connections.map(read_until_closed);

    let statuses: Vec<_> = responses
        .iter()
        .map(|response| response.get(9..12).unwrap_or_default())
        .collect();
    assert_eq!(statuses, ["", "", "200", "408", "408"]);
}

#[test]
fn an_idle_connection_outlasts_one_whose_headers_stall() {
    let installation = Installation::with_office(OFFICE);
    let server = serve_with_log(&installation, &["--timeout", "1s", "--idle-timeout", "1h"]);
    let answered_once = || {
        let mut stream = send_raw(&server, "HEAD /healthz HTTP/1.1\r\nhost: h\r\n\r\n");
        stream.read_exact(&mut [0; 12]).unwrap();
        stream
    };

    let mut idle = answered_once();
    let mut stalled = answered_once();
    stalled.write_all(b"GET /healthz HTTP/1.1\r\nho").unwrap();
    assert!(!read_until_closed(stalled).contains("HTTP/1.1"));

    let last_request = b"GET /healthz HTTP/1.1\r\nhost: h\r\nconnection: close\r\n\r\n";
    idle.write_all(last_request).unwrap();
    assert_contains(&read_until_closed(idle), "HTTP/1.1 200");
}

#[test]
#[cfg(target_os = "linux")]
fn each_limit_is_refused_by_name_in_little_memory() {
    let installation = Installation::with_office(&format!("{OFFICE}\n[queues.q]"));
    let token = installation.token("gateway");
    let server = installation.serve();
    let gateway = Client::api(&server.url, &token);

    // These are refused for what they announce, before any of it is sent.
    for (path, length, limit) in [
        ("/items/bulk", (32 << 20) + 1, "32 MiB"),
        ("/imports/items", (2 << 30) + 1, "2 GiB"),
    ] {
        let connection = send_raw(&server, &raw_post(&token, path, length, ""));
        let response = read_until_closed(connection);
        assert!(response.starts_with("HTTP/1.1 413"), "{response}");
        assert_contains(&response, limit);
    }

    let nested = |depth| format!("{}{}", "[".repeat(depth), "]".repeat(depth));
    let long_payload = format!(r#"{{"payload": "{}"}}"#, "x".repeat(1 << 20));
    let deep_payload = format!(r#"{{"payload": {}}}"#, nested(65));
    let deep_data = nested(400_000);
    let deep_item = format!(r#"{{"kind": "incoming", "title": "t", "data": {deep_data}}}"#);
    let many_items = format!(r#"{{"items": [{}{{}}]}}"#, "{},".repeat(2_000_000));
    let long_row = format!("kind,title\n{}", ",".repeat(5 << 20));
    for (path, body, limit) in [
        ("/queues/q/requests", long_payload, "1 MiB"),
        ("/queues/q/requests", deep_payload, "64"),
        ("/items", deep_item, "64"),
        ("/items/bulk", many_items, "10,000"),
        ("/imports/items", long_row, "4 MiB"),
    ] {
        let reply = gateway.send("POST", path, &body);
        assert!(matches!(reply.status, 413 | 422), "{path}: {}", reply.text);
        assert!(reply.text.contains(limit), "{path}: {}", reply.text);
    }
    gateway.get("/items?limit=1001").invalid(&["limit"]);

    let peak = server.peak_memory();
    assert!(peak < 250, "{peak} MB");
}

#[test]
fn https_is_served_from_a_certificate_file() {
    let installation = Installation::with_office(OFFICE);
    let self_signed = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    installation.write("cert.pem", self_signed.cert.pem());
    installation.write("key.pem", self_signed.signing_key.serialize_pem());

    let without_key = installation.run(&["serve", "--tls-cert", "cert.pem"]);
    let errors = without_key.unwrap_err();
    assert_contains(&errors, "no private key can be read from cert.pem");

    let flags = ["--tls-cert", "cert.pem", "--tls-key", "key.pem"];
    let server = serve_with_log(&installation, &flags);
    assert!(server.url.starts_with("https://"));

    // The command line doesn't trust the certificate.
    let listing = installation.run_as(&server, "admin", &["items", "list"]);
    assert_contains(&listing.unwrap_err(), "no answer");

    // A browser that does trust it gets a cookie for HTTPS alone.
    let certificate = reqwest::Certificate::from_der(self_signed.cert.der()).unwrap();
    let visitor = Client::trusting(server.url.clone(), vec![certificate]);
    let password = installation.run(&["password", "set", "clerk-1"]).unwrap();
    let signed_in = sign_in(&visitor, "clerk-1", &password);
    assert_contains(signed_in.header("set-cookie"), "Secure");
}

#[test]
fn sign_ins_are_limited_for_each_address_whatever_the_name() {
    let installation = Installation::with_office(OFFICE);
    let flags = ["--sign-ins-per-minute", "2", "--behind-proxy"];
    let server = serve_with_log(&installation, &flags);
    let attempt = |forwarded_for: &str, user: &str| {
        let visitor = Client::new(server.url.clone()).with("X-Forwarded-For", forwarded_for);
        sign_in(&visitor, user, "p")
    };

    attempt("192.0.2.1", "a").is(401);
    attempt("192.0.2.1", "b").is(401);

    // The last address counts, because the proxy wrote it.
    let limited = attempt("192.0.2.7, 192.0.2.1", "c");
    limited.is(429);
    assert_eq!(limited.header("retry-after"), "60");

    attempt("192.0.2.1:50001", "c").is(429);

    attempt("192.0.2.2:50002", "d").is(401);
    attempt("[2001:db8::1]:50003", "d").is(401);
    attempt("[2001:db8::1]", "d").is(401);
    attempt("2001:db8::1", "d").is(429);
}

#[test]
fn the_log_has_each_requests_id_and_no_secret() {
    let installation = Installation::with_office(OFFICE);
    let token = installation.token("gateway");
    let password = installation.run(&["password", "set", "clerk-1"]).unwrap();
    let server = serve_with_log(&installation, &["--log", "debug", "--log-format", "json"]);

    let signed_in = sign_in(&Client::new(server.url.clone()), "clerk-1", &password);
    let part_of_cookie = &signed_in.header("set-cookie")[8..40];
    let gateway = Client::api(&server.url, &token).with("X-Request-Id", "mine-1");
    let reply = gateway.get("/items?text=private");
    assert_eq!(reply.header("x-request-id"), "mine-1");

    let log = installation.read("log");
    let line = log
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap())
        .find(|line| line["span"]["id"] == "mine-1")
        .unwrap();
    assert_has!(line, { "method": "GET", "path": "/api/v1/items", "status": 200 });
    for secret in [&token, &password, part_of_cookie, "private"] {
        assert!(!log.contains(secret), "{secret}");
    }
}

#[test]
fn metrics_tell_of_backlog_queues_and_jobs() {
    let site = Site::busy();
    site.item("t", json!({ "sla": "gold" }));
    site.pass("15h");
    let metrics_for = |user| {
        Client::new(site.url.clone())
            .with("Authorization", &format!("Bearer {}", site.token(user)))
            .get("/metrics")
    };

    // A metric that has no labels may still be written with braces.
    let metrics = metrics_for("auditor").text.replace("{}", "");
    for line in [
        r#"dueline_items{entity="hamburg",urgency="red"} 1.0"#,
        r#"dueline_queue_requests{type="queue",key="x",state="queued"} 1.0"#,
        r#"dueline_queue_oldest_seconds{type="queue",key="x"} 54000.0"#,
        r#"dueline_job_overdue_seconds{key="x"} 3600.0"#,
        "dueline_people_overloaded 0.0",
        r#"dueline_http_request_seconds_count{status="201"}"#,
    ] {
        assert_contains(&metrics, line);
    }
    assert!(!metrics.contains("cairo"));

    metrics_for("clerk-1").is(403);
}

#[test]
fn at_sigterm_calls_in_progress_are_answered_and_open_streams_end() {
    let installation = Installation::with_office(&format!("{OFFICE}\n[queues.q]"));
    let database = &installation.database;
    let token = installation.token("gateway");
    let password = installation.run(&["password", "set", "clerk-1"]).unwrap();
    database.query("UPDATE accounts SET must_change = FALSE");
    let mut server = installation.serve();
    let signed_in = sign_in(&Client::new(server.url.clone()), "clerk-1", &password);
    let cookie = signed_in.header("set-cookie");

    // One caller has yet to send its body, one waits for a request, and one listens for changes.
    let item = r#"{"kind": "incoming", "title": "t"}"#;
    let create = raw_post(&token, "/items", item.len() as u64, "");
    let check_out = raw_post(&token, "/queues/q/checkout", 15, r#"{"wait": "60s"}"#);
    let listen = format!("GET /live HTTP/1.1\r\nhost: h\r\ncookie: {cookie}\r\n\r\n");
    let mut slow = send_raw(&server, &create);
    let waiting = send_raw(&server, &check_out);
    let mut live = send_raw(&server, &listen);
    // Once the last response has begun, the server has accepted all three connections.
    live.read_exact(&mut [0; 12]).unwrap();

    signal(&server, "-TERM");
    eventually(|| TcpStream::connect(address(&server)).err());
    slow.write_all(item.as_bytes()).unwrap();

    assert!(read_until_closed(slow).starts_with("HTTP/1.1 201"));
    assert!(read_until_closed(waiting).starts_with("HTTP/1.1 200"));
    assert_contains(&read_until_closed(live), "text/event-stream");
    assert!(server.process.wait().unwrap().success());
    assert_eq!(database.query("SELECT name FROM nodes"), [""; 0]);
}
