//! Decides who may do an item. Claiming, signing, assigning and balancing all use these checks.

use super::{Lane, SignatureNeed};
use crate::{
    Amount, Currency, Key, Refusal,
    office::{Collection, Level, Office, Role, User},
    release::Slot,
};

/// Why a person may not do an item. Each message follows the person's name to make a sentence.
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
    /// Returns the reason as a sentence about `user`, such as "ann is disabled".
    pub fn about(&self, user: &str) -> String {
        format!("{user} {self}")
    }

    /// Returns the refusal for `user`'s attempt to take or sign the item.
    pub fn forbids(&self, user: &str) -> Refusal {
        let refusal = Refusal::forbidden("not-eligible", self.about(user));
        self.add_mentions(refusal, user)
    }

    /// Returns the refusal of a `field` of the input that names `user` for the item.
    pub fn invalidates(&self, field: &str, user: &str) -> Refusal {
        let refusal = Refusal::invalid(field, self.about(user)).coded("not-eligible");
        self.add_mentions(refusal, user)
    }

    fn add_mentions(&self, refusal: Refusal, user: &str) -> Refusal {
        let refusal = refusal.mentioning(Collection::Users, user);
        match self {
            Self::Entity(key) => refusal.mentioning(Collection::Entities, key),
            Self::Action(key) => refusal.mentioning(Collection::Actions, key),
            Self::Team(key) => refusal.mentioning(Collection::Teams, key),
            _ => refusal,
        }
    }
}

/// Checks that a user may do an item of this lane and, if it is a signature, fill its `slot`.
///
/// The balancer calls [`Slot::admits`] and [`Lane::admits`] separately, so that it can cache the
/// result for the lane.
pub fn eligible(
    office: &Office,
    user: &Key,
    lane: &Lane,
    slot: Option<&Slot>,
) -> Result<(), Exclusion> {
    if let Some(slot) = slot {
        slot.admits(user)?;
    }
    let settings = office.users.get(user).ok_or(Exclusion::Unknown)?;
    lane.admits(settings, office)
}

impl Lane {
    /// Checks that a user may do this lane's items, and returns the first reason why not.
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
        if let Some(action) = &self.action
            && !user.actions.includes(action)
        {
            return Err(Exclusion::Action(action.clone()));
        }
        if let Some(team) = &self.team
            && user.team.as_ref() != Some(team)
        {
            return Err(Exclusion::Team(team.clone()));
        }

        match self.need {
            SignatureNeed::Nothing | SignatureNeed::Colleague | SignatureNeed::Admin => Ok(()),
            SignatureNeed::Rate(currency) => Err(Exclusion::Rate(currency)),
            SignatureNeed::Authority { level, limit } => {
                let is_enough = |own_limit| limit.is_some_and(|needed| own_limit >= needed);
                self.admits_authority(user, level, is_enough, office)
            }
            SignatureNeed::Band { level, above } => {
                self.admits_authority(user, level, |own_limit| own_limit > above, office)
            }
        }
    }

    /// Checks a user's signing level, and their limit if they have one. `is_enough` is given that in
    /// the organisation's currency.
    fn admits_authority(
        &self,
        user: &User,
        needed_level: Level,
        is_enough: impl Fn(Amount) -> bool,
        office: &Office,
    ) -> Result<(), Exclusion> {
        let action = self.action.as_ref();
        let has_level = user
            .level_for(action)
            .is_some_and(|level| level.reaches(needed_level));
        if !has_level {
            return Err(Exclusion::Level(needed_level));
        }

        let organisation = &office.organisation;
        let Some((limit, currency)) = user.limit_for(action, organisation) else {
            return Ok(());
        };
        if is_enough(organisation.base_limit((limit, currency))) {
            Ok(())
        } else {
            Err(Exclusion::Limit(limit, currency))
        }
    }

    /// Says in words what the office lacks, given that this lane admits nobody. It calls records by
    /// their keys.
    pub fn unmet(&self) -> String {
        self.unmet_in_terms_of(|_, key| key.to_string())
    }

    /// Does what [`Self::unmet`] does, and calls each record what `name` returns for it.
    pub fn unmet_in_terms_of(&self, name: impl Fn(Collection, &Key) -> String) -> String {
        let entity = name(Collection::Entities, &self.entity);
        let action = self
            .action
            .as_ref()
            .map(|key| name(Collection::Actions, key));
        let in_team = match &self.team {
            Some(team) => format!(" in the team {}", name(Collection::Teams, team)),
            None => String::new(),
        };

        match (self.need, action) {
            (SignatureNeed::Rate(currency), _) => {
                format!("the release waits for a rate for {currency}")
            }
            (
                SignatureNeed::Authority { level, .. } | SignatureNeed::Band { level, .. },
                Some(action),
            ) => format!(
                "no enabled clerk of {entity}{in_team} may sign this much of {action} \
                 at level {level}"
            ),
            (_, Some(action)) => {
                format!("no enabled clerk of {entity}{in_team} is allowed the action {action}")
            }
            (_, None) => format!("{entity} has no enabled {}{in_team}", self.role()),
        }
    }
}
