//! The alerts about a queue's dead and overdue requests. Each entity gets its own, which names only its own requests.

use std::collections::BTreeSet;

use dueline_domain::{
    Key,
    alert::{Alert, Cause},
    office::Collection,
    queue::{Delivery, QueueCounters, Report, Request, RequestState, Visibility},
};
use dueline_store::queue::{listing, requests};

use crate::{Context, Result};

/// Raises the alerts for what has just been reported, and tells the triggers of each death.
pub(super) fn raise(cx: &mut Context, queue: &Key, changed: &[(&Delivery, &Report)]) -> Result<()> {
    let name = cx.office.name_of(Collection::Queues, queue);
    let mut raised = BTreeSet::new();
    let mut raise_once = |cx: &mut Context, alert: &Alert| {
        if raised.insert(alert.cause.clone()) {
            cx.raise(alert)
        } else {
            Ok(())
        }
    };

    let overdue = changed
        .iter()
        .filter(|(_, report)| matches!(report, Report::Overran));
    for request in requests::get(&mut cx.tx, overdue.map(|(turn, _)| turn.request), false)? {
        let cause = Cause::OverdueIn(queue.clone(), request.entity.clone());
        let title = format!("A check-out in the queue {name} has passed its limit");
        let limit = cx.office.queues[queue].checkout_limit;
        let text = format!(
            "Request {} was checked out for longer than {limit}. Its worker may be stuck or gone.",
            request.id
        );
        raise_once(cx, &about(&request, Alert::new(cause, title, text)))?;
    }

    let dead = changed
        .iter()
        .filter(|(turn, _)| turn.state == RequestState::Dead);
    for request in requests::get(&mut cx.tx, dead.map(|(turn, _)| turn.request), false)? {
        let alert = about_death(cx, queue, &request);
        raise_once(cx, &alert)?;
        cx.request_died(queue, &request, &alert);
    }
    Ok(())
}

/// Raises an alert for each entity that has a dead request in the queue, and for the dead open requests.
pub(crate) fn raise_for_each_entity(
    cx: &mut Context,
    queue: &Key,
    stock: &QueueCounters,
) -> Result<()> {
    let dead = listing::first_dead_of_each_part(&mut cx.tx, stock)?;
    for request in requests::get(&mut cx.tx, dead, false)? {
        let alert = about_death(cx, queue, &request);
        cx.raise(&alert)?;
    }
    Ok(())
}

fn about_death(cx: &Context, queue: &Key, request: &Request) -> Alert {
    let cause = Cause::DeadIn(queue.clone(), request.entity.clone());
    let title = format!(
        "A request in the queue {} has died",
        cx.office.name_of(Collection::Queues, queue)
    );
    let error = request.errors.last().map_or("", |last| &last.error);
    about(
        request,
        Alert::new(cause, title, format!("Request {}: {error}", request.id)),
    )
}

/// An open request can be handled from any entity, so its alert may go to another if its sender's has nobody.
fn about(request: &Request, alert: Alert) -> Alert {
    match &request.private_to {
        Some(entity) => alert.in_entity(entity),
        None => alert.preferring(&request.entity),
    }
}

/// Ends the cause for each entity that can no longer see a dead request.
pub(super) fn clear_dead(cx: &mut Context, queue: &Key, stock: &QueueCounters) -> Result<()> {
    let mut ended = Vec::new();
    for entity in cx.office.entities.keys() {
        if stock
            .visible_counts(Visibility::Entities(std::slice::from_ref(entity)))
            .dead
            == 0
        {
            ended.push(Cause::DeadIn(queue.clone(), entity.clone()));
        }
    }
    if stock.counts.dead == 0 {
        ended.push(Cause::Dead(queue.clone()));
    }
    cx.clear(ended)
}
