//! A node's signs of life, and what becomes of the work of one that has ended.

use std::{
    sync::atomic::Ordering,
    time::{Duration, Instant},
};

use dueline_store::{Access, Tx, nodes};

use crate::{Engine, Result, job, runtime::Wake};

const BEAT: Duration = Duration::from_secs(1);

/// A node that has been silent this long is given up for dead.
const LEASE: Duration = Duration::from_secs(7);

/// A node that has been silent this long suspends its programs, in time before the others take them over.
const FENCE_AFTER: Duration = Duration::from_secs(5);

/// After the database has been away, all nodes seem dead. Each gives the others this long to speak up.
const GRACE: Duration = Duration::from_secs(3);

pub(super) async fn run(engine: &Engine) {
    if engine.database.is_shared() {
        tokio::join!(keep_beating(engine), engine.node.fence.operate(FENCE_AFTER));
    } else {
        // Nobody can take over from the only server of an SQLite file.
        keep_beating(engine).await;
    }
}

async fn keep_beating(engine: &Engine) {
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

/// What a heartbeat found out about the other nodes.
struct Heartbeat {
    sent_at: Instant,
    /// These have been removed.
    dead: Vec<nodes::Node>,
    alive: Vec<nodes::Node>,
}

fn beat(
    tx: &mut Tx,
    own: &nodes::Node,
    dead_after: Option<Duration>,
    asked_at: Instant,
) -> Result<Heartbeat> {
    let sent_at = Instant::now();
    nodes::beat(tx, own)?;
    let others = nodes::all(tx)?.into_iter().filter(|node| node.id != own.id);

    // What held up this heartbeat may have held up those of the others too, so it is no judge of their silence.
    let was_held_up = asked_at.elapsed() > GRACE;
    let limit = dead_after.filter(|limit| limit.is_zero() || !was_held_up);
    let is_dead = |node: &nodes::Node| {
        limit.is_some_and(|limit| node.silent_milliseconds >= limit.as_millis() as i64)
    };
    let (dead, alive): (Vec<_>, Vec<_>) = others.partition(is_dead);
    for node in &dead {
        nodes::remove(tx, node.id)?;
    }
    Ok(Heartbeat {
        sent_at,
        dead,
        alive,
    })
}

impl Engine {
    /// Makes this node one of the database's servers. On SQLite it is the only one, and takes over from the last.
    pub async fn join(&self) -> Result<()> {
        self.database.lock_for_serving()?;
        self.step_life((!self.database.is_shared()).then_some(Duration::ZERO))
            .await?;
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
        let asked_at = Instant::now();
        let beat = move |tx: &mut Tx| beat(tx, &own, dead_after, asked_at);
        let Heartbeat {
            sent_at,
            dead,
            alive,
        } = self.database.run(Access::Write, beat).await?;
        self.node.fence.note_heartbeat(sent_at.into());
        self.node
            .signals
            .has_peers
            .store(!alive.is_empty(), Ordering::Relaxed);
        dead.iter()
            .for_each(|node| tracing::warn!(node = node.name, "a node has ended without notice"));
        // Also where this turn removed none, because the node that did may have ended before it took over.
        if self.database.run(Access::Read, nodes::have_orphans).await? {
            self.take_over().await
        } else {
            Ok(())
        }
    }

    pub(super) async fn leave(&self) -> Result<()> {
        let id = self.node.id;
        self.database
            .run(Access::Write, move |tx| nodes::remove(tx, id))
            .await
    }

    async fn take_over(&self) -> Result<()> {
        for org in self.organisations().await? {
            self.as_system(Access::Write, org, job::interrupt_orphans)
                .await?;
            self.as_system(Access::Write, org, crate::queue::offer_orphans)
                .await?;
        }
        Ok(())
    }
}
