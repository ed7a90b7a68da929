//! Tests of two promises that must hold under load: nothing that was acknowledged is lost, and an
//! item is claimed by at most one person.

use std::{
    collections::BTreeSet,
    sync::mpsc::{self, Sender},
    thread,
};

use serde_json::json;

use crate::support::{Client, Installation, OFFICE, Site, at, at_once, column, id_of};

/// Creates items until the server is gone, and sends the id of each one that it acknowledged.
fn create_items(gateway: &Client, acknowledged: &Sender<String>) {
    let item = r#"{"kind": "incoming", "title": "t"}"#;
    while let Ok(reply) = gateway.try_send("POST", "/items", item) {
        let id = id_of(&reply.is(201)).to_owned();
        acknowledged.send(id).unwrap();
    }
}

#[test]
fn what_was_acknowledged_survives_a_crash() {
    let installation = Installation::with_office(OFFICE);
    let server = installation.serve();
    let gateway = installation.client(&server, "gateway");

    let (sender, receiver) = mpsc::channel();
    let mut acknowledged = BTreeSet::new();
    thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| create_items(&gateway, &sender));
        }
        acknowledged.extend(receiver.iter().take(200));
        // The process is killed while the writers go on.
        drop(server);
    });
    acknowledged.extend(receiver.try_iter());

    let server = installation.serve();
    let gateway = installation.client(&server, "gateway");
    let stored = BTreeSet::from_iter(column(&gateway.all("/items?limit=1000"), "id"));
    assert!(acknowledged.is_subset(&stored));

    drop(server);
    installation.run(&["check"]).unwrap();
}

/// Takes and completes the next item until none is left, and returns the titles of those items.
fn complete_items(clerk: &Client) -> Vec<String> {
    let mut titles = Vec::new();
    loop {
        let next = clerk.call("/items/next");
        if next.status == 204 {
            return titles;
        }
        let completed = clerk.call(&at(&next.ok(), "/complete")).ok();
        titles.push(completed["title"].to_string());
    }
}

#[test]
fn an_item_has_at_most_one_holder() {
    let names: Vec<_> = (0..32).map(|number| format!("racer-{number}")).collect();
    let site = Site::with(|office| {
        for name in &names {
            office["users"][name] = json!({ "roles": ["clerk"], "entities": ["hamburg"] });
        }
    });
    site.items(1_000, json!({ "takes": "1m" }));
    let second_node = site.second_node_if_shared();
    let nodes = [site.url.clone(), second_node];
    let clerks: Vec<_> = names
        .iter()
        .zip(nodes.iter().cycle())
        .map(|(name, node)| Client::api(node, &site.token(name)))
        .collect();

    let mut completed = Vec::new();
    thread::scope(|scope| {
        let mut racers = Vec::new();
        for clerk in &clerks {
            racers.push(scope.spawn(move || complete_items(clerk)));
        }
        // The balancer assigns and moves the same items meanwhile.
        site.balance();
        for racer in racers {
            completed.extend(racer.join().unwrap());
        }
    });

    assert_eq!(completed.len(), 1_000);
    assert_eq!(BTreeSet::from_iter(completed).len(), 1_000);
    let count_claims =
        "SELECT '' || count(*) FROM history WHERE event IN ('claimed', 'taken-over')";
    assert_eq!(site.database.query(count_claims), ["1000"]);
}

#[test]
fn of_several_claims_at_once_one_wins() {
    let site = Site::new();
    let clerks = ["clerk-1", "clerk-2", "lead-1", "lead-2"].map(|clerk| site.user(clerk));

    for _ in 0..20 {
        let item = site.item("t", json!({}));
        let claim = at(&item, "/claim");

        let mut statuses = at_once(&clerks, |clerk| clerk.call(&claim).status);

        statuses.sort_unstable();
        assert_eq!(statuses, [200, 409, 409, 409]);
    }
}
