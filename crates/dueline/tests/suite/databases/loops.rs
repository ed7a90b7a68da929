//! A background loop that keeps failing shows as failing, on Nodes and in the metrics.

use std::net::TcpListener;

use dueline_engine::MailServer;
use serde_json::json;

use crate::{
    pages::Browser,
    support::{Site, assert_contains},
};

/// Returns the loops that the node reports as failing at its next heartbeat, and asserts that the
/// metrics count as many.
#[track_caller]
fn failing_loops(site: &Site) -> Vec<String> {
    site.runtime
        .block_on(site.engine.step_heartbeat(None))
        .unwrap();

    let nodes = site.user("admin").get("/nodes").ok();
    let mut failing = Vec::new();
    for (name, status) in nodes["data"][0]["loops"].as_object().unwrap() {
        if status["failed"] == true {
            failing.push(name.clone());
        }
    }

    let metrics = site.scraper("admin").get("/metrics").text;
    let gauge = metrics
        .lines()
        .find_map(|line| line.strip_prefix("dueline_loops_failing "))
        .unwrap();
    assert_eq!(gauge.parse(), Ok(failing.len() as f64));
    failing
}

#[test]
fn a_balancer_is_failing_until_a_run_succeeds() {
    let site = Site::with(|office| office["balancing"]["every"] = "1h".into());
    assert_eq!(site.step_balancer(), 1);

    site.item("t", json!({}));
    site.database
        .run("ALTER TABLE organisations RENAME COLUMN sweep_after TO hidden");
    for _ in 0..3 {
        assert_eq!(site.step_balancer(), 0);
        // The API calls the balancer's loop "manager".
        assert_eq!(failing_loops(&site), ["manager"]);
        site.pass("1m");
    }
    let page = Browser::sign_in(&site, "admin").get("/nodes");
    assert_contains(&page.text, "Failed");

    site.database
        .run("ALTER TABLE organisations RENAME COLUMN hidden TO sweep_after");
    assert_eq!(site.step_balancer(), 1);
    assert_eq!(failing_loops(&site), [""; 0]);
}

#[test]
fn the_mailer_is_failing_while_a_mail_waits_for_its_next_attempt() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("smtp://{}", server.local_addr().unwrap());
    let hangs_up = std::thread::spawn(move || {
        // The connection is closed without a greeting when the thread ends.
        let _connection = server.accept();
    });

    let mail = MailServer::new(&url, "dueline@bank.example").unwrap();
    let site = Site::configured(
        |config, _| config.mail = Some(mail),
        |office| office["alerts"] = json!({ "mail_to": ["desk@bank.example"] }),
    );
    let send = || site.runtime.block_on(site.engine.step_mail());

    // A currency without a rate raises an alert.
    site.item("t", json!({ "amount": "1", "currency": "NOK" }));
    assert!(send().is_err());
    hangs_up.join().unwrap();

    site.pass("20s");
    assert!(!send().unwrap());
    assert_eq!(failing_loops(&site), ["mail"]);

    // Another node has delivered it.
    site.database.run("DELETE FROM outbox");
    assert!(!send().unwrap());
    assert_eq!(failing_loops(&site), [""; 0]);
}
