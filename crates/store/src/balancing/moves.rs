use dueline_calendar::Duration;
use dueline_domain::{
    Id,
    balancing::{Card, Lane, Lists, Move, Place, Rank},
};

use crate::{Error, Result, Tx, column::fields, sql::Conditions};

/// An organisation's items, as a plan reads them.
pub struct StoredLists<'a, 'c> {
    pub tx: &'a mut Tx<'c>,
    pub org: Id,
}

impl Lists for StoredLists<'_, '_> {
    type Error = Error;

    fn lowest(&mut self, place: &Place, lane: &Lane, before: Rank, limit: usize) -> Result<Vec<Card>> {
        let mut only = Conditions::new("movable");
        match place {
            Place::User(user) => only.with("assignee = ?", user).and("finished_at IS NULL"),
            _ => only.with("org = ?", self.org).with("place = ?", place).and("assignee IS NULL"),
        };
        let limit = only.with("lane = ?", lane).with("rank < ?", &before).param(limit);
        let sql =
            format!("SELECT rank, version, takes, slot FROM items WHERE {} ORDER BY rank DESC LIMIT {limit}", only.sql);
        self.tx.query(&sql, &only.params, |row| {
            Ok(Card {
                rank: row.get()?,
                version: row.get()?,
                seconds: row.get::<Duration>()?.seconds(),
                slot: row.optional_json()?,
            })
        })
    }
}

/// Carries out those moves whose items haven't changed since they were planned, and answers them.
pub fn apply<'a>(tx: &mut Tx, moves: &'a [Move]) -> Result<Vec<&'a Move>> {
    let row = |step: &'a Move| {
        fields![
            id: step.item, version: step.version, place: &step.to,
            assignment: step.assignment(), assignee: step.to.user(), assigned_team: step.to.team(),
        ]
    };
    let sql = "UPDATE items SET version = items.version + 1, place = input.place, assignment = input.assignment,
                   assignee = input.assignee, assigned_team = input.assigned_team
               FROM input WHERE items.id = input.id AND items.version = input.version";
    let moved = tx.execute_on_items(sql, &moves.iter().map(row).collect::<Vec<_>>())?;
    Ok(moves.iter().filter(|step| moved.contains(&step.item)).collect())
}
