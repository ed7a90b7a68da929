//! Gives each slot of a job one run or one recorded skip, even if the clock has been ahead and has
//! been set back.
//!
//! A run that began early stays the run of its slot. A skip of slots that have yet to come is
//! withdrawn.

use std::collections::BTreeSet;

use dueline_calendar::Recurrence;
use dueline_domain::{
    Id, Key,
    alert::{Alert, Cause},
    job::{Agenda, Job, Missed, Run, RunState},
    office::Collection,
};
use dueline_store::job::{agendas, runs};
use jiff::{SignedDuration, Timestamp};

use crate::{Context, Result};

/// The clocks of two nodes may differ by this much before the one that is behind plans the other's
/// jobs again.
pub(crate) const CLOCK_TOLERANCE: SignedDuration = SignedDuration::from_secs(2);

/// A job keeps missing its slots once this many of its latest [`RUNS_LOOKED_AT`] are skips. One
/// outage makes one skip, however many slots it covers.
const SKIPS_TO_ALERT: usize = 3;
const RUNS_LOOKED_AT: usize = 6;

/// Records the slots that were missed, and returns a new run for the slot that is due. The agenda
/// must be locked.
pub(super) fn take_slots(
    cx: &mut Context,
    key: &Key,
    job: &Job,
    agenda: &mut Agenda,
) -> Result<Option<Run>> {
    let recurrence = job.recurrence(cx.office)?;
    let taken = taken_slots(cx, key, agenda)?;
    let due = agenda.take_due(job, &recurrence, cx.now);
    agenda.pass_over(&taken, &recurrence);

    if let Some(missed) = due.missed {
        record_skips(cx, key, &recurrence, missed.first, missed.last)?;
        alert_if_missing_often(cx, key, job)?;
    }
    let Some(slot) = due.slot else {
        return Ok(None);
    };
    let run = Run::new(key.clone(), Some(slot), None, cx.now);
    let id = runs::add(&mut cx.tx, cx.org, &run)?;
    Ok(id.map(|id| Run { id, ..run }))
}

fn alert_if_missing_often(cx: &mut Context, key: &Key, job: &Job) -> Result<()> {
    let mut skips = runs::list(&mut cx.tx, cx.org, key, Id::AFTER_LAST, RUNS_LOOKED_AT)?;
    skips.retain(|run| run.state == RunState::Skipped);
    if skips.len() < SKIPS_TO_ALERT {
        return Ok(());
    }

    let slots: i64 = skips.iter().map(|skip| skip.skipped).sum();
    let name = cx.office.name_of(Collection::Jobs, key);
    let title = format!("The job {name} keeps missing its slots");
    let text = format!(
        "{slots} of its latest slots got no run. Its runs may take longer than the time between \
         them, or no node was there in time to start them."
    );
    let alert = Alert::new(Cause::SlotsMissed(key.clone()), title, text);
    cx.raise(&alert.preferring(job.entity(cx.office)))
}

/// Plans again the jobs that were last planned by a clock that was ahead of this one.
pub(crate) fn follow_clock_back(cx: &mut Context) -> Result<()> {
    let mut ahead = agendas::planned_after(&mut cx.tx, cx.org, cx.now + CLOCK_TOLERANCE)?;
    for (key, agenda) in &mut ahead {
        rewind(cx, key, agenda)?;
    }

    let changed = ahead.iter().map(|(key, agenda)| (key, agenda));
    agendas::put(&mut cx.tx, cx.org, changed)
}

fn rewind(cx: &mut Context, key: &Key, agenda: &mut Agenda) -> Result<()> {
    let job = cx.job(key)?;
    let recurrence = job.recurrence(cx.office)?;
    let reopened = runs::remove_skips_past(&mut cx.tx, cx.org, key, cx.now)?;
    agenda.rewind(job, &recurrence, reopened, cx.now);

    let taken = taken_slots(cx, key, agenda)?;
    agenda.pass_over(&taken, &recurrence);

    // A job that is switched off won't come to the reopened slots that have passed, so they are
    // recorded as skipped again.
    if let Some(first) = reopened
        && !agenda.is_on(job)
    {
        record_skips(cx, key, &recurrence, first, cx.now)?;
    }
    Ok(())
}

/// Returns the slots that the agenda has yet to come to, but that already have a run.
fn taken_slots(cx: &mut Context, key: &Key, agenda: &Agenda) -> Result<BTreeSet<Timestamp>> {
    let from = agenda.next_slot.unwrap_or(cx.now);
    runs::slots_from(&mut cx.tx, cx.org, key, from)
}

/// Records a skip for the slots from `from` to `until` that have no run.
fn record_skips(
    cx: &mut Context,
    key: &Key,
    recurrence: &Recurrence,
    from: Timestamp,
    until: Timestamp,
) -> Result<()> {
    let taken = runs::slots_from(&mut cx.tx, cx.org, key, from)?;
    for missed in Missed::between(recurrence, from, until, &taken) {
        runs::add(&mut cx.tx, cx.org, &Run::skip(key.clone(), missed, cx.now))?;
    }
    Ok(())
}
