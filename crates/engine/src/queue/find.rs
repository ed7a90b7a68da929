use dueline_domain::{
    Id, Key, Refusal,
    alert::Topic,
    office::Role,
    queue::{CheckedOut, Counts, Line, Queue, Request, RequestState, Stock},
};
use dueline_store::{queue::requests as stored, worklist::items::Lock};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{Context, Page, Paging, Result};

pub(crate) const READERS: &[Role] = &[Role::Service, Role::Auditor, Role::Lead];

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct QueueStatus {
    pub counts: Counts,
    pub last_checked_out: Option<CheckedOut>,
    /// The age of the oldest request that is queued.
    pub oldest_seconds: Option<i64>,
    /// Whether it is in one of its quiet windows.
    pub is_quiet: bool,
    /// Where its processor last ran.
    pub node: Option<String>,
    /// When its processor wakes, if no request wakes it.
    pub next_wake_at: Option<Timestamp>,
}

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct QueueView {
    pub key: Key,
    #[serde(flatten)]
    pub queue: Queue,
    #[serde(flatten)]
    pub status: QueueStatus,
}

#[derive(Debug, Clone, Copy, Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct RequestFilter {
    pub state: Option<RequestState>,
}

pub(crate) fn status(cx: &mut Context, line: &Line) -> Result<QueueStatus> {
    let (queue, stock) = (cx.queue(line)?, cx.stock(line, Lock::None)?);
    let oldest = if stock.counts.queued > 0 {
        stored::ids(&mut cx.tx, &stock, Some(RequestState::Queued), Id(0), 1)?
    } else {
        Vec::new()
    };
    let oldest_seconds =
        stored::get(&mut cx.tx, oldest, false)?.pop().map(|oldest| cx.now.duration_since(oldest.created_at).as_secs());
    let (node, next_wake_at) = if queue.processor.is_some() { (stock.node, stock.node_wakes_at) } else { (None, None) };
    Ok(QueueStatus {
        counts: stock.counts,
        last_checked_out: stock.last_checked_out,
        oldest_seconds,
        is_quiet: queue.is_quiet(cx.office, cx.now),
        node,
        next_wake_at,
    })
}

fn readable(cx: &mut Context, key: &Key) -> Result<Stock> {
    let line = Line::Queue(key.clone());
    cx.queue(&line)?;
    cx.require_or_alerted(READERS, Topic::DuelineQueue, key)?;
    cx.stock(&line, Lock::None)
}

pub fn get(cx: &mut Context, key: &Key) -> Result<QueueView> {
    readable(cx, key)?;
    Ok(QueueView {
        key: key.clone(),
        status: status(cx, &Line::Queue(key.clone()))?,
        queue: cx.office.queues[key].clone(),
    })
}

/// By key.
pub fn list(cx: &mut Context, paging: &Paging) -> Result<Page<QueueView>> {
    cx.require(READERS)?;
    let keys = cx.office.queues.keys().filter(|key| Some(key.as_str()) > paging.after.as_deref()).take(paging.rows()?);
    Ok(paging.page(keys.map(|key| get(cx, key)).collect::<Result<_>>()?, |queue| queue.key.clone())?)
}

/// In the order of arrival.
pub fn requests(cx: &mut Context, key: &Key, filter: RequestFilter, paging: &Paging) -> Result<Page<Request>> {
    let stock = readable(cx, key)?;
    let ids = stored::ids(&mut cx.tx, &stock, filter.state, paging.cursor()?.unwrap_or(Id(0)), paging.rows()?)?;
    Ok(paging.page(stored::get(&mut cx.tx, ids, false)?, |request| request.id)?)
}

pub fn request(cx: &mut Context, key: &Key, id: Id) -> Result<Request> {
    let id_there = readable(cx, key)?.owns(id).then_some(id);
    Ok(stored::get(&mut cx.tx, id_there, true)?
        .pop()
        .ok_or_else(|| Refusal::not_found(format!("request {id} in the queue {key}")))?)
}
