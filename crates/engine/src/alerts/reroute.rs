//! Reroutes the open alerts that no longer reach someone who can act on them.
//!
//! People leave and jobs move, and earlier releases gave every alert to the same team. An item
//! can't change its entity, so the alert gets a new item, and the old one is cancelled. An item
//! that someone has claimed is left alone.

use std::collections::HashMap;

use dueline_domain::{
    Key,
    alert::{Alert, Cause, run_of},
    job::Job,
    office::{Office, User},
    queue::QueueRef,
    worklist::{Item, Phase},
};
use dueline_store::{
    alerts,
    queue::counters,
    worklist::items::{self, Lock},
};

use crate::{Context, Result, queue};

pub(super) fn reroute_all(cx: &mut Context) -> Result<()> {
    let open = alerts::with_open_items(&mut cx.tx, cx.org)?;
    let mut causes: HashMap<_, _> = open
        .into_iter()
        .map(|(cause, item)| (item, cause))
        .collect();
    let items = items::live(&mut cx.tx, cx.org, causes.keys().copied(), Lock::None)?;

    for item in items.iter().filter(|item| is_untouched(item)) {
        let Some(cause) = causes.remove(&item.id) else {
            continue;
        };
        if let Cause::Dead(queue) = &cause
            && split_by_entity(cx, queue, item)?
        {
            continue;
        }
        reroute(cx, cause, item)?;
    }
    Ok(())
}

/// Earlier releases raised one alert for all of a queue's dead requests. If some of those are
/// private, this gives each entity an alert of its own, and returns true.
fn split_by_entity(cx: &mut Context, queue: &Key, item: &Item) -> Result<bool> {
    let queue_ref = QueueRef::Queue(queue.clone());
    let Some(stored) = counters::get(&mut cx.tx, cx.org, &queue_ref, Lock::None)? else {
        return Ok(false);
    };
    let has_private_dead = stored.non_private_counts().dead != stored.counts.dead;
    if !has_private_dead {
        return Ok(false);
    }

    if let Some(item) = lock_if_untouched(cx, item)? {
        cx.clear([Cause::Dead(queue.clone())])?;
        queue::raise_for_each_entity(cx, queue, &stored)?;
        cancel(cx, item, "Each entity now has an alert of its own.")?;
    }
    Ok(true)
}

fn reroute(cx: &mut Context, cause: Cause, item: &Item) -> Result<()> {
    let alert = alert_of(cause, item, cx.office);
    if reaches_someone(item, &alert, cx.office) {
        return Ok(());
    }
    let usual = cx.organisation_entity()?;
    let Some(route) = alert.route(cx.office, &usual) else {
        return Ok(());
    };
    let Some(item) = lock_if_untouched(cx, item)? else {
        return Ok(());
    };

    let successor = cx.open_alert_item(&alert, route)?;
    let reason = format!("Item {successor} takes its place, for people who can act on it.");
    cancel(cx, item, &reason)
}

fn cancel(cx: &mut Context, item: Item, reason: &str) -> Result<()> {
    cx.cancel_item(item, None, Some(reason))?;
    Ok(())
}

/// Rebuilds the alert behind an item, as it would be raised under today's settings.
fn alert_of(cause: Cause, item: &Item, office: &Office) -> Alert {
    let text = item.details.description.as_deref().unwrap_or_default();
    let alert = Alert {
        run: item.details.subject.as_ref().and_then(run_of),
        ..Alert::new(cause, &item.details.title, text)
    };

    if alert.cause.needs_admin() {
        return alert.preferring(&item.entity);
    }
    if let Cause::JobFailed(key) = &alert.cause
        && let Some(job) = office.jobs.get(key)
    {
        return place_job_alert(alert, job, &item.entity, office);
    }
    alert.in_entity(&item.entity)
}

/// Chooses the entity for the alert about a failed job. `current` is the entity of its item.
fn place_job_alert(alert: Alert, job: &Job, current: &Key, office: &Office) -> Alert {
    let home = job.entity(office);
    let needed = job.entities_to_investigate(office);
    let can_be_investigated = office.has_person_for_all(&needed);
    let may_stay = current == home || (can_be_investigated && needed.contains(current));

    let mut alert = if may_stay {
        alert.in_entity(current)
    } else {
        // The old text is about another entity, so it doesn't move with the alert.
        Alert::new(alert.cause, alert.title, "Its last run failed.").in_entity(home)
    };
    if can_be_investigated {
        alert.needs_entities = needed;
    }
    alert
}

/// Returns whether someone may do the item, and whoever may get it can act on the cause.
fn reaches_someone(item: &Item, alert: &Alert, office: &Office) -> bool {
    let is_in_wrong_entity = alert
        .entity
        .as_ref()
        .is_some_and(|entity| *entity != item.entity);
    let is_for_wrong_role = alert.cause.needs_admin() && !item.for_admins;
    if is_in_wrong_entity || is_for_wrong_role {
        return false;
    }

    let can_act = |user: &User| {
        let needed = &alert.needs_entities;
        needed.iter().all(|entity| user.entities.contains(entity))
    };
    let mut recipients = possible_recipients(item, office).peekable();
    recipients.peek().is_some() && recipients.all(can_act)
}

/// Returns the people who may get an item. One that was assigned by hand stays with its assignee.
fn possible_recipients<'a>(item: &'a Item, office: &'a Office) -> impl Iterator<Item = &'a User> {
    let named = if item.assignment.is_by_hand() {
        item.assignee.as_ref()
    } else {
        None
    };
    office
        .users
        .iter()
        .filter(move |(key, _)| named.is_none_or(|named| named == *key))
        .filter(|(key, _)| item.admits(key, office).is_ok())
        .map(|(_, user)| user)
}

/// Locks an item. Returns `None` if someone has claimed or finished it since it was read.
pub(super) fn lock_if_untouched(cx: &mut Context, item: &Item) -> Result<Option<Item>> {
    let locked = items::get(&mut cx.tx, cx.org, item.id, Lock::Wait)?;
    Ok(locked.filter(is_untouched))
}

fn is_untouched(item: &Item) -> bool {
    match item.phase() {
        Phase::Scheduled { .. } | Phase::Open | Phase::Paused | Phase::Waiting => true,
        Phase::Held { .. } | Phase::Done | Phase::Cancelled => false,
    }
}
