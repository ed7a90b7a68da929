//! The audit trail: a search of the history of all items and settings together.

use std::collections::HashMap;

use dueline_calendar::Moment;
use dueline_domain::{Id, Key, office::Role, worklist::Event};
use dueline_store::{
    history::{self, Query, seal},
    worklist::items,
};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{
    Context, Page, Paging, Permission, Result,
    runtime::page::Dated,
    worklist::{HistoryEntry, ItemFacts},
};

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
    let mut page = page.map(HistoryEntry::from);
    add_item_facts(cx, &mut page.data)?;

    let ids = page.data.iter().map(|entry| entry.id);
    let sealed_at_upgrade = seal::sealed_at_upgrade(&mut cx.tx, ids)?;
    for entry in &mut page.data {
        entry.sealed_at_upgrade = sealed_at_upgrade.contains(&entry.id);
    }
    Ok(page)
}

/// The state of the hash chain that seals the history.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Seal {
    /// Keep this elsewhere. With it, `dueline check --seal` proves that the history so far is
    /// untouched. It is empty until something has been sealed.
    pub head: Option<String>,
}

pub fn seal(cx: &mut Context) -> Result<Seal> {
    cx.require(Permission::SeeSeal.roles())?;
    let head = seal::head(&mut cx.tx)?;
    Ok(Seal {
        head: head.map(|head| head.to_string()),
    })
}

fn add_item_facts(cx: &mut Context, entries: &mut [HistoryEntry]) -> Result<()> {
    let ids = entries.iter().filter_map(|entry| entry.item).collect();

    let mut facts_by_item = HashMap::new();
    for item in items::get_all(&mut cx.tx, cx.org, &ids)? {
        let facts = ItemFacts {
            title: item.details.title,
            reference: item.details.reference,
            amount: item.details.amount,
            currency: item.details.currency,
        };
        facts_by_item.insert(item.id, facts);
    }

    for entry in entries {
        entry.about = entry.item.and_then(|id| facts_by_item.get(&id)).cloned();
    }
    Ok(())
}
