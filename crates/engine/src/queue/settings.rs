//! Keeps the stored queues in step with the settings: a new queue or manager gets its counters, and
//! nothing is removed while work still depends on it.

use std::borrow::Cow;

use dueline_domain::{
    Key, Refusal,
    alert::Cause,
    office::{Address, Collection, Difference, Effect, Office},
    queue::QueueRef,
};
use dueline_store::{dispatch::groups, queue::counters, worklist::items::Lock};

use crate::{
    Caller, Context, Engine, Error, Result, office::Saved, release::Submitted, runtime::Wake,
};

impl Engine {
    /// Suspends or resumes a queue. This is a change of its settings like any other.
    pub async fn set_suspended(
        &self,
        caller: &Caller,
        key: Key,
        suspended: bool,
    ) -> Result<Submitted<Saved>> {
        let address = Address::keyed(Collection::Queues, key);
        let to_read = address.clone();
        let mut setting = self
            .read(caller, move |cx| crate::office::setting(cx, &to_read))
            .await?;

        setting.body["suspended"] = suspended.into();
        self.put_setting(caller, address, setting.body, Some(setting.version))
            .await
    }
}

/// Applies a change of the settings to the stored queues, or refuses it. No other transaction may
/// run beside this one.
pub(crate) fn revise(cx: &mut Context, revised: &Office, differences: &[Difference]) -> Result<()> {
    for difference in differences {
        let address = &difference.address;
        let Some(key) = &address.key else {
            continue;
        };

        match address.collection {
            Collection::Queues => {
                revise_queue(cx, difference, QueueRef::Queue(key.clone()))?;
                apply_group_concurrency(cx, key, revised)?;
            }
            Collection::Managers => revise_queue(cx, difference, QueueRef::Manager(key.clone()))?,
            Collection::Entities => {
                if difference.effect == Effect::Removed {
                    refuse_if_requests_wait(cx, address, key)?;
                }
            }
            Collection::Organisation
            | Collection::Balancing
            | Collection::Calendars
            | Collection::Teams
            | Collection::Actions
            | Collection::Slas
            | Collection::Customers
            | Collection::Kinds
            | Collection::Users
            | Collection::Alerts
            | Collection::Jobs
            | Collection::Requestors
            | Collection::Triggers
            | Collection::Mailboxes => {}
        }
    }
    Ok(())
}

fn revise_queue(cx: &mut Context, difference: &Difference, queue_ref: QueueRef) -> Result<()> {
    match difference.effect {
        Effect::Added => counters::add(&mut cx.tx, cx.org, &queue_ref)?,
        Effect::Changed => {}
        Effect::Removed => retire(cx, &difference.address, &queue_ref)?,
    }

    // The monitor may have a worker loop to start, and a running loop has new settings to read.
    cx.wakes.insert(Wake::Monitor);
    cx.wakes.insert(Wake::QueueRef(cx.org, queue_ref));
    Ok(())
}

/// Holds back or admits a queue's requests, if the revised settings have another cap on its groups.
fn apply_group_concurrency(cx: &mut Context, key: &Key, revised: &Office) -> Result<()> {
    let (Some(old), Some(new)) = (cx.office.queues.get(key), revised.queues.get(key)) else {
        return Ok(());
    };
    if old.group_concurrency == new.group_concurrency {
        return Ok(());
    }
    let queue_ref = QueueRef::Queue(key.clone());
    let settings = Cow::Owned(new.clone());
    cx.with_locked_queue_under(&queue_ref, settings, |queue| queue.readmit_all())
}

/// Refuses to remove an entity that has unprocessed private requests, because nobody could see them
/// afterwards.
fn refuse_if_requests_wait(cx: &mut Context, address: &Address, entity: &Key) -> Result<()> {
    for key in cx.office.queues.keys() {
        let queue_ref = QueueRef::Queue(key.clone());
        // The same change of the settings may already have removed the queue.
        let Some(stored) = counters::get(&mut cx.tx, cx.org, &queue_ref, Lock::None)? else {
            continue;
        };

        if let Some(share) = stored.shares.get(entity)
            && share.counts.unprocessed() > 0
        {
            let name = cx.office.name_of(Collection::Queues, key);
            let reason = format!("its requests are waiting in the queue {name}");
            return Err(still_in_use(address, &reason));
        }
    }
    Ok(())
}

/// Retires the queue of a removed setting, unless it still has work.
fn retire(cx: &mut Context, address: &Address, queue_ref: &QueueRef) -> Result<()> {
    let stored = cx.queue_counters(queue_ref, Lock::Wait)?;

    match queue_ref {
        QueueRef::Manager(key) => {
            if let Some(group) = groups::first_needing(&mut cx.tx, cx.org, key)? {
                let reason = format!("event group {group} has work left for it");
                return Err(still_in_use(address, &reason));
            }
        }
        QueueRef::Queue(key) => {
            let entities = cx.office.entities.keys();
            let of_entities = entities.map(|entity| Cause::OverdueIn(key.clone(), entity.clone()));
            let of_queue = [Cause::Overdue(key.clone()), Cause::Backlog(key.clone())];
            cx.clear(of_entities.chain(of_queue))?;
        }
    }

    if stored.counts.unprocessed() > 0 {
        return Err(still_in_use(address, "work is waiting in it"));
    }
    counters::retire(&mut cx.tx, &stored)
}

fn still_in_use(address: &Address, reason: &str) -> Error {
    let message = format!("can't be removed while {reason}");
    Refusal::invalid(address.to_string(), message)
        .in_conflict("in-use")
        .into()
}
