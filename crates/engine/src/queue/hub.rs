//! Gathers the calls that arrive while a commit is under way into the next, and keeps the workers who wait for work.

use std::{
    collections::{HashMap, HashSet},
    hash::BuildHasher,
    sync::{Arc, OnceLock},
    time::Duration,
};

use dueline_domain::{
    Key, Refusal,
    limits::BULK_ENTRIES,
    queue::{Lease, Report},
};
use dueline_store::Access;
use tokio::{
    sync::{mpsc, oneshot},
    time::Instant,
};

use super::merge::{self, Ask, Call, Reply};
use crate::{Caller, Engine, Error, Result};

/// Each queue's calls go to one of these, so that on PostgreSQL several queues are served side by side.
const PUMPS: usize = 4;
/// How many calls may wait for a pump, and how many workers with it, before more are told to come back later.
const BACKLOG: usize = 4_096;
/// Waiting workers are looked after this often, which covers delays, quiet windows and lost signals.
const POLL: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(crate) struct Hub {
    /// Started by the first call.
    pumps: OnceLock<[mpsc::Sender<Message>; PUMPS]>,
    hasher: std::hash::RandomState,
}

enum Message {
    Call(Waiting),
    Wake(Key),
}

struct Waiting {
    call: Arc<Call>,
    reply: oneshot::Sender<Result<Reply>>,
    until: Instant,
    /// What its report came to, where it has gone on to wait.
    stale: Vec<Lease>,
}

impl Hub {
    /// A queue of this name may have work for those who wait.
    pub fn wake(&self, queue: &Key) {
        if let Some(pumps) = self.pumps.get() {
            let _ = pumps[self.position(queue)].try_send(Message::Wake(queue.clone()));
        }
    }

    fn position(&self, queue: &Key) -> usize {
        self.hasher.hash_one(queue) as usize % PUMPS
    }
}

impl Engine {
    pub(super) async fn ask(
        &self,
        caller: Caller,
        queue: Key,
        ask: Result<Ask, Refusal>,
        wait: Duration,
    ) -> Result<Reply> {
        let ask = match ask {
            Ok(ask) => ask,
            Err(refusal) => return self.authenticate(&caller).await.and(Err(refusal.into())),
        };
        let start = |_| {
            let (sender, messages) = mpsc::channel(BACKLOG);
            tokio::spawn(
                Pump {
                    engine: self.clone(),
                    messages,
                    parked: HashMap::new(),
                    round: Vec::new(),
                    woken: HashSet::new(),
                }
                .run(),
            );
            sender
        };
        let (hub, (reply, answer)) = (&self.node.signals.hub, oneshot::channel());
        let pump = &hub.pumps.get_or_init(|| std::array::from_fn(start))[hub.position(&queue)];
        let waiting = Waiting {
            call: Arc::new(Call { caller, queue, ask }),
            reply,
            until: Instant::now() + wait,
            stale: Vec::new(),
        };
        pump.try_send(Message::Call(waiting))
            .map_err(|_| Error::Overloaded)?;
        answer.await.unwrap_or(Err(Error::Overloaded))
    }
}

struct Pump {
    engine: Engine,
    messages: mpsc::Receiver<Message>,
    parked: HashMap<Key, Vec<Waiting>>,
    /// The calls of the next transaction.
    round: Vec<Waiting>,
    /// The queues whose parked workers take part in it.
    woken: HashSet<Key>,
}

impl Pump {
    async fn run(mut self) {
        let mut polled = Instant::now();
        loop {
            if self.round.is_empty() && self.woken.is_empty() {
                let deadline = self
                    .parked
                    .values()
                    .flatten()
                    .map(|parked| parked.until)
                    .min();
                tokio::select! {
                    biased;
                    Some(message) = self.messages.recv() => drop(self.take(message)),
                    () = async { tokio::time::sleep_until(deadline.unwrap_or(polled).min(polled + POLL)).await }, if deadline.is_some() => {}
                }
            }
            let mut weight = 0;
            while weight < BULK_ENTRIES
                && let Ok(message) = self.messages.try_recv()
            {
                weight += self.take(message);
            }
            if polled.elapsed() >= POLL {
                polled = Instant::now();
                self.woken.extend(self.parked.keys().cloned());
            }
            self.serve().await;
            self.dismiss();
        }
    }

    /// Answers its weight.
    fn take(&mut self, message: Message) -> usize {
        let (queue, weight) = match message {
            Message::Wake(queue) => (queue, 0),
            Message::Call(waiting) => {
                let (queue, weight) = (waiting.call.queue.clone(), waiting.call.ask.weight());
                self.round.push(waiting);
                (queue, weight)
            }
        };
        self.woken.insert(queue);
        weight
    }

    async fn serve(&mut self) {
        // Those who have waited go first.
        let parked = self
            .woken
            .drain()
            .filter_map(|queue| self.parked.remove(&queue))
            .flatten();
        let round: Vec<_> = parked
            .filter(|parked| !parked.reply.is_closed())
            .chain(self.round.drain(..))
            .collect();
        if round.is_empty() {
            return;
        }
        let calls: Vec<_> = round.iter().map(|waiting| waiting.call.clone()).collect();
        match self
            .engine
            .transact(Access::Write, move |node, tx| {
                merge::serve(node, tx, &calls)
            })
            .await
        {
            Ok(replies) => round
                .into_iter()
                .zip(replies)
                .for_each(|(waiting, reply)| self.answer(waiting, reply)),
            Err(error) => round
                .into_iter()
                .for_each(|waiting| self.answer(waiting, Err(error.clone()))),
        }
    }

    fn answer(&mut self, mut waiting: Waiting, mut outcome: Result<Reply>) {
        let (Call { caller, queue, ask }, none) = (&*waiting.call.clone(), Report::Done(None));
        if let Ok(Reply {
            handout,
            crowded_out,
            ..
        }) = &mut outcome
        {
            handout.stale.append(&mut waiting.stale);
            if ask.wanted() > 0
                && handout.requests.is_empty()
                && (*crowded_out || waiting.until > Instant::now())
            {
                let call = Call {
                    caller: caller.clone(),
                    queue: queue.clone(),
                    ask: Ask::Work {
                        leases: Vec::new(),
                        report: none,
                        wanted: ask.wanted(),
                    },
                };
                let waiting = Waiting {
                    call: Arc::new(call),
                    stale: std::mem::take(&mut handout.stale),
                    ..waiting
                };
                let is_full = self.parked.values().map(Vec::len).sum::<usize>() >= BACKLOG;
                return match (*crowded_out, is_full) {
                    (true, _) => self.round.push(waiting),
                    (_, true) => waiting.dismiss(),
                    _ => self.parked.entry(queue.clone()).or_default().push(waiting),
                };
            }
        }
        // A worker who has hung up must not keep requests until their limit.
        if let Err(Ok(Reply { handout, .. })) = waiting.reply.send(outcome)
            && !handout.requests.is_empty()
        {
            let (leases, report) = (
                handout.requests.iter().map(|leased| leased.lease).collect(),
                Report::GivenBack(self.engine.node.clock.now()),
            );
            let call = Call {
                caller: caller.clone(),
                queue: queue.clone(),
                ask: Ask::Work {
                    leases,
                    report,
                    wanted: 0,
                },
            };
            self.take(Message::Call(Waiting {
                call: Arc::new(call),
                reply: oneshot::channel().0,
                until: Instant::now(),
                stale: Vec::new(),
            }));
        }
    }

    /// Answers those whose wait is over.
    fn dismiss(&mut self) {
        let (now, stopping) = (Instant::now(), self.engine.node.stopping.is_cancelled());
        self.parked.retain(|_, parked| {
            parked
                .extract_if(.., |parked| stopping || parked.until <= now)
                .for_each(Waiting::dismiss);
            !parked.is_empty()
        });
    }
}

impl Waiting {
    fn dismiss(self) {
        let _ = self.reply.send(Ok(Reply {
            handout: super::Handout {
                requests: Vec::new(),
                stale: self.stale,
            },
            ..Reply::default()
        }));
    }
}
