//! The loop that puts people's notifications in the outbox, gathered into one mail each.

use std::time::Duration;

use dueline_domain::Id;
use dueline_store::Access;

use crate::{Context, Engine, Result, notifications};

const LOOP_NAME: &str = "digests";

const INTERVAL: Duration = Duration::from_secs(10);

pub(super) async fn run(engine: &Engine) {
    if engine.node.config.mail.is_none() {
        return;
    }
    loop {
        engine.record_run(LOOP_NAME, engine.step_digests().await);
        tokio::time::sleep(INTERVAL).await;
    }
}

impl Engine {
    /// Writes the digests that are due. A node that can't send mail leaves them to one that can.
    pub async fn step_digests(&self) -> Result<()> {
        if self.node.config.mail.is_none() {
            return Ok(());
        }
        for org in self.organisations().await? {
            let outcome = self.send_digests(org).await;
            self.record_part(LOOP_NAME, &format!("organisation {org}"), outcome);
        }
        Ok(())
    }

    async fn send_digests(&self, org: Id) -> Result<()> {
        for due in self
            .as_system(Access::Read, org, notifications::due_digests)
            .await?
        {
            let send = move |cx: &mut Context| notifications::send_digest(cx, &due);
            self.as_system(Access::Write, org, send).await?;
        }
        Ok(())
    }
}
