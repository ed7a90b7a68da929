//! One reader follows the feed beside 16 writers, while the nodes are killed in turn. SQLite has
//! one node, and PostgreSQL two.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::atomic::{AtomicBool, AtomicUsize, Ordering},
    thread,
};

use serde_json::{Value, json};

use crate::support::{
    Client, Installation, OFFICE, OnDrop, eventually, free_port, id_of, wait_until,
};

const WRITERS: usize = 16;
const KILLS: usize = 4;
const ITEMS_BETWEEN_KILLS: usize = 60;

/// Makes a call on any node that answers it, and returns the reply's status and body.
fn call(nodes: &[Client], method: &str, path: &str, key: &str, body: &Value) -> (u16, Value) {
    eventually(|| {
        let node = nodes[rand::random_range(0..nodes.len())].with("Idempotency-Key", key);
        let reply = node.try_send(method, path, body.to_string()).ok()?;
        (reply.status < 500).then(|| (reply.status, reply.is(reply.status)))
    })
}

/// Creates and cancels an item, and returns its id.
fn write_one(nodes: &[Client], title: &str) -> String {
    let new = json!({ "kind": "incoming", "title": title });
    let (_, item) = call(nodes, "POST", "/items", title, &new);

    // If the first reply was lost, the item is finished already.
    let cancel = format!("/items/{}/cancel", id_of(&item));
    let (status, _) = call(nodes, "POST", &cancel, title, &json!({}));
    assert!(matches!(status, 200 | 409), "{status}");
    id_of(&item).to_owned()
}

/// Reads until the feed is empty after the writers have ended.
fn follow(nodes: &[Client], writers_have_ended: &AtomicBool) -> Vec<Value> {
    let mut events = Vec::new();
    let mut cursor = "0".to_owned();
    loop {
        let is_last_look = writers_have_ended.load(Ordering::SeqCst);
        let path = format!("/events?after={cursor}&wait=1s&limit=20");
        let (_, page) = call(nodes, "GET", &path, "", &Value::Null);

        let data = page["data"].as_array().unwrap();
        if data.is_empty() && is_last_look {
            return events;
        }
        events.extend_from_slice(data);
        cursor = page["next"].as_str().unwrap().to_owned();
    }
}

#[test]
fn a_reader_misses_nothing_and_sees_it_in_order_while_nodes_are_killed() {
    let installation = Installation::with_office(OFFICE);
    let token = installation.token("gateway");
    let node_count = if installation.database.is_shared() {
        2
    } else {
        1
    };
    let addresses: Vec<_> = (0..node_count)
        .map(|_| format!("127.0.0.1:{}", free_port()))
        .collect();
    let start =
        |address: &String| installation.serve_with(&["--listen", address, "--log", "error"]);
    let mut servers: Vec<_> = addresses.iter().map(start).collect();
    let nodes: Vec<_> = servers
        .iter()
        .map(|server| Client::api(&server.url, &token))
        .collect();

    let written = AtomicUsize::new(0);
    let [must_stop, writers_have_ended] = [(); 2].map(|()| AtomicBool::new(false));
    let write = || {
        let mut ids = Vec::new();
        while !must_stop.load(Ordering::SeqCst) {
            let number = written.fetch_add(1, Ordering::SeqCst);
            ids.push(write_one(&nodes, &number.to_string()));
        }
        ids
    };

    let (ids, events) = thread::scope(|scope| {
        let _stop_reader = OnDrop(|| writers_have_ended.store(true, Ordering::SeqCst));
        let _stop_writers = OnDrop(|| must_stop.store(true, Ordering::SeqCst));
        let reader = scope.spawn(|| follow(&nodes, &writers_have_ended));
        let writers: Vec<_> = (0..WRITERS).map(|_| scope.spawn(write)).collect();

        for kill in 1..=KILLS {
            wait_until(|| written.load(Ordering::SeqCst) >= kill * ITEMS_BETWEEN_KILLS);
            let node = kill % node_count;
            servers[node].kill();
            servers[node] = start(&addresses[node]);
        }

        must_stop.store(true, Ordering::SeqCst);
        let ids: BTreeSet<_> = writers
            .into_iter()
            .flat_map(|writer| writer.join().unwrap())
            .collect();
        writers_have_ended.store(true, Ordering::SeqCst);
        (ids, reader.join().unwrap())
    });

    let mut types_by_item = BTreeMap::<_, Vec<_>>::new();
    for (position, event) in (1..).zip(&events) {
        assert_eq!(id_of(event), format!("{position}"));
        let item = id_of(&event["data"]).to_owned();
        types_by_item.entry(item).or_default().push(&event["type"]);
    }
    assert!(types_by_item.keys().eq(&ids));
    for (item, types) in types_by_item {
        assert_eq!(types, ["item-created", "item-cancelled"], "item {item}");
    }
    installation.run(&["check"]).unwrap();
}
