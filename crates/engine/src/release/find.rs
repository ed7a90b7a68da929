use dueline_domain::{
    Id, Refusal,
    release::{Release, ReleaseState},
};
use dueline_store::release::releases::{self, Query};
use serde::Deserialize;
use utoipa::IntoParams;

use crate::{Context, Error, Page, Paging, Result, worklist::HistoryEntry};

#[derive(Debug, Clone, Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ReleaseFilter {
    pub state: Option<ReleaseState>,
    pub subject_type: Option<String>,
    pub subject_id: Option<String>,
}

pub fn get(cx: &mut Context, id: Id) -> Result<Release> {
    let release = releases::get(&mut cx.tx, cx.org, id)?
        .filter(|release| cx.entities.contains(&release.entity));
    Ok(release.ok_or_else(|| Refusal::not_found(format!("release {id}")))?)
}

/// Those of the caller's entities, the latest first.
pub fn list(cx: &mut Context, filter: &ReleaseFilter, paging: &Paging) -> Result<Page<Release>> {
    let (subject_type, subject_id) = (filter.subject_type.as_deref(), filter.subject_id.as_deref());
    let query = Query {
        entities: cx.entities,
        state: filter.state,
        subject_type,
        subject_id,
    };
    let rows = releases::list(
        &mut cx.tx,
        cx.org,
        &query,
        paging.cursor()?.unwrap_or(Id(i64::MAX)),
        paging.rows()?,
    )?;
    Ok(paging.page(rows, |release| release.id)?)
}

/// Lists what happened to a release's work, signatures and corrections, oldest first.
pub fn history(cx: &mut Context, id: Id, paging: &Paging) -> Result<Page<HistoryEntry>> {
    get(cx, id)?;
    let after = paging.cursor()?.unwrap_or(Id(0));
    let entries = dueline_store::history::of_release(&mut cx.tx, id, after, paging.rows()?)?;
    Ok(paging
        .page(entries, |entry| entry.id)?
        .map(HistoryEntry::from))
}

/// Returns the item at which a release stands or ended. There is none if it needed no signature and was made by the
/// host, or if its items have passed their retention.
pub fn last_item(cx: &mut Context, id: Id) -> Result<Option<Id>> {
    get(cx, id)?;
    releases::last_item(&mut cx.tx, id)
}

impl Context<'_> {
    /// A release that is known to be unfinished, whoever may see it.
    pub(crate) fn release(&mut self, id: Id) -> Result<Release> {
        releases::get(&mut self.tx, self.org, id)?
            .ok_or_else(|| Error::Damaged(format!("release {id} is missing")))
    }
}
