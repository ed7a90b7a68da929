//! The audit trail: a search of the history of all items and settings together.

use dueline_calendar::Moment;
use dueline_domain::{Id, Key, office::Role, worklist::Event};
use dueline_store::history::{self, Query};
use jiff::Timestamp;
use serde::Deserialize;
use utoipa::IntoParams;

use crate::{Context, Page, Paging, Result, runtime::page::Dated, worklist::HistoryEntry};

/// The filter of a search of the history. An entry must match all the fields that are given.
#[derive(Debug, Clone, Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct HistoryFilter {
    pub item: Option<Id>,
    /// The person who acted, or the service that called on someone's behalf.
    pub actor: Option<Key>,
    pub event: Option<Event>,
    /// The start of the period. A date counts as a whole day, in the active entity's zone.
    pub from: Option<Moment>,
    /// The end of the period, which is read in the same way.
    pub until: Option<Moment>,
}

/// Lists what happened in the caller's entities, the latest first. Admins and auditors also see the
/// entries that belong to no entity, such as most changes of settings.
pub fn history(
    cx: &mut Context,
    filter: &HistoryFilter,
    paging: &Paging,
) -> Result<Page<HistoryEntry>> {
    cx.require(&[Role::Auditor, Role::Admin, Role::Lead])?;
    let zone = &cx.office.time_of_entity(cx.entity).zone;

    // A page holds the entries before a time and an id. The first page ends where the period does.
    let before = match paging.cursor()? {
        Some(Dated(at, id)) => (at, id),
        None => {
            let end = filter.until.map_or(Timestamp::MAX, |until| until.end(zone));
            (end, Id::BEFORE_FIRST)
        }
    };

    let query = Query {
        entities: cx.entities,
        of_organisation: cx.is(&[Role::Auditor, Role::Admin]),
        item: filter.item,
        actor: filter.actor.as_ref(),
        event: filter.event,
        from: filter.from.map(|from| from.start(zone)),
        before,
    };
    let entries = history::search(&mut cx.tx, cx.org, &query, paging.rows()?)?;

    let page = paging.page(entries, |entry| Dated(entry.at, entry.id))?;
    Ok(page.map(HistoryEntry::from))
}
