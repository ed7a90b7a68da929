//! Tests of the mail that gathers a person's notifications, against a real SMTP server.

use dueline_engine::{Config, Engine};
use serde_json::json;

use super::choose;
use crate::support::{MailServer, Site, assert_contains, at, at_once, free_port};

fn configure_mail(config: &mut Config, port: u16) {
    let url = format!("smtp://127.0.0.1:{port}");
    config.mail = Some(dueline_engine::MailServer::new(&url, "dueline@bank.example").unwrap());
    config.public_url = Some("https://dueline.example".parse().unwrap());
}

/// Returns an office in which both clerks have a mail address, and its mail server.
fn office_with_mail() -> (Site, MailServer, u16) {
    let port = free_port();
    let site = Site::configured(
        |config, _| configure_mail(config, port),
        |office| {
            office["users"]["clerk-1"]["email"] = json!("ann@bank.example");
            office["users"]["clerk-2"]["email"] = json!("bob@bank.example");
        },
    );
    (site, MailServer::on(port), port)
}

/// Writes the digests that are due and sends them. Returns how many mails that made.
fn send_mail(site: &Site, engine: &Engine) -> usize {
    site.runtime.block_on(async {
        engine.step_digests().await.unwrap();
        let mut sent = 0;
        while engine.step_mail().await.unwrap() {
            sent += 1;
        }
        sent
    })
}

#[test]
#[ignore = "needs Python with aiosmtpd"]
fn five_hundred_items_make_one_mail_on_any_number_of_nodes() {
    let (site, mut server, port) = office_with_mail();
    let mut engines = vec![site.engine.clone()];
    if site.database.is_shared() {
        let mut config = Config::default();
        configure_mail(&mut config, port);
        let opening = Engine::open(&site.database.location, site.clock.clone(), config);
        engines.push(site.runtime.block_on(opening).unwrap());
    }
    let send_on_all = || -> usize {
        at_once(&engines, |engine| send_mail(&site, engine))
            .iter()
            .sum()
    };

    // They come in two bursts, and the mail waits for the second.
    site.item(
        "Hello\r\nBcc: all@bank.example",
        json!({ "assignee": "clerk-1" }),
    );
    site.pass("20s");
    assert_eq!(send_on_all(), 0);
    site.items(499, json!({ "assignee": "clerk-1" }));
    site.pass("30s");
    assert_eq!(send_on_all(), 1);

    let mail = server.next_mail();
    assert_contains(&mail, "To: ann@bank.example");
    assert_contains(&mail, "Subject: [harbour] Handed to you (500)");
    assert_contains(&mail, "Auto-Submitted: auto-generated");
    assert_contains(&mail, "- Item 1: Hello  Bcc: all@bank.example");
    assert_contains(&mail, "https://dueline.example/items/1");
    assert_contains(&mail, "- and 490 more");

    // The next mail keeps its distance.
    site.item("One more", json!({ "assignee": "clerk-1" }));
    site.pass("9m");
    assert_eq!(send_on_all(), 0);
    site.pass("1m");
    assert_eq!(send_on_all(), 1);
    assert_contains(&server.next_mail(), "One more");
}

#[test]
#[ignore = "needs Python with aiosmtpd"]
fn mail_waits_for_a_persons_own_hours_and_for_the_end_of_their_absence() {
    let (site, mut server, _) = office_with_mail();
    let tuesday = json!({ "from": "2027-02-02", "until": "2027-02-02" });
    site.user("clerk-2").post("/absences", tuesday).is(201);

    // The clerk has left at 13:00.
    site.pass("4h");
    let fields = json!({ "assignee": "clerk-2", "due_at": "2027-03-01T12:00:00+01:00" });
    site.item("For later", fields);
    for (pause, mails) in [("1h", 0), ("19h", 0), ("22h", 0), ("1h", 1)] {
        site.pass(pause);
        assert_eq!(
            send_mail(&site, &site.engine),
            mails,
            "at {}",
            site.clock.now()
        );
    }
    assert_contains(&server.next_mail(), "For later (due Mon 1 Mar 12:00)");
}

#[test]
#[ignore = "needs Python with aiosmtpd"]
fn what_is_read_settled_unwanted_or_no_longer_visible_is_not_mailed() {
    let (site, _server, _) = office_with_mail();
    site.item("Read", json!({ "assignee": "clerk-1" }));
    site.user("clerk-1").call("/notifications/read");

    let done = site.item("Done", json!({ "assignee": "clerk-1" }));
    site.user("lead-1").call(&at(&done, "/cancel")).ok();

    let in_cairo = json!({ "kind": "incoming", "title": "Secret", "assignee": "clerk-1" });
    site.user("gateway")
        .in_entity("cairo")
        .post("/items", in_cairo)
        .is(201);
    site.revise("/users/clerk-1", json!({ "entities": ["hamburg"] }));

    site.item("Unwanted", json!({ "assignee": "clerk-2" }));
    choose(&site, "clerk-2", json!({ "by_mail": false }));

    site.pass("1m");
    assert_eq!(send_mail(&site, &site.engine), 0);
}
