//! Distribution. The plan is made on a snapshot, which blocks nobody, and is then stored in short transactions. A move
//! whose item has changed in between is dropped, and the next run sees to that item.

use std::sync::Arc;

use dueline_domain::{
    Id,
    balancing::{Balancer, Counts, Move, Place, Plan, Tally},
    worklist::Event,
};
use dueline_store::{
    Access,
    balancing::{
        moves::{self, StoredLists},
        tallies,
    },
    history::Record,
    office::organisations::{self, Tenant},
};

use crate::{CHUNK, Context, Engine, Result};

impl Engine {
    pub(super) async fn deal(&self, org: Id) -> Result<Counts> {
        let (mut plan, mut counts, tenant) = self.as_system(Access::Read, org, plan).await?;
        let corrections = std::mem::take(&mut plan.corrections);
        if !corrections.is_empty() {
            self.as_system(Access::Write, org, move |cx| tallies::correct(&mut cx.tx, cx.org, &corrections)).await?;
        }
        plan.sort_by_item();
        let (plan, mut position) = (Arc::new(plan), 0);
        while position < plan.len() {
            let plan = plan.clone();
            let (tried, made) =
                self.as_system(Access::Write, org, move |cx| store_from(cx, &plan, tenant, position)).await?;
            position += tried;
            counts.merge(&made);
        }
        Ok(counts)
    }
}

fn plan(cx: &mut Context) -> Result<(Plan, Counts, Tenant)> {
    let (capacities, tallies) = (cx.capacities()?, tallies::all(&mut cx.tx, cx.org)?);
    let plan =
        Balancer::new(cx.office, &tallies).plan(&capacities, &mut StoredLists { tx: &mut cx.tx, org: cx.org })?;
    Ok((plan, count_waiting(&tallies), organisations::get(&mut cx.tx, cx.org)?))
}

pub(super) fn count_waiting(tallies: &[Tally]) -> Counts {
    let mut counts = Counts::default();
    for tally in tallies.iter().filter(|tally| tally.place == Place::Waiting) {
        counts.of(&tally.lane.entity).unassigned += tally.count.items;
    }
    counts
}

/// Answers how many moves it got through.
fn store_from(cx: &mut Context, plan: &Plan, planned_under: Tenant, position: usize) -> Result<(usize, Counts)> {
    // Under other settings, the plan might give someone what they may no longer do.
    if organisations::get(&mut cx.tx, cx.org)? != planned_under {
        cx.wakes_manager = true;
        return Ok((plan.len() - position, Counts::default()));
    }
    let (mut moves, mut tried, mut counts) = (plan.moves_from(position), 0, Counts::default());
    cx.in_chunks(|cx| {
        let chunk: Vec<_> = moves.by_ref().take(CHUNK).collect();
        tried += chunk.len();
        store(cx, &chunk, &mut counts).map(|()| chunk.len() == CHUNK)
    })?;
    Ok((tried, counts))
}

fn store(cx: &mut Context, planned: &[Move], counts: &mut Counts) -> Result<()> {
    let made = moves::apply(&mut cx.tx, planned)?;
    for step in &made {
        cx.tallies.shift(&step.lane, step.seconds, &step.from, &step.to);
        counts.count_move(step);
    }
    cx.wakes_manager |= made.len() < planned.len();
    let records = made.iter().map(|step| Record {
        entity: Some(&step.lane.entity),
        item: Some(step.item),
        event: Event::Dealt,
        detail: Some(&step.grounds),
    });
    cx.append(records.collect())
}
