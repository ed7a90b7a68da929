//! One run on its node: the step in each entity, with its output stored as it comes.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use dueline_domain::{Key, job::Run, step::Outcome, worklist::Data};
use dueline_store::{
    Access,
    job::{output, runs},
    worklist::items::Lock,
};
use serde_json::json;
use tokio::sync::OwnedSemaphorePermit;
use tokio_util::sync::CancellationToken;

use super::take::{Begun, end, still_ours};
use crate::{
    Context, Engine, Result,
    background::{LEASE, Wake},
    step::{Input, Output},
};

/// How often output is stored, and a cancellation is looked for.
const TICK: Duration = Duration::from_millis(400);

impl Engine {
    pub(crate) async fn carry_out(self, begun: Begun, slot: OwnedSemaphorePermit) {
        let (output, stop) = (Output::default(), self.node.stopping.child_token());
        let ended = CancellationToken::new();
        let work = async { (self.in_each_entity(&begun, &output, &stop).await, ended.cancel()).0 };
        let (outcome, ()) = tokio::join!(work, self.watch(&begun, &output, &stop, &ended));
        let part = format!("run {}", begun.run.id);
        let (printed, run) = (Arc::new(output.take()), begun.run);
        let record = move |cx: &mut Context| {
            let Some((agenda, mut run)) = still_ours(cx, &run, Lock::Wait)? else { return Ok(()) };
            store(cx, &run, &printed)?;
            end(cx, agenda, &mut run, &outcome)
        };
        // While this node lives, nobody else will end the run.
        while self.logged_part("jobs", &part, self.as_system(Access::Write, begun.org, record.clone()).await).is_none()
        {
            if self.node.stopping.run_until_cancelled(tokio::time::sleep(TICK)).await.is_none() {
                break;
            }
        }
        drop(slot);
        self.node.signals.wake_here(&Wake::Scheduler);
    }

    /// A failure in one entity doesn't keep it from the others.
    async fn in_each_entity(&self, begun: &Begun, output: &Output, stop: &CancellationToken) -> Outcome {
        let Begun { org, run, job, step, entities } = begun;
        let mut errors = run.error.clone();
        for (position, entity) in entities.iter().enumerate() {
            let (ours, current, error) = (run.clone(), entity.clone(), errors.clone());
            let enter = move |cx: &mut Context| {
                let Some((_, run)) = still_ours(cx, &ours, Lock::Wait)? else { return Ok(false) };
                runs::save(&mut cx.tx, &Run { entity: Some(current.clone()), error: error.clone(), ..run })
                    .map(|()| true)
            };
            // The record of the run's end is the same part, and clears a failure here.
            let part = format!("run {}", run.id);
            if stop.is_cancelled()
                || (position > 0
                    && self.logged_part("jobs", &part, self.as_system(Access::Write, *org, enter).await) != Some(true))
            {
                return Outcome::Stopped;
            }
            let owner_may = self.as_stand_in(Access::Read, (*org, entity.clone(), job.owner.clone()), |_| Ok(()));
            let outcome = match if job.owner.is_some() { owner_may.await } else { Ok(()) } {
                Ok(()) => self.run_step(step, &input(begun, entity), output, stop).await,
                Err(error) => Outcome::Failed(error.to_string()),
            };
            if outcome == Outcome::Stopped || !job.each_entity {
                return outcome;
            }
            errors = errors
                .into_iter()
                .chain(outcome.error().map(|error| format!("{entity}: {error}")))
                .reduce(|all, more| format!("{all}\n{more}"));
        }
        errors.map_or(Outcome::Done(None), Outcome::Failed)
    }

    /// Stops the step if the run is cancelled or has been taken over, or may be because this node is cut off.
    async fn watch(&self, begun: &Begun, output: &Output, stop: &CancellationToken, ended: &CancellationToken) {
        let mut confirmed = Instant::now();
        while ended.run_until_cancelled(tokio::time::sleep(TICK)).await.is_some() {
            let (printed, run) = (output.take(), begun.run.clone());
            let (access, lock) = if printed.0 > 0 { (Access::Write, Lock::Wait) } else { (Access::Read, Lock::None) };
            let check = self.as_system(access, begun.org, move |cx| {
                let Some((_, run)) = still_ours(cx, &run, lock)? else { return Ok(false) };
                store(cx, &run, &printed).map(|()| !run.cancelling)
            });
            match tokio::time::timeout(LEASE / 2, check).await {
                Ok(Ok(true)) => confirmed = Instant::now(),
                Ok(Err(_)) | Err(_) if confirmed.elapsed() < LEASE / 2 + TICK * 2 => {}
                _ => stop.cancel(),
            }
        }
    }
}

fn store(cx: &mut Context, run: &Run, (printed, bytes): &(usize, Vec<u8>)) -> Result<()> {
    if *printed == 0 { Ok(()) } else { output::append(&mut cx.tx, run.id, *printed, bytes) }
}

fn input(Begun { run, job, .. }: &Begun, entity: &Key) -> Input {
    let variables = [("JOB", run.job.to_string()), ("RUN", run.id.to_string()), ("ATTEMPT", run.attempts.to_string())];
    Input {
        entity: entity.clone(),
        owner: job.owner.clone(),
        depth: 0,
        name: format!("job/{}/{entity}", run.id),
        payload: Data::of(&json!({ "job": run.job, "run": run.id, "slot": run.slot, "entity": entity })),
        variables: variables.into_iter().chain(run.slot.map(|slot| ("SLOT", slot.to_string()))).collect(),
    }
}
