//! A release begins when work is completed here, or when the host says that it was completed there.

use dueline_domain::{
    Entries, Id, Key, Refusal,
    office::Role,
    release::{NewRelease, Release},
    worklist::{Change, Data, Details, Event, Item},
};
use dueline_store::{history, release::releases, worklist::data};

use super::advance::advance;
use crate::{Context, Error, Result};

pub fn create(cx: &mut Context, new: &NewRelease) -> Result<Release> {
    cx.require(&[Role::Service])?;
    let created = cx.once(|cx| Ok(vec![add(cx, new)?]))?;
    super::get(cx, created[0])
}

/// All or nothing.
pub fn create_all(cx: &mut Context, new: &Entries<NewRelease>) -> Result<Vec<Id>> {
    cx.require(&[Role::Service])?;
    cx.once(|cx| {
        let (mut ids, mut refused) = (Vec::new(), Vec::new());
        for (index, new) in new
            .try_map("releases", |_, new| Ok(new))?
            .into_iter()
            .enumerate()
        {
            match add(cx, new) {
                Err(Error::Refused(refusal)) => refused.push((index, refusal)),
                added => ids.push(added?),
            }
        }
        Ok(Refusal::of_entries("releases", refused).map(|()| ids)?)
    })
}

fn add(cx: &mut Context, new: &NewRelease) -> Result<Id> {
    let orders = cx.orders(cx.entity, [new.order.as_deref()])?;
    let details = orders.fill_in(new.details(orders.received_at(new.order.as_deref(), cx.now))?);
    details.check(cx.office)?;
    new.data.as_ref().map(Data::check).transpose()?;
    if !cx.office.users.contains_key(&new.maker) {
        return Err(Refusal::invalid("maker", format!("unknown user \"{}\"", new.maker)).into());
    }
    let mut release = Release::new(cx.entity.clone(), &details, new.maker.clone(), cx.now);
    // Someone who could sign must not come by that by naming another as the maker.
    release.add_makers(cx.office.is_clerk(cx.key).then(|| cx.key.clone()));
    register(cx, &mut release)?;
    start(
        cx,
        &mut release,
        &details,
        new.data.as_ref(),
        new.releaser.as_ref(),
    )
    .map(|()| release.id)
}

/// The release that the caller begins or corrects by completing an item, if its work takes one.
pub(crate) fn of_completed(cx: &mut Context, work: &Item) -> Result<Option<Release>> {
    let mut release = match work.release {
        Some(id) => cx.release(id)?,
        None if work
            .past
            .takes_release(work.details.action.as_ref(), cx.office) =>
        {
            let mut release =
                Release::new(work.entity.clone(), &work.details, cx.key.clone(), cx.now);
            release.work = Some(work.id);
            register(cx, &mut release)?;
            release
        }
        None => return Ok(None),
    };
    release.correct(&work.details, cx.key);
    release.add_makers(makers_of(cx, work)?);

    // A lead who lowered the amount must leave both the completing and the signing to others.
    release.past = work.past.clone();
    release.add_makers(work.past.waivers().cloned());
    release.past.revoke_waivers_of(cx.key);
    if let Some(via) = &cx.actor.via {
        release.past.revoke_waivers_of(via);
    }
    Ok(Some(release))
}

/// Returns the clerks who had a hand in the work, including the caller, who is completing it.
fn makers_of(cx: &mut Context, work: &Item) -> Result<Vec<Key>> {
    let entries = history::of_item(&mut cx.tx, work.id, Id(0), usize::MAX)?;
    let alterations = entries
        .into_iter()
        .filter(|entry| entry.change.alters_the_work());
    let actors = alterations
        .map(|entry| entry.actor)
        .chain([cx.actor.clone()]);
    let users = actors.flat_map(|actor| [actor.user, actor.via]).flatten();
    Ok(users.filter(|user| cx.office.is_clerk(user)).collect())
}

/// Gives a new release its id.
pub(super) fn register(cx: &mut Context, release: &mut Release) -> Result<()> {
    let pending = || {
        Refusal::invalid("subject", "an earlier release of it is still pending")
            .in_conflict("release-pending")
    };
    release.id = releases::add(&mut cx.tx, cx.org, release)?.ok_or_else(pending)?;
    Ok(())
}

/// Starts the signing of work that has just been completed.
pub(crate) fn start_after(
    cx: &mut Context,
    release: &mut Release,
    work: &Item,
    releaser: Option<&Key>,
) -> Result<()> {
    let data = data::get(&mut cx.tx, work.id)?;
    start(cx, release, &work.details, data.as_ref(), releaser)
}

pub(super) fn start(
    cx: &mut Context,
    release: &mut Release,
    work: &Details,
    data: Option<&Data>,
    releaser: Option<&Key>,
) -> Result<()> {
    release.start_signing(cx.office, cx.now);
    let change = Change::new(Event::ReleaseStarted)
        .with("release", release.id)
        .with("levels", &release.levels);
    let change = change
        .with("makers", &release.makers)
        .with("amount", release.amount)
        .with("currency", release.currency);
    let change = change.with("highest", &release.highest);
    cx.record_in(&release.entity, release.work, &change)?;
    advance(cx, release, work, data, releaser)
}
