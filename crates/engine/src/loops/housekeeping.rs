//! The loop that deletes what is only kept for a while.

use std::time::Duration;

use dueline_domain::Id;
use dueline_store::{
    Access, Tx,
    access::{accounts, credentials, idempotency},
    balancing::runs as balancer_runs,
    documents::files,
    job::runs as job_runs,
    nodes, notifications,
};
use jiff::{SignedDuration, Timestamp};

use crate::{CHUNK, Engine, Result, dispatch, learning};

const INTERVAL: Duration = Duration::from_mins(1);

/// How long idempotency keys are kept, and sign-ins that have failed or ended.
const KEYS_KEPT: SignedDuration = SignedDuration::from_hours(24);

/// How long the runs of jobs and finished event groups are kept.
const RUNS_KEPT: SignedDuration = SignedDuration::from_hours(90 * 24);

const NOTIFICATIONS_KEPT: SignedDuration = SignedDuration::from_hours(30 * 24);

const DEAD_NODES_KEPT: SignedDuration = SignedDuration::from_hours(7 * 24);

/// How long a file is kept that no document has, which leaves an upload time to finish.
const UNUSED_FILES_KEPT: SignedDuration = SignedDuration::from_hours(1);

pub(super) async fn run(engine: &Engine) {
    loop {
        engine.record_run("housekeeping", engine.step_housekeeping().await);
        tokio::time::sleep(INTERVAL).await;
    }
}

impl Engine {
    /// Deletes the records that have been kept for long enough. Also indexes the words of a large
    /// call that was cut short.
    pub async fn step_housekeeping(&self) -> Result<()> {
        let keys_cutoff = self.node.clock.now() - KEYS_KEPT;
        self.delete_in_chunks(move |tx| Ok(idempotency::forget(tx, keys_cutoff, CHUNK)? as usize))
            .await?;

        self.delete_in_chunks(move |tx| credentials::purge_sign_ins(tx, keys_cutoff, CHUNK))
            .await?;

        let runs_cutoff = self.node.clock.now() - RUNS_KEPT;
        self.delete_in_chunks(move |tx| job_runs::purge(tx, runs_cutoff, CHUNK))
            .await?;

        let notifications_cutoff = self.node.clock.now() - NOTIFICATIONS_KEPT;
        self.delete_in_chunks(move |tx| notifications::purge(tx, notifications_cutoff, CHUNK))
            .await?;

        let files_cutoff = self.node.clock.now() - UNUSED_FILES_KEPT;
        self.delete_in_chunks(move |tx| Ok(files::purge(tx, files_cutoff)?.into()))
            .await?;

        for org in self.organisations().await? {
            self.database
                .run(Access::Write, move |tx| balancer_runs::trim(tx, org))
                .await?;
            self.as_system(Access::Write, org, learning::forget_old)
                .await?;
            self.purge_event_groups(org, runs_cutoff).await?;
            self.purge_events(org).await?;
        }
        self.purge_requests().await?;
        self.index_remaining_words().await?;
        self.database
            .run(Access::Write, |tx| nodes::forget_dead(tx, DEAD_NODES_KEPT))
            .await?;

        self.database
            .run(Access::Write, move |tx| {
                accounts::forget_attempts(tx, keys_cutoff)
            })
            .await
    }

    /// Repeats `delete_chunk`, each time in a new transaction, until it deletes no rows.
    async fn delete_in_chunks(
        &self,
        delete_chunk: impl Fn(&mut Tx) -> Result<usize> + Copy + Send + 'static,
    ) -> Result<()> {
        loop {
            let deleted = self.database.run(Access::Write, delete_chunk).await?;
            if deleted == 0 {
                return Ok(());
            }
        }
    }

    async fn purge_event_groups(&self, org: Id, cutoff: Timestamp) -> Result<()> {
        loop {
            let has_more = self
                .as_system(Access::Write, org, move |cx| dispatch::purge(cx, cutoff))
                .await?;
            if !has_more {
                return Ok(());
            }
        }
    }
}
