//! What happened, and who did it. Entries are only ever added, until their item passes its retention.

use dueline_domain::{
    Id, Key,
    worklist::{Change, Event},
};
use jiff::Timestamp;

use crate::{
    Result, Tx,
    column::{Json, fields, params},
    release::releases::ITEMS_OF_RELEASE,
    sql::Conditions,
    tx::Row,
};

/// Who acts. All of it is empty for the manager, and for an operator who opens the database directly.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Actor {
    pub user: Option<Key>,
    /// The service that calls on the user's behalf.
    pub via: Option<Key>,
    pub credential: Option<Id>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Entry {
    pub id: Id,
    pub entity: Option<Key>,
    pub item: Option<Id>,
    pub at: Timestamp,
    pub actor: Actor,
    pub change: Change,
}

/// What an entry is to say.
pub struct Record<'a, Detail> {
    pub entity: Option<&'a Key>,
    pub item: Option<Id>,
    pub event: Event,
    pub detail: Option<Detail>,
}

impl<'a> Record<'a, &'a serde_json::Map<String, serde_json::Value>> {
    pub fn new(item: Option<(&'a Key, Id)>, change: &'a Change) -> Self {
        let ((entity, item), detail) = (
            item.unzip(),
            Some(&change.detail).filter(|detail| !detail.is_empty()),
        );
        Self {
            entity,
            item,
            event: change.event,
            detail,
        }
    }
}

pub fn append<'a>(
    tx: &mut Tx,
    org: Id,
    at: Timestamp,
    actor: &Actor,
    records: impl IntoIterator<Item = Record<'a, impl serde::Serialize>>,
) -> Result<()> {
    let row = |Record::<'a, _> {
                   entity,
                   item,
                   event,
                   detail,
               }| {
        fields![
            entity: entity, item: item, event: event, detail: detail.map(Json),
        ]
    };
    tx.execute_each(
        "INSERT INTO history (org, at, actor, via, credential, entity, item, event, detail)
         SELECT $1, $2, $3, $4, $5, input.entity, input.item, input.event, input.detail FROM input WHERE true",
        params![org, at, actor.user.as_ref(), actor.via.as_ref(), actor.credential],
        &records.into_iter().map(row).collect::<Vec<_>>(),
    )?;
    Ok(())
}

const SELECT: &str =
    "SELECT id, entity, item, at, actor, via, credential, event, detail FROM history";

/// Oldest first.
pub fn of_item(tx: &mut Tx, item: Id, after: Id, limit: usize) -> Result<Vec<Entry>> {
    tx.query(
        &format!("{SELECT} WHERE item = $1 AND id > $2 ORDER BY id LIMIT $3"),
        params![item, after, limit],
        read,
    )
}

/// Returns the entries of all the items of a release, oldest first.
pub fn of_release(tx: &mut Tx, release: Id, after: Id, limit: usize) -> Result<Vec<Entry>> {
    // Adding zero keeps the planner from walking all of history in the order of its ids.
    let sql = format!(
        "{SELECT} WHERE item IN ({ITEMS_OF_RELEASE}) AND id + 0 > $2 ORDER BY id + 0 LIMIT $3"
    );
    tx.query(&sql, params![release, after, limit], read)
}

/// Which entries are wanted.
pub struct Query<'a> {
    pub entities: &'a [Key],
    /// Whether those that concern the whole organisation are among them.
    pub of_organisation: bool,
    pub item: Option<Id>,
    pub actor: Option<&'a Key>,
    pub event: Option<Event>,
    pub from: Option<Timestamp>,
    /// The time and the id of the last one seen.
    pub before: (Timestamp, Id),
}

/// The latest first.
pub fn search(tx: &mut Tx, org: Id, query: &Query, limit: usize) -> Result<Vec<Entry>> {
    let mut only = Conditions::new("true");
    only.with(
        if query.item.is_some() {
            "org + 0 = ?"
        } else {
            "org = ?"
        },
        org,
    );
    only.among(
        if query.of_organisation {
            "(entity IS NULL OR entity IN (?))"
        } else {
            "entity IN (?)"
        },
        query.entities,
    );
    only.given("item = ?", query.item)
        .given("? IN (actor, via)", query.actor)
        .given("event = ?", query.event);
    let limit = only
        .given("at >= ?", query.from)
        .pair("(at, id) < ?", query.before)
        .param(limit);
    tx.query(
        &format!(
            "{SELECT} WHERE {} ORDER BY at DESC, id DESC LIMIT {limit}",
            only.sql
        ),
        &only.params,
        read,
    )
}

pub fn latest(tx: &mut Tx, item: Id, event: Event) -> Result<Option<Entry>> {
    tx.first(
        &format!("{SELECT} WHERE item = $1 AND event = $2 ORDER BY id DESC LIMIT 1"),
        params![item, event],
        read,
    )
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
