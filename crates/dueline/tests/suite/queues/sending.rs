use super::*;

#[test]
fn a_queue_with_requestors_takes_requests_from_the_enabled_ones_alone() {
    let (queue, request) = (Queue::new(json!({})), json!({ "payload": 1 }));
    let admin = queue.site.user("admin");
    admin.put("/queues/other", json!({})).is(201);
    admin
        .put("/requestors/swift", json!({ "queue": "q" }))
        .is(201);
    let swift = Client::api(
        &queue.site.url,
        admin
            .post(
                "/tokens",
                json!({ "user": "gateway", "requestor": "swift" }),
            )
            .is(201)["token"]
            .as_str()
            .unwrap(),
    );
    swift.post("/queues/q/requests", request.clone()).is(201);
    for (client, path) in [
        (&queue.worker, "/queues/q/requests"),
        (&swift, "/queues/other/requests"),
    ] {
        client
            .post(path, request.clone())
            .refused(403, "not-a-requestor");
    }
    swift.call("/queues/q/checkout").refused(403, "not-granted");
    swift.get("/items").refused(403, "not-granted");

    queue
        .site
        .revise("/requestors/swift", json!({ "enabled": false }));
    swift
        .post("/queues/q/requests", request)
        .refused(403, "requestor-disabled");
    assert_eq!(
        column(&queue.worker.get("/queues/q/requests").ok(), "requestor"),
        ["swift"]
    );
    assert_eq!(column(&queue.take(9), "payload"), ["1"]);
}

#[test]
fn a_bad_call_disturbs_no_other_in_its_commit() {
    let queue = Queue::new(json!({}));
    let (large, deep) = (
        format!(r#"{{"payload": "{}"}}"#, "x".repeat(1 << 20)),
        format!(r#"{{"payload": {}{}}}"#, "[".repeat(65), "]".repeat(65)),
    );
    let (good, clerk, stranger) = (
        r#"{"payload": 1}"#,
        queue.site.user("clerk-1"),
        Client::api(&queue.site.url, "dl_unknown"),
    );
    let own = [
        (good, 201),
        (&large, 413),
        (&deep, 422),
        (r#"{"payload": "#, 400),
        (r#"{"payload": 1, "key": "\u0000"}"#, 422),
    ];
    let calls = Vec::from_iter(
        own.map(|(body, status)| (&queue.worker, body, status))
            .into_iter()
            .chain([(&clerk, good, 403), (&stranger, good, 401)])
            .cycle()
            .take(56),
    );
    at_once(&calls, |(client, body, status)| {
        client.send("POST", "/queues/q/requests", body).is(*status)
    });
    queue
        .worker
        .post(
            "/queues/q/requests/bulk",
            json!({ "requests": [{ "payload": 1 }, {}] }),
        )
        .invalid(&["requests[1].payload"]);
    let once = queue.worker.with("Idempotency-Key", "a");
    assert_eq!(
        once.send("POST", "/queues/q/requests", good).is(201),
        once.send("POST", "/queues/q/requests", good).is(201)
    );
    assert_eq!(queue.counts(), [9, 0, 0, 0]);
}

/// One caller announces the largest body that there can be and sends little of it, which takes all the room for bodies.
#[test]
fn an_overloaded_server_says_so_and_stores_nothing_of_that_call() {
    use std::io::{BufRead, Write};

    let installation = Installation::with_office(&format!("{OFFICE}\n[queues.q]"));
    let (token, server) = (installation.token("gateway"), installation.serve());
    let announce = |length: usize| {
        let mut stream =
            std::net::TcpStream::connect(server.url.trim_start_matches("http://")).unwrap();
        let headers = format!(
            "authorization: Bearer {token}\r\nexpect: 100-continue\r\ncontent-length: {length}"
        );
        write!(
            stream,
            "POST /api/v1/queues/q/requests HTTP/1.1\r\nhost: h\r\n{headers}\r\n\r\n"
        )
        .unwrap();
        let head = std::io::BufReader::new(&stream)
            .lines()
            .map(Result::unwrap)
            .take_while(|line| !line.is_empty());
        (Vec::from_iter(head).join("\n"), stream)
    };
    let (go_on, _hog) = announce(32 << 20);
    assert_eq!(go_on, "HTTP/1.1 100 Continue");
    let (refusal, _) = announce(1 << 20);
    assert!(
        refusal.starts_with("HTTP/1.1 503") && refusal.contains("retry-after: 1"),
        "{refusal}"
    );

    let gateway = Client::api(&server.url, &token);
    gateway
        .post(
            "/queues/q/requests",
            json!({ "payload": "a small one still gets in" }),
        )
        .is(201);
    assert_has!(gateway.get("/queues/q").ok()["counts"], { "queued": 1 });
}
