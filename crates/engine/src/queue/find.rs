use dueline_domain::{
    Id, Key, Refusal,
    alert::Topic,
    office::Role,
    queue::{
        CheckedOut, Counts, Queue, QueueCounters, QueueRef, Request, RequestState, Visibility,
    },
};
use dueline_store::{
    queue::{listing, requests as stored},
    worklist::items::Lock,
};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{Context, Page, Paging, Result};

pub(crate) const READERS: &[Role] = &[Role::Service, Role::Auditor, Role::Lead];

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct QueueStatus {
    /// Of the requests that the caller may see.
    pub counts: Counts,
    pub last_checked_out: Option<CheckedOut>,
    /// The age of the oldest request that is queued.
    pub oldest_seconds: Option<i64>,
    /// Whether it is in one of its quiet windows.
    pub is_quiet: bool,
    /// Whether it is ordered, and the caller's requests wait behind one that is private to another entity.
    pub is_behind_other_entity: bool,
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

pub(crate) fn status(cx: &mut Context, line: &QueueRef) -> Result<QueueStatus> {
    let (queue, stock) = (cx.queue(line)?, cx.stock(line, Lock::None)?);
    let visibility = Visibility::Entities(cx.entities);
    let oldest = oldest_queued(cx, &stock, visibility)?;
    let oldest_seconds = oldest
        .as_ref()
        .map(|oldest| cx.now.duration_since(oldest.created_at).as_secs());
    let is_behind_other_entity =
        queue.ordered && oldest.is_some() && head_is_hidden(cx, &stock, visibility)?;
    let counts = stock.visible_counts(visibility);
    let last_checked_out = stock.last_visible_check_out(visibility);
    let (node, next_wake_at) = if queue.processor.is_some() {
        (stock.node, stock.node_wakes_at)
    } else {
        (None, None)
    };
    Ok(QueueStatus {
        counts,
        last_checked_out,
        oldest_seconds,
        is_quiet: queue.is_quiet(cx.office, cx.now),
        is_behind_other_entity,
        node,
        next_wake_at,
    })
}

pub(super) fn oldest_queued(
    cx: &mut Context,
    stock: &QueueCounters,
    visibility: Visibility,
) -> Result<Option<Request>> {
    let oldest = listing::visible(
        &mut cx.tx,
        stock,
        visibility,
        Some(RequestState::Queued),
        Id(0),
        1,
    )?;
    Ok(stored::get(&mut cx.tx, oldest, false)?.pop())
}

/// Returns whether the earliest queued request is private to another entity. In an ordered queue, none may pass it.
pub(super) fn head_is_hidden(
    cx: &mut Context,
    stock: &QueueCounters,
    visibility: Visibility,
) -> Result<bool> {
    if stock.visible_counts(visibility).queued == stock.counts.queued {
        return Ok(false);
    }
    let head = oldest_queued(cx, stock, Visibility::All)?;
    Ok(head.is_some_and(|head| !visibility.includes(head.private_to.as_ref())))
}

/// Reads those of the requests that are in this queue, and that the caller may see.
pub(super) fn visible_requests(
    cx: &mut Context,
    stock: &QueueCounters,
    ids: impl IntoIterator<Item = Id>,
    whole: bool,
) -> Result<Vec<Request>> {
    let mut found = stored::get(
        &mut cx.tx,
        ids.into_iter().filter(|id| stock.owns(*id)),
        whole,
    )?;
    found.retain(|request| Visibility::Entities(cx.entities).includes(request.private_to.as_ref()));
    Ok(found)
}

fn readable(cx: &mut Context, key: &Key) -> Result<QueueCounters> {
    let line = QueueRef::Queue(key.clone());
    cx.queue(&line)?;
    cx.require_or_alerted(READERS, Topic::DuelineQueue, key)?;
    cx.stock(&line, Lock::None)
}

pub fn get(cx: &mut Context, key: &Key) -> Result<QueueView> {
    readable(cx, key)?;
    Ok(QueueView {
        key: key.clone(),
        status: status(cx, &QueueRef::Queue(key.clone()))?,
        queue: cx.office.queues[key].clone(),
    })
}

/// By key.
pub fn list(cx: &mut Context, paging: &Paging) -> Result<Page<QueueView>> {
    cx.require(READERS)?;
    let keys = cx
        .office
        .queues
        .keys()
        .filter(|key| Some(key.as_str()) > paging.after.as_deref())
        .take(paging.rows()?);
    Ok(paging.page(
        keys.map(|key| get(cx, key)).collect::<Result<_>>()?,
        |queue| queue.key.clone(),
    )?)
}

/// In the order of arrival.
pub fn requests(
    cx: &mut Context,
    key: &Key,
    filter: RequestFilter,
    paging: &Paging,
) -> Result<Page<Request>> {
    let stock = readable(cx, key)?;
    let after = paging.cursor()?.unwrap_or(Id(0));
    let visibility = Visibility::Entities(cx.entities);
    let ids = listing::visible(
        &mut cx.tx,
        &stock,
        visibility,
        filter.state,
        after,
        paging.rows()?,
    )?;
    Ok(paging.page(stored::get(&mut cx.tx, ids, false)?, |request| request.id)?)
}

pub fn request(cx: &mut Context, key: &Key, id: Id) -> Result<Request> {
    let stock = readable(cx, key)?;
    let request = visible_requests(cx, &stock, [id], true)?.pop();
    Ok(request.ok_or_else(|| Refusal::not_found(format!("request {id} in the queue {key}")))?)
}
