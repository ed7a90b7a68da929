//! The two databases, and the threads that talk to them.

pub(crate) mod postgres;
pub(crate) mod sqlite;

use std::thread::{self, JoinHandle};

use crossbeam_channel::{Receiver, Sender};

use crate::{Access, Error, Result, Tx};

/// How many transactions may wait for a set of threads before callers are told to come back later.
const BACKLOG: usize = 4096;

/// A caller's transaction.
pub(crate) trait Job: Send {
    fn access(&self) -> Access;

    fn run(&mut self, tx: &mut Tx) -> Result<()>;

    /// Tells the caller, once the transaction has been committed or undone.
    fn answer(self: Box<Self>, outcome: Result<()>);
}

type Jobs = Receiver<Box<dyn Job>>;

/// Threads that share one queue. Dropping them lets them finish what is in it.
struct Workers {
    queue: Option<Sender<Box<dyn Job>>>,
    threads: Vec<JoinHandle<()>>,
}

impl Workers {
    fn spawn<W: FnOnce(Jobs) + Send + 'static>(
        name: &str,
        workers: impl IntoIterator<Item = W>,
    ) -> Result<Self> {
        let (queue, jobs) = crossbeam_channel::bounded(BACKLOG);
        let spawn = |worker: W| {
            let jobs = jobs.clone();
            thread::Builder::new()
                .name(name.to_owned())
                .spawn(move || worker(jobs))
        };
        let threads = workers.into_iter().map(spawn).collect::<Result<_, _>>();
        Ok(Self {
            queue: Some(queue),
            threads: threads.map_err(|error| Error::Failed(error.to_string()))?,
        })
    }

    fn submit(&self, job: Box<dyn Job>) -> Result<()> {
        self.queue
            .as_ref()
            .and_then(|queue| queue.try_send(job).ok())
            .ok_or(Error::Overloaded)
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        self.queue = None;
        for worker in self
            .threads
            .drain(..)
            .filter(|worker| worker.thread().id() != thread::current().id())
        {
            // A worker's panic has been printed where it happened.
            let _ = worker.join();
        }
    }
}
