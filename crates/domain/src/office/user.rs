//! Users and their roles, as the settings describe them. Passwords and tokens are kept elsewhere.

use std::{collections::BTreeSet, sync::Arc};

use dueline_calendar::Hours;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use super::{Authority, records::yes};
use crate::{Key, Selection};

/// A person, or a program that calls the API.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct User {
    pub name: Option<String>,
    /// The address to which their notifications are mailed.
    pub email: Option<String>,
    /// What the identity provider calls them, if that isn't their key.
    pub identity: Option<String>,
    pub roles: BTreeSet<Role>,
    /// The entities that they work for. The first gives their time zone, calendar and hours.
    pub entities: Vec<Key>,
    pub team: Option<Key>,
    /// The actions that they may do.
    #[serde(default)]
    pub actions: Selection,
    /// Their own working hours, in place of those of their first entity.
    pub hours: Option<Arc<Hours>>,
    /// The percentage of their time that the balancer may fill with work. The default is 100.
    #[serde(default = "hundred")]
    pub plannable_percent: u8,
    /// Their right to sign releases. Without it, they sign none.
    pub release: Option<Authority>,
    #[serde(default = "yes")]
    pub enabled: bool,
}

fn hundred() -> u8 {
    100
}

impl User {
    /// Returns an enabled user who has one role, and the defaults otherwise.
    pub fn new(role: Role, entities: Vec<Key>) -> Self {
        Self {
            name: None,
            email: None,
            identity: None,
            roles: [role].into(),
            entities,
            team: None,
            actions: Selection::default(),
            hours: None,
            plannable_percent: hundred(),
            release: None,
            enabled: true,
        }
    }

    /// Returns whether the user has a role. An admin counts as a service too.
    pub fn has(&self, role: Role) -> bool {
        self.roles.contains(&role) || (role == Role::Service && self.roles.contains(&Role::Admin))
    }

    /// Returns the name by which the identity provider knows the user with this key.
    pub fn identity_or<'a>(&'a self, key: &'a Key) -> &'a str {
        self.identity.as_deref().unwrap_or(key)
    }

    pub fn works_for_any(&self, entities: &[Key]) -> bool {
        self.entities.iter().any(|entity| entities.contains(entity))
    }

    /// Returns whether there may be work that the user could do under their `earlier` record, and
    /// can't under this one.
    pub fn may_have_lost_work(&self, earlier: &Self) -> bool {
        let has_other_authority = earlier.enabled && self.release != earlier.release;
        has_other_authority || self.may_have_lost_ordinary_work(earlier)
    }

    /// Returns whether the user may have lost work other than signatures since their `earlier`
    /// record. A change of the signing authority alone doesn't count.
    pub fn may_have_lost_ordinary_work(&self, earlier: &Self) -> bool {
        let has_same_rights = self.enabled
            && self.roles.is_superset(&earlier.roles)
            && earlier
                .entities
                .iter()
                .all(|entity| self.entities.contains(entity))
            && self.team == earlier.team
            && self.actions == earlier.actions;
        earlier.enabled && !has_same_rights
    }

    /// Returns whether the user is enabled and has a role.
    pub fn is_enabled_as(&self, role: Role) -> bool {
        self.enabled && self.has(role)
    }
}

/// A role gives a user a set of rights. A user may have several.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    ToSchema,
    strum::Display,
    strum::EnumString,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Role {
    /// A clerk works on items.
    Clerk,
    /// A lead assigns and oversees the work of their entities.
    Lead,
    /// A service is a host application, which creates items and requests through the API.
    Service,
    /// An auditor reads the history and the settings.
    Auditor,
    /// An admin changes the settings, and also has the rights of a service.
    Admin,
}
