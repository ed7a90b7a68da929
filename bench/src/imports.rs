//! A large file of items, beside one a tenth as long, while someone goes on claiming.

use std::{
    fs::File,
    io::{BufWriter, Write},
    thread,
    time::Duration,
};

use serde_json::json;

use crate::{
    database::{Backend, Database},
    report::{Report, Samples},
    server::{Service, Who, dueline, printed, text},
};

#[derive(clap::Args)]
pub struct Options {
    #[arg(long, default_value_t = 1_000_000)]
    rows: usize,
}

pub fn run(backend: Backend, Options { rows }: &Options, runs: usize) -> anyhow::Result<Report> {
    let [mut small, mut large, mut claims, mut memory] = std::array::from_fn(|_| Samples::default());
    for _ in 0..runs {
        import(backend, rows / 10, &mut small)?;
        let (tail, most) = import(backend, *rows, &mut large)?;
        claims.0.push(tail);
        memory.0.push(most);
    }
    let mut report = Report::new();
    report.ratio(&format!("Importing {rows} rows, beside a tenth of them"), &large, &small, 12.0);
    report.bound("A claim meanwhile, p99", &claims, 250.0, "ms");
    report.bound("Memory at its highest", &memory, 300.0, "MB");
    Ok(report)
}

/// Answers the p99 of the claims, and the server's memory.
fn import(backend: Backend, rows: usize, times: &mut Samples) -> anyhow::Result<(f64, f64)> {
    let service = Service::start(Database::new(backend)?, "[users.clerk]\nroles = [\"clerk\"]\nentities = [\"e\"]")?;
    let path = service.database.folder.path().join("items.csv");
    let mut file = BufWriter::new(File::create(&path)?);
    writeln!(file, "Kind;Title;Reference;Subject type;Subject id;Amount;Currency")?;
    (0..rows).try_for_each(|row| {
        writeln!(file, "incoming;Documents presented;LC-{row};credit;{row};1.{:03},50;EUR", row % 1_000)
    })?;
    file.flush()?;
    let clerk =
        Who { token: text(&service.post("/tokens", &json!({ "user": "clerk" }))?["token"]).to_owned(), entity: None };
    service.post("/items", &json!({ "kind": "incoming", "title": "Claimed again and again" }))?;
    let (mut command, mut claims) = (dueline()?, Samples::default());
    command.args(["import", "items", "--url", &service.server.url, "--token", &service.admin.token]).arg(path);
    thread::scope(|scope| {
        let importing = scope.spawn(|| times.time(|| printed(&mut command)));
        while !importing.is_finished() {
            claims.time(|| service.server.send(&clerk, "POST", "/items/1/claim", ""))?;
            service.server.send(&clerk, "POST", "/items/1/unclaim", "")?;
            thread::sleep(Duration::from_millis(50));
        }
        importing.join().expect("the import doesn't panic")
    })?;
    Ok((claims.percentile(99), service.server.memory("VmHWM")?))
}
