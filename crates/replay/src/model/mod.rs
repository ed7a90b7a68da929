//! A model of an office, derived from its event log, that can be simulated under each policy.
//!
//! A log shows who did what and when, but not when work arrived, when it was due or when people
//! were present. `people.rs` and `tasks.rs` fill these in by the assumptions that
//! `docs/replay.md` lists.

mod estimates;
mod people;
mod tasks;

use dueline_calendar::{Duration, WorkingTime};
use dueline_domain::{
    Id, Key, Problem,
    balancing::{Balancing, Target, Triage},
    office::{Office, Role, Settings, User},
    worklist::{Details, Item, Terms, kinds},
};
use estimates::Estimates;
use people::People;
use serde_json::json;
use tasks::{Action, Task};

use crate::{
    log::Log,
    simulation::{
        AssignmentRule, DuelinePolicy, PersonalLists, Policy, PoolOrder, Roster, SharedPool,
        Simulation, SimulationResult,
    },
};

/// The patience of the policy `triage`, unless the office has its own.
const DEFAULT_PATIENCE: Duration = Duration::hours(50);

/// The policies that a log can be replayed under. The last four are Dueline's own.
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
    /// Personal lists, which get items in turn.
    RoundRobin,
    /// Personal lists, of which the shortest gets the next item.
    FewestItems,
    /// One shared list, oldest first.
    PoolOldest,
    /// One shared list, earliest deadline first.
    PoolDue,
    /// Dueline's balancer, without help among colleagues.
    Fair,
    /// Dueline's balancer, with help.
    Help,
    /// Dueline's balancer, with help, and with items set back once they can't be on time.
    Triage,
    /// Dueline's balancer, with help, and with triage that weighs the size of the work.
    TriageBySize,
}

/// The tasks and the people of a log, ready to be simulated. Tasks, people and activities are
/// known by their indexes.
pub struct Model {
    /// The tasks, in order of arrival.
    pub(crate) tasks: Vec<Task>,
    /// The names of the people who worked, in order. That order breaks ties.
    pub people: Vec<String>,
    pub(crate) rosters: Vec<Roster>,
    /// For each person, the activities that they can do.
    pub(crate) activities_by_person: Vec<Vec<usize>>,
    /// For each activity, the people who can do it.
    pub(crate) people_by_activity: Vec<Vec<usize>>,
    /// All work, as a share of all presence.
    pub load: f64,
    /// The service classes that are given to a fifth, a half and the rest of the cases. It is
    /// `None` if the log has each row's own class.
    pub assumed_classes: Option<[Key; 3]>,
    pub office: Office,
    /// The factor by which the times that Dueline is given are wrong. Every other activity is
    /// given too long a time, and the rest too short a one. It is 1 unless it is set.
    pub takes_error: f64,
    /// Whether Dueline learns the times from finished work, as it does under `learn_takes`.
    pub learns_takes: bool,
    entity: Key,
    /// The action that stands for each activity.
    actions: Vec<Action>,
}

/// Returns the office that is assumed where none is given, and the key of its one entity.
pub fn assumed_office() -> (Office, Key) {
    let settings = json!({
        "organisation": {
            "key": "replay",
            "currency": "EUR",
            "time_zone": "UTC",
            "hours": { "mon-fri": ["08:00-18:00"] },
        },
        "entities": { "office": {} },
        "slas": {
            "2h": { "within": "2h" },
            "8h": { "within": "8h" },
            "24h": { "within": "24h" },
        },
    });
    let settings = serde_json::from_value(settings).expect("it is well formed");
    (Office::new(settings), Key::fixed("office"))
}

impl Model {
    /// Builds the model of a log. The office gives the hours of `entity`, the service classes and
    /// the rules. The people and their skills come from the log. If `load` is given, all work is
    /// scaled to that share of all presence.
    pub fn new(
        log: &Log,
        (office, entity): (Office, Key),
        load: Option<f64>,
    ) -> Result<Self, Problem> {
        let people = People::from_log(log, &office.time_of_entity(&entity).zone);
        if people.names.is_empty() {
            let message = "no row has a case, an activity, a resource, a start and an end";
            return Err(Problem::new("", message));
        }

        let logged_load = tasks::total_work(log).div_duration_f64(people.total_presence());
        let work_scale = load.map_or(1.0, |load| load / logged_load);

        let log_has_classes = log
            .classes
            .iter()
            .any(|class| office.slas.contains_key(class.as_str()));
        let assumed_classes = if log_has_classes {
            None
        } else {
            Some(tasks::assumed_classes(&office, &entity, log.rows[0].start)?)
        };
        let tasks = tasks::from_log(log, &office, assumed_classes.as_ref(), work_scale)?;
        let actions = tasks::actions(log, &office, &tasks);

        let mut model = Self {
            tasks,
            people: people.names,
            rosters: people.rosters,
            activities_by_person: people.activities_by_person,
            people_by_activity: people.people_by_activity,
            load: load.unwrap_or(logged_load),
            assumed_classes,
            takes_error: 1.0,
            learns_takes: office.balancing.learn_takes,
            office,
            entity,
            actions,
        };
        model.set_deadlines()?;
        Ok(model)
    }

    /// Gives each task the deadline that the server would give its item.
    fn set_deadlines(&mut self) -> Result<(), Problem> {
        for task in 0..self.tasks.len() {
            let terms = Terms::of(&self.item_details(task), &self.entity, &self.office)
                .map_err(|refusal| Problem::new("", refusal))?;
            self.tasks[task].due = terms.due_at;
        }
        Ok(())
    }

    /// Returns the number of items, which is one for each task.
    pub fn items(&self) -> usize {
        self.tasks.len()
    }

    /// Returns the office hours, in which deadlines and lateness are counted.
    pub fn time(&self) -> &WorkingTime {
        self.office.time_of_entity(&self.entity)
    }

    /// Returns the patience of the policy `triage`: the office's own, or else 50 hours.
    pub fn patience(&self) -> Duration {
        let own = self.office.balancing.patience;
        if own.is_zero() { DEFAULT_PATIENCE } else { own }
    }

    /// Replays the log under a policy. `progress` is told now and then how many items have arrived.
    pub fn simulate(&self, policy: PolicyName, progress: &dyn Fn(usize)) -> SimulationResult {
        match policy {
            PolicyName::RoundRobin => self.run(
                &mut PersonalLists::new(self, AssignmentRule::RoundRobin),
                progress,
            ),
            PolicyName::FewestItems => self.run(
                &mut PersonalLists::new(self, AssignmentRule::FewestItems),
                progress,
            ),
            PolicyName::PoolOldest => {
                self.run(&mut SharedPool::new(self, PoolOrder::OldestFirst), progress)
            }
            PolicyName::PoolDue => self.run(
                &mut SharedPool::new(self, PoolOrder::EarliestDeadlineFirst),
                progress,
            ),
            PolicyName::Fair | PolicyName::Help | PolicyName::Triage | PolicyName::TriageBySize => {
                self.run_dueline(self.balancing_of(policy), progress)
            }
        }
    }

    /// Returns the office's balancing settings, with the help and the triage of one of Dueline's
    /// own policies.
    fn balancing_of(&self, policy: PolicyName) -> Balancing {
        let mut balancing = Balancing {
            target: Target::User,
            help: policy != PolicyName::Fair,
            triage: Triage::ByPatience,
            patience: Duration::ZERO,
            ..self.office.balancing.clone()
        };
        if policy == PolicyName::Triage {
            balancing.patience = self.patience();
        }
        if policy == PolicyName::TriageBySize {
            balancing.triage = Triage::BySize;
            balancing.patience = self.office.balancing.patience;
        }
        balancing
    }

    fn run_dueline(&self, balancing: Balancing, progress: &dyn Fn(usize)) -> SimulationResult {
        let office = self.office_with_people(balancing);
        let estimates = Estimates::new(self);
        let item_of = |task: usize| {
            let details = Details {
                takes: Some(estimates.of_task(task)),
                ..self.item_details(task)
            };
            let arrival = self.tasks[task].arrival;
            Item::new(
                Id(task as i64),
                self.entity.clone(),
                details,
                &office,
                arrival,
            )
            .expect("its terms were worked out before")
        };

        let mut policy = DuelinePolicy::new(&office, &[], &item_of);
        if self.learns_takes {
            self.run(&mut estimates.learning_under(policy), progress)
        } else {
            self.run(&mut policy, progress)
        }
    }

    /// Runs the simulation. People finish what they start, even after their day has ended.
    fn run(&self, policy: &mut dyn Policy, progress: &dyn Fn(usize)) -> SimulationResult {
        let arrivals: Vec<_> = self.tasks.iter().map(|task| task.arrival).collect();
        let simulation = Simulation {
            rosters: &self.rosters,
            start: arrivals[0],
            arrivals: &arrivals,
            end_of: &|task, _person, start| Some(start + self.tasks[task].work),
            progress,
        };
        simulation.run(policy)
    }

    /// Returns the details of a task's item. Its expected work is the mean of its activity, as a
    /// policy must not know how long the task will really take.
    fn item_details(&self, task: usize) -> Details {
        let task = &self.tasks[task];
        let action = &self.actions[task.activity];
        Details {
            action: Some(action.key.clone()),
            takes: Some(action.mean_work),
            sla: task.class.clone(),
            ..Details::new(kinds::INCOMING, String::new(), task.arrival)
        }
    }

    /// Returns the time that Dueline is given for an activity.
    fn configured_takes(&self, activity: usize) -> Duration {
        let mean_seconds = self.actions[activity].mean_work.seconds() as f64;
        let seconds = if activity.is_multiple_of(2) {
            mean_seconds * self.takes_error
        } else {
            mean_seconds / self.takes_error
        };
        Duration::from_seconds(seconds.round().max(1.0) as i64)
    }

    /// Returns the office with other balancing settings, and with the log's people as its users.
    fn office_with_people(&self, balancing: Balancing) -> Office {
        let mut settings = Settings {
            balancing,
            ..Settings::clone(&self.office)
        };
        settings.users.clear();

        // Triage by size goes by the actions' mean `takes`, which must be that of the log's.
        for action in settings.actions.values_mut() {
            action.takes = None;
        }
        for (activity, action) in self.actions.iter().enumerate() {
            let settings = settings.actions.entry(action.key.clone()).or_default();
            settings.takes = Some(self.configured_takes(activity));
        }

        for (person, activities) in self.activities_by_person.iter().enumerate() {
            let user = User {
                actions: activities
                    .iter()
                    .map(|&activity| self.actions[activity].key.clone())
                    .collect(),
                ..User::new(Role::Clerk, vec![self.entity.clone()])
            };
            // The leading zeros make the users' keys sort as the people's indexes do.
            settings
                .users
                .insert(generated_key(&format!("{person:07}")), user);
        }
        Office::new(settings)
    }
}

/// Returns a key that the model has made up, and so knows to be valid.
fn generated_key(text: &str) -> Key {
    text.parse().expect("it is letters and digits")
}
