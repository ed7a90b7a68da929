//! Figures for monitoring. They are read from the database, so every node gives the same.

use std::{
    collections::HashMap,
    sync::Mutex,
    time::{Duration, Instant},
};

use dueline_domain::{
    Id, Key,
    balancing::Presence,
    job::{JobState, JobStatus},
    office::Role,
    queue::QueueRef,
    worklist::Urgency,
};
use jiff::Timestamp;

use crate::{Context, Paging, Result, balancing, job, nodes, queue};

type Urgencies = HashMap<(Key, Urgency), i64>;

/// Counting by urgency reads every open item. Where that takes long, a count serves for a hundred times as long.
#[derive(Default)]
pub(crate) struct Counted(Mutex<HashMap<Id, (Instant, Urgencies)>>);

pub struct Gauge {
    pub name: &'static str,
    pub help: &'static str,
    /// Each with its labels.
    pub values: Vec<(Labels, f64)>,
}

pub type Labels = Vec<(&'static str, String)>;

fn gauge<const N: usize>(
    name: &'static str,
    help: &'static str,
    labels: [&'static str; N],
    rows: impl IntoIterator<Item = ([String; N], f64)>,
) -> Gauge {
    Gauge {
        name,
        help,
        values: rows
            .into_iter()
            .map(|(values, number)| (labels.into_iter().zip(values).collect(), number))
            .collect(),
    }
}

pub fn gauges(cx: &mut Context) -> Result<Vec<Gauge>> {
    cx.require(&[Role::Admin, Role::Auditor])?;
    Ok([of_people, of_jobs, of_queues, of_nodes]
        .iter()
        .map(|read| read(cx))
        .collect::<Result<Vec<_>>>()?
        .into_iter()
        .flatten()
        .collect())
}

fn urgencies(cx: &mut Context) -> Result<Urgencies> {
    let (node, started) = (cx.node, Instant::now());
    let counted = || node.counted.0.lock().expect("no holder panics");
    if let Some((_, counts)) = counted().get(&cx.org).filter(|(until, _)| started < *until) {
        return Ok(counts.clone());
    }
    let counts = dueline_store::report::urgencies(&mut cx.tx, cx.org, cx.now)?;
    if started.elapsed() > Duration::from_millis(100) {
        counted().insert(cx.org, (started + started.elapsed() * 100, counts.clone()));
    }
    Ok(counts)
}

fn of_people(cx: &mut Context) -> Result<Vec<Gauge>> {
    let (counts, board, runs) = (
        urgencies(cx)?,
        balancing::board(cx)?,
        balancing::runs(cx, &Paging::first(1))?.data,
    );
    let pairs = cx.entities.iter().flat_map(|entity| {
        [Urgency::Green, Urgency::Yellow, Urgency::Red].map(|urgency| (entity.clone(), urgency))
    });
    let backlog = pairs.map(|pair| {
        (
            [pair.0.to_string(), pair.1.to_string()],
            counts.get(&pair).copied().unwrap_or(0) as f64,
        )
    });
    let sum = |of: fn(&balancing::PersonLoad) -> i64| {
        [([], board.people.iter().map(of).sum::<i64>() as f64)]
    };
    Ok(vec![
        gauge(
            "items",
            "Open and held items",
            ["entity", "urgency"],
            backlog,
        ),
        gauge(
            "items_stuck",
            "Items that nobody can take today",
            [],
            [(
                [],
                board.stuck.iter().map(|stuck| stuck.items).sum::<i64>() as f64,
            )],
        ),
        gauge(
            "people_overloaded",
            "People at work who are overloaded",
            [],
            sum(|desk| (desk.overloaded && desk.presence == Presence::Working).into()),
        ),
        gauge(
            "load_seconds",
            "The work that lies with people",
            [],
            sum(|desk| desk.load_seconds),
        ),
        gauge(
            "capacity_seconds",
            "The time that people have left today",
            [],
            sum(|desk| desk.capacity_seconds),
        ),
        gauge(
            "manager_run_seconds",
            "How long the manager's last run took",
            [],
            runs.iter()
                .map(|run| ([], run.duration_milliseconds as f64 / 1e3)),
        ),
        gauge(
            "manager_age_seconds",
            "The time since it began",
            [],
            runs.iter().map(|run| ([], seconds(run.started_at, cx.now))),
        ),
    ])
}

fn of_jobs(cx: &mut Context) -> Result<Vec<Gauge>> {
    let mut jobs = Vec::new();
    for (key, settings) in cx
        .office
        .jobs
        .iter()
        .filter(|(_, job)| cx.entities.contains(job.entity(cx.office)))
    {
        let status = job::status(cx, key, settings)?;
        let slot = status
            .last_run
            .map(|run| job::run(cx, key, run))
            .transpose()?
            .and_then(|run| run.slot);
        jobs.push((key, status, slot));
    }
    let each = |name, help, read: &dyn Fn(&JobStatus, Option<Timestamp>) -> Option<f64>| {
        gauge(
            name,
            help,
            ["key"],
            jobs.iter()
                .filter_map(|(key, status, slot)| Some(([key.to_string()], read(status, *slot)?))),
        )
    };
    Ok(vec![
        each(
            "job_failed",
            "Whether a job's last run failed",
            &|job, _| Some((job.status == JobState::Failed).into()),
        ),
        each(
            "job_run_seconds",
            "How long it took, or has so far",
            &|job, _| {
                Some(seconds(
                    job.last_started_at?,
                    job.last_ended_at.unwrap_or(cx.now),
                ))
            },
        ),
        each(
            "job_start_delay_seconds",
            "How long after its slot it began",
            &|job, slot| Some(seconds(slot?, job.last_started_at?)),
        ),
        each(
            "job_overdue_seconds",
            "How long a job's next run has been due",
            &|job, _| Some(seconds(job.next_start_at?, cx.now)),
        ),
    ])
}

fn of_queues(cx: &mut Context) -> Result<Vec<Gauge>> {
    let (mut counts, mut ages) = (Vec::new(), Vec::new());
    for line in Vec::from_iter(queue::all_queues(cx.office)) {
        let queue::QueueStatus {
            counts: it,
            oldest_seconds,
            ..
        } = queue::status(cx, &line)?;
        let (sort, key) = match &line {
            QueueRef::Queue(key) => ("queue", key),
            QueueRef::Manager(key) => ("manager", key),
        };
        let states = [
            ("queued", it.queued),
            ("checked-out", it.checked_out),
            ("processed", it.processed),
            ("dead", it.dead),
        ];
        counts.extend(states.map(|(state, count)| {
            (
                [sort.to_owned(), key.to_string(), state.to_owned()],
                count as f64,
            )
        }));
        ages.push((
            [sort.to_owned(), key.to_string()],
            oldest_seconds.unwrap_or(0) as f64,
        ));
    }
    Ok(vec![
        gauge(
            "queue_requests",
            "A queue's requests, or a manager's batches",
            ["type", "key", "state"],
            counts,
        ),
        gauge(
            "queue_oldest_seconds",
            "The age of the oldest that is queued",
            ["type", "key"],
            ages,
        ),
    ])
}

fn of_nodes(cx: &mut Context) -> Result<Vec<Gauge>> {
    let nodes = nodes::list(cx)?.data;
    let warnings = cx.office.alert_warnings(cx.entities).len();
    let failing = nodes
        .iter()
        .flat_map(|node| node.loops.values())
        .filter(|turn| turn.failed)
        .count();
    Ok(vec![
        gauge(
            "alert_warnings",
            "Gaps in the settings that keep alerts from the people they are meant for",
            [],
            [([], warnings as f64)],
        ),
        gauge(
            "nodes",
            "The nodes that are serving",
            [],
            [([], nodes.len() as f64)],
        ),
        gauge(
            "loops_failing",
            "Background loops whose last turn failed",
            [],
            [([], failing as f64)],
        ),
    ])
}

fn seconds(from: Timestamp, to: Timestamp) -> f64 {
    to.duration_since(from).as_secs_f64().max(0.0)
}
