//! Measures the import of a large CSV file of items, compared with a file a tenth as long.
//!
//! Meanwhile a clerk keeps claiming an item, which shows whether the import holds up other calls.

use std::{
    fs::File,
    io::{BufWriter, Write},
    path::Path,
    thread,
    time::Duration,
};

use serde_json::json;

use crate::{
    database::{Backend, Database},
    process::{dueline, run_command},
    report::{Report, Samples},
    server::Service,
};

/// At its usual interval, the balancer would deal items during the long import, and not during the
/// short one.
const SETTINGS: &str = r#"[balancing]
every = "1h"

[users.clerk]
roles = ["clerk"]
entities = ["e"]"#;

#[derive(clap::Args)]
pub struct Options {
    /// How many rows the large file has
    #[arg(long, default_value_t = 1_000_000)]
    rows: usize,
}

/// The effects of one import on the server.
struct ImportImpact {
    /// The 99th percentile of the claims that were made meanwhile, in milliseconds.
    claim_p99: f64,
    /// The server's peak memory, in megabytes.
    peak_memory: f64,
}

pub fn run(backend: Backend, options: &Options, runs: usize) -> anyhow::Result<Report> {
    let rows = options.rows;
    let mut small_import_times = Samples::default();
    let mut large_import_times = Samples::default();
    let mut claim_p99s = Samples::default();
    let mut peak_memory = Samples::default();

    for _ in 0..runs {
        time_import(backend, rows / 10, &mut small_import_times)?;

        let impact = time_import(backend, rows, &mut large_import_times)?;
        claim_p99s.push(impact.claim_p99);
        peak_memory.push(impact.peak_memory);
    }

    let mut report = Report::new();
    let label = format!("Importing {rows} rows, beside a tenth of them");
    report.compare_times(&label, &large_import_times, &small_import_times, 12.0);
    report.check_limit("A claim meanwhile, p99", &claim_p99s, 250.0, "ms");
    report.check_limit("Memory at its highest", &peak_memory, 300.0, "MB");
    Ok(report)
}

/// Imports a file into a new server, and adds the time that this took to `import_times`.
fn time_import(
    backend: Backend,
    rows: usize,
    import_times: &mut Samples,
) -> anyhow::Result<ImportImpact> {
    let service = Service::start(Database::new(backend)?, SETTINGS)?;
    let server = &service.server;
    let path = service.database.folder.path().join("items.csv");
    write_items(&path, rows)?;

    // The clerk claims this item. It is the first, so its id is 1.
    let clerk = server.issue_token(&service.admin, "clerk")?;
    let item = json!({ "kind": "incoming", "title": "Claimed again and again" });
    service.post("/items", &item)?;

    let mut command = dueline()?;
    command
        .args(["import", "items", "--url", &server.url])
        .args(["--token", &service.admin.token])
        .arg(path);

    let mut claim_times = Samples::default();
    thread::scope(|scope| {
        let import = scope.spawn(|| import_times.time(|| run_command(&mut command)));
        while !import.is_finished() {
            claim_times.time(|| server.call_raw(&clerk, "POST", "/items/1/claim", ""))?;
            server.call_raw(&clerk, "POST", "/items/1/unclaim", "")?;
            thread::sleep(Duration::from_millis(50));
        }
        import.join().expect("the import doesn't panic")
    })?;

    Ok(ImportImpact {
        claim_p99: claim_times.percentile(99),
        peak_memory: server.peak_memory()?,
    })
}

/// Writes a CSV file as a German spreadsheet would, with semicolons and amounts like `1.234,50`.
fn write_items(path: &Path, rows: usize) -> anyhow::Result<()> {
    let mut file = BufWriter::new(File::create(path)?);
    writeln!(
        file,
        "Kind;Title;Reference;Subject type;Subject id;Amount;Currency"
    )?;
    for row in 0..rows {
        writeln!(
            file,
            "incoming;Documents presented;LC-{row};credit;{row};1.{:03},50;EUR",
            row % 1_000
        )?;
    }
    file.flush()?;
    Ok(())
}
