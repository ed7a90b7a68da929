//! The history: what happened, when, and who did it. It is both an item's timeline and the audit
//! log. Entries are [sealed](seal), and only an erasure changes one. Those of an item are deleted when
//! its retention ends.

pub mod seal;

mod search;

use dueline_domain::{
    Id, Key,
    balancing::{Move, MoveReason},
    worklist::{Change, Event},
};
use jiff::Timestamp;
pub use search::{Query, search};
use serde::Serialize;
use serde_json::{Map, Value};

use crate::{
    Result, Tx,
    column::{Json, by_id, fields, params},
    release::releases::ITEMS_OF_RELEASE,
    tx::Row,
    worklist::items::ITEMS_OF_CASE,
};

/// Who did something. All fields are `None` for Dueline's own background work, and for an operator
/// who opens the database directly.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Actor {
    pub user: Option<Key>,
    /// The service that called on the user's behalf.
    pub via: Option<Key>,
    /// The sign-in or token that was used.
    pub credential: Option<Id>,
}

/// An entry that has been read from the history.
#[derive(Debug, Clone, PartialEq)]
pub struct Entry {
    pub id: Id,
    /// This is `None` for an entry that concerns the whole organisation.
    pub entity: Option<Key>,
    pub item: Option<Id>,
    pub at: Timestamp,
    pub actor: Actor,
    pub change: Change,
}

/// An entry that is to be added to the history. `Detail` serializes as the event's fields.
pub struct Record<'a, Detail> {
    pub entity: Option<&'a Key>,
    pub item: Option<Id>,
    pub event: Event,
    pub detail: Option<Detail>,
}

impl<'a> Record<'a, &'a Map<String, Value>> {
    /// Makes the record of a change. `item` is the entity and the id of the item that it concerns.
    pub fn new(item: Option<(&'a Key, Id)>, change: &'a Change) -> Self {
        let (entity, item) = item.unzip();
        let detail = if change.detail.is_empty() {
            None
        } else {
            Some(&change.detail)
        };
        Self {
            entity,
            item,
            event: change.event,
            detail,
        }
    }
}

impl<'a> Record<'a, &'a MoveReason> {
    /// Makes the record of a `HistoryEvent::Dealt`. The balancer makes many moves at once, so this
    /// writes their reasons directly, without building a [`Change`] for each.
    pub fn of_move(made: &'a Move) -> Self {
        Self {
            entity: Some(&made.lane.entity),
            item: Some(made.item),
            event: Event::Dealt,
            detail: Some(&made.grounds),
        }
    }
}

/// Adds entries that share one time and one actor.
pub fn append<'a>(
    tx: &mut Tx,
    org: Id,
    at: Timestamp,
    actor: &Actor,
    records: impl IntoIterator<Item = Record<'a, impl Serialize>>,
) -> Result<()> {
    let mut rows = Vec::new();
    for record in records {
        rows.push(fields![
            entity: record.entity,
            item: record.item,
            event: record.event,
            detail: record.detail.map(Json),
        ]);
    }

    let insert =
        "INSERT INTO history (org, at, actor, via, credential, entity, item, event, detail)
                  SELECT $1, $2, $3, $4, $5, input.entity, input.item, input.event, input.detail
                  FROM input WHERE true";
    let shared = params![
        org,
        at,
        actor.user.as_ref(),
        actor.via.as_ref(),
        actor.credential
    ];
    seal::insert_unsealed(tx, insert, shared, &rows)
}

const SELECT: &str =
    "SELECT id, entity, item, at, actor, via, credential, event, detail FROM history";

/// Returns an item's entries, oldest first.
pub fn of_item(tx: &mut Tx, item: Id, after: Id, limit: usize) -> Result<Vec<Entry>> {
    let sql = format!("{SELECT} WHERE item = $1 AND id > $2 ORDER BY id LIMIT $3");
    tx.query(&sql, params![item, after, limit], read)
}

/// Returns the entries of all the items of a release, oldest first.
pub fn of_release(tx: &mut Tx, release: Id, after: Id, limit: usize) -> Result<Vec<Entry>> {
    // Adding zero keeps the planner from walking all of history in the order of its ids.
    let sql = format!(
        "{SELECT} WHERE item IN ({ITEMS_OF_RELEASE}) AND id + 0 > $2 ORDER BY id + 0 LIMIT $3"
    );
    tx.query(&sql, params![release, after, limit], read)
}

/// Matches the entries that have a note. Within a JSON string a quote is escaped, so only the name
/// of a field can look like this.
const HAS_NOTE: &str = "event IN ('noted', 'handed-over', 'paused', 'mail-received', 'mail-sent')
    AND detail LIKE '%\"note\":%'";

/// Returns the entries of all the items of a case, oldest first.
pub fn of_case(tx: &mut Tx, case: Id, after: Id, limit: usize) -> Result<Vec<Entry>> {
    let sql = format!(
        "{SELECT} WHERE item IN ({ITEMS_OF_CASE}) AND id + 0 > $2 ORDER BY id + 0 LIMIT $3"
    );
    tx.query(&sql, params![case, after, limit], read)
}

/// Returns all of a case's entries of one event, the latest first.
pub fn latest_of_case(tx: &mut Tx, case: Id, event: Event) -> Result<Vec<Entry>> {
    let sql =
        format!("{SELECT} WHERE item IN ({ITEMS_OF_CASE}) AND event = $2 ORDER BY id + 0 DESC");
    tx.query(&sql, params![case, event], read)
}

/// Returns those of a case's entries that have a note, oldest first.
pub fn notes_of_case(tx: &mut Tx, case: Id, after: Id, limit: usize) -> Result<Vec<Entry>> {
    let sql = format!(
        "{SELECT} WHERE item IN ({ITEMS_OF_CASE}) AND id + 0 > $2 AND {HAS_NOTE}
         ORDER BY id + 0 LIMIT $3"
    );
    tx.query(&sql, params![case, after, limit], read)
}

/// Returns all the entries of these items that have a note, in no order.
pub(crate) fn notes_of_items(
    tx: &mut Tx,
    items: impl IntoIterator<Item = Id>,
) -> Result<Vec<Entry>> {
    let sql = format!("{SELECT} WHERE item = input.id AND {HAS_NOTE}");
    tx.query_each(&sql, &[], &by_id(items), read)
}

pub fn count_notes(tx: &mut Tx, item: Id) -> Result<usize> {
    let sql = format!("SELECT count(*) FROM history WHERE item = $1 AND {HAS_NOTE}");
    let count: i64 = tx.value(&sql, params![item])?;
    Ok(count as usize)
}

/// Returns those of the items that have a note, a document or a mail.
pub fn items_with_additions(tx: &mut Tx, items: &[Id]) -> Result<Vec<Id>> {
    let sql = "SELECT item FROM history WHERE item = input.id
        AND event IN ('noted', 'attached', 'mail-received', 'mail-sent') LIMIT 1";
    tx.query_each(sql, &[], &by_id(items.iter().copied()), |row| row.get())
}

/// Returns all of an organisation's entries of one event, oldest first.
pub(crate) fn all_of_event(tx: &mut Tx, org: Id, event: Event) -> Result<Vec<Entry>> {
    let sql = format!("{SELECT} WHERE org = $1 AND event = $2 ORDER BY id + 0");
    tx.query(&sql, params![org, event], read)
}

/// Returns a time after which retention has removed no entry, or `None` if it has removed none.
/// Before there were seals it left no record, so it may have done so until the upgrade.
pub(crate) fn removed_until(tx: &mut Tx, org: Id) -> Result<Option<Timestamp>> {
    let sql = "SELECT max(at) FROM history WHERE org = $1 AND (event = $2
               OR EXISTS (SELECT 1 FROM history_seals WHERE entry = id AND at_upgrade))";
    tx.value(sql, params![org, Event::HistoryPurged])
}

/// Returns one of an item's entries.
pub fn get(tx: &mut Tx, item: Id, id: Id) -> Result<Option<Entry>> {
    let sql = format!("{SELECT} WHERE item = $1 AND id = $2");
    tx.first(&sql, params![item, id], read)
}

/// Returns an item's latest entry of one event.
pub fn latest(tx: &mut Tx, item: Id, event: Event) -> Result<Option<Entry>> {
    let sql = format!("{SELECT} WHERE item = $1 AND event = $2 ORDER BY id DESC LIMIT 1");
    tx.first(&sql, params![item, event], read)
}

fn read(row: &mut Row) -> Result<Entry> {
    Ok(Entry {
        id: row.get()?,
        entity: row.get()?,
        item: row.get()?,
        at: row.get()?,
        actor: Actor {
            user: row.get()?,
            via: row.get()?,
            credential: row.get()?,
        },
        change: Change {
            event: row.get()?,
            detail: row.optional_json()?.unwrap_or_default(),
        },
    })
}
