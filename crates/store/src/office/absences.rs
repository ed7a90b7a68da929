//! The stored absences: the days or hours in which people are away.
//!
//! An absence may end on a date, and when a date ends depends on the person's time zone. For the
//! indexes, the column `ends_at` holds the end as if that zone were UTC. Queries by `ends_at` allow
//! a margin, so callers must check the exact period of what they get.

use dueline_calendar::Zone;
use dueline_domain::{Id, Key, office::Absence};
use jiff::{SignedDuration, Timestamp};

use crate::{
    Result, Tx,
    column::{fields, params},
    tx::Row,
};

const SELECT: &str = "SELECT id, account, starts, ends, substitute FROM absences";

/// This is more than a day in any zone can differ from the same day in UTC.
const ZONE_MARGIN: SignedDuration = SignedDuration::from_hours(48);

/// Stores a new absence, and returns the id that it was given.
pub fn add(tx: &mut Tx, org: Id, absence: &Absence) -> Result<Id> {
    let row = fields![
        org: org,
        account: &absence.user,
        starts: absence.from,
        ends: absence.until,
        ends_at: absence.until.end(&Zone::UTC),
        substitute: absence.substitute.as_ref(),
    ];
    tx.insert_one("absences", row)
}

pub fn get(tx: &mut Tx, org: Id, id: Id) -> Result<Option<Absence>> {
    let sql = format!("{SELECT} WHERE org = $1 AND id = $2");
    tx.first(&sql, params![org, id], read)
}

/// Returns the absences that reach into the day of `now`, in any zone, or into a later day. A few
/// that ended earlier may be among them.
pub fn from_today(tx: &mut Tx, org: Id, now: Timestamp) -> Result<Vec<Absence>> {
    let sql = format!("{SELECT} WHERE org = $1 AND ends_at > $2");
    tx.query(&sql, params![org, now - ZONE_MARGIN], read)
}

/// Like [`from_today`], but returns only the absences that name this user as the substitute.
pub fn covered_by(tx: &mut Tx, org: Id, substitute: &Key, now: Timestamp) -> Result<Vec<Absence>> {
    // `org + 0` makes the planner take the index by substitute.
    let sql = format!("{SELECT} WHERE org + 0 = $1 AND substitute = $2 AND ends_at > $3");
    tx.query(&sql, params![org, substitute, now - ZONE_MARGIN], read)
}

pub fn remove(tx: &mut Tx, id: Id) -> Result<()> {
    tx.execute("DELETE FROM absences WHERE id = $1", params![id])?;
    Ok(())
}

/// Deletes a user's own absences, and removes the user as the substitute from those of others.
pub fn forget_user(tx: &mut Tx, org: Id, user: &Key) -> Result<()> {
    tx.execute(
        "DELETE FROM absences WHERE org = $1 AND account = $2",
        params![org, user],
    )?;
    tx.execute(
        "UPDATE absences SET substitute = NULL WHERE org = $1 AND substitute = $2",
        params![org, user],
    )?;
    Ok(())
}

fn read(row: &mut Row) -> Result<Absence> {
    Ok(Absence {
        id: row.get()?,
        user: row.get()?,
        from: row.get()?,
        until: row.get()?,
        substitute: row.get()?,
    })
}
