use std::collections::BTreeSet;

use dueline_domain::{
    Id, Key,
    balancing::{Count, Place, Tallies, Tally},
};

use crate::{
    Result, Tx,
    column::{Fields, fields, params},
    sql::Conditions,
};

/// One person's list.
pub struct List {
    pub place: Place,
    /// Of all entities.
    pub seconds: i64,
    /// Of the entities that were asked for, as is `movable`.
    pub items: i64,
    pub movable: i64,
}

/// Those that have items.
pub fn all(tx: &mut Tx, org: Id) -> Result<Vec<Tally>> {
    select(tx, org, "true")
}

/// Those of the places that are not a person's list.
pub fn impersonal(tx: &mut Tx, org: Id) -> Result<Vec<Tally>> {
    Ok([select(tx, org, "place < 'user/'")?, select(tx, org, "place >= 'user0'")?].concat())
}

/// The others, summed for each person. A large office has dozens of lanes on each list.
pub fn lists(tx: &mut Tx, org: Id, entities: &[Key]) -> Result<Vec<List>> {
    let mut only = Conditions::new("place >= 'user/' AND place < 'user0'");
    let within = |entity| {
        let (low, high) = lanes_of(entity);
        format!(" OR lane >= {} AND lane < {}", only.param(low), only.param(high))
    };
    let within: String = entities.iter().map(within).collect();
    let sum = |column| format!("CAST(sum(CASE WHEN false{within} THEN {column} ELSE 0 END) AS BIGINT)");
    let sql = format!(
        "SELECT place, CAST(sum(seconds) AS BIGINT), {}, {} FROM tallies WHERE {} GROUP BY place",
        sum("items"),
        sum("movable"),
        only.with("org = ?", org).sql
    );
    tx.query(&sql, &only.params, |row| {
        Ok(List { place: row.get()?, seconds: row.get()?, items: row.get()?, movable: row.get()? })
    })
}

/// The range of an entity's stored lanes. They start with it and a slash, and `0` is the character after the slash.
pub(crate) fn lanes_of(entity: &Key) -> (String, String) {
    (format!("{entity}/"), format!("{entity}0"))
}

fn select(tx: &mut Tx, org: Id, places: &str) -> Result<Vec<Tally>> {
    let sql = format!(
        "SELECT place, lane, items, seconds, movable, shortest FROM tallies WHERE org = $1 AND {places} AND items > 0"
    );
    tx.query(&sql, params![org], |row| {
        let (place, lane) = (row.get()?, row.get()?);
        let count = Count { items: row.get()?, seconds: row.get()?, movable: row.get()?, shortest: row.get()? };
        Ok(Tally { place, lane, count })
    })
}

/// Adds changes to the totals. This comes last in a transaction and goes in a fixed order, so that these much-shared
/// rows are locked briefly and without deadlock.
pub fn book(tx: &mut Tx, org: Id, changes: &Tallies) -> Result<()> {
    let changes: Vec<_> = changes.iter().collect();
    let dealt = changes.iter().filter(|tally| tally.count.movable > 0 && tally.place != Place::Waiting);
    let lanes: Vec<_> =
        dealt.map(|tally| &tally.lane).collect::<BTreeSet<_>>().into_iter().map(|lane| fields![lane: lane]).collect();
    let sql = "INSERT INTO lanes (org, lane) SELECT $1, input.lane FROM input WHERE true ON CONFLICT DO NOTHING";
    tx.execute_each(sql, params![org], &lanes)?;
    tx.execute_each(
        "INSERT INTO tallies (org, place, lane, items, seconds, movable, shortest)
         SELECT $1, input.place, input.lane, input.items, input.seconds, input.movable, input.shortest FROM input WHERE true
         ON CONFLICT (org, place, lane) DO UPDATE SET
             items = tallies.items + excluded.items,
             seconds = tallies.seconds + excluded.seconds,
             movable = tallies.movable + excluded.movable,
             shortest = CASE WHEN tallies.movable = 0 OR excluded.shortest < tallies.shortest
                        THEN excluded.shortest ELSE tallies.shortest END",
        params![org],
        &changes.iter().map(row).collect::<Vec<_>>(),
    )?;
    Ok(())
}

/// Raises `shortest`, where the rest of a tally is still as the balancer saw it.
pub fn correct(tx: &mut Tx, org: Id, corrections: &[Tally]) -> Result<()> {
    tx.execute_each(
        "UPDATE tallies SET shortest = input.shortest FROM input
         WHERE org = $1 AND tallies.place = input.place AND tallies.lane = input.lane
         AND tallies.items = input.items AND tallies.seconds = input.seconds AND tallies.movable = input.movable",
        params![org],
        &corrections.iter().map(row).collect::<Vec<_>>(),
    )?;
    Ok(())
}

fn row(Tally { place, lane, count }: &Tally) -> Fields<'_> {
    let Count { items, seconds, movable, shortest } = *count;
    fields![place: place, lane: lane, items: items, seconds: seconds, movable: movable, shortest: shortest]
}
