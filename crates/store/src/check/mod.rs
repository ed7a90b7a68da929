//! The consistency check behind `dueline check`. It looks for what can't happen in a database that
//! only Dueline has written, and changes nothing.

pub(crate) mod rules;

mod signatures;

use dueline_domain::{
    Id, Refusal,
    office::{Office, Records, Settings},
    queue::REQUEST_BITS,
};
use rules::Rule;
use serde::Serialize;

use crate::{
    Error, Result, Tx,
    history::seal::{self, Head, Verification},
    office::{organisations, settings},
    queue::counters,
    tables::TABLES,
    tx::Dialect,
    worklist::items::{self, Lock},
};

/// The most violations of one rule that are reported.
pub(crate) const MAX_REPORTED: usize = 10;

const ITEMS_PER_READ: usize = 1_000;

/// The result of a check.
#[derive(Debug, Clone, Serialize)]
pub struct Checked {
    /// A message for each violation.
    pub faults: Vec<String>,
    pub history: Verification,
}

/// Reads the whole database, and returns a message for each violation that it finds.
pub fn check(tx: &mut Tx) -> Result<Vec<String>> {
    Ok(check_with_head(tx, None)?.faults)
}

/// Does what [`check`] does, and also holds the history against a head that was kept elsewhere.
pub fn check_with_head(tx: &mut Tx, kept: Option<Head>) -> Result<Checked> {
    tx.disable_timeouts()?;
    let damage = damage_in_file(tx)?;
    if !damage.is_empty() {
        return Ok(Checked {
            faults: damage,
            history: Verification::default(),
        });
    }

    let (history, mut faults) = seal::verify(tx, kept)?;
    match violations(tx) {
        Ok(violations) => faults.extend(violations),
        // An entry that was changed may be unreadable too, and the seal has said more about it.
        Err(error @ Error::Damaged(_)) if !faults.is_empty() => faults.push(error.to_string()),
        Err(error) => return Err(error),
    }
    Ok(Checked { faults, history })
}

fn violations(tx: &mut Tx) -> Result<Vec<String>> {
    if tx.dialect() == Dialect::Postgres {
        // The rules read whole tables, so they need the plans that are otherwise turned off.
        tx.script("SET LOCAL enable_seqscan = on; SET LOCAL enable_hashjoin = on")?;
    }

    let mut violations = Vec::new();
    for table in TABLES {
        for rule in table.rules {
            violations.extend(violations_of(tx, rule)?);
        }
    }
    let miscounted_queues = counters::with_wrong_shares(tx)?;
    for queue in miscounted_queues.iter().take(MAX_REPORTED) {
        violations.push(format!(
            "a queue's counts for an entity differ from its requests: {queue}"
        ));
    }

    for tenant in organisations::all(tx)? {
        if let Err(refusal) = check_settings(&settings::all(tx, tenant.id)?) {
            violations.push(format!("the settings are unsound: {refusal}"));
        }
        violations.extend(signatures::violations(tx, tenant.id)?);
        read_all_items(tx, tenant.id)?;
    }
    Ok(violations)
}

/// Runs SQLite's own check of its file, and returns a message for each fault.
pub fn damage_in_file(tx: &mut Tx) -> Result<Vec<String>> {
    if tx.dialect() == Dialect::Postgres {
        return Ok(Vec::new());
    }

    let sql = format!("PRAGMA integrity_check({MAX_REPORTED})");
    let findings: Vec<String> = tx.query(&sql, &[], |row| row.get())?;
    if findings == ["ok"] {
        return Ok(Vec::new());
    }
    Ok(findings
        .iter()
        .map(|finding| format!("the file is damaged: {finding}"))
        .collect())
}

fn violations_of(tx: &mut Tx, rule: &Rule) -> Result<Vec<String>> {
    let query = rule
        .sql
        .replace("{request_bits}", &REQUEST_BITS.to_string());
    let sql = format!("SELECT CAST(id AS TEXT) FROM ({query}) AS violations LIMIT {MAX_REPORTED}");

    tx.query(&sql, &[], |row| {
        let id: String = row.get()?;
        Ok(format!("{}: {id}", rule.violation))
    })
}

fn check_settings(records: &Records) -> Result<(), Refusal> {
    let settings = Settings::from_records(records)?;
    Office::new(settings).check()
}

/// Reads every live item. That checks its columns, because reading fails on a malformed value.
fn read_all_items(tx: &mut Tx, org: Id) -> Result<()> {
    let mut after = Id::BEFORE_FIRST;
    loop {
        let batch = items::batch_after(tx, org, after, ITEMS_PER_READ, Lock::None)?;
        match batch.last() {
            Some(last) => after = last.id,
            None => return Ok(()),
        }
    }
}
