use dueline_domain::{
    Id,
    alert::Topic,
    dispatch::{Execution, Remedy},
    office::Role,
    worklist::{Change, Event},
};
use dueline_store::dispatch::{batches, executions, lock};

use super::write::{follow, offer};
use crate::{Context, Error, Result};

/// Retries, cancels, puts off or bypasses an execution. All but cancelling also revives what its failure skipped.
pub fn remedy(cx: &mut Context, id: Id, remedy: &Remedy) -> Result<Execution> {
    let group = super::execution(cx, id)?.group;
    cx.require_or_alerted(&[Role::Service], Topic::DuelineGroup, &group.to_string())?;
    if let Remedy::Bypass(Some(result)) = remedy {
        result.check_as("result")?;
    }
    lock(&mut cx.tx)?;
    let mut execution = super::execution(cx, id)?;
    let had_failed = execution.state.is_failure();
    execution.apply(remedy, cx.actor.user.as_ref(), cx.now)?;
    executions::save(&mut cx.tx, [&execution])?;
    if had_failed && !matches!(remedy, Remedy::Cancel) {
        executions::revive_rest(&mut cx.tx, &execution)?;
    }
    follow(cx, &execution)
        .map_err(|error| if let Error::Refused(refusal) = error { refusal.under("result").into() } else { error })?;
    let (mut group, batch) = (cx.group(group)?, batches::get(&mut cx.tx, [execution.batch])?);
    offer(cx, &mut group, &batch)?;
    let change = Change::new(Event::ExecutionChanged)
        .with("execution", id)
        .with("group", group.id)
        .with("remedy", <&str>::from(remedy));
    cx.record_in(&group.entity, None, &change.with("until", execution.not_before)).map(|()| execution)
}
