//! What an operator does with a queue's requests by hand: requeueing and discarding them.

use std::collections::{BTreeMap, BTreeSet};

use dueline_domain::{
    Id, Key, Refusal,
    alert::Topic,
    limits::BULK_ENTRIES,
    office::Role,
    queue::{QueueRef, Request, RequestState, Visibility},
    worklist::HistoryEvent,
};
use dueline_store::queue::listing;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{LockedQueue, find::visible_requests, operation::check_bulk_limit};
use crate::{Context, Result};

/// Some requests of a queue.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Selected {
    /// The default is the first 10,000 dead requests.
    pub ids: Option<Vec<Id>>,
}

/// Offers requests again at once, with all their attempts. One that is checked out is taken from
/// its worker.
pub fn requeue(cx: &mut Context, key: &Key, selected: &Selected) -> Result<Selected> {
    let requeue = |queue: &mut LockedQueue, chosen: &[Request]| {
        queue.requeue(chosen.iter().map(|request| request.id))
    };
    let event_for = |queue, requests| HistoryEvent::RequestsRequeued { queue, requests };
    change_selected(cx, key, selected, event_for, requeue)
}

/// Removes requests that are not processed, and frees their keys.
pub fn discard(cx: &mut Context, key: &Key, selected: &Selected) -> Result<Selected> {
    let discard = |queue: &mut LockedQueue, chosen: &[Request]| queue.discard(chosen);
    let event_for = |queue, requests| HistoryEvent::RequestsDiscarded { queue, requests };
    change_selected(cx, key, selected, event_for, discard)
}

/// Returns whether the caller may requeue and discard those of a queue's requests that they see.
pub fn allows_handling(cx: &mut Context, key: &Key) -> Result<bool> {
    Ok(cx.is(&[Role::Service]) || cx.is_alerted(Topic::DuelineQueue, key)?)
}

/// Changes all of the selected requests or none, records that in the history, and returns their
/// ids.
fn change_selected(
    cx: &mut Context,
    key: &Key,
    selected: &Selected,
    event_for: fn(Key, Vec<Id>) -> HistoryEvent,
    change: impl FnOnce(&mut LockedQueue, &[Request]) -> Result<()>,
) -> Result<Selected> {
    let queue_ref = QueueRef::Queue(key.clone());
    // An unknown queue is refused before a missing role is.
    cx.queue_settings(&queue_ref)?;
    cx.require_or_alerted(&[Role::Service], Topic::DuelineQueue, key)?;

    let chosen = cx.with_locked_queue(&queue_ref, |queue| {
        let ids = selected_ids(queue, selected)?;
        let chosen = unprocessed_requests(queue, key, &ids)?;
        change(queue, &chosen)?;
        Ok(chosen)
    })?;
    record_in_history(cx, key, event_for, &chosen)?;

    let ids = chosen.iter().map(|request| request.id).collect();
    Ok(Selected { ids: Some(ids) })
}

/// Returns the ids that the caller gave, or else those of the first dead requests that they see.
fn selected_ids(queue: &mut LockedQueue, selected: &Selected) -> Result<BTreeSet<Id>> {
    if let Some(ids) = &selected.ids {
        check_bulk_limit("ids", ids.len())?;
        return Ok(ids.iter().copied().collect());
    }

    let dead = listing::visible(
        &mut queue.cx.tx,
        &queue.counters,
        Visibility::Entities(queue.cx.entities),
        Some(RequestState::Dead),
        Id::BEFORE_FIRST,
        BULK_ENTRIES,
    )?;
    Ok(dead.into_iter().collect())
}

/// Reads requests, and refuses them all if one is unknown to the caller or already processed.
fn unprocessed_requests(
    queue: &mut LockedQueue,
    key: &Key,
    ids: &BTreeSet<Id>,
) -> Result<Vec<Request>> {
    let requests = visible_requests(queue.cx, &queue.counters, ids.iter().copied(), false)?;

    let found: BTreeSet<_> = requests.iter().map(|request| request.id).collect();
    if let Some(missing) = ids.difference(&found).next() {
        return Err(Refusal::not_found(format!("request {missing} in the queue {key}")).into());
    }
    for request in &requests {
        if request.state == RequestState::Processed {
            let message = format!("request {} is already processed", request.id);
            return Err(Refusal::conflict("finished", message).into());
        }
    }
    Ok(requests)
}

/// Records one entry for the open requests, and one for each entity's private requests, which goes
/// into the history of that entity.
fn record_in_history(
    cx: &mut Context,
    queue: &Key,
    event_for: fn(Key, Vec<Id>) -> HistoryEvent,
    chosen: &[Request],
) -> Result<()> {
    let mut by_entity = BTreeMap::<_, Vec<Id>>::new();
    for request in chosen {
        by_entity
            .entry(request.private_to.as_ref())
            .or_default()
            .push(request.id);
    }

    for (private_to, ids) in by_entity {
        let event = event_for(queue.clone(), ids);
        match private_to {
            Some(entity) => cx.record_in(entity, None, &event)?,
            None => cx.record(&event)?,
        }
    }
    Ok(())
}
