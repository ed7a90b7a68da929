//! Follow-ups of work that takes signatures. They are checked with the work, and become items only when it is released.

use std::collections::HashSet;

use dueline_domain::{
    Entries, Id, Refusal,
    release::{Release, ReleaseState},
    worklist::{Change, Event, Item, NewItem},
};
use dueline_store::{
    release::follow_ups,
    worklist::items::{self, Lock},
};

use crate::{
    Context, Result,
    ledger::subject_taken,
    worklist::{Draft, store_drafts},
};

pub(crate) fn hold_back(cx: &mut Context, release: &Release, new: &Entries<NewItem>) -> Result<()> {
    let orders = cx.orders(
        &release.entity,
        new.readable().map(|new| new.order.as_deref()),
    )?;
    let checked = new.try_map("follow_ups", |_, new| {
        Draft::new(Id(0), new, &orders, cx.office, cx.now).map(|_| new)
    })?;
    let (mut seen, mut taken) = (HashSet::new(), Vec::new());
    for (index, subject) in checked
        .iter()
        .enumerate()
        .filter_map(|(index, new)| Some((index, new.subject.as_ref()?)))
    {
        if !seen.insert(subject)
            || items::with_subject(&mut cx.tx, cx.org, &release.entity, subject, Lock::None)?
                .is_some()
        {
            taken.push((index, subject_taken()));
        }
    }
    Refusal::of_entries("follow_ups", taken)?;
    follow_ups::add(&mut cx.tx, release.id, &checked)
}

/// Creates those of a release that is through, and drops those of one that has failed.
///
/// What has changed since they were checked must neither block the last signature nor lose them. So one goes without its
/// assignee if they are no longer eligible, without a team that is gone, and without
/// its subject if another item has taken that.
pub(super) fn settle(cx: &mut Context, release: &Release) -> Result<()> {
    let new = follow_ups::take(&mut cx.tx, release.id)?;
    if new.is_empty() || release.state != ReleaseState::Released {
        return Ok(());
    }
    let orders = cx.orders(&release.entity, new.iter().map(|new| new.order.as_deref()))?;
    let mut drafts = Vec::new();
    for (id, new) in items::draw_ids(&mut cx.tx, new.len())?
        .into_iter()
        .zip(&new)
    {
        let mut details = orders.details(new, cx.now);
        details
            .team
            .take_if(|team| !cx.office.teams.contains_key(team));
        let mut item = Item::new(id, release.entity.clone(), details, cx.office, cx.now)?;
        if new
            .assignee
            .as_ref()
            .is_some_and(|assignee| item.name_assignee("assignee", assignee, cx.office).is_ok())
        {
            item.recompute(cx.office, cx.now);
        }
        drafts.push(Draft {
            item,
            data: new.data.as_ref(),
        });
    }
    let created = Change::new(Event::Created)
        .with("follows", release.work)
        .with("release", release.id);
    for index in store_drafts(cx, &drafts, &created)? {
        let subject = drafts[index].item.details.subject.take();
        store_drafts(
            cx,
            &drafts[index..=index],
            &created.clone().with("subject_taken", subject),
        )?;
    }
    Ok(())
}
