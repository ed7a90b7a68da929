//! The real server, between a real Dovecot and a real SMTP server.

use std::{collections::HashMap, io::Write, process::Stdio};

use axum::{Form, Json, http::StatusCode};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::message;
use crate::{
    cases::ACTIONS,
    support::{
        Client, Dovecot, Installation, MailServer, OFFICE, Server, assert_contains, assert_has, at,
        column, eventually, free_port, wait_until,
    },
};

/// An office whose mailbox `trade` is on a Dovecot.
struct Office {
    dovecot: Dovecot,
    installation: Installation,
    smtp_port: u16,
}

impl Office {
    fn new(mechanism: &str) -> Self {
        Self {
            dovecot: Dovecot::start(mechanism),
            installation: Installation::with_office(&format!("{OFFICE}{ACTIONS}")),
            smtp_port: free_port(),
        }
    }

    fn serve(&self) -> Server {
        let mut command = self
            .installation
            .command(&["serve", "--listen", "127.0.0.1:0"]);
        command
            .args(["--allow-host", "127.0.0.1", "--log", "error"])
            .args(["--smtp", &format!("smtp://127.0.0.1:{}", self.smtp_port)])
            .env("SSL_CERT_FILE", self.dovecot.certificate());
        Server::start(&mut command)
    }

    /// Adds the mailbox, and returns a client of the admin's.
    fn add_mailbox(&self, server: &Server, oauth: Value, secret: &str) -> Client {
        let mailbox = json!({
            "entity": "hub", "action": "screen", "address": "trade@bank.example",
            "imap": {
                "host": "127.0.0.1", "port": self.dovecot.port, "user": "trade", "every": "1s",
                "oauth": oauth,
            },
        });
        let admin = self.installation.client(server, "admin").in_entity("hub");
        admin.put("/mailboxes/trade", mailbox).is(201);
        set_secret(&admin, secret);
        admin
    }
}

fn set_secret(admin: &Client, secret: &str) {
    admin
        .put("/mailboxes/trade/secret", json!({ "secret": secret }))
        .is(204);
}

/// Waits for an unfinished item that fits a filter, and returns it.
fn wait_for_item(client: &Client, filter: &str) -> Value {
    let path = format!("/items?{filter}");
    eventually(|| client.get(&path).ok()["data"].get(0).cloned())
}

#[test]
#[ignore = "needs Dovecot and aiosmtpd"]
fn a_mail_goes_through_a_question_its_reply_two_steps_and_a_signature() {
    let office = Office::new("plain");
    let mut smtp = MailServer::on(office.smtp_port);
    let server = office.serve();
    let admin = office.add_mailbox(&server, Value::Null, Dovecot::SECRET);
    let clerk = office.installation.client(&server, "clerk-1");

    let request = message(
        "bob@acme.example",
        "Please pay",
        "Message-ID: <1@acme.example>\r\n",
    );
    let arrived_at: Timestamp = "2026-01-05T09:00:00Z".parse().unwrap();
    office.dovecot.receive(&request, arrived_at);
    let first = wait_for_item(&admin, "kind=incoming");
    assert_has!(first, { "title": "Please pay", "received_at": arrived_at });

    clerk.call(&at(&first, "/claim")).ok();
    let question = json!({ "text": "Which vessel?", "wait": true });
    clerk.post(&at(&first, "/mails"), question).is(201);
    let sent = smtp.next_mail();
    for line in [
        "To: bob@acme.example",
        "Reply-To: trade@bank.example",
        "Subject: Re: Please pay",
        "In-Reply-To: <1@acme.example>",
        "Which vessel?",
    ] {
        assert_contains(&sent, line);
    }

    let id = sent
        .lines()
        .find_map(|line| line.strip_prefix("Message-ID: "));
    let headers = format!("In-Reply-To: {}\r\n", id.unwrap());
    office.dovecot.receive(
        &message("bob@acme.example", "Aurora", &headers),
        Timestamp::now(),
    );
    wait_until(|| clerk.get(&at(&first, "")).ok()["waiting"].is_null());

    let complete = |item: &Value, completion: Value| {
        clerk.call(&at(item, "/claim")).ok();
        clerk.post(&at(item, "/complete"), completion).ok();
    };
    complete(
        &first,
        json!({ "outcome": "clear", "fields": { "vessel": "Aurora" } }),
    );
    let second = wait_for_item(&admin, "action=pay");
    complete(
        &second,
        json!({ "outcome": "paid", "amount": "20000", "currency": "EUR" }),
    );

    let signature = wait_for_item(&admin, "kind=release");
    let signer = office.installation.client(&server, "lead-1");
    let notes = signer.get(&at(&signature, "/notes")).ok();
    assert_eq!(column(&notes, "text"), ["Which vessel?", "Text of Aurora"]);
    let documents = signer.get(&at(&signature, "/attachments")).ok();
    assert_eq!(column(&documents, "name"), ["message.eml"; 2]);

    let signed = signer.call(&at(&signature, "/sign")).ok();
    assert_has!(signed["release"], { "state": "released" });
    assert_has!(wait_for_item(&admin, "action=advise"), { "due_at": first["due_at"] });
}

#[test]
#[ignore = "needs Dovecot"]
fn each_message_is_there_once_after_kills_and_a_new_uidvalidity() {
    const MESSAGES: usize = 200;

    let office = Office::new("plain");
    let mut titles = Vec::new();
    for number in 0..MESSAGES {
        let title = format!("{number:03}");
        let arrived_at = Timestamp::now() - SignedDuration::from_mins(1);
        office
            .dovecot
            .receive(&message("bob@acme.example", &title, ""), arrived_at);
        titles.push(title);
    }

    let mut server = office.serve();
    office.add_mailbox(&server, Value::Null, Dovecot::SECRET);
    let restart = |server: &mut Server| {
        // This saves the wait until the dead node's lease has run out.
        office.installation.database.query("DELETE FROM leases");
        *server = office.serve();
    };
    let assert_each_is_there_once = |server: &Server| {
        wait_until(|| office.dovecot.seen() == MESSAGES);
        let admin = office.installation.client(server, "admin").in_entity("hub");
        let mut found = column(&admin.all("/items?kind=incoming"), "title");
        found.sort();
        assert_eq!(found, titles);
    };

    for _ in 0..3 {
        let seen_before = office.dovecot.seen();
        wait_until(|| office.dovecot.seen() > seen_before);
        server.kill();
        assert!(
            office.dovecot.seen() < MESSAGES,
            "the fetch was over before the kill"
        );
        restart(&mut server);
    }
    assert_each_is_there_once(&server);

    server.kill();
    office.dovecot.renumber();
    restart(&mut server);
    assert_each_is_there_once(&server);
    server.kill();
    office.installation.run(&["check"]).unwrap();
}

/// Starts a token server for the client whose secret is `right`, and returns its URL.
fn start_token_server(runtime: &tokio::runtime::Runtime) -> String {
    let grant = async |Form(form): Form<HashMap<String, String>>| {
        if form["grant_type"] == "client_credentials" && form["client_secret"] == "right" {
            (
                StatusCode::OK,
                Json(json!({ "access_token": Dovecot::SECRET })),
            )
        } else {
            (
                StatusCode::UNAUTHORIZED,
                Json(json!({ "error": "invalid_client" })),
            )
        }
    };

    let listener = runtime
        .block_on(tokio::net::TcpListener::bind("127.0.0.1:0"))
        .unwrap();
    let url = format!("http://{}/token", listener.local_addr().unwrap());
    runtime.spawn(axum::serve(listener, axum::Router::new().fallback(grant)).into_future());
    url
}

#[test]
#[ignore = "needs Dovecot"]
fn a_mailbox_signs_in_by_oauth_and_has_an_alert_while_that_fails() {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let office = Office::new("xoauth2");
    let server = office.serve();
    office
        .dovecot
        .receive(&message("bob@acme.example", "Hello", ""), Timestamp::now());

    let token_url = start_token_server(&runtime);
    let oauth = json!({ "token_url": token_url, "client_id": "dueline", "scope": "mail" });
    let admin = office.add_mailbox(&server, oauth, "wrong");
    wait_until(|| {
        admin
            .get("/items?kind=alert")
            .text
            .contains("invalid_client")
    });
    assert_eq!(office.dovecot.seen(), 0);

    set_secret(&admin, "right");
    assert_has!(wait_for_item(&admin, "kind=incoming"), { "title": "Hello" });
    assert_has!(admin.get("/items?kind=alert").ok(), { "data": [] });
}

#[test]
#[ignore = "needs Dovecot"]
fn a_message_that_is_too_large_does_not_block_the_mailbox() {
    let office = Office::new("plain");
    let large = message("bob@acme.example", "Large", "") + &"0123456789\r\n".repeat(4_400_000);
    office.dovecot.receive(&large, Timestamp::now());

    let server = office.serve();
    let admin = office.add_mailbox(&server, Value::Null, Dovecot::SECRET);
    wait_until(|| office.dovecot.seen() == 1);
    office
        .dovecot
        .receive(&message("bob@acme.example", "Small", ""), Timestamp::now());
    wait_until(|| office.dovecot.seen() == 2);

    let items = admin.get("/items?kind=incoming").ok();
    assert_eq!(
        column(&items, "title"),
        ["A mail that could not be read: Large", "Small"]
    );
}

#[test]
#[ignore = "needs Dovecot"]
fn an_alert_has_the_servers_own_words_and_a_folder_may_have_any_name() {
    let office = Office::new("plain");
    let server = office.serve();
    let admin = office.add_mailbox(&server, Value::Null, "wrong");
    let wait_for_cause = |cause: &str| {
        let words = format!("The cause is: the server says: {cause}");
        wait_until(|| admin.get("/items?kind=alert").text.contains(&words));
    };
    wait_for_cause("[AUTHENTICATIONFAILED] Authentication failed.");

    let mut mailbox = admin.get("/mailboxes/trade").ok();
    mailbox["imap"]["folder"] = "Eingänge".into();
    admin.put("/mailboxes/trade", mailbox).ok();
    set_secret(&admin, Dovecot::SECRET);
    wait_for_cause("Mailbox doesn't exist");
}

#[test]
fn a_mail_servers_pipe_is_told_to_try_again_when_delivery_fails() {
    let office = format!("{OFFICE}[mailboxes.trade]\nentity = \"hamburg\"");
    let installation = Installation::with_office(&office);
    let mut server = installation.serve();
    let token = installation.token("gateway");

    let mut command = installation.command(&["mail", "deliver", "trade"]);
    command.args(["--url", &server.url, "--token", &token]);
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    let mut deliver = || {
        let mut child = command.spawn().unwrap();
        let mail = message("bob@acme.example", "Hello", "");
        // A command that fails may end before it has read its input.
        let _ = child.stdin.take().unwrap().write_all(mail.as_bytes());
        child.wait().unwrap().code()
    };

    assert_eq!(deliver(), Some(0));
    assert_eq!(deliver(), Some(0));
    let items = Client::api(&server.url, &token).get("/items").ok();
    assert_eq!(column(&items, "title"), ["Hello"]);

    server.kill();
    assert_eq!(deliver(), Some(75));
}
