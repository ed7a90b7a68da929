//! Moves a release on. After each step it either gets its next item or comes to its end.

use dueline_domain::{
    Key,
    notification::{NewNotification, Topic},
    release::{Release, ReleaseState},
    worklist::{Data, Details, HistoryEvent, Item, ItemOrigin},
};
use dueline_store::{
    release::releases,
    worklist::{
        data,
        items::{self, Lock},
    },
};

use super::{follow_ups, governed};
use crate::{
    CHUNK, Context, Result,
    ledger::subject_taken,
    worklist::{Draft, Predecessor, create_next_step, store_drafts},
};

/// Stores a release that has no open item, and makes its next one unless it is finished.
///
/// The next item takes over the `details` and the `data` of the work or of the last item. It is
/// assigned to `releaser`, if one is named.
pub(super) fn advance(
    cx: &mut Context,
    release: &mut Release,
    details: &Details,
    data: Option<&Data>,
    releaser: Option<&Key>,
) -> Result<()> {
    cx.release_moved(release, details);
    if release.finished_at.is_some() {
        conclude(cx, release)?;
        return go_on_with_case(cx, release, details, data);
    }

    let orders = cx.orders(&release.entity, [details.order.as_deref()])?;
    let details = orders.fill_in(details.clone());
    let id = items::reserve_ids(&mut cx.tx, 1)?[0];
    let mut item = release.next_item(id, &details, cx.office, cx.now)?;
    if let Some(releaser) = releaser {
        item.name_assignee("releaser", releaser, cx.office)?;
        item.recompute(cx.office, cx.now);
    }

    if release.state == ReleaseState::Returned {
        let notification = NewNotification::of_item(&release.maker, Topic::Returned, &item);
        cx.notifications.push(notification);
    }

    let origin = ItemOrigin {
        release: Some(release.id),
        ..ItemOrigin::default()
    };
    let left_out = store_drafts(cx, &[Draft { item, data }], &origin)?;
    if !left_out.is_empty() {
        return Err(subject_taken().into());
    }

    release.item = Some(id);
    releases::save(&mut cx.tx, release)
}

/// Stores a finished release, and carries out or discards what was waiting for it.
fn conclude(cx: &mut Context, release: &Release) -> Result<()> {
    releases::save(&mut cx.tx, release)?;
    if release.state == ReleaseState::Released {
        let signers = release
            .signatures
            .iter()
            .map(|signature| signature.by.clone())
            .collect();
        let event = HistoryEvent::Released {
            release: release.id,
            signers,
        };
        cx.record_in(&release.entity, release.work, &event)?;
    }

    if release.state == ReleaseState::Rejected {
        cx.notifications
            .push(NewNotification::of_rejection(release));
    }

    follow_ups::create_or_discard(cx, release)?;
    if release.of_settings {
        governed::apply_or_discard(cx, release)?;
    }
    Ok(())
}

/// Creates the step that the work's outcome leads to, if the work has been released.
fn go_on_with_case(
    cx: &mut Context,
    release: &Release,
    details: &Details,
    data: Option<&Data>,
) -> Result<()> {
    let (ReleaseState::Released, Some(action)) = (release.state, &release.next_action) else {
        return Ok(());
    };
    let predecessor = Predecessor {
        item: release.work,
        release: Some(release.id),
        entity: &release.entity,
        subject: release.subject.as_ref(),
        outcome: release.outcome.as_ref(),
        details,
        past: &release.past,
        data,
    };
    create_next_step(cx, &predecessor, action)
}

/// Ends the release of an item that has just been cancelled or has ended unsigned, if it has one.
pub(crate) fn cancel(cx: &mut Context, item: &Item, reason: Option<&str>) -> Result<()> {
    let Some(id) = item.release else {
        return Ok(());
    };
    let mut release = cx.release(id)?;
    release.end(ReleaseState::Cancelled, reason, cx.now);

    // The maker is told of it, unless they cancelled it themselves.
    release.unacknowledged = release.maker != *cx.key;
    conclude(cx, &release)
}

/// Resumes a batch of the releases that were waiting for an exchange rate that has now come.
/// Returns whether there may be more.
pub(crate) fn resume(cx: &mut Context) -> Result<bool> {
    let organisation = &cx.office.organisation;
    let rated_currencies = organisation
        .rates
        .keys()
        .copied()
        .chain([organisation.currency]);
    let waiting_items = releases::waiting_for(&mut cx.tx, cx.org, rated_currencies, CHUNK)?;
    let may_be_more = waiting_items.len() == CHUNK;

    for item in items::live(&mut cx.tx, cx.org, waiting_items, Lock::Wait)? {
        resume_one(cx, item)?;
    }
    Ok(may_be_more)
}

/// Fixes the levels of the release that a locked item is waiting in.
fn resume_one(cx: &mut Context, item: Item) -> Result<()> {
    let Some(id) = item.release else {
        return Ok(());
    };
    let mut release = cx.release(id)?;
    if release.state != ReleaseState::WaitingForRate {
        // Another transaction resumed or cancelled it before the item was locked.
        return Ok(());
    }

    release.start_signing(cx.office, cx.now);
    let item = cx.change(item, |item, cx| {
        Ok(item.resume_signing(&release, cx.office, cx.now))
    })?;

    cx.release_moved(&release, &item.details);
    if release.finished_at.is_none() {
        return releases::save(&mut cx.tx, &release);
    }

    conclude(cx, &release)?;
    let data = data::get(&mut cx.tx, item.id)?;
    go_on_with_case(cx, &release, &item.details_to_pass_on(), data.as_ref())
}
