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
    pub roles: BTreeSet<Role>,
    /// The first is their home, which gives their zone, calendar and hours.
    pub entities: Vec<Key>,
    pub team: Option<Key>,
    /// The actions that they may do.
    #[serde(default)]
    pub actions: Selection,
    pub hours: Option<Arc<Hours>>,
    /// The share of their time that work may be dealt into. 100, unless given.
    #[serde(default = "hundred")]
    pub plannable_percent: u8,
    /// What they may sign.
    pub release: Option<Authority>,
    #[serde(default = "yes")]
    pub enabled: bool,
}

fn hundred() -> u8 {
    100
}

impl User {
    pub fn new(role: Role, entities: Vec<Key>) -> Self {
        Self {
            name: None,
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

    pub fn has(&self, role: Role) -> bool {
        self.roles.contains(&role) || (role == Role::Service && self.roles.contains(&Role::Admin))
    }

    pub fn works_for_any(&self, entities: &[Key]) -> bool {
        self.entities.iter().any(|entity| entities.contains(entity))
    }

    pub fn is_enabled_as(&self, role: Role) -> bool {
        self.enabled && self.has(role)
    }
}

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
    Clerk,
    Lead,
    Service,
    Auditor,
    Admin,
}
