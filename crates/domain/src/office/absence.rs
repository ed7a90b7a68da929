//! Absences, and who stands in for the people who are away.

use std::collections::HashMap;

use dueline_calendar::{Moment, Period};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Collection, Office, Role};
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
        self.period(office).contains(now)
    }

    /// Returns the periods in which each person is away.
    pub fn periods_by_user<'a>(
        absences: &'a [Self],
        office: &Office,
    ) -> HashMap<&'a Key, Vec<Period>> {
        let mut periods: HashMap<_, Vec<_>> = HashMap::new();
        for absence in absences {
            let of_user = periods.entry(&absence.user).or_default();
            of_user.push(absence.period(office));
        }
        periods
    }

    /// Returns a sentence for each thing about this absence that is allowed, but is probably a
    /// mistake. `others` may include the absence itself.
    pub fn warnings(&self, others: &[Self], office: &Office) -> Vec<String> {
        let name = |user| office.name_of(Collection::Users, user);
        let person = name(&self.user);
        let period = self.period(office);

        let mut warnings = Vec::new();
        for other in others {
            if other.id == self.id || other.period(office).within(period).is_none() {
                continue;
            }
            let absent = name(&other.user);
            if other.user == self.user {
                warnings.push(format!("It overlaps another absence of {person}."));
            } else if self.substitute.as_ref() == Some(&other.user) {
                warnings.push(format!(
                    "The substitute, {absent}, is away in that time too."
                ));
            } else if other.substitute.as_ref() == Some(&self.user) {
                warnings.push(format!("{person} stands in for {absent} in that time."));
            }
        }

        if let Some(key) = &self.substitute
            && let Some(substitute) = office.users.get(key)
            && !substitute.is_enabled_as(Role::Clerk)
        {
            warnings.push(format!(
                "The substitute, {}, is disabled or is not a clerk.",
                name(key)
            ));
        }
        warnings.sort();
        warnings.dedup();
        warnings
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

impl Office {
    /// Returns whether `now` is within a person's working hours, and within none of their absences.
    pub fn is_at_work(&self, key: &Key, absences: &[Absence], now: Timestamp) -> bool {
        let Some(user) = self.users.get(key) else {
            return false;
        };
        let is_absent = absences
            .iter()
            .any(|absence| absence.user == *key && absence.is_current(self, now));
        !is_absent && self.time_of_user(user).next_opening(now) == Some(now)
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

/// Returns all who stand in for `person`, which is the reverse of [`covered_by`]. `current` must be
/// the absences that have begun and not ended.
pub fn substitutes_of<'a>(person: &'a Key, current: &'a [Absence]) -> Vec<&'a Key> {
    let mut found = vec![person];
    let mut next = 0;
    while let Some(&absent) = found.get(next) {
        for absence in current.iter().filter(|absence| absence.user == *absent) {
            if let Some(substitute) = &absence.substitute
                && !found.contains(&substitute)
            {
                found.push(substitute);
            }
        }
        next += 1;
    }
    found.split_off(1)
}
