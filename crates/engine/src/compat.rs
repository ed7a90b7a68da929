//! What earlier releases exported, and has since been replaced. Each item is exported where it used
//! to be.

use dueline_domain::{Id, Key, Refusal, balancing::ForecastInput};

use crate::{Caller, Context, Engine, Result, balancing::RunReport};

/// Returns whether the caller may requeue and discard a queue's requests.
#[deprecated(note = "returns false when the database fails; use `queue::allows_handling`")]
pub fn may_handle(cx: &mut Context, key: &Key) -> bool {
    crate::queue::allows_handling(cx, key).unwrap_or(false)
}

/// Returns whether the caller may retry, cancel, put off and bypass a group's executions.
#[deprecated(note = "returns false when the database fails; use `dispatch::allows_remedies`")]
pub fn may_remedy(cx: &mut Context, id: Id) -> bool {
    crate::dispatch::allows_remedies(cx, id).unwrap_or(false)
}

#[deprecated(note = "use `balancing::PersonLoad`")]
pub type Desk = crate::balancing::PersonLoad;

#[deprecated(note = "use `balancing::TeamLoad`")]
pub type TeamDesk = crate::balancing::TeamLoad;

#[deprecated(note = "use `balancing::forecast_input`")]
pub fn outlook(cx: &mut Context) -> Result<ForecastInput> {
    crate::balancing::forecast_input(cx)
}

impl Engine {
    #[deprecated(note = "use `Engine::dry_run_balance`")]
    pub async fn rehearse_balance(&self, caller: &Caller) -> Result<RunReport> {
        self.dry_run_balance(caller).await
    }

    #[deprecated(note = "use `Engine::step_balancer`")]
    pub async fn step_manager(&self) -> Result<usize> {
        self.step_balancer().await
    }

    #[deprecated(note = "use `Engine::step_heartbeat`")]
    pub async fn step_life(&self, dead_after: Option<std::time::Duration>) -> Result<()> {
        self.step_heartbeat(dead_after).await
    }
}

#[deprecated(note = "use `worklist::claim_blocker`")]
pub fn hindrance(cx: &mut Context, id: Id) -> Result<Option<Refusal>> {
    crate::worklist::claim_blocker(cx, id)
}

#[deprecated(note = "use `office::NewOrganisation`")]
pub type Founding = crate::office::NewOrganisation;

#[deprecated(note = "use `queue::CheckoutResult`")]
pub type Handout = crate::queue::CheckoutResult;
