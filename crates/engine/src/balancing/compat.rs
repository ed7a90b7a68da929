//! What earlier releases exported for balancing, and has since been renamed.

use dueline_domain::balancing::ForecastInput;

use crate::{Caller, Context, Engine, Result, balancing};

#[deprecated(note = "use `balancing::PersonLoad`")]
pub type Desk = balancing::PersonLoad;

#[deprecated(note = "use `balancing::TeamLoad`")]
pub type TeamDesk = balancing::TeamLoad;

#[deprecated(note = "use `balancing::forecast_input`")]
pub fn outlook(cx: &mut Context) -> Result<ForecastInput> {
    balancing::forecast_input(cx)
}

impl Engine {
    #[deprecated(note = "use `Engine::dry_run_balance`")]
    pub async fn rehearse_balance(&self, caller: &Caller) -> Result<balancing::RunReport> {
        self.dry_run_balance(caller).await
    }
}
