//! Creates, replaces and removes one record of the settings.
//!
//! A caller may say which version of the record it expects, so that it doesn't overwrite a change
//! that it hasn't seen. Under four eyes, the change is proposed to a second admin instead of made.

use dueline_domain::{
    ErrorKind, Refusal,
    job::JobStatus,
    office::{Address, Collection, Office},
};
use dueline_store::office::settings as stored;
use serde::Serialize;
use serde_json::Value;
use utoipa::{
    PartialSchema,
    openapi::{RefOr, Schema},
};

use super::{Revision, Setting, setting};
use crate::{Caller, Context, Engine, Error, Result, queue::QueueStatus, release::Submitted};

/// The version to expect of a record that must not exist yet. Those of stored records start at 1.
pub const NO_VERSION: i64 = 0;

/// A record that has just been stored.
#[derive(Debug, Clone, Serialize)]
pub struct Saved {
    #[serde(flatten)]
    pub setting: Setting,
    /// Whether the record is new.
    #[serde(skip)]
    pub created: bool,
    /// How many unfinished items now have another deadline.
    pub deadlines_recomputed: i64,
}

impl Engine {
    /// Creates or replaces a record.
    ///
    /// A record that was read from the API can be sent back as it is. The fields that the API added
    /// are ignored, except that its `version` is used if there is no `expected` one.
    pub async fn put_setting(
        &self,
        caller: &Caller,
        address: Address,
        mut body: Value,
        expected: Option<i64>,
    ) -> Result<Submitted<Saved>> {
        let version_in_body = remove_response_fields(&address, &mut body)?;
        let expected = expected.or(version_in_body);

        let target = address.clone();
        let work = move |cx: &mut Context| put_record(cx, &target, &body, expected);
        let (submitted, deadlines_recomputed) = self.revise(caller, work).await?;

        match submitted {
            Submitted::Done(created) => {
                let setting = self.read(caller, move |cx| setting(cx, &address)).await?;
                Ok(Submitted::Done(Saved {
                    setting,
                    created,
                    deadlines_recomputed,
                }))
            }
            Submitted::Proposed(proposed) => Ok(Submitted::Proposed(proposed)),
        }
    }

    /// Removes a record, unless other settings or unfinished items need it.
    pub async fn remove_setting(
        &self,
        caller: &Caller,
        address: Address,
        expected: Option<i64>,
    ) -> Result<Submitted<()>> {
        let work = move |cx: &mut Context| remove_record(cx, &address, expected);
        let (submitted, _) = self.revise(caller, work).await?;
        Ok(submitted)
    }
}

/// Stores or proposes a record. If it was stored, the value says whether it is new.
fn put_record(
    cx: &mut Context,
    address: &Address,
    body: &Value,
    expected: Option<i64>,
) -> Result<Submitted<bool>> {
    let current_version = current_version(cx, address)?;
    require_version(address, current_version, expected)?;

    let revision = revision_with(cx, address, body)?;

    let whole_file = false;
    match revision.submit(cx, whole_file)? {
        Some(release) => Ok(Submitted::waiting(release, None)),
        None => Ok(Submitted::Done(current_version == NO_VERSION)),
    }
}

/// Returns the office as it would be with a record stored, and refuses what storing it would.
pub(crate) fn office_with(cx: &mut Context, address: &Address, mut body: Value) -> Result<Office> {
    remove_response_fields(address, &mut body)?;
    Ok(revision_with(cx, address, &body)?.office)
}

fn revision_with(cx: &mut Context, address: &Address, body: &Value) -> Result<Revision> {
    match checked_revision(cx, address, body) {
        Err(Error::Refused(refusal)) => Err(with_relative_paths(refusal, address).into()),
        outcome => outcome,
    }
}

fn checked_revision(cx: &mut Context, address: &Address, body: &Value) -> Result<Revision> {
    let revision = Revision::of_record(cx, address, Some(body))?;
    revision.check_entities(cx)?;
    Ok(revision)
}

fn remove_record(
    cx: &mut Context,
    address: &Address,
    expected: Option<i64>,
) -> Result<Submitted<()>> {
    cx.require_visible(address)?;
    if cx.office.record(address).is_none() {
        return Err(Refusal::not_found(address).into());
    }
    require_version(address, current_version(cx, address)?, expected)?;

    let revision = match Revision::of_record(cx, address, None) {
        // If the office is invalid without the record, then the record is in use.
        Err(Error::Refused(mut refusal)) if refusal.ground == ErrorKind::Invalid => {
            refusal.message = format!("{address} can't be removed, because of {}", refusal.message);
            return Err(refusal.in_conflict("in-use").into());
        }
        outcome => outcome?,
    };

    let whole_file = false;
    match revision.submit(cx, whole_file)? {
        Some(release) => Ok(Submitted::waiting(release, None)),
        None => Ok(Submitted::Done(())),
    }
}

/// Returns a record's version, or [`NO_VERSION`] if it doesn't exist.
fn current_version(cx: &mut Context, address: &Address) -> Result<i64> {
    let record = stored::get(&mut cx.tx, cx.org, address)?;
    Ok(record.map_or(NO_VERSION, |record| record.version))
}

fn require_version(address: &Address, current: i64, expected: Option<i64>) -> Result<(), Refusal> {
    if let Some(expected) = expected
        && expected != current
    {
        let message = format!("{address} is no longer at version {expected}; read it again");
        return Err(Refusal::new(ErrorKind::Outdated, "outdated", message));
    }
    Ok(())
}

/// Removes the fields that the API adds when it returns a record, and returns the `version` if that
/// was among them.
fn remove_response_fields(address: &Address, body: &mut Value) -> Result<Option<i64>, Refusal> {
    // A body that is no object is refused later, when the record is parsed.
    let Some(fields) = body.as_object_mut() else {
        return Ok(None);
    };

    for name in status_field_names(address.collection) {
        fields.remove(&name);
    }
    fields.remove("deadlines_recomputed");
    fields.remove("locked_by");

    if let Some(key) = &address.key
        && let Some(key_in_body) = fields.remove("key")
        && key_in_body != key.as_str()
    {
        return Err(Refusal::invalid("key", "differs from the one in the path"));
    }

    let Some(version) = fields.remove("version") else {
        return Ok(None);
    };
    match version.as_i64() {
        Some(number) => Ok(Some(number)),
        None => Err(Refusal::invalid("version", "must be a number")),
    }
}

/// Returns the names of the fields in [`Setting::status`]. They are read from the status's schema,
/// so that a new one can't be forgotten here.
fn status_field_names(collection: Collection) -> Vec<String> {
    let schema = match collection {
        Collection::Jobs => JobStatus::schema(),
        Collection::Queues => QueueStatus::schema(),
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
        | Collection::Mailboxes => return Vec::new(),
    };
    match schema {
        RefOr::T(Schema::Object(object)) => object.properties.into_keys().collect(),
        _ => Vec::new(),
    }
}

/// Names a record's own fields as its sender wrote them: `team` in place of `users.anna.team`.
fn with_relative_paths(mut refusal: Refusal, address: &Address) -> Refusal {
    let prefix = format!("{address}.");
    for problem in &mut refusal.problems {
        if let Some(relative) = problem.field.strip_prefix(&prefix) {
            problem.field = relative.to_owned();
        }
    }
    refusal
}
