//! The real server, killed with SIGKILL at the worst moments.

use std::{
    collections::BTreeSet,
    sync::{
        Mutex, RwLock,
        atomic::{AtomicBool, Ordering},
    },
};

use serde_json::{Value, json};

use crate::support::{Client, Installation, OFFICE, assert_has, column, eventually};

/// What a killed server had on PostgreSQL is taken over once its silence has lasted. This lets that time pass.
fn restart(installation: &Installation) -> crate::support::Server {
    installation.database.query("DELETE FROM nodes");
    installation.serve()
}

#[test]
fn a_request_is_delivered_at_least_once_through_twenty_kills() {
    let installation = Installation::with_office(&format!(
        "{OFFICE}\n[queues.q]\ncheckout_limit = \"2s\"\nmax_attempts = 100"
    ));
    let (token, mut server) = (installation.token("gateway"), installation.serve());
    let (client, sending, working) = (
        RwLock::new(Client::api(&server.url, &token)),
        AtomicBool::new(true),
        AtomicBool::new(true),
    );
    let (acknowledged, delivered) = (Mutex::new(BTreeSet::new()), Mutex::new(BTreeSet::new()));
    let post = |verb: &str, body: Value| {
        let client = client.read().unwrap().clone();
        let reply = client
            .try_send("POST", &format!("/queues/q/{verb}"), body.to_string())
            .ok()?;
        Some(reply.is(if verb == "requests" { 201 } else { 200 }))
    };
    std::thread::scope(|scope| {
        let senders = [(); 4].map(|()| {
            scope.spawn(|| {
                while sending.load(Ordering::Relaxed) {
                    let payload = rand::random::<u64>().to_string();
                    let sent = post("requests", json!({ "payload": payload }));
                    acknowledged.lock().unwrap().extend(
                        sent.map(|sent| (sent["id"].as_str().unwrap().to_owned(), payload)),
                    );
                }
            })
        });
        for _ in 0..3 {
            scope.spawn(|| {
                while working.load(Ordering::Relaxed) {
                    let Some(taken) = post("checkout", json!({ "max": 5, "wait": "1s" }))
                        .map(|mut taken| taken["requests"].take())
                    else {
                        continue;
                    };
                    delivered.lock().unwrap().extend(
                        column(&taken, "id")
                            .into_iter()
                            .zip(column(&taken, "payload")),
                    );
                    post("complete", json!({ "leases": column(&taken, "lease") }));
                }
            });
        }
        let _stop_on_failure = crate::support::OnDrop(|| {
            [&sending, &working]
                .iter()
                .for_each(|flag| flag.store(false, Ordering::Relaxed))
        });
        for _ in 0..20 {
            let count = acknowledged.lock().unwrap().len();
            eventually(|| (acknowledged.lock().unwrap().len() > count + 40).then_some(()));
            let mut client = client.write().unwrap();
            server.kill();
            server = restart(&installation);
            *client = Client::api(&server.url, &token);
        }
        sending.store(false, Ordering::Relaxed);
        senders
            .into_iter()
            .for_each(|sender| sender.join().unwrap());
        let counts = || client.read().unwrap().get("/queues/q").ok()["counts"].take();
        eventually(|| {
            Some(counts()).filter(|counts| counts["queued"] == 0 && counts["checked_out"] == 0)
        });
    });
    let (acknowledged, gateway) = (
        acknowledged.into_inner().unwrap(),
        client.into_inner().unwrap(),
    );
    let processed = BTreeSet::from_iter(column(
        &gateway.all("/queues/q/requests?state=processed&limit=1000"),
        "id",
    ));
    assert!(
        acknowledged.iter().all(|(id, _)| processed.contains(id))
            && acknowledged.is_subset(&delivered.into_inner().unwrap())
    );
    assert_has!(gateway.get("/queues/q").ok()["counts"], { "processed": processed.len(), "dead": 0 });
}

#[test]
fn a_lease_expires_across_a_restart() {
    let installation =
        Installation::with_office(&format!("{OFFICE}\n[queues.q]\ncheckout_limit = \"1s\""));
    let server = installation.serve();
    let gateway = installation.client(&server, "gateway");
    gateway
        .post("/queues/q/requests", json!({ "payload": 1 }))
        .is(201);
    let leases = column(
        &gateway.call("/queues/q/checkout").ok()["requests"],
        "lease",
    );
    drop(server);

    let server = installation.serve();
    let gateway = installation.client(&server, "gateway");
    assert_has!(gateway.post("/queues/q/checkout", json!({ "wait": "60s" })).ok()["requests"][0], { "attempt": 2 });
    assert_has!(gateway.post("/queues/q/complete", json!({ "leases": leases })).ok(), { "stale": leases });
}

#[test]
fn a_batch_goes_on_from_its_first_unfinished_execution() {
    let installation = Installation::with_office(OFFICE);
    installation
        .script("book", r#"echo "$DUELINE_SEQ" >> seen; [ "$DUELINE_SEQ/$DUELINE_ATTEMPT" != 3/1 ] || exec sleep 600"#);
    let server = installation.serve();
    let admin = installation.client(&server, "admin");
    admin
        .put("/managers/m", json!({ "step": { "command": ["book"] } }))
        .is(201);
    admin
        .post(
            "/event-groups",
            json!({ "batches": [crate::dispatch::batch(&["a"; 4])], "dispatch": true }),
        )
        .is(201);
    eventually(|| installation.read("seen").contains('3').then_some(()));
    drop(server);

    let server = installation.serve();
    let admin = installation.client(&server, "admin");
    eventually(|| (admin.get("/event-groups/1").ok()["state"] == "finished").then_some(()));
    assert_eq!(installation.read("seen"), "1\n2\n3\n3\n4\n");
}

#[test]
fn a_kill_just_after_the_last_signature_neither_loses_nor_doubles_its_batch() {
    let machines = "[managers.m]\nstep = { task = \"nothing\" }\n[triggers.book]\non = \"release-released\"\nmanager = \"m\"";
    let installation = Installation::with_office(&format!("{OFFICE}\n{machines}"));
    let (gateway, lead) = (installation.token("gateway"), installation.token("lead-1"));
    let sign = |server: &crate::support::Server, release: &Value| {
        Client::api(&server.url, &lead).call(&format!(
            "/items/{}/sign",
            release["item"].as_str().unwrap()
        ))
    };
    let mut server = installation.serve();
    for number in 0..5 {
        let new = json!({
            "subject": { "type": "credit", "id": number.to_string() }, "action": "credit-open", "title": "t",
            "amount": "20000", "currency": "EUR", "maker": "clerk-1",
        });
        let release = Client::api(&server.url, &gateway)
            .post("/releases", new)
            .is(201);
        sign(&server, &release).ok();
        server.kill();
        server = restart(&installation);
        sign(&server, &release).is(409);
    }
    let executions = || Client::api(&server.url, &gateway).get("/executions").ok();
    let executions = eventually(|| {
        Some(executions())
            .filter(|all| column(all, "state").iter().all(|state| state == "finished"))
    });
    assert_eq!(
        column(&executions, "source"),
        Vec::from_iter(
            (1..=5).map(|id| json!({ "type": "release", "id": id.to_string() }).to_string())
        )
    );
}
