//! What time does to the queues: check-outs expire, backlogs grow, and processed requests are purged.

use dueline_domain::{
    Key,
    alert::{Alert, Cause},
    office::{Collection, Office},
    queue::{QueueRef, Report, RequestState, Visibility},
};
use dueline_store::{
    Access, alerts,
    queue::{counters, deliveries, requests},
    worklist::items::Lock,
};

use crate::{Context, Engine, Result};

/// A suspended queue raises an alert at this many requests, or once one has waited for its `checkout_limit`.
const BACKLOG: i64 = 1_000;
const PURGED_AT_ONCE: usize = 1_000;

pub(crate) fn lines(office: &Office) -> impl Iterator<Item = QueueRef> {
    office
        .queues
        .keys()
        .cloned()
        .map(QueueRef::Queue)
        .chain(office.managers.keys().cloned().map(QueueRef::Manager))
}

impl Engine {
    /// Looks at every queue, and writes only where there is something to do.
    pub async fn step_monitor(&self) -> Result<()> {
        for org in self.organisations().await? {
            let ailing = |cx: &mut Context| {
                let found = cx.office.queues.keys().filter_map(|key| {
                    needs_care(cx, key)
                        .map(|needs| needs.then(|| key.clone()))
                        .transpose()
                });
                Ok((
                    found.collect::<Result<Vec<_>>>()?,
                    !crate::dispatch::forgotten(cx)?.is_empty(),
                ))
            };
            let (queues, has_forgotten) = self.as_system(Access::Read, org, ailing).await?;
            for key in queues {
                let care = move |cx: &mut Context| care(cx, &key);
                while self.as_system(Access::Write, org, care.clone()).await? {}
            }
            if has_forgotten {
                self.as_system(Access::Write, org, crate::dispatch::remind)
                    .await?;
            }
        }
        Ok(())
    }

    pub(crate) async fn purge_requests(&self) -> Result<()> {
        for org in self.organisations().await? {
            for line in self
                .as_system(Access::Read, org, |cx| Ok(Vec::from_iter(lines(cx.office))))
                .await?
            {
                let purge = move |cx: &mut Context| {
                    cx.with_locked_queue(&line, |desk| {
                        let purged = requests::purge_by_entity(
                            &mut desk.cx.tx,
                            &desk.stock,
                            desk.cx.now - desk.queue.keep_for.signed(),
                            PURGED_AT_ONCE,
                        )?;
                        for private_to in &purged {
                            desk.stock
                                .count(private_to.as_ref(), RequestState::Processed, -1);
                        }
                        Ok(!purged.is_empty())
                    })
                };
                while self.as_system(Access::Write, org, purge.clone()).await? {}
            }
        }
        while self
            .database
            .run(Access::Write, |tx| {
                counters::purge_retired(tx, PURGED_AT_ONCE)
            })
            .await?
        {}
        Ok(())
    }
}

fn needs_care(cx: &mut Context, key: &Key) -> Result<bool> {
    let stock = cx.stock(&QueueRef::Queue(key.clone()), Lock::None)?;
    let overdue = stock.counts.checked_out > 0
        && !deliveries::due(&mut cx.tx, &stock, RequestState::CheckedOut, cx.now, 1)?.is_empty();
    Ok(overdue
        || backlog(cx, key)?.is_some()
            != alerts::lasts(&mut cx.tx, cx.org, &Cause::Backlog(key.clone()))?)
}

/// Answers whether there is more to do.
fn care(cx: &mut Context, key: &Key) -> Result<bool> {
    let more = cx.with_locked_queue(&QueueRef::Queue(key.clone()), |desk| {
        let overdue = deliveries::due(
            &mut desk.cx.tx,
            &desk.stock,
            RequestState::CheckedOut,
            desk.cx.now,
            crate::CHUNK,
        )?;
        desk.report_all(&overdue, &Report::Overran)
            .map(|()| overdue.len() == crate::CHUNK)
    })?;
    match backlog(cx, key)? {
        Some(alert) => cx.raise(&alert)?,
        None => cx.clear([Cause::Backlog(key.clone())])?,
    }
    Ok(more)
}

fn backlog(cx: &mut Context, key: &Key) -> Result<Option<Alert>> {
    let Some(queue) = cx.office.queues.get(key).filter(|queue| queue.suspended) else {
        return Ok(None);
    };
    let stock = cx.stock(&QueueRef::Queue(key.clone()), Lock::None)?;
    let Some(oldest) = super::find::oldest_queued(cx, &stock, Visibility::All)? else {
        return Ok(None);
    };
    let waited = cx.now.duration_since(oldest.created_at);
    if stock.counts.queued < BACKLOG && waited < queue.checkout_limit.signed() {
        return Ok(None);
    }

    // Any admin can resume the queue, so the alert may go to any entity, and counts no private requests.
    let mut text = "Resume the queue, or stop their senders.".to_owned();
    if stock.open_counts().queued == stock.counts.queued {
        text = format!("{} are waiting. {text}", stock.counts.queued);
    }
    let title = format!(
        "Requests are piling up in the suspended queue {}",
        cx.office.name_of(Collection::Queues, key)
    );
    Ok(Some(Alert {
        preferred_entity: oldest.private_to,
        ..Alert::new(Cause::Backlog(key.clone()), title, text)
    }))
}

/// Offers again what the processors and managers of dead nodes had in hand.
pub(crate) fn offer_orphans(cx: &mut Context) -> Result<()> {
    dueline_store::dispatch::lock(&mut cx.tx)?;
    lines(cx.office).try_for_each(|line| {
        cx.with_locked_queue(&line, |desk| {
            let orphans = deliveries::orphans(&mut desk.cx.tx, &desk.stock)?;
            desk.report_all(&orphans, &Report::GivenBack(desk.cx.now))
        })
    })
}
