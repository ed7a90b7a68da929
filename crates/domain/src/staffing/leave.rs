//! Says what an absence would do to the weeks ahead: which days it leaves short, and which work it
//! leaves with nobody.

use std::collections::BTreeSet;

use jiff::{ToSpan, civil::Date};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{MAX_WEEKS, PlanBy, Staffing};
use crate::{
    Key,
    balancing::{Lane, SignatureNeed},
    office::{Absence, Collection, Level, Office},
};

/// How many days of an absence are looked at.
const MOST_DAYS: usize = 366;

/// What an absence would do to its days.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct LeaveEffect {
    /// The days on which more time would be missing than is now. They are within 26 weeks.
    pub short_days: Vec<ShortDay>,
    pub uncovered: Vec<Uncovered>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct ShortDay {
    pub date: Date,
    /// All the time that would then be missing.
    pub missing_seconds: i64,
}

/// An action, or one of its signatures, that nobody else who can do it is at work for.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Uncovered {
    pub entity: Key,
    pub action: Key,
    /// The signature's level. It is empty for the work itself.
    pub level: Option<Level>,
    pub days: Vec<Date>,
}

impl Staffing<'_> {
    /// Returns what one more absence would do.
    pub fn effect_of(&self, absence: &Absence) -> LeaveEffect {
        let mut absences = self.absences.to_vec();
        absences.push(absence.clone());
        let after = Staffing {
            absences: &absences,
            ..*self
        };
        let days = self.days_touched_by(absence);

        let horizon = self.today() + i64::from(MAX_WEEKS).weeks();
        let planned_days = &days[..days.partition_point(|day| *day < horizon)];

        let mut short_days = Vec::new();
        let plans = self
            .plan_days(PlanBy::Action, planned_days)
            .into_iter()
            .zip(after.plan_days(PlanBy::Action, planned_days));
        for (before, after) in plans {
            if after.missing_seconds > before.missing_seconds {
                short_days.push(ShortDay {
                    date: after.date,
                    missing_seconds: after.missing_seconds,
                });
            }
        }

        LeaveEffect {
            short_days,
            uncovered: self.left_with_nobody(&after, &absence.user, &days),
        }
    }

    fn days_touched_by(&self, absence: &Absence) -> Vec<Date> {
        let zone = &self.office.time_of_entity(&self.entities[0]).zone;
        let period = absence.period(self.office);

        let first_day = zone.date(period.start).max(self.today());
        let days = first_day.series(1.day()).take(MOST_DAYS);
        days.take_while(|day| zone.start_of(*day) < period.end)
            .collect()
    }

    /// Returns the work that `user` can do, and the days on which they would have been the last one
    /// there for it.
    fn left_with_nobody(&self, after: &Staffing, user: &Key, days: &[Date]) -> Vec<Uncovered> {
        let clerks_before = self.clerks();
        let Some(absent) = clerks_before.iter().find(|clerk| clerk.key == user) else {
            return Vec::new();
        };
        let clerks_after = after.clerks();

        let mut uncovered = Vec::new();
        for mut work in self.duties() {
            let lane = work.lane();
            if lane.admits(absent.user, self.office).is_err() {
                continue;
            }

            let able: Vec<_> = clerks_after
                .iter()
                .filter(|clerk| lane.admits(clerk.user, self.office).is_ok())
                .collect();
            for &day in days {
                let is_anyone_left = able.iter().any(|clerk| after.time_on(clerk, day) > 0.0);
                if !is_anyone_left && self.time_on(absent, day) > 0.0 {
                    work.days.push(day);
                }
            }
            if !work.days.is_empty() {
                uncovered.push(work);
            }
        }
        uncovered
    }

    /// Returns each action in each of the entities, and each level of its signatures, without days.
    fn duties(&self) -> Vec<Uncovered> {
        let mut duties = Vec::new();
        for entity in self.entities {
            for (action, settings) in &self.office.actions {
                let levels = settings.signatures.iter().flat_map(|band| &band.levels);
                let levels: BTreeSet<_> = levels.copied().map(Some).chain([None]).collect();
                for level in levels {
                    duties.push(Uncovered {
                        entity: entity.clone(),
                        action: action.clone(),
                        level,
                        days: Vec::new(),
                    });
                }
            }
        }
        duties
    }
}

impl Uncovered {
    fn lane(&self) -> Lane {
        Lane {
            entity: self.entity.clone(),
            action: Some(self.action.clone()),
            team: None,
            need: self
                .level
                .map_or(SignatureNeed::Nothing, SignatureNeed::of_level),
        }
    }

    /// Says what is left with nobody, as in "Open a credit in Hamburg, signed at level A".
    pub fn in_words(&self, office: &Office) -> String {
        let action = office.name_of(Collection::Actions, &self.action);
        let entity = office.name_of(Collection::Entities, &self.entity);
        match self.level {
            Some(level) => format!("{action} in {entity}, signed at level {level}"),
            None => format!("{action} in {entity}"),
        }
    }
}
