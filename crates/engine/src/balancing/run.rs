//! Starts a run of the balancer, records it in the log of runs, and reports on past runs.
//!
//! A run is upkeep followed by dealing. The background loop starts most runs, and a lead can ask
//! for one, or for a dry run.

use std::time::{Duration, Instant};

use dueline_domain::{
    Id, Key,
    balancing::{Done, MoveReason, Run},
    limits::PAGE_ROWS,
};
use dueline_store::{Access, Tx, balancing::runs as run_log, leases};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::dry_run::dry_run;
use crate::{Caller, Context, Engine, Error, Page, Paging, Permission, Result};

/// How long a node has an organisation's runs to itself. A node that dies in a run holds up the
/// others this long. A run that takes longer may be joined by a second, which is harmless.
const LEASE_DURATION: Duration = Duration::from_secs(30);
/// How long a node waits before it asks again for a lease that another has.
const LEASE_RETRY: Duration = Duration::from_millis(100);

/// What a run of the balancer did in the caller's entities.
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

/// A move that a dry run would make.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct PlannedMove {
    pub item: Id,
    /// Why the balancer would make the move.
    #[serde(flatten)]
    pub grounds: MoveReason,
}

impl RunReport {
    /// Reports on a run's work in some entities. A run without an `id` is a dry run.
    fn of(id: Option<Id>, run: &Run, entities: &[Key]) -> Self {
        Self {
            id,
            dry_run: id.is_none(),
            started_at: run.started_at,
            duration_milliseconds: run.milliseconds,
            done: run.counts.within(entities),
            moves: None,
        }
    }
}

/// Returns a page of the balancer's past runs, the latest first.
pub fn runs(cx: &mut Context, paging: &Paging) -> Result<Page<RunReport>> {
    cx.require(Permission::Oversee.roles())?;

    let before = paging.cursor()?.unwrap_or(Id::AFTER_LAST);
    let runs = run_log::list(&mut cx.tx, cx.org, before, paging.rows()?)?;
    let page = paging.page(runs, |(id, _)| *id)?;
    Ok(page.map(|(id, run)| RunReport::of(Some(id), &run, cx.entities)))
}

impl Engine {
    /// Runs the balancer for the caller's organisation, and returns when it has finished.
    pub async fn balance(&self, caller: &Caller) -> Result<RunReport> {
        let (org, entities) = self
            .read(caller, |cx| {
                cx.require(Permission::Balance.roles())?;
                Ok((cx.org, cx.entities.to_vec()))
            })
            .await?;

        // The run gets a task of its own, so that a caller who hangs up doesn't leave it half done.
        let engine = self.clone();
        let task = tokio::spawn(async move { engine.run_balancer(org).await });
        let outcome = task
            .await
            .map_err(|error| Error::Failed(error.to_string()))?;

        let (id, run) = outcome?;
        Ok(RunReport::of(Some(id), &run, &entities))
    }

    /// Reports what a run would do, and changes nothing.
    pub async fn dry_run_balance(&self, caller: &Caller) -> Result<RunReport> {
        self.read(caller, report_dry_run).await
    }

    /// Runs the balancer for an organisation, after any run of it that is under way. Returns the
    /// run, and its id in the log.
    pub(crate) async fn run_balancer(&self, org: Id) -> Result<(Id, Run)> {
        // The lock keeps out this node's other tasks, and the lease keeps out the other nodes.
        let _guard = self.node.balancer_runs.lock(org).await;
        let lease = format!("manager/{org}");
        while self.database.is_shared() && !self.take_lease(lease.clone()).await? {
            tokio::time::sleep(LEASE_RETRY).await;
        }

        self.node.signals.balancer_started(org);
        let started_at = self.node.clock.now();
        let stopwatch = Instant::now();

        let mut counts = self.upkeep(org).await?;
        if self.apply_learned_takes(org).await? {
            counts.merge(&self.sweep(org).await?);
        }
        let dealt = self.deal(org).await?;
        counts.merge(&dealt);
        self.remove_empty_tallies(org).await?;
        self.tell_leads_of_stuck_work(org).await?;

        let run = Run {
            started_at,
            milliseconds: stopwatch.elapsed().as_millis() as i64,
            counts,
        };
        let node = self.node.id;
        self.database
            .run(Access::Write, move |tx: &mut Tx| {
                leases::give_up(tx, &lease, node)?;
                let id = run_log::add(tx, org, &run)?;
                Ok((id, run.clone()))
            })
            .await
    }

    /// Tries to take a lease for this node, and returns whether it got it.
    async fn take_lease(&self, name: String) -> Result<bool> {
        let node = self.node.id;
        let milliseconds = LEASE_DURATION.as_millis() as i64;
        self.database
            .run(Access::Write, move |tx| {
                leases::take(tx, &name, node, milliseconds)
            })
            .await
    }
}

fn report_dry_run(cx: &mut Context) -> Result<RunReport> {
    cx.require(Permission::Balance.roles())?;

    let stopwatch = Instant::now();
    let (plan, counts) = dry_run(cx)?;
    let run = Run {
        started_at: cx.now,
        milliseconds: stopwatch.elapsed().as_millis() as i64,
        counts,
    };

    let moves = plan
        .moves()
        .filter(|item_move| cx.entities.contains(&item_move.lane.entity))
        .take(PAGE_ROWS)
        .map(|item_move| PlannedMove {
            item: item_move.item,
            grounds: item_move.grounds,
        })
        .collect();
    Ok(RunReport {
        moves: Some(moves),
        ..RunReport::of(None, &run, cx.entities)
    })
}
