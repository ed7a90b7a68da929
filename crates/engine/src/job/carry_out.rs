//! Carries out one run on this node: the job's step in each entity, one after another.
//!
//! Two futures work side by side. One runs the steps. The other watches the run: it stores the
//! output as it comes, and stops the step if the run was cancelled or taken over by another node.

use std::{sync::Arc, time::Duration};

use dueline_domain::{
    Key,
    step::{AnswerPurpose, Outcome},
    worklist::Data,
};
use dueline_store::{
    Access,
    job::{output, runs},
    worklist::items::Lock,
};
use serde_json::json;
use tokio::sync::OwnedSemaphorePermit;
use tokio_util::sync::CancellationToken;

use super::{
    log::{Piece, PlacedPiece},
    take::{TakenRun, end, still_ours},
};
use crate::{
    Context, Engine, Error, Result,
    runtime::Wake,
    runtime::engine::Owner,
    step::{Input, Output},
};

/// How often a run is watched, and how long the pause is before a failed transaction is repeated.
const TICK: Duration = Duration::from_millis(400);

/// Whether a job's owner may still work in an entity.
enum OwnerCheck {
    Allowed,
    Refused(String),
}

/// What the database says of a run that is being watched.
struct StoredProgress {
    /// Whether the run was cancelled, or is no longer this node's.
    must_stop: bool,
    /// The position at which the stored output ends.
    output_end: i64,
}

impl Engine {
    /// Carries out a run, and stores how it ended. `permit` is the run's share of the node's limit
    /// on jobs that run at once.
    pub(crate) async fn carry_out(self, taken: TakenRun, permit: OwnedSemaphorePermit) {
        let output = Output::default();
        let stop = self.node.stopping.child_token();
        let ended = CancellationToken::new();

        let work = async {
            let outcome = self.run_in_each_entity(&taken, &output, &stop).await;
            ended.cancel();
            outcome
        };
        let watch = self.watch(&taken, &output, &stop, &ended);
        let (outcome, unconfirmed) = tokio::join!(work, watch);

        self.store_end(&taken, outcome, unconfirmed, &output).await;

        // The permit is returned first, so that the scheduler finds room when it wakes.
        drop(permit);
        self.node.signals.wake_here(&Wake::Scheduler);
    }

    /// Stores the rest of the output, and the outcome. It keeps trying until the node shuts down,
    /// because no other node will end the run while this one lives.
    async fn store_end(
        &self,
        taken: &TakenRun,
        outcome: Outcome,
        unconfirmed: Option<Arc<PlacedPiece>>,
        output: &Output,
    ) {
        let last_piece = Piece::take(output).map(Arc::new);
        let ours = taken.run.clone();
        let store = move |cx: &mut Context| {
            let Some((agenda, mut run)) = still_ours(cx, &ours, Lock::Wait)? else {
                return Ok(());
            };
            if let Some(piece) = &unconfirmed {
                piece.store(cx, run.id)?;
            }
            if let Some(piece) = &last_piece {
                piece.append(cx, run.id)?;
            }
            end(cx, agenda, &mut run, &outcome)
        };

        let attempt = || self.as_system(Access::Write, taken.org, store.clone());
        self.keep_trying(taken, &self.node.stopping, attempt).await;
    }

    /// Runs the step in each entity that is left. A failure in one doesn't keep it from the others.
    async fn run_in_each_entity(
        &self,
        taken: &TakenRun,
        output: &Output,
        stop: &CancellationToken,
    ) -> Outcome {
        let mut errors = taken.run.error.clone();
        for (position, entity) in taken.entities.iter().enumerate() {
            // The first entity was stored when the run began. A later one is stored even if the
            // server is shutting down, so that the entity before it is not done again.
            if position > 0 {
                let attempt = || self.store_position(taken, entity, errors.clone());
                let is_still_ours = self.keep_trying(taken, stop, attempt).await;
                if is_still_ours != Some(true) {
                    return Outcome::Stopped;
                }
            }

            let outcome = self.run_in_entity(taken, entity, output, stop).await;
            if outcome == Outcome::Stopped || !taken.job.each_entity {
                return outcome;
            }
            if let Some(error) = outcome.error() {
                errors = Some(with_entity_error(errors, entity, &error));
            }
        }

        match errors {
            Some(errors) => Outcome::Failed(errors),
            None => Outcome::Done(None),
        }
    }

    /// Stores that the run has come to an entity, with its errors so far. Returns false if another
    /// node has taken the run over.
    async fn store_position(
        &self,
        taken: &TakenRun,
        entity: &Key,
        errors: Option<String>,
    ) -> Result<bool> {
        let ours = taken.run.clone();
        let entity = entity.clone();
        self.as_system(Access::Write, taken.org, move |cx| {
            let Some((_, mut run)) = still_ours(cx, &ours, Lock::Wait)? else {
                return Ok(false);
            };
            run.entity = Some(entity.clone());
            run.error = errors.clone();
            runs::save(&mut cx.tx, &run)?;
            Ok(true)
        })
        .await
    }

    async fn run_in_entity(
        &self,
        taken: &TakenRun,
        entity: &Key,
        output: &Output,
        stop: &CancellationToken,
    ) -> Outcome {
        let attempt = || self.check_owner(taken, entity);
        let Some(check) = self.keep_trying(taken, stop, attempt).await else {
            return Outcome::Stopped;
        };
        if let OwnerCheck::Refused(reason) = check {
            return Outcome::Failed(reason);
        }
        if stop.is_cancelled() {
            return Outcome::Stopped;
        }

        let input = step_input(taken, entity);
        self.run_step(&taken.step, &input, output, stop).await
    }

    async fn check_owner(&self, taken: &TakenRun, entity: &Key) -> Result<OwnerCheck> {
        if taken.job.owner.is_none() {
            return Ok(OwnerCheck::Allowed);
        }

        // An empty transaction in the owner's name is refused for the same reasons as any other.
        let owner = Owner {
            org: taken.org,
            entity: entity.clone(),
            user: taken.job.owner.clone(),
        };
        match self.run_as_owner(Access::Read, owner, |_| Ok(())).await {
            Ok(()) => Ok(OwnerCheck::Allowed),
            Err(Error::Refused(refusal)) => Ok(OwnerCheck::Refused(refusal.to_string())),
            Err(error) => Err(error),
        }
    }

    /// Watches the run until it has `ended`. Returns the piece of output whose write has not been
    /// confirmed, if there is one.
    async fn watch(
        &self,
        taken: &TakenRun,
        output: &Output,
        stop: &CancellationToken,
        ended: &CancellationToken,
    ) -> Option<Arc<PlacedPiece>> {
        let mut unconfirmed = None;
        loop {
            let slept = ended.run_until_cancelled(tokio::time::sleep(TICK)).await;
            if slept.is_none() {
                return unconfirmed;
            }
            let result = self.watch_once(taken, output, stop, &mut unconfirmed).await;
            self.record_run_health(taken, result);
        }
    }

    /// Stops the step if it must stop, and stores what it has printed. An error stops nothing,
    /// because a slow or absent database doesn't mean that the run is another node's.
    async fn watch_once(
        &self,
        taken: &TakenRun,
        output: &Output,
        stop: &CancellationToken,
        unconfirmed: &mut Option<Arc<PlacedPiece>>,
    ) -> Result<()> {
        let progress = self.read_progress(taken).await?;
        if progress.must_stop {
            stop.cancel();
        }

        // No new piece is taken until the last one is known to be stored.
        if unconfirmed.is_none()
            && let Some(piece) = Piece::take(output)
        {
            let start = progress.output_end;
            *unconfirmed = Some(Arc::new(PlacedPiece { piece, start }));
        }
        if let Some(piece) = unconfirmed.clone() {
            self.store_piece(taken, piece).await?;
            *unconfirmed = None;
        }
        Ok(())
    }

    async fn read_progress(&self, taken: &TakenRun) -> Result<StoredProgress> {
        let ours = taken.run.clone();
        self.as_system(Access::Read, taken.org, move |cx| {
            let stored = still_ours(cx, &ours, Lock::None)?;
            Ok(StoredProgress {
                must_stop: stored.is_none_or(|(_, run)| run.cancelling),
                output_end: output::end(&mut cx.tx, ours.id)?,
            })
        })
        .await
    }

    async fn store_piece(&self, taken: &TakenRun, piece: Arc<PlacedPiece>) -> Result<()> {
        let ours = taken.run.clone();
        self.as_system(Access::Write, taken.org, move |cx| {
            if still_ours(cx, &ours, Lock::Wait)?.is_some() {
                piece.store(cx, ours.id)?;
            }
            Ok(())
        })
        .await
    }

    /// Repeats a transaction until it succeeds. It is tried at least once. Returns `None` if it has
    /// failed and `give_up` is cancelled.
    async fn keep_trying<T, F: Future<Output = Result<T>>>(
        &self,
        taken: &TakenRun,
        give_up: &CancellationToken,
        attempt: impl Fn() -> F,
    ) -> Option<T> {
        loop {
            if let Some(value) = self.record_run_health(taken, attempt().await) {
                return Some(value);
            }
            let pause = tokio::time::sleep(TICK);
            give_up.run_until_cancelled(pause).await?;
        }
    }

    /// Notes in the status of the loop "jobs" whether a run's transaction succeeded.
    fn record_run_health<T>(&self, taken: &TakenRun, outcome: Result<T>) -> Option<T> {
        self.record_part("jobs", &format!("run {}", taken.run.id), outcome)
    }
}

/// Adds an entity's error to those of the entities before it, as `entity: error`. The module
/// [`entities`](super::entities) takes that text apart again.
fn with_entity_error(earlier: Option<String>, entity: &Key, error: &str) -> String {
    // The indent keeps a line of this error from reading as the start of another entity's.
    let error = error.replace('\n', "\n  ");
    match earlier {
        Some(earlier) => format!("{earlier}\n{entity}: {error}"),
        None => format!("{entity}: {error}"),
    }
}

fn step_input(taken: &TakenRun, entity: &Key) -> Input {
    let run = &taken.run;
    let payload = json!({ "job": run.job, "run": run.id, "slot": run.slot, "entity": entity });

    let mut variables = vec![
        ("JOB", run.job.to_string()),
        ("RUN", run.id.to_string()),
        ("ATTEMPT", run.attempts.to_string()),
    ];
    if let Some(slot) = run.slot {
        variables.push(("SLOT", slot.to_string()));
    }

    Input {
        entity: entity.clone(),
        owner: taken.job.owner.clone(),
        depth: 0,
        name: format!("job/{}/{entity}", run.id),
        payload: Data::of(&payload),
        answer_purpose: AnswerPurpose::Log,
        variables,
    }
}
