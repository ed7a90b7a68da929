//! One turn of a manager on a node: it records the executions that have ended, and begins the next of each batch.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use dueline_domain::{
    Id, Key,
    dispatch::{Execution, ExecutionState, Manager, OnFailure, Per},
    limits::BULK_ENTRIES,
    queue::{Lease, QueueRef, Report},
    step::Outcome,
    worklist::Data,
};
use dueline_store::{
    dispatch::{batches, executions, groups, lock},
    queue::{counters, deliveries},
};
use jiff::SignedDuration;

use super::write::{follow, settle};
use crate::{
    Context, Error, Result,
    queue::polling::{Assignments, Ticket, WorkerReport},
    runtime::Wake,
    step::Input,
};

const REST: SignedDuration = SignedDuration::from_secs(5);

/// A batch that this node has, and the `seq` after which it goes on.
#[derive(Clone, Copy)]
struct Held {
    lease: Lease,
    batch: Id,
    after: i64,
    depth: i64,
}

/// Answers nothing once the manager is gone.
pub(crate) fn turn(
    cx: &mut Context,
    key: &Key,
    handover: &WorkerReport,
) -> Result<Option<Assignments>> {
    let Some(manager) = cx.office.managers.get(key) else {
        return Ok(None);
    };
    lock(&mut cx.tx)?;
    let (step, mut held) = (
        Some(cx.runnable(&manager.step, manager.max_runtime)?),
        record(cx, manager, handover)?,
    );
    let (now, node, mut begun, mut spent) = (cx.now, cx.node, Vec::new(), Vec::new());
    let (mut lost, wakes_at) = cx.with_locked_queue(&QueueRef::Manager(key.clone()), |desk| {
        let lost = handover.reconcile(desk)?;
        let mut others = None;
        if desk.stock.counts.queued > 0
            && desk.stock.counts.checked_out
                < i64::from(manager.concurrency.get()) + held.len() as i64
        {
            others =
                Some(counters::running_batches(&mut desk.cx.tx)? - desk.stock.counts.checked_out);
        }
        loop {
            let (mut next, mut reports) = (next_of(desk.cx, manager, &held)?, Vec::new());
            for batch in held.drain(..) {
                let mut executions = next.remove(&batch.batch).unwrap_or_default();
                let (is_empty, put_off) = (
                    executions.is_empty(),
                    executions
                        .iter()
                        .position(|next| next.not_before > Some(now)),
                );
                let resumes_at = put_off
                    .and_then(|position| executions.split_off(position)[0].not_before)
                    .unwrap_or(now);
                if is_empty {
                    spent.push(batch.batch);
                    reports.push((batch.lease, Report::Done(None)));
                } else if executions.is_empty() || !handover.takes_more {
                    reports.push((
                        batch.lease,
                        Report::GivenBack(if executions.is_empty() {
                            resumes_at
                        } else {
                            now
                        }),
                    ));
                } else {
                    executions
                        .iter_mut()
                        .for_each(|execution| execution.begin(now));
                    let input = input(key, manager, batch.depth, &mut executions);
                    let ticket = Ticket {
                        lease: batch.lease,
                        executions,
                        per: manager.per,
                        depth: batch.depth,
                    };
                    begun.push((ticket, input));
                }
            }
            desk.report(&Vec::from_iter(
                reports.iter().map(|(lease, report)| (*lease, report)),
            ))?;
            let room = others.filter(|_| handover.takes_more).map_or(0, |others| {
                node.config.max_batches as i64 - others - desk.stock.counts.checked_out
            });
            for leased in desk.check_out(usize::try_from(room).unwrap_or(0), Some(node.id))? {
                let batch =
                    leased.payload.as_str().parse().map_err(|_| {
                        Error::Damaged(format!("request {} names no batch", leased.id))
                    })?;
                held.push(Held {
                    lease: leased.lease,
                    batch,
                    after: i64::MIN,
                    depth: leased.depth,
                });
            }
            if held.is_empty() {
                return Ok((lost, desk.stock.next_wake(now, now + REST)));
            }
        }
    })?;
    executions::save(
        &mut cx.tx,
        begun.iter().flat_map(|(ticket, _)| &ticket.executions),
    )?;
    close(cx, &spent)?;
    if handover.compares {
        let current = current(cx, handover.running.iter().map(|ticket| &**ticket))?;
        lost.extend(
            handover
                .running
                .iter()
                .filter(|ticket| {
                    !ticket
                        .executions
                        .iter()
                        .any(|it| current.contains_key(&it.id))
                })
                .map(|ticket| ticket.lease),
        );
    }
    Ok(Some(Assignments {
        step,
        begun,
        lost,
        wakes_at,
        listens: true,
    }))
}

/// Answers the batches that may go on. What comes under a stale lease changes nothing.
fn record(cx: &mut Context, manager: &Manager, handover: &WorkerReport) -> Result<Vec<Held>> {
    let leases: HashSet<_> = deliveries::get(
        &mut cx.tx,
        handover
            .ended
            .iter()
            .map(|(ticket, _)| ticket.lease.request),
    )?
    .iter()
    .filter_map(|turn| turn.lease())
    .collect();
    let ended: Vec<_> = handover
        .ended
        .iter()
        .filter(|(ticket, _)| leases.contains(&ticket.lease))
        .collect();
    let (mut current, mut changed, mut held) = (
        current(cx, ended.iter().map(|(ticket, _)| &**ticket))?,
        Vec::new(),
        Vec::new(),
    );
    for (ticket, outcome) in ended {
        for (begun, outcome) in ticket
            .executions
            .iter()
            .zip(ticket.per.outcomes(outcome, ticket.executions.len()))
        {
            let Some(mut execution) = current.remove(&begun.id) else {
                continue;
            };
            execution.end(&outcome, cx.now);
            match follow(cx, &execution) {
                Err(Error::Refused(refusal)) => execution.end(
                    &Outcome::Failed(format!("its result was refused: {refusal}")),
                    cx.now,
                ),
                followed => followed?,
            }
            if execution.state.is_failure() && manager.on_failure == OnFailure::Skip {
                executions::skip_rest(&mut cx.tx, &execution)?;
            }
            changed.push(execution);
        }
        let after = |last: &Execution| {
            if *outcome == Outcome::Stopped {
                i64::MIN
            } else {
                last.seq
            }
        };
        held.extend(ticket.executions.last().map(|last| Held {
            lease: ticket.lease,
            batch: last.batch,
            after: after(last),
            depth: ticket.depth,
        }));
    }
    executions::save(&mut cx.tx, &changed).map(|()| held)
}

/// Those of the tickets' executions that are still running in the attempt that was begun.
fn current<'t>(
    cx: &mut Context,
    tickets: impl Iterator<Item = &'t Ticket>,
) -> Result<HashMap<Id, Execution>> {
    let attempts: BTreeMap<_, _> = tickets
        .flat_map(|ticket| &ticket.executions)
        .map(|begun| (begun.id, begun.attempts))
        .collect();
    let stored = executions::get(&mut cx.tx, cx.org, attempts.keys().copied(), false)?.into_iter();
    Ok(stored
        .filter(|it| it.state == ExecutionState::Running && it.attempts == attempts[&it.id])
        .map(|it| (it.id, it))
        .collect())
}

/// What each batch has to run next. At its end it looks back once, for what has been retried meanwhile.
fn next_of(
    cx: &mut Context,
    manager: &Manager,
    held: &[Held],
) -> Result<HashMap<Id, Vec<Execution>>> {
    let (limit, mut next) = (
        if manager.per == Per::Batch {
            BULK_ENTRIES
        } else {
            1
        },
        HashMap::<_, Vec<_>>::new(),
    );
    for looks_back in [false, true] {
        let open = held
            .iter()
            .filter(|held| !next.contains_key(&held.batch))
            .map(|held| (held.batch, if looks_back { i64::MIN } else { held.after }));
        for execution in executions::unfinished(&mut cx.tx, open, limit)? {
            next.entry(execution.batch).or_default().push(execution);
        }
    }
    Ok(next)
}

/// Takes the payloads out of the executions, of which there is at least one.
fn input(key: &Key, manager: &Manager, depth: i64, executions: &mut [Execution]) -> Input {
    let first = &executions[0];
    let mut variables = vec![
        ("MANAGER", key.to_string()),
        ("GROUP", first.group.to_string()),
        ("BATCH", first.batch.to_string()),
        ("ATTEMPT", first.attempts.to_string()),
    ];
    let (entity, name) = (
        first.entity.clone(),
        format!("execution/{}+{}", first.id, executions.len()),
    );
    let payload = match manager.per {
        Per::Batch => Data::of(executions),
        Per::Execution => {
            variables.extend([
                ("EXECUTION", first.id.to_string()),
                ("SEQ", first.seq.to_string()),
            ]);
            variables.extend(
                first
                    .step_transaction
                    .clone()
                    .map(|name| ("STEP_TRANSACTION", name)),
            );
            variables.extend(first.source.iter().flat_map(|source| {
                [
                    ("SOURCE_TYPE", source.r#type.clone()),
                    ("SOURCE_ID", source.id.clone()),
                ]
            }));
            executions[0]
                .payload
                .take()
                .unwrap_or_else(|| Data::of(&()))
        }
    };
    executions
        .iter_mut()
        .for_each(|execution| execution.payload = None);
    Input {
        entity,
        owner: None,
        name,
        payload,
        answer_kind: manager.per.answer_kind(),
        variables,
        depth,
    }
}

/// After batches have come to their end.
fn close(cx: &mut Context, spent: &[Id]) -> Result<()> {
    batches::set_requests(&mut cx.tx, spent.iter().map(|batch| (*batch, None)))?;
    let ids: BTreeSet<_> = batches::get(&mut cx.tx, spent.iter().copied())?
        .iter()
        .map(|batch| batch.group)
        .collect();
    cx.wakes
        .extend((!spent.is_empty()).then_some(Wake::Dispatcher));
    groups::get(&mut cx.tx, cx.org, ids)?
        .iter_mut()
        .try_for_each(|group| settle(cx, group))
}
