//! Fires the triggers.
//!
//! A use case notes each event in its [`Context`], through the methods in [`events`]. Before the
//! transaction commits, [`fire`] creates the work that the matching triggers ask for. So the event
//! and that work are stored together, or not at all.

mod events;

use std::{collections::BTreeMap, mem};

use dueline_domain::{
    Key,
    alert::{Alert, Cause},
    dispatch::{NewBatch, NewExecution},
    limits::CHAIN_DEPTH,
    queue::{NewRequest, QueueRef},
    trigger::{ItemTemplate, TriggerEvent},
    worklist::{Item, ItemOrigin},
};
use dueline_store::{queue::requests::Origin, worklist::items};

use crate::{Context, Result, dispatch, feed};

/// The items and requests that the triggers ask for in one round. They are gathered first, so that
/// they can be stored in bulk.
#[derive(Default)]
struct PendingWork<'a> {
    items_by_trigger: BTreeMap<&'a Key, Vec<(&'a ItemTemplate, &'a TriggerEvent)>>,
    requests_by_queue: BTreeMap<&'a Key, Vec<(Origin, NewRequest)>>,
}

/// Adds the events that were noted to the feed, and fires their triggers. Their work can cause more
/// events, so this goes on in rounds until none are left.
pub(crate) fn fire(cx: &mut Context) -> Result<()> {
    // History shows the triggers' work as Dueline's own, whoever's call caused it.
    let caller = mem::take(&mut cx.actor);
    let callers_depth = cx.depth;

    // The caller caused the events of the first round. The triggers cause those of later rounds.
    let mut caused_by = caller.user.as_ref();
    while !cx.trigger_events.is_empty() {
        let trigger_events = mem::take(&mut cx.trigger_events);
        feed::record(cx, &trigger_events)?;
        fire_round(cx, &trigger_events, caused_by)?;
        caused_by = None;
    }

    cx.actor = caller;
    cx.depth = callers_depth;
    Ok(())
}

fn fire_round(
    cx: &mut Context,
    trigger_events: &[TriggerEvent],
    caused_by: Option<&Key>,
) -> Result<()> {
    let office = cx.office;
    let mut pending = PendingWork::default();

    for event in trigger_events {
        cx.depth = event.depth + 1;
        let mut batches = Vec::new();
        for (key, trigger) in &office.triggers {
            if !trigger.matches(event) {
                continue;
            }

            if cx.depth > CHAIN_DEPTH {
                cx.raise(&loop_alert(key, event))?;
            } else if let Some(template) = &trigger.item {
                let items = pending.items_by_trigger.entry(key).or_default();
                items.push((template, event));
            } else if let Some(queue) = &trigger.queue {
                let origin = Origin::own(&event.entity, cx.depth);
                let request = NewRequest::of(event.payload(key, cx.now));
                let requests = pending.requests_by_queue.entry(queue).or_default();
                requests.push((origin, request));
            } else if let Some(batch) = trigger.batch(key, event, cx.now) {
                batches.push(batch);
            }
        }
        start_executions(cx, &event.entity, &batches, caused_by)?;
    }

    for (queue, requests) in pending.requests_by_queue {
        enqueue(cx, queue, &requests)?;
    }
    for (trigger, wanted) in pending.items_by_trigger {
        create_items(cx, trigger, &wanted)?;
    }
    Ok(())
}

fn loop_alert(trigger: &Key, event: &TriggerEvent) -> Alert {
    let title = format!("The trigger {trigger} was stopped in a loop");
    let text = format!(
        "{CHAIN_DEPTH} triggers and tasks had followed from one another when {} set it off, so it \
         did nothing.",
        event.occasion
    );
    Alert::new(Cause::Loop(trigger.clone()), title, text)
}

fn enqueue(cx: &mut Context, queue: &Key, requests: &[(Origin, NewRequest)]) -> Result<()> {
    let queue_ref = QueueRef::Queue(queue.clone());
    let new: Vec<_> = requests
        .iter()
        .map(|(origin, request)| (origin, request))
        .collect();
    cx.with_locked_queue(&queue_ref, |queue| queue.enqueue(&new))?;
    Ok(())
}

/// Creates one trigger's items, one for each event that fired it.
fn create_items(
    cx: &mut Context,
    trigger: &Key,
    wanted: &[(&ItemTemplate, &TriggerEvent)],
) -> Result<()> {
    let ids = items::reserve_ids(&mut cx.tx, wanted.len())?;
    let mut items = Vec::new();
    for (id, (template, cause)) in ids.into_iter().zip(wanted) {
        let details = template.details(id, cause, cx.now);
        let mut item = Item::new(id, cause.entity.clone(), details, cx.office, cx.now)?;
        item.depth = cause.depth + 1;
        items.push(item);
    }

    let origin = ItemOrigin {
        trigger: Some(trigger.clone()),
        ..ItemOrigin::default()
    };
    cx.add(&Vec::from_iter(&items), &origin)?;
    Ok(())
}

/// Starts one event group for an event, with one batch for each manager. The executions of a batch
/// keep the order of the triggers' keys.
fn start_executions(
    cx: &mut Context,
    entity: &Key,
    triggered: &[NewBatch],
    caused_by: Option<&Key>,
) -> Result<()> {
    if triggered.is_empty() {
        return Ok(());
    }

    let mut by_manager: BTreeMap<&Key, Vec<NewExecution>> = BTreeMap::new();
    for batch in triggered {
        let executions = by_manager.entry(&batch.manager).or_default();
        executions.extend(batch.executions.readable().cloned());
    }

    let mut batches = Vec::new();
    for (manager, executions) in by_manager {
        batches.push(NewBatch {
            manager: manager.clone(),
            executions: executions.into_iter().collect(),
        });
    }

    let batches = Vec::from_iter(&batches);
    let dispatched = true;
    dispatch::start(cx, entity, &batches, dispatched, caused_by.cloned())?;
    Ok(())
}
