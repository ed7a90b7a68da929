//! What the manager does before it deals. Each step takes one chunk, and says whether there is more.

use std::collections::HashSet;

use dueline_domain::{
    Id,
    balancing::Counts,
    report::Results,
    worklist::{Event, Item},
};
use dueline_store::{
    Access,
    access::credentials,
    office::organisations,
    release::releases,
    worklist::{
        archive,
        items::{self, Lock},
        orders,
    },
};

use crate::{CHUNK, Context, Engine, Result, ledger::Edit, release};

type Step = fn(&mut Context, &mut Counts) -> Result<bool>;

impl Engine {
    pub(super) async fn keep_up(&self, org: Id) -> Result<Counts> {
        let mut counts = self.sweep(org).await?;
        for step in [alerts, review, free_holds, archive, purge] {
            counts.merge(&self.repeat(org, step).await?);
        }
        Ok(counts)
    }

    /// Brings every item and release in line with the settings, if a change of theirs has asked for that.
    pub(crate) async fn sweep(&self, org: Id) -> Result<Counts> {
        let counts = self.repeat(org, sweep).await?;
        self.repeat(org, |cx, _| release::resume(cx)).await.map(|_| counts)
    }

    async fn repeat(&self, org: Id, step: Step) -> Result<Counts> {
        let mut total = Counts::default();
        loop {
            let chunk = move |cx: &mut Context| {
                let mut counts = Counts::default();
                cx.in_chunks(|cx| step(cx, &mut counts)).map(|more| (counts, more))
            };
            let (counts, more) = self.as_system(Access::Write, org, chunk).await?;
            total.merge(&counts);
            if !more {
                return Ok(total);
            }
        }
    }
}

fn sweep(cx: &mut Context, counts: &mut Counts) -> Result<bool> {
    let Some(after) = organisations::sweep_position(&mut cx.tx, cx.org)? else { return Ok(false) };
    let items = items::following(&mut cx.tx, cx.org, after, CHUNK, Lock::Wait)?;
    let position = items.last().map(|last| last.id);
    save(cx, items.into_iter().map(|item| cx.edit(item)).collect(), counts)?;
    organisations::set_sweep_position(&mut cx.tx, cx.org, position)?;
    Ok(position.is_some())
}

fn alerts(cx: &mut Context, _: &mut Counts) -> Result<bool> {
    crate::alerts::review_settings(cx).map(|()| false)
}

/// Opens scheduled items, and ranks anew those that time has moved.
fn review(cx: &mut Context, counts: &mut Counts) -> Result<bool> {
    let items = items::due_for_review(&mut cx.tx, cx.org, cx.now, CHUNK, Lock::Skip)?;
    let more = items.len() == CHUNK;
    save(cx, items.into_iter().map(|item| cx.edit(item)).collect(), counts).map(|()| more)
}

fn free_holds(cx: &mut Context, counts: &mut Counts) -> Result<bool> {
    let dead = dead_holds(cx, CHUNK)?;
    // A heartbeat may have come since they were read.
    let mut locked = items::live(&mut cx.tx, cx.org, dead.iter().map(|item| item.id), Lock::Wait)?;
    locked.retain(|item| dead.iter().any(|dead| dead.id == item.id && dead.hold == item.hold));
    let edits = locked.into_iter().map(|item| free(cx, item)).collect::<Result<_>>()?;
    save(cx, edits, counts).map(|()| dead.len() == CHUNK)
}

/// Held items whose sign-in has ended, or whose holder has fallen silent or has lost the role.
pub(super) fn dead_holds(cx: &mut Context, limit: usize) -> Result<Vec<Item>> {
    let (mut dead, mut after) = (Vec::new(), Id(0));
    while dead.len() < limit {
        let held = items::held(&mut cx.tx, cx.org, after, CHUNK)?;
        let Some(last) = held.last() else { break };
        after = last.id;
        let used: HashSet<_> = held.iter().filter_map(|item| Some(item.hold.as_ref()?.credential)).collect();
        let valid = credentials::get_all(&mut cx.tx, cx.org, used)?.into_iter().filter(|used| used.is_valid(cx.now));
        let valid: HashSet<_> = valid.map(|credential| credential.id).collect();
        let is_at_work = |item: &Item| {
            let hold = item.hold.as_ref().filter(|hold| valid.contains(&hold.credential));
            let holder = hold.and_then(|hold| cx.office.users.get(&hold.holder));
            holder.is_some_and(|user| user.is_enabled_as(item.role())) && !item.hold_timed_out(cx.office, cx.now)
        };
        dead.extend(held.into_iter().filter(|item| !is_at_work(item)));
    }
    dead.truncate(limit);
    Ok(dead)
}

pub(super) fn free(cx: &Context, item: Item) -> Result<Edit> {
    let mut edit = cx.edit(item);
    edit.changes.push(edit.item.end_hold(Event::HoldExpired, cx.now)?);
    edit.item.reckon(cx.office, cx.now);
    Ok(edit)
}

fn archive(cx: &mut Context, counts: &mut Counts) -> Result<bool> {
    let items = archive::waiting(&mut cx.tx, cx.org, CHUNK, Lock::Skip)?;
    archive::move_out(&mut cx.tx, &items)?;
    dueline_store::report::add(&mut cx.tx, cx.org, &Results::of_finished(&items, cx.office))?;
    items.iter().for_each(|item| counts.of(&item.entity).archived += 1);
    Ok(items.len() == CHUNK)
}

fn purge(cx: &mut Context, counts: &mut Counts) -> Result<bool> {
    let Some(retention) = cx.office.balancing.retention else { return Ok(false) };
    let before = cx.now - retention.signed();
    let entities = archive::purge(&mut cx.tx, cx.org, before, CHUNK)?;
    entities.iter().for_each(|entity| counts.of(entity).purged += 1);
    let others =
        releases::purge(&mut cx.tx, cx.org, before, CHUNK)? + orders::purge(&mut cx.tx, cx.org, before, CHUNK)?;
    Ok(entities.len() == CHUNK || others > 0)
}

fn save(cx: &mut Context, mut edits: Vec<Edit>, counts: &mut Counts) -> Result<()> {
    edits.iter().for_each(|edit| count(edit, counts));
    cx.save(&mut edits)
}

pub(super) fn count(Edit { old, item, changes }: &Edit, counts: &mut Counts) {
    let done = counts.of(&item.entity);
    let happened = |event| i64::from(changes.iter().any(|change| change.event == event));
    done.opened += happened(Event::Opened);
    done.holds_freed += happened(Event::HoldExpired);
    done.deadlines_recomputed += happened(Event::DeadlineChanged);
    done.reranked += i64::from(old.standing.rank != item.standing.rank);
}
