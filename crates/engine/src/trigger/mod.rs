//! Use cases note what has happened, and the triggers answer it before their transaction commits.

mod events;

use std::collections::BTreeMap;

use dueline_domain::{
    Id, Key,
    alert::{Alert, Cause},
    dispatch::NewBatch,
    limits::CHAIN_DEPTH,
    queue::{NewRequest, QueueRef},
    trigger::{Happening, ItemTemplate},
    worklist::{Change, Event, Item},
};
use dueline_store::{queue::requests::Origin, worklist::items};

use crate::{Context, Result};

/// Until what the triggers have done sets off no more of them.
pub(crate) fn fire(cx: &mut Context) -> Result<()> {
    // It is Dueline that acts, whoever's call it was.
    let (actor, depth) = (std::mem::take(&mut cx.actor), cx.depth);
    // The first events are the caller's acts. Those that follow are the triggers' own.
    let mut acted_by = actor.user.as_ref();
    while !cx.happened.is_empty() {
        let happened = std::mem::take(&mut cx.happened);
        answer(cx, &happened, acted_by.take())?;
    }
    (cx.actor, cx.depth) = (actor, depth);
    Ok(())
}

fn answer(cx: &mut Context, happened: &[Happening], acted_by: Option<&Key>) -> Result<()> {
    let (mut templates, mut requests) =
        (BTreeMap::<_, Vec<_>>::new(), BTreeMap::<_, Vec<_>>::new());
    for happening in happened {
        let mut batches = Vec::new();
        cx.depth = happening.depth + 1;
        for (key, trigger) in cx
            .office
            .triggers
            .iter()
            .filter(|(_, trigger)| trigger.matches(happening))
        {
            if cx.depth > CHAIN_DEPTH {
                let text = format!(
                    "{CHAIN_DEPTH} triggers and tasks had followed from one another when {} set it off, so it did nothing.",
                    happening.occasion
                );
                cx.raise(&Alert::new(
                    Cause::Loop(key.clone()),
                    format!("The trigger {key} was stopped in a loop"),
                    text,
                ))?;
            } else if let Some(template) = &trigger.item {
                templates
                    .entry(key)
                    .or_default()
                    .push((template, happening));
            } else if let Some(queue) = &trigger.queue {
                requests.entry(queue).or_default().push((
                    Origin::own(&happening.entity, cx.depth),
                    NewRequest::of(happening.payload(key, cx.now)),
                ));
            } else {
                batches.extend(trigger.batch(key, happening, cx.now));
            }
        }
        start_executions(cx, &happening.entity, &batches, acted_by)?;
    }
    for (queue, new) in requests {
        cx.with_locked_queue(&QueueRef::Queue(queue.clone()), |desk| {
            desk.enqueue(&Vec::from_iter(
                new.iter().map(|(origin, new)| (origin, new)),
            ))
        })?;
    }
    for (trigger, causes) in templates {
        let item = |(id, (template, cause)): (Id, (&ItemTemplate, &Happening))| {
            Item::new(
                id,
                cause.entity.clone(),
                template.details(id, cause, cx.now),
                cx.office,
                cx.now,
            )
            .map(|item| Item {
                depth: cause.depth + 1,
                ..item
            })
        };
        let items = items::draw_ids(&mut cx.tx, causes.len())?
            .into_iter()
            .zip(causes)
            .map(item)
            .collect::<Result<Vec<_>, _>>()?;
        cx.add(
            &Vec::from_iter(&items),
            &Change::new(Event::Created).with("trigger", trigger),
        )?;
    }
    Ok(())
}

/// Starts one group for an event, with one batch for each manager. Its executions keep the order of the triggers' keys.
fn start_executions(
    cx: &mut Context,
    entity: &Key,
    triggered: &[NewBatch],
    acted_by: Option<&Key>,
) -> Result<()> {
    if triggered.is_empty() {
        return Ok(());
    }
    let mut by_manager = BTreeMap::<_, Vec<_>>::new();
    for batch in triggered {
        by_manager
            .entry(batch.manager.clone())
            .or_default()
            .extend(batch.executions.readable().cloned());
    }

    let mut batches = Vec::new();
    for (manager, executions) in by_manager {
        batches.push(NewBatch {
            manager,
            executions: executions.into_iter().collect(),
        });
    }
    crate::dispatch::start(
        cx,
        entity,
        &Vec::from_iter(&batches),
        true,
        acted_by.cloned(),
    )?;
    Ok(())
}
