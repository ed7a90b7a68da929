//! Creates or replaces the items of many subjects at once, as a host does to bring Dueline up to
//! date with its own records.

use std::collections::HashSet;

use dueline_domain::{
    Entries, Id, Refusal,
    office::Role,
    worklist::{ItemOrigin, NewItem, Subject},
};
use dueline_store::worklist::items::{self, Lock};
use serde::Serialize;
use utoipa::ToSchema;

use super::{Draft, edit::replace_with, store_drafts};
use crate::{Context, Error, Result};

/// The name of the list in the call's body.
const LIST: &str = "items";

/// What became of one entry.
#[derive(Debug, Clone, Copy, Serialize, ToSchema)]
pub struct PutItem {
    pub id: Id,
    /// Whether the subject had no unfinished item before.
    pub created: bool,
}

/// Does what [`put_subject`](super::put_subject) does, for all of the entries or for none. The
/// results are in the order of the entries.
pub fn put_subjects(cx: &mut Context, entries: &Entries<NewItem>) -> Result<Vec<PutItem>> {
    cx.require(&[Role::Service])?;
    let entries = with_subjects(entries)?;

    let mut results = Vec::with_capacity(entries.len());
    let mut refused = Vec::new();
    let mut to_create = Vec::new();
    for (position, (subject, new)) in entries.into_iter().enumerate() {
        let found = items::with_subject(&mut cx.tx, cx.org, cx.entity, subject, Lock::Wait)?;
        let Some(item) = found else {
            to_create.push((position, new));
            results.push(PutItem {
                id: Id::UNSAVED,
                created: true,
            });
            continue;
        };

        results.push(PutItem {
            id: item.id,
            created: false,
        });
        match replace_with(cx, item, new) {
            Ok(_) => {}
            Err(Error::Refused(refusal)) => refused.push((position, refusal)),
            Err(error) => return Err(error),
        }
    }

    let ids = items::reserve_ids(&mut cx.tx, to_create.len())?;
    let order_ids = to_create.iter().map(|(_, new)| new.order.as_deref());
    let orders = cx.orders(cx.entity, order_ids)?;
    let mut drafts = Vec::with_capacity(ids.len());
    for (id, (position, new)) in ids.into_iter().zip(to_create) {
        results[position].id = id;
        match Draft::new(id, new, &orders, cx.office, cx.now) {
            Ok(draft) => drafts.push(draft),
            Err(refusal) => refused.push((position, refusal)),
        }
    }

    refused.sort_by_key(|(position, _)| *position);
    Refusal::of_entries(LIST, refused)?;
    store_new(cx, drafts)?;
    Ok(results)
}

/// Returns each entry with its subject, or refuses those that have none or repeat one.
fn with_subjects(entries: &Entries<NewItem>) -> Result<Vec<(&Subject, &NewItem)>, Refusal> {
    let mut seen = HashSet::new();
    entries.try_map(LIST, |_, new| {
        let Some(subject) = &new.subject else {
            return Err(Refusal::invalid("subject", "is required"));
        };
        let sub_id = subject.sub_id.as_deref().unwrap_or_default();
        if !seen.insert((&subject.r#type, &subject.id, sub_id)) {
            return Err(Refusal::invalid("subject", "is that of an earlier entry"));
        }
        Ok((subject, new))
    })
}

fn store_new(cx: &mut Context, mut drafts: Vec<Draft>) -> Result<()> {
    for draft in &mut drafts {
        draft.inherit_past(cx)?;
    }
    let left_out = store_drafts(cx, &drafts, &ItemOrigin::default())?;

    // Another call created one of them first. The transaction is run again, and then finds it.
    if left_out.is_empty() {
        Ok(())
    } else {
        Err(Error::Collision)
    }
}
