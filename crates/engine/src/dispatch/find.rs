use std::collections::BTreeMap;

use dueline_domain::{
    Id, Refusal,
    alert::Topic,
    dispatch::{Batch, Execution, ExecutionFilter, ExecutionState, Group, GroupState},
    office::Role,
};
use dueline_store::dispatch::{batches, executions as stored, groups as stored_groups};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{Context, Error, Page, Paging, Result, queue::READERS};

#[derive(Debug, Clone, Serialize, ToSchema)]
#[schema(as = EventGroup)]
pub struct GroupView {
    #[serde(flatten)]
    pub group: Group,
    pub batches: Vec<BatchView>,
}

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct BatchView {
    #[serde(flatten)]
    pub batch: Batch,
    /// How many of its executions are in each state.
    pub counts: BTreeMap<ExecutionState, i64>,
}

#[derive(Debug, Clone, Copy, Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct GroupFilter {
    pub state: Option<GroupState>,
}

impl Context<'_> {
    /// A group of the caller's entities.
    pub(super) fn group(&mut self, id: Id) -> Result<Group> {
        let group = stored_groups::get(&mut self.tx, self.org, [id])?
            .pop()
            .filter(|group| self.entities.contains(&group.entity));
        Ok(group.ok_or_else(|| Refusal::not_found(format!("event group {id}")))?)
    }

    pub(crate) fn group_view(&mut self, group: Group) -> Result<GroupView> {
        let mut counts = BTreeMap::<_, BTreeMap<_, _>>::new();
        for (batch, state, count) in stored::counts(&mut self.tx, group.id)? {
            counts.entry(batch).or_default().insert(state, count);
        }
        let view = |batch: Batch| BatchView {
            counts: counts.remove(&batch.id).unwrap_or_default(),
            batch,
        };
        Ok(GroupView {
            batches: batches::of_group(&mut self.tx, group.id)?
                .into_iter()
                .map(view)
                .collect(),
            group,
        })
    }

    fn may_read_group(&mut self, id: Id) -> Result<()> {
        self.require_or_alerted(READERS, Topic::DuelineGroup, &id.to_string())
    }
}

pub fn group(cx: &mut Context, id: Id) -> Result<GroupView> {
    let group = cx.group(id)?;
    cx.may_read_group(id)?;
    cx.group_view(group)
}

/// Returns whether the caller may retry, cancel, put off and bypass a group's executions.
pub fn allows_remedies(cx: &mut Context, id: Id) -> Result<bool> {
    match cx.require_or_alerted(&[Role::Service], Topic::DuelineGroup, &id.to_string()) {
        Ok(()) => Ok(true),
        Err(Error::Refused(_)) => Ok(false),
        Err(error) => Err(error),
    }
}

/// Those of the caller's entities, the latest first.
pub fn groups(cx: &mut Context, filter: GroupFilter, paging: &Paging) -> Result<Page<Group>> {
    cx.require(READERS)?;
    let rows = stored_groups::list(
        &mut cx.tx,
        cx.org,
        cx.entities,
        filter.state,
        paging.cursor()?.unwrap_or(Id(i64::MAX)),
        paging.rows()?,
    )?;
    Ok(paging.page(rows, |group| group.id)?)
}

pub fn execution(cx: &mut Context, id: Id) -> Result<Execution> {
    let execution = stored::get(&mut cx.tx, cx.org, [id], true)?
        .pop()
        .filter(|execution| cx.entities.contains(&execution.entity));
    let execution = execution.ok_or_else(|| Refusal::not_found(format!("execution {id}")))?;
    cx.may_read_group(execution.group).map(|()| execution)
}

/// Batch by batch, in the order in which they run.
pub fn executions(
    cx: &mut Context,
    filter: &ExecutionFilter,
    paging: &Paging,
) -> Result<Page<Execution>> {
    cx.may_read_group(filter.group.unwrap_or(Id(0)))?;
    let rows = stored::list(
        &mut cx.tx,
        cx.org,
        cx.entities,
        filter,
        paging.cursor()?.unwrap_or(Id(0)),
        paging.rows()?,
    )?;
    Ok(paging.page(rows, |execution| execution.id)?)
}
