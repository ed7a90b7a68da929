//! The drivers for SQLite and PostgreSQL.
//!
//! Both client libraries block, so each driver has threads of its own. [`crate::Database::run`]
//! wraps a transaction in a [`Job`] and queues it for those threads. A thread begins the
//! transaction, runs the job on its [`Connection`], commits, and reports back.

pub(crate) mod postgres;
pub(crate) mod sqlite;

#[cfg(test)]
pub(crate) mod testing;

mod connection;
#[cfg(test)]
mod tests;
mod translate;

use std::thread::{self, JoinHandle};

pub(crate) use connection::{Cells, Connection, Dialect, RowVisitor, Statement};
use crossbeam_channel::{Receiver, Sender};

use crate::{Access, Error, Result, Tx};

/// How many jobs may wait for one pool of threads. More are refused with [`Error::Overloaded`].
const MAX_WAITING_JOBS: usize = 4096;

/// What a database is opened for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// Nothing in it is created, migrated or written.
    Read,
    Write,
}

/// A job is the work of one transaction, together with the caller who waits for its outcome.
pub(crate) trait Job: Send {
    fn access(&self) -> Access;

    /// Does the work. It is called again if the transaction is retried.
    fn run(&mut self, tx: &mut Tx) -> Result<()>;

    /// Tells the caller the outcome, once the transaction has been committed or rolled back.
    fn finish(self: Box<Self>, outcome: Result<()>);
}

/// The end of a pool's queue from which its threads take their jobs.
type JobQueue = Receiver<Box<dyn Job>>;

/// A thread pool runs the jobs of one queue. Dropping it waits until the queued jobs are done.
struct ThreadPool {
    /// This is `None` only while the pool is being dropped.
    sender: Option<Sender<Box<dyn Job>>>,
    threads: Vec<JoinHandle<()>>,
}

impl ThreadPool {
    /// Starts one thread for each of `connections`. The thread calls `serve`, which must take jobs
    /// until the queue is closed.
    fn spawn<C: Send + 'static>(
        thread_name: &str,
        connections: Vec<C>,
        serve: fn(C, JobQueue),
    ) -> Result<Self> {
        let (sender, queue) = crossbeam_channel::bounded(MAX_WAITING_JOBS);

        let mut threads = Vec::new();
        for connection in connections {
            let queue = queue.clone();
            let thread = thread::Builder::new()
                .name(thread_name.to_owned())
                .spawn(move || serve(connection, queue))
                .map_err(|error| Error::Failed(error.to_string()))?;
            threads.push(thread);
        }

        Ok(Self {
            sender: Some(sender),
            threads,
        })
    }

    /// Queues a job without waiting. Fails if the queue is full.
    fn submit(&self, job: Box<dyn Job>) -> Result<()> {
        let Some(sender) = &self.sender else {
            return Err(Error::Overloaded);
        };
        sender.try_send(job).map_err(|_| Error::Overloaded)
    }
}

impl Drop for ThreadPool {
    fn drop(&mut self) {
        // This closes the queue, so that each thread ends once the queue is empty.
        self.sender = None;

        for worker in self.threads.drain(..) {
            // A job may own the last handle to the database, and a thread can't wait for itself.
            if worker.thread().id() != thread::current().id() {
                // A worker's panic has been printed where it happened.
                let _ = worker.join();
            }
        }
    }
}
