//! What is assumed of an office in order to replay its log. `docs/replay.md` lists the assumptions.

use std::collections::{BTreeMap, BTreeSet};

use dueline_calendar::{Duration, Period, WorkingTime};
use dueline_domain::{
    Id, Key, Problem,
    balancing::{Balancing, Target},
    office::{Office, Role, Settings, User},
    worklist::{Details, Item, Terms, kinds},
};
use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use crate::{
    log::{Log, Row},
    simulation::{Floor, Lists, Played, Policy, Pool, Roster, Simulation, Turn},
};

const SHORTEST: SignedDuration = SignedDuration::from_secs(1);
const LONGEST: SignedDuration = SignedDuration::from_hours(2);
const PATIENCE: Duration = Duration::hours(50);

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    strum::Display,
    strum::EnumString,
    strum::VariantArray,
    strum::VariantNames,
    serde_with::SerializeDisplay,
)]
#[strum(serialize_all = "kebab-case")]
pub enum PolicyName {
    RoundRobin,
    FewestItems,
    PoolOldest,
    PoolDue,
    Fair,
    Help,
    Triage,
}

pub struct Model {
    /// In order of arrival.
    pub(crate) tasks: Vec<Task>,
    /// The people who worked, in the order of their names, which breaks ties.
    pub people: Vec<String>,
    pub(crate) rosters: Vec<Roster>,
    /// The activities of each person, and the people of each activity.
    pub(crate) skills: Vec<Vec<usize>>,
    pub(crate) able: Vec<Vec<usize>>,
    /// All work, as a share of all presence.
    pub load: f64,
    /// The classes of a fifth, a half and the rest of the cases, unless the log has each row's own.
    pub assumed_classes: Option<[Key; 3]>,
    pub office: Office,
    entity: Key,
    /// For each activity, its action and its mean work.
    actions: Vec<(Key, Duration)>,
}

pub(crate) struct Task {
    pub arrival: Timestamp,
    pub due: Option<Timestamp>,
    pub work: SignedDuration,
    pub activity: usize,
    class: Option<Key>,
}

impl Task {
    pub fn due_or_never(&self) -> Timestamp {
        self.due.unwrap_or(Timestamp::MAX)
    }
}

/// The office that is assumed where none is given, and its entity.
pub fn assumed_office() -> (Office, Key) {
    let settings = json!({
        "organisation": { "key": "replay", "currency": "EUR", "time_zone": "UTC", "hours": { "mon-fri": ["08:00-18:00"] } },
        "entities": { "office": {} },
        "slas": { "2h": { "within": "2h" }, "8h": { "within": "8h" }, "24h": { "within": "24h" } },
    });
    (Office::new(serde_json::from_value(settings).expect("it is well formed")), Key::fixed("office"))
}

impl Model {
    /// The office gives the hours of `entity`, the classes and the rules. People and their skills come from the log.
    pub fn new(log: &Log, (office, entity): (Office, Key), load: Option<f64>) -> Result<Self, Problem> {
        let (people, positions) = people(log);
        if people.is_empty() {
            return Err(Problem::new("", "no row has a case, an activity, a resource, a start and an end"));
        }
        let worked = || log.rows.iter().filter_map(|row| Some((positions[row.person? as usize], row)));
        let rosters = rosters(worked(), people.len(), office.time_of_entity(&entity));
        let presence: SignedDuration =
            rosters.iter().flat_map(|roster| &roster.periods).map(|period| period.length()).sum();
        let own_load = worked().map(|(_, row)| work(row)).sum::<SignedDuration>().div_duration_f64(presence);
        let known: BTreeSet<_> = worked().map(|(person, row)| (person, row.activity as usize)).collect();
        let (mut skills, mut able) = (vec![Vec::new(); people.len()], vec![Vec::new(); log.activities.len()]);
        for (person, activity) in known {
            skills[person].push(activity);
            able[activity].push(person);
        }

        let own_classes =
            !log.classes.is_empty() && log.classes.iter().any(|class| office.slas.contains_key(class.as_str()));
        let assumed_classes =
            if own_classes { None } else { Some(assumed_classes(&office, &entity, log.rows[0].start)?) };
        let tasks = tasks(log, &office, assumed_classes.as_ref(), load.map_or(1.0, |load| load / own_load))?;
        let actions = actions(log, &office, &tasks);
        let mut model = Self {
            tasks,
            people,
            rosters,
            skills,
            able,
            load: load.unwrap_or(own_load),
            assumed_classes,
            office,
            entity,
            actions,
        };
        for task in 0..model.tasks.len() {
            let terms = Terms::of(&model.details(task), &model.entity, &model.office);
            model.tasks[task].due = terms.map_err(|refusal| Problem::new("", refusal))?.due_at;
        }
        Ok(model)
    }

    pub fn items(&self) -> usize {
        self.tasks.len()
    }

    /// The office clock.
    pub fn time(&self) -> &WorkingTime {
        self.office.time_of_entity(&self.entity)
    }

    /// `progress` is told how many items have arrived.
    pub fn play(&self, policy: PolicyName, progress: &dyn Fn(usize)) -> Played {
        let arrivals: Vec<_> = self.tasks.iter().map(|task| task.arrival).collect();
        let end_of = |task: usize, _, start| Some(start + self.tasks[task].work);
        let run = |policy: &mut dyn Policy| {
            Simulation { rosters: &self.rosters, start: arrivals[0], arrivals: &arrivals, end_of: &end_of, progress }
                .run(policy)
        };
        let as_dueline = |help, patience| {
            let office =
                self.staffed(Balancing { help, patience, target: Target::User, ..self.office.balancing.clone() });
            let item_of = |task: usize| {
                let item = Item::new(Id(task as i64), self.entity.clone(), self.details(task), &office, arrivals[task]);
                item.expect("its terms were worked out before")
            };
            run(&mut Floor::new(&office, &[], &item_of))
        };
        match policy {
            PolicyName::RoundRobin => run(&mut Lists::new(self, Turn::RoundRobin)),
            PolicyName::FewestItems => run(&mut Lists::new(self, Turn::FewestItems)),
            PolicyName::PoolOldest => run(&mut Pool::new(self, false)),
            PolicyName::PoolDue => run(&mut Pool::new(self, true)),
            PolicyName::Fair => as_dueline(false, Duration::ZERO),
            PolicyName::Help => as_dueline(true, Duration::ZERO),
            PolicyName::Triage => as_dueline(true, self.patience()),
        }
    }

    /// That of the policy `triage`: the office's own, if it has any.
    pub fn patience(&self) -> Duration {
        Some(self.office.balancing.patience).filter(|own| !own.is_zero()).unwrap_or(PATIENCE)
    }

    /// A policy sees the mean work of an item's activity, and never its own.
    fn details(&self, task: usize) -> Details {
        let Task { arrival, activity, class, .. } = &self.tasks[task];
        let (action, takes) = self.actions[*activity].clone();
        Details {
            action: Some(action),
            takes: Some(takes),
            sla: class.clone(),
            ..Details::new(kinds::INCOMING, String::new(), *arrival)
        }
    }

    /// The office, with the log's people as its users. Their keys sort as their positions do.
    fn staffed(&self, balancing: Balancing) -> Office {
        let user = |(position, skills): (usize, &Vec<usize>)| {
            let actions = skills.iter().map(|activity| self.actions[*activity].0.clone()).collect();
            (key(format!("{position:07}")), User { actions, ..User::new(Role::Clerk, vec![self.entity.clone()]) })
        };
        Office::new(Settings {
            users: self.skills.iter().enumerate().map(user).collect(),
            balancing,
            ..Settings::clone(&self.office)
        })
    }
}

fn key(text: String) -> Key {
    text.parse().expect("it is letters and digits")
}

fn work(row: &Row) -> SignedDuration {
    row.end.duration_since(row.start).clamp(SHORTEST, LONGEST)
}

/// The names of those who have a row, in order, and the position among them of each of the log's people.
fn people(log: &Log) -> (Vec<String>, Vec<usize>) {
    let names: BTreeSet<_> = log.rows.iter().filter_map(|row| Some(&log.people[row.person? as usize])).collect();
    let names: Vec<_> = names.into_iter().cloned().collect();
    let positions = log.people.iter().map(|name| names.partition_point(|other| other < name)).collect();
    (names, positions)
}

/// On each day, people are present from their first start to the end of their last work, and at most until midnight.
fn rosters<'a>(worked: impl Iterator<Item = (usize, &'a Row)>, people: usize, time: &WorkingTime) -> Vec<Roster> {
    let mut rosters = vec![Roster { zone: time.zone.clone(), periods: Vec::new(), plannable_percent: 100 }; people];
    for (person, row) in worked {
        let date = time.zone.date(row.start);
        let (end, periods) = ((row.start + work(row)).min(time.zone.end_of(date)), &mut rosters[person].periods);
        match periods.last_mut().filter(|last| time.zone.date(last.start) == date) {
            Some(today) => today.end = today.end.max(end),
            None => periods.push(Period { start: row.start, end }),
        }
    }
    rosters
}

/// The office's quickest class, its middle one and its slowest.
fn assumed_classes(office: &Office, entity: &Key, at: Timestamp) -> Result<[Key; 3], Problem> {
    let due = |class: &Key| {
        let details = Details { sla: Some(class.clone()), ..Details::new(kinds::INCOMING, String::new(), at) };
        Some((Terms::of(&details, entity, office).ok()?.due_at?, class.clone()))
    };
    let classes: Vec<_> = office.slas.keys().filter_map(due).collect::<BTreeSet<_>>().into_iter().collect();
    let last = classes
        .len()
        .checked_sub(1)
        .ok_or_else(|| Problem::new("", "the office has no service class with a deadline"))?;
    Ok([0, classes.len() / 2, last].map(|position| classes[position].1.clone()))
}

/// An item arrives when the row before it in its case ended, or at its own start if that is earlier.
fn tasks(log: &Log, office: &Office, assumed: Option<&[Key; 3]>, scale: f64) -> Result<Vec<Task>, Problem> {
    let class = |row: &Row| match (assumed, row.class.map(|class| &log.classes[class as usize])) {
        (Some([quick, middle, slow]), _) => {
            Ok(Some(match crc32fast::hash(log.cases[row.case as usize].as_bytes()) % 10 {
                0..2 => quick.clone(),
                2..7 => middle.clone(),
                _ => slow.clone(),
            }))
        }
        (None, None) => Ok(None),
        (None, Some(name)) => match name.parse().ok().filter(|class| office.knows_class(class)) {
            None => Err(Problem::new("", format!("the office has no service class {name:?}")).on_line(row.line)),
            known => Ok(known),
        },
    };
    let (mut ended, mut tasks) = (vec![Timestamp::MAX; log.cases.len()], Vec::new());
    for row in &log.rows {
        let arrival = std::mem::replace(&mut ended[row.case as usize], row.end).min(row.start);
        if row.person.is_some() {
            let work = SignedDuration::from_millis((work(row).as_millis_f64() * scale).round().max(1.0) as i64);
            tasks.push(Task { arrival, due: None, work, activity: row.activity as usize, class: class(row)? });
        }
    }
    tasks.sort_by_key(|task| task.arrival);
    Ok(tasks)
}

/// An activity is the office's action of that key or name, if it has one, so that a class's terms for it apply.
fn actions(log: &Log, office: &Office, tasks: &[Task]) -> Vec<(Key, Duration)> {
    let mut sums = vec![(0.0, 0.0); log.activities.len()];
    for task in tasks {
        let (seconds, count) = &mut sums[task.activity];
        (*seconds, *count) = (*seconds + task.work.as_secs_f64(), *count + 1.0);
    }
    let mut own: BTreeMap<_, _> = office.actions.iter().collect();
    let action = |(position, (name, (seconds, count))): (usize, (&String, (f64, f64)))| {
        let known = own.extract_if(.., |key, action| key.as_str() == name || action.name.as_ref() == Some(name)).next();
        let action = known.map_or_else(|| key(format!("activity+{position}")), |(key, _)| key.clone());
        (action, Duration::from_seconds((seconds / count).round().max(1.0) as i64))
    };
    log.activities.iter().zip(sums).enumerate().map(action).collect()
}
