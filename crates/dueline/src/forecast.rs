//! Runs a forecast, for the API and for the pages. The engine reads what it starts from, and the
//! simulator in `dueline-replay` works it out. Neither crate knows the other, so they meet here.

use dueline_engine::{Caller, Engine, Error, Result, balancing};
use dueline_replay::forecast::{Forecast, WhatIf};
use tokio::sync::Semaphore;

/// A forecast takes a core and holds its items in memory, so only one runs at a time.
static ONE_AT_A_TIME: Semaphore = Semaphore::const_new(1);

/// Returns a forecast that has only the entities and people that the caller may see.
pub(crate) async fn run(engine: &Engine, caller: &Caller, what_if: WhatIf) -> Result<Forecast> {
    let permit = ONE_AT_A_TIME.acquire().await;
    let input = engine.read(caller, balancing::forecast_input).await?;

    let task = tokio::task::spawn_blocking(move || {
        // The task keeps the permit, because it goes on even if the caller hangs up.
        let _permit = permit;
        Forecast::new(&input, &what_if)
    });
    let outcome = task
        .await
        .map_err(|error| Error::Failed(error.to_string()))?;
    outcome.map_err(Error::from)
}
