//! The work that has arrived, and the work that is still to do, for the plan of the weeks ahead.
//!
//! The table `arrivals` has the sums of the archived items. The others are read from the live table.

use std::collections::BTreeMap;

use dueline_calendar::Duration;
use dueline_domain::{
    Id, Key,
    balancing::{Lane, SignatureNeed},
    release::Slot,
    staffing::{StoredWork, WorkStage},
    worklist::{Item, State},
};
use jiff::{SignedDuration, Timestamp};

use crate::{
    Result, Tx,
    column::{fields, params},
    sql::Conditions,
    tx::{Row, insert_sql},
};

const HALF_HOUR_SECONDS: i64 = 30 * 60;

pub(super) fn add(tx: &mut Tx, org: Id, finished: &[Item]) -> Result<()> {
    let mut sums: BTreeMap<(Timestamp, Lane), i64> = BTreeMap::new();
    for item in finished.iter().filter(|item| item.state == State::Done) {
        let work = StoredWork::of_finished(item);
        if let Some(arrived_at) = work.arrived_at {
            *sums
                .entry((start_of_half_hour(arrived_at), work.lane))
                .or_default() += work.seconds;
        }
    }

    let rows: Vec<_> = sums
        .iter()
        .map(|((at, lane), seconds)| fields![org: org, at: *at, lane: lane, seconds: *seconds])
        .collect();
    let sql = format!(
        "{} ON CONFLICT (org, at, lane) DO UPDATE SET seconds = arrivals.seconds + excluded.seconds",
        insert_sql("arrivals", &rows)
    );
    tx.execute_each(&sql, &[], &rows)?;
    Ok(())
}

fn start_of_half_hour(at: Timestamp) -> Timestamp {
    let seconds_into_it = at.as_second().rem_euclid(HALF_HOUR_SECONDS);
    at - SignedDuration::new(seconds_into_it, at.subsec_nanosecond())
}

/// Calls `visit` with the archived work that arrived from a time on, in sums.
pub fn visit_archived(
    tx: &mut Tx,
    org: Id,
    from: Timestamp,
    mut visit: impl FnMut(StoredWork),
) -> Result<()> {
    let sql = "SELECT lane, seconds, at FROM arrivals WHERE org = $1 AND at >= $2";
    tx.query(sql, params![org, from], |row| {
        visit(StoredWork {
            lane: row.get()?,
            seconds: row.get()?,
            arrived_at: row.get()?,
            stage: WorkStage::Finished,
        });
        Ok(())
    })?;
    Ok(())
}

/// Calls `visit` with each item of the live table, unless it is cancelled or of one of the
/// `hidden_kinds`. It reads all of them, and keeps none in memory.
pub fn visit_live(
    tx: &mut Tx,
    org: Id,
    hidden_kinds: &[&Key],
    mut visit: impl FnMut(StoredWork),
) -> Result<()> {
    let mut conditions = Conditions::new("state <> 'cancelled' AND NOT for_admins");
    conditions.with("org + 0 = ?", org);
    for kind in hidden_kinds {
        conditions.with("kind <> ?", *kind);
    }

    // The time of arrival is the one that `StoredWork::of_finished` takes.
    let sql = format!(
        "SELECT entity, action, team, slot, takes,
             CASE WHEN opens_at IS NOT NULL THEN NULL WHEN case_id IS NULL THEN received_at ELSE created_at END,
             state, CASE WHEN waiting IS NOT NULL THEN review_at END, opens_at, due_at
         FROM items WHERE {}",
        conditions.sql
    );
    tx.query(&sql, &conditions.params, |row| {
        visit(read_live(row)?);
        Ok(())
    })?;
    Ok(())
}

fn read_live(row: &mut Row) -> Result<StoredWork> {
    let lane = Lane {
        entity: row.get()?,
        action: row.get()?,
        team: row.get()?,
        need: SignatureNeed::Nothing,
    };
    let slot: Option<Slot> = row.optional_json()?;
    let takes: Duration = row.get()?;
    let arrived_at = row.get()?;

    let state = row.get()?;
    let returns_at = row.get()?;
    let opens_at = row.get()?;
    let due_at = row.get()?;
    let stage = match (state, returns_at, opens_at) {
        (State::Done | State::Cancelled, _, _) => WorkStage::Finished,
        (_, Some(returns_at), _) => WorkStage::Waiting { returns_at },
        (State::Scheduled, None, Some(opens_at)) => WorkStage::Scheduled { opens_at },
        (State::Scheduled | State::Open | State::Held, None, _) => WorkStage::Open { due_at },
    };
    Ok(StoredWork {
        lane: lane.for_staffing(slot.as_ref()),
        seconds: takes.seconds(),
        arrived_at,
        stage,
    })
}

/// Deletes the sums from before a time.
pub fn purge(tx: &mut Tx, org: Id, before: Timestamp) -> Result<()> {
    tx.execute(
        "DELETE FROM arrivals WHERE org = $1 AND at < $2",
        params![org, before],
    )?;
    Ok(())
}
