//! The loop that watches the queues for overdue check-outs and backlogs. It also keeps a
//! [`WorkerLoop`] running for each processor and each execution manager.

use std::{collections::HashMap, time::Duration};

use dueline_domain::{Id, queue::QueueRef};
use dueline_store::Access;
use tokio::task::JoinHandle;

use super::{wait, worker::WorkerLoop};
use crate::{Context, Engine, Result, queue::all_queues};

const INTERVAL: Duration = Duration::from_secs(1);

/// The tasks of this node's worker loops, by organisation and queue.
type WorkerLoops = HashMap<(Id, QueueRef), JoinHandle<()>>;

pub(super) async fn run(engine: &Engine) {
    let mut worker_loops = WorkerLoops::new();
    loop {
        start_missing_loops(engine, &mut worker_loops).await;

        let outcome = engine.step_monitor().await;
        engine.record_run("monitor", outcome);

        wait(&engine.node.signals.monitor, INTERVAL).await;
    }
}

/// Starts a worker loop for each queue that needs one and has none, or whose loop has ended.
async fn start_missing_loops(engine: &Engine, worker_loops: &mut WorkerLoops) {
    worker_loops.retain(|_, task| !task.is_finished());

    let queues = engine.queues_with_steps().await;
    let Some(queues) = engine.record_part("monitor", "listing", queues) else {
        return;
    };
    for (org, queue_ref) in queues {
        worker_loops
            .entry((org, queue_ref.clone()))
            .or_insert_with(|| {
                let worker_loop = WorkerLoop::new(engine, org, queue_ref);
                engine.node.steps.spawn(worker_loop.run())
            });
    }
}

impl Engine {
    /// Runs the processors and the managers until none has anything that it can do now.
    pub async fn step_processors(&self) -> Result<()> {
        loop {
            let mut ran_a_step = false;
            for (org, queue_ref) in self.queues_with_steps().await? {
                ran_a_step |= WorkerLoop::new(self, org, queue_ref).drain().await?;
            }
            if !ran_a_step {
                return Ok(());
            }
        }
    }

    /// Returns the queues for which the server itself runs a step, each with its organisation.
    async fn queues_with_steps(&self) -> Result<Vec<(Id, QueueRef)>> {
        let mut queues = Vec::new();
        for org in self.organisations().await? {
            let of_org = self
                .as_system(Access::Read, org, list_queues_with_steps)
                .await?;
            queues.extend(of_org.into_iter().map(|queue_ref| (org, queue_ref)));
        }
        Ok(queues)
    }
}

fn list_queues_with_steps(cx: &mut Context) -> Result<Vec<QueueRef>> {
    let has_step = |queue_ref: &QueueRef| match queue_ref {
        QueueRef::Queue(key) => cx.office.queues[key].processor.is_some(),
        QueueRef::Manager(_) => true,
    };
    Ok(all_queues(cx.office).filter(has_step).collect())
}
