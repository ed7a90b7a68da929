//! What must hold of any database that only Dueline has written.

use std::collections::BTreeSet;

use dueline_domain::{
    Id,
    office::{Office, Settings},
    queue::REQUEST_BITS,
};

use crate::{
    Result, Tx,
    office::{organisations, settings},
    queue::counters,
    release::releases,
    tx::Dialect,
    worklist::items,
};

/// How many breaches of each rule are named.
const NAMED: usize = 10;

/// What a breach is called, and the query that finds the breaches.
const RULES: [(&str, &str); 11] = [
    ("an item's state and its holder disagree", "SELECT id FROM items WHERE (state = 'held') <> (holder IS NOT NULL)"),
    ("an item's state and its end disagree", "SELECT id FROM items WHERE (state IN ('done', 'cancelled')) <> (finished_at IS NOT NULL)"),
    ("an item is both live and archived", "SELECT id FROM items JOIN finished_items USING (id)"),
    ("an item has no history", "SELECT id FROM items WHERE NOT EXISTS (SELECT 1 FROM history WHERE item = items.id)"),
    (
        "an item is missing from the search index",
        "SELECT id FROM (SELECT id, length(words) - length(replace(words, ' ', '')) AS count FROM items
            UNION ALL SELECT id, length(words) - length(replace(words, ' ', '')) FROM finished_items
            UNION ALL SELECT item, -1 FROM item_words) AS counts GROUP BY id HAVING sum(count) <> 0",
    ),
    (
        "a running total differs from its items",
        "SELECT place || ' ' || lane AS id FROM (
            SELECT org, place, lane, 1 AS items, CASE WHEN movable THEN 1 ELSE 0 END AS movable FROM items WHERE place IS NOT NULL
            UNION ALL SELECT org, place, lane, -items, -movable FROM tallies) AS counts
         GROUP BY org, place, lane HAVING sum(items) <> 0 OR sum(movable) <> 0",
    ),
    (
        "an unfinished release has no open item",
        "SELECT id FROM releases WHERE finished_at IS NULL AND NOT EXISTS (SELECT 1 FROM items
         WHERE items.id = item AND items.finished_at IS NULL)",
    ),
    (
        "a job and its unfinished run disagree",
        "SELECT job AS id FROM job_agendas WHERE coalesce(current_run, 0) <>
            coalesce((SELECT id FROM job_runs WHERE org = job_agendas.org AND job = job_agendas.job AND ended_at IS NULL), 0)",
    ),
    ("a request is both processed and not", "SELECT id FROM request_turns JOIN request_ends USING (id)"),
    (
        "a queue's counts differ from its requests",
        "SELECT line AS id FROM queues WHERE line IS NOT NULL AND (
            queued + checked_out + processed + dead <> (SELECT count(*) FROM requests WHERE id >> {bits} = queues.id)
            OR processed <> (SELECT count(*) FROM request_ends WHERE id >> {bits} = queues.id)
            OR checked_out <> (SELECT count(*) FROM request_turns WHERE queue = queues.id AND state = 'checked-out')
            OR dead <> (SELECT count(*) FROM request_turns WHERE queue = queues.id AND state = 'dead'))",
    ),
    (
        "an execution of a dispatched group waits for nobody",
        "SELECT executions.id FROM executions JOIN batches ON batches.id = batch JOIN event_groups ON event_groups.id = batches.group_id
         WHERE executions.state IN ('waiting', 'running') AND event_groups.state <> 'written' AND request IS NULL",
    ),
];

/// Reads all of the database, and answers each breach in words.
pub fn check(tx: &mut Tx) -> Result<Vec<String>> {
    tx.take_its_time()?;
    match tx.dialect() {
        Dialect::Postgres => {
            tx.script("SET LOCAL enable_seqscan = on; SET LOCAL enable_hashjoin = on")?
        }
        Dialect::Sqlite => {
            let damage: Vec<String> =
                tx.query(&format!("PRAGMA integrity_check({NAMED})"), &[], |row| {
                    row.get()
                })?;
            if damage != ["ok"] {
                return Ok(damage
                    .iter()
                    .map(|damage| format!("the file is damaged: {damage}"))
                    .collect());
            }
        }
    }
    let mut breaches = Vec::new();
    for (breach, sql) in RULES {
        let sql = sql.replace("{bits}", &REQUEST_BITS.to_string());
        let sql = format!("SELECT CAST(id AS TEXT) FROM ({sql}) AS breaches LIMIT {NAMED}");
        breaches.extend(tx.query(&sql, &[], |row| {
            Ok(format!("{breach}: {}", row.get::<String>()?))
        })?);
    }
    for line in counters::with_wrong_shares(tx)?.into_iter().take(NAMED) {
        breaches.push(format!(
            "a queue's counts for an entity differ from its requests: {line}"
        ));
    }
    for org in organisations::all(tx)?.iter().map(|tenant| tenant.id) {
        let office = Settings::from_records(&settings::all(tx, org)?)
            .and_then(|settings| Office::new(settings).check());
        breaches.extend(
            office
                .err()
                .map(|refusal| format!("the settings are unsound: {refusal}")),
        );
        breaches.extend(wrong_signatures(tx, org)?.into_iter().take(NAMED));
        // Reading an item is what checks its values.
        let mut after = Id(0);
        while let Some(last) = items::following(tx, org, after, 1_000, items::Lock::None)?.pop() {
            after = last.id;
        }
    }
    Ok(breaches)
}

fn wrong_signatures(tx: &mut Tx, org: Id) -> Result<Vec<String>> {
    let mut breaches = Vec::new();
    releases::for_each(tx, org, |release| {
        let mut hands = BTreeSet::from_iter(&release.makers);
        if !release
            .signatures
            .iter()
            .all(|signature| hands.insert(&signature.by))
        {
            breaches.push(format!(
                "a release was signed by its maker, or twice by one person: {}",
                release.id
            ));
        }
    })?;
    Ok(breaches)
}
