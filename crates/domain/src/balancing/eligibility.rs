//! Who may do what. Claiming, assigning and balancing all ask here.

use super::Lane;
use crate::{
    Key,
    office::{Office, Role, User},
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
}

impl Exclusion {
    pub fn about(&self, user: &str) -> String {
        format!("{user} {self}")
    }
}

pub fn eligible(office: &Office, user: &Key, lane: &Lane) -> Result<(), Exclusion> {
    lane.admits(office.users.get(user).ok_or(Exclusion::Unknown)?)
}

impl Lane {
    pub fn admits(&self, user: &User) -> Result<(), Exclusion> {
        if !user.enabled {
            return Err(Exclusion::Disabled);
        }
        if !user.entities.contains(&self.entity) {
            return Err(Exclusion::Entity(self.entity.clone()));
        }
        if !user.has(Role::Clerk) {
            return Err(Exclusion::Role(Role::Clerk));
        }
        if let Some(action) = self.action.as_ref().filter(|action| !user.actions.includes(action)) {
            return Err(Exclusion::Action(action.clone()));
        }
        match &self.team {
            Some(team) if user.team.as_ref() != Some(team) => Err(Exclusion::Team(team.clone())),
            _ => Ok(()),
        }
    }
}
