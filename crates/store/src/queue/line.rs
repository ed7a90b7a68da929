//! Finds the deliveries that are in a queue's line, and those that a cap on their group holds back.
//! Each query reads one end of one index of `request_turns`.

use dueline_domain::queue::{Delivery, QueueCounters, Visibility};

use super::{
    deliveries::{SELECT, is_held_back, read},
    listing::leave_out_hidden,
};
use crate::{
    Result, Tx,
    column::{fields, params},
    sql::Conditions,
};

/// Returns the first visible deliveries of the line.
pub fn front(
    tx: &mut Tx,
    counters: &QueueCounters,
    visibility: Visibility,
    limit: usize,
) -> Result<Vec<Delivery>> {
    let mut conditions = Conditions::new("round IS NOT NULL");
    conditions.with("queue = ?", counters.number);
    leave_out_hidden(&mut conditions, "private_to", counters, visibility);
    let limit = conditions.param(limit);

    let sql = format!(
        "{SELECT} {} ORDER BY level, round, id LIMIT {limit}",
        conditions.sql
    );
    tx.query(&sql, &conditions.params, read)
}

/// Returns the round that is being served at a level, or `None` if the line has nobody there.
pub fn current_round(tx: &mut Tx, counters: &QueueCounters, level: i64) -> Result<Option<i64>> {
    let sql = "SELECT round FROM request_turns
        WHERE queue = $1 AND level = $2 AND round IS NOT NULL ORDER BY round LIMIT 1";
    tx.first(sql, params![counters.number, level], |row| row.get())
}

/// The last round that a group has in the line at one level.
pub struct GroupRound {
    pub level: i64,
    pub group: String,
    /// It is `None` if the group has nothing in the line there.
    pub last: Option<i64>,
}

/// Returns the last round of each of these groups at a level, for groups without a cap.
pub fn last_rounds<'a>(
    tx: &mut Tx,
    counters: &QueueCounters,
    groups: impl Iterator<Item = (i64, &'a str)>,
) -> Result<Vec<GroupRound>> {
    let input: Vec<_> = groups
        .map(|(level, name)| fields![level: level, name: name])
        .collect();
    let sql = "SELECT input.level, input.name, max(round) FROM request_turns
        WHERE queue = $1 AND group_name = input.name AND level = input.level
        AND round IS NOT NULL AND is_held_back IS NULL";
    tx.query_each(sql, params![counters.number], &input, |row| {
        Ok(GroupRound {
            level: row.get()?,
            group: row.get()?,
            last: row.get()?,
        })
    })
}

/// Returns the first `cap` deliveries of each of these groups: those that are admitted, and then
/// those that are held back, in the order of arrival.
pub fn first_of_groups<'a>(
    tx: &mut Tx,
    counters: &QueueCounters,
    groups: impl Iterator<Item = &'a str>,
    cap: usize,
) -> Result<Vec<Delivery>> {
    let input: Vec<_> = groups.map(|name| fields![name: name]).collect();
    let sql = format!(
        "{SELECT} queue = $1 AND group_name = input.name AND is_held_back IS NOT NULL
        ORDER BY is_held_back, id LIMIT {cap}"
    );
    tx.query_each(&sql, params![counters.number], &input, read)
}

/// Returns the deliveries that have a group and are not dead, in the order of arrival.
pub fn all_grouped(tx: &mut Tx, counters: &QueueCounters) -> Result<Vec<Delivery>> {
    let sql = format!("{SELECT} queue = $1 AND state <> 'dead' AND group_name <> '' ORDER BY id");
    tx.query(&sql, params![counters.number], read)
}

/// Stores the places of deliveries that have one, and nothing else of them.
pub fn save_places(tx: &mut Tx, deliveries: &[Delivery]) -> Result<()> {
    let mut rows = Vec::with_capacity(deliveries.len());
    for delivery in deliveries {
        if let Some(place) = &delivery.place {
            rows.push(fields![
                id: delivery.request,
                is_held_back: is_held_back(place),
                round: place.round,
            ]);
        }
    }
    tx.update("request_turns", &rows)
}
