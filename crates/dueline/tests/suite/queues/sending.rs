//! Who may send requests to a queue, and what becomes of calls that are refused.

use std::{
    io::{BufRead, BufReader, Write},
    net::TcpStream,
};

use serde_json::json;

use super::{Counts, EMPTY, Queue};
use crate::support::{
    Client, Installation, OFFICE, Server, Site, assert_contains, assert_has, at_once, column, id_of,
};

#[test]
fn a_queue_with_requestors_takes_requests_from_the_enabled_ones_alone() {
    let queue = Queue::new(json!({}));
    let Queue { site, worker } = &queue;
    let admin = site.user("admin");
    admin.put("/queues/other", json!({})).is(201);
    let requestor = json!({ "queue": "q" });
    admin.put("/requestors/swift", requestor).is(201);
    let new_token = json!({ "user": "gateway", "requestor": "swift" });
    let issued = admin.post("/tokens", new_token).is(201);
    let swift = Client::api(&site.url, issued["token"].as_str().unwrap());
    let send = |client: &Client, path: &str| client.post(path, json!({ "payload": 1 }));

    // Only the requestor sends to its queue, and it can do nothing else.
    send(&swift, "/queues/q/requests").is(201);
    send(worker, "/queues/q/requests").refused(403, "not-a-requestor");
    send(&swift, "/queues/other/requests").refused(403, "not-a-requestor");
    swift.call("/queues/q/checkout").refused(403, "not-granted");
    swift.get("/items").refused(403, "not-granted");

    // Once it is disabled it sends no more, but what it has sent is still handed out.
    site.revise("/requestors/swift", json!({ "enabled": false }));
    send(&swift, "/queues/q/requests").refused(403, "requestor-disabled");
    let requests = worker.get("/queues/q/requests").ok();
    assert_eq!(column(&requests, "requestor"), ["swift"]);
    assert_eq!(column(&queue.check_out(9), "payload"), ["1"]);
}

#[test]
fn a_bad_call_disturbs_no_other_in_its_commit() {
    let queue = Queue::new(json!({}));
    let worker = &queue.worker;
    let clerk = queue.site.user("clerk-1");
    let stranger = Client::api(&queue.site.url, "dl_unknown");
    let good = r#"{"payload": 1}"#;
    let large = format!(r#"{{"payload": "{}"}}"#, "x".repeat(1 << 20));
    let deep = format!(r#"{{"payload": {}{}}}"#, "[".repeat(65), "]".repeat(65));

    // Each of these calls is made eight times, all at the same moment.
    let calls = [
        (worker, good, 201),
        (worker, &large, 413),
        (worker, &deep, 422),
        (worker, r#"{"payload": "#, 400),
        (worker, r#"{"payload": 1, "key": "\u0000"}"#, 422),
        (&clerk, good, 403),
        (&stranger, good, 401),
    ];
    at_once(&calls.repeat(8), |&(client, body, status)| {
        client.send("POST", "/queues/q/requests", body).is(status)
    });

    // A bulk call with one bad request stores none.
    let half_good = json!({ "requests": [{ "payload": 1 }, {}] });
    let reply = worker.post("/queues/q/requests/bulk", half_good);
    reply.invalid(&["requests[1].payload"]);

    // A call that is repeated with its key stores one.
    let with_key = worker.with("Idempotency-Key", "a");
    let first = with_key.send("POST", "/queues/q/requests", good).is(201);
    let second = with_key.send("POST", "/queues/q/requests", good).is(201);
    assert_eq!(first, second);

    assert_eq!(queue.counts(), Counts { queued: 9, ..EMPTY });
}

#[test]
fn calls_that_race_with_one_idempotency_key_store_one_request() {
    let site = Site::with(|office| office["queues"] = json!({ "q": {} }));
    let gateway = site.user("gateway");
    let enqueue = |key: &str, payload: &str| {
        let with_key = gateway.with("Idempotency-Key", key);
        with_key.post("/queues/q/requests", json!({ "payload": payload }))
    };

    let keys = ["a", "b"].repeat(12);
    let replies = at_once(&keys, |key| enqueue(key, key).is(201));

    for (key, reply) in keys.iter().zip(replies) {
        let id = id_of(&reply);
        let stored = gateway.get(&format!("/queues/q/requests/{id}")).ok();
        assert_eq!(stored["payload"], *key);
    }
    enqueue("a", "another").refused(422, "key-reused");
    assert_eq!(gateway.get("/queues/q").ok()["counts"]["queued"], 2);
}

/// Starts a call that announces a body of this length, and asks whether it may send it.
fn announce_body(server: &Server, token: &str, length: usize) -> TcpStream {
    let mut stream = TcpStream::connect(server.url.trim_start_matches("http://")).unwrap();
    let head = format!(
        "POST /api/v1/queues/q/requests HTTP/1.1\r\n\
         host: h\r\n\
         authorization: Bearer {token}\r\n\
         expect: 100-continue\r\n\
         content-length: {length}\r\n\r\n"
    );
    stream.write_all(head.as_bytes()).unwrap();
    stream
}

/// Reads the status line and the headers of a response.
fn read_head(stream: &TcpStream) -> String {
    let lines = BufReader::new(stream).lines().map(Result::unwrap);
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    head.join("\n")
}

#[test]
fn an_overloaded_server_says_so_and_stores_nothing_of_that_call() {
    let installation = Installation::with_office(&format!("{OFFICE}\n[queues.q]"));
    let token = installation.token("gateway");
    let server = installation.serve();

    // One caller announces the largest body that there can be, and never sends it. That takes all
    // the room for bodies for as long as its connection is open.
    let largest = announce_body(&server, &token, 32 << 20);
    assert_eq!(read_head(&largest), "HTTP/1.1 100 Continue");

    let refusal = read_head(&announce_body(&server, &token, 1 << 20));
    assert!(refusal.starts_with("HTTP/1.1 503"), "{refusal}");
    assert_contains(&refusal, "retry-after: 1");

    let gateway = Client::api(&server.url, &token);
    let small = json!({ "payload": "a small one still gets in" });
    gateway.post("/queues/q/requests", small).is(201);
    assert_has!(gateway.get("/queues/q").ok()["counts"], { "queued": 1 });
}
