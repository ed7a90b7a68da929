//! Writing groups, dispatching them, and finding that they have ended.

use std::collections::BTreeMap;

use dueline_domain::{
    Id, Key, Refusal,
    alert::{Alert, Cause},
    dispatch::{
        Batch, Execution, Group, GroupState, NewBatch, NewGroup, check_batches, follow_ons,
    },
    limits::{BATCH_DEPTH, GROUP_BATCHES},
    office::Role,
    queue::{NewRequest, QueueRef, RequestState},
    worklist::{Change, Data, Event},
};
use dueline_store::{
    dispatch::{batches, executions, groups, lock},
    queue::{deliveries, requests::Origin},
};
use jiff::{SignedDuration, Timestamp};

use super::GroupView;
use crate::{Context, Result};

/// A group that is left undispatched this long raises an alert.
const FORGOTTEN_AFTER: SignedDuration = SignedDuration::from_mins(15);

/// All of it, or none.
pub fn create(cx: &mut Context, new: &NewGroup) -> Result<GroupView> {
    cx.require(&[Role::Service])?;
    let batches = check_batches(&new.batches, cx.office)?;
    let created = cx.once(|cx| {
        Ok(vec![start(
            cx,
            cx.entity,
            &batches,
            new.dispatch,
            cx.actor.user.clone(),
        )?])
    })?;
    super::group(cx, created[0])
}

/// The batches must have been checked.
pub(crate) fn start(
    cx: &mut Context,
    entity: &Key,
    new: &[&NewBatch],
    dispatched: bool,
    created_by: Option<Key>,
) -> Result<Id> {
    lock(&mut cx.tx)?;
    let (state, dispatched_at) = if dispatched {
        (GroupState::Running, Some(cx.now))
    } else {
        (GroupState::Written, None)
    };
    let mut group = Group {
        id: Id(0),
        entity: entity.clone(),
        state,
        created_by: created_by.clone(),
        created_at: cx.now,
        dispatched_at,
        ended_at: None,
        depth: cx.depth,
    };
    group.id = groups::add(&mut cx.tx, cx.org, &group)?;
    add(cx, &mut group, new, None, created_by)?;
    Ok(group.id)
}

/// In a group that has been dispatched, they run at once.
pub fn add_batches(cx: &mut Context, id: Id, new: &NewGroup) -> Result<GroupView> {
    let mut group = locked(cx, id)?;
    let batches = check_batches(&new.batches, cx.office)?;
    cx.once(|cx| add(cx, &mut group, &batches, None, cx.actor.user.clone()).map(|()| Vec::new()))?;
    if new.dispatch {
        dispatch(cx, id)
    } else {
        super::group(cx, id)
    }
}

/// Doing it twice does no harm.
pub fn dispatch(cx: &mut Context, id: Id) -> Result<GroupView> {
    let mut group = locked(cx, id)?;
    if group.state == GroupState::Written {
        group.dispatched_at = Some(cx.now);
        let batches = batches::of_group(&mut cx.tx, id)?;
        offer(cx, &mut group, &batches)?;
        cx.clear([Cause::Undispatched(id)])?;
    }
    super::group(cx, id)
}

/// Removes a group that has not been dispatched.
pub fn discard(cx: &mut Context, id: Id) -> Result<()> {
    let group = locked(cx, id)?;
    if group.state != GroupState::Written {
        return Err(Refusal::conflict(
            "dispatched",
            "the group has been dispatched; cancel its executions",
        )
        .into());
    }
    groups::remove(&mut cx.tx, id)?;
    cx.clear([Cause::Undispatched(id)])?;
    cx.record_in(
        &group.entity,
        None,
        &Change::new(Event::GroupDiscarded).with("group", id),
    )
}

fn locked(cx: &mut Context, id: Id) -> Result<Group> {
    cx.group(id)?;
    cx.require(&[Role::Service])?;
    lock(&mut cx.tx)?;
    cx.group(id)
}

fn add(
    cx: &mut Context,
    group: &mut Group,
    new: &[&NewBatch],
    parent: Option<(Id, i64)>,
    by: Option<Key>,
) -> Result<()> {
    if batches::count(&mut cx.tx, group.id)? + new.len() as i64 > GROUP_BATCHES {
        return Err(
            Refusal::too_large("batches", "would pass the limit of 10,000 in one group").into(),
        );
    }
    let (parent, depth) = parent.unzip();
    let mut store = |new: &&NewBatch| {
        let batch = Batch {
            id: Id(0),
            group: group.id,
            manager: new.manager.clone(),
            parent,
            depth: depth.unwrap_or(0),
            request: None,
        };
        batches::add(&mut cx.tx, &batch).map(|id| Batch { id, ..batch })
    };
    let added = new.iter().map(&mut store).collect::<Result<Vec<_>>>()?;
    executions::add(
        &mut cx.tx,
        cx.org,
        group,
        &Vec::from_iter(added.iter().zip(new.iter().copied())),
        by.as_ref(),
        cx.now,
    )?;
    offer(cx, group, &added)
}

/// Adds the batches that an execution's result names. A refusal has written nothing.
pub(super) fn follow(cx: &mut Context, execution: &Execution) -> Result<()> {
    let Some(new) = follow_ons(execution.result.as_ref()) else {
        return Ok(());
    };
    let depth = batches::get(&mut cx.tx, [execution.batch])?
        .pop()
        .map_or(0, |batch| batch.depth)
        + 1;
    if depth > BATCH_DEPTH {
        return Err(Refusal::invalid(
            "batches",
            format!("would pass the limit of {BATCH_DEPTH} batches that follow from one another"),
        )
        .into());
    }
    let mut group = cx.group(execution.group)?;
    add(
        cx,
        &mut group,
        &check_batches(&new, cx.office)?,
        Some((execution.id, depth)),
        cx.actor.user.clone(),
    )
}

/// Has the managers look at batches of a group, if that has been dispatched.
pub(super) fn offer(cx: &mut Context, group: &mut Group, batches: &[Batch]) -> Result<()> {
    if group.dispatched_at.is_none() {
        return Ok(());
    }
    if group.state != GroupState::Running {
        (group.state, group.ended_at) = (GroupState::Running, None);
        groups::save(&mut cx.tx, group)?;
    }
    let (origin, mut managers) = (
        Origin::own(&group.entity, group.depth),
        BTreeMap::<_, Vec<_>>::new(),
    );
    batches
        .iter()
        .for_each(|batch| managers.entry(&batch.manager).or_default().push(batch));
    for (manager, batches) in managers {
        let (offered, idle): (Vec<&Batch>, Vec<_>) = batches
            .into_iter()
            .partition(|batch| batch.request.is_some());
        let requests: Vec<_> = idle
            .iter()
            .map(|batch| NewRequest::of(Data::of(&batch.id.0)))
            .collect();
        let enqueued = cx.with_locked_queue(&QueueRef::Manager(manager.clone()), |desk| {
            let put_off = deliveries::get(
                &mut desk.cx.tx,
                offered.iter().filter_map(|batch| batch.request),
            )?
            .into_iter();
            desk.requeue(
                put_off
                    .filter(|turn| turn.state == RequestState::Queued)
                    .map(|turn| turn.request),
            )?;
            desk.enqueue(&Vec::from_iter(
                requests.iter().map(|request| (&origin, request)),
            ))
        })?;
        batches::set_requests(
            &mut cx.tx,
            idle.iter()
                .zip(enqueued)
                .map(|(batch, request)| (batch.id, Some(request.id))),
        )?;
    }
    if batches.is_empty() {
        settle(cx, group)
    } else {
        Ok(())
    }
}

/// Ends a group that has nothing left to run. It has finished only if no execution has failed or is still skipped.
pub(super) fn settle(cx: &mut Context, group: &mut Group) -> Result<()> {
    if batches::any_offered(&mut cx.tx, group.id)? {
        return Ok(());
    }
    let unresolved = executions::first_unresolved(&mut cx.tx, group.id)?;
    let state = if unresolved.is_some() {
        GroupState::Failed
    } else {
        GroupState::Finished
    };
    // A remedy that ran nothing and left the group as it was is no new event for the triggers.
    if state == group.state {
        return Ok(());
    }
    group.state = state;
    group.ended_at = Some(cx.now);
    groups::save(&mut cx.tx, group)?;

    let alert = unresolved.as_ref().map(failure_alert);
    let trigger_makes_item = cx.group_ended(group, unresolved.as_ref().zip(alert.as_ref()))?;
    match alert {
        Some(alert) if !trigger_makes_item => cx.raise(&alert),
        _ => cx.clear([Cause::GroupFailed(group.id)]),
    }
}

fn failure_alert(execution: &Execution) -> Alert {
    let name = execution
        .step_transaction
        .clone()
        .unwrap_or_else(|| execution.id.to_string());
    let cause = Cause::GroupFailed(execution.group);
    let alert = if execution.state.is_failure() {
        Alert::new(
            cause,
            format!("The execution {name} failed"),
            execution.error.as_deref().unwrap_or_default(),
        )
    } else {
        let text = "An earlier one of its batch failed. Retry, bypass or cancel it.";
        Alert::new(cause, format!("The execution {name} was skipped"), text)
    };
    alert.in_entity(&execution.entity)
}

pub(crate) fn forgotten(cx: &mut Context) -> Result<Vec<Group>> {
    groups::forgotten(&mut cx.tx, cx.org, cx.now - FORGOTTEN_AFTER)
}

pub(crate) fn remind(cx: &mut Context) -> Result<()> {
    lock(&mut cx.tx)?;
    let text =
        "It was written, and nothing runs until it is dispatched. Dispatch it, or discard it.";
    forgotten(cx)?.iter().try_for_each(|group| {
        cx.raise(
            &Alert::new(
                Cause::Undispatched(group.id),
                format!("The event group {} was never dispatched", group.id),
                text,
            )
            .in_entity(&group.entity),
        )
    })
}

/// Removes some groups that finished before an instant, and answers whether there were any.
pub(crate) fn purge(cx: &mut Context, before: Timestamp) -> Result<bool> {
    lock(&mut cx.tx)?;
    let old = groups::old(&mut cx.tx, cx.org, before)?;
    old.iter()
        .try_for_each(|id| groups::remove(&mut cx.tx, *id))
        .map(|()| !old.is_empty())
}
