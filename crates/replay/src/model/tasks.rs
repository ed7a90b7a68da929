//! Derives from a log the tasks to replay: when each arrives, how long it takes, and which
//! service class it has.

use std::collections::BTreeMap;

use dueline_calendar::Duration;
use dueline_domain::{
    Key, Problem,
    office::Office,
    worklist::{Details, Terms, kinds},
};
use jiff::{SignedDuration, Timestamp};

use super::generated_key;
use crate::log::{Log, Row};

const MIN_WORK: SignedDuration = SignedDuration::from_secs(1);
const MAX_WORK: SignedDuration = SignedDuration::from_hours(2);

/// One piece of work to replay. There is one for each row of the log that names a person.
pub(crate) struct Task {
    pub arrival: Timestamp,
    pub due: Option<Timestamp>,
    /// How long it really takes, whoever does it.
    pub work: SignedDuration,
    /// An index into the log's activities.
    pub activity: usize,
    /// Its service class.
    pub class: Option<Key>,
}

impl Task {
    /// Returns the deadline to sort by, which puts a task without one last.
    pub fn due_or_never(&self) -> Timestamp {
        self.due.unwrap_or(Timestamp::MAX)
    }
}

/// The Dueline action that stands for one of the log's activities.
pub(super) struct Action {
    pub key: Key,
    pub mean_work: Duration,
}

/// Returns the work of a row: its end less its start, kept between a second and two hours.
pub(super) fn work_of(row: &Row) -> SignedDuration {
    row.end.duration_since(row.start).clamp(MIN_WORK, MAX_WORK)
}

/// Returns the work of all rows that give a task.
pub(super) fn total_work(log: &Log) -> SignedDuration {
    log.rows
        .iter()
        .filter(|row| row.person.is_some())
        .map(work_of)
        .sum()
}

/// Returns the log's tasks in order of arrival, as yet without deadlines. Their work is multiplied
/// by `work_scale`.
///
/// A task arrives when the row before it in its case ended, or at its own start if that is earlier.
pub(super) fn from_log(
    log: &Log,
    office: &Office,
    assumed_classes: Option<&[Key; 3]>,
    work_scale: f64,
) -> Result<Vec<Task>, Problem> {
    let mut last_end_by_case = vec![Timestamp::MAX; log.cases.len()];
    let mut tasks = Vec::new();

    for row in &log.rows {
        let case = row.case as usize;
        let arrival = last_end_by_case[case].min(row.start);
        last_end_by_case[case] = row.end;
        if row.person.is_none() {
            continue;
        }

        let class = match assumed_classes {
            Some(classes) => Some(assumed_class(&log.cases[case], classes)),
            None => logged_class(log, row, office)?,
        };
        let milliseconds = (work_of(row).as_millis_f64() * work_scale).round().max(1.0);
        tasks.push(Task {
            arrival,
            due: None,
            work: SignedDuration::from_millis(milliseconds as i64),
            activity: row.activity as usize,
            class,
        });
    }

    tasks.sort_by_key(|task| task.arrival);
    Ok(tasks)
}

/// Picks a case's class by the hash of its name, so that it is the same in every replay. A fifth
/// of the cases get the quick class, half the middle one, and the rest the slow one.
fn assumed_class(case: &str, [quick, middle, slow]: &[Key; 3]) -> Key {
    match crc32fast::hash(case.as_bytes()) % 10 {
        0..2 => quick.clone(),
        2..7 => middle.clone(),
        _ => slow.clone(),
    }
}

/// Returns the class that a row names, if it names one. The office must know it.
fn logged_class(log: &Log, row: &Row, office: &Office) -> Result<Option<Key>, Problem> {
    let Some(index) = row.class else {
        return Ok(None);
    };

    let name = &log.classes[index as usize];
    match name.parse::<Key>() {
        Ok(class) if office.knows_class(&class) => Ok(Some(class)),
        _ => {
            let message = format!("the office has no service class {name:?}");
            Err(Problem::new("", message).on_line(row.line))
        }
    }
}

/// Returns the office's quickest service class, its middle one and its slowest. They are compared
/// by the deadline of an item that arrives `at` some instant.
pub(super) fn assumed_classes(
    office: &Office,
    entity: &Key,
    at: Timestamp,
) -> Result<[Key; 3], Problem> {
    let mut by_deadline = Vec::new();
    for class in office.slas.keys() {
        let details = Details {
            sla: Some(class.clone()),
            ..Details::new(kinds::INCOMING, String::new(), at)
        };
        if let Ok(terms) = Terms::of(&details, entity, office)
            && let Some(due_at) = terms.due_at
        {
            by_deadline.push((due_at, class));
        }
    }
    if by_deadline.is_empty() {
        return Err(Problem::new(
            "",
            "the office has no service class with a deadline",
        ));
    }

    by_deadline.sort();
    let classes: Vec<_> = by_deadline.into_iter().map(|(_, class)| class).collect();
    let positions = [0, classes.len() / 2, classes.len() - 1];
    Ok(positions.map(|position| classes[position].clone()))
}

/// Returns the action of each of the log's activities.
///
/// That is the office's action with the activity's name as its key or name, so that a class's terms
/// for that action apply. Any other activity gets a key that is made up.
pub(super) fn actions(log: &Log, office: &Office, tasks: &[Task]) -> Vec<Action> {
    let mut total_seconds = vec![0.0; log.activities.len()];
    let mut task_counts = vec![0.0; log.activities.len()];
    for task in tasks {
        total_seconds[task.activity] += task.work.as_secs_f64();
        task_counts[task.activity] += 1.0;
    }

    // Each of the office's actions stands for at most one activity.
    let mut unused: BTreeMap<_, _> = office.actions.iter().collect();
    let mut actions = Vec::new();
    for (activity, name) in log.activities.iter().enumerate() {
        let matching = unused
            .extract_if(.., |key, action| {
                key.as_str() == name || action.name.as_ref() == Some(name)
            })
            .next();
        let key = match matching {
            Some((key, _)) => key.clone(),
            None => generated_key(&format!("activity+{activity}")),
        };

        let mean_seconds: f64 = total_seconds[activity] / task_counts[activity];
        let mean_work = Duration::from_seconds(mean_seconds.round().max(1.0) as i64);
        actions.push(Action { key, mean_work });
    }
    actions
}
