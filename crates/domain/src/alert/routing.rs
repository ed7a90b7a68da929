//! Finds the people for an alert: those who may open its cause and act on it.

use super::Alert;
use crate::{
    Key,
    office::{Office, Role, User},
    trigger::ItemTemplate,
    worklist::kinds,
};

/// Where an alert's item goes.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Route {
    pub entity: Key,
    /// Whether the item is for admins, not clerks.
    pub for_admins: bool,
    pub team: Option<Key>,
    /// The person that the item is assigned to, if not everyone who would see it could act on it.
    pub assignee: Option<Key>,
}

impl Alert {
    /// Chooses where the alert's item goes. Returns `None` if nobody could act on the alert.
    ///
    /// An alert that belongs to no entity tries its preferred one, then `usual`, then any other.
    pub fn route(&self, office: &Office, usual: &Key) -> Option<Route> {
        let needs_admin = self.cause.needs_admin();
        let try_entity = |entity: &Key| route_in(office, entity, needs_admin, &self.needs_entities);

        if let Some(entity) = &self.entity {
            return try_entity(entity);
        }
        self.preferred_entity
            .iter()
            .chain([usual])
            .chain(office.entities.keys())
            .find_map(try_entity)
    }
}

impl Route {
    /// Returns the route for an alert that nobody can act on now. Any admin who is given the entity
    /// later will find the item.
    pub fn to_admins_of(entity: &Key) -> Self {
        Self {
            entity: entity.clone(),
            for_admins: true,
            team: None,
            assignee: None,
        }
    }
}

/// Finds people in one entity for an alert. It tries the clerks of the team for alerts, then all
/// clerks, and then the admins. A person must also work for each entity in `also_needed`.
pub(super) fn route_in(
    office: &Office,
    entity: &Key,
    needs_admin: bool,
    also_needed: &[Key],
) -> Option<Route> {
    let try_group = |role, team| route_to_group(office, entity, role, team, also_needed);
    if needs_admin {
        return try_group(Role::Admin, None);
    }
    try_group(Role::Clerk, office.alerts.team.as_ref())
        .or_else(|| try_group(Role::Clerk, None))
        .or_else(|| try_group(Role::Admin, None))
}

/// Routes an alert to the people of an entity who have a role, and are in `team` if one is given.
/// If only some of them work for all of `also_needed`, the first of those is named.
fn route_to_group(
    office: &Office,
    entity: &Key,
    role: Role,
    team: Option<&Key>,
    also_needed: &[Key],
) -> Option<Route> {
    let is_member = |user: &User| {
        user.is_enabled_as(role)
            && user.entities.contains(entity)
            && team.is_none_or(|team| user.team.as_ref() == Some(team))
    };
    let can_act = |user: &User| {
        also_needed
            .iter()
            .all(|other| user.entities.contains(other))
    };
    let members = || office.users.iter().filter(|(_, user)| is_member(user));

    let (first_who_can, _) = members().find(|(_, user)| can_act(user))?;
    let all_can_act = members().all(|(_, user)| can_act(user));
    Some(Route {
        entity: entity.clone(),
        for_admins: role == Role::Admin,
        team: team.cloned(),
        assignee: (!all_can_act).then(|| first_who_can.clone()),
    })
}

impl Office {
    /// Returns whether some clerk or admin works for all of these entities, and so could take an
    /// alert about them.
    pub fn has_person_for_all(&self, entities: &[Key]) -> bool {
        entities
            .first()
            .is_some_and(|first| route_in(self, first, false, entities).is_some())
    }

    /// Returns whether the item that a trigger makes in an entity would be on some clerk's list.
    pub fn has_clerk_for(&self, item: &ItemTemplate, entity: &Key) -> bool {
        let may_do = |user: &User| {
            user.is_enabled_as(Role::Clerk)
                && user.entities.contains(entity)
                && (item.team.is_none() || user.team == item.team)
                && item
                    .action
                    .as_ref()
                    .is_none_or(|action| user.actions.includes(action))
        };
        let kind = item.kind.clone().unwrap_or(kinds::GENERATED);
        self.is_interactive(&kind) && self.users.values().any(may_do)
    }
}
