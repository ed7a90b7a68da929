//! Mail that becomes work, and the replies that find their way back to it.

mod fetching;
mod reading;

use std::{
    io::{BufRead, BufReader, Write},
    net::TcpListener,
};

use dueline_engine::MailServer;
use serde_json::{Value, json};

use crate::{
    cases::{add_actions, current_step, finish_step},
    documents::documents_of,
    support::{Client, Site, assert_contains, assert_has, at, at_once, column, free_port, id_of},
};

fn add_mailbox(office: &mut Value) {
    add_actions(office);
    office["customers"]["acme"]["mail_from"] = json!(["acme.example"]);
    office["customers"]["ann"] = json!({ "mail_from": ["Ann@Acme.example"] });
    office["mailboxes"]["trade"] = json!({
        "entity": "hamburg", "address": "trade@bank.example", "action": "enquiry", "sla": "standard",
        "rules": [
            { "sender": "acme.example", "subject": "payment", "action": "screen", "team": "credits" },
            { "subject": "payment", "action": "investigate" },
        ],
    });
}

/// Creates the test office with the mailbox `trade`. Mail that is written stays in the outbox.
fn site_with_mailbox() -> Site {
    let url = format!("smtp://127.0.0.1:{}", free_port());
    let server = MailServer::new(&url, "dueline@bank.example").unwrap();
    Site::configured(|config, _| config.mail = Some(server), add_mailbox)
}

/// Returns a plain message. Each of the further `headers` ends with a line break.
fn message(from: &str, subject: &str, headers: &str) -> String {
    format!("From: {from}\r\nSubject: {subject}\r\n{headers}\r\nText of {subject}\r\n")
}

/// Delivers a message that has not arrived before, and returns the item that it went to.
#[track_caller]
fn deliver(site: &Site, message: impl AsRef<[u8]>) -> Value {
    let gateway = site.user("gateway").with("Content-Type", "message/rfc822");
    let delivered = gateway.upload("/mailboxes/trade/messages", message).is(201);
    assert_has!(delivered, { "duplicate": false });
    site.reread(&json!({ "id": delivered["item"] }))
}

/// Has a clerk take an item, write to its customer and let it wait. Returns the mail's Message-ID.
fn ask(site: &Site, item: &Value) -> String {
    let clerk = site.user("clerk-1");
    clerk.call(&at(item, "/claim")).ok();
    let question = json!({ "text": "Which vessel?", "wait": true });
    let waiting = clerk.post(&at(item, "/mails"), question).is(201);
    assert!(waiting["waiting"].is_object());

    let sql = "SELECT message_id FROM mails ORDER BY id DESC LIMIT 1";
    site.database.query(sql).remove(0)
}

#[test]
fn the_sender_gives_the_customer_and_the_rules_give_the_action() {
    let site = site_with_mailbox();
    let long_ago = "Date: Mon, 1 Jan 2001 10:00:00 +0000\r\n";

    let item = deliver(
        &site,
        message("Bob <BOB@acme.example>", "A Payment", long_ago),
    );
    assert_has!(item, {
        "kind": "incoming", "title": "A Payment", "description": "Text of A Payment",
        "customer": "acme", "sla": "gold", "action": "screen", "team": "credits",
        "received_at": "2027-02-01T09:00:00Z", "due_at": "2027-02-01T11:00:00Z",
    });
    assert_eq!(column(&documents_of(&site, &item), "name"), ["message.eml"]);

    // An address counts before a domain.
    let item = deliver(&site, message("ann@acme.example", "Hello", ""));
    assert_has!(item, { "customer": "ann", "sla": "standard", "action": "enquiry" });

    let item = deliver(&site, message("eve@notacme.example", "payment", ""));
    assert_has!(item, { "customer": null, "action": "investigate", "team": null });
}

#[test]
fn the_same_message_makes_one_item_and_different_ones_make_two() {
    let site = site_with_mailbox();
    let id = "Message-ID: <1@acme.example>\r\n";
    let original = message("bob@acme.example", "One", id);
    let token = site.token("gateway");
    let nodes = [site.url.clone(), site.second_node_if_shared()];

    let replies = at_once(&nodes, |url| {
        Client::api(url, &token).upload("/mailboxes/trade/messages", &original)
    });
    let mut statuses: Vec<_> = replies.iter().map(|reply| reply.status).collect();
    statuses.sort_unstable();
    assert_eq!(statuses, [200, 201]);

    let first = current_step(&site);
    let relayed = format!("Received: by relay\n{}", original.replace('\r', ""));
    let reply = site
        .user("gateway")
        .upload("/mailboxes/trade/messages", relayed);
    assert_has!(reply.ok(), { "item": first["id"], "duplicate": true });

    deliver(&site, format!("{original}and more"));
    deliver(&site, message("bob@acme.example", "Two", ""));
    deliver(&site, message("bob@acme.example", "Two", "") + "and more");
    let items = site.user("gateway").get("/items").ok();
    assert_eq!(column(&items, "title"), ["One", "One", "Two", "Two"]);
}

#[test]
fn a_reply_becomes_a_note_on_the_cases_unfinished_item_and_ends_its_wait() {
    let site = site_with_mailbox();
    let first = deliver(
        &site,
        message("bob@acme.example", "Payment", "Message-ID: <1@a>\r\n"),
    );
    site.work(
        "clerk-1",
        &first,
        json!({ "outcome": "clear", "fields": { "vessel": "?" } }),
    );
    let second = current_step(&site);

    let question = ask(&site, &second);
    let headers = format!("In-Reply-To: <{question}>\r\n");
    let answered = deliver(
        &site,
        message("colleague@other.example", "Aurora", &headers),
    );
    assert_has!(answered, { "id": second["id"], "waiting": null, "assignee": "clerk-1" });

    // Whoever joins the thread doesn't become its recipient.
    ask(&site, &second);
    let recipients = site.database.query("SELECT recipient FROM outbox");
    assert_eq!(recipients, ["bob@acme.example"; 2]);

    let headers = "References: <1@a> <unknown@a>\r\n";
    let answered = deliver(&site, message("bob@acme.example", "Again", headers));
    assert_has!(answered, { "id": second["id"], "waiting": null });

    let notes = site.user("clerk-1").get(&at(&second, "/notes")).ok();
    assert_eq!(
        column(&notes, "text"),
        [
            "Which vessel?",
            "Text of Aurora",
            "Which vessel?",
            "Text of Again"
        ]
    );
    assert_has!(notes["data"][0], { "mail_to": "bob@acme.example" });
    assert_eq!(column(&documents_of(&site, &second), "id").len(), 3);
}

#[test]
fn a_reference_in_the_subject_counts_only_from_the_same_sender_or_customer() {
    let site = site_with_mailbox();
    let of_customer = site.item(
        "t",
        json!({ "customer": "acme", "reference": "LC-27/0042" }),
    );
    let of_sender = deliver(&site, message("joe@other.example", "Hello", ""));
    let reference = json!({ "reference": "PM-7" });
    site.user("gateway")
        .patch(&at(&of_sender, ""), reference)
        .ok();

    let item_for = |from, subject| deliver(&site, message(from, subject, ""))["id"].take();
    assert_eq!(
        item_for("bob@acme.example", "About lc 27 0042."),
        of_customer["id"]
    );
    assert_eq!(
        item_for("joe@other.example", "[PM-7] more"),
        of_sender["id"]
    );
    assert_ne!(
        item_for("joe@other.example", "About LC-27/0042"),
        of_customer["id"]
    );
    for other in ["PM-77", "PM-7/2", "PM-7-B"] {
        assert_ne!(item_for("joe@other.example", other), of_sender["id"]);
    }
}

#[test]
fn a_reply_to_finished_work_opens_an_item_that_links_to_it() {
    let site = site_with_mailbox();
    let first = deliver(
        &site,
        message("bob@acme.example", "Hello", "Message-ID: <1@a>\r\n"),
    );
    finish_step(&site, "clerk-1", "Answered");
    let through_a_list =
        "In-Reply-To: <1@a>\r\nPrecedence: bulk\r\nList-Id: <trade.acme.example>\r\n";

    let reply = deliver(
        &site,
        message("bob@home.example", "Re: Hello", through_a_list),
    );

    assert_has!(reply, { "title": "Re: Hello", "state": "open", "customer": "acme", "sla": "gold" });
    assert_has!(reply["subject"], { "type": "dueline-item", "id": id_of(&first) });

    let another = deliver(
        &site,
        message("bob@acme.example", "More", "In-Reply-To: <1@a>\r\n"),
    );
    assert_eq!(another["id"], reply["id"]);
}

#[test]
fn a_reply_outdates_the_page_of_whoever_has_the_item_in_hand() {
    let site = site_with_mailbox();
    let item = deliver(
        &site,
        message("bob@acme.example", "Pay", "Message-ID: <1@a>\r\n"),
    );
    let clerk = site.user("clerk-1");
    let seen = clerk.call(&at(&item, "/claim")).header("etag").to_owned();

    deliver(
        &site,
        message("bob@acme.example", "Stop", "In-Reply-To: <1@a>\r\n"),
    );

    let reply = clerk.with("If-Match", &seen).call(&at(&item, "/complete"));
    reply.refused(412, "outdated");
}

#[test]
fn a_message_to_two_mailboxes_is_work_for_each_but_one_note() {
    let site = site_with_mailbox();
    let admin = site.user("admin");
    admin
        .put("/mailboxes/other", json!({ "entity": "hamburg" }))
        .is(201);
    let request = message("bob@acme.example", "Hello", "Message-ID: <1@a>\r\n");
    let reply = message("bob@acme.example", "More", "In-Reply-To: <1@a>\r\n");

    deliver(&site, &request);
    admin.upload("/mailboxes/other/messages", request).is(201);
    deliver(&site, &reply);

    assert_has!(admin.upload("/mailboxes/other/messages", reply).ok(), { "duplicate": true });
}

#[test]
fn a_clerks_own_mail_that_comes_back_is_no_answer() {
    let site = site_with_mailbox();
    let admin = site.user("admin");
    admin
        .put("/mailboxes/other", json!({ "entity": "hamburg" }))
        .is(201);
    let item = deliver(
        &site,
        message("bob@acme.example", "Hello", "Message-ID: <1@a>\r\n"),
    );
    let headers = format!(
        "Message-ID: <{}>\r\nIn-Reply-To: <1@a>\r\n",
        ask(&site, &item)
    );
    let own = message("dueline@bank.example", "Re: Hello", &headers);

    assert_has!(admin.upload("/mailboxes/trade/messages", &own).ok(), { "duplicate": true });
    let elsewhere = admin.upload("/mailboxes/other/messages", &own).is(201);
    assert_ne!(elsewhere["item"], item["id"]);
    assert!(site.reread(&item)["waiting"].is_object());

    // Another sender's mail with the same id is not Dueline's own.
    let answered = deliver(&site, message("bob@acme.example", "Aurora", &headers));
    assert_has!(answered, { "id": item["id"], "waiting": null });
}

#[test]
fn automatic_replies_and_bounces_end_no_wait() {
    let site = site_with_mailbox();
    let item = deliver(&site, message("bob@acme.example", "Hello", ""));
    let question = ask(&site, &item);

    let away = format!("In-Reply-To: <{question}>\r\nAuto-Submitted: auto-replied\r\n");
    let bounce = format!(
        "From: postmaster@acme.example\nSubject: Undeliverable\n\
         Content-Type: multipart/report; report-type=delivery-status; boundary=b\n\n\
         --b\n\nNo such user\n\
         --b\nContent-Type: text/rfc822-headers\n\nMessage-ID: <{question}>\n\n--b--\n"
    );
    for automatic in [message("bob@acme.example", "Away", &away), bounce] {
        let noted = deliver(&site, automatic);
        assert_eq!(noted["id"], item["id"]);
        assert!(noted["waiting"].is_object());
    }
}

#[test]
fn an_automatic_mail_sets_off_no_trigger() {
    let site = site_with_mailbox();
    let admin = site.user("admin");
    admin.put("/queues/receipts", json!({})).is(201);
    let trigger = json!({ "on": "item-created", "queue": "receipts" });
    admin.put("/triggers/receipt", trigger).is(201);

    deliver(
        &site,
        message(
            "bob@acme.example",
            "Away",
            "Auto-Submitted: auto-replied\r\n",
        ),
    );
    deliver(
        &site,
        message("bob@acme.example", "Hello", "Auto-Submitted: no\r\n"),
    );

    let taken = admin
        .post("/queues/receipts/checkout", json!({ "max": 9 }))
        .ok();
    assert_eq!(column(&taken["requests"], "id").len(), 1);
    assert_has!(taken["requests"][0]["payload"]["data"], { "title": "Hello" });
}

#[test]
fn a_mail_is_written_once_and_only_with_what_fits_its_headers() {
    let site = site_with_mailbox();
    let item = site.item("t", json!({}));
    let path = at(&item, "/mails");
    let clerk = site.user("clerk-1");
    let mail = json!({ "to": "bob@acme.example", "text": "Hello", "wait": true });

    site.user("clerk-2")
        .post(&path, mail.clone())
        .refused(409, "not-held");
    clerk.call(&at(&item, "/claim")).ok();
    clerk
        .post(&path, json!({ "text": "To whom?" }))
        .invalid(&["to"]);
    let with_headers = json!({
        "to": "a@b.example\r\nBcc: c@d.example", "subject": "s\r\nBcc: c@d.example", "text": "t",
    });
    clerk.post(&path, with_headers).invalid(&["to", "subject"]);

    let repeating = clerk.with("Idempotency-Key", "once");
    repeating.post(&path, mail.clone()).is(201);
    repeating.post(&path, mail).is(201);
    assert_eq!(
        site.database.query("SELECT recipient FROM outbox"),
        ["bob@acme.example"]
    );
}

#[test]
fn without_a_mail_server_nothing_is_written_and_nothing_waits() {
    let site = Site::new();
    let item = site.item("t", json!({}));
    let mail = json!({ "to": "bob@acme.example", "text": "Hello", "wait": true });

    let reply = site.user("lead-1").post(&at(&item, "/mails"), mail);

    reply.refused(409, "no-mail-server");
    assert_has!(site.reread(&item), { "waiting": null });
}

#[test]
fn a_mailbox_needs_an_allowed_host_and_keeps_its_secret_to_itself() {
    let site = Site::with_steps(|_| {});
    let admin = site.user("admin");
    let mailbox_on = |host: &str, port: u16| json!({ "entity": "hamburg", "imap": { "host": host, "port": port, "user": "trade" } });
    let rows_with_secret = || {
        let rows = site.database.rows().into_iter();
        rows.filter(|row| row.contains("open sesame")).count()
    };

    let elsewhere = mailbox_on("imap.bank.example", 993);
    admin.put("/mailboxes/m", elsewhere).invalid(&["imap.host"]);

    admin
        .put("/mailboxes/m", mailbox_on("127.0.0.1", free_port()))
        .is(201);
    admin
        .put("/mailboxes/m/secret", json!({ "secret": "open sesame" }))
        .is(204);
    site.runtime.block_on(site.engine.step_mailboxes()).unwrap();
    assert_eq!(site.alerts(), ["The mailbox m can't be fetched"]);
    assert_contains(&admin.get("/items?kind=alert").text, "Connection refused");
    assert_eq!(rows_with_secret(), 1);

    // Another server is not sent the secret of this one.
    admin.put("/mailboxes/m", mailbox_on("127.0.0.1", 9)).ok();
    assert_eq!(rows_with_secret(), 0);
}

/// Starts a mail server that knows no recipient, and returns its port.
fn start_refusing_server() -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();

    std::thread::spawn(move || {
        for connection in listener.incoming() {
            let mut connection = connection.unwrap();
            connection.write_all(b"220 test\r\n").unwrap();
            let lines = BufReader::new(connection.try_clone().unwrap()).lines();
            for line in lines.map_while(Result::ok) {
                let is_recipient = line.starts_with("RCPT");
                let reply = if is_recipient {
                    "550 No such user"
                } else {
                    "250 ok"
                };
                // The client may have hung up after the refusal.
                let _ = write!(connection, "{reply}\r\n");
            }
        }
    });
    port
}

#[test]
fn a_refused_mail_ends_the_wait_for_its_own_answer_and_no_other() {
    let url = format!("smtp://127.0.0.1:{}", start_refusing_server());
    let server = MailServer::new(&url, "dueline@bank.example").unwrap();
    let site = Site::configured(|config, _| config.mail = Some(server), |_| {});
    let lead = site.user("lead-1");

    for wait in [true, false] {
        let item = site.item("t", json!({}));
        lead.post(&at(&item, "/wait"), json!({ "reason": "r" }))
            .ok();
        let mail = json!({ "to": "nobody@acme.example", "text": "Hello", "wait": wait });
        lead.post(&at(&item, "/mails"), mail).is(201);

        site.runtime.block_on(site.engine.step_mail()).unwrap();

        assert!(site.events(&item).contains(&"mail-refused".to_owned()));
        assert_eq!(site.reread(&item)["waiting"].is_null(), wait);
    }
    assert_eq!(site.database.query("SELECT recipient FROM outbox"), [""; 0]);
}
