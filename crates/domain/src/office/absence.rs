//! Absences, and who stands in for the people who are away.

use dueline_calendar::{Moment, Period};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Office;
use crate::{Id, Key, Problems, Refusal};

/// An absence that is to be recorded.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewAbsence {
    /// The person who is away. The default is the caller.
    pub user: Option<Key>,
    pub from: Moment,
    /// The end of the absence. A date counts as a whole day away.
    pub until: Moment,
    /// The person who sees and may take the items that stay assigned to the absent person.
    pub substitute: Option<Key>,
}

/// The days or hours in which a person is away.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Absence {
    pub id: Id,
    pub user: Key,
    pub from: Moment,
    pub until: Moment,
    pub substitute: Option<Key>,
}

impl Absence {
    /// Returns the absence as exact instants. Dates are read in the time zone of the person's first
    /// entity, or in the organisation's if the person is unknown.
    pub fn period(&self, office: &Office) -> Period {
        let home = office
            .users
            .get(&self.user)
            .and_then(|user| user.entities.first());
        let zone = match home {
            Some(entity) => &office.time_of_entity(entity).zone,
            None => &office.organisation.time_zone,
        };
        Period {
            start: self.from.start(zone),
            end: self.until.end(zone),
        }
    }

    /// Returns whether the person is away at `now`.
    pub fn is_current(&self, office: &Office, now: Timestamp) -> bool {
        let period = self.period(office);
        period.start <= now && now < period.end
    }

    /// Checks that the absence ends after it starts, and that its substitute can stand in.
    pub fn check(&self, office: &Office) -> Result<(), Refusal> {
        let mut problems = Problems::default();
        if !self.period(office).length().is_positive() {
            problems.add("until", "must come after from");
        }
        if let Some(substitute) = &self.substitute
            && let Err(message) = self.check_substitute(substitute, office)
        {
            problems.add("substitute", message);
        }
        problems.finish()
    }

    /// A substitute must be another user, who is a clerk in one of the absent person's entities.
    fn check_substitute(&self, key: &Key, office: &Office) -> Result<(), String> {
        if *key == self.user {
            return Err("nobody can stand in for themselves".to_owned());
        }
        let Some(substitute) = office.users.get(key) else {
            return Err(format!("unknown user \"{key}\""));
        };

        let absent_user = office.users.get(&self.user);
        let shares_entity =
            absent_user.is_some_and(|user| substitute.works_for_any(&user.entities));
        if !office.is_clerk(key) || !shares_entity {
            return Err(format!("{key} is no clerk of any entity of {}", self.user));
        }
        Ok(())
    }
}

/// Returns the people for whom `person` stands in at `now`.
///
/// Standing in is passed on: if Anna is away and named Ben, and Ben is away and named Cem, then Cem
/// stands in for both. `absences_naming` must return the absences that name a user as substitute.
pub fn covered_by<E>(
    person: &Key,
    office: &Office,
    now: Timestamp,
    mut absences_naming: impl FnMut(&Key) -> Result<Vec<Absence>, E>,
) -> Result<Vec<Key>, E> {
    // This is a breadth-first search, in which `found` is also the queue.
    let mut found = vec![person.clone()];
    let mut next = 0;
    while let Some(substitute) = found.get(next) {
        for absence in absences_naming(substitute)? {
            if absence.is_current(office, now) && !found.contains(&absence.user) {
                found.push(absence.user);
            }
        }
        next += 1;
    }

    // The first entry is the person themselves.
    found.remove(0);
    Ok(found)
}
