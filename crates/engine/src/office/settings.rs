//! The settings, one record at a time.

use std::collections::BTreeMap;

use dueline_domain::{
    ErrorKind, Id, Key, Refusal,
    job::JobStatus,
    office::{Address, Collection, Role},
    queue::QueueRef,
    release::Release,
};
use dueline_store::office::settings as stored;
use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Value, json};
use utoipa::ToSchema;

use super::revision::Revision;
use crate::{
    Caller, Context, Engine, Page, Paging, Result,
    release::{Submitted, locks},
};

/// The version to expect of a record that must not exist yet. Those of stored records start at 1.
pub const NO_VERSION: i64 = 0;

/// A record, with its key and its version among its fields.
#[derive(Debug, Clone, Serialize)]
pub struct Setting {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<Key>,
    pub version: i64,
    /// The release in which a change of it waits.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub locked_by: Option<Id>,
    #[serde(flatten)]
    pub body: Value,
    /// How what it describes is doing, where that is something that runs.
    #[serde(flatten)]
    pub status: Option<Value>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Saved {
    #[serde(flatten)]
    pub setting: Setting,
    #[serde(skip)]
    pub created: bool,
    /// How many unfinished items now have another deadline.
    pub deadlines_recomputed: i64,
}

/// A record as it once was.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct SettingVersion {
    pub version: i64,
    pub at: Timestamp,
    /// Empty for an operator who opened the database.
    pub by: Option<Key>,
    /// The second admin, where it took one.
    pub signed_by: Option<Key>,
    /// Empty where the record was removed.
    pub body: Option<Value>,
}

/// The fields that an answer adds to a record, besides its key and its version.
fn envelope(collection: Collection) -> impl Iterator<Item = String> {
    use utoipa::{
        PartialSchema,
        openapi::{RefOr, Schema},
    };

    let status = match collection {
        Collection::Jobs => Some(JobStatus::schema()),
        Collection::Queues => Some(crate::queue::QueueStatus::schema()),
        _ => None,
    };
    let fields = status.and_then(|schema| {
        if let RefOr::T(Schema::Object(object)) = schema {
            Some(object.properties)
        } else {
            None
        }
    });
    fields
        .into_iter()
        .flatten()
        .map(|(name, _)| name)
        .chain(["deadlines_recomputed", "locked_by"].map(str::to_owned))
}

impl Setting {
    fn of(
        cx: &mut Context,
        stored::Setting {
            address,
            version,
            body,
        }: stored::Setting,
        locks: &BTreeMap<Address, Id>,
    ) -> Result<Self> {
        let status = match (address.collection, &address.key) {
            (Collection::Jobs, Some(key)) => {
                Some(json!(crate::job::status(cx, key, &cx.office.jobs[key])?))
            }
            (Collection::Queues, Some(key)) => Some(json!(crate::queue::status(
                cx,
                &QueueRef::Queue(key.clone())
            )?)),
            _ => None,
        };
        Ok(Self {
            locked_by: locks.get(&address).copied(),
            key: address.key,
            version,
            body,
            status,
        })
    }
}

impl Context<'_> {
    /// Whether a record is the organisation's, or that of one of the caller's entities.
    pub(super) fn sees(&self, address: &Address) -> bool {
        self.office
            .entity_at(address)
            .is_none_or(|entity| self.entities.contains(entity))
    }

    fn must_see(&self, address: &Address) -> Result<(), Refusal> {
        if self.sees(address) {
            Ok(())
        } else {
            Err(Refusal::not_found(address))
        }
    }
}

pub fn setting(cx: &mut Context, address: &Address) -> Result<Setting> {
    cx.must_see(address)?;
    if *address != Address::keyed(Collection::Users, cx.key.clone()) {
        may_read(cx, address.collection)?;
    }
    let setting =
        stored::get(&mut cx.tx, cx.org, address)?.ok_or_else(|| Refusal::not_found(address))?;
    let locks = locks(cx)?;
    Setting::of(cx, setting, &locks)
}

/// The latest first. A record that was removed keeps them.
pub fn versions(
    cx: &mut Context,
    address: &Address,
    paging: &Paging,
) -> Result<Page<SettingVersion>> {
    cx.must_see(address)?;
    may_read(cx, address.collection)?;
    let rows = stored::versions(
        &mut cx.tx,
        cx.org,
        address,
        paging.cursor()?.unwrap_or(i64::MAX),
        paging.rows()?,
    )?;
    // A removed job has no entity, but each of its versions has.
    let was_ours = |body: &Value| {
        address.collection != Collection::Jobs
            || cx
                .entities
                .iter()
                .any(|entity| body["entity"] == entity.as_str())
    };
    let rows: Vec<_> = rows
        .into_iter()
        .filter(|row| row.body.as_ref().is_none_or(was_ours))
        .collect();
    if rows.iter().all(|row| row.body.is_none()) && paging.after.is_none() {
        return Err(Refusal::not_found(address).into());
    }
    let view = |stored::Version {
                    version,
                    at,
                    by,
                    signed_by,
                    body,
                }| SettingVersion {
        version,
        at,
        by,
        signed_by,
        body,
    };
    Ok(paging.page(rows, |row| row.version)?.map(view))
}

pub fn settings(
    cx: &mut Context,
    collection: Collection,
    paging: &Paging,
) -> Result<Page<Setting>> {
    may_read(cx, collection)?;
    let (mut rows, mut after) = (Vec::new(), paging.after.clone().unwrap_or_default());
    while rows.len() < paging.rows()? {
        let more = stored::list(&mut cx.tx, cx.org, collection, &after, paging.rows()?)?;
        let Some(last) = more.last().and_then(|last| last.address.key.as_ref()) else {
            break;
        };
        after = last.to_string();
        rows.extend(more.into_iter().filter(|row| cx.sees(&row.address)));
    }
    let (Page { data, next }, locks) = (
        paging.page(rows, |row| {
            row.address.key.as_deref().unwrap_or("").to_owned()
        })?,
        locks(cx)?,
    );
    Ok(Page {
        data: data
            .into_iter()
            .map(|row| Setting::of(cx, row, &locks))
            .collect::<Result<_>>()?,
        next,
    })
}

/// People's rights and limits are not for everyone to see, and nor are steps, which may hold secrets.
fn may_read(cx: &Context, collection: Collection) -> Result<(), Refusal> {
    match collection {
        Collection::Users => cx.require(&[Role::Admin, Role::Auditor, Role::Lead]),
        Collection::Jobs => cx.require(crate::job::READERS),
        Collection::Queues
        | Collection::Requestors
        | Collection::Managers
        | Collection::Triggers => cx.require(crate::queue::READERS),
        _ => Ok(()),
    }
}

impl Engine {
    /// Creates or replaces a record. What was read can be sent back as it is: a `version` in it counts as `expected`.
    pub async fn put_setting(
        &self,
        caller: &Caller,
        address: Address,
        mut body: Value,
        expected: Option<i64>,
    ) -> Result<Submitted<Saved>> {
        let (version, saved) = (take_envelope(&address, &mut body)?, address.clone());
        let put = move |cx: &mut Context| {
            let existed = check_version(cx, &address, expected.or(version))?;
            let mut wanted = cx.office.to_records();
            wanted.insert(address.clone(), body.clone());
            let revision = Revision::to(cx, &wanted).map_err(|error| seen_from(&address, error))?;
            revision
                .check_reach(cx)
                .map_err(|refusal| seen_from(&address, refusal.into()))?;
            Ok(match revision.submit(cx, false)? {
                Some(release) => Submitted::waiting(release, None),
                None => Submitted::Done(!existed),
            })
        };
        Ok(match self.revise(caller, put).await? {
            (Submitted::Done(created), deadlines_recomputed) => Submitted::Done(Saved {
                setting: self.read(caller, move |cx| setting(cx, &saved)).await?,
                created,
                deadlines_recomputed,
            }),
            (Submitted::Proposed(waiting), _) => Submitted::Proposed(waiting),
        })
    }

    pub async fn remove_setting(
        &self,
        caller: &Caller,
        address: Address,
        expected: Option<i64>,
    ) -> Result<Submitted<()>> {
        let remove = move |cx: &mut Context| {
            let mut wanted = cx.office.to_records();
            cx.must_see(&address)?;
            wanted
                .remove(&address)
                .ok_or_else(|| Refusal::not_found(&address))?;
            check_version(cx, &address, expected)?;
            let revision = Revision::to(cx, &wanted).map_err(|error| match error {
                crate::Error::Refused(refusal) if refusal.ground == ErrorKind::Invalid => {
                    let message =
                        format!("{address} can't be removed, because of {}", refusal.message);
                    Refusal {
                        ground: ErrorKind::Conflict,
                        code: "in-use",
                        message,
                        ..refusal
                    }
                    .into()
                }
                other => other,
            });
            Ok(revision?
                .submit(cx, false)?
                .map_or(Submitted::Done(()), |release| {
                    Submitted::waiting(release, None)
                }))
        };
        Ok(self.revise(caller, remove).await?.0)
    }
}

/// Removes the fields that an answer adds to a record, and gives the version among them.
fn take_envelope(address: &Address, body: &mut Value) -> Result<Option<i64>, Refusal> {
    let Some(fields) = body.as_object_mut() else {
        return Ok(None);
    };
    envelope(address.collection).for_each(|field| drop(fields.remove(&field)));
    if address.key.as_ref().is_some_and(|key| {
        fields
            .remove("key")
            .is_some_and(|given| given != key.as_str())
    }) {
        return Err(Refusal::invalid("key", "differs from the one in the path"));
    }
    fields
        .remove("version")
        .map(|version| {
            version
                .as_i64()
                .ok_or_else(|| Refusal::invalid("version", "must be a number"))
        })
        .transpose()
}

/// Returns whether the record exists.
fn check_version(cx: &mut Context, address: &Address, expected: Option<i64>) -> Result<bool> {
    let current = stored::get(&mut cx.tx, cx.org, address)?.map(|setting| setting.version);
    match expected {
        Some(expected) if current.unwrap_or(NO_VERSION) != expected => {
            let message = format!("{address} is no longer at version {expected}; read it again");
            Err(Refusal::new(ErrorKind::Outdated, "outdated", message).into())
        }
        _ => Ok(current.is_some()),
    }
}

/// Names a record's own fields as its sender wrote them.
fn seen_from(address: &Address, mut error: crate::Error) -> crate::Error {
    if let crate::Error::Refused(refusal) = &mut error {
        let prefix = format!("{address}.");
        for problem in &mut refusal.problems {
            problem.field = problem
                .field
                .strip_prefix(&prefix)
                .unwrap_or(&problem.field)
                .to_owned();
        }
    }
    error
}

/// The changes of settings, passwords and tokens that wait for a second admin, or for their correction.
pub fn pending(cx: &mut Context) -> Result<Vec<Release>> {
    cx.require(&[Role::Admin, Role::Auditor])?;
    let proposals = dueline_store::release::proposals::all(&mut cx.tx, cx.org)?;
    let releases = proposals
        .into_iter()
        .map(|(id, _)| cx.release(id))
        .collect::<Result<Vec<_>>>()?;
    Ok(releases
        .into_iter()
        .filter(|release| cx.entities.contains(&release.entity))
        .collect())
}
