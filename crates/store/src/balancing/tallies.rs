//! The table `tallies`, which has the running totals of the items in each place and lane.
//!
//! A place is stored as text such as `user/ann`, and a lane as text that starts with its entity
//! and a slash. The character after `/` is `0`, so all that start with `user/` are in the range
//! from `user/` up to `user0`. Such a range can be read from the table's key.

use std::collections::BTreeSet;

use dueline_domain::{
    Id, Key,
    balancing::{Count, Place, Tallies, Tally},
};

#[allow(deprecated)]
pub use crate::compat::{book, impersonal};
use crate::{
    Result, Tx,
    column::{Fields, fields, params},
    sql::Conditions,
};

/// The SQL condition for the tallies of people's lists.
const PERSONAL: &str = "place >= 'user/' AND place < 'user0'";

/// Fewer empty tallies or lanes than this slow nothing down.
const FEWEST_TO_REMOVE: i64 = 50;
/// Everyone's search for work reads the tallies outside the personal lists. This many empty ones
/// there are removed, however small their share of all tallies is.
const FEWEST_SHARED_TO_REMOVE: i64 = 250;

/// The totals of one person's list, summed over its lanes.
pub struct List {
    pub place: Place,
    /// The expected work in all entities.
    pub seconds: i64,
    /// The number of items in the entities that were asked for.
    pub items: i64,
    /// How many of those `items` the balancer may move.
    pub movable: i64,
    /// How many of those `items` are in each of the entities, in the order in which they were given.
    pub items_by_entity: Vec<i64>,
}

/// Returns all of an organisation's tallies that have items.
pub fn all(tx: &mut Tx, org: Id) -> Result<Vec<Tally>> {
    select(tx, org, "true")
}

/// Returns the tallies of the places that are not a person's list: teams, the pool and waiting.
pub fn outside_personal_lists(tx: &mut Tx, org: Id) -> Result<Vec<Tally>> {
    // Two ranges can be read from the key, whereas `NOT (PERSONAL)` would read every tally.
    let mut tallies = select(tx, org, "place < 'user/'")?;
    tallies.extend(select(tx, org, "place >= 'user0'")?);
    Ok(tallies)
}

/// Returns the tallies of people's lists that have items which the balancer won't move.
pub fn with_fixed_items(tx: &mut Tx, org: Id) -> Result<Vec<Tally>> {
    select(tx, org, &format!("{PERSONAL} AND items > movable"))
}

/// Returns the totals of each person's list. The database sums them, because a large office has
/// dozens of lanes on each list.
pub fn lists(tx: &mut Tx, org: Id, entities: &[Key]) -> Result<Vec<List>> {
    let mut conditions = Conditions::new(PERSONAL);

    let mut columns = "place, CAST(sum(seconds) AS BIGINT)".to_owned();
    for entity in entities {
        let (low, high) = lanes_of(entity);
        let low = conditions.param(low);
        let high = conditions.param(high);
        for column in ["items", "movable"] {
            let in_entity =
                format!("CASE WHEN lane >= {low} AND lane < {high} THEN {column} ELSE 0 END");
            columns += &format!(", CAST(sum({in_entity}) AS BIGINT)");
        }
    }
    conditions.with("org = ?", org);

    let sql = format!(
        "SELECT {columns} FROM tallies WHERE {} GROUP BY place",
        conditions.sql
    );
    tx.query(&sql, &conditions.params, |row| {
        let mut list = List {
            place: row.get()?,
            seconds: row.get()?,
            items: 0,
            movable: 0,
            items_by_entity: Vec::new(),
        };
        for _ in entities {
            let items = row.get()?;
            list.items_by_entity.push(items);
            list.items += items;
            list.movable += row.get::<i64>()?;
        }
        Ok(list)
    })
}

/// Returns the range of an entity's stored lanes: its inclusive start and its exclusive end.
pub(crate) fn lanes_of(entity: &Key) -> (String, String) {
    (format!("{entity}/"), format!("{entity}0"))
}

/// Returns the tallies that have items, and that meet an SQL condition.
fn select(tx: &mut Tx, org: Id, condition: &str) -> Result<Vec<Tally>> {
    let sql = format!(
        "SELECT place, lane, items, seconds, movable, shortest FROM tallies
         WHERE org = $1 AND {condition} AND items > 0"
    );
    tx.query(&sql, params![org], |row| {
        Ok(Tally {
            place: row.get()?,
            lane: row.get()?,
            count: Count {
                items: row.get()?,
                seconds: row.get()?,
                movable: row.get()?,
                shortest: row.get()?,
            },
        })
    })
}

/// Adds changes to the stored totals.
///
/// Many transactions share these rows. So that they are locked briefly and without deadlock, this
/// is called last in a transaction, and writes them in a fixed order.
pub fn add_changes(tx: &mut Tx, org: Id, changes: &Tallies) -> Result<()> {
    let changes: Vec<_> = changes.iter().collect();
    register_dealt_lanes(tx, org, &changes)?;

    let sql = "INSERT INTO tallies (org, place, lane, items, seconds, movable, shortest)
               SELECT $1, input.place, input.lane, input.items, input.seconds, input.movable,
                      input.shortest
               FROM input WHERE true
               ON CONFLICT (org, place, lane) DO UPDATE SET
                   items = tallies.items + excluded.items,
                   seconds = tallies.seconds + excluded.seconds,
                   movable = tallies.movable + excluded.movable,
                   shortest = CASE WHEN tallies.movable = 0 OR excluded.shortest < tallies.shortest
                              THEN excluded.shortest ELSE tallies.shortest END";
    let rows: Vec<_> = changes.iter().map(tally_fields).collect();
    tx.execute_each(sql, params![org], &rows)?;
    Ok(())
}

/// Notes in the table `lanes` the lanes in which items have been dealt to someone. The search for
/// a colleague's item to help with goes through that table.
fn register_dealt_lanes(tx: &mut Tx, org: Id, changes: &[Tally]) -> Result<()> {
    let lanes: BTreeSet<_> = changes
        .iter()
        .filter(|change| change.count.movable > 0 && change.place != Place::Waiting)
        .map(|change| &change.lane)
        .collect();

    let sql = "INSERT INTO lanes (org, lane) SELECT $1, input.lane FROM input WHERE true
               ON CONFLICT DO NOTHING";
    let rows: Vec<_> = lanes.into_iter().map(|lane| fields![lane: lane]).collect();
    tx.execute_each(sql, params![org], &rows)?;
    Ok(())
}

/// Returns whether so many of the tallies have no items that they are worth removing.
pub fn many_are_empty(tx: &mut Tx, org: Id) -> Result<bool> {
    let sql = format!(
        "SELECT count(*), count(CASE WHEN items = 0 THEN 1 END),
                count(CASE WHEN items = 0 AND NOT ({PERSONAL}) THEN 1 END)
         FROM tallies WHERE org = $1"
    );
    let counts = tx.first(&sql, params![org], |row| {
        Ok((row.get()?, row.get()?, row.get()?))
    })?;
    let (all, empty, empty_shared): (i64, i64, i64) = counts.unwrap_or_default();
    Ok(empty_shared >= FEWEST_SHARED_TO_REMOVE || is_worth_removing(empty, all))
}

/// Removes the tallies that have no items, apart from those that are being changed.
pub fn remove_empty(tx: &mut Tx, org: Id) -> Result<()> {
    let sql = "SELECT place, lane FROM tallies WHERE org = $1 AND items = 0 FOR UPDATE SKIP LOCKED";
    let empty = tx.query(sql, params![org], |row| {
        Ok(fields![place: row.get::<String>()?, lane: row.get::<String>()?])
    })?;

    let sql = "DELETE FROM tallies USING input WHERE org = $1 \
               AND tallies.place = input.place AND tallies.lane = input.lane";
    tx.execute_each(sql, params![org], &empty)?;
    Ok(())
}

const LANES_WITHOUT_TALLY: &str =
    "SELECT lane FROM lanes WHERE org = $1 EXCEPT SELECT lane FROM tallies WHERE org = $1";

/// Returns whether so many lanes have no tally that they are worth removing.
pub fn many_lanes_are_unused(tx: &mut Tx, org: Id) -> Result<bool> {
    let all = tx.value("SELECT count(*) FROM lanes WHERE org = $1", params![org])?;
    let sql = format!("SELECT count(*) FROM ({LANES_WITHOUT_TALLY}) AS unused");
    let unused = tx.value(&sql, params![org])?;
    Ok(is_worth_removing(unused, all))
}

/// Removes the lanes that have no tally. The transaction must be the organisation's only writer, or
/// it could remove a lane just as an item is dealt in it.
pub fn remove_unused_lanes(tx: &mut Tx, org: Id) -> Result<()> {
    let sql = format!("DELETE FROM lanes WHERE org = $1 AND lane IN ({LANES_WITHOUT_TALLY})");
    tx.execute(&sql, params![org])?;
    Ok(())
}

fn is_worth_removing(rows: i64, of_all: i64) -> bool {
    rows >= FEWEST_TO_REMOVE && rows * 4 >= of_all
}

/// Raises the `shortest` of each tally whose other numbers are still as the balancer saw them.
pub fn correct(tx: &mut Tx, org: Id, corrections: &[Tally]) -> Result<()> {
    let sql = "UPDATE tallies SET shortest = input.shortest FROM input
               WHERE org = $1 AND tallies.place = input.place AND tallies.lane = input.lane
               AND tallies.items = input.items AND tallies.seconds = input.seconds
               AND tallies.movable = input.movable";
    let rows: Vec<_> = corrections.iter().map(tally_fields).collect();
    tx.execute_each(sql, params![org], &rows)?;
    Ok(())
}

fn tally_fields(tally: &Tally) -> Fields<'_> {
    fields![
        place: &tally.place,
        lane: &tally.lane,
        items: tally.count.items,
        seconds: tally.count.seconds,
        movable: tally.count.movable,
        shortest: tally.count.shortest,
    ]
}
