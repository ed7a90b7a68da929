use dueline_calendar::Zone;
use dueline_domain::{Id, Key, office::Absence};
use jiff::{SignedDuration, Timestamp};

use crate::{
    Result, Tx,
    column::{fields, params},
    tx::Row,
};

/// Stores a new absence, and answers its id.
pub fn add(tx: &mut Tx, org: Id, absence: &Absence) -> Result<Id> {
    let Absence {
        user,
        from,
        until,
        substitute,
        ..
    } = absence;
    let row = fields![
        org: org, account: user, starts: *from, ends: *until, ends_at: until.end(&Zone::UTC), substitute: substitute.as_ref(),
    ];
    tx.insert_one("absences", row)
}

const SELECT: &str = "SELECT id, account, starts, ends, substitute FROM absences WHERE";
/// More than any zone's day differs from that of UTC.
const MARGIN: SignedDuration = SignedDuration::from_hours(48);

pub fn get(tx: &mut Tx, org: Id, id: Id) -> Result<Option<Absence>> {
    tx.first(
        &format!("{SELECT} org = $1 AND id = $2"),
        params![org, id],
        read,
    )
}

/// Those that touch the local day of `now`, in any zone, or a later one. A few earlier ones may be among them.
pub fn from_today(tx: &mut Tx, org: Id, now: Timestamp) -> Result<Vec<Absence>> {
    tx.query(
        &format!("{SELECT} org = $1 AND ends_at > $2"),
        params![org, now - MARGIN],
        read,
    )
}

/// As [`from_today`], those that name a substitute.
pub fn covered_by(tx: &mut Tx, org: Id, substitute: &Key, now: Timestamp) -> Result<Vec<Absence>> {
    tx.query(
        &format!("{SELECT} org + 0 = $1 AND substitute = $2 AND ends_at > $3"),
        params![org, substitute, now - MARGIN],
        read,
    )
}

pub fn remove(tx: &mut Tx, id: Id) -> Result<()> {
    tx.execute("DELETE FROM absences WHERE id = $1", params![id])
        .map(drop)
}

/// Removes a user's absences, and their name from those of others.
pub fn forget_user(tx: &mut Tx, org: Id, user: &Key) -> Result<()> {
    tx.execute(
        "DELETE FROM absences WHERE org = $1 AND account = $2",
        params![org, user],
    )?;
    tx.execute(
        "UPDATE absences SET substitute = NULL WHERE org = $1 AND substitute = $2",
        params![org, user],
    )
    .map(drop)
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
