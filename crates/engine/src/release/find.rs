//! Reading releases. Every role may read the releases of its entities.

use dueline_domain::{
    Id, Refusal,
    release::{Release, ReleaseState},
};
use dueline_store::release::releases::{self, Query};
use serde::Deserialize;
use utoipa::IntoParams;

use crate::{Context, Error, Page, Paging, Result, worklist::HistoryEntry};

/// The conditions that narrow a list of releases. A release must meet all that are given.
#[derive(Debug, Clone, Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ReleaseFilter {
    pub state: Option<ReleaseState>,
    pub subject_type: Option<String>,
    pub subject_id: Option<String>,
}

/// Returns a release of the caller's entities. Any other release is reported as not found.
pub fn get(cx: &mut Context, id: Id) -> Result<Release> {
    match releases::get(&mut cx.tx, cx.org, id)? {
        Some(release) if cx.entities.contains(&release.entity) => Ok(release),
        _ => Err(Refusal::not_found(format!("release {id}")).into()),
    }
}

/// Lists the releases of the caller's entities, the latest first.
pub fn list(cx: &mut Context, filter: &ReleaseFilter, paging: &Paging) -> Result<Page<Release>> {
    let query = Query {
        entities: cx.entities,
        state: filter.state,
        subject_type: filter.subject_type.as_deref(),
        subject_id: filter.subject_id.as_deref(),
    };
    let before = paging.cursor()?.unwrap_or(Id::AFTER_LAST);
    let found = releases::list(&mut cx.tx, cx.org, &query, before, paging.rows()?)?;
    Ok(paging.page(found, |release| release.id)?)
}

/// Lists what happened to a release's work, signatures and corrections, oldest first.
pub fn history(cx: &mut Context, id: Id, paging: &Paging) -> Result<Page<HistoryEntry>> {
    // This refuses a release that the caller may not see.
    get(cx, id)?;

    let after = paging.cursor()?.unwrap_or(Id::BEFORE_FIRST);
    let entries = dueline_store::history::of_release(&mut cx.tx, id, after, paging.rows()?)?;
    let page = paging.page(entries, |entry| entry.id)?;
    Ok(page.map(HistoryEntry::from))
}

/// Returns the item at which a release stands or ended. There is none if it needed no signature and
/// was made by the host, or if its items have passed their retention.
pub fn last_item(cx: &mut Context, id: Id) -> Result<Option<Id>> {
    // This refuses a release that the caller may not see.
    get(cx, id)?;
    releases::last_item(&mut cx.tx, id)
}

impl Context<'_> {
    /// Returns a release that is known to be unfinished, without checking the caller's entities.
    /// Such a release is never purged, so if it is missing the database is damaged.
    pub(crate) fn release(&mut self, id: Id) -> Result<Release> {
        let release = releases::get(&mut self.tx, self.org, id)?;
        release.ok_or_else(|| Error::Damaged(format!("release {id} is missing")))
    }
}
