//! A node's signs of life, and what becomes of the work of one that has ended.

use std::{
    sync::atomic::Ordering,
    time::{Duration, Instant},
};

use dueline_store::{Access, Tx, nodes};

use super::Wake;
use crate::{Engine, Result, job};

const BEAT: Duration = Duration::from_secs(1);

/// A node that has been silent this long is given up for dead.
pub(crate) const LEASE: Duration = Duration::from_secs(7);

/// After the database has been away, all nodes seem dead. Each gives the others this long to speak up.
const GRACE: Duration = Duration::from_secs(3);

pub(super) async fn run(engine: &Engine) {
    let (mut connected, mut last) = (Instant::now(), Instant::now());
    loop {
        tokio::time::sleep(BEAT).await;
        let judges = connected.elapsed() > GRACE && last.elapsed() < GRACE;
        let beaten = engine.logged("heartbeat", engine.step_life(judges.then_some(LEASE)).await);
        if beaten.is_none() || last.elapsed() > GRACE {
            connected = Instant::now();
        }
        last = Instant::now();
    }
}

impl Engine {
    /// Makes this node one of the database's servers. On SQLite it is the only one, and takes over from the last.
    pub async fn join(&self) -> Result<()> {
        self.database.lock_for_serving()?;
        self.step_life((!self.database.is_shared()).then_some(Duration::ZERO)).await?;
        // This also tells the others that they have a peer.
        self.node.signals.wake(Wake::Scheduler);
        Ok(())
    }

    /// Gives a sign of life. Nodes that have been silent for `dead_after` are removed, and their work is offered again.
    pub async fn step_life(&self, dead_after: Option<Duration>) -> Result<()> {
        let own = nodes::Node {
            id: self.node.id,
            name: self.node.config.node.clone(),
            version: env!("CARGO_PKG_VERSION").to_owned(),
            started_at: self.node.started_at,
            silent_milliseconds: 0,
            loops: self.node.signals.loops.summary(),
        };
        let is_dead = move |node: &nodes::Node| {
            dead_after.is_some_and(|limit| node.silent_milliseconds >= limit.as_millis() as i64)
        };
        let beat = move |tx: &mut Tx| {
            nodes::beat(tx, &own)?;
            let (dead, alive): (Vec<_>, Vec<_>) =
                nodes::all(tx)?.into_iter().filter(|node| node.id != own.id).partition(is_dead);
            dead.iter().try_for_each(|node| nodes::remove(tx, node.id)).map(|()| (dead, alive))
        };
        let (dead, alive) = self.database.run(Access::Write, beat).await?;
        self.node.signals.has_peers.store(!alive.is_empty(), Ordering::Relaxed);
        dead.iter().for_each(|node| tracing::warn!(node = node.name, "a node has ended without notice"));
        // Also where this turn removed none, because the node that did may have ended before it took over.
        if self.database.run(Access::Read, nodes::have_orphans).await? { self.take_over().await } else { Ok(()) }
    }

    pub(super) async fn leave(&self) -> Result<()> {
        let id = self.node.id;
        self.database.run(Access::Write, move |tx| nodes::remove(tx, id)).await
    }

    async fn take_over(&self) -> Result<()> {
        for org in self.organisations().await? {
            self.as_system(Access::Write, org, job::interrupt_orphans).await?;
            self.as_system(Access::Write, org, crate::queue::offer_orphans).await?;
        }
        Ok(())
    }
}
