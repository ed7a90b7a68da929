//! Distribution. The plan is made on a snapshot, which blocks nobody, and is then stored in short transactions. A move
//! whose item has changed in between is dropped, and the next run sees to that item.

use dueline_domain::{
    Id,
    balancing::{Counts, Move, Place, Plan, Tally},
    worklist::Event,
};
use dueline_store::{
    Access,
    balancing::{
        moves::{self, StoredLists},
        tallies,
    },
    history::{self, Record},
};

use crate::{CHUNK, Context, Engine, Result};

impl Engine {
    pub(super) async fn deal(&self, org: Id) -> Result<Counts> {
        let (mut plan, mut counts) = self.as_system(Access::Read, org, plan).await?;
        let corrections = std::mem::take(&mut plan.corrections);
        if !corrections.is_empty() {
            self.as_system(Access::Write, org, move |cx| tallies::correct(&mut cx.tx, cx.org, &corrections)).await?;
        }
        plan.sort_by_item();
        let mut moves = plan.moves();
        for _ in 0..plan.len().div_ceil(CHUNK) {
            let chunk: Vec<_> = moves.by_ref().take(CHUNK).collect();
            counts.merge(&self.as_system(Access::Write, org, move |cx| store(cx, &chunk)).await?);
        }
        Ok(counts)
    }
}

fn plan(cx: &mut Context) -> Result<(Plan, Counts)> {
    let (capacities, tallies) = (cx.capacities()?, tallies::all(&mut cx.tx, cx.org)?);
    let plan = Plan::new(cx.office, &capacities, &tallies, &mut StoredLists { tx: &mut cx.tx, org: cx.org })?;
    Ok((plan, count_waiting(&tallies)))
}

pub(super) fn count_waiting(tallies: &[Tally]) -> Counts {
    let mut counts = Counts::default();
    for tally in tallies.iter().filter(|tally| tally.place == Place::Waiting) {
        counts.of(&tally.lane.entity).unassigned += tally.count.items;
    }
    counts
}

fn store(cx: &mut Context, planned: &[Move]) -> Result<Counts> {
    let (made, mut counts) = (moves::apply(&mut cx.tx, planned)?, Counts::default());
    for step in &made {
        cx.tallies.shift(&step.lane, step.seconds, &step.from, &step.to);
        counts.count_move(step);
    }
    cx.wakes_manager = made.len() < planned.len();
    let records = made.iter().map(|step| Record {
        entity: Some(&step.lane.entity),
        item: Some(step.item),
        event: Event::Dealt,
        detail: Some(&step.grounds),
    });
    history::append(&mut cx.tx, cx.org, cx.now, &cx.actor, records).map(|()| counts)
}
