//! The event feed, from which a host reads what triggers react to, at its own pace.
//!
//! An event is stored in its own transaction, and gets its position when somebody next looks.
//! `dueline_store::feed` says why.

use dueline_calendar::Duration;
use dueline_domain::{
    ErrorKind, Id, Key, Refusal,
    limits::{CHECKOUT_BYTES, CHECKOUT_WAIT_SECONDS},
    office::{Office, Role},
    trigger::{TriggerEvent, TriggerEventType},
    worklist::Data,
};
use dueline_store::{
    Access, Tx,
    feed::{self, Extent, StoredEvent},
};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tokio::time::Instant;
use utoipa::{IntoParams, ToSchema};

use crate::{Caller, Context, Engine, Paging, Result, runtime::Wake};

/// How many events one transaction numbers or deletes.
const CHUNK: usize = 1_000;

/// A waiting reader looks again this often, in case a signal was lost.
const POLL_INTERVAL: std::time::Duration = std::time::Duration::from_secs(1);

/// The cursor that stands for the present end of the feed.
const LATEST: &str = "latest";

/// Which events a reader wants.
#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct FeedQuery {
    /// The `next` of the last call, or the `id` of the last event that was handled. Without it, the
    /// feed starts at its oldest event. With `latest`, it starts now.
    pub after: Option<String>,
    /// How long to wait if there is no event. The default is not to wait, and the limit `60s`.
    pub wait: Option<Duration>,
    /// How many events to return. The default is 100, and the maximum is 1,000.
    pub limit: Option<usize>,
}

/// Some events, in the feed's order.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct FeedPage {
    /// It is empty only if the reader has caught up.
    pub data: Vec<FeedEvent>,
    /// Pass this as `after` to go on.
    pub next: String,
}

/// An event, with the same fields that a trigger sends.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct FeedEvent {
    /// It is the same each time that the event is read, and is also a cursor.
    pub id: String,
    #[serde(rename = "type")]
    pub event_type: TriggerEventType,
    pub timestamp: Timestamp,
    pub entity: Key,
    pub data: Data,
}

impl From<StoredEvent> for FeedEvent {
    fn from(stored: StoredEvent) -> Self {
        Self {
            id: stored.position.to_string(),
            event_type: stored.event_type,
            timestamp: stored.at,
            entity: stored.entity,
            data: stored.data,
        }
    }
}

/// Adds events to the feed, if the office has one.
pub(crate) fn record(cx: &mut Context, events: &[TriggerEvent]) -> Result<()> {
    if cx.office.events_kept().is_none() {
        return Ok(());
    }
    cx.wakes.insert(Wake::Feed);
    feed::add(&mut cx.tx, cx.org, events, cx.now)
}

/// Lets all cursors expire if a change of the settings turns the feed off. Otherwise a reader would
/// skip what happens until it is turned on again.
pub(crate) fn revise(cx: &mut Context, revised: &Office) -> Result<()> {
    if cx.office.events_kept().is_some() && revised.events_kept().is_none() {
        feed::expire_all(&mut cx.tx, cx.org)?;
    }
    Ok(())
}

impl Engine {
    /// Returns the next events of the caller's entities, and waits for some if there are none.
    pub async fn events(&self, caller: &Caller, query: FeedQuery) -> Result<FeedPage> {
        let wait = query.wait.unwrap_or(Duration::ZERO);
        let deadline = Instant::now() + wait.unsigned();
        let org = self.read(caller, move |cx| admit_reader(cx, wait)).await?;

        let mut paging = Paging {
            limit: query.limit,
            after: query.after,
        };
        loop {
            // This hears every signal from here on, so none is missed while the feed is read.
            let new_events = self.node.signals.feed.notified();

            let page = self.next_events(caller, org, &paging).await?;
            let is_over = Instant::now() >= deadline || self.node.stopping.is_cancelled();
            if !page.data.is_empty() || is_over {
                return Ok(page);
            }
            paging.after = Some(page.next);

            let next_look = deadline.min(Instant::now() + POLL_INTERVAL);
            let _ = tokio::time::timeout_at(next_look, new_events).await;
        }
    }

    /// Reads a page, and numbers as many new events as it needs for that.
    async fn next_events(&self, caller: &Caller, org: Id, paging: &Paging) -> Result<FeedPage> {
        let starts_now = paging.after.as_deref() == Some(LATEST);
        loop {
            let is_all_numbered = self.number_chunk(org).await?;
            let paging = paging.clone();
            let page = self.read(caller, move |cx| read_page(cx, &paging)).await?;
            if is_all_numbered || (!starts_now && !page.data.is_empty()) {
                return Ok(page);
            }
        }
    }

    /// Numbers some of the committed events, and returns whether those were all.
    async fn number_chunk(&self, org: Id) -> Result<bool> {
        let look = move |tx: &mut Tx| feed::has_unnumbered(tx, org);
        if !self.database.run(Access::Read, look).await? {
            return Ok(true);
        }
        let number = move |tx: &mut Tx| feed::number(tx, org, CHUNK);
        Ok(self.database.run(Access::Write, number).await? < CHUNK)
    }

    /// Deletes the events that have been kept long enough. It numbers all first, because a reader
    /// learns of a gap by the positions.
    pub(crate) async fn purge_events(&self, org: Id) -> Result<()> {
        let mut all_are_numbered = false;
        while !all_are_numbered {
            all_are_numbered = self.number_chunk(org).await?;
        }

        loop {
            let purged = self.as_system(Access::Write, org, purge_chunk).await?;
            if purged == 0 {
                return Ok(());
            }
        }
    }
}

fn purge_chunk(cx: &mut Context) -> Result<usize> {
    let kept = cx.office.events_kept().unwrap_or(Duration::ZERO);
    feed::purge(&mut cx.tx, cx.org, cx.now - kept.signed(), CHUNK)
}

/// Returns the organisation of a caller who may read its feed.
fn admit_reader(cx: &mut Context, wait: Duration) -> Result<Id> {
    require_feed(cx)?;
    if wait.seconds() > CHECKOUT_WAIT_SECONDS {
        return Err(Refusal::invalid("wait", "must be at most 60s").into());
    }
    Ok(cx.org)
}

/// Returns how long events are kept.
fn require_feed(cx: &Context) -> Result<Duration, Refusal> {
    cx.require(&[Role::Service, Role::Auditor])?;
    cx.office.events_kept().ok_or_else(|| {
        let message = "the office keeps no events; set keep_events in its organisation's settings";
        Refusal::conflict("no-feed", message)
    })
}

fn read_page(cx: &mut Context, paging: &Paging) -> Result<FeedPage> {
    let kept = require_feed(cx)?;
    let extent = feed::extent(&mut cx.tx, cx.org)?;
    let after = start_position(paging, extent, kept)?;

    let rows = paging.rows()?;
    let sizes = feed::sizes_after(&mut cx.tx, cx.org, cx.entities, after, rows)?;
    let mut ids = Vec::new();
    let mut bytes = 0;
    for (id, size) in sizes.iter().take(rows - 1) {
        if bytes >= CHECKOUT_BYTES as i64 {
            break;
        }
        bytes += size;
        ids.push(*id);
    }

    let has_more = ids.len() < sizes.len();
    let events = feed::get(&mut cx.tx, ids)?;
    // A reader who has caught up also moves past the events of other entities.
    let next = match events.last() {
        Some(last) if has_more => last.position,
        _ => extent.last_position,
    };
    Ok(FeedPage {
        data: events.into_iter().map(FeedEvent::from).collect(),
        next: next.to_string(),
    })
}

/// Returns the position after which a page starts, or refuses a cursor from which events would be
/// skipped.
fn start_position(paging: &Paging, extent: Extent, kept: Duration) -> Result<i64, Refusal> {
    if paging.after.as_deref() == Some(LATEST) {
        return Ok(extent.last_position);
    }
    let Some(after) = paging.cursor()? else {
        return Ok(extent.expired_through);
    };

    if !(0..=extent.last_position).contains(&after) {
        let message = "is not a cursor of this feed, which may have been restored from a backup";
        return Err(Refusal::invalid("after", message));
    }
    if after < extent.expired_through {
        let message = format!(
            "the events after this cursor are no longer kept, because the feed keeps them for {kept} \
             or was turned off; take the cursor of after=latest, and read the present state"
        );
        return Err(Refusal::new(ErrorKind::Expired, "cursor-expired", message));
    }
    Ok(after)
}
