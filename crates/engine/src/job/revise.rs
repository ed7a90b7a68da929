//! Keeps the jobs' agendas in step with the settings.

use std::collections::{HashMap, HashSet};

use dueline_domain::{
    Key, Refusal,
    alert::Cause,
    job::Agenda,
    office::{Collection, Difference, Effect, Office},
};
use dueline_store::job::agendas;

use crate::{Context, Result, runtime::Wake};

/// The jobs that a change of the settings affects.
#[derive(Default)]
struct Affected<'a> {
    /// Whether a time zone or a calendar may have changed, which can move the slots of any job.
    all: bool,
    /// The jobs that were added or changed.
    edited: HashSet<&'a Key>,
    removed: Vec<&'a Key>,
}

impl<'a> Affected<'a> {
    fn by(differences: &'a [Difference]) -> Self {
        let mut affected = Self::default();
        for difference in differences {
            match difference.address.collection {
                Collection::Jobs => {
                    let key = difference.address.key.as_ref();
                    match difference.effect {
                        Effect::Added | Effect::Changed => affected.edited.extend(key),
                        Effect::Removed => affected.removed.extend(key),
                    }
                }
                Collection::Organisation | Collection::Calendars | Collection::Entities => {
                    affected.all = true;
                }
                Collection::Balancing
                | Collection::Teams
                | Collection::Actions
                | Collection::Slas
                | Collection::Customers
                | Collection::Kinds
                | Collection::Users
                | Collection::Alerts
                | Collection::Queues
                | Collection::Requestors
                | Collection::Managers
                | Collection::Triggers
                | Collection::Mailboxes => {}
            }
        }
        affected
    }

    fn is_empty(&self) -> bool {
        !self.all && self.edited.is_empty() && self.removed.is_empty()
    }
}

/// Applies a change of the settings to the agendas, or refuses it. `office` holds the new settings.
/// No other transaction may run beside this one.
pub(crate) fn revise(cx: &mut Context, office: &Office, differences: &[Difference]) -> Result<()> {
    let affected = Affected::by(differences);
    if affected.is_empty() {
        return Ok(());
    }
    let stored: HashMap<Key, Agenda> = agendas::all(&mut cx.tx, cx.org)?.into_iter().collect();

    for &key in &affected.removed {
        remove(cx, key, stored.get(key))?;
    }

    let mut changed = Vec::new();
    for (key, job) in &office.jobs {
        let is_edited = affected.edited.contains(key);
        if !is_edited && !affected.all {
            continue;
        }

        let mut agenda = stored.get(key).cloned().unwrap_or_default();
        if is_edited {
            agenda.edited = true;
            agenda.stopped = false;
        }
        agenda.follow(job, &job.recurrence(office)?, cx.now);
        if stored.get(key) != Some(&agenda) {
            changed.push((key, agenda));
        }
    }

    cx.wakes.insert(Wake::Scheduler);
    let changed = changed.iter().map(|(key, agenda)| (*key, agenda));
    agendas::put(&mut cx.tx, cx.org, changed)
}

/// Removes what is stored for a job, unless it has an unfinished run.
fn remove(cx: &mut Context, key: &Key, agenda: Option<&Agenda>) -> Result<()> {
    if agenda.is_some_and(|agenda| agenda.current_run.is_some()) {
        let refusal = Refusal::invalid(format!("jobs.{key}"), "is running; cancel its run first");
        return Err(refusal.in_conflict("running").into());
    }
    agendas::remove(&mut cx.tx, cx.org, key)?;
    cx.clear([
        Cause::JobFailed(key.clone()),
        Cause::SlotsMissed(key.clone()),
    ])
}
