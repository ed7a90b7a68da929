//! Keeps what a run did in one entity from the callers of another.
//!
//! A job belongs to one entity, but its runs may have worked in others: with `each_entity`, or
//! before the job was moved.

use std::slice;

use dueline_domain::{
    Key,
    alert::{Alert, Cause},
    job::{Job, Run},
    office::Collection,
};
use dueline_store::job::run_entities;

use crate::{Context, Result};

impl Context<'_> {
    /// Stores the entities that a run is about to work through, beside those of earlier attempts.
    pub(super) fn note_entities(&mut self, run: &Run, entities: &[Key]) -> Result<()> {
        let mut all = run_entities::get(&mut self.tx, run.id)?.unwrap_or_default();
        all.extend_from_slice(entities);
        all.sort();
        all.dedup();
        run_entities::set(&mut self.tx, run.id, &all)
    }

    /// Returns the entities that a run works through. If they were not stored, it returns the
    /// run's last entity and those that the job would work through now.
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

    /// Returns whether the caller has every entity of a run. A run has one log for all its
    /// entities, so only such a caller may read it.
    pub(super) fn sees_all_of(&mut self, job: &Job, run: &Run) -> Result<bool> {
        let entities = self.entities_of(job, run)?;
        Ok(entities.iter().all(|entity| self.entities.contains(entity)))
    }

    /// Returns whether a run is from before its job was moved here, and worked in none of the
    /// caller's entities.
    pub(super) fn is_foreign(&mut self, job: &Job, run: &Run) -> Result<bool> {
        let Some(last) = &run.entity else {
            return Ok(false);
        };
        if job.each_entity || self.entities.contains(last) {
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

    /// Tells the triggers that a run has failed, and raises the alert.
    pub(super) fn report_failure(&mut self, job: &Job, run: &Run) -> Result<()> {
        let entities = self.entities_of(job, run)?;
        let home = job.entity(self.office);

        let seen_at_home = as_seen_from(slice::from_ref(home), run.clone(), &entities);
        let alert_at_home = self.failure_alert(&seen_at_home, home);
        self.job_failed(home, &seen_at_home, &alert_at_home);

        // To read the log and run the job again, a person needs all of its entities. If nobody has
        // them, the alert stays in the job's own.
        let mut needed = entities.clone();
        needed.push(home.clone());
        if !self.office.has_person_for_all(&needed) {
            return self.raise(&alert_at_home);
        }

        // Otherwise it goes to the first entity that failed, where it can show the error.
        let lines = error_lines(run, &entities);
        let failed_in = lines.iter().find_map(|line| line.entity).unwrap_or(home);
        let seen_there = as_seen_from(slice::from_ref(failed_in), run.clone(), &entities);
        let mut alert = self.failure_alert(&seen_there, failed_in);
        alert.needs_entities = needed;
        self.raise(&alert)
    }

    /// Makes the alert for an entity. `run` must hold only what that entity may see.
    fn failure_alert(&self, run: &Run, entity: &Key) -> Alert {
        let name = self.office.name_of(Collection::Jobs, &run.job);
        let error = run.error.as_deref().unwrap_or_default();
        let title = format!("The job {name} failed");
        let text = format!("Run {}: {error}", run.id);
        Alert {
            run: Some(run.id),
            ..Alert::new(Cause::JobFailed(run.job.clone()), title, text).in_entity(entity)
        }
    }
}

/// Returns the run as a reader with the `visible` entities may see it. `entities` are the run's.
fn as_seen_from(visible: &[Key], run: Run, entities: &[Key]) -> Run {
    if entities.iter().all(|entity| visible.contains(entity)) {
        return run;
    }

    let mut shown = Vec::new();
    let mut hides_a_line = false;
    for line in error_lines(&run, entities) {
        if line.entity.is_some_and(|entity| visible.contains(entity)) {
            shown.push(line.text);
        } else {
            hides_a_line = true;
        }
    }
    if hides_a_line {
        shown.push("It failed in another entity.");
    }

    let error = (!shown.is_empty()).then(|| shown.join("\n"));
    let entity = run.entity.clone().filter(|entity| visible.contains(entity));
    Run {
        entity,
        error,
        ..run
    }
}

/// One line of a run's error.
struct ErrorLine<'a> {
    /// The entity that the line is about, if that can be told.
    entity: Option<&'a Key>,
    text: &'a str,
}

/// Splits a run's error into lines. A run through several entities starts each one's error with
/// `key: `, and indents the lines that follow.
fn error_lines<'a>(run: &'a Run, entities: &'a [Key]) -> Vec<ErrorLine<'a>> {
    let mut entity = match entities {
        [only] => Some(only),
        _ => None,
    };

    let mut lines = Vec::new();
    for text in run.error.as_deref().unwrap_or_default().lines() {
        if let Some((prefix, _)) = text.split_once(": ")
            && let Some(named) = entities.iter().find(|key| key.as_str() == prefix)
        {
            entity = Some(named);
        }
        lines.push(ErrorLine { entity, text });
    }
    lines
}
