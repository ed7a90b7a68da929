//! Looks after the queues, and keeps a shift running for each processor and manager.

use std::{collections::HashMap, time::Duration};

use dueline_domain::{Id, queue::QueueRef};
use dueline_store::Access;
use tokio::task::JoinHandle;

use super::{wait, worker::WorkerLoop};
use crate::{Context, Engine, Result};

const EVERY: Duration = Duration::from_secs(1);

pub(super) async fn run(engine: &Engine) {
    let mut shifts = HashMap::<_, JoinHandle<()>>::new();
    loop {
        shifts.retain(|_, shift| !shift.is_finished());
        let lines = engine.logged_part("monitor", "listing", engine.worked_lines().await);
        for (org, line) in lines.into_iter().flatten() {
            shifts.entry((org, line.clone())).or_insert_with(|| {
                engine
                    .node
                    .steps
                    .spawn(WorkerLoop::new(engine, org, line).run())
            });
        }
        engine.logged("monitor", engine.step_monitor().await);
        wait(&engine.node.signals.monitor, EVERY).await;
    }
}

impl Engine {
    /// Runs the processors and the managers until none has anything that it can do now.
    pub async fn step_processors(&self) -> Result<()> {
        loop {
            let mut worked = false;
            for (org, line) in self.worked_lines().await? {
                worked |= WorkerLoop::new(self, org, line).drain().await?;
            }
            if !worked {
                return Ok(());
            }
        }
    }

    async fn worked_lines(&self) -> Result<Vec<(Id, QueueRef)>> {
        let own = |cx: &mut Context| {
            let is_worked = |line: &QueueRef| !matches!(line, QueueRef::Queue(key) if cx.office.queues[key].processor.is_none());
            Ok(Vec::from_iter(
                crate::queue::lines(cx.office)
                    .filter(is_worked)
                    .map(|line| (cx.org, line)),
            ))
        };
        let mut lines = Vec::new();
        for org in self.organisations().await? {
            lines.extend(self.as_system(Access::Read, org, own).await?);
        }
        Ok(lines)
    }
}
