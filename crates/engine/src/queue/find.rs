//! Reads queues and their requests for a caller, who sees no other entity's private requests.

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

/// The roles that may read queues and event groups.
pub(crate) const READERS: &[Role] = &[Role::Service, Role::Auditor, Role::Lead];

/// How a queue is doing, as far as the caller may see.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct QueueStatus {
    /// The counts of the requests that the caller may see.
    pub counts: Counts,
    pub last_checked_out: Option<CheckedOut>,
    /// The age of the oldest request that is queued.
    pub oldest_seconds: Option<i64>,
    /// Whether the queue is in one of its quiet windows.
    pub is_quiet: bool,
    /// Whether the queue is ordered, and the caller's requests wait behind one that is private to
    /// another entity.
    pub is_behind_other_entity: bool,
    /// The node on which the queue's processor last ran.
    pub node: Option<String>,
    /// When the processor wakes, if no request wakes it.
    pub next_wake_at: Option<Timestamp>,
}

/// A queue with its settings and its status.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct QueueView {
    pub key: Key,
    #[serde(flatten)]
    pub queue: Queue,
    #[serde(flatten)]
    pub status: QueueStatus,
}

/// Narrows a list of requests.
#[derive(Debug, Clone, Copy, Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct RequestFilter {
    pub state: Option<RequestState>,
}

pub fn get(cx: &mut Context, key: &Key) -> Result<QueueView> {
    readable_counters(cx, key)?;
    let status = status(cx, &QueueRef::Queue(key.clone()))?;
    Ok(QueueView {
        key: key.clone(),
        queue: cx.office.queues[key].clone(),
        status,
    })
}

/// Returns a page of the queues, in the order of their keys.
pub fn list(cx: &mut Context, paging: &Paging) -> Result<Page<QueueView>> {
    cx.require(READERS)?;

    let rows = paging.rows()?;
    let after = paging.after.as_deref();
    let keys = cx.office.queues.keys();
    let keys = keys.filter(|key| after.is_none_or(|after| key.as_str() > after));

    let mut views = Vec::new();
    for key in keys.take(rows) {
        views.push(get(cx, key)?);
    }
    Ok(paging.page(views, |view| view.key.clone())?)
}

/// Returns a page of a queue's requests in the order of arrival, without payloads and results.
pub fn requests(
    cx: &mut Context,
    key: &Key,
    filter: RequestFilter,
    paging: &Paging,
) -> Result<Page<Request>> {
    let counters = readable_counters(cx, key)?;
    let after = paging.cursor()?.unwrap_or(Id::BEFORE_FIRST);
    let rows = paging.rows()?;

    let visibility = Visibility::Entities(cx.entities);
    let ids = listing::visible(&mut cx.tx, &counters, visibility, filter.state, after, rows)?;
    let requests = stored::get(&mut cx.tx, ids, false)?;
    Ok(paging.page(requests, |request| request.id)?)
}

/// Returns one request, with its payload and its result.
pub fn request(cx: &mut Context, key: &Key, id: Id) -> Result<Request> {
    let counters = readable_counters(cx, key)?;
    let Some(request) = visible_requests(cx, &counters, [id], true)?.pop() else {
        return Err(Refusal::not_found(format!("request {id} in the queue {key}")).into());
    };
    Ok(request)
}

/// Returns a queue's status for the caller's entities. It doesn't check the caller's role.
pub(crate) fn status(cx: &mut Context, queue_ref: &QueueRef) -> Result<QueueStatus> {
    let settings = cx.queue_settings(queue_ref)?;
    let counters = cx.queue_counters(queue_ref, Lock::None)?;
    let visibility = Visibility::Entities(cx.entities);

    let oldest = oldest_queued(cx, &counters, visibility)?;
    let is_behind_other_entity =
        settings.ordered && oldest.is_some() && head_is_hidden(cx, &counters, visibility)?;

    // The counters still name a node after the queue's processor has been removed.
    let has_processor = settings.processor.is_some();
    Ok(QueueStatus {
        counts: counters.visible_counts(visibility),
        last_checked_out: counters.last_visible_check_out(visibility),
        oldest_seconds: oldest.map(|oldest| cx.now.duration_since(oldest.created_at).as_secs()),
        is_quiet: settings.is_quiet(cx.office, cx.now),
        is_behind_other_entity,
        node: counters.node.filter(|_| has_processor),
        next_wake_at: counters.node_wakes_at.filter(|_| has_processor),
    })
}

pub(super) fn oldest_queued(
    cx: &mut Context,
    counters: &QueueCounters,
    visibility: Visibility,
) -> Result<Option<Request>> {
    let queued = Some(RequestState::Queued);
    let ids = listing::visible(
        &mut cx.tx,
        counters,
        visibility,
        queued,
        Id::BEFORE_FIRST,
        1,
    )?;
    Ok(stored::get(&mut cx.tx, ids, false)?.pop())
}

/// Returns whether the earliest queued request is private to another entity. In an ordered queue,
/// no other may pass it.
pub(super) fn head_is_hidden(
    cx: &mut Context,
    counters: &QueueCounters,
    visibility: Visibility,
) -> Result<bool> {
    if counters.visible_counts(visibility).queued == counters.counts.queued {
        return Ok(false);
    }
    let head = oldest_queued(cx, counters, Visibility::All)?;
    Ok(head.is_some_and(|head| !visibility.includes(head.private_to.as_ref())))
}

/// Reads those of the requests that are in this queue, and that the caller may see. They have their
/// payloads and results only if `with_data` is set.
pub(super) fn visible_requests(
    cx: &mut Context,
    counters: &QueueCounters,
    ids: impl IntoIterator<Item = Id>,
    with_data: bool,
) -> Result<Vec<Request>> {
    let in_queue = ids.into_iter().filter(|id| counters.owns(*id));
    let mut requests = stored::get(&mut cx.tx, in_queue, with_data)?;

    let visibility = Visibility::Entities(cx.entities);
    requests.retain(|request| visibility.includes(request.private_to.as_ref()));
    Ok(requests)
}

/// Returns a queue's counters, if it exists and the caller may read it.
fn readable_counters(cx: &mut Context, key: &Key) -> Result<QueueCounters> {
    let queue_ref = QueueRef::Queue(key.clone());
    cx.queue_settings(&queue_ref)?;
    cx.require_or_alerted(READERS, Topic::DuelineQueue, key)?;
    cx.queue_counters(&queue_ref, Lock::None)
}
