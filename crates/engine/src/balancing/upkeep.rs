//! Upkeep is the first half of a balancer run. It brings the items up to date with the settings
//! and the time, so that dealing starts from true ranks and tallies.
//!
//! Each step works on one chunk of items, and is repeated until it has no more to do. Other
//! callers can so get at the database in between.

use std::collections::HashSet;

use dueline_domain::{
    Id,
    balancing::{Cause, Counts},
    office::Absence,
    report::Results,
    worklist::{Event, Item},
};
use dueline_store::{
    Access, Tx,
    access::credentials,
    balancing::tallies,
    learning, notifications,
    office::organisations,
    release::releases,
    report,
    worklist::{
        archive,
        items::{self, Lock},
        orders,
    },
};

use super::take_back;
use crate::{
    CHUNK, Context, Engine, Result, alerts, ledger::Edit, release, runtime::OrganisationGuard,
};

/// A step does one chunk of its work, adds that to the counts, and returns whether there may be
/// more.
type Step = fn(&mut Context, &mut Counts) -> Result<bool>;

impl Engine {
    /// Runs all steps of upkeep for an organisation, and returns what they did.
    pub(super) async fn upkeep(&self, org: Id) -> Result<Counts> {
        let mut counts = self.sweep(org).await?;

        let steps: [Step; 5] = [
            review_alerts,
            review_due_items,
            free_expired_holds,
            archive_finished,
            purge_old,
        ];
        for step in steps {
            let done = self.run_to_end(org, step).await?;
            counts.merge(&done);
        }

        let taken_back = self.take_back(org).await?;
        counts.merge(&taken_back);
        Ok(counts)
    }

    /// Takes items back from the people who can't do them. They are found on a snapshot, so a run
    /// that finds none writes nothing.
    async fn take_back(&self, org: Id) -> Result<Counts> {
        let found = self.as_system(Access::Read, org, take_back::find).await?;

        let mut total = Counts::default();
        for chunk in found.chunks(CHUNK) {
            let ids = chunk.to_vec();
            let store_chunk = move |cx: &mut Context| {
                let mut counts = Counts::default();
                let edits = take_back::edits(cx, &ids, Lock::Wait)?;
                save(cx, edits, &mut counts)?;
                Ok(counts)
            };
            let counts = self.as_system(Access::Write, org, store_chunk).await?;
            total.merge(&counts);
        }
        Ok(total)
    }

    /// Brings items and releases in line with the settings, if a change of the settings has asked
    /// for that. It waits for any sweep that this node has under way.
    pub(super) async fn sweep(&self, org: Id) -> Result<Counts> {
        let guard = self.node.sweeps.lock(org).await;
        self.sweep_under(guard, org).await
    }

    /// Does the same for a caller who has the organisation's lock on sweeps.
    pub(crate) async fn sweep_under(&self, _guard: OrganisationGuard, org: Id) -> Result<Counts> {
        let counts = self.run_to_end(org, sweep_items).await?;
        self.run_to_end(org, resume_releases).await?;
        Ok(counts)
    }

    /// Removes empty tallies, and then unused lanes, once there are many of them.
    pub(super) async fn remove_empty_tallies(&self, org: Id) -> Result<()> {
        let look = move |tx: &mut Tx| tallies::many_are_empty(tx, org);
        if !self.database.run(Access::Read, look).await? {
            return Ok(());
        }
        let remove = move |tx: &mut Tx| tallies::remove_empty(tx, org);
        self.database.run(Access::Write, remove).await?;

        let look = move |tx: &mut Tx| tallies::many_lanes_are_unused(tx, org);
        if self.database.run(Access::Read, look).await? {
            let remove = move |tx: &mut Tx| tallies::remove_unused_lanes(tx, org);
            self.database.run(Access::WriteAloneIn(org), remove).await?;
        }
        Ok(())
    }

    /// Repeats a step until it has no more to do, in as many transactions as that takes.
    async fn run_to_end(&self, org: Id, step: Step) -> Result<Counts> {
        let mut total = Counts::default();
        loop {
            let (counts, has_more) = self
                .as_system(Access::Write, org, move |cx: &mut Context| {
                    let mut counts = Counts::default();
                    let has_more = cx.in_chunks(|cx| step(cx, &mut counts))?;
                    Ok((counts, has_more))
                })
                .await?;

            total.merge(&counts);
            if !has_more {
                return Ok(total);
            }
        }
    }
}

/// Recomputes the next chunk of items under the present settings. The sweep's position is kept in
/// the database, and there is none unless a sweep is under way.
fn sweep_items(cx: &mut Context, counts: &mut Counts) -> Result<bool> {
    let Some(after) = organisations::sweep_position(&mut cx.tx, cx.org)? else {
        return Ok(false);
    };

    let scope = organisations::sweep_scope(&mut cx.tx, cx.org)?;
    let items = items::next_to_sweep(&mut cx.tx, cx.org, &scope, after, CHUNK)?;
    let next_position = items.last().map(|last| last.id);
    recompute_and_save(cx, items, counts)?;

    organisations::set_sweep_position(&mut cx.tx, cx.org, next_position)?;
    Ok(next_position.is_some())
}

fn resume_releases(cx: &mut Context, _: &mut Counts) -> Result<bool> {
    release::resume(cx)
}

fn review_alerts(cx: &mut Context, _: &mut Counts) -> Result<bool> {
    alerts::review_settings(cx)?;
    Ok(false)
}

/// Opens the scheduled items and resumes the waiting ones whose time has come, and ranks anew those
/// that time has moved.
fn review_due_items(cx: &mut Context, counts: &mut Counts) -> Result<bool> {
    let items = items::due_for_review(&mut cx.tx, cx.org, cx.now, CHUNK, Lock::Skip)?;
    let has_more = items.len() == CHUNK;
    recompute_and_save(cx, items, counts)?;
    Ok(has_more)
}

fn free_expired_holds(cx: &mut Context, counts: &mut Counts) -> Result<bool> {
    let expired = find_expired_holds(cx, CHUNK)?;
    let locked = items::live(
        &mut cx.tx,
        cx.org,
        expired.iter().map(|item| item.id),
        Lock::Wait,
    )?;

    let mut edits = Vec::new();
    for item in locked {
        // A heartbeat may have come between the first read and the lock.
        let hold_is_unchanged = expired
            .iter()
            .any(|seen| seen.id == item.id && seen.hold == item.hold);
        if hold_is_unchanged {
            edits.push(free_hold(cx, item)?);
        }
    }

    save(cx, edits, counts)?;
    Ok(expired.len() == CHUNK)
}

/// Returns up to `limit` held items whose holds should be freed. It doesn't lock them.
pub(super) fn find_expired_holds(cx: &mut Context, limit: usize) -> Result<Vec<Item>> {
    let mut expired = Vec::new();
    let mut after = Id::BEFORE_FIRST;
    let absences = cx.absences()?;

    while expired.len() < limit {
        let held = items::held(&mut cx.tx, cx.org, after, CHUNK)?;
        let Some(last) = held.last() else { break };
        after = last.id;

        let valid_credentials = valid_credentials(cx, &held)?;
        expired.extend(
            held.into_iter()
                .filter(|item| !hold_is_live(cx, item, &valid_credentials, &absences)),
        );
    }

    expired.truncate(limit);
    Ok(expired)
}

/// Returns the sign-ins and tokens that hold these items, and that are still valid.
fn valid_credentials(cx: &mut Context, held: &[Item]) -> Result<HashSet<Id>> {
    let used: HashSet<_> = held
        .iter()
        .filter_map(|item| item.hold.as_ref())
        .map(|hold| hold.credential)
        .collect();

    let credentials = credentials::get_all(&mut cx.tx, cx.org, used)?;
    let valid = credentials
        .into_iter()
        .filter(|credential| credential.is_valid(cx.now));
    Ok(valid.map(|credential| credential.id).collect())
}

/// Returns whether an item's hold may stay. It may not if the sign-in or token has ended, if the
/// holder is no longer eligible or has gone absent, or if they have sent no heartbeat for too long.
fn hold_is_live(
    cx: &Context,
    item: &Item,
    valid_credentials: &HashSet<Id>,
    absences: &[Absence],
) -> bool {
    let Some(hold) = &item.hold else {
        return false;
    };

    // Someone who claims an item during their absence is evidently at work.
    let has_gone_absent = absences.iter().any(|absence| {
        absence.user == hold.holder
            && absence.is_current(cx.office, cx.now)
            && hold.held_at < absence.period(cx.office).start
    });

    valid_credentials.contains(&hold.credential)
        && item.admits(&hold.holder, cx.office).is_ok()
        && !has_gone_absent
        && !item.hold_timed_out(cx.office, cx.now)
}

/// Returns the edit that ends an item's hold as expired. It doesn't store it.
pub(super) fn free_hold(cx: &Context, item: Item) -> Result<Edit> {
    let mut edit = cx.edit(item);
    let change = edit.item.expire_hold(cx.now)?;
    edit.changes.push(change);
    edit.item.recompute(cx.office, cx.now);
    if edit.item.exceeds_assignees_limit_within_band(cx.office) {
        take_back::take_back(cx, &mut edit, Cause::Ineligible);
    }
    Ok(edit)
}

/// Moves finished items out of the live table, and adds them to the reports' daily sums and to
/// what is learned.
fn archive_finished(cx: &mut Context, counts: &mut Counts) -> Result<bool> {
    let items = archive::waiting(&mut cx.tx, cx.org, CHUNK, Lock::Skip)?;
    archive::move_out(&mut cx.tx, &items)?;
    learning::add(&mut cx.tx, cx.org, cx.office, &items)?;
    notifications::settle(&mut cx.tx, &items)?;

    let results = Results::of_finished(&items, cx.office);
    report::add(&mut cx.tx, cx.org, &results)?;

    for item in &items {
        counts.of(&item.entity).archived += 1;
    }
    Ok(items.len() == CHUNK)
}

/// Deletes the finished items, releases and orders that are older than the retention, if any is
/// set.
fn purge_old(cx: &mut Context, counts: &mut Counts) -> Result<bool> {
    let Some(retention) = cx.office.balancing.retention else {
        return Ok(false);
    };
    let before = cx.now - retention.signed();

    let entity_of_each_item = archive::purge_as_of(&mut cx.tx, cx.org, cx.now, before, CHUNK)?;
    for entity in &entity_of_each_item {
        counts.of(entity).purged += 1;
    }
    let releases_purged = releases::purge(&mut cx.tx, cx.org, before, CHUNK)?;
    let orders_purged = orders::purge(&mut cx.tx, cx.org, before, CHUNK)?;

    Ok(entity_of_each_item.len() == CHUNK || releases_purged > 0 || orders_purged > 0)
}

/// Stores locked items as the settings and the time now have them.
fn recompute_and_save(cx: &mut Context, items: Vec<Item>, counts: &mut Counts) -> Result<()> {
    let edits = items
        .into_iter()
        .map(|item| take_back::review(cx, item))
        .collect();
    save(cx, edits, counts)
}

fn save(cx: &mut Context, mut edits: Vec<Edit>, counts: &mut Counts) -> Result<()> {
    for edit in &edits {
        count_edit(edit, counts);
    }
    cx.save(&mut edits)
}

/// Adds what an edit did to the counts of its item's entity.
pub(super) fn count_edit(edit: &Edit, counts: &mut Counts) {
    let done = counts.of(&edit.item.entity);
    let has_event = |event| edit.changes.iter().any(|change| change.event == event);

    if has_event(Event::Opened) {
        done.opened += 1;
    }
    if has_event(Event::HoldExpired) {
        done.holds_freed += 1;
    }
    if has_event(Event::Dealt) {
        done.moved += 1;
    }
    if has_event(Event::DeadlineChanged) {
        done.deadlines_recomputed += 1;
    }
    if edit.old.standing.rank != edit.item.standing.rank {
        done.reranked += 1;
    }
}
