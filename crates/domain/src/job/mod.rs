//! Scheduled jobs.

mod agenda;
mod run;

pub use agenda::{Agenda, Due, JobState, JobStatus, Missed};
use dueline_calendar::{Duration, Recurrence, Schedule};
pub use run::{Run, RunState};
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use crate::{Key, Problems, Refusal, office::Office, step::Step};

#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Job {
    pub name: Option<String>,
    /// The active entity when it is created, unless given.
    pub entity: Option<Key>,
    pub schedule: Schedule,
    pub step: Step,
    /// The user whose name and permissions a run has.
    pub owner: Option<Key>,
    /// A run that would start later than this is recorded as skipped.
    pub skip_after: Option<Duration>,
    /// Overrides the server's limit. With `each_entity`, it holds for each.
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
    #[default]
    Continue,
    /// It waits until it is edited or resumed.
    Stop,
}

impl Job {
    /// Stored jobs all name theirs.
    pub fn entity<'a>(&'a self, office: &'a Office) -> &'a Key {
        self.entity
            .as_ref()
            .or(office.entities.keys().next())
            .unwrap_or(&office.organisation.key)
    }

    pub fn recurrence(&self, office: &Office) -> Result<Recurrence, Refusal> {
        office.recurrence(&self.schedule, self.entity(office))
    }

    /// Those that a run works through, in order.
    pub fn entities(&self, office: &Office) -> Vec<Key> {
        if !self.each_entity {
            return vec![self.entity(office).clone()];
        }
        let owner = self
            .owner
            .as_ref()
            .and_then(|owner| office.users.get(owner));
        office
            .entities
            .keys()
            .filter(|entity| owner.is_none_or(|owner| owner.entities.contains(entity)))
            .cloned()
            .collect()
    }

    pub(crate) fn check(&self, office: &Office) -> Result<(), Refusal> {
        let (mut problems, entity) = (Problems::default(), self.entity(office));
        problems.text("name", self.name.as_deref(), crate::limits::LABEL_CHARS);
        problems.include(
            "schedule",
            self.recurrence(office)
                .and_then(|recurrence| must_fire(&recurrence)),
        );
        problems.include("step", self.step.work(office));
        match self.owner.as_ref().map(|key| (key, office.users.get(key))) {
            _ if !office.entities.contains_key(entity) => {
                problems.add("entity", format!("unknown entity \"{entity}\""))
            }
            Some((key, None)) => problems.add("owner", format!("unknown user \"{key}\"")),
            Some((key, Some(owner))) if !self.each_entity && !owner.entities.contains(entity) => {
                problems.add(
                    "owner",
                    format!("{key} does not work for the entity {entity}"),
                );
            }
            _ => {}
        }
        problems.not_zero("skip_after", self.skip_after);
        problems.not_zero("max_runtime", self.max_runtime);
        problems.finish()
    }
}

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
    /// A schedule's slots, by an entity's zone and calendar where it names none.
    pub fn recurrence(&self, schedule: &Schedule, entity: &str) -> Result<Recurrence, Refusal> {
        let time = self.time_of_entity(entity);
        let named = |key: &str| {
            self.calendars
                .get(key)
                .ok_or_else(|| Refusal::invalid("calendar", format!("unknown calendar {key:?}")))
        };
        let calendar = schedule
            .calendar
            .as_deref()
            .map_or(Ok(&time.calendar), named)?;
        Recurrence::new(schedule, time.zone.clone(), calendar.clone())
            .map_err(|fault| Refusal::invalid(fault.field, fault.cause))
    }
}
