//! Measures what large uploads do to the server, and how the time to take in mail grows with the
//! number of messages.

use std::{fs, path::PathBuf, thread, time::Duration};

use anyhow::ensure;
use serde_json::json;

use crate::{
    database::{Backend, Database},
    process::{dueline, run_command},
    report::{Report, Samples},
    server::Service,
};

const UPLOADS: usize = 10;
const UPLOAD_BYTES: usize = 50 << 20;

const SETTINGS: &str = r#"[users.clerk]
roles = ["clerk"]
entities = ["e"]

[customers.acme]
mail_from = ["acme.example"]

[mailboxes.trade]
entity = "e""#;

#[derive(clap::Args)]
pub struct Options {
    /// How many messages the larger delivery has
    #[arg(long, default_value_t = 5_000)]
    messages: usize,
}

/// The effects of the uploads on the server.
struct UploadImpact {
    /// The 99th percentile of the claims that were made meanwhile, in milliseconds.
    claim_p99: f64,
    /// The server's peak memory less its memory before, in megabytes.
    added_memory: f64,
}

pub fn run(backend: Backend, options: &Options, runs: usize) -> anyhow::Result<Report> {
    let messages = options.messages;
    let mut claim_p99s = Samples::default();
    let mut added_memory = Samples::default();
    let mut times_of_few = Samples::default();
    let mut times_of_many = Samples::default();

    for _ in 0..runs {
        let impact = upload_at_once(backend)?;
        claim_p99s.push(impact.claim_p99);
        added_memory.push(impact.added_memory);

        time_deliveries(backend, messages / 10, &mut times_of_few)?;
        time_deliveries(backend, messages, &mut times_of_many)?;
    }

    let mut report = Report::new();
    report.check_limit(
        "What ten uploads of 50 MiB add to memory",
        &added_memory,
        150.0,
        "MB",
    );
    report.check_limit("A claim meanwhile, p99", &claim_p99s, 250.0, "ms");
    let label = format!("Delivering {messages} messages, beside a tenth of them");
    report.compare_times(&label, &times_of_many, &times_of_few, 12.0);
    Ok(report)
}

/// Uploads ten files at once, while a clerk keeps claiming the item that they are added to.
fn upload_at_once(backend: Backend) -> anyhow::Result<UploadImpact> {
    let service = Service::start(Database::new(backend)?, SETTINGS)?;
    let server = &service.server;
    let clerk = server.issue_token(&service.admin, "clerk")?;

    // This item is the first, so its id is 1.
    service.post("/items", &json!({ "kind": "incoming", "title": "Scans" }))?;
    let mut commands = Vec::new();
    for file in write_random_files(&service)? {
        let mut command = dueline()?;
        command
            .args(["documents", "add", "1", "--url", &server.url])
            .args(["--token", &service.admin.token])
            .arg(file);
        commands.push(command);
    }

    let memory_before = server.current_memory()?;
    let mut claim_times = Samples::default();
    thread::scope(|scope| {
        let mut uploads = Vec::new();
        for command in &mut commands {
            uploads.push(scope.spawn(|| run_command(command)));
        }

        while uploads.iter().any(|upload| !upload.is_finished()) {
            claim_times.time(|| server.call_raw(&clerk, "POST", "/items/1/claim", ""))?;
            server.call_raw(&clerk, "POST", "/items/1/unclaim", "")?;
            thread::sleep(Duration::from_millis(5));
        }
        for upload in uploads {
            upload.join().expect("an upload doesn't panic")?;
        }
        anyhow::Ok(())
    })?;

    Ok(UploadImpact {
        claim_p99: claim_times.percentile(99),
        added_memory: server.peak_memory()? - memory_before,
    })
}

/// Writes files that differ from each other and can't be compressed.
fn write_random_files(service: &Service) -> anyhow::Result<Vec<PathBuf>> {
    let mut content = vec![0_u8; UPLOAD_BYTES];
    let mut paths = Vec::new();
    for number in 0..UPLOADS {
        let path = service
            .database
            .folder
            .path()
            .join(format!("scan-{number}.pdf"));
        rand::fill(&mut content[..]);
        fs::write(&path, &content)?;

        // Otherwise the system would write these files out during the measurement.
        fs::File::open(&path)?.sync_all()?;
        paths.push(path);
    }
    Ok(paths)
}

/// Delivers messages to a new server, one after the other, and adds the time that all took.
fn time_deliveries(backend: Backend, count: usize, times: &mut Samples) -> anyhow::Result<()> {
    let service = Service::start(Database::new(backend)?, SETTINGS)?;
    let path = "/mailboxes/trade/messages";

    times.time(|| {
        for number in 0..count {
            let reply = service
                .server
                .call_raw(&service.admin, "POST", path, &message(number))?;
            ensure!(
                reply.contains("false"),
                "message {number} was taken for a duplicate"
            );
        }
        Ok(())
    })
}

/// Returns a message with a small file. Every fourth is a reply to the one before it.
fn message(number: usize) -> String {
    let mut in_reply_to = String::new();
    if number % 4 == 3 {
        in_reply_to = format!("In-Reply-To: <{}@acme.example>\n", number - 1);
    }
    format!(
        "From: bob@acme.example\nSubject: Documents under LC-{number}\n\
         Message-ID: <{number}@acme.example>\n{in_reply_to}\
         Content-Type: multipart/mixed; boundary=b\n\n\
         --b\n\nPlease find the invoice attached.\n\
         --b\nContent-Disposition: attachment; filename=invoice.txt\n\nInvoice {number}\n--b--\n"
    )
}
