//! After each step, a release gets its next item or comes to its end.

use dueline_domain::{
    Key,
    release::{Release, ReleaseState},
    worklist::{Change, Data, Details, Event, Item},
};
use dueline_store::{
    release::releases,
    worklist::items::{self, Lock},
};

use super::{follow_ups, governed};
use crate::{
    CHUNK, Context, Result,
    ledger::subject_taken,
    worklist::{Draft, store_drafts},
};

/// Stores a release whose last item has ended. The next one is made from that one's details and data.
pub(super) fn advance(
    cx: &mut Context,
    release: &mut Release,
    before: &Details,
    data: Option<&Data>,
    releaser: Option<&Key>,
) -> Result<()> {
    cx.release_moved(release, before);
    if release.finished_at.is_some() {
        return conclude(cx, release);
    }
    let before = cx
        .orders(&release.entity, [before.order.as_deref()])?
        .fill_in(before.clone());
    let mut item = release.next_item(
        items::draw_ids(&mut cx.tx, 1)?[0],
        &before,
        cx.office,
        cx.now,
    )?;
    if let Some(releaser) = releaser {
        item.name_assignee("releaser", releaser, cx.office)?;
        item.recompute(cx.office, cx.now);
    }
    release.item = Some(item.id);
    if !store_drafts(
        cx,
        &[Draft { item, data }],
        &Change::new(Event::Created).with("release", release.id),
    )?
    .is_empty()
    {
        return Err(subject_taken().into());
    }
    releases::save(&mut cx.tx, release)
}

fn conclude(cx: &mut Context, release: &Release) -> Result<()> {
    releases::save(&mut cx.tx, release)?;
    if release.state == ReleaseState::Released {
        let signers: Vec<_> = release
            .signatures
            .iter()
            .map(|signature| &signature.by)
            .collect();
        let change = Change::new(Event::Released)
            .with("release", release.id)
            .with("signers", signers);
        cx.record_in(&release.entity, release.work, &change)?;
    }
    follow_ups::settle(cx, release)?;
    if release.of_settings {
        governed::settle(cx, release)
    } else {
        Ok(())
    }
}

/// Ends the release of an item that has just been cancelled, if it has one.
pub(crate) fn cancel(cx: &mut Context, item: &Item, reason: Option<&str>) -> Result<()> {
    let Some(id) = item.release else {
        return Ok(());
    };
    let mut release = cx.release(id)?;
    release.end(ReleaseState::Cancelled, reason, cx.now);
    release.unacknowledged = release.maker != *cx.key;
    conclude(cx, &release)
}

/// Fixes the levels of some releases whose rate has come, and says whether there may be more.
pub(crate) fn resume(cx: &mut Context) -> Result<bool> {
    let organisation = &cx.office.organisation;
    let currencies = organisation
        .rates
        .keys()
        .copied()
        .chain([organisation.currency]);
    let waiting = releases::waiting_for(&mut cx.tx, cx.org, currencies, CHUNK)?;
    let more = waiting.len() == CHUNK;
    for item in items::live(&mut cx.tx, cx.org, waiting, Lock::Wait)? {
        let Some(id) = item.release else { continue };
        let mut release = cx.release(id)?;
        if release.state != ReleaseState::WaitingForRate {
            continue;
        }
        release.start_signing(cx.office, cx.now);
        let item = cx.change(item, |item, cx| {
            Ok(item
                .resume(release.slot(cx.office), cx.now)
                .with("levels", &release.levels))
        })?;
        cx.release_moved(&release, &item.details);
        match release.finished_at {
            Some(_) => conclude(cx, &release)?,
            None => releases::save(&mut cx.tx, &release)?,
        }
    }
    Ok(more)
}
