//! Points out the settings under which an alert would not reach the people that it is meant for.

use super::routing::route_in;
use crate::{
    Key,
    office::{Collection, Office, Role, User},
    worklist::kinds,
};

impl Office {
    /// Returns a sentence for each gap. Jobs are named only if they belong to one of `entities`, which are the reader's.
    pub fn alert_warnings(&self, entities: &[Key]) -> Vec<String> {
        let mut warnings = Vec::new();
        if !self.is_interactive(&kinds::ALERT) {
            warnings.push(
                "Alerts are on nobody's list, because their kind is not interactive.".to_owned(),
            );
        }
        warnings.extend(
            self.entities
                .keys()
                .filter_map(|entity| self.entity_warning(entity)),
        );
        warnings.extend(self.job_warnings(entities));
        warnings.extend(self.trigger_warnings());
        warnings
    }

    fn entity_warning(&self, entity: &Key) -> Option<String> {
        let name = self.name_of(Collection::Entities, entity);
        let Some(route) = route_in(self, entity, false, &[]) else {
            return Some(format!(
                "Alerts in {name} reach nobody, because it has no enabled clerk or admin."
            ));
        };
        let team = self.alerts.team.as_ref().filter(|_| route.team.is_none())?;
        let team = self.name_of(Collection::Teams, team);
        let others = if route.for_admins {
            "admins"
        } else {
            "other clerks"
        };
        Some(format!(
            "The team {team} has no enabled clerk in {name}, so alerts there go to its {others}."
        ))
    }

    fn job_warnings(&self, entities: &[Key]) -> Vec<String> {
        let mut warnings = Vec::new();
        for (key, job) in self
            .jobs
            .iter()
            .filter(|(_, job)| entities.contains(job.entity(self)))
        {
            let mut needed = job.entities(self);
            needed.push(job.entity(self).clone());
            if job.each_entity && !self.has_person_for_all(&needed) {
                let name = self.name_of(Collection::Jobs, key);
                warnings.push(format!(
                    "Nobody can look into a failure of the job {name}, because no enabled clerk or admin works for all \
                     of its entities."
                ));
            }
        }
        warnings
    }

    /// A trigger's requests are private to the entity of their event, so each entity needs a worker of its own.
    fn trigger_warnings(&self) -> Vec<String> {
        let has_worker = |entity: &Key| {
            let is_worker =
                |user: &User| user.is_enabled_as(Role::Service) && user.entities.contains(entity);
            self.users.values().any(is_worker)
        };
        let unserved: Vec<_> = self
            .entities
            .keys()
            .filter(|entity| !has_worker(entity))
            .collect();

        let mut warnings = Vec::new();
        for (key, trigger) in &self.triggers {
            let Some(queue) = &trigger.queue else {
                continue;
            };
            if self
                .queues
                .get(queue)
                .is_none_or(|queue| queue.processor.is_some())
            {
                continue;
            }
            for entity in unserved
                .iter()
                .filter(|entity| trigger.entity.as_ref().is_none_or(|own| own == **entity))
            {
                let trigger = self.name_of(Collection::Triggers, key);
                let entity = self.name_of(Collection::Entities, entity);
                warnings.push(format!(
                    "Nobody can take the requests that the trigger {trigger} makes in {entity}, because it has no \
                     enabled service or admin."
                ));
            }
        }
        warnings
    }
}
