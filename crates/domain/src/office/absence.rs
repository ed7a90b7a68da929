use dueline_calendar::{Moment, Period};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Office;
use crate::{Id, Key, Problems, Refusal};

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewAbsence {
    /// The caller, unless given.
    pub user: Option<Key>,
    pub from: Moment,
    /// A date counts as a whole day away.
    pub until: Moment,
    /// Who sees and may take the items that stay with the absent person.
    pub substitute: Option<Key>,
}

/// Days or hours in which a person is away.
#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct Absence {
    pub id: Id,
    pub user: Key,
    pub from: Moment,
    pub until: Moment,
    pub substitute: Option<Key>,
}

impl Absence {
    /// Dates are read in the zone of the person's home.
    pub fn period(&self, office: &Office) -> Period {
        let home = office
            .users
            .get(&self.user)
            .and_then(|user| user.entities.first());
        let zone = home.map_or(&office.organisation.time_zone, |home| {
            &office.time_of_entity(home).zone
        });
        Period {
            start: self.from.start(zone),
            end: self.until.end(zone),
        }
    }

    pub fn is_current(&self, office: &Office, now: Timestamp) -> bool {
        let Period { start, end } = self.period(office);
        (start..end).contains(&now)
    }

    pub fn check(&self, office: &Office) -> Result<(), Refusal> {
        let mut problems = Problems::default();
        if !self.period(office).length().is_positive() {
            problems.add("until", "must come after from");
        }
        let entities = office
            .users
            .get(&self.user)
            .map_or(&[][..], |user| &user.entities);
        match &self.substitute {
            Some(key) if *key == self.user => {
                problems.add("substitute", "nobody can stand in for themselves")
            }
            Some(key) if !office.users.contains_key(key) => {
                problems.add("substitute", format!("unknown user \"{key}\""))
            }
            Some(key) if !office.is_clerk(key) || !office.users[key].works_for_any(entities) => {
                problems.add(
                    "substitute",
                    format!("{key} is no clerk of any entity of {}", self.user),
                )
            }
            _ => {}
        }
        problems.finish()
    }
}

/// Those for whom a person stands in now: who named them, and who named one of those while these are away too.
/// `naming` answers the absences that name someone as the substitute.
pub fn covered_by<E>(
    person: &Key,
    office: &Office,
    now: Timestamp,
    mut naming: impl FnMut(&Key) -> Result<Vec<Absence>, E>,
) -> Result<Vec<Key>, E> {
    let (mut chain, mut asked) = (vec![person.clone()], 0);
    while let Some(substitute) = chain.get(asked) {
        for absence in naming(substitute)? {
            if absence.is_current(office, now) && !chain.contains(&absence.user) {
                chain.push(absence.user);
            }
        }
        asked += 1;
    }
    Ok(chain.split_off(1))
}
