//! The consistency check behind `dueline check`. It looks for what can't happen in a database that
//! only Dueline has written, and changes nothing.

pub(crate) mod rules;

use std::collections::BTreeSet;

use dueline_domain::{
    Id, Refusal,
    office::{Office, Records, Settings},
    queue::REQUEST_BITS,
    release::Release,
};
use rules::Rule;

use crate::{
    Result, Tx,
    office::{organisations, settings},
    queue::counters,
    release::releases,
    tables::TABLES,
    tx::Dialect,
    worklist::items::{self, Lock},
};

/// The most violations of one rule that are reported.
const MAX_REPORTED: usize = 10;

const ITEMS_PER_READ: usize = 1_000;

/// Reads the whole database, and returns a message for each violation that it finds.
pub fn check(tx: &mut Tx) -> Result<Vec<String>> {
    tx.disable_timeouts()?;
    match tx.dialect() {
        Dialect::Postgres => {
            // The rules read whole tables, so they need the plans that are otherwise turned off.
            tx.script("SET LOCAL enable_seqscan = on; SET LOCAL enable_hashjoin = on")?;
        }
        Dialect::Sqlite => {
            let damage = damage_in_sqlite_file(tx)?;
            if !damage.is_empty() {
                return Ok(damage);
            }
        }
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
        violations.extend(wrong_signatures(tx, tenant.id)?);
        read_all_items(tx, tenant.id)?;
    }
    Ok(violations)
}

/// Runs SQLite's own check of its file, and returns a message for each fault.
fn damage_in_sqlite_file(tx: &mut Tx) -> Result<Vec<String>> {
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

/// Returns a message for each release that breaks the four-eyes rule.
fn wrong_signatures(tx: &mut Tx, org: Id) -> Result<Vec<String>> {
    let mut violations = Vec::new();
    releases::for_each(tx, org, |release| {
        if violations.len() < MAX_REPORTED && !has_independent_signers(&release) {
            violations.push(format!(
                "a release was signed by its maker, or twice by one person: {}",
                release.id
            ));
        }
    })?;
    Ok(violations)
}

/// Returns whether each signature is by another person, none of whom made the work.
fn has_independent_signers(release: &Release) -> bool {
    let mut people = BTreeSet::from_iter(&release.makers);
    for signature in &release.signatures {
        let is_new = people.insert(&signature.by);
        if !is_new {
            return false;
        }
    }
    true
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
