//! Creates event groups, adds batches to them, and dispatches or discards them.

use dueline_domain::{
    Id, Key, Refusal,
    alert::Cause,
    dispatch::{
        Batch, Execution, Group, GroupState, NewBatch, NewGroup, check_batches, follow_ons,
    },
    limits::{BATCH_DEPTH, GROUP_BATCHES},
    office::Role,
    worklist::HistoryEvent,
};
use dueline_store::dispatch::{batches, executions, groups, lock};

use super::{GroupView, progress::enqueue_batches};
use crate::{Context, Permission, Result};

/// The execution whose result adds batches to its group.
#[derive(Clone, Copy)]
struct Parent {
    execution: Id,
    /// How many results have led to the added batches, this one included.
    depth: i64,
}

/// Creates a group with all of its batches, or nothing.
pub fn create(cx: &mut Context, new: &NewGroup) -> Result<GroupView> {
    cx.require(&[Role::Service])?;
    let batches = check_batches(&new.batches, cx.office)?;

    let created = cx.once(|cx| {
        let id = start(cx, cx.entity, &batches, new.dispatch, cx.actor.user.clone())?;
        Ok(vec![id])
    })?;
    super::group(cx, created[0])
}

/// Stores a group of batches that have been checked, and returns its id. They run at once if
/// `dispatched` is set.
pub(crate) fn start(
    cx: &mut Context,
    entity: &Key,
    new: &[&NewBatch],
    dispatched: bool,
    created_by: Option<Key>,
) -> Result<Id> {
    lock(&mut cx.tx)?;

    let state = if dispatched {
        GroupState::Running
    } else {
        GroupState::Written
    };
    let mut group = Group {
        id: Id::UNSAVED,
        entity: entity.clone(),
        state,
        created_by: created_by.clone(),
        created_at: cx.now,
        dispatched_at: dispatched.then_some(cx.now),
        ended_at: None,
        depth: cx.depth,
    };
    group.id = groups::add(&mut cx.tx, cx.org, &group)?;

    store_batches(cx, &mut group, new, None, created_by)?;
    Ok(group.id)
}

/// Adds batches to a group. If it has been dispatched, they run at once.
pub fn add_batches(cx: &mut Context, id: Id, new: &NewGroup) -> Result<GroupView> {
    let mut group = lock_for_change(cx, id)?;
    let batches = check_batches(&new.batches, cx.office)?;

    cx.once(|cx| {
        store_batches(cx, &mut group, &batches, None, cx.actor.user.clone())?;
        // A repeat of this call needs no ids, because it returns the whole group.
        Ok(Vec::new())
    })?;

    if new.dispatch {
        dispatch(cx, id)
    } else {
        super::group(cx, id)
    }
}

/// Lets a group's batches run. Dispatching a group twice does no harm.
pub fn dispatch(cx: &mut Context, id: Id) -> Result<GroupView> {
    let mut group = lock_for_change(cx, id)?;
    if group.state == GroupState::Written {
        group.dispatched_at = Some(cx.now);
        let batches = batches::of_group(&mut cx.tx, id)?;
        enqueue_batches(cx, &mut group, &batches)?;
        cx.clear([Cause::Undispatched(id)])?;
    }
    super::group(cx, id)
}

/// Removes a group that has not been dispatched.
pub fn discard(cx: &mut Context, id: Id) -> Result<()> {
    let group = lock_for_change(cx, id)?;
    if group.state != GroupState::Written {
        let message = "the group has been dispatched; cancel its executions";
        return Err(Refusal::conflict("dispatched", message).into());
    }

    groups::remove(&mut cx.tx, id)?;
    cx.clear([Cause::Undispatched(id)])?;

    let event = HistoryEvent::GroupDiscarded { group: id };
    cx.record_in(&group.entity, None, &event)
}

/// Adds the batches that an execution's result names. If it refuses them, it has written nothing.
pub(super) fn add_follow_ons(cx: &mut Context, execution: &Execution) -> Result<()> {
    let Some(new) = follow_ons(execution.result.as_ref()) else {
        return Ok(());
    };

    let own_batch = batches::get(&mut cx.tx, [execution.batch])?.pop();
    let parent = Parent {
        execution: execution.id,
        depth: own_batch.map_or(0, |batch| batch.depth) + 1,
    };
    if parent.depth > BATCH_DEPTH {
        let message =
            format!("would pass the limit of {BATCH_DEPTH} batches that follow from one another");
        return Err(Refusal::invalid("batches", message).into());
    }

    let mut group = cx.group(execution.group)?;
    let batches = check_batches(&new, cx.office)?;
    store_batches(
        cx,
        &mut group,
        &batches,
        Some(parent),
        cx.actor.user.clone(),
    )
}

/// Checks that the caller may change a group, takes the dispatcher's lock, and returns the group as
/// it is under that lock.
fn lock_for_change(cx: &mut Context, id: Id) -> Result<Group> {
    // A group that the caller can't see is refused before a missing role is.
    cx.group(id)?;
    cx.require(Permission::DispatchGroups.roles())?;

    lock(&mut cx.tx)?;
    cx.group(id)
}

/// Stores batches with their executions, and enqueues them if their group has been dispatched.
fn store_batches(
    cx: &mut Context,
    group: &mut Group,
    new: &[&NewBatch],
    parent: Option<Parent>,
    created_by: Option<Key>,
) -> Result<()> {
    let existing = batches::count(&mut cx.tx, group.id)?;
    if existing + new.len() as i64 > GROUP_BATCHES {
        let message = "would pass the limit of 10,000 in one group";
        return Err(Refusal::too_large("batches", message).into());
    }

    let mut added = Vec::with_capacity(new.len());
    for new_batch in new {
        let mut batch = Batch {
            id: Id::UNSAVED,
            group: group.id,
            manager: new_batch.manager.clone(),
            parent: parent.map(|parent| parent.execution),
            depth: parent.map_or(0, |parent| parent.depth),
            request: None,
        };
        batch.id = batches::add(&mut cx.tx, &batch)?;
        added.push(batch);
    }

    let pairs: Vec<_> = added.iter().zip(new.iter().copied()).collect();
    executions::add(
        &mut cx.tx,
        cx.org,
        group,
        &pairs,
        created_by.as_ref(),
        cx.now,
    )?;
    enqueue_batches(cx, group, &added)
}
