//! One run on its node: the step in each entity, with its output stored as it comes.

use std::{sync::Arc, time::Duration};

use dueline_domain::{
    Key,
    job::Run,
    step::{AnswerKind, Outcome},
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
    take::{Begun, end, still_ours},
};
use crate::{
    Context, Engine, Error, Result,
    runtime::Wake,
    step::{Input, Output},
};

/// How often output is stored, a cancellation is looked for, and a failed transaction is tried again.
const TICK: Duration = Duration::from_millis(400);

impl Engine {
    pub(crate) async fn carry_out(self, begun: Begun, slot: OwnedSemaphorePermit) {
        let output = Output::default();
        let stop = self.node.stopping.child_token();
        let ended = CancellationToken::new();
        let work = async {
            let outcome = self.in_each_entity(&begun, &output, &stop).await;
            ended.cancel();
            outcome
        };
        let (outcome, unconfirmed) = tokio::join!(work, self.watch(&begun, &output, &stop, &ended));

        let last_piece = Piece::take(&output).map(Arc::new);
        let ours = begun.run.clone();
        let record = move |cx: &mut Context| {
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
        // While this node lives, nobody else will end the run.
        self.keep_trying(&begun, &self.node.stopping, || {
            self.as_system(Access::Write, begun.org, record.clone())
        })
        .await;

        drop(slot);
        self.node.signals.wake_here(&Wake::Scheduler);
    }

    /// A failure in one entity doesn't keep it from the others.
    async fn in_each_entity(
        &self,
        begun: &Begun,
        output: &Output,
        stop: &CancellationToken,
    ) -> Outcome {
        let mut errors = begun.run.error.clone();
        for (position, entity) in begun.entities.iter().enumerate() {
            // The position is stored even if the server is ending, so that the entity before is not done again.
            if position > 0 {
                let entered = self
                    .keep_trying(begun, stop, || self.enter(begun, entity, errors.clone()))
                    .await;
                if entered != Some(true) {
                    return Outcome::Stopped;
                }
            }

            let outcome = self.in_entity(begun, entity, output, stop).await;
            if outcome == Outcome::Stopped || !begun.job.each_entity {
                return outcome;
            }
            if let Some(error) = outcome.error() {
                let earlier = errors.map(|lines| lines + "\n").unwrap_or_default();
                // The indent keeps a line of this error from reading as the start of another entity's.
                let error = error.replace('\n', "\n  ");
                errors = Some(format!("{earlier}{entity}: {error}"));
            }
        }
        errors.map_or(Outcome::Done(None), Outcome::Failed)
    }

    /// Stores that the run has come to an entity. Returns false if another node has taken it over.
    async fn enter(&self, begun: &Begun, entity: &Key, errors: Option<String>) -> Result<bool> {
        let ours = begun.run.clone();
        let entity = entity.clone();
        self.as_system(Access::Write, begun.org, move |cx| {
            let Some((_, run)) = still_ours(cx, &ours, Lock::Wait)? else {
                return Ok(false);
            };
            runs::save(
                &mut cx.tx,
                &Run {
                    entity: Some(entity.clone()),
                    error: errors.clone(),
                    ..run
                },
            )?;
            Ok(true)
        })
        .await
    }

    async fn in_entity(
        &self,
        begun: &Begun,
        entity: &Key,
        output: &Output,
        stop: &CancellationToken,
    ) -> Outcome {
        match self
            .keep_trying(begun, stop, || self.owner_blocker(begun, entity))
            .await
        {
            Some(Some(cause)) => Outcome::Failed(cause),
            Some(None) if !stop.is_cancelled() => {
                self.run_step(&begun.step, &input(begun, entity), output, stop)
                    .await
            }
            _ => Outcome::Stopped,
        }
    }

    /// Returns why the job's owner may not work in an entity, if that is so.
    async fn owner_blocker(&self, begun: &Begun, entity: &Key) -> Result<Option<String>> {
        if begun.job.owner.is_none() {
            return Ok(None);
        }
        let owner = (begun.org, entity.clone(), begun.job.owner.clone());
        match self.as_stand_in(Access::Read, owner, |_| Ok(())).await {
            Ok(()) => Ok(None),
            Err(Error::Refused(refusal)) => Ok(Some(refusal.to_string())),
            Err(error) => Err(error),
        }
    }

    /// Looks after the run until it has `ended`. Returns the piece of output whose write is not confirmed, if any.
    async fn watch(
        &self,
        begun: &Begun,
        output: &Output,
        stop: &CancellationToken,
        ended: &CancellationToken,
    ) -> Option<Arc<PlacedPiece>> {
        let mut unconfirmed = None;
        while ended
            .run_until_cancelled(tokio::time::sleep(TICK))
            .await
            .is_some()
        {
            let checked = self
                .check_and_store(begun, output, stop, &mut unconfirmed)
                .await;
            self.logged_run(begun, checked);
        }
        unconfirmed
    }

    /// Stops the step if the run was cancelled or taken over, and stores what it has printed. An error stops nothing,
    /// because a slow or absent database doesn't mean that the run is another node's.
    async fn check_and_store(
        &self,
        begun: &Begun,
        output: &Output,
        stop: &CancellationToken,
        unconfirmed: &mut Option<Arc<PlacedPiece>>,
    ) -> Result<()> {
        let ours = begun.run.clone();
        let check = move |cx: &mut Context| {
            let goes_on =
                still_ours(cx, &ours, Lock::None)?.is_some_and(|(_, run)| !run.cancelling);
            Ok((goes_on, output::end(&mut cx.tx, ours.id)?))
        };
        let (goes_on, stored_bytes) = self.as_system(Access::Read, begun.org, check).await?;
        if !goes_on {
            stop.cancel();
        }

        if unconfirmed.is_none() {
            *unconfirmed = Piece::take(output).map(|piece| {
                Arc::new(PlacedPiece {
                    piece,
                    start: stored_bytes,
                })
            });
        }
        let Some(piece) = unconfirmed.clone() else {
            return Ok(());
        };
        let ours = begun.run.clone();
        let store = move |cx: &mut Context| match still_ours(cx, &ours, Lock::Wait)? {
            Some(_) => piece.store(cx, ours.id),
            None => Ok(()),
        };
        self.as_system(Access::Write, begun.org, store).await?;
        *unconfirmed = None;
        Ok(())
    }

    /// Repeats a transaction until it succeeds. Returns `None` if it has failed and `give_up` is cancelled.
    async fn keep_trying<T, F: Future<Output = Result<T>>>(
        &self,
        begun: &Begun,
        give_up: &CancellationToken,
        attempt: impl Fn() -> F,
    ) -> Option<T> {
        loop {
            if let Some(value) = self.logged_run(begun, attempt().await) {
                return Some(value);
            }
            give_up
                .run_until_cancelled(tokio::time::sleep(TICK))
                .await?;
        }
    }

    fn logged_run<T>(&self, begun: &Begun, outcome: Result<T>) -> Option<T> {
        self.logged_part("jobs", &format!("run {}", begun.run.id), outcome)
    }
}

fn input(Begun { run, job, .. }: &Begun, entity: &Key) -> Input {
    let variables = [
        ("JOB", run.job.to_string()),
        ("RUN", run.id.to_string()),
        ("ATTEMPT", run.attempts.to_string()),
    ];
    Input {
        entity: entity.clone(),
        owner: job.owner.clone(),
        depth: 0,
        name: format!("job/{}/{entity}", run.id),
        payload: Data::of(
            &json!({ "job": run.job, "run": run.id, "slot": run.slot, "entity": entity }),
        ),
        answer_kind: AnswerKind::Log,
        variables: variables
            .into_iter()
            .chain(run.slot.map(|slot| ("SLOT", slot.to_string())))
            .collect(),
    }
}
