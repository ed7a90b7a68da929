//! Gauges for monitoring. They are read from the database, so every node reports the same values.

use std::{
    collections::HashMap,
    sync::{Mutex, MutexGuard},
    time::{Duration, Instant},
};

use dueline_domain::{
    Id, Key, balancing::Presence, job::JobState, office::Role, queue::QueueRef, worklist::Urgency,
};
use dueline_store::report;
use jiff::Timestamp;

use crate::{Context, Paging, Result, balancing, job, nodes, queue};

/// A count by urgency that takes longer than this is cached.
const SLOW_COUNT: Duration = Duration::from_millis(100);
/// A slow count is cached for this many times as long as it took.
const CACHE_FACTOR: u32 = 100;

/// A metric, with one value for each combination of its labels.
pub struct Gauge {
    pub name: &'static str,
    pub help: &'static str,
    pub values: Vec<(Labels, f64)>,
}

/// The name and the value of each label.
pub type Labels = Vec<(&'static str, String)>;

impl Gauge {
    /// Returns a gauge that has no values yet.
    fn new(name: &'static str, help: &'static str) -> Self {
        Self {
            name,
            help,
            values: Vec::new(),
        }
    }

    /// Returns a gauge that has one value and no labels.
    fn single(name: &'static str, help: &'static str, value: f64) -> Self {
        let mut gauge = Self::new(name, help);
        gauge.add(&[], value);
        gauge
    }

    fn add(&mut self, labels: &[(&'static str, &str)], value: f64) {
        let labels = labels
            .iter()
            .map(|&(name, text)| (name, text.to_owned()))
            .collect();
        self.values.push((labels, value));
    }
}

/// Returns every gauge, as the caller's entities see it.
pub fn gauges(cx: &mut Context) -> Result<Vec<Gauge>> {
    cx.require(&[Role::Admin, Role::Auditor])?;

    let mut gauges = vec![backlog_gauge(cx)?];
    gauges.extend(board_gauges(cx)?);
    gauges.extend(balancer_gauges(cx)?);
    gauges.extend(job_gauges(cx)?);
    gauges.extend(queue_gauges(cx)?);
    gauges.push(alert_gauge(cx));
    gauges.extend(node_gauges(cx)?);
    Ok(gauges)
}

/// How many items there are of each entity and urgency.
type UrgencyCounts = HashMap<(Key, Urgency), i64>;

/// Keeps each organisation's counts by urgency for a while, because counting reads every open item.
#[derive(Default)]
pub(crate) struct UrgencyCache(Mutex<HashMap<Id, CachedCounts>>);

struct CachedCounts {
    counts: UrgencyCounts,
    expires_at: Instant,
}

impl UrgencyCache {
    fn entries(&self) -> MutexGuard<'_, HashMap<Id, CachedCounts>> {
        self.0.lock().expect("no holder panics")
    }
}

fn count_by_urgency(cx: &mut Context) -> Result<UrgencyCounts> {
    let cache: &UrgencyCache = cx.node.features.state();
    let started_at = Instant::now();
    if let Some(cached) = cache.entries().get(&cx.org)
        && started_at < cached.expires_at
    {
        return Ok(cached.counts.clone());
    }

    let counts = report::urgencies(&mut cx.tx, cx.org, cx.now)?;
    let time_taken = started_at.elapsed();
    if time_taken > SLOW_COUNT {
        let cached = CachedCounts {
            counts: counts.clone(),
            expires_at: started_at + time_taken * CACHE_FACTOR,
        };
        cache.entries().insert(cx.org, cached);
    }
    Ok(counts)
}

fn backlog_gauge(cx: &mut Context) -> Result<Gauge> {
    let counts = count_by_urgency(cx)?;

    let mut gauge = Gauge::new("items", "Open and held items");
    for entity in cx.entities {
        for urgency in [Urgency::Green, Urgency::Yellow, Urgency::Red] {
            let count = counts.get(&(entity.clone(), urgency)).unwrap_or(&0);
            let urgency = urgency.to_string();
            gauge.add(&[("entity", entity), ("urgency", &urgency)], *count as f64);
        }
    }
    Ok(gauge)
}

fn board_gauges(cx: &mut Context) -> Result<Vec<Gauge>> {
    let board = balancing::board(cx)?;
    let people = &board.people;

    let stuck: i64 = board.stuck.iter().map(|stuck| stuck.items).sum();
    let overloaded = people
        .iter()
        .filter(|person| person.overloaded && person.presence == Presence::Working)
        .count();
    let load: i64 = people.iter().map(|person| person.load_seconds).sum();
    let capacity: i64 = people.iter().map(|person| person.capacity_seconds).sum();

    Ok(vec![
        Gauge::single(
            "items_stuck",
            "Items that nobody can take today",
            stuck as f64,
        ),
        Gauge::single(
            "people_overloaded",
            "People at work who are overloaded",
            overloaded as f64,
        ),
        Gauge::single(
            "load_seconds",
            "The work that is assigned to people",
            load as f64,
        ),
        Gauge::single(
            "capacity_seconds",
            "The time that people have left today",
            capacity as f64,
        ),
    ])
}

/// These gauges have no value until the balancer has run.
fn balancer_gauges(cx: &mut Context) -> Result<Vec<Gauge>> {
    let mut duration = Gauge::new(
        "manager_run_seconds",
        "How long the balancer's last run took",
    );
    let mut age = Gauge::new("manager_age_seconds", "The time since it began");

    let latest = balancing::runs(cx, &Paging::first(1))?;
    if let Some(run) = latest.data.first() {
        duration.add(&[], run.duration_milliseconds as f64 / 1000.0);
        age.add(&[], seconds_between(run.started_at, cx.now));
    }
    Ok(vec![duration, age])
}

fn job_gauges(cx: &mut Context) -> Result<Vec<Gauge>> {
    let mut failed = Gauge::new("job_failed", "Whether a job's last run failed");
    let mut duration = Gauge::new("job_run_seconds", "How long it took, or has so far");
    let mut delay = Gauge::new(
        "job_start_delay_seconds",
        "How long after its slot it began",
    );
    let mut overdue = Gauge::new(
        "job_overdue_seconds",
        "How long a job's next run has been due",
    );

    for (key, settings) in &cx.office.jobs {
        if !cx.entities.contains(settings.entity(cx.office)) {
            continue;
        }
        let status = job::status(cx, key, settings)?;
        let last_slot = match status.last_run {
            Some(run) => job::run(cx, key, run)?.slot,
            None => None,
        };

        let labels: &[(&str, &str)] = &[("key", key)];
        failed.add(labels, f64::from(status.status == JobState::Failed));
        if let Some(started_at) = status.last_started_at {
            let ended_at = status.last_ended_at.unwrap_or(cx.now);
            duration.add(labels, seconds_between(started_at, ended_at));
            if let Some(slot) = last_slot {
                delay.add(labels, seconds_between(slot, started_at));
            }
        }
        if let Some(due_at) = status.next_start_at {
            overdue.add(labels, seconds_between(due_at, cx.now));
        }
    }
    Ok(vec![failed, duration, delay, overdue])
}

fn queue_gauges(cx: &mut Context) -> Result<Vec<Gauge>> {
    let mut requests = Gauge::new(
        "queue_requests",
        "A queue's requests, or a manager's batches",
    );
    let mut oldest = Gauge::new(
        "queue_oldest_seconds",
        "The age of the oldest that is queued",
    );

    for queue in queue::all_queues(cx.office) {
        let status = queue::status(cx, &queue)?;
        let (queue_type, key) = match &queue {
            QueueRef::Queue(key) => ("queue", key),
            QueueRef::Manager(key) => ("manager", key),
        };

        let counts = [
            ("queued", status.counts.queued),
            ("checked-out", status.counts.checked_out),
            ("processed", status.counts.processed),
            ("dead", status.counts.dead),
        ];
        for (state, count) in counts {
            let labels = [("type", queue_type), ("key", key), ("state", state)];
            requests.add(&labels, count as f64);
        }

        let age = status.oldest_seconds.unwrap_or(0);
        oldest.add(&[("type", queue_type), ("key", key)], age as f64);
    }
    Ok(vec![requests, oldest])
}

fn alert_gauge(cx: &Context) -> Gauge {
    let warnings = cx.office.alert_warnings(cx.entities);
    Gauge::single(
        "alert_warnings",
        "Gaps in the settings that keep alerts from the people they are meant for",
        warnings.len() as f64,
    )
}

fn node_gauges(cx: &mut Context) -> Result<Vec<Gauge>> {
    let nodes = nodes::list(cx)?.data;
    let failing = nodes
        .iter()
        .flat_map(|node| node.loops.values())
        .filter(|status| status.failed)
        .count();

    Ok(vec![
        Gauge::single("nodes", "The nodes that are serving", nodes.len() as f64),
        Gauge::single(
            "loops_failing",
            "Background loops whose last run failed",
            failing as f64,
        ),
    ])
}

/// Returns zero if `to` is earlier than `from`.
fn seconds_between(from: Timestamp, to: Timestamp) -> f64 {
    to.duration_since(from).as_secs_f64().max(0.0)
}
