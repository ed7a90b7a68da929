//! Moves the requests that hosts have enqueued with SQL from the inbox to their queues.

use dueline_domain::{
    Key,
    alert::{Alert, Cause},
    limits::CHECKOUT_BYTES,
    queue::QueueRef,
};
use dueline_store::{Access, alerts, queue::inbox};

use crate::{Context, Engine, Result};

/// How many requests one transaction moves.
const MOVED_AT_ONCE: usize = 1_000;

impl Engine {
    /// Moves the requests that hosts have committed to their queues. The queues take turns, so that
    /// a large commit for one doesn't hold up the others.
    pub async fn step_inbox(&self) -> Result<()> {
        loop {
            let mut may_have_more = false;
            for (org, queue) in self.database.run(Access::Read, inbox::queues).await? {
                let chunk = move |cx: &mut Context| move_chunk(cx, &queue);
                let moved_any = self.try_write_as_system(org, chunk).await?;
                may_have_more |= moved_any == Some(true);
            }
            if !may_have_more {
                return Ok(());
            }
        }
    }
}

/// Moves a queue's first requests, and returns whether there were any.
fn move_chunk(cx: &mut Context, key: &Key) -> Result<bool> {
    let cause = Cause::NoQueue(key.clone());
    if !cx.office.queues.contains_key(key) {
        if !alerts::is_active(&mut cx.tx, cx.org, &cause)? {
            cx.raise(&missing_queue_alert(cause, key))?;
        }
        return Ok(false);
    }
    cx.clear([cause])?;

    cx.with_locked_queue(&QueueRef::Queue(key.clone()), |queue| {
        let org = queue.cx.org;
        let taken = inbox::take(&mut queue.cx.tx, org, key, MOVED_AT_ONCE, CHECKOUT_BYTES)?;
        let new: Vec<_> = taken
            .iter()
            .map(|(origin, request)| (origin, request))
            .collect();
        queue.enqueue(&new)?;
        Ok(!taken.is_empty())
    })
}

/// A queue can be removed between a host's call and its commit.
fn missing_queue_alert(cause: Cause, key: &Key) -> Alert {
    let title = format!("A host has sent requests to the removed queue {key}");
    let text = "They are kept. Create the queue again, and then process or discard them.";
    Alert::new(cause, title, text)
}
