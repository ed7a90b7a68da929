//! One run of the manager, from start to log.

use std::time::{Duration, Instant};

use dueline_domain::{
    Id, Key,
    balancing::{Done, Grounds, Run},
    limits::PAGE_ROWS,
    office::Role,
};
use dueline_store::{Access, Tx, balancing::runs as log, leases};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::dry_run::rehearse;
use crate::{Caller, Context, Engine, Error, Page, Paging, Result};

/// A node that dies in a run holds up the others this long. A longer run may be joined by a second, which is harmless.
const LEASE: Duration = Duration::from_secs(30);
const LEASE_POLL: Duration = Duration::from_millis(100);

/// What a run did in the caller's entities.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct RunReport {
    /// Empty for a dry run.
    pub id: Option<Id>,
    pub dry_run: bool,
    pub started_at: Timestamp,
    pub duration_milliseconds: i64,
    #[serde(flatten)]
    pub done: Done,
    /// The first 1,000 moves that a dry run would make.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub moves: Option<Vec<PlannedMove>>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct PlannedMove {
    pub item: Id,
    #[serde(flatten)]
    pub grounds: Grounds,
}

impl RunReport {
    fn of(id: Option<Id>, run: &Run, entities: &[Key]) -> Self {
        let Run { started_at, milliseconds, ref counts } = *run;
        Self {
            id,
            dry_run: id.is_none(),
            started_at,
            duration_milliseconds: milliseconds,
            done: counts.within(entities),
            moves: None,
        }
    }
}

/// The latest first.
pub fn runs(cx: &mut Context, paging: &Paging) -> Result<Page<RunReport>> {
    cx.require(&[Role::Lead, Role::Admin, Role::Auditor])?;
    let runs = log::list(&mut cx.tx, cx.org, paging.cursor()?.unwrap_or(Id(i64::MAX)), paging.rows()?)?;
    Ok(paging.page(runs, |(id, _)| *id)?.map(|(id, run)| RunReport::of(Some(id), &run, cx.entities)))
}

impl Engine {
    /// Runs the manager for the caller's organisation, and answers when it is done.
    pub async fn balance(&self, caller: &Caller) -> Result<RunReport> {
        let (org, entities) = self.read(caller, |cx| may_balance(cx).map(|()| (cx.org, cx.entities.to_vec()))).await?;
        let engine = self.clone();
        // A task of its own, so that a caller who hangs up doesn't leave it half done.
        let run = tokio::spawn(async move { engine.run_manager(org).await }).await;
        let (id, run) = run.map_err(|error| Error::Failed(error.to_string()))??;
        Ok(RunReport::of(Some(id), &run, &entities))
    }

    /// Shows what a run would do, and changes nothing.
    pub async fn rehearse_balance(&self, caller: &Caller) -> Result<RunReport> {
        self.read(caller, |cx| {
            may_balance(cx)?;
            let started = Instant::now();
            let (plan, counts) = rehearse(cx)?;
            let run = Run { started_at: cx.now, milliseconds: started.elapsed().as_millis() as i64, counts };
            let moves = plan.moves().filter(|step| cx.entities.contains(&step.lane.entity)).take(PAGE_ROWS);
            let moves = moves.map(|step| PlannedMove { item: step.item, grounds: step.grounds }).collect();
            Ok(RunReport { moves: Some(moves), ..RunReport::of(None, &run, cx.entities) })
        })
        .await
    }

    pub(crate) async fn run_manager(&self, org: Id) -> Result<(Id, Run)> {
        let _turn = self.turn(org).await;
        let (lease, node) = (format!("manager/{org}"), self.node.id);
        while self.database.is_shared() && !self.take_lease(lease.clone()).await? {
            tokio::time::sleep(LEASE_POLL).await;
        }
        self.node.signals.manager_started(org);
        let (started_at, started) = (self.node.clock.now(), Instant::now());
        let mut counts = self.keep_up(org).await?;
        counts.merge(&self.deal(org).await?);
        let run = Run { started_at, milliseconds: started.elapsed().as_millis() as i64, counts };
        let finish = move |tx: &mut Tx| {
            leases::give_up(tx, &lease, node)?;
            log::add(tx, org, &run).map(|id| (id, run.clone()))
        };
        self.database.run(Access::Write, finish).await
    }

    async fn take_lease(&self, name: String) -> Result<bool> {
        let node = self.node.id;
        self.database.run(Access::Write, move |tx| leases::take(tx, &name, node, LEASE.as_millis() as i64)).await
    }
}

fn may_balance(cx: &Context) -> Result<()> {
    Ok(cx.require(&[Role::Lead, Role::Admin])?)
}
