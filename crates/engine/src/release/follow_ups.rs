//! The follow-ups of work that takes signatures.
//!
//! A clerk who completes an item can name further items that are to be created. If the work must be
//! signed, those are checked at once, but become items only when it is released.

use std::collections::HashSet;

use dueline_domain::{
    Entries, Id, Key, Refusal,
    case::FieldValues,
    release::{Release, ReleaseState},
    worklist::{Item, ItemOrigin, NewItem},
};
use dueline_store::{
    release::follow_ups,
    worklist::items::{self, Lock},
};

use crate::{
    Context, Result,
    ledger::subject_taken,
    worklist::{Draft, Orders, store_drafts},
};

/// Checks follow-ups as if they were created now, and stores them with the release.
pub(crate) fn defer_follow_ups(
    cx: &mut Context,
    release: &Release,
    new: &Entries<NewItem>,
) -> Result<()> {
    let orders = cx.orders(
        &release.entity,
        new.readable().map(|entry| entry.order.as_deref()),
    )?;
    let checked = new.try_map("follow_ups", |_, entry| {
        Draft::new(Id::UNSAVED, entry, &orders, cx.office, cx.now)?;
        Ok(entry)
    })?;

    check_subjects_are_free(cx, &release.entity, &checked)?;
    follow_ups::add(&mut cx.tx, release.id, &checked)
}

/// Refuses each follow-up whose subject an unfinished item or an earlier entry has.
fn check_subjects_are_free(cx: &mut Context, entity: &Key, entries: &[&NewItem]) -> Result<()> {
    let mut seen = HashSet::new();
    let mut refused = Vec::new();
    for (position, entry) in entries.iter().enumerate() {
        let Some(subject) = &entry.subject else {
            continue;
        };
        let is_repeated = !seen.insert(subject);
        if is_repeated
            || items::with_subject(&mut cx.tx, cx.org, entity, subject, Lock::None)?.is_some()
        {
            refused.push((position, subject_taken()));
        }
    }
    Ok(Refusal::of_entries("follow_ups", refused)?)
}

/// Creates the follow-ups of a release that was signed, or discards those of one that failed.
///
/// What has changed since they were checked must neither block the last signature nor lose them. So
/// a follow-up goes without its assignee if they are no longer eligible, without its team if that
/// is gone, and without its subject if another item has taken that.
pub(super) fn create_or_discard(cx: &mut Context, release: &Release) -> Result<()> {
    let deferred = follow_ups::take(&mut cx.tx, release.id)?;
    if deferred.is_empty() || release.state != ReleaseState::Released {
        return Ok(());
    }

    let orders = cx.orders(
        &release.entity,
        deferred.iter().map(|new| new.order.as_deref()),
    )?;
    let ids = items::reserve_ids(&mut cx.tx, deferred.len())?;
    let mut drafts = Vec::new();
    for (id, new) in ids.into_iter().zip(&deferred) {
        let mut draft = lenient_draft(cx, id, new, &orders)?;
        draft.inherit_past(cx)?;
        drafts.push(draft);
    }

    let origin = ItemOrigin {
        follows: release.work,
        release: Some(release.id),
        ..ItemOrigin::default()
    };
    let left_out = store_drafts(cx, &drafts, &origin)?;

    for position in left_out {
        let draft = &mut drafts[position];
        let origin = ItemOrigin {
            subject_taken: draft.item.details.subject.take(),
            ..origin.clone()
        };
        store_drafts(cx, std::slice::from_ref(draft), &origin)?;
    }
    Ok(())
}

/// Makes a follow-up's item, leaving out a team or an assignee that it can no longer have.
fn lenient_draft<'a>(cx: &Context, id: Id, new: &'a NewItem, orders: &Orders) -> Result<Draft<'a>> {
    let mut details = orders.details(new, cx.now);
    if let Some(team) = &details.team
        && !cx.office.teams.contains_key(team)
    {
        details.team = None;
    }

    // If the fields have changed since the values were checked, those are kept as they were given.
    let mut accepted = details.clone();
    if accepted
        .accept_fields(&FieldValues::new(), cx.office)
        .is_ok()
    {
        details = accepted;
    }

    let mut item = Item::new(id, orders.entity.clone(), details, cx.office, cx.now)?;
    if let Some(assignee) = &new.assignee {
        let is_assigned = item.name_assignee("assignee", assignee, cx.office).is_ok();
        if is_assigned {
            item.recompute(cx.office, cx.now);
        }
    }
    Ok(Draft {
        item,
        data: new.data.as_ref(),
    })
}
