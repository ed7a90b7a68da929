//! The loop that tells the other nodes that this one is alive, and takes over from those that have
//! died.
//!
//! Each heartbeat stamps this node's row in the database, and removes the nodes that have been
//! silent for too long. Work that belongs to a removed node is an orphan, and is offered again.

use std::time::{Duration, Instant};

use dueline_store::{Access, Tx, nodes};

use crate::{Engine, Result, job, queue, runtime::Wake};

const LOOP_NAME: &str = "heartbeat";

const INTERVAL: Duration = Duration::from_secs(1);

/// A node that has been silent this long is given up for dead.
const DEAD_AFTER: Duration = Duration::from_secs(7);

/// A node that has been silent this long suspends its programs, before the others take them over.
const FENCE_AFTER: Duration = Duration::from_secs(5);

/// After the database has been unreachable, all nodes seem dead. Each then gives the others this
/// long to send a heartbeat. A delay of this length counts as an outage too.
const GRACE: Duration = Duration::from_secs(3);

pub(super) async fn run(engine: &Engine) {
    if engine.database.is_shared() {
        tokio::join!(
            keep_beating(engine),
            engine.node.fence.watch_heartbeats(FENCE_AFTER)
        );
    } else {
        // Nobody can take over from the only server of an SQLite file.
        keep_beating(engine).await;
    }
}

/// Removes this node from the database's servers, so that the others need not wait for its silence.
pub(super) async fn leave(engine: &Engine) {
    let id = engine.node.id;
    let removed = engine
        .database
        .run(Access::Write, move |tx| nodes::remove(tx, id))
        .await;
    engine.record_run(LOOP_NAME, removed);
}

async fn keep_beating(engine: &Engine) {
    let mut connected_since = Instant::now();
    let mut last_attempt = Instant::now();
    loop {
        tokio::time::sleep(INTERVAL).await;

        let is_steady = connected_since.elapsed() > GRACE && last_attempt.elapsed() < GRACE;
        let dead_after = is_steady.then_some(DEAD_AFTER);
        let outcome = engine.record_run(LOOP_NAME, engine.step_heartbeat(dead_after).await);

        if outcome.is_none() || last_attempt.elapsed() > GRACE {
            connected_since = Instant::now();
        }
        last_attempt = Instant::now();
    }
}

impl Engine {
    /// Makes this node one of the database's servers. On SQLite it is the only one, and takes over
    /// from the previous one at once.
    pub async fn join(&self) -> Result<()> {
        self.database.lock_for_serving()?;

        let dead_after = if self.database.is_shared() {
            None
        } else {
            Some(Duration::ZERO)
        };
        self.step_heartbeat(dead_after).await?;

        // This also tells the other nodes that they have a peer.
        self.node.signals.wake(Wake::Scheduler);
        Ok(())
    }

    /// Sends one heartbeat. Nodes that have been silent for `dead_after` are removed, and their
    /// work is offered again. With `None`, no node is removed.
    pub async fn step_heartbeat(&self, dead_after: Option<Duration>) -> Result<()> {
        let this_node = nodes::Node {
            id: self.node.id,
            name: self.node.config.node.clone(),
            version: env!("CARGO_PKG_VERSION").to_owned(),
            started_at: self.node.started_at,
            silent_milliseconds: 0,
            loops: self.node.loop_statuses.summary(),
        };
        let requested_at = Instant::now();
        let heartbeat = self
            .database
            .run(Access::Write, move |tx| {
                store_heartbeat(tx, &this_node, dead_after, requested_at)
            })
            .await?;

        self.node.fence.note_heartbeat(heartbeat.sent_at.into());
        self.node.signals.set_has_peers(heartbeat.has_peers);
        for node in &heartbeat.removed {
            tracing::warn!(node = node.name, "a node has ended without notice");
        }

        // There may be orphans even if this heartbeat removed no node, because the node that did
        // may have died before it took over.
        if self.database.run(Access::Read, nodes::have_orphans).await? {
            self.take_over_orphans().await?;
        }
        Ok(())
    }

    /// An organisation whose settings are being changed is left to a later heartbeat.
    async fn take_over_orphans(&self) -> Result<()> {
        for org in self.organisations().await? {
            self.try_write_as_system(org, job::interrupt_orphans)
                .await?;
            self.try_write_as_system(org, queue::offer_orphans).await?;
        }
        Ok(())
    }
}

/// A stored heartbeat, and what it found out about the other nodes.
struct Heartbeat {
    sent_at: Instant,
    /// The nodes that were given up for dead.
    removed: Vec<nodes::Node>,
    /// Whether any other node is alive.
    has_peers: bool,
}

fn store_heartbeat(
    tx: &mut Tx,
    this_node: &nodes::Node,
    dead_after: Option<Duration>,
    requested_at: Instant,
) -> Result<Heartbeat> {
    let sent_at = Instant::now();
    nodes::beat(tx, this_node)?;
    let mut others = nodes::all(tx)?;
    others.retain(|node| node.id != this_node.id);

    // Whatever delayed this heartbeat may have delayed those of the others too, so their silence
    // proves nothing. A limit of zero doesn't go by silence: it removes them all.
    let was_delayed = requested_at.elapsed() > GRACE;
    let limit = dead_after.filter(|limit| limit.is_zero() || !was_delayed);
    let is_dead = |node: &nodes::Node| {
        limit.is_some_and(|limit| node.silent_milliseconds >= limit.as_millis() as i64)
    };

    let (dead, alive): (Vec<_>, Vec<_>) = others.into_iter().partition(is_dead);
    for node in &dead {
        nodes::remove_dead(tx, node.id)?;
    }
    Ok(Heartbeat {
        sent_at,
        removed: dead,
        has_peers: !alive.is_empty(),
    })
}
