//! What time does to the queues: check-outs expire, backlogs grow, processed requests are purged,
//! and nodes die. The background loops call these functions.

use std::collections::BTreeSet;

use dueline_domain::{
    Id, Key,
    alert::{Alert, Cause},
    office::{Collection, Office},
    queue::{QueueRef, Report, RequestState, Visibility},
};
use dueline_store::{
    Access, Tx, alerts,
    queue::{counters, deliveries, requests},
    worklist::items::Lock,
};

use super::find::oldest_queued;
use crate::{CHUNK, Context, Engine, Result, dispatch, runtime::Wake};

/// A suspended queue raises an alert at this many requests, or once one has waited for its
/// `checkout_limit`.
const BACKLOG: i64 = 1_000;
/// How many requests one transaction purges.
const PURGED_AT_ONCE: usize = 1_000;

/// What the monitor has to write for an organisation.
struct Findings {
    queues_needing_upkeep: Vec<Key>,
    /// The queues of the managers that have batches.
    busy_managers: Vec<QueueRef>,
    has_forgotten_groups: bool,
}

/// Returns an organisation's request queues, and then the queues of its execution managers.
pub(crate) fn all_queues(office: &Office) -> impl Iterator<Item = QueueRef> {
    let queues = office.queues.keys().cloned().map(QueueRef::Queue);
    let managers = office.managers.keys().cloned().map(QueueRef::Manager);
    queues.chain(managers)
}

impl Engine {
    /// Expires overdue check-outs, and keeps the alerts about backlogs and undispatched groups up
    /// to date. It writes only where there is something to do.
    pub async fn step_monitor(&self) -> Result<()> {
        for org in self.organisations().await? {
            let findings = self.as_system(Access::Read, org, inspect).await?;

            // A manager may have missed its signal, and would then sleep for minutes.
            for manager in findings.busy_managers {
                self.node.signals.wake_here(&Wake::QueueRef(org, manager));
            }
            for key in findings.queues_needing_upkeep {
                self.write_in_chunks(org, move |cx| upkeep_chunk(cx, &key))
                    .await?;
            }
            if findings.has_forgotten_groups {
                self.try_write_as_system(org, dispatch::alert_about_forgotten)
                    .await?;
            }
        }
        Ok(())
    }

    /// Removes the processed requests that have been kept long enough, and what is left of queues
    /// that have been removed.
    pub(crate) async fn purge_requests(&self) -> Result<()> {
        for org in self.organisations().await? {
            self.purge_requests_of(org).await?;
        }

        let chunk = |tx: &mut Tx| counters::purge_retired(tx, PURGED_AT_ONCE);
        loop {
            let may_have_more = self.database.run(Access::Write, chunk).await?;
            if !may_have_more {
                return Ok(());
            }
        }
    }

    async fn purge_requests_of(&self, org: Id) -> Result<()> {
        let list = |cx: &mut Context| counters::with_processed(&mut cx.tx, cx.org);
        for queue_ref in self.as_system(Access::Read, org, list).await? {
            self.write_in_chunks(org, move |cx| purge_chunk(cx, &queue_ref))
                .await?;
        }
        Ok(())
    }

    /// Runs `chunk` again and again, each time in a transaction of its own, for as long as it
    /// returns that more may be left to do. A change of the settings leaves the rest to the next round.
    async fn write_in_chunks(
        &self,
        org: Id,
        chunk: impl Fn(&mut Context) -> Result<bool> + Clone + Send + 'static,
    ) -> Result<()> {
        loop {
            let may_have_more = self.try_write_as_system(org, chunk.clone()).await?;
            if may_have_more != Some(true) {
                return Ok(());
            }
        }
    }
}

/// Offers again the requests and batches that dead nodes had checked out.
pub(crate) fn offer_orphans(cx: &mut Context) -> Result<()> {
    // The dispatcher's lock comes before the lock of any manager's queue.
    dueline_store::dispatch::lock(&mut cx.tx)?;

    for queue_ref in all_queues(cx.office) {
        cx.with_locked_queue(&queue_ref, |queue| {
            let orphans = deliveries::orphans(&mut queue.cx.tx, &queue.counters)?;
            queue.report_all(&orphans, &Report::GivenBack(queue.cx.now))
        })?;
    }
    Ok(())
}

fn inspect(cx: &mut Context) -> Result<Findings> {
    let mut busy_managers = Vec::new();
    let mut to_inspect = BTreeSet::new();
    for queue_ref in counters::busy(&mut cx.tx, cx.org)? {
        if let QueueRef::Queue(key) = queue_ref {
            to_inspect.insert(key);
        } else {
            busy_managers.push(queue_ref);
        }
    }
    // An idle queue needs nothing, unless its backlog alert has yet to be cleared.
    for cause in alerts::active(&mut cx.tx, cx.org)? {
        if let Cause::Backlog(key) = cause
            && cx.office.queues.contains_key(&key)
        {
            to_inspect.insert(key);
        }
    }

    let mut queues_needing_upkeep = Vec::new();
    for key in to_inspect {
        if needs_upkeep(cx, &key)? {
            queues_needing_upkeep.push(key);
        }
    }

    let forgotten_groups = dispatch::forgotten(cx)?;
    Ok(Findings {
        queues_needing_upkeep,
        busy_managers,
        has_forgotten_groups: !forgotten_groups.is_empty(),
    })
}

/// Returns whether a queue has an overdue check-out, or a backlog alert to raise or to clear.
fn needs_upkeep(cx: &mut Context, key: &Key) -> Result<bool> {
    let counters = cx.queue_counters(&QueueRef::Queue(key.clone()), Lock::None)?;
    if counters.counts.checked_out > 0 {
        let overdue = deliveries::due(&mut cx.tx, &counters, RequestState::CheckedOut, cx.now, 1)?;
        if !overdue.is_empty() {
            return Ok(true);
        }
    }

    let has_backlog = backlog_alert(cx, key)?.is_some();
    let has_alert = alerts::is_active(&mut cx.tx, cx.org, &Cause::Backlog(key.clone()))?;
    Ok(has_backlog != has_alert)
}

/// Expires a chunk of a queue's overdue check-outs, and raises or clears its backlog alert. Returns
/// whether more may be overdue.
fn upkeep_chunk(cx: &mut Context, key: &Key) -> Result<bool> {
    let now = cx.now;
    let expired = cx.with_locked_queue(&QueueRef::Queue(key.clone()), |queue| {
        let tx = &mut queue.cx.tx;
        let overdue = deliveries::due(tx, &queue.counters, RequestState::CheckedOut, now, CHUNK)?;
        queue.report_all(&overdue, &Report::Overran)?;
        Ok(overdue.len())
    })?;

    match backlog_alert(cx, key)? {
        Some(alert) => cx.raise(&alert)?,
        None => cx.clear([Cause::Backlog(key.clone())])?,
    }
    Ok(expired == CHUNK)
}

/// Returns the alert to raise if a queue is suspended and requests are piling up in it.
fn backlog_alert(cx: &mut Context, key: &Key) -> Result<Option<Alert>> {
    let Some(settings) = cx.office.queues.get(key).filter(|queue| queue.suspended) else {
        return Ok(None);
    };
    let counters = cx.queue_counters(&QueueRef::Queue(key.clone()), Lock::None)?;
    let Some(oldest) = oldest_queued(cx, &counters, Visibility::All)? else {
        return Ok(None);
    };
    let queued = counters.counts.queued;
    let waited = cx.now.duration_since(oldest.created_at);
    if queued < BACKLOG && waited < settings.checkout_limit.signed() {
        return Ok(None);
    }

    // Any admin can resume the queue, so the alert may go to any entity. It therefore gives no
    // number that includes private requests.
    let mut text = "Resume the queue, or stop their senders.".to_owned();
    if counters.non_private_counts().queued == queued {
        text = format!("{queued} are waiting. {text}");
    }
    let name = cx.office.name_of(Collection::Queues, key);
    let title = format!("Requests are piling up in the suspended queue {name}");
    Ok(Some(Alert {
        preferred_entity: oldest.private_to,
        ..Alert::new(Cause::Backlog(key.clone()), title, text)
    }))
}

/// Removes some of a queue's processed requests that are past its `keep_for`, and returns whether
/// there were any.
fn purge_chunk(cx: &mut Context, queue_ref: &QueueRef) -> Result<bool> {
    cx.with_locked_queue(queue_ref, |queue| {
        let before = queue.cx.now - queue.settings.keep_for.signed();
        let tx = &mut queue.cx.tx;
        let purged = requests::purge_by_entity(tx, &queue.counters, before, PURGED_AT_ONCE)?;

        for private_to in &purged {
            queue
                .counters
                .count(private_to.as_ref(), RequestState::Processed, -1);
        }
        Ok(!purged.is_empty())
    })
}
