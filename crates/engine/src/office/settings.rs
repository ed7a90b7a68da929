//! Reads the settings: one record, a collection, a record's earlier versions, and the changes that
//! wait for a signature. [`super::edit`] writes them.

use std::collections::BTreeMap;

use dueline_domain::{
    Id, Key, Refusal,
    office::{Address, Collection, Role},
    queue::QueueRef,
    release::Release,
};
use dueline_store::{office::settings as stored, release::proposals};
use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Value, json};
use utoipa::ToSchema;

use crate::{Context, Page, Paging, Result, job, queue, release};

/// A record as the API returns it: one JSON object with the record's own fields and a few more.
#[derive(Debug, Clone, Serialize)]
pub struct Setting {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<Key>,
    pub version: i64,
    /// The release in which a change of the record waits for a second admin.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub locked_by: Option<Id>,
    /// The record's own fields.
    #[serde(flatten)]
    pub body: Value,
    /// The current status of a job or a queue, such as its next run or its counts.
    #[serde(flatten)]
    pub status: Option<Value>,
}

/// One version of a record of the settings.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct SettingVersion {
    pub version: i64,
    pub at: Timestamp,
    /// Who made the change. Empty for an operator who opened the database.
    pub by: Option<Key>,
    /// The second admin, if the change needed one.
    pub signed_by: Option<Key>,
    /// Empty if this version removed the record.
    pub body: Option<Value>,
}

/// Returns one record.
pub fn setting(cx: &mut Context, address: &Address) -> Result<Setting> {
    cx.require_visible(address)?;
    let is_own_user = address.key_in(Collection::Users) == Some(cx.key);
    if !is_own_user {
        require_right_to_read(cx, address.collection)?;
    }

    let Some(record) = stored::get(&mut cx.tx, cx.org, address)? else {
        return Err(Refusal::not_found(address).into());
    };
    let locks = release::locks(cx)?;
    with_status(cx, record, &locks)
}

/// Lists the records of a collection that the caller can see, in the order of their keys.
pub fn settings(
    cx: &mut Context,
    collection: Collection,
    paging: &Paging,
) -> Result<Page<Setting>> {
    require_right_to_read(cx, collection)?;

    let records = visible_records(cx, collection, paging)?;
    let page = paging.page(records, |record| {
        record.address.key.as_deref().unwrap_or("").to_owned()
    })?;

    let locks = release::locks(cx)?;
    let mut data = Vec::new();
    for record in page.data {
        data.push(with_status(cx, record, &locks)?);
    }
    Ok(Page {
        data,
        next: page.next,
    })
}

/// Returns the records for one page. Those of other entities are left out, so it can take several
/// queries to find enough.
fn visible_records(
    cx: &mut Context,
    collection: Collection,
    paging: &Paging,
) -> Result<Vec<stored::Setting>> {
    let wanted = paging.rows()?;
    let mut after = paging.after.clone().unwrap_or_default();
    let mut records = Vec::new();

    while records.len() < wanted {
        let batch = stored::list(&mut cx.tx, cx.org, collection, &after, wanted)?;
        let Some(last_key) = batch.last().and_then(|record| record.address.key.as_ref()) else {
            break;
        };
        after = last_key.to_string();
        for record in batch {
            if cx.can_see(&record.address) {
                records.push(record);
            }
        }
    }
    Ok(records)
}

/// Adds its lock and its status to a stored record. `locks` gives the release of each locked
/// record.
fn with_status(
    cx: &mut Context,
    record: stored::Setting,
    locks: &BTreeMap<Address, Id>,
) -> Result<Setting> {
    let status = status_of(cx, &record.address)?;
    Ok(Setting {
        locked_by: locks.get(&record.address).copied(),
        key: record.address.key,
        version: record.version,
        body: record.body,
        status,
    })
}

fn status_of(cx: &mut Context, address: &Address) -> Result<Option<Value>> {
    let Some(key) = &address.key else {
        return Ok(None);
    };
    let status = match address.collection {
        Collection::Jobs => json!(job::status(cx, key, &cx.office.jobs[key])?),
        Collection::Queues => json!(queue::status(cx, &QueueRef::Queue(key.clone()))?),
        Collection::Organisation
        | Collection::Balancing
        | Collection::Calendars
        | Collection::Entities
        | Collection::Teams
        | Collection::Actions
        | Collection::Slas
        | Collection::Customers
        | Collection::Kinds
        | Collection::Users
        | Collection::Alerts
        | Collection::Requestors
        | Collection::Managers
        | Collection::Triggers
        | Collection::Mailboxes => return Ok(None),
    };
    Ok(Some(status))
}

/// Lists a record's versions, the latest first. A record that was removed still has them.
pub fn versions(
    cx: &mut Context,
    address: &Address,
    paging: &Paging,
) -> Result<Page<SettingVersion>> {
    cx.require_visible(address)?;
    require_right_to_read(cx, address.collection)?;

    let before = paging.cursor()?.unwrap_or(i64::MAX);
    let mut versions = stored::versions(&mut cx.tx, cx.org, address, before, paging.rows()?)?;
    versions.retain(|version| can_see_version(cx, address.collection, version));

    // A removal alone would only tell the caller that another entity once had this record.
    let has_only_removals = versions.iter().all(|version| version.body.is_none());
    if has_only_removals && paging.after.is_none() {
        return Err(Refusal::not_found(address).into());
    }

    let page = paging.page(versions, |version| version.version)?;
    Ok(page.map(|stored| SettingVersion {
        version: stored.version,
        at: stored.at,
        by: stored.by,
        signed_by: stored.signed_by,
        body: stored.body,
    }))
}

/// Returns whether a version belonged to the organisation or to one of the caller's entities. The
/// current settings can't tell, because the record may have been moved or removed since.
fn can_see_version(cx: &Context, collection: Collection, version: &stored::Version) -> bool {
    let Some(body) = &version.body else {
        return true;
    };
    if !collection.is_per_entity() {
        return true;
    }
    cx.entities
        .iter()
        .any(|entity| body["entity"] == entity.as_str())
}

/// Returns the releases in the caller's entities in which a change of settings, a password or a
/// token waits for a second admin, or for its correction.
pub fn pending(cx: &mut Context) -> Result<Vec<Release>> {
    cx.require(&[Role::Admin, Role::Auditor])?;

    let mut releases = Vec::new();
    for (release_id, _) in proposals::all(&mut cx.tx, cx.org)? {
        let release = cx.release(release_id)?;
        if cx.entities.contains(&release.entity) {
            releases.push(release);
        }
    }
    Ok(releases)
}

/// A change of one record that its signer has returned to the caller.
#[derive(Debug, Clone)]
pub struct ReturnedChange {
    pub release: Release,
    /// The record as it was proposed. It is `None` if its removal was.
    pub record: Option<Value>,
}

/// Returns the caller's change of a record, if that has been returned to them.
pub fn returned_change(cx: &mut Context, address: &Address) -> Result<Option<ReturnedChange>> {
    let Some(id) = release::locks(cx)?.remove(address) else {
        return Ok(None);
    };
    let release = cx.release(id)?;
    if !release.is_returned_to(cx.key) {
        return Ok(None);
    }

    let mut changes = release::proposed(cx, id)?.into_iter();
    let change = changes.find(|change| change.address == *address);
    let record = change.and_then(|change| change.after);
    Ok(Some(ReturnedChange { release, record }))
}

/// Refuses unless the caller's roles let them read a collection. People's rights and limits are not
/// for everyone to see, and nor are steps, which may hold secrets.
#[deny(
    clippy::wildcard_enum_match_arm,
    reason = "a new collection must not be readable until it is named here"
)]
fn require_right_to_read(cx: &Context, collection: Collection) -> Result<(), Refusal> {
    match collection {
        Collection::Users => cx.require(&[Role::Admin, Role::Auditor, Role::Lead]),
        Collection::Jobs => cx.require(job::READERS),
        Collection::Mailboxes => cx.require(&[Role::Admin, Role::Auditor, Role::Service]),
        Collection::Queues
        | Collection::Requestors
        | Collection::Managers
        | Collection::Triggers => cx.require(queue::READERS),
        Collection::Organisation
        | Collection::Balancing
        | Collection::Calendars
        | Collection::Entities
        | Collection::Teams
        | Collection::Actions
        | Collection::Slas
        | Collection::Customers
        | Collection::Kinds
        | Collection::Alerts => Ok(()),
    }
}

impl Context<'_> {
    /// Returns whether a record belongs to the whole organisation or to one of the caller's
    /// entities. A record that doesn't exist counts as visible.
    pub(super) fn can_see(&self, address: &Address) -> bool {
        self.office
            .entity_at(address)
            .is_none_or(|entity| self.entities.contains(entity))
    }

    /// Refuses a record of another entity as if it didn't exist.
    pub(super) fn require_visible(&self, address: &Address) -> Result<(), Refusal> {
        if self.can_see(address) {
            Ok(())
        } else {
            Err(Refusal::not_found(address))
        }
    }
}
