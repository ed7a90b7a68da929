//! The real server, killed with SIGKILL at the worst moments.

use std::{
    collections::BTreeSet,
    sync::{
        Mutex, RwLock,
        atomic::{AtomicBool, Ordering},
    },
};

use serde_json::{Value, json};

use crate::{
    dispatch::batch,
    support::{
        Client, Installation, OFFICE, OnDrop, Reply, Server, assert_has, column, eventually, id_of,
        wait_until,
    },
};

/// Starts a server in place of one that was killed. On PostgreSQL, a node's work is taken over only
/// when its heartbeat has been missing for a while. Removing the node saves that wait.
fn restart(installation: &Installation) -> Server {
    installation.database.query("DELETE FROM nodes");
    installation.serve()
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Request {
    id: String,
    payload: String,
}

/// What the threads that send and work the requests of the queue `q` share.
struct Traffic {
    /// Calls the current server. It is locked for writing while the server is replaced.
    client: RwLock<Client>,
    sending: AtomicBool,
    working: AtomicBool,
    /// The requests that the server has told a sender it has stored.
    acknowledged: Mutex<BTreeSet<Request>>,
    /// The requests that a worker has checked out.
    delivered: Mutex<BTreeSet<Request>>,
}

impl Traffic {
    fn new(client: Client) -> Self {
        Self {
            client: RwLock::new(client),
            sending: AtomicBool::new(true),
            working: AtomicBool::new(true),
            acknowledged: Mutex::default(),
            delivered: Mutex::default(),
        }
    }

    fn client(&self) -> Client {
        self.client.read().unwrap().clone()
    }

    /// Posts to the queue and asserts the status. Returns `None` if the server died meanwhile.
    fn post(&self, verb: &str, body: Value, status: u16) -> Option<Value> {
        let path = format!("/queues/q/{verb}");
        let reply = self
            .client()
            .try_send("POST", &path, body.to_string())
            .ok()?;
        Some(reply.is(status))
    }

    fn keep_sending(&self) {
        while self.sending.load(Ordering::Relaxed) {
            let payload = rand::random::<u64>().to_string();
            let Some(sent) = self.post("requests", json!({ "payload": payload }), 201) else {
                continue;
            };

            let id = id_of(&sent).to_owned();
            self.acknowledged
                .lock()
                .unwrap()
                .insert(Request { id, payload });
        }
    }

    fn keep_working(&self) {
        while self.working.load(Ordering::Relaxed) {
            let Some(taken) = self.post("checkout", json!({ "max": 5, "wait": "1s" }), 200) else {
                continue;
            };

            for request in taken["requests"].as_array().unwrap() {
                self.delivered.lock().unwrap().insert(Request {
                    id: id_of(request).to_owned(),
                    payload: request["payload"].as_str().unwrap().to_owned(),
                });
            }
            let leases = column(&taken["requests"], "lease");
            self.post("complete", json!({ "leases": leases }), 200);
        }
    }

    fn stop(&self) {
        self.sending.store(false, Ordering::Relaxed);
        self.working.store(false, Ordering::Relaxed);
    }

    fn count_acknowledged(&self) -> usize {
        self.acknowledged.lock().unwrap().len()
    }

    fn is_drained(&self) -> bool {
        let queue = self.client().get("/queues/q").ok();
        queue["counts"]["queued"] == 0 && queue["counts"]["checked_out"] == 0
    }
}

#[test]
fn a_request_is_delivered_at_least_once_through_twenty_kills() {
    let office = format!("{OFFICE}\n[queues.q]\ncheckout_limit = \"2s\"\nmax_attempts = 100");
    let installation = Installation::with_office(&office);
    let token = installation.token("gateway");
    let mut server = installation.serve();
    let traffic = Traffic::new(Client::api(&server.url, &token));

    std::thread::scope(|scope| {
        // The scope waits for its threads, so they must stop even if an assertion fails.
        let _stop = OnDrop(|| traffic.stop());
        let mut senders = Vec::new();
        for _ in 0..4 {
            senders.push(scope.spawn(|| traffic.keep_sending()));
        }
        for _ in 0..3 {
            scope.spawn(|| traffic.keep_working());
        }

        for _ in 0..20 {
            let before = traffic.count_acknowledged();
            wait_until(|| traffic.count_acknowledged() > before + 40);

            let mut client = traffic.client.write().unwrap();
            server.kill();
            server = restart(&installation);
            *client = Client::api(&server.url, &token);
        }

        traffic.sending.store(false, Ordering::Relaxed);
        for sender in senders {
            sender.join().unwrap();
        }
        wait_until(|| traffic.is_drained());
    });

    let gateway = traffic.client();
    let listed = gateway.all("/queues/q/requests?state=processed&limit=1000");
    let processed = BTreeSet::from_iter(column(&listed, "id"));
    let delivered = traffic.delivered.into_inner().unwrap();
    for request in traffic.acknowledged.into_inner().unwrap() {
        assert!(processed.contains(&request.id));
        assert!(delivered.contains(&request));
    }
    let queue = gateway.get("/queues/q").ok();
    assert_has!(queue["counts"], { "processed": processed.len(), "dead": 0 });
}

#[test]
fn a_lease_expires_across_a_restart() {
    let office = format!("{OFFICE}\n[queues.q]\ncheckout_limit = \"1s\"");
    let installation = Installation::with_office(&office);
    let mut server = installation.serve();
    let gateway = installation.client(&server, "gateway");
    gateway
        .post("/queues/q/requests", json!({ "payload": 1 }))
        .is(201);
    let taken = gateway.call("/queues/q/checkout").ok();
    let leases = column(&taken["requests"], "lease");

    server.kill();
    server = installation.serve();

    let gateway = installation.client(&server, "gateway");
    let retaken = gateway
        .post("/queues/q/checkout", json!({ "wait": "60s" }))
        .ok();
    assert_has!(retaken["requests"][0], { "attempt": 2 });
    let completion = gateway
        .post("/queues/q/complete", json!({ "leases": leases }))
        .ok();
    assert_has!(completion, { "stale": leases });
}

/// A step that notes each execution's number, and hangs in its first attempt at the third.
const HANG_AT_THE_THIRD: &str = r#"echo "$DUELINE_SEQ" >> seen
[ "$DUELINE_SEQ/$DUELINE_ATTEMPT" != 3/1 ] || exec sleep 600"#;

#[test]
fn a_batch_goes_on_from_its_first_unfinished_execution() {
    let installation = Installation::with_office(OFFICE);
    installation.script("book", HANG_AT_THE_THIRD);
    let mut server = installation.serve();
    let admin = installation.client(&server, "admin");
    admin
        .put("/managers/m", json!({ "step": { "command": ["book"] } }))
        .is(201);
    let group = json!({ "batches": [batch(&["a"; 4])], "dispatch": true });
    admin.post("/event-groups", group).is(201);
    wait_until(|| installation.read("seen").contains('3'));

    server.kill();
    server = installation.serve();

    let admin = installation.client(&server, "admin");
    wait_until(|| admin.get("/event-groups/1").ok()["state"] == "finished");
    assert_eq!(installation.read("seen"), "1\n2\n3\n3\n4\n");
}

/// Settings under which each released record starts a batch.
const BOOK_ON_RELEASE: &str = r#"
[managers.m]
step = { task = "nothing" }

[triggers.book]
on = "release-released"
manager = "m"
"#;

fn sign(server: &Server, token: &str, release: &Value) -> Reply {
    let item = release["item"].as_str().unwrap();
    Client::api(&server.url, token).call(&format!("/items/{item}/sign"))
}

#[test]
fn a_kill_just_after_the_last_signature_neither_loses_nor_doubles_its_batch() {
    let installation = Installation::with_office(&format!("{OFFICE}\n{BOOK_ON_RELEASE}"));
    let gateway_token = installation.token("gateway");
    let lead_token = installation.token("lead-1");
    let mut server = installation.serve();

    for number in 0..5 {
        let new = json!({
            "subject": { "type": "credit", "id": number.to_string() }, "action": "credit-open",
            "title": "t", "amount": "20000", "currency": "EUR", "maker": "clerk-1",
        });
        let gateway = Client::api(&server.url, &gateway_token);
        let release = gateway.post("/releases", new).is(201);

        sign(&server, &lead_token, &release).ok();
        server.kill();
        server = restart(&installation);
        sign(&server, &lead_token, &release).is(409);
    }

    let gateway = Client::api(&server.url, &gateway_token);
    let executions = eventually(|| {
        let executions = gateway.get("/executions").ok();
        let states = column(&executions, "state");
        let all_finished = states.iter().all(|state| state == "finished");
        all_finished.then_some(executions)
    });
    let one_for_each_release: Vec<_> = (1..=5)
        .map(|id| json!({ "type": "release", "id": id.to_string() }).to_string())
        .collect();
    assert_eq!(column(&executions, "source"), one_for_each_release);
}
