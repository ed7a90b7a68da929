//! Keeping the agendas in line with the settings.

use std::collections::HashMap;

use dueline_domain::{
    Refusal,
    alert::Cause,
    job::Agenda,
    office::{Collection, Difference, Effect, Office},
};
use dueline_store::job::agendas;

use crate::{Context, Result, runtime::Wake};

/// Must run alone, with the change that leads to `office`.
pub(crate) fn revise(cx: &mut Context, office: &Office, differences: &[Difference]) -> Result<()> {
    let concerns = |collections: &[Collection]| {
        differences
            .iter()
            .any(|change| collections.contains(&change.address.collection))
    };
    let moves_all = concerns(&[
        Collection::Organisation,
        Collection::Calendars,
        Collection::Entities,
    ]);
    if !moves_all && !concerns(&[Collection::Jobs]) {
        return Ok(());
    }
    let of_jobs = differences
        .iter()
        .filter(|change| change.address.collection == Collection::Jobs);
    let effects: HashMap<_, _> = of_jobs
        .filter_map(|change| Some((change.address.key.as_ref()?, change.effect)))
        .collect();
    let stored: HashMap<_, _> = agendas::all(&mut cx.tx, cx.org)?.into_iter().collect();
    for (key, _) in effects
        .iter()
        .filter(|(_, effect)| **effect == Effect::Removed)
    {
        if stored
            .get(*key)
            .is_some_and(|agenda| agenda.current_run.is_some())
        {
            return Err(Refusal::invalid(
                format!("jobs.{key}"),
                "is running; cancel its run first",
            )
            .in_conflict("running")
            .into());
        }
        agendas::remove(&mut cx.tx, cx.org, key)?;
        cx.clear([Cause::JobFailed((*key).clone())])?;
    }
    let mut changed = Vec::new();
    for (key, job) in office
        .jobs
        .iter()
        .filter(|(key, _)| moves_all || effects.contains_key(key))
    {
        let (mut agenda, recurrence): (Agenda, _) = (
            stored.get(key).cloned().unwrap_or_default(),
            job.recurrence(office)?,
        );
        if effects.contains_key(key) {
            (agenda.edited, agenda.stopped) = (true, false);
        }
        agenda.follow(job, &recurrence, cx.now);
        changed.extend((stored.get(key) != Some(&agenda)).then_some((key, agenda)));
    }
    cx.wakes.insert(Wake::Scheduler);
    agendas::put(
        &mut cx.tx,
        cx.org,
        changed.iter().map(|(key, agenda)| (*key, agenda)),
    )
}
