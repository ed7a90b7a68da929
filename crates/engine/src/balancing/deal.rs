//! Dealing is the second half of a balancer run, which assigns items to people or teams.
//!
//! The plan is made on a snapshot, which blocks nobody, and is then stored in short transactions.
//! A move whose item has changed in between is dropped, and the next run sees to that item.

use std::{collections::BTreeMap, sync::Arc};

use dueline_domain::{
    Id, Key,
    balancing::{Balancer, Balancing, Counts, Move, Place, Plan, Tally},
    office::{Organisation, User},
};
use dueline_store::{
    Access,
    balancing::{
        moves::{self, StoredMovableItems},
        tallies,
    },
    history::Record,
    office::organisations::{self, Tenant},
};

use crate::{CHUNK, Context, Engine, Result};

/// A plan, and what was true of the snapshot that it was made on.
struct Planned {
    plan: Plan,
    /// The number of unassigned items before any move.
    counts: Counts,
    basis: PlanBasis,
}

/// The settings that decide who may be given what. Others, such as customers, may change while a
/// plan is stored.
struct PlanBasis {
    tenant: Tenant,
    organisation: Organisation,
    balancing: Balancing,
    users: BTreeMap<Key, User>,
}

impl PlanBasis {
    fn of(cx: &mut Context) -> Result<Self> {
        Ok(Self {
            tenant: organisations::get(&mut cx.tx, cx.org)?,
            organisation: cx.office.organisation.clone(),
            balancing: cx.office.balancing.clone(),
            users: cx.office.users.clone(),
        })
    }

    fn still_holds(&self, cx: &mut Context) -> Result<bool> {
        if organisations::get(&mut cx.tx, cx.org)? == self.tenant {
            return Ok(true);
        }
        let office = cx.office;
        Ok(office.organisation == self.organisation
            && office.balancing == self.balancing
            && office.users == self.users)
    }
}

/// What one transaction achieved in storing a plan.
#[derive(Default)]
struct Progress {
    /// How many of the plan's moves it got through, whether they were stored or dropped.
    moves_handled: usize,
    counts: Counts,
}

impl Engine {
    /// Makes a plan for an organisation and stores it. Returns what was dealt and moved.
    pub(super) async fn deal(&self, org: Id) -> Result<Counts> {
        let Planned {
            mut plan,
            mut counts,
            basis,
        } = self.as_system(Access::Read, org, make_plan).await?;

        let corrections = std::mem::take(&mut plan.corrections);
        if !corrections.is_empty() {
            self.as_system(Access::Write, org, move |cx| {
                tallies::correct(&mut cx.tx, cx.org, &corrections)
            })
            .await?;
        }

        plan.sort_by_item();
        let plan = Arc::new(plan);
        let basis = Arc::new(basis);
        let mut position = 0;
        while position < plan.len() {
            let plan = Arc::clone(&plan);
            let basis = Arc::clone(&basis);
            let progress = self
                .as_system(Access::Write, org, move |cx| {
                    store_from(cx, &plan, &basis, position)
                })
                .await?;
            position += progress.moves_handled;
            counts.merge(&progress.counts);
        }
        Ok(counts)
    }
}

fn make_plan(cx: &mut Context) -> Result<Planned> {
    let capacities = cx.capacities()?;
    let tallies = tallies::all(&mut cx.tx, cx.org)?;

    let mut items = StoredMovableItems {
        tx: &mut cx.tx,
        org: cx.org,
    };
    let plan = Balancer::new(cx.office, &tallies).plan(&capacities, &mut items)?;

    Ok(Planned {
        plan,
        counts: count_waiting(&tallies),
        basis: PlanBasis::of(cx)?,
    })
}

/// Returns counts whose `unassigned` is the number of items that wait for the balancer.
pub(super) fn count_waiting(tallies: &[Tally]) -> Counts {
    let mut counts = Counts::default();
    for tally in tallies.iter().filter(|tally| tally.place == Place::Waiting) {
        counts.of(&tally.lane.entity).unassigned += tally.count.items;
    }
    counts
}

/// Stores a plan's moves from `position` on, for as many chunks as one transaction may take.
fn store_from(
    cx: &mut Context,
    plan: &Plan,
    basis: &PlanBasis,
    position: usize,
) -> Result<Progress> {
    // Under other settings, the plan might give someone what they may no longer do. The rest of
    // it is dropped, and another run is asked for.
    if !basis.still_holds(cx)? {
        cx.wakes_balancer = true;
        return Ok(Progress {
            moves_handled: plan.len() - position,
            counts: Counts::default(),
        });
    }

    let mut moves = plan.moves_from(position);
    let mut progress = Progress::default();
    cx.in_chunks(|cx| {
        let chunk: Vec<_> = moves.by_ref().take(CHUNK).collect();
        store_moves(cx, &chunk, &mut progress.counts)?;
        progress.moves_handled += chunk.len();

        let may_have_more = chunk.len() == CHUNK;
        Ok(may_have_more)
    })?;
    Ok(progress)
}

/// Stores the moves that are still valid, with their changes to the tallies and their history.
fn store_moves(cx: &mut Context, planned: &[Move], counts: &mut Counts) -> Result<()> {
    let applied = moves::apply(&mut cx.tx, planned)?;
    if applied.len() < planned.len() {
        // Another run must see to the items whose moves were dropped.
        cx.wakes_balancer = true;
    }

    let mut history = Vec::with_capacity(applied.len());
    for item_move in applied {
        cx.tallies.record_move(
            &item_move.lane,
            item_move.seconds,
            &item_move.from,
            &item_move.to,
        );
        cx.show_change_in(Some(&item_move.from));
        cx.show_change_in(Some(&item_move.to));
        counts.count_move(item_move);
        history.push(Record::of_move(item_move));
    }
    cx.append(history)
}
