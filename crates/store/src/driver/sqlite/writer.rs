//! SQLite's single writer thread, and a second thread that checkpoints the write-ahead log (WAL).
//!
//! The writer uses group commit: all jobs that are waiting share one transaction and one fsync.
//!
//! A checkpoint copies the WAL into the database file. It takes longer than many commits, so it
//! runs beside the writer. SQLite starts the WAL anew only once all of it has been copied, which
//! under steady load happens only in the writer's own automatic checkpoint at 64 MiB. Thanks to the
//! second thread, that one finds little left to do.

use std::{thread, time::Duration};

use crossbeam_channel::{Receiver, Sender};
use rusqlite::Connection;

use super::run_command;
use crate::{
    Access, Error, Result, Tx,
    driver::{Job, JobQueue},
};

/// The most jobs that share one commit.
const MAX_GROUP_SIZE: usize = 128;

/// A checkpoint starts once this many pages of the WAL have yet to be copied.
const CHECKPOINT_AT_PAGES: i64 = 1_000;

/// The least time between two looks at the size of the WAL.
const CHECKPOINT_PAUSE: Duration = Duration::from_millis(20);

/// The connections of the two threads.
pub(super) struct Connections {
    pub for_writes: Connection,
    pub for_checkpoints: Connection,
}

/// The body of the writer thread. It starts the checkpoint thread, which ends when the writer does.
pub(super) fn serve(connections: Connections, queue: JobQueue) {
    let Connections {
        mut for_writes,
        for_checkpoints,
    } = connections;
    let (commit_signal, commits) = crossbeam_channel::bounded(1);

    thread::scope(|scope| {
        scope.spawn(move || checkpoint_after_commits(for_checkpoints, commits));
        serve_writes(&mut for_writes, queue, commit_signal);
    });
}

/// Commits the queued jobs group by group, until the queue is closed.
fn serve_writes(connection: &mut Connection, queue: JobQueue, commit_signal: Sender<()>) {
    for first_job in &queue {
        let mut group = vec![first_job];
        group.extend(queue.try_iter().take(MAX_GROUP_SIZE - 1));

        for job in group.extract_if(.., |job| job.access() == Access::WriteApart) {
            commit_and_finish(connection, vec![job], &queue);
        }
        if !group.is_empty() {
            commit_and_finish(connection, group, &queue);
        }

        // If the channel is full, the checkpoint thread has a signal already.
        let _ = commit_signal.try_send(());
    }
}

/// Commits a group, and tells each job's caller the outcome.
fn commit_and_finish(connection: &mut Connection, mut group: Vec<Box<dyn Job>>, queue: &JobQueue) {
    match commit_group(connection, &mut group, queue) {
        Ok(outcomes) => {
            for (job, outcome) in group.into_iter().zip(outcomes) {
                job.finish(outcome);
            }
        }
        Err(error) => {
            // This fails if SQLite has already rolled back, as it does after some errors.
            let _ = run_command(connection, "ROLLBACK");
            for job in group {
                job.finish(Err(error.clone()));
            }
        }
    }
}

/// Runs the jobs in one transaction, commits it, and returns the outcome of each job. An error
/// means that the whole group has failed, and that the caller must roll back.
fn commit_group(
    connection: &mut Connection,
    group: &mut [Box<dyn Job>],
    queue: &JobQueue,
) -> Result<Vec<Result<()>>> {
    run_command(connection, "BEGIN IMMEDIATE")?;

    let mut outcomes = Vec::with_capacity(group.len());
    if let [only_job] = group {
        // A job that runs alone needs no savepoint, and may do more work while no other waits.
        let others_are_waiting = || !queue.is_empty();
        only_job.run(&mut Tx::with_waiting_check(connection, &others_are_waiting))?;
        outcomes.push(Ok(()));
    } else {
        for job in group {
            outcomes.push(run_under_savepoint(connection, job.as_mut())?);
        }
    }

    run_command(connection, "COMMIT")?;
    Ok(outcomes)
}

/// Runs a job so that its failure undoes only its own changes. The inner result is the job's own
/// outcome. The outer one is an error if the shared transaction can't go on.
fn run_under_savepoint(connection: &mut Connection, job: &mut dyn Job) -> Result<Result<()>> {
    run_command(connection, "SAVEPOINT job")?;

    let outcome = job.run(&mut Tx::new(connection));
    if let Err(job_error) = &outcome {
        // A full disk can end the whole transaction. The job's error then says more than that of
        // the failed rollback.
        run_command(connection, "ROLLBACK TO job")
            .map_err(|_| Error::Failed(job_error.to_string()))?;
    }

    run_command(connection, "RELEASE job")?;
    Ok(outcome)
}

/// The body of the checkpoint thread.
fn checkpoint_after_commits(connection: Connection, commits: Receiver<()>) {
    while commits.recv().is_ok() {
        // The writer meets the same fault at its own checkpoint or commit, and tells its callers.
        let _ = checkpoint_if_needed(&connection);
        thread::sleep(CHECKPOINT_PAUSE);
    }
}

fn checkpoint_if_needed(connection: &Connection) -> rusqlite::Result<()> {
    // The mode NOOP only reports the size of the WAL.
    let pending_pages = connection.query_row("PRAGMA wal_checkpoint(NOOP)", [], |row| {
        let pages_in_wal: i64 = row.get(1)?;
        let pages_copied: i64 = row.get(2)?;
        Ok(pages_in_wal - pages_copied)
    })?;

    if pending_pages >= CHECKPOINT_AT_PAGES {
        // The mode PASSIVE copies what it can without waiting for readers or for the writer.
        connection.query_row("PRAGMA wal_checkpoint(PASSIVE)", [], |_| Ok(()))?;
    }
    Ok(())
}
