//! The workloads of the queue benchmark, and how each is measured with a Rust client.
//!
//! `peers/measure.js` runs the same workloads with the clients that are written for Node.

use std::{
    fmt,
    sync::mpsc,
    thread,
    time::{Duration, Instant},
};

use anyhow::ensure;

use super::clients::DuelineClient;
use crate::report::{Samples, milliseconds};

/// How many requests one call enqueues or checks out in the workloads that use batches.
const BATCH_SIZE: usize = 1_000;

/// A pattern of calls to a queue. `peers/measure.js` knows the variants by these names.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Workload {
    /// 32 producers enqueue one request at a time
    Enqueue,
    /// One producer enqueues batches
    EnqueueBatches,
    /// Four workers empty a full queue in batches
    DrainBatches,
    /// 32 workers empty a full queue one request at a time
    Drain,
    /// One worker waits on an empty queue, and requests arrive one by one
    Wake,
}

/// A function that opens a new connection to the queue that is being measured.
type Connect<'a> = &'a dyn Fn() -> anyhow::Result<DuelineClient>;

impl Workload {
    /// Returns how many requests pass through the queue in one measurement.
    pub fn request_count(self) -> usize {
        match self {
            Self::Enqueue | Self::Drain => 32_000,
            Self::EnqueueBatches | Self::DrainBatches => 100_000,
            Self::Wake => 1_000,
        }
    }

    /// Returns the unit of the result of [`Self::measure`].
    pub fn unit(self) -> &'static str {
        if self == Self::Wake { "ms" } else { "/s" }
    }

    /// Runs the workload once. Returns a latency for `Wake`, and otherwise requests per second.
    pub fn measure(self, connect: Connect) -> anyhow::Result<f64> {
        match self {
            Self::Enqueue => self.enqueue_rate(connect, 32, 1),
            Self::EnqueueBatches => self.enqueue_rate(connect, 1, BATCH_SIZE),
            Self::DrainBatches => self.drain_rate(connect, 4, BATCH_SIZE),
            Self::Drain => self.drain_rate(connect, 32, 1),
            Self::Wake => self.wake_latency(connect),
        }
    }

    fn enqueue_rate(
        self,
        connect: Connect,
        producers: usize,
        batch_size: usize,
    ) -> anyhow::Result<f64> {
        let calls_per_producer = self.request_count() / producers / batch_size;
        self.parallel_rate(connect, producers, |producer| {
            for _ in 0..calls_per_producer {
                producer.enqueue(batch_size)?;
            }
            Ok(calls_per_producer * batch_size)
        })
    }

    /// Fills the queue, and then measures how fast the workers empty it.
    fn drain_rate(
        self,
        connect: Connect,
        workers: usize,
        batch_size: usize,
    ) -> anyhow::Result<f64> {
        self.enqueue_rate(connect, 1, BATCH_SIZE)?;
        self.rate_of_emptying(connect, workers, batch_size)
    }

    /// Measures how fast the workers empty a queue that has been filled.
    pub fn rate_of_emptying(
        self,
        connect: Connect,
        workers: usize,
        batch_size: usize,
    ) -> anyhow::Result<f64> {
        self.parallel_rate(connect, workers, |worker| {
            let mut total = 0;
            loop {
                let checked_out = worker.check_out(batch_size, 0)?;
                if checked_out == 0 {
                    return Ok(total);
                }
                total += checked_out;
            }
        })
    }

    /// Runs `task` on several connections, each on its own thread, and returns their combined
    /// requests per second. `task` returns how many requests it handled. Connecting is not timed.
    fn parallel_rate(
        self,
        connect: Connect,
        connections: usize,
        task: impl Fn(&mut DuelineClient) -> anyhow::Result<usize> + Sync,
    ) -> anyhow::Result<f64> {
        let mut clients = Vec::new();
        for _ in 0..connections {
            clients.push(connect()?);
        }

        let started = Instant::now();
        let handled = thread::scope(|scope| {
            let mut threads = Vec::new();
            for client in &mut clients {
                threads.push(scope.spawn(|| task(client)));
            }

            let mut total = 0;
            for thread in threads {
                total += thread.join().expect("no client panics")?;
            }
            anyhow::Ok(total)
        })?;

        let expected = self.request_count();
        ensure!(
            handled == expected,
            "{self}: {handled} requests in place of {expected}"
        );
        Ok(handled as f64 / started.elapsed().as_secs_f64())
    }

    /// Returns the median milliseconds from the start of an enqueue until a waiting worker has the
    /// request.
    fn wake_latency(self, connect: Connect) -> anyhow::Result<f64> {
        let mut producer = connect()?;
        let mut worker = connect()?;
        let (sender, check_outs) = mpsc::channel();
        let mut latencies = Samples::default();

        thread::scope(|scope| {
            scope.spawn(move || {
                for _ in 0..self.request_count() {
                    let outcome = worker.check_out(1, 30);
                    if sender.send((outcome, Instant::now())).is_err() {
                        break;
                    }
                }
            });

            for _ in 0..self.request_count() {
                // This gives the worker time to start waiting again.
                thread::sleep(Duration::from_millis(5));

                let sent_at = Instant::now();
                producer.enqueue(1)?;

                let (outcome, received_at) = check_outs.recv()?;
                let checked_out = outcome?;
                ensure!(checked_out == 1, "the worker should get the request");
                latencies.push(milliseconds(received_at - sent_at));
            }
            Ok(latencies.median())
        })
    }
}

impl fmt::Display for Workload {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Enqueue => "Single enqueues, 32 producers",
            Self::EnqueueBatches => "Enqueues in batches of 1,000",
            Self::DrainBatches => "Drain of 100,000 in batches",
            Self::Drain => "Drain one at a time, 32 workers",
            Self::Wake => "Enqueue to start when idle",
        })
    }
}
