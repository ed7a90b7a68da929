use std::{collections::BTreeSet, sync::mpsc, thread};

use serde_json::json;

use crate::support::{Client, Installation, OFFICE, Site, at, at_once, column};

#[test]
fn what_was_acknowledged_survives_a_crash() {
    let installation = Installation::with_office(OFFICE);
    let server = installation.serve();
    let (gateway, (sender, acknowledged)) =
        (installation.client(&server, "gateway"), mpsc::channel());
    let mut ids: BTreeSet<String> = thread::scope(|scope| {
        for sender in [(); 8].map(|()| sender.clone()) {
            let create = || {
                gateway
                    .try_send("POST", "/items", r#"{"kind": "incoming", "title": "t"}"#)
                    .ok()
            };
            let created = std::iter::from_fn(create)
                .map(|reply| reply.is(201)["id"].as_str().unwrap().to_owned());
            scope.spawn(move || created.for_each(|id| sender.send(id).unwrap()));
        }
        let first = acknowledged.iter().take(200).collect();
        // The process is killed while the writers go on.
        drop(server);
        first
    });
    ids.extend(acknowledged.try_iter());

    let server = installation.serve();
    let stored = column(
        &installation
            .client(&server, "gateway")
            .all("/items?limit=1000"),
        "id",
    );
    assert!(ids.is_subset(&stored.into_iter().collect()));
    drop(server);
    installation.run(&["check"]).unwrap();
}

#[test]
fn an_item_has_at_most_one_holder() {
    let clerks: Vec<_> = (0..32).map(|number| format!("racer-{number}")).collect();
    let site = Site::with(|office| {
        clerks.iter().for_each(|clerk| {
            office["users"][clerk] = json!({ "roles": ["clerk"], "entities": ["hamburg"] })
        });
    });
    site.items(1_000, json!({ "takes": "1m" }));
    let nodes = [
        site.url.clone(),
        if site.database.is_shared() {
            site.second_node()
        } else {
            site.url.clone()
        },
    ];
    let work = |client: Client| {
        let next = || {
            Some(client.call("/items/next"))
                .filter(|reply| reply.status != 204)
                .map(|reply| reply.ok())
        };
        std::iter::from_fn(next)
            .map(|item| client.call(&at(&item, "/complete")).ok()["title"].to_string())
            .collect::<Vec<_>>()
    };
    let clients: Vec<_> = clerks
        .iter()
        .zip(nodes.iter().cycle())
        .map(|(clerk, node)| Client::api(node, &site.token(clerk)))
        .collect();
    let done: Vec<_> = thread::scope(|scope| {
        let racers: Vec<_> = clients
            .into_iter()
            .map(|client| scope.spawn(|| work(client)))
            .collect();
        // The balancer deals and moves the same items meanwhile.
        site.balance();
        racers
            .into_iter()
            .flat_map(|racer| racer.join().unwrap())
            .collect()
    });
    assert_eq!(
        (done.len(), done.iter().collect::<BTreeSet<_>>().len()),
        (1_000, 1_000)
    );
    assert_eq!(
        site.database
            .query("SELECT '' || count(*) FROM history WHERE event IN ('claimed', 'taken-over')"),
        ["1000"]
    );
}

#[test]
fn of_several_claims_at_once_one_wins() {
    let site = Site::new();
    let clerks = ["clerk-1", "clerk-2", "lead-1", "lead-2"].map(|clerk| site.user(clerk));
    for _ in 0..20 {
        let claim = at(&site.item("t", json!({})), "/claim");
        let mut statuses = at_once(&clerks, |clerk| clerk.call(&claim).status);
        statuses.sort_unstable();
        assert_eq!(statuses, [200, 409, 409, 409]);
    }
}
