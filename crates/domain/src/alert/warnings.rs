//! Points out settings under which an alert would not reach the people that it is meant for.

use super::routing::route_in;
use crate::{
    Key,
    office::{Collection, Office, Role, User},
    worklist::kinds,
};

impl Office {
    /// Returns a sentence for each gap. A job is named only if it belongs to one of `entities`,
    /// which are the reader's.
    pub fn alert_warnings(&self, entities: &[Key]) -> Vec<String> {
        let mut warnings = Vec::new();
        if !self.is_interactive(&kinds::ALERT) {
            warnings.push(
                "Alerts are on nobody's list, because their kind is not interactive.".to_owned(),
            );
        }
        for entity in self.entities.keys() {
            warnings.extend(self.entity_warning(entity));
        }
        warnings.extend(self.job_warnings(entities));
        warnings.extend(self.trigger_warnings());
        warnings
    }

    /// Warns if an entity's alerts reach nobody, or don't reach the team for alerts.
    fn entity_warning(&self, entity: &Key) -> Option<String> {
        let name = self.name_of(Collection::Entities, entity);
        let Some(route) = route_in(self, entity, false, &[]) else {
            return Some(format!(
                "Alerts in {name} reach nobody, because it has no enabled clerk or admin."
            ));
        };
        if route.team.is_some() {
            return None;
        }

        let team = self.alerts.team.as_ref()?;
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

    /// Warns of each job that works through more entities than any one person has.
    fn job_warnings(&self, entities: &[Key]) -> Vec<String> {
        let mut warnings = Vec::new();
        for (key, job) in &self.jobs {
            if !job.each_entity || !entities.contains(job.entity(self)) {
                continue;
            }
            if !self.has_person_for_all(&job.entities_to_investigate(self)) {
                let name = self.name_of(Collection::Jobs, key);
                warnings.push(format!(
                    "Nobody can look into a failure of the job {name}, because no enabled clerk \
                     or admin works for all of its entities."
                ));
            }
        }
        warnings
    }

    /// Warns of requests that no worker could take. A trigger's requests are private to the entity
    /// of their event, so each entity needs a worker of its own, unless the queue has a processor.
    fn trigger_warnings(&self) -> Vec<String> {
        let without_worker: Vec<_> = self
            .entities
            .keys()
            .filter(|entity| !self.has_worker_in(entity))
            .collect();

        let mut warnings = Vec::new();
        for (key, trigger) in &self.triggers {
            let queue = trigger.queue.as_ref().and_then(|key| self.queues.get(key));
            let needs_workers = queue.is_some_and(|queue| queue.processor.is_none());
            if !needs_workers {
                continue;
            }

            for &entity in &without_worker {
                if trigger.entity.as_ref().is_some_and(|only| only != entity) {
                    continue;
                }
                let trigger = self.name_of(Collection::Triggers, key);
                let entity = self.name_of(Collection::Entities, entity);
                warnings.push(format!(
                    "Nobody can take the requests that the trigger {trigger} makes in {entity}, \
                     because it has no enabled service or admin."
                ));
            }
        }
        warnings
    }

    fn has_worker_in(&self, entity: &Key) -> bool {
        let is_worker =
            |user: &User| user.is_enabled_as(Role::Service) && user.entities.contains(entity);
        self.users.values().any(is_worker)
    }
}
