//! What one caller's heavy calls cost everyone else.

use std::time::{Duration, Instant};

use anyhow::ensure;
use serde_json::{Value, json};

use super::{
    ShapeBench,
    office::{Office, item, meanwhile, settings_with_actions},
};
use crate::{database::Backend, report::Samples, server::http_client};

const WORDS_PER_DESCRIPTION: usize = 250;
const SEARCHES_AT_ONCE: usize = 28;

/// Returns a text whose words are drawn from 20,000.
fn description() -> String {
    let word = |_| {
        let number: u32 = rand::random_range(0..20_000);
        let letters =
            [1, 26, 676, 17_576].map(|place| char::from(b'a' + (number / place % 26) as u8));
        String::from_iter(letters)
    };
    let words: Vec<_> = (0..WORDS_PER_DESCRIPTION).map(word).collect();
    words.join(" ")
}

impl ShapeBench {
    fn office_with_items(&self, count: usize) -> anyhow::Result<Office> {
        let office = Office::start(self.backend, &settings_with_actions(1))?;
        office.add("items", 0..count, |number| item(number, 1))?;
        office.settle()?;
        Ok(office)
    }

    pub(super) fn long_texts(&mut self) -> anyhow::Result<()> {
        let count = self.size(10_000);
        let mut items: Vec<Value> = (0..count).map(|number| item(number, 1)).collect();
        for item in &mut items {
            item["description"] = json!(description());
        }
        let body = json!({ "items": items }).to_string();

        let mut waits = Samples::default();
        let mut memory = Samples::default();
        for _ in 0..self.runs {
            let office = self.office_with_items(10)?;
            let mut writes = Samples::default();
            let bulk_call = || office.send("POST", "/items/bulk", &body).map(drop);
            meanwhile(1, bulk_call, || {
                writes.time(|| office.post("/items", &item(0, 1)))?;
                Ok(())
            })?;
            waits.push(writes.percentile(100));
            memory.push(office.server.peak_memory()?);
        }

        let label = format!("The longest write during a bulk call of {count} long descriptions");
        self.report.check_limit(&label, &waits, 500.0, "ms");
        self.report
            .check_limit("Memory at its highest meanwhile", &memory, 200.0, "MB");
        Ok(())
    }

    pub(super) fn audit(&mut self) -> anyhow::Result<()> {
        let office = self.office_with_items(1_000)?;
        let rows = self.multiply_history(&office)?;
        let clerk = office.caller("ann")?;
        let http = http_client();
        let time_others = |times: &mut Samples| {
            times.time(|| {
                http.get(format!("{}/readyz", office.server.url))
                    .send()?
                    .error_for_status()?;
                office
                    .server
                    .call_raw(&clerk, "GET", "/worklist?limit=50", "")
            })?;
            Ok(())
        };
        let search = |query: &str, times: &mut Samples| {
            times.time(|| office.get(&format!("/history?limit=50&{query}")))
        };
        let search_in_vain = |times: &mut Samples| {
            for query in ["event=signed", "actor=ann", "actor=boss&event=dealt"] {
                ensure!(
                    search(query, times)?["data"] == json!([]),
                    "{query} should match nothing"
                );
            }
            Ok(())
        };

        let label =
            format!("An audit search that matches none of {rows} entries, beside the latest 50");
        self.compare_in_turns(
            &label,
            2,
            [&search_in_vain, &|times| search("", times).map(drop)],
            1.5,
        )?;

        let mut slowest = Samples::default();
        for _ in 0..self.runs {
            let mut times = Samples::default();
            meanwhile(
                SEARCHES_AT_ONCE,
                || search_in_vain(&mut Samples::default()),
                || time_others(&mut times),
            )?;
            slowest.push(times.percentile(100));
        }
        let label =
            format!("/readyz and a worklist during {SEARCHES_AT_ONCE} such searches, at worst");
        self.report.check_limit(&label, &slowest, 250.0, "ms");
        Ok(())
    }

    /// Copies the history until it has about two million entries, and returns their number.
    fn multiply_history(&self, office: &Office) -> anyhow::Result<i64> {
        const COLUMNS: &str = "org, entity, item, at, event, actor, via, credential, detail";
        let wanted = self.size(2_000_000) as i64;
        let mut connection = office.database.connect()?;
        loop {
            let rows = connection.count_rows("history")?;
            if rows >= wanted {
                office.database.run_maintenance()?;
                return Ok(rows);
            }
            // A small step leaves the server time to write its heartbeat.
            let step = (wanted - rows).min(100_000);
            connection.execute(&format!(
                "INSERT INTO history ({COLUMNS}) SELECT {COLUMNS} FROM history LIMIT {step}"
            ))?;
        }
    }

    /// Only SQLite's write-ahead log is held up by readers.
    pub(super) fn long_reads(&mut self) -> anyhow::Result<()> {
        if self.backend != Backend::Sqlite {
            return Ok(());
        }
        // The server lets slow reads take turns. Those of the smaller office are too quick for that.
        self.overlapping_reads(300_000)?;
        self.overlapping_reads(40_000)
    }

    fn overlapping_reads(&mut self, items: usize) -> anyhow::Result<()> {
        let mut settings = settings_with_actions(1);
        settings["queues"] = json!({ "q": {} });
        settings["users"]["host"] = json!({ "roles": ["service"], "entities": ["e"] });
        let office = Office::start(self.backend, &settings)?;
        office.add("items", 0..items, |number| item(number, 1))?;
        office.settle()?;
        let office = office.restart()?;

        let host = office.caller("host")?;
        let request = json!({ "payload": "x".repeat(500_000) }).to_string();
        let write = || {
            office
                .server
                .call_raw(&host, "POST", "/queues/q/requests", &request)
        };
        let wal = format!("{}-wal", office.database.location);
        let wal_megabytes = || anyhow::Ok(std::fs::metadata(&wal)?.len() as f64 / 1e6);

        // Every item has the word and none has the kind, so each search reads the whole list.
        let end = Instant::now() + Duration::from_secs(self.size(15) as u64);
        let read_on = || {
            while Instant::now() < end {
                office.get("/items?text=credit&kind=diary")?;
            }
            Ok(())
        };
        let mut sizes = Samples::default();
        meanwhile(4, read_on, || {
            write()?;
            sizes.push(wal_megabytes()?);
            Ok(())
        })?;
        for _ in 0..300 {
            write()?;
        }

        let largest = Samples::single(sizes.percentile(100));
        let label = format!("The WAL at its largest, under overlapping reads of {items} items");
        self.report.check_limit(&label, &largest, 256.0, "MB");
        self.report.check_limit(
            "The WAL afterwards",
            &Samples::single(wal_megabytes()?),
            70.0,
            "MB",
        );
        Ok(())
    }
}
