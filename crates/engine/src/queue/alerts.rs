//! The alerts about a queue's dead and overdue requests. Each entity gets its own, which names only
//! its own requests.

use std::{collections::BTreeSet, slice};

use dueline_domain::{
    Key,
    alert::{Alert, Cause},
    office::Collection,
    queue::{Delivery, QueueCounters, Report, Request, RequestState, Visibility},
};
use dueline_store::queue::{listing, requests};

use crate::{Context, Result};

/// Raises the alerts for reports that have just been applied, once for each cause. Tells the
/// triggers of each request that has died.
pub(super) fn raise(cx: &mut Context, queue: &Key, changed: &[(&Delivery, &Report)]) -> Result<()> {
    let mut raised = BTreeSet::new();

    let overdue = changed
        .iter()
        .filter(|(_, report)| matches!(report, Report::Overran))
        .map(|(delivery, _)| delivery.request);
    for request in requests::get(&mut cx.tx, overdue, false)? {
        let alert = overdue_alert(cx, queue, &request);
        if raised.insert(alert.cause.clone()) {
            cx.raise(&alert)?;
        }
    }

    let dead = changed
        .iter()
        .filter(|(delivery, _)| delivery.state == RequestState::Dead)
        .map(|(delivery, _)| delivery.request);
    for request in requests::get(&mut cx.tx, dead, false)? {
        let alert = death_alert(cx, queue, &request);
        if raised.insert(alert.cause.clone()) {
            cx.raise(&alert)?;
        }
        cx.request_died(queue, &request, &alert);
    }
    Ok(())
}

/// Raises an alert for each entity that has a dead request in the queue, and one for the dead open
/// requests.
pub(crate) fn raise_for_each_entity(
    cx: &mut Context,
    queue: &Key,
    counters: &QueueCounters,
) -> Result<()> {
    let dead = listing::first_dead_of_each_part(&mut cx.tx, counters)?;
    for request in requests::get(&mut cx.tx, dead, false)? {
        let alert = death_alert(cx, queue, &request);
        cx.raise(&alert)?;
    }
    Ok(())
}

/// Clears the alert about dead requests for each entity that can no longer see one.
pub(super) fn clear_dead(cx: &mut Context, queue: &Key, counters: &QueueCounters) -> Result<()> {
    let mut ended = Vec::new();
    for entity in cx.office.entities.keys() {
        let visibility = Visibility::Entities(slice::from_ref(entity));
        if counters.visible_counts(visibility).dead == 0 {
            ended.push(Cause::DeadIn(queue.clone(), entity.clone()));
        }
    }
    if counters.counts.dead == 0 {
        ended.push(Cause::Dead(queue.clone()));
    }
    cx.clear(ended)
}

fn overdue_alert(cx: &Context, queue: &Key, request: &Request) -> Alert {
    let name = cx.office.name_of(Collection::Queues, queue);
    let limit = cx.office.queues[queue].checkout_limit;

    let cause = Cause::OverdueIn(queue.clone(), request.entity.clone());
    let title = format!("A check-out in the queue {name} has passed its limit");
    let text = format!(
        "Request {} was checked out for longer than {limit}. Its worker may be stuck or gone.",
        request.id
    );
    route(Alert::new(cause, title, text), request)
}

fn death_alert(cx: &Context, queue: &Key, request: &Request) -> Alert {
    let name = cx.office.name_of(Collection::Queues, queue);
    let error = request.errors.last().map_or("", |last| &last.error);

    let cause = Cause::DeadIn(queue.clone(), request.entity.clone());
    let title = format!("A request in the queue {name} has died");
    let text = format!("Request {}: {error}", request.id);
    route(Alert::new(cause, title, text), request)
}

/// Chooses the entity that gets an alert about a request. An open request can be handled from any
/// entity, so its alert may go to another if its sender's entity has nobody to take it.
fn route(alert: Alert, request: &Request) -> Alert {
    match &request.private_to {
        Some(entity) => alert.in_entity(entity),
        None => alert.preferring(&request.entity),
    }
}
