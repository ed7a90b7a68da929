//! The history of a whole organisation.

use dueline_calendar::Moment;
use dueline_domain::{Id, Key, office::Role, worklist::Event};
use dueline_store::history::{self, Query};
use jiff::Timestamp;
use serde::Deserialize;
use utoipa::IntoParams;

use crate::{Context, Page, Paging, Result, runtime::page::Dated, worklist::HistoryEntry};

#[derive(Debug, Clone, Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct HistoryFilter {
    pub item: Option<Id>,
    /// A person, or a service that called for someone.
    pub actor: Option<Key>,
    pub event: Option<Event>,
    /// A date counts whole, in the active entity's zone.
    pub from: Option<Moment>,
    pub until: Option<Moment>,
}

/// What happened in the caller's entities, the latest first. Admins and auditors also see what concerns no entity.
pub fn history(
    cx: &mut Context,
    filter: &HistoryFilter,
    paging: &Paging,
) -> Result<Page<HistoryEntry>> {
    cx.require(&[Role::Auditor, Role::Admin, Role::Lead])?;
    let zone = &cx.office.time_of_entity(cx.entity).zone;
    let end = Dated(
        filter.until.map_or(Timestamp::MAX, |until| until.end(zone)),
        Id(0),
    );
    let Dated(at, id) = paging.cursor()?.unwrap_or(end);
    let query = Query {
        entities: cx.entities,
        of_organisation: cx.is(&[Role::Auditor, Role::Admin]),
        item: filter.item,
        actor: filter.actor.as_ref(),
        event: filter.event,
        from: filter.from.map(|from| from.start(zone)),
        before: (at, id),
    };
    let entries = history::search(&mut cx.tx, cx.org, &query, paging.rows()?)?;
    Ok(paging
        .page(entries, |entry| Dated(entry.at, entry.id))?
        .map(HistoryEntry::from))
}
