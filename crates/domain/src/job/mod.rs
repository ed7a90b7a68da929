//! Scheduled jobs.
//!
//! A [`Job`] is a setting: a step with a schedule. Its [`Agenda`] says where it stands in that
//! schedule, and each execution of it is a [`Run`].

mod agenda;
mod run;

pub use agenda::{Agenda, Due, JobState, JobStatus, Missed};
use dueline_calendar::{Duration, Recurrence, Schedule};
pub use run::{Run, RunState};
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use crate::{
    Key, Problems, Refusal,
    limits::LABEL_CHARS,
    office::Office,
    step::{Step, Task, Work},
};

/// A step that runs on a schedule.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Job {
    pub name: Option<String>,
    /// The entity that the job belongs to. The default is the active entity of whoever creates it.
    pub entity: Option<Key>,
    pub schedule: Schedule,
    pub step: Step,
    /// The user whose name and permissions a run has.
    pub owner: Option<Key>,
    /// A run that would start later than this is recorded as skipped.
    pub skip_after: Option<Duration>,
    /// Overrides the server's time limit. With `each_entity`, each entity gets this long.
    pub max_runtime: Option<Duration>,
    /// Runs once for each of the owner's entities, in the order of their keys.
    #[serde(default)]
    pub each_entity: bool,
    #[serde(default)]
    pub on_error: OnError,
    /// A draft never runs.
    #[serde(default)]
    pub draft: bool,
}

/// What a job does after a failed run.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum OnError {
    /// The job runs again at its next slot.
    #[default]
    Continue,
    /// The job waits until it is edited or resumed.
    Stop,
}

impl Job {
    /// Returns the entity that the job belongs to. Every stored job names one, so the fallbacks
    /// apply only to a job that has yet to be saved.
    pub fn entity<'a>(&'a self, office: &'a Office) -> &'a Key {
        self.entity
            .as_ref()
            .or(office.entities.keys().next())
            .unwrap_or(&office.organisation.key)
    }

    /// Resolves the job's schedule against the zone and calendar of its entity.
    pub fn recurrence(&self, office: &Office) -> Result<Recurrence, Refusal> {
        office.recurrence(&self.schedule, self.entity(office))
    }

    /// Returns the entities that a run works through, in order.
    pub fn entities(&self, office: &Office) -> Vec<Key> {
        if !self.each_entity {
            return vec![self.entity(office).clone()];
        }

        let owner = self.owner.as_ref().and_then(|key| office.users.get(key));
        office
            .entities
            .keys()
            .filter(|entity| owner.is_none_or(|owner| owner.entities.contains(entity)))
            .cloned()
            .collect()
    }

    /// Returns the entities that a person needs in order to look into a failure: those that a run
    /// works through, and the job's own.
    pub fn entities_to_investigate(&self, office: &Office) -> Vec<Key> {
        let mut entities = self.entities(office);
        entities.push(self.entity(office).clone());
        entities
    }

    pub(crate) fn check(&self, office: &Office) -> Result<(), Refusal> {
        let mut problems = Problems::default();
        problems.text("name", self.name.as_deref(), LABEL_CHARS);
        if let Some(recurrence) = problems.include("schedule", self.recurrence(office)) {
            problems.include("schedule", must_fire(&recurrence));
        }
        let work = problems.include("step", self.step.work(office));
        if matches!(work, Some(Work::Task(Task::CreateItemOfPayload))) {
            problems.add(
                "step.args",
                "must describe the item, with at least its kind and its title",
            );
        }
        self.check_entity_and_owner(office, &mut problems);
        problems.not_zero("skip_after", self.skip_after);
        problems.not_zero("max_runtime", self.max_runtime);
        problems.finish()
    }

    fn check_entity_and_owner(&self, office: &Office, problems: &mut Problems) {
        let entity = self.entity(office);
        if !office.entities.contains_key(entity) {
            problems.add("entity", format!("unknown entity \"{entity}\""));
            return;
        }

        let Some(key) = &self.owner else {
            return;
        };
        let Some(owner) = office.users.get(key) else {
            problems.add("owner", format!("unknown user \"{key}\""));
            return;
        };
        if !self.each_entity && !owner.entities.contains(entity) {
            let message = format!("{key} does not work for the entity {entity}");
            problems.add("owner", message);
        }
    }
}

/// Refuses a schedule that has no slot at all, unless it is meant to be run only by hand.
pub fn must_fire(recurrence: &Recurrence) -> Result<(), Refusal> {
    if recurrence.is_manual() || recurrence.ever_fires() {
        return Ok(());
    }
    Err(Refusal::invalid(
        "",
        "can never fire: no day and time fit its pattern, its calendar and its window",
    ))
}

impl Office {
    /// Resolves a schedule, so that its slots can be listed. Where the schedule names no zone or
    /// calendar, the entity's are used.
    pub fn recurrence(&self, schedule: &Schedule, entity: &str) -> Result<Recurrence, Refusal> {
        let time = self.time_of_entity(entity);
        let calendar = match schedule.calendar.as_deref() {
            Some(key) => self
                .calendars
                .get(key)
                .ok_or_else(|| Refusal::invalid("calendar", format!("unknown calendar {key:?}")))?,
            None => &time.calendar,
        };
        Recurrence::new(schedule, time.zone.clone(), calendar.clone())
            .map_err(|fault| Refusal::invalid(fault.field, fault.cause))
    }
}
