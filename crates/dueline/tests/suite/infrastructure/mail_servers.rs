//! How mail reaches a real SMTP server, and what becomes of mail that it refuses.

use std::{
    fs::File,
    io::{BufRead, BufReader, Lines},
    process::{ChildStdout, Command, Stdio},
};

use crate::support::{Installation, OFFICE, Process, Server, free_port, wait_until};

const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../testdata/mail_server.py");

struct MailServer {
    address: String,
    reports: Lines<BufReader<ChildStdout>>,
    _process: Process,
}

impl MailServer {
    fn start(installation: &Installation, pem_file: Option<&str>) -> Self {
        let port = free_port().to_string();
        let mut child = Command::new("python3")
            .args([SCRIPT, &port])
            .args(pem_file)
            .current_dir(installation.database.folder.path())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();

        let mut server = Self {
            address: format!("127.0.0.1:{port}"),
            reports: BufReader::new(child.stdout.take().unwrap()).lines(),
            _process: Process(child),
        };
        assert_eq!(server.next_report(), "ready");
        server
    }

    fn next_report(&mut self) -> String {
        self.reports.next().unwrap().unwrap()
    }
}

/// Puts a mail for each recipient into an empty outbox, and starts a server that is to send them.
fn send(installation: &Installation, recipients: &[&str], url: &str, trusted: &str) -> Server {
    installation.database.run("DELETE FROM outbox");
    for recipient in recipients {
        installation.database.run(&format!(
            "INSERT INTO outbox (recipient, subject, body, attempts, due_at)
             VALUES ('{recipient}', 'Subject', 'Body', 0, 0)"
        ));
    }

    let log = File::create(installation.database.folder.path().join("log")).unwrap();
    let mut command = installation.command(&["serve", "--listen", "127.0.0.1:0", "--smtp", url]);
    Server::start(command.env("SSL_CERT_FILE", trusted).stderr(log))
}

fn with_certificates() -> Installation {
    let installation = Installation::with_office(OFFICE);
    for name in ["own.pem", "other.pem"] {
        let made = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        installation.write(name, made.cert.pem() + &made.signing_key.serialize_pem());
    }
    installation
}

#[test]
#[ignore = "needs Python with aiosmtpd"]
fn a_password_goes_in_clear_only_where_that_is_asked_for() {
    let installation = with_certificates();
    let mut plain = MailServer::start(&installation, None);
    let mut secure = MailServer::start(&installation, Some("own.pem"));
    let send_to = |url: String, trusted| send(&installation, &["ann@bank.example"], &url, trusted);

    // Neither a server without TLS nor one with an unknown certificate gets the password.
    for server in [&plain, &secure] {
        let _node = send_to(format!("smtp://u:p@{}", server.address), "other.pem");
        wait_until(|| installation.read("log").contains("was not sent"));
    }

    let node = send_to(format!("smtp://{}", plain.address), "other.pem");
    assert_eq!(plain.next_report(), "mail in clear");
    drop(node);

    let node = send_to(format!("smtp://{}", secure.address), "other.pem");
    assert_eq!(secure.next_report(), "mail over TLS");
    drop(node);

    let node = send_to(format!("smtp://u:p@{}", secure.address), "own.pem");
    assert_eq!(secure.next_report(), "password over TLS");
    drop(node);

    let _node = send_to(format!("smtp://u:p@{}?tls=none", plain.address), "own.pem");
    assert_eq!(plain.next_report(), "password in clear");
}

#[test]
#[ignore = "needs Python with aiosmtpd"]
fn a_mail_that_is_refused_for_good_is_given_up_and_one_that_is_put_off_is_kept() {
    let installation = with_certificates();
    let server = MailServer::start(&installation, None);
    let recipients = ["gone@bank.example", "no address", "busy@bank.example"];

    let _node = send(
        &installation,
        &recipients,
        &format!("smtp://{}", server.address),
        "own.pem",
    );

    let waiting = || installation.database.query("SELECT recipient FROM outbox");
    wait_until(|| waiting() == ["busy@bank.example"]);
    assert!(installation.read("log").contains("No such user"));
}
