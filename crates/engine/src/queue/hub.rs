//! Group commit and long polling for the calls of senders and outside workers.
//!
//! The calls that arrive while a commit is under way are served together in the next transaction.
//! A worker who gets nothing and is willing to wait is *parked*: its call is tried again whenever
//! its queue may have work, until its wait is over.

use std::{
    collections::{HashMap, HashSet},
    hash::{BuildHasher, RandomState},
    sync::{Arc, OnceLock},
    time::Duration,
};

use dueline_domain::{
    Key, Refusal,
    limits::BULK_ENTRIES,
    queue::{Leased, Report},
};
use dueline_store::Access;
use tokio::{
    sync::{mpsc, oneshot},
    time::{Instant, timeout_at},
};

use super::{
    CheckoutResult, merge,
    operation::{Call, NotServed, Operation, Reply},
};
use crate::{Caller, Engine, Error, Result};

/// How many commit loops a node has. Each queue's calls go to one of them, so that on PostgreSQL
/// several queues are served side by side.
const COMMIT_LOOPS: usize = 4;
/// How many calls may wait for a commit loop, and how many workers may be parked in it, before more
/// are told to come back later.
const BACKLOG: usize = 4_096;
/// Parked workers are tried again this often even if nothing wakes them. That covers delayed
/// requests, the end of a quiet window and lost signals.
const RETRY_PARKED_EVERY: Duration = Duration::from_secs(1);
/// How long a postponed call waits for its next transaction.
const POSTPONED_FOR: Duration = Duration::from_millis(20);
/// For how long beyond its own wait a call is postponed, before it is told to come back later.
const LONGEST_POSTPONEMENT: Duration = Duration::from_secs(60);

/// Routes each call on this node to the commit loop that serves its queue.
#[derive(Default)]
pub(crate) struct Hub {
    /// The channels to the commit loops, which the first call starts.
    loops: OnceLock<[mpsc::Sender<Message>; COMMIT_LOOPS]>,
    hasher: RandomState,
}

enum Message {
    Call(PendingCall),
    /// A queue with this key may have work for its parked workers.
    Wake(Key),
}

/// A call whose caller is waiting for the reply.
struct PendingCall {
    call: Arc<Call>,
    reply_to: oneshot::Sender<Result<Reply>>,
    /// Until when a worker is willing to wait for requests.
    deadline: Instant,
    /// The reply for a worker who gets nothing. It has the leases that their report found stale.
    empty_result: CheckoutResult,
}

impl Hub {
    /// Tells the workers who wait on a queue with this key that it may have work.
    pub fn wake(&self, queue: &Key) {
        if let Some(loops) = self.loops.get() {
            // If the channel is full, the workers are tried again after `RETRY_PARKED_EVERY`.
            let _ = loops[self.loop_index(queue)].try_send(Message::Wake(queue.clone()));
        }
    }

    /// Returns the channel to the commit loop that serves a queue.
    fn channel(&self, engine: &Engine, queue: &Key) -> &mpsc::Sender<Message> {
        let start_loops = || std::array::from_fn(|_| CommitLoop::spawn(engine));
        let loops = self.loops.get_or_init(start_loops);
        &loops[self.loop_index(queue)]
    }

    fn loop_index(&self, queue: &Key) -> usize {
        self.hasher.hash_one(queue) as usize % COMMIT_LOOPS
    }
}

impl Engine {
    /// Runs an operation in a transaction that it shares with other calls, and returns after the
    /// commit. A check-out that finds nothing waits for up to `wait`.
    ///
    /// `operation` is a refusal if the call's input was invalid. Only a caller who can be
    /// authenticated is told about that.
    pub(super) async fn call_queue(
        &self,
        caller: Caller,
        queue: Key,
        operation: Result<Operation, Refusal>,
        wait: Duration,
    ) -> Result<Reply> {
        let operation = match operation {
            Ok(operation) => operation,
            Err(refusal) => {
                self.authenticate(&caller).await?;
                return Err(refusal.into());
            }
        };

        let hub: &Hub = self.node.features.state();
        let channel = hub.channel(self, &queue);
        let (reply_to, reply) = oneshot::channel();
        let pending = PendingCall {
            call: Arc::new(Call {
                caller,
                queue,
                operation,
            }),
            reply_to,
            deadline: Instant::now() + wait,
            empty_result: CheckoutResult::default(),
        };
        channel
            .try_send(Message::Call(pending))
            .map_err(|_| Error::Overloaded)?;
        reply.await.unwrap_or(Err(Error::Overloaded))
    }
}

/// A task that serves the calls to some of the queues, one transaction after another.
struct CommitLoop {
    engine: Engine,
    messages: mpsc::Receiver<Message>,
    /// The workers who wait for requests, by queue.
    parked: HashMap<Key, Vec<PendingCall>>,
    /// The calls of the next transaction.
    next_calls: Vec<PendingCall>,
    /// The calls that a transaction could not serve yet. They are tried again at `next_retry`.
    postponed: Vec<PendingCall>,
    /// The queues whose parked workers take part in the next transaction.
    woken: HashSet<Key>,
    /// When all parked workers are tried again.
    next_retry: Instant,
}

impl CommitLoop {
    fn spawn(engine: &Engine) -> mpsc::Sender<Message> {
        let (sender, messages) = mpsc::channel(BACKLOG);
        let commit_loop = Self {
            engine: engine.clone(),
            messages,
            parked: HashMap::new(),
            next_calls: Vec::new(),
            postponed: Vec::new(),
            woken: HashSet::new(),
            next_retry: Instant::now() + RETRY_PARKED_EVERY,
        };
        tokio::spawn(commit_loop.run());
        sender
    }

    async fn run(mut self) {
        loop {
            if self.next_calls.is_empty() && self.woken.is_empty() {
                self.wait_for_message().await;
            }
            self.accept_waiting_messages();

            if Instant::now() >= self.next_retry {
                self.next_retry = Instant::now() + RETRY_PARKED_EVERY;
                self.woken.extend(self.parked.keys().cloned());
                self.next_calls.append(&mut self.postponed);
            }

            self.commit().await;
            self.release_expired_workers();
        }
    }

    /// Waits for one message, and accepts it. While calls are parked or postponed, it gives up at the
    /// first of the workers' deadlines, or at `next_retry`.
    async fn wait_for_message(&mut self) {
        let received = if self.parked.is_empty() && self.postponed.is_empty() {
            Ok(self.messages.recv().await)
        } else {
            let deadlines = self.parked.values().flatten().map(|worker| worker.deadline);
            let first = deadlines.fold(self.next_retry, Instant::min);
            timeout_at(first, self.messages.recv()).await
        };
        if let Ok(message) = received {
            self.accept(message.expect("the hub keeps the channel open"));
        }
    }

    /// Accepts the messages that have already arrived, until they fill a transaction.
    fn accept_waiting_messages(&mut self) {
        let mut weight = 0;
        while weight < BULK_ENTRIES
            && let Ok(message) = self.messages.try_recv()
        {
            if let Message::Call(pending) = &message {
                weight += pending.call.operation.weight();
            }
            self.accept(message);
        }
    }

    /// Adds a message to the next transaction. A call also wakes its queue's parked workers,
    /// because it may add requests or make room for them.
    fn accept(&mut self, message: Message) {
        match message {
            Message::Wake(queue) => {
                self.woken.insert(queue);
            }
            Message::Call(pending) => {
                self.woken.insert(pending.call.queue.clone());
                self.next_calls.push(pending);
            }
        }
    }

    /// Serves the woken workers and the new calls in one transaction, and replies to them.
    async fn commit(&mut self) {
        // Workers who have waited go first, unless they have hung up.
        let mut pending_calls = Vec::new();
        for queue in self.woken.drain() {
            let workers = self.parked.remove(&queue).unwrap_or_default();
            let connected = workers
                .into_iter()
                .filter(|worker| !worker.reply_to.is_closed());
            pending_calls.extend(connected);
        }
        pending_calls.append(&mut self.next_calls);
        if pending_calls.is_empty() {
            return;
        }

        let calls: Vec<_> = pending_calls
            .iter()
            .map(|pending| pending.call.clone())
            .collect();
        let committed = self
            .engine
            .transact(Access::Write, move |node, tx| {
                merge::serve(node, tx, &calls)
            })
            .await;

        match committed {
            Ok(outcomes) => {
                for (pending, outcome) in pending_calls.into_iter().zip(outcomes) {
                    match outcome {
                        Ok(reply) => self.reply_or_retry(pending, reply),
                        Err(NotServed::Refused(refusal)) => pending.fail(refusal.into()),
                        Err(NotServed::Postponed) => self.postpone(pending),
                    }
                }
            }
            Err(error) => {
                for pending in pending_calls {
                    pending.fail(error.clone());
                }
            }
        }
    }

    /// Sends a reply, unless it is for a worker who got nothing and should be tried again.
    fn reply_or_retry(&mut self, mut pending: PendingCall, mut reply: Reply) {
        let stale = &mut reply.checkout_result.stale;
        stale.append(&mut pending.empty_result.stale);
        if let Some(pause) = reply.rate_frees_in {
            self.next_retry = self.next_retry.min(Instant::now() + pause);
        }

        let got_nothing =
            pending.call.operation.wanted() > 0 && reply.checkout_result.requests.is_empty();
        if got_nothing && reply.transaction_was_full {
            self.next_calls
                .push(pending.into_retry(reply.checkout_result));
        } else if got_nothing && pending.deadline > Instant::now() {
            self.park(pending.into_retry(reply.checkout_result));
        } else if let Err(Ok(unsent)) = pending.reply_to.send(Ok(reply)) {
            self.give_back(&pending.call, &unsent.checkout_result.requests);
        }
    }

    fn postpone(&mut self, pending: PendingCall) {
        let has_waited_enough = pending.deadline.elapsed() > LONGEST_POSTPONEMENT;
        let is_stopping = self.engine.node.stopping.is_cancelled();
        if has_waited_enough || is_stopping || self.postponed.len() >= BACKLOG {
            pending.fail(Error::Overloaded);
            return;
        }
        self.postponed.push(pending);
        self.next_retry = self.next_retry.min(Instant::now() + POSTPONED_FOR);
    }

    fn park(&mut self, worker: PendingCall) {
        let parked: usize = self.parked.values().map(Vec::len).sum();
        if parked >= BACKLOG {
            worker.reply_with_nothing();
            return;
        }
        let queue = worker.call.queue.clone();
        self.parked.entry(queue).or_default().push(worker);
    }

    /// Gives back the requests of a worker who has hung up, so that they don't stay checked out
    /// until their limit.
    fn give_back(&mut self, call: &Call, requests: &[Leased]) {
        if requests.is_empty() {
            return;
        }

        let leases = requests.iter().map(|request| request.lease).collect();
        let report = Report::GivenBack(self.engine.node.clock.now());
        let (nobody, _) = oneshot::channel();
        self.accept(Message::Call(PendingCall {
            call: Arc::new(call.follow_up(leases, report, 0)),
            reply_to: nobody,
            deadline: Instant::now(),
            empty_result: CheckoutResult::default(),
        }));
    }

    /// Replies to the parked workers whose wait is over, or to all if the server is stopping.
    fn release_expired_workers(&mut self) {
        let now = Instant::now();
        let is_stopping = self.engine.node.stopping.is_cancelled();

        for workers in self.parked.values_mut() {
            for worker in workers.extract_if(.., |worker| is_stopping || worker.deadline <= now) {
                worker.reply_with_nothing();
            }
        }
        self.parked.retain(|_, workers| !workers.is_empty());
    }
}

impl PendingCall {
    /// Turns a worker's call into one that only checks out, because its report has been applied.
    fn into_retry(self, empty_result: CheckoutResult) -> Self {
        let wanted = self.call.operation.wanted();
        let check_out = self.call.follow_up(Vec::new(), Report::Done(None), wanted);
        Self {
            call: Arc::new(check_out),
            empty_result,
            ..self
        }
    }

    /// Ends a worker's wait without any requests. It doesn't matter if the worker has hung up.
    fn reply_with_nothing(self) {
        let reply = Reply {
            checkout_result: self.empty_result,
            ..Reply::default()
        };
        let _ = self.reply_to.send(Ok(reply));
    }

    /// Replies with an error. It doesn't matter if the caller has hung up.
    fn fail(self, error: Error) {
        let _ = self.reply_to.send(Err(error));
    }
}
