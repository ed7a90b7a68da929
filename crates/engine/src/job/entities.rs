//! Keeps what a run did in one entity from the callers of another.
//!
//! A job belongs to one entity, but its runs may have worked in others: with `each_entity`, or before it was moved.

use dueline_domain::{
    Key,
    alert::{Alert, Cause},
    job::{Job, Run},
    office::Collection,
};
use dueline_store::job::run_entities;

use crate::{Context, Result};

impl Context<'_> {
    /// Stores the entities that a run is about to work through. Those of an earlier attempt are kept.
    pub(super) fn note_entities(&mut self, run: &Run, entities: &[Key]) -> Result<()> {
        let mut all = run_entities::get(&mut self.tx, run.id)?.unwrap_or_default();
        all.extend_from_slice(entities);
        all.sort();
        all.dedup();
        run_entities::set(&mut self.tx, run.id, &all)
    }

    /// For a run whose entities were not stored, returns its last one and those that the job would work through now.
    fn entities_of(&mut self, job: &Job, run: &Run) -> Result<Vec<Key>> {
        let Some(last) = &run.entity else {
            return Ok(Vec::new());
        };
        if let Some(stored) = run_entities::get(&mut self.tx, run.id)? {
            return Ok(stored);
        }
        let mut entities = if job.each_entity {
            job.entities(self.office)
        } else {
            Vec::new()
        };
        if !entities.contains(last) {
            entities.push(last.clone());
        }
        Ok(entities)
    }

    /// A run has one log for all its entities, so its reader must have them all.
    pub(super) fn sees_all_of(&mut self, job: &Job, run: &Run) -> Result<bool> {
        let entities = self.entities_of(job, run)?;
        Ok(entities.iter().all(|entity| self.entities.contains(entity)))
    }

    /// Returns whether a run is from before its job was moved here, and worked in none of the caller's entities.
    pub(super) fn is_foreign(&mut self, job: &Job, run: &Run) -> Result<bool> {
        if job.each_entity
            || run
                .entity
                .as_ref()
                .is_none_or(|last| self.entities.contains(last))
        {
            return Ok(false);
        }
        let entities = self.entities_of(job, run)?;
        Ok(!entities.iter().any(|entity| self.entities.contains(entity)))
    }

    /// Returns the run without what it says of entities that are not the caller's.
    pub(super) fn visible_part(&mut self, job: &Job, run: Run) -> Result<Run> {
        let entities = self.entities_of(job, &run)?;
        Ok(as_seen_from(self.entities, run, &entities))
    }

    /// Tells the triggers and a person that a run has failed.
    pub(super) fn report_failure(&mut self, job: &Job, run: &Run) -> Result<()> {
        let entities = self.entities_of(job, run)?;
        let home = job.entity(self.office);
        let title = format!(
            "The job {} failed",
            self.office.name_of(Collection::Jobs, &run.job)
        );
        let told_in = |entity: &Key| {
            let seen = as_seen_from(std::slice::from_ref(entity), run.clone(), &entities);
            let text = format!(
                "Run {}: {}",
                run.id,
                seen.error.as_deref().unwrap_or_default()
            );
            (
                seen,
                Alert::new(Cause::JobFailed(run.job.clone()), &title, text).in_entity(entity),
            )
        };

        let (seen, alert) = told_in(home);
        self.job_failed(home, &seen, &alert);

        // Reading the log and running the job again take all of its entities.
        let mut needed = entities.clone();
        needed.push(home.clone());
        if !self.office.has_person_for_all(&needed) {
            return self.raise(&alert);
        }
        let errors = errors_by_entity(run, &entities);
        let (_, alert) = told_in(
            errors
                .iter()
                .find_map(|(entity, _)| *entity)
                .unwrap_or(home),
        );
        self.raise(&Alert {
            needs_entities: needed,
            ..alert
        })
    }
}

fn as_seen_from(visible: &[Key], run: Run, entities: &[Key]) -> Run {
    if entities.iter().all(|entity| visible.contains(entity)) {
        return run;
    }
    let errors = errors_by_entity(&run, entities);
    let own = errors
        .iter()
        .filter(|(entity, _)| entity.is_some_and(|entity| visible.contains(entity)));
    let mut lines: Vec<_> = own.map(|(_, line)| *line).collect();
    if lines.len() < errors.len() {
        lines.push("It failed in another entity.");
    }
    let error = (!lines.is_empty()).then(|| lines.join("\n"));
    let entity = run.entity.clone().filter(|entity| visible.contains(entity));
    Run {
        entity,
        error,
        ..run
    }
}

/// Pairs each line of a run's error with its entity. A run through several starts each one's error with its key, and
/// indents the lines that follow.
fn errors_by_entity<'a>(run: &'a Run, entities: &'a [Key]) -> Vec<(Option<&'a Key>, &'a str)> {
    let mut current = entities.first().filter(|_| entities.len() == 1);
    let mut lines = Vec::new();
    for line in run.error.as_deref().unwrap_or_default().lines() {
        let prefix = line.split_once(": ").map(|(prefix, _)| prefix);
        current = entities
            .iter()
            .find(|entity| Some(entity.as_str()) == prefix)
            .or(current);
        lines.push((current, line));
    }
    lines
}
