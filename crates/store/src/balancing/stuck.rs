//! Reads the open items that may be stuck, where the tallies alone can't tell whether they are.

use std::collections::BTreeMap;

use dueline_domain::{
    Id, Key,
    balancing::{Candidate, Lane, Place},
};
use jiff::Timestamp;

use super::moves::{CANDIDATE_COLUMNS, read_candidate};
use crate::{Result, Tx, column::params, sql::Conditions};

/// An open item on a person's list.
pub struct Listed {
    pub movable: bool,
    pub item: Candidate,
}

/// Returns the open items of one lane in one place.
pub fn open_in(tx: &mut Tx, org: Id, place: &Place, lane: &Lane) -> Result<Vec<Candidate>> {
    // A person's items and all others are in different indexes, which these conditions match.
    let mut conditions = Conditions::new("holder IS NULL");
    if let Place::User(user) = place {
        conditions
            .with("assignee = ?", user)
            .and("finished_at IS NULL");
    } else {
        conditions
            .with("org = ?", org)
            .with("place = ?", place)
            .and("assignee IS NULL");
    }
    conditions.with("lane = ?", lane);

    let sql = format!(
        "SELECT {CANDIDATE_COLUMNS} FROM items WHERE {}",
        conditions.sql
    );
    tx.query(&sql, &conditions.params, read_candidate)
}

/// Returns the open items on a person's list that must be begun before a time, by lane.
pub fn to_begin_before(
    tx: &mut Tx,
    user: &Key,
    before: Timestamp,
) -> Result<BTreeMap<Lane, Vec<Listed>>> {
    let sql = format!(
        "SELECT lane, movable, {CANDIDATE_COLUMNS} FROM items
         WHERE assignee = $1 AND finished_at IS NULL AND lane IS NOT NULL AND holder IS NULL
         AND start_by < $2"
    );

    let mut by_lane: BTreeMap<_, Vec<_>> = BTreeMap::new();
    tx.query(&sql, params![user, before], |row| {
        let of_lane = by_lane.entry(row.get()?).or_default();
        of_lane.push(Listed {
            movable: row.get()?,
            item: read_candidate(row)?,
        });
        Ok(())
    })?;
    Ok(by_lane)
}

/// Has the balancer review a person's waiting and scheduled items. They are in no tally, so it
/// would not notice by itself that the person may no longer do them.
pub fn review_unlisted(tx: &mut Tx, user: &Key, now: Timestamp) -> Result<()> {
    // The order keeps the planner on the index that has the lane, so that the rows of the person's
    // other items aren't read.
    let sql = "UPDATE items SET review_at = $2
               FROM (SELECT id FROM items WHERE assignee = $1 AND finished_at IS NULL
                     AND lane IS NULL ORDER BY rank) AS unlisted
               WHERE items.id = unlisted.id";
    tx.execute(sql, params![user, now])?;
    Ok(())
}

/// Has the balancer review a person's signatures. Their lanes don't show whether the person's limit
/// still covers them.
pub fn review_signatures(tx: &mut Tx, org: Id, user: &Key, now: Timestamp) -> Result<()> {
    // `|| ''` keeps the planner on the index of signatures, and off the person's whole list.
    let sql = "UPDATE items SET review_at = $3
               WHERE org = $1 AND slot IS NOT NULL AND assignee || '' = $2 AND amount_to_sign IS NOT NULL";
    tx.execute(sql, params![org, user, now])?;
    Ok(())
}
