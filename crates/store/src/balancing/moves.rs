//! Reads the items that the balancer may move, and stores the moves that it has planned.

use dueline_calendar::Duration;
use dueline_domain::{
    Id, Key,
    balancing::{Candidate, Lane, MovableItems, Move, Place, Rank},
};

#[allow(deprecated)]
pub use crate::compat::StoredLists;
use crate::{
    Error, Result, Tx,
    column::{Fields, fields, params},
    sql::Conditions,
    tx::Row,
};

/// Gives the balancer access to an organisation's movable items in the database.
pub struct StoredMovableItems<'a, 'c> {
    pub tx: &'a mut Tx<'c>,
    pub org: Id,
}

impl MovableItems for StoredMovableItems<'_, '_> {
    type Error = Error;

    fn lowest(
        &mut self,
        place: &Place,
        lane: &Lane,
        before: Rank,
        limit: usize,
    ) -> Result<Vec<Candidate>> {
        // A person's items and all others are in different indexes, which these conditions match.
        let mut conditions = Conditions::new("movable");
        if let Place::User(user) = place {
            conditions
                .with("assignee = ?", user)
                .and("finished_at IS NULL");
        } else {
            conditions
                .with("org = ?", self.org)
                .with("place = ?", place)
                .and("assignee IS NULL");
        }
        conditions.with("lane = ?", lane).with("rank < ?", &before);

        let limit = conditions.param(limit);
        let sql = format!(
            "SELECT {CANDIDATE_COLUMNS} FROM items WHERE {} ORDER BY rank DESC LIMIT {limit}",
            conditions.sql
        );
        self.tx.query(&sql, &conditions.params, read_candidate)
    }

    fn lowest_of_person(
        &mut self,
        user: &Key,
        limit: usize,
    ) -> Result<Option<Vec<(Lane, Candidate)>>> {
        let sql = format!(
            "SELECT lane, {CANDIDATE_COLUMNS} FROM items
             WHERE assignee = $1 AND finished_at IS NULL AND lane IS NOT NULL AND movable
             ORDER BY rank DESC LIMIT $2"
        );
        let lowest = self.tx.query(&sql, params![user, limit], |row| {
            Ok((row.get()?, read_candidate(row)?))
        })?;
        Ok(Some(lowest))
    }
}

/// The columns that [`read_candidate`] reads.
pub(super) const CANDIDATE_COLUMNS: &str =
    "rank, version, takes, slot, amount_to_sign, start_by, due_at";

pub(super) fn read_candidate(row: &mut Row) -> Result<Candidate> {
    Ok(Candidate {
        rank: row.get()?,
        version: row.get()?,
        seconds: row.get::<Duration>()?.seconds(),
        slot: row.optional_json()?,
        amount_to_sign: row.get()?,
        start_by: row.get()?,
        due_at: row.get()?,
    })
}

/// Stores the moves whose items haven't changed since they were planned, and returns those moves.
pub fn apply<'a>(tx: &mut Tx, moves: &'a [Move]) -> Result<Vec<&'a Move>> {
    let sql = "UPDATE items
               SET version = items.version + 1, place = input.place, assignment = input.assignment,
                   assignee = input.assignee, assigned_team = input.assigned_team
               FROM input WHERE items.id = input.id AND items.version = input.version";
    let rows: Vec<_> = moves.iter().map(move_fields).collect();
    let moved_items = tx.execute_on_items(sql, &rows)?;

    Ok(moves
        .iter()
        .filter(|planned| moved_items.contains(&planned.item))
        .collect())
}

fn move_fields(planned: &Move) -> Fields<'_> {
    fields![
        id: planned.item,
        version: planned.version,
        place: &planned.to,
        assignment: planned.assignment(),
        assignee: planned.to.user(),
        assigned_team: planned.to.team(),
    ]
}
