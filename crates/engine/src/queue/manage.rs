//! What an operator does with a queue by hand, and keeping the queues in line with the settings.

use std::collections::BTreeSet;

use dueline_domain::{
    Id, Key, Refusal,
    alert::{Cause, Topic},
    limits::BULK_ENTRIES,
    office::{Address, Collection, Difference, Effect, Role},
    queue::{Line, Request, RequestState},
    worklist::{Change, Event},
};
use dueline_store::{
    dispatch::batches,
    queue::{requests, stocks},
    worklist::items::Lock,
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Desk;
use crate::{Caller, Context, Engine, Result, background::Wake, office::Saved, release::Submitted};

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Selected {
    /// The first 10,000 that are dead, unless given.
    pub ids: Option<Vec<Id>>,
}

/// Offers requests again at once, with all their attempts. One that is checked out is taken from its worker.
pub fn requeue(cx: &mut Context, key: &Key, selected: &Selected) -> Result<Selected> {
    handle(cx, key, selected, Event::RequestsRequeued, |desk, chosen| {
        desk.requeue(chosen.iter().map(|request| request.id))
    })
}

/// Removes requests that are not processed, and frees their keys.
pub fn discard(cx: &mut Context, key: &Key, selected: &Selected) -> Result<Selected> {
    handle(cx, key, selected, Event::RequestsDiscarded, |desk, chosen| {
        chosen.iter().for_each(|request| *desk.stock.counts.of(request.state) -= 1);
        requests::discard(&mut desk.cx.tx, &Vec::from_iter(chosen.iter().map(|request| request.id)))
    })
}

/// Whether the caller may requeue and discard a queue's requests.
pub fn may_handle(cx: &mut Context, key: &Key) -> bool {
    cx.require_or_alerted(&[Role::Service], Topic::DuelineQueue, key).is_ok()
}

/// All or nothing. Answers those that it was done to.
fn handle(
    cx: &mut Context,
    key: &Key,
    selected: &Selected,
    event: Event,
    work: impl FnOnce(&mut Desk, &[Request]) -> Result<()>,
) -> Result<Selected> {
    let line = Line::Queue(key.clone());
    cx.queue(&line)?;
    cx.require_or_alerted(&[Role::Service], Topic::DuelineQueue, key)?;
    let ids = cx.at_desk(&line, |desk| {
        let ids = BTreeSet::from_iter(match &selected.ids {
            Some(ids) if ids.len() > BULK_ENTRIES => {
                return Err(Refusal::too_large("ids", "has more than the limit of 10,000 entries").into());
            }
            Some(ids) => ids.clone(),
            None => requests::ids(&mut desk.cx.tx, &desk.stock, Some(RequestState::Dead), Id(0), BULK_ENTRIES)?,
        });
        let chosen = requests::get(&mut desk.cx.tx, ids.iter().copied().filter(|id| desk.stock.owns(*id)), false)?;
        if let Some(missing) = ids.difference(&chosen.iter().map(|request| request.id).collect()).next() {
            return Err(Refusal::not_found(format!("request {missing} in the queue {key}")).into());
        }
        if let Some(done) = chosen.iter().find(|request| request.state == RequestState::Processed) {
            return Err(Refusal::conflict("finished", format!("request {} is already processed", done.id)).into());
        }
        work(desk, &chosen).map(|()| Vec::from_iter(ids))
    })?;
    if !ids.is_empty() {
        cx.record(&Change::new(event).with("queue", key).with("requests", &ids))?;
    }
    Ok(Selected { ids: Some(ids) })
}

impl Engine {
    /// It is a change of the queue's settings like any other.
    pub async fn set_suspended(&self, caller: &Caller, key: Key, suspended: bool) -> Result<Submitted<Saved>> {
        let address = Address::keyed(Collection::Queues, key);
        let own = address.clone();
        let mut setting = self.read(caller, move |cx| crate::office::setting(cx, &own)).await?;
        setting.body["suspended"] = suspended.into();
        self.put_setting(caller, address, setting.body, Some(setting.version)).await
    }
}

/// Must run alone.
pub(crate) fn revise(cx: &mut Context, differences: &[Difference]) -> Result<()> {
    for Difference { address, effect, .. } in differences {
        let line = match (address.collection, address.key.clone()) {
            (Collection::Queues, Some(key)) => Line::Queue(key),
            (Collection::Managers, Some(key)) => Line::Manager(key),
            _ => continue,
        };
        match effect {
            Effect::Added => stocks::add(&mut cx.tx, cx.org, &line)?,
            Effect::Changed => {}
            Effect::Removed => retire(cx, address, &line)?,
        }
        cx.wakes.extend([Wake::Monitor, Wake::Line(cx.org, line)]);
    }
    Ok(())
}

fn retire(cx: &mut Context, address: &Address, line: &Line) -> Result<()> {
    let stock = cx.stock(line, Lock::Wait)?;
    let is_awaited = match line {
        Line::Manager(key) => batches::any_written_for(&mut cx.tx, cx.org, key)?,
        Line::Queue(key) => {
            cx.clear([Cause::Overdue, Cause::Backlog].map(|cause| cause(key.clone()))).map(|()| false)?
        }
    };
    if is_awaited || stock.counts.unprocessed() > 0 {
        return Err(Refusal::invalid(address.to_string(), "can't be removed while work is waiting in it")
            .in_conflict("in-use")
            .into());
    }
    stocks::retire(&mut cx.tx, &stock)
}
