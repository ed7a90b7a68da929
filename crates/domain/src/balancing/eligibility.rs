//! Who may do what. Claiming, signing, assigning and balancing all ask here.

use super::{Lane, Need};
use crate::{
    Amount, Currency, Key, Refusal,
    office::{Level, Office, Role, User},
    release::Slot,
};

/// Why a person may not do an item.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Exclusion {
    #[error("is not a user")]
    Unknown,
    #[error("is disabled")]
    Disabled,
    #[error("does not have the role {0}")]
    Role(Role),
    #[error("does not work for the entity {0}")]
    Entity(Key),
    #[error("is not allowed the action {0}")]
    Action(Key),
    #[error("is not in the team {0}")]
    Team(Key),
    #[error("made or corrected this work")]
    Maker,
    #[error("has already signed this release")]
    Signed,
    #[error("does not have the signing level {0}")]
    Level(Level),
    #[error("may sign only up to {0} {1}")]
    Limit(Amount, Currency),
    #[error("can't sign it while there is no rate for {0}")]
    Rate(Currency),
}

impl Exclusion {
    pub fn about(&self, user: &str) -> String {
        format!("{user} {self}")
    }

    pub fn forbids(&self, user: &str) -> Refusal {
        Refusal::forbidden("not-eligible", self.about(user))
    }
}

/// The balancer asks the two halves apart, so that it can keep the lane's answer.
pub fn eligible(office: &Office, user: &Key, lane: &Lane, slot: Option<&Slot>) -> Result<(), Exclusion> {
    slot.map_or(Ok(()), |slot| slot.admits(user))?;
    lane.admits(office.users.get(user).ok_or(Exclusion::Unknown)?, office)
}

impl Lane {
    pub fn admits(&self, user: &User, office: &Office) -> Result<(), Exclusion> {
        if !user.enabled {
            return Err(Exclusion::Disabled);
        }
        if !user.entities.contains(&self.entity) {
            return Err(Exclusion::Entity(self.entity.clone()));
        }
        if !user.has(self.role()) {
            return Err(Exclusion::Role(self.role()));
        }
        if let Some(action) = self.action.as_ref().filter(|action| !user.actions.includes(action)) {
            return Err(Exclusion::Action(action.clone()));
        }
        if let Some(team) = self.team.as_ref().filter(|team| user.team.as_ref() != Some(team)) {
            return Err(Exclusion::Team(team.clone()));
        }
        match self.need {
            Need::Nothing | Need::Colleague | Need::Admin => Ok(()),
            Need::Rate(currency) => Err(Exclusion::Rate(currency)),
            Need::Authority { level, limit } => self.admits_authority(user, level, limit, office),
        }
    }

    fn admits_authority(
        &self,
        user: &User,
        level: Level,
        limit: Option<Amount>,
        office: &Office,
    ) -> Result<(), Exclusion> {
        let (action, organisation) = (self.action.as_ref(), &office.organisation);
        if !user.level_for(action).is_some_and(|own| own.reaches(level)) {
            return Err(Exclusion::Level(level));
        }
        match user.limit_for(action, organisation) {
            Some(own) if limit.is_none_or(|limit| organisation.base_limit(own) < limit) => {
                Err(Exclusion::Limit(own.0, own.1))
            }
            _ => Ok(()),
        }
    }

    /// What the office lacks, given that the lane admits nobody.
    pub fn unmet(&self) -> String {
        let team = self.team.as_ref().map(|team| format!(" in the team {team}")).unwrap_or_default();
        match (self.need, &self.action) {
            (Need::Rate(currency), _) => format!("the release waits for a rate for {currency}"),
            (Need::Authority { level, .. }, Some(action)) => {
                format!("no enabled clerk of {}{team} may sign this much of {action} at level {level}", self.entity)
            }
            (_, Some(action)) => format!("no enabled clerk of {}{team} is allowed the action {action}", self.entity),
            (_, None) => format!("{} has no enabled {}{team}", self.entity, self.role()),
        }
    }
}
