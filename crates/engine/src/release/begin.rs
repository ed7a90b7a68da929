//! Starts a release. One begins when a clerk completes work in Dueline, or when the host
//! application says that work was completed there.

use dueline_domain::{
    Entries, Id, Key, Refusal,
    case::FieldValues,
    office::Role,
    release::{NewRelease, PastValues, Release},
    worklist::{Data, Details, HistoryEvent, Item},
};
use dueline_store::{
    history::{self, Actor},
    release::releases,
    worklist::data,
};

use super::{advance::advance, inherited_past};
use crate::{Context, Error, Result};

/// Starts the release of work that was done in the host. A call that repeats an idempotency key
/// returns the release that the first call created.
pub fn create(cx: &mut Context, new: &NewRelease) -> Result<Release> {
    cx.require(&[Role::Service])?;
    let ids = cx.once(|cx| Ok(vec![add_one(cx, new)?]))?;
    super::get(cx, ids[0])
}

/// Starts several releases: all of them, or none if any is refused.
pub fn create_all(cx: &mut Context, new: &Entries<NewRelease>) -> Result<Vec<Id>> {
    cx.require(&[Role::Service])?;
    cx.once(|cx| add_all(cx, new))
}

fn add_all(cx: &mut Context, new: &Entries<NewRelease>) -> Result<Vec<Id>> {
    // This refuses the entries that could not be parsed.
    let entries = new.try_map("releases", |_, entry| Ok(entry))?;

    let mut ids = Vec::new();
    let mut refused = Vec::new();
    for (position, entry) in entries.into_iter().enumerate() {
        match add_one(cx, entry) {
            Ok(id) => ids.push(id),
            Err(Error::Refused(refusal)) => refused.push((position, refusal)),
            Err(error) => return Err(error),
        }
    }
    Refusal::of_entries("releases", refused)?;
    Ok(ids)
}

fn add_one(cx: &mut Context, new: &NewRelease) -> Result<Id> {
    let orders = cx.orders(cx.entity, [new.order.as_deref()])?;
    let received_at = orders.received_at(new.order.as_deref(), cx.now);
    let mut details = orders.fill_in(new.details(received_at)?);

    details.check(cx.office)?;
    details.accept_fields(&FieldValues::new(), cx.office)?;
    if let Some(data) = &new.data {
        data.check()?;
    }
    if !cx.office.users.contains_key(&new.maker) {
        return Err(Refusal::invalid("maker", format!("unknown user \"{}\"", new.maker)).into());
    }

    let mut release = Release::new(cx.entity.clone(), &details, new.maker.clone(), cx.now);
    let mut past = inherited_past(cx, cx.entity, &details)?;
    let action = cx.office.action(details.action.as_ref());
    if action.is_some_and(|action| !action.outcomes.is_empty()) {
        // A correction's outcome may lead to a further step.
        past.add_authors([new.maker.clone()]);
    }
    set_past(cx, &mut release, &past);
    if cx.office.is_clerk(cx.key) {
        // A caller who can sign must not get to sign their own work by naming another as its maker.
        release.add_makers([cx.key.clone()]);
    }
    insert(cx, &mut release)?;
    start(
        cx,
        &mut release,
        &details,
        new.data.as_ref(),
        new.releaser.as_ref(),
    )?;
    Ok(release.id)
}

/// Returns the release that the caller begins or corrects by completing an item, or `None` if the
/// work takes no signatures. Once the item is completed, [`start_after`] must follow.
pub(crate) fn of_completed(cx: &mut Context, work: &Item) -> Result<Option<Release>> {
    let mut release = if let Some(id) = work.release {
        // The item is the correction of a returned release.
        cx.release(id)?
    } else if work
        .past
        .takes_release(work.details.action.as_ref(), cx.office)
    {
        let mut release = Release::new(work.entity.clone(), &work.details, cx.key.clone(), cx.now);
        release.work = Some(work.id);
        insert(cx, &mut release)?;
        release
    } else {
        return Ok(None);
    };
    release.correct(&work.details, cx.key);
    release.add_makers(makers_of(cx, work)?);
    set_past(cx, &mut release, &work.past);
    Ok(Some(release))
}

/// Gives a release the past values of the work that the caller is completing. A lead who lowered
/// the amount must leave both the completing and the signing to others.
fn set_past(cx: &Context, release: &mut Release, past: &PastValues) {
    release.past = past.clone();
    release.add_makers(past.waivers().chain(past.authors()).cloned());
    revoke_callers_waivers(cx, &mut release.past);
}

/// Makes the amounts that the caller has waived count again, because they are completing the work.
pub(crate) fn revoke_callers_waivers(cx: &Context, past: &mut PastValues) {
    past.revoke_waivers_of(cx.key);
    if let Some(via) = &cx.actor.via {
        past.revoke_waivers_of(via);
    }
}

/// Returns the clerks who had a hand in the work, including the caller, who is completing it.
fn makers_of(cx: &mut Context, work: &Item) -> Result<Vec<Key>> {
    let mut makers = clerks_who(cx, work, HistoryEvent::alters_the_work)?;
    makers.extend(clerks_among(cx, cx.actor.clone()));
    Ok(makers)
}

/// Returns the clerks who did something of one sort to an item. An entry that can't be read counts,
/// so that damaged history lets nobody sign their own work.
pub(crate) fn clerks_who(
    cx: &mut Context,
    item: &Item,
    did_it: fn(&HistoryEvent) -> bool,
) -> Result<Vec<Key>> {
    let mut clerks = Vec::new();
    for entry in history::of_item(&mut cx.tx, item.id, Id::BEFORE_FIRST, usize::MAX)? {
        if entry.change.typed().as_ref().is_none_or(did_it) {
            clerks.extend(clerks_among(cx, entry.actor));
        }
    }
    Ok(clerks)
}

/// Returns the actor if they are a clerk. A clerk who acted in another's name counts as well.
fn clerks_among(cx: &Context, actor: Actor) -> Vec<Key> {
    let users = [actor.user, actor.via].into_iter().flatten();
    users.filter(|user| cx.office.is_clerk(user)).collect()
}

/// Stores a new release, and sets its id.
pub(super) fn insert(cx: &mut Context, release: &mut Release) -> Result<()> {
    let Some(id) = releases::add(&mut cx.tx, cx.org, release)? else {
        let refusal = Refusal::invalid("subject", "an earlier release of it is still pending");
        return Err(refusal.in_conflict("release-pending").into());
    };
    release.id = id;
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
    let details = work.details_to_pass_on();
    start(cx, release, &details, data.as_ref(), releaser)
}

/// Starts a round of signing: fixes the levels, records that, and makes the first signature's item.
pub(super) fn start(
    cx: &mut Context,
    release: &mut Release,
    work: &Details,
    data: Option<&Data>,
    releaser: Option<&Key>,
) -> Result<()> {
    release.start_signing(cx.office, cx.now);

    let event = HistoryEvent::ReleaseStarted {
        release: release.id,
        levels: release.levels.clone(),
        makers: release.makers.clone(),
        amount: release.amount,
        currency: release.currency,
        highest: release.highest.clone(),
    };
    cx.record_in(&release.entity, release.work, &event)?;

    advance(cx, release, work, data, releaser)
}
