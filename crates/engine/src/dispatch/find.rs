//! Reads the event groups and executions of the caller's entities.

use std::collections::{BTreeMap, BTreeSet};

use dueline_domain::{
    Id, Refusal,
    alert::Topic,
    dispatch::{Batch, Execution, ExecutionFilter, ExecutionState, Group, GroupState, Source},
    limits::PAGE_ROWS,
    office::Role,
};
use dueline_store::dispatch::{batches, executions as stored, groups as stored_groups};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{Context, Error, Page, Paging, Result, queue::READERS};

/// An event group with its batches.
#[derive(Debug, Clone, Serialize, ToSchema)]
#[schema(as = EventGroup)]
pub struct GroupView {
    #[serde(flatten)]
    pub group: Group,
    pub batches: Vec<BatchView>,
}

/// A batch with the counts of its executions.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct BatchView {
    #[serde(flatten)]
    pub batch: Batch,
    /// How many of the batch's executions are in each state.
    pub counts: BTreeMap<ExecutionState, i64>,
}

/// Narrows a list of event groups.
#[derive(Debug, Clone, Copy, Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct GroupFilter {
    pub state: Option<GroupState>,
}

impl Context<'_> {
    /// Returns a group of the caller's entities. It doesn't check the caller's role.
    pub(super) fn group(&mut self, id: Id) -> Result<Group> {
        match stored_groups::get(&mut self.tx, self.org, [id])?.pop() {
            Some(group) if self.entities.contains(&group.entity) => Ok(group),
            _ => Err(Refusal::not_found(format!("event group {id}")).into()),
        }
    }

    pub(crate) fn group_view(&mut self, group: Group) -> Result<GroupView> {
        let mut counts_by_batch = BTreeMap::<_, BTreeMap<_, _>>::new();
        for (batch, state, count) in stored::counts(&mut self.tx, group.id)? {
            counts_by_batch
                .entry(batch)
                .or_default()
                .insert(state, count);
        }

        let mut views = Vec::new();
        for batch in batches::of_group(&mut self.tx, group.id)? {
            let counts = counts_by_batch.remove(&batch.id).unwrap_or_default();
            views.push(BatchView { batch, counts });
        }
        Ok(GroupView {
            group,
            batches: views,
        })
    }

    /// Admits those who may read every group, and whoever has an alert about this one.
    fn require_group_reader(&mut self, id: Id) -> Result<()> {
        self.require_or_alerted(READERS, Topic::DuelineGroup, &id.to_string())
    }
}

pub fn group(cx: &mut Context, id: Id) -> Result<GroupView> {
    let group = cx.group(id)?;
    cx.require_group_reader(id)?;
    cx.group_view(group)
}

/// Returns a group, and keeps everyone else from changing it until the transaction ends. A page uses
/// this to compare the group with what it showed.
pub fn lock_group(cx: &mut Context, id: Id) -> Result<GroupView> {
    // A caller who can't see the group is refused before the lock holds up anyone else.
    group(cx, id)?;
    dueline_store::dispatch::lock(&mut cx.tx)?;
    group(cx, id)
}

/// Returns whether the caller may retry, cancel, put off and bypass a group's executions.
pub fn allows_remedies(cx: &mut Context, id: Id) -> Result<bool> {
    match cx.require_or_alerted(&[Role::Service], Topic::DuelineGroup, &id.to_string()) {
        Ok(()) => Ok(true),
        Err(Error::Refused(_)) => Ok(false),
        Err(error) => Err(error),
    }
}

/// Returns a page of the groups of the caller's entities, the latest first.
pub fn groups(cx: &mut Context, filter: GroupFilter, paging: &Paging) -> Result<Page<Group>> {
    cx.require(READERS)?;

    let before = paging.cursor()?.unwrap_or(Id::AFTER_LAST);
    let rows = paging.rows()?;
    let groups = stored_groups::list(&mut cx.tx, cx.org, cx.entities, filter.state, before, rows)?;
    Ok(paging.page(groups, |group| group.id)?)
}

/// Returns the groups that triggers have started for an item or a release. A caller who may not
/// read groups gets none.
pub fn groups_triggered_by(cx: &mut Context, source: Source) -> Result<Vec<Group>> {
    if !cx.is(READERS) {
        return Ok(Vec::new());
    }
    let filter = ExecutionFilter {
        source_type: Some(source.r#type),
        source_id: Some(source.id),
        ..ExecutionFilter::default()
    };
    let first = Id::BEFORE_FIRST;
    let executions = stored::list(&mut cx.tx, cx.org, cx.entities, &filter, first, PAGE_ROWS)?;

    let ids: BTreeSet<_> = executions.iter().map(|execution| execution.group).collect();
    let mut groups = stored_groups::get(&mut cx.tx, cx.org, ids)?;
    // A group that a host has written has no depth, and its sources are the host's own records.
    groups.retain(|group| group.depth > 0);
    Ok(groups)
}

/// Returns one execution, with its payload and its result.
pub fn execution(cx: &mut Context, id: Id) -> Result<Execution> {
    let execution = match stored::get(&mut cx.tx, cx.org, [id], true)?.pop() {
        Some(execution) if cx.entities.contains(&execution.entity) => execution,
        _ => return Err(Refusal::not_found(format!("execution {id}")).into()),
    };
    cx.require_group_reader(execution.group)?;
    Ok(execution)
}

/// Returns a page of executions, batch by batch, in the order in which they run.
pub fn executions(
    cx: &mut Context,
    filter: &ExecutionFilter,
    paging: &Paging,
) -> Result<Page<Execution>> {
    match filter.group {
        Some(group) => cx.require_group_reader(group)?,
        None => cx.require(READERS)?,
    }

    let after = paging.cursor()?.unwrap_or(Id::BEFORE_FIRST);
    let rows = paging.rows()?;
    let executions = stored::list(&mut cx.tx, cx.org, cx.entities, filter, after, rows)?;
    Ok(paging.page(executions, |execution| execution.id)?)
}
