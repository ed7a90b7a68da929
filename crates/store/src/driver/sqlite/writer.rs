//! SQLite's single writer thread.
//!
//! The writer uses group commit: all jobs that are waiting share one transaction and one fsync.
//!
//! The jobs have no savepoints, because a savepoint makes a job's time grow with the square of its
//! size. Most jobs that fail are refused before they write, and leave nothing to undo. If one fails
//! later, the transaction is rolled back. The jobs before it, the job itself and those after it are
//! then run again, in three transactions.

use std::thread;

use crossbeam_channel::Sender;
use rusqlite::Connection;

use super::{checkpoints::Checkpointer, run_command};
use crate::{
    Error, Result, Tx,
    driver::{Job, JobQueue},
};

/// The most jobs that share one commit.
const MAX_GROUP_SIZE: usize = 128;

/// What the writer thread starts with.
pub(super) struct Writer {
    pub connection: Connection,
    pub checkpointer: Checkpointer,
}

/// The body of the writer thread. It starts the checkpoint thread, which ends when the writer does.
pub(super) fn serve(writer: Writer, queue: JobQueue) {
    let Writer {
        mut connection,
        checkpointer,
    } = writer;
    let (commit_signal, commits) = crossbeam_channel::bounded(1);

    thread::scope(|scope| {
        scope.spawn(move || checkpointer.serve(commits));
        serve_writes(&mut connection, queue, commit_signal);
    });
}

/// Commits the queued jobs group by group, until the queue is closed.
fn serve_writes(connection: &mut Connection, queue: JobQueue, commit_signal: Sender<()>) {
    for first_job in &queue {
        let mut group = vec![first_job];
        group.extend(queue.try_iter().take(MAX_GROUP_SIZE - 1));
        commit_and_finish(connection, group, &queue);

        // If the channel is full, the checkpoint thread has a signal already.
        let _ = commit_signal.try_send(());
    }
}

/// Why a group's transaction must be rolled back.
enum GroupFailure {
    /// The job at this position has failed after it had written.
    OfOneJob { position: usize },
    /// All its jobs fail with this error.
    OfAll(Error),
}

impl From<Error> for GroupFailure {
    fn from(error: Error) -> Self {
        Self::OfAll(error)
    }
}

/// Commits a group, and tells each job's caller the outcome.
fn commit_and_finish(connection: &mut Connection, mut group: Vec<Box<dyn Job>>, queue: &JobQueue) {
    let failure = match commit_group(connection, &mut group, queue) {
        Ok(outcomes) => {
            for (job, outcome) in group.into_iter().zip(outcomes) {
                job.finish(outcome);
            }
            return;
        }
        Err(failure) => failure,
    };

    // This fails if SQLite has already rolled back, as it does after some errors.
    let _ = run_command(connection, "ROLLBACK");

    match failure {
        GroupFailure::OfAll(error) => {
            for job in group {
                job.finish(Err(error.clone()));
            }
        }
        GroupFailure::OfOneJob { position } => {
            let later = group.split_off(position + 1);
            let failed = group.split_off(position);
            for part in [group, failed, later] {
                if !part.is_empty() {
                    commit_and_finish(connection, part, queue);
                }
            }
        }
    }
}

/// Runs the jobs in one transaction, commits it, and returns the outcome of each job.
fn commit_group(
    connection: &mut Connection,
    group: &mut [Box<dyn Job>],
    queue: &JobQueue,
) -> Result<Vec<Result<()>>, GroupFailure> {
    run_command(connection, "BEGIN IMMEDIATE")?;

    let mut outcomes = Vec::with_capacity(group.len());
    if let [only_job] = group {
        // A job that runs alone may do more work while no other waits.
        let others_are_waiting = || !queue.is_empty();
        only_job.run(&mut Tx::with_waiting_check(connection, &others_are_waiting))?;
        outcomes.push(Ok(()));
    } else {
        for (position, job) in group.iter_mut().enumerate() {
            let changes_before = connection.total_changes();
            let outcome = job.run(&mut Tx::new(connection));

            let has_written = connection.total_changes() != changes_before;
            // A full disk can end the whole transaction.
            let has_ended_transaction = connection.is_autocommit();
            if outcome.is_err() && (has_written || has_ended_transaction) {
                return Err(GroupFailure::OfOneJob { position });
            }
            outcomes.push(outcome);
        }
    }

    run_command(connection, "COMMIT")?;
    Ok(outcomes)
}
