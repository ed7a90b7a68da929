//! The settings, one record at a time.

use std::collections::BTreeMap;

use dueline_domain::{
    Ground, Id, Key, Refusal,
    office::{Address, Collection, Role},
};
use dueline_store::office::settings as stored;
use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;
use utoipa::ToSchema;

use super::revision::Revision;
use crate::{
    Caller, Context, Engine, Page, Paging, Result,
    release::{Submitted, locks},
};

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

impl Setting {
    fn of(stored::Setting { address, version, body }: stored::Setting, locks: &BTreeMap<Address, Id>) -> Self {
        Self { locked_by: locks.get(&address).copied(), key: address.key, version, body }
    }
}

pub fn setting(cx: &mut Context, address: &Address) -> Result<Setting> {
    if address.key.as_ref() != Some(cx.key) {
        may_read(cx, address.collection)?;
    }
    let setting = stored::get(&mut cx.tx, cx.org, address)?.ok_or_else(|| Refusal::not_found(address))?;
    Ok(Setting::of(setting, &locks(cx)?))
}

/// The latest first. A record that was removed keeps them.
pub fn versions(cx: &mut Context, address: &Address, paging: &Paging) -> Result<Page<SettingVersion>> {
    may_read(cx, address.collection)?;
    let rows = stored::versions(&mut cx.tx, cx.org, address, paging.cursor()?.unwrap_or(i64::MAX), paging.rows()?)?;
    if rows.is_empty() && paging.after.is_none() {
        return Err(Refusal::not_found(address).into());
    }
    let view =
        |stored::Version { version, at, by, signed_by, body }| SettingVersion { version, at, by, signed_by, body };
    Ok(paging.page(rows, |row| row.version)?.map(view))
}

pub fn settings(cx: &mut Context, collection: Collection, paging: &Paging) -> Result<Page<Setting>> {
    may_read(cx, collection)?;
    let rows = stored::list(&mut cx.tx, cx.org, collection, paging.after.as_deref().unwrap_or(""), paging.rows()?)?;
    let locks = locks(cx)?;
    let rows = rows.into_iter().map(|row| Setting::of(row, &locks)).collect();
    Ok(paging.page(rows, |setting| setting.key.as_deref().unwrap_or("").to_owned())?)
}

/// People's rights and limits are not for everyone to see.
fn may_read(cx: &Context, collection: Collection) -> Result<(), Refusal> {
    if collection == Collection::Users { cx.require(&[Role::Admin, Role::Auditor, Role::Lead]) } else { Ok(()) }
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
        let version = take_envelope(&address, &mut body)?;
        let put = move |cx: &mut Context| {
            let existed = check_version(cx, &address, expected.or(version))?;
            let mut wanted = cx.office.to_records();
            wanted.insert(address.clone(), body.clone());
            let revision = Revision::to(cx, &wanted).map_err(|error| seen_from(&address, error))?;
            Ok(match revision.submit(cx, false)? {
                Some(release) => Submitted::waiting(release, None),
                None => Submitted::Done(Saved {
                    setting: setting(cx, &address)?,
                    created: !existed,
                    deadlines_recomputed: 0,
                }),
            })
        };
        Ok(match self.revise(caller, put).await? {
            (Submitted::Done(saved), deadlines_recomputed) => Submitted::Done(Saved { deadlines_recomputed, ..saved }),
            (waiting, _) => waiting,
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
            wanted.remove(&address).ok_or_else(|| Refusal::not_found(&address))?;
            check_version(cx, &address, expected)?;
            let revision = Revision::to(cx, &wanted).map_err(|error| match error {
                crate::Error::Refused(refusal) if refusal.ground == Ground::Invalid => {
                    let message = format!("{address} can't be removed, because of {}", refusal.message);
                    Refusal { ground: Ground::Conflict, code: "in-use", message, ..refusal }.into()
                }
                other => other,
            });
            Ok(revision?.submit(cx, false)?.map_or(Submitted::Done(()), |release| Submitted::waiting(release, None)))
        };
        Ok(self.revise(caller, remove).await?.0)
    }
}

/// Removes the fields that an answer adds to a record, and gives the version among them.
fn take_envelope(address: &Address, body: &mut Value) -> Result<Option<i64>, Refusal> {
    let Some(fields) = body.as_object_mut() else { return Ok(None) };
    fields.remove("deadlines_recomputed");
    fields.remove("locked_by");
    if address.key.as_ref().is_some_and(|key| fields.remove("key").is_some_and(|given| given != key.as_str())) {
        return Err(Refusal::invalid("key", "differs from the one in the path"));
    }
    fields
        .remove("version")
        .map(|version| version.as_i64().ok_or_else(|| Refusal::invalid("version", "must be a number")))
        .transpose()
}

/// Answers whether the record exists.
fn check_version(cx: &mut Context, address: &Address, expected: Option<i64>) -> Result<bool> {
    let current = stored::get(&mut cx.tx, cx.org, address)?.map(|setting| setting.version);
    match expected {
        Some(expected) if current != Some(expected) => {
            let message = format!("{address} is no longer at version {expected}; read it again");
            Err(Refusal::new(Ground::Outdated, "outdated", message).into())
        }
        _ => Ok(current.is_some()),
    }
}

/// Names a record's own fields as its sender wrote them.
fn seen_from(address: &Address, mut error: crate::Error) -> crate::Error {
    if let crate::Error::Refused(refusal) = &mut error {
        let prefix = format!("{address}.");
        for problem in &mut refusal.problems {
            problem.field = problem.field.strip_prefix(&prefix).unwrap_or(&problem.field).to_owned();
        }
    }
    error
}
