//! What an operator does with a queue by hand, and keeping the queues in line with the settings.

use std::collections::{BTreeMap, BTreeSet};

use dueline_domain::{
    Id, Key, Refusal,
    alert::{Cause, Topic},
    limits::BULK_ENTRIES,
    office::{Address, Collection, Difference, Effect, Role},
    queue::{QueueRef, Request, RequestState, Visibility},
    worklist::{Change, Event},
};
use dueline_store::{
    dispatch::groups,
    queue::{counters, listing},
    worklist::items::Lock,
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{LockedQueue, find::visible_requests};
use crate::{Caller, Context, Engine, Result, office::Saved, release::Submitted, runtime::Wake};

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Selected {
    /// The first 10,000 that are dead, unless given.
    pub ids: Option<Vec<Id>>,
}

/// Offers requests again at once, with all their attempts. One that is checked out is taken from its worker.
pub fn requeue(cx: &mut Context, key: &Key, selected: &Selected) -> Result<Selected> {
    handle(
        cx,
        key,
        selected,
        Event::RequestsRequeued,
        |desk, chosen| desk.requeue(chosen.iter().map(|request| request.id)),
    )
}

/// Removes requests that are not processed, and frees their keys.
pub fn discard(cx: &mut Context, key: &Key, selected: &Selected) -> Result<Selected> {
    handle(
        cx,
        key,
        selected,
        Event::RequestsDiscarded,
        |desk, chosen| desk.discard(chosen),
    )
}

/// Returns whether the caller may requeue and discard those of a queue's requests that they see.
pub fn allows_handling(cx: &mut Context, key: &Key) -> Result<bool> {
    Ok(cx.is(&[Role::Service]) || cx.is_alerted(Topic::DuelineQueue, key)?)
}

/// All or nothing. Answers those that it was done to.
fn handle(
    cx: &mut Context,
    key: &Key,
    selected: &Selected,
    event: Event,
    work: impl FnOnce(&mut LockedQueue, &[Request]) -> Result<()>,
) -> Result<Selected> {
    let line = QueueRef::Queue(key.clone());
    cx.queue(&line)?;
    cx.require_or_alerted(&[Role::Service], Topic::DuelineQueue, key)?;
    let visibility = Visibility::Entities(cx.entities);
    let chosen = cx.with_locked_queue(&line, |desk| {
        let ids = BTreeSet::from_iter(match &selected.ids {
            Some(ids) if ids.len() > BULK_ENTRIES => {
                return Err(
                    Refusal::too_large("ids", "has more than the limit of 10,000 entries").into(),
                );
            }
            Some(ids) => ids.clone(),
            None => listing::visible(
                &mut desk.cx.tx,
                &desk.stock,
                visibility,
                Some(RequestState::Dead),
                Id(0),
                BULK_ENTRIES,
            )?,
        });
        let chosen = visible_requests(desk.cx, &desk.stock, ids.iter().copied(), false)?;
        if let Some(missing) = ids
            .difference(&chosen.iter().map(|request| request.id).collect())
            .next()
        {
            return Err(Refusal::not_found(format!("request {missing} in the queue {key}")).into());
        }
        if let Some(done) = chosen
            .iter()
            .find(|request| request.state == RequestState::Processed)
        {
            return Err(Refusal::conflict(
                "finished",
                format!("request {} is already processed", done.id),
            )
            .into());
        }
        work(desk, &chosen)?;
        Ok(chosen)
    })?;
    record(cx, key, event, &chosen)?;
    Ok(Selected {
        ids: Some(chosen.iter().map(|request| request.id).collect()),
    })
}

/// What was done to private requests goes into the history of their entity.
fn record(cx: &mut Context, queue: &Key, event: Event, chosen: &[Request]) -> Result<()> {
    let mut by_entity = BTreeMap::<_, Vec<Id>>::new();
    for request in chosen {
        by_entity
            .entry(request.private_to.as_ref())
            .or_default()
            .push(request.id);
    }
    for (private_to, ids) in by_entity {
        let change = Change::new(event)
            .with("queue", queue)
            .with("requests", &ids);
        match private_to {
            Some(entity) => cx.record_in(entity, None, &change)?,
            None => cx.record(&change)?,
        }
    }
    Ok(())
}

impl Engine {
    /// It is a change of the queue's settings like any other.
    pub async fn set_suspended(
        &self,
        caller: &Caller,
        key: Key,
        suspended: bool,
    ) -> Result<Submitted<Saved>> {
        let address = Address::keyed(Collection::Queues, key);
        let own = address.clone();
        let mut setting = self
            .read(caller, move |cx| crate::office::setting(cx, &own))
            .await?;
        setting.body["suspended"] = suspended.into();
        self.put_setting(caller, address, setting.body, Some(setting.version))
            .await
    }
}

/// Must run alone.
pub(crate) fn revise(cx: &mut Context, differences: &[Difference]) -> Result<()> {
    for Difference {
        address, effect, ..
    } in differences
    {
        let line = match (address.collection, address.key.clone()) {
            (Collection::Queues, Some(key)) => QueueRef::Queue(key),
            (Collection::Managers, Some(key)) => QueueRef::Manager(key),
            (Collection::Entities, Some(entity)) if *effect == Effect::Removed => {
                refuse_if_requests_wait(cx, address, &entity)?;
                continue;
            }
            _ => continue,
        };
        match effect {
            Effect::Added => counters::add(&mut cx.tx, cx.org, &line)?,
            Effect::Changed => {}
            Effect::Removed => retire(cx, address, &line)?,
        }
        cx.wakes
            .extend([Wake::Monitor, Wake::QueueRef(cx.org, line)]);
    }
    Ok(())
}

/// Nobody could see an entity's private requests once it is removed.
fn refuse_if_requests_wait(cx: &mut Context, address: &Address, entity: &Key) -> Result<()> {
    for key in cx.office.queues.keys() {
        // The same change of the settings may already have removed the queue.
        let Some(stock) = counters::get(
            &mut cx.tx,
            cx.org,
            &QueueRef::Queue(key.clone()),
            Lock::None,
        )?
        else {
            continue;
        };
        if stock
            .shares
            .get(entity)
            .is_some_and(|share| share.counts.unprocessed() > 0)
        {
            let name = cx.office.name_of(Collection::Queues, key);
            let cause =
                format!("can't be removed while its requests are waiting in the queue {name}");
            return Err(Refusal::invalid(address.to_string(), cause)
                .in_conflict("in-use")
                .into());
        }
    }
    Ok(())
}

fn retire(cx: &mut Context, address: &Address, line: &QueueRef) -> Result<()> {
    let stock = cx.stock(line, Lock::Wait)?;
    match line {
        QueueRef::Manager(key) => {
            if let Some(group) = groups::first_needing(&mut cx.tx, cx.org, key)? {
                let cause =
                    format!("can't be removed while event group {group} has work left for it");
                return Err(Refusal::invalid(address.to_string(), cause)
                    .in_conflict("in-use")
                    .into());
            }
        }
        QueueRef::Queue(key) => {
            let overdue = cx
                .office
                .entities
                .keys()
                .map(|entity| Cause::OverdueIn(key.clone(), entity.clone()));
            cx.clear(overdue.chain([Cause::Overdue(key.clone()), Cause::Backlog(key.clone())]))?;
        }
    }
    if stock.counts.unprocessed() > 0 {
        return Err(Refusal::invalid(
            address.to_string(),
            "can't be removed while work is waiting in it",
        )
        .in_conflict("in-use")
        .into());
    }
    counters::retire(&mut cx.tx, &stock)
}
