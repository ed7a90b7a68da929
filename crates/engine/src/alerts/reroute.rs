//! Passes on the open alerts that no longer reach someone who can act on them.
//!
//! People leave and jobs move, and earlier releases gave every alert to the same team. An item can't change its entity,
//! so the alert gets a new item, and the old one is cancelled. An item that someone has in hand is left alone.

use std::collections::HashMap;

use dueline_domain::{
    Key,
    alert::{Alert, Cause},
    office::Office,
    queue::QueueRef,
    worklist::Item,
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

    for item in items.iter().filter(|item| item.hold.is_none()) {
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

/// Earlier releases raised one alert for all of a queue's dead requests. If some of those are private, this gives each
/// entity its own, and returns true.
fn split_by_entity(cx: &mut Context, queue: &Key, item: &Item) -> Result<bool> {
    let line = QueueRef::Queue(queue.clone());
    let Some(stored) = counters::get(&mut cx.tx, cx.org, &line, Lock::None)? else {
        return Ok(false);
    };
    if stored.open_counts().dead == stored.counts.dead {
        return Ok(false);
    }
    if let Some(item) = lock_if_untouched(cx, item)? {
        cx.clear([Cause::Dead(queue.clone())])?;
        queue::raise_for_each_entity(cx, queue, &stored)?;
        cx.change(item, |item, cx| {
            item.cancel(
                None,
                Some("Each entity now has an alert of its own."),
                cx.now,
            )
        })?;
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
    cx.change(item, |item, cx| item.cancel(None, Some(&reason), cx.now))?;
    Ok(())
}

/// Rebuilds the alert behind an item, as it would be raised under today's settings.
fn alert_of(cause: Cause, item: &Item, office: &Office) -> Alert {
    let title = &item.details.title;
    let alert = Alert::new(
        cause.clone(),
        title,
        item.details.description.as_deref().unwrap_or_default(),
    );
    if cause.needs_admin() {
        return alert.preferring(&item.entity);
    }
    let Cause::JobFailed(key) = &cause else {
        return alert.in_entity(&item.entity);
    };
    let Some(job) = office.jobs.get(key) else {
        return alert.in_entity(&item.entity);
    };

    let home = job.entity(office);
    let mut needed = job.entities(office);
    needed.push(home.clone());
    let can_be_looked_into = office.has_person_for_all(&needed);
    let may_stay = item.entity == *home || (can_be_looked_into && needed.contains(&item.entity));

    // The old text is about another entity, so it doesn't move with the alert.
    let alert = if may_stay {
        alert.in_entity(&item.entity)
    } else {
        Alert::new(cause.clone(), title, "Its last run failed.").in_entity(home)
    };
    if can_be_looked_into {
        Alert {
            needs_entities: needed,
            ..alert
        }
    } else {
        alert
    }
}

/// Returns whether someone may do the item, and whoever may get it can act on the cause.
fn reaches_someone(item: &Item, alert: &Alert, office: &Office) -> bool {
    let is_in_wrong_entity = alert
        .entity
        .as_ref()
        .is_some_and(|entity| *entity != item.entity);
    if is_in_wrong_entity || (alert.cause.needs_admin() && !item.for_admins) {
        return false;
    }
    let named = item
        .assignee
        .as_ref()
        .filter(|_| item.assignment.is_by_hand());
    let candidates = office
        .users
        .iter()
        .filter(|(key, _)| named.is_none_or(|named| named == *key));
    let mut people = candidates
        .filter(|(key, _)| item.admits(key, office).is_ok())
        .peekable();
    if people.peek().is_none() {
        return false;
    }
    alert.needs_entities.is_empty()
        || people.all(|(_, user)| {
            alert
                .needs_entities
                .iter()
                .all(|entity| user.entities.contains(entity))
        })
}

/// Returns `None` if someone has claimed or finished the item since it was read.
fn lock_if_untouched(cx: &mut Context, item: &Item) -> Result<Option<Item>> {
    let locked = items::get(&mut cx.tx, cx.org, item.id, Lock::Wait)?;
    Ok(locked.filter(|item| item.finish.is_none() && item.hold.is_none()))
}
