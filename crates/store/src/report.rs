//! The sums that reports are made of.

use std::{collections::HashMap, ops::RangeInclusive};

use dueline_domain::{
    Id, Key,
    report::{Figures, Grouping, Heading, Results, Traits},
    worklist::Urgency,
};
use jiff::{Timestamp, civil::Date};
use strum::VariantNames;

use crate::{
    Result, Tx,
    column::{fields, params},
    sql::Conditions,
    tx::insert_sql,
};

/// Adds to what is stored.
pub fn add(tx: &mut Tx, org: Id, results: &Results) -> Result<()> {
    let rows = results.0.iter().map(|(Heading { entity, grouping, day, key }, figures)| {
        let Figures { done, late, cancelled, timed, worked_seconds, expected_seconds, backlog } = *figures;
        fields![
            org: org, entity: entity, grouped_by: *grouping, day: *day, key: key.as_deref().unwrap_or(""),
            done: done, late: late, cancelled: cancelled, timed: timed, worked_seconds: worked_seconds,
            expected_seconds: expected_seconds, backlog: backlog,
        ]
    });
    let rows: Vec<_> = rows.collect();
    let sums = SUMS
        .map(|name| format!("{name} = results.{name} + excluded.{name}"))
        .join(", ");
    let sql = format!(
        "{} ON CONFLICT (org, entity, grouped_by, day, key) DO UPDATE SET {sums}",
        insert_sql("results", &rows)
    );
    tx.execute_each(&sql, &[], &rows).map(drop)
}

const SUMS: [&str; 7] = [
    "done",
    "late",
    "cancelled",
    "timed",
    "worked_seconds",
    "expected_seconds",
    "backlog",
];

/// Makes way for a new count of an entity's day.
pub fn forget_backlog(tx: &mut Tx, org: Id, entity: &Key, day: Date) -> Result<()> {
    tx.lock_name(&format!("backlog/{org}"), true)?;
    let mut only = Conditions::new("true");
    only.with("org = ?", org)
        .with("entity = ?", entity)
        .with("day = ?", day);
    // Naming them all lets the key find the day.
    only.among("grouped_by IN (?)", Grouping::VARIANTS.iter().copied());
    tx.execute(
        &format!("UPDATE results SET backlog = 0 WHERE {}", only.sql),
        &only.params,
    )
    .map(drop)
}

pub fn read(
    tx: &mut Tx,
    org: Id,
    entity: &Key,
    grouping: Grouping,
    days: &RangeInclusive<Date>,
) -> Result<Vec<(Date, Option<Key>, Figures)>> {
    let sql = format!(
        "SELECT day, nullif(key, ''), {} FROM results
         WHERE org = $1 AND entity = $2 AND grouped_by = $3 AND day >= $4 AND day <= $5",
        SUMS.join(", ")
    );
    tx.query(
        &sql,
        params![org, entity, grouping, *days.start(), *days.end()],
        |row| {
            let (day, key) = (row.get()?, row.get()?);
            let figures = Figures {
                done: row.get()?,
                late: row.get()?,
                cancelled: row.get()?,
                timed: row.get()?,
                worked_seconds: row.get()?,
                expected_seconds: row.get()?,
                backlog: row.get()?,
            };
            Ok((day, key, figures))
        },
    )
}

/// How many open and held items each entity has of each urgency. It reads them all.
pub fn urgencies(tx: &mut Tx, org: Id, now: Timestamp) -> Result<HashMap<(Key, Urgency), i64>> {
    let mut counts = HashMap::new();
    let sql =
        "SELECT entity, CASE WHEN due_at < $2 THEN 'red' WHEN start_by < $2 THEN 'yellow' ELSE 'green' END FROM items
               WHERE org + 0 = $1 AND place IS NOT NULL";
    tx.query(sql, params![org, now], |row| {
        *counts.entry((row.get()?, row.get()?)).or_default() += 1;
        Ok(())
    })?;
    Ok(counts)
}

/// Counts the open and held items. It reads them all, and keeps none.
pub fn census(tx: &mut Tx, org: Id) -> Result<HashMap<Traits, i64>> {
    let mut counts = HashMap::new();
    let sql = "SELECT entity, action, sla, coalesce(holder, assignee), coalesce(assigned_team, team) FROM items
               WHERE org + 0 = $1 AND place IS NOT NULL";
    tx.query(sql, params![org], |row| {
        let traits = Traits {
            entity: row.get()?,
            action: row.get()?,
            class: row.get()?,
            person: row.get()?,
            team: row.get()?,
        };
        *counts.entry(traits).or_default() += 1;
        Ok(())
    })?;
    Ok(counts)
}
