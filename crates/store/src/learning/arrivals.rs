//! The work that has arrived, and the work that is still to do, for the plan of the weeks ahead.
//!
//! The table `arrivals` has the sums of the archived items. The others are read from the live table.

use std::collections::BTreeMap;

use dueline_calendar::Duration;
use dueline_domain::{
    Id, Key,
    balancing::{Lane, SignatureNeed},
    office::Office,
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

/// The work that arrived in one lane in half an hour.
#[derive(Default)]
struct Sums {
    /// The items that were expected to take their action's time. They are counted, so that the plan
    /// follows a change of that time.
    usual_items: i64,
    /// The expected work of the other items.
    seconds: i64,
}

pub(super) fn add(tx: &mut Tx, org: Id, office: &Office, finished: &[Item]) -> Result<()> {
    let hidden_kinds: Vec<_> = office.hidden_kinds().collect();

    let mut all_sums: BTreeMap<(Timestamp, Lane), Sums> = BTreeMap::new();
    for item in finished {
        let work = StoredWork::of_finished(item);
        let was_for_people =
            item.state == State::Done && !hidden_kinds.contains(&&item.details.kind);
        let Some(arrived_at) = work.arrived_at.filter(|_| was_for_people) else {
            continue;
        };

        let is_usual =
            item.details.takes.is_none() && work.seconds == usual_seconds(&work.lane, office);
        let sums = all_sums
            .entry((start_of_half_hour(arrived_at), work.lane))
            .or_default();
        if is_usual {
            sums.usual_items += 1;
        } else {
            sums.seconds += work.seconds;
        }
    }

    let mut rows = Vec::new();
    for ((at, lane), sums) in &all_sums {
        rows.push(fields![
            org: org,
            at: *at,
            lane: lane,
            usual_items: sums.usual_items,
            seconds: sums.seconds,
        ]);
    }
    let sql = format!(
        "{} ON CONFLICT (org, at, lane) DO UPDATE
        SET usual_items = arrivals.usual_items + excluded.usual_items,
            seconds = arrivals.seconds + excluded.seconds",
        insert_sql("arrivals", &rows)
    );
    tx.execute_each(&sql, &[], &rows)?;
    Ok(())
}

/// Returns the time that the settings give the action of a lane, or its signature.
fn usual_seconds(lane: &Lane, office: &Office) -> i64 {
    let action = office.action(lane.action.as_ref());
    let takes = match lane.need {
        SignatureNeed::Nothing => action.and_then(|action| action.takes),
        _ => action.and_then(|action| action.release_takes),
    };
    takes.unwrap_or(office.organisation.default_takes).seconds()
}

fn start_of_half_hour(at: Timestamp) -> Timestamp {
    let seconds_into_it = at.as_second().rem_euclid(HALF_HOUR_SECONDS);
    at - SignedDuration::new(seconds_into_it, at.subsec_nanosecond())
}

/// Calls `visit` with the archived work that arrived from a time on, in sums.
pub fn visit_archived(
    tx: &mut Tx,
    org: Id,
    office: &Office,
    from: Timestamp,
    mut visit: impl FnMut(StoredWork),
) -> Result<()> {
    let sql = "SELECT lane, usual_items, seconds, at FROM arrivals WHERE org = $1 AND at >= $2";
    tx.query(sql, params![org, from], |row| {
        let lane: Lane = row.get()?;
        let usual_items: i64 = row.get()?;
        let other_seconds: i64 = row.get()?;
        visit(StoredWork {
            seconds: usual_items * usual_seconds(&lane, office) + other_seconds,
            lane,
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
             CASE WHEN opens_at IS NOT NULL THEN NULL
                  WHEN case_id IS NULL THEN received_at
                  ELSE created_at END AS arrived_at,
             state, CASE WHEN waiting IS NOT NULL THEN review_at END AS returns_at, opens_at, due_at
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
