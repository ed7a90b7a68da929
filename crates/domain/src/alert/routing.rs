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
    /// The person that it is assigned to, where not everyone in the entity could act on it.
    pub assignee: Option<Key>,
}

impl Alert {
    /// Returns `None` if nobody could act on the alert. `usual` is the entity for causes that belong to none.
    pub fn route(&self, office: &Office, usual: &Key) -> Option<Route> {
        let route_in = |entity: &Key| {
            route_in(
                office,
                entity,
                self.cause.needs_admin(),
                &self.needs_entities,
            )
        };
        match &self.entity {
            Some(entity) => route_in(entity),
            None => self
                .preferred_entity
                .iter()
                .chain([usual])
                .chain(office.entities.keys())
                .find_map(route_in),
        }
    }
}

impl Route {
    /// The route of an alert that nobody can act on now. Any admin who is given the entity later will find it.
    pub fn to_admins_of(entity: &Key) -> Self {
        Self {
            entity: entity.clone(),
            for_admins: true,
            team: None,
            assignee: None,
        }
    }
}

/// Tries the entity's clerks in the team for alerts, then all its clerks, and then its admins. The person must also work
/// for each of `others`.
pub(super) fn route_in(
    office: &Office,
    entity: &Key,
    needs_admin: bool,
    others: &[Key],
) -> Option<Route> {
    let groups = [
        (Role::Clerk, office.alerts.team.as_ref()),
        (Role::Clerk, None),
        (Role::Admin, None),
    ];
    groups
        .into_iter()
        .filter(|(role, _)| *role == Role::Admin || !needs_admin)
        .find_map(|(role, team)| {
            let is_member = |user: &User| {
                user.is_enabled_as(role)
                    && user.entities.contains(entity)
                    && team.is_none_or(|team| user.team.as_ref() == Some(team))
            };
            let can_act = |user: &User| others.iter().all(|other| user.entities.contains(other));
            let members = || office.users.iter().filter(|(_, user)| is_member(user));

            let (person, _) = members().find(|(_, user)| can_act(user))?;
            let all_can_act = members().all(|(_, user)| can_act(user));
            Some(Route {
                entity: entity.clone(),
                for_admins: role == Role::Admin,
                team: team.cloned(),
                assignee: (!all_can_act).then(|| person.clone()),
            })
        })
}

impl Office {
    /// Returns whether some clerk or admin works for all of these entities, and so could take an alert about them.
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
