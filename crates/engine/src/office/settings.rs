//! The settings, one record at a time.

use dueline_domain::{
    Ground, Refusal,
    office::{Address, Collection, Role},
};
use dueline_store::office::settings as stored;
use serde::Serialize;
use serde_json::Value;

use super::revision::Revision;
use crate::{Caller, Context, Engine, Page, Paging, Result};

/// A record, with its key and its version among its fields.
#[derive(Debug, Clone, Serialize)]
pub struct Setting {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<dueline_domain::Key>,
    pub version: i64,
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

impl From<stored::Setting> for Setting {
    fn from(stored::Setting { address, version, body }: stored::Setting) -> Self {
        Self { key: address.key, version, body }
    }
}

pub fn setting(cx: &mut Context, address: &Address) -> Result<Setting> {
    if address.key.as_ref() != Some(cx.key) {
        may_read(cx, address.collection)?;
    }
    Ok(stored::get(&mut cx.tx, cx.org, address)?.ok_or_else(|| Refusal::not_found(address))?.into())
}

pub fn settings(cx: &mut Context, collection: Collection, paging: &Paging) -> Result<Page<Setting>> {
    may_read(cx, collection)?;
    let rows = stored::list(&mut cx.tx, cx.org, collection, paging.after.as_deref().unwrap_or(""), paging.rows()?)?;
    let rows = rows.into_iter().map(Setting::from).collect();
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
    ) -> Result<Saved> {
        let version = take_envelope(&address, &mut body)?;
        let put = move |cx: &mut Context| {
            let existed = check_version(cx, &address, expected.or(version))?;
            let mut wanted = cx.office.to_records();
            wanted.insert(address.clone(), body.clone());
            Revision::to(cx, &wanted).map_err(|error| seen_from(&address, error))?.store(cx)?;
            Ok((setting(cx, &address)?, !existed))
        };
        let ((setting, created), deadlines_recomputed) = self.revise(caller, put).await?;
        Ok(Saved { setting, created, deadlines_recomputed })
    }

    pub async fn remove_setting(&self, caller: &Caller, address: Address, expected: Option<i64>) -> Result<()> {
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
            revision?.store(cx)
        };
        self.revise(caller, remove).await.map(drop)
    }
}

/// Removes the fields that an answer adds to a record, and gives the version among them.
fn take_envelope(address: &Address, body: &mut Value) -> Result<Option<i64>, Refusal> {
    let Some(fields) = body.as_object_mut() else { return Ok(None) };
    fields.remove("deadlines_recomputed");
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
