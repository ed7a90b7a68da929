//! What is measured. `peers/measure.js` does the same with the clients that are written for Node.

use std::{
    fmt,
    sync::mpsc,
    thread,
    time::{Duration, Instant},
};

use anyhow::ensure;

use crate::report::Samples;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Work {
    Enqueue,
    EnqueueBatches,
    DrainBatches,
    Drain,
    Wake,
}

/// One connection to a queue.
pub trait Client: Send {
    fn send(&mut self, count: usize) -> anyhow::Result<()>;

    /// Completes what it took last, and answers how many it has taken now.
    fn take(&mut self, most: usize, wait_seconds: u8) -> anyhow::Result<usize>;
}

type Connect<'a, C> = &'a dyn Fn() -> anyhow::Result<C>;

impl Work {
    pub fn count(self) -> usize {
        match self {
            Self::Enqueue | Self::Drain => 32_000,
            Self::EnqueueBatches | Self::DrainBatches => 100_000,
            Self::Wake => 1_000,
        }
    }

    pub fn unit(self) -> &'static str {
        if self == Self::Wake { "ms" } else { "/s" }
    }

    pub fn measure<C: Client>(self, connect: Connect<C>) -> anyhow::Result<f64> {
        let send = |callers, size| {
            let calls = self.count() / callers / size;
            self.rate(connect, callers, |client| (0..calls).map(|_| client.send(size).map(|()| size)).sum())
        };
        let drain = |callers, size| {
            send(1, 1_000)?;
            self.rate(connect, callers, |client| {
                std::iter::repeat_with(|| client.take(size, 0)).take_while(|taken| !matches!(taken, Ok(0))).sum()
            })
        };
        match self {
            Self::Enqueue => send(32, 1),
            Self::EnqueueBatches => send(1, 1_000),
            Self::DrainBatches => drain(4, 1_000),
            Self::Drain => drain(32, 1),
            Self::Wake => self.delay(connect()?, connect()?),
        }
    }

    /// Each caller answers how many requests it has dealt with.
    fn rate<C: Client>(
        self,
        connect: Connect<C>,
        callers: usize,
        call: impl Fn(&mut C) -> anyhow::Result<usize> + Sync,
    ) -> anyhow::Result<f64> {
        let mut clients = (0..callers).map(|_| connect()).collect::<anyhow::Result<Vec<_>>>()?;
        let started = Instant::now();
        let done = thread::scope(|scope| {
            let threads: Vec<_> = clients.iter_mut().map(|client| scope.spawn(|| call(client))).collect();
            threads.into_iter().map(|thread| thread.join().expect("no caller panics")).sum::<anyhow::Result<usize>>()
        })?;
        ensure!(done == self.count(), "{self}: {done} requests in place of {}", self.count());
        Ok(done as f64 / started.elapsed().as_secs_f64())
    }

    /// The median time from the start of an enqueue until a waiting worker has the request.
    fn delay<C: Client>(self, mut sender: C, mut worker: C) -> anyhow::Result<f64> {
        let ((tell, starts), mut delays) = (mpsc::channel(), Samples::default());
        thread::scope(|scope| {
            scope.spawn(move || {
                (0..self.count()).try_for_each(|_| tell.send(worker.take(1, 30).map(|taken| (taken, Instant::now()))))
            });
            for _ in 0..self.count() {
                thread::sleep(Duration::from_millis(5));
                let sent = Instant::now();
                sender.send(1)?;
                let (taken, started) = starts.recv()??;
                ensure!(taken == 1, "the worker should get the request");
                delays.0.push((started - sent).as_secs_f64() * 1e3);
            }
            Ok(delays.median())
        })
    }
}

impl fmt::Display for Work {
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
