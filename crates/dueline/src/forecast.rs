//! Joins the engine, which reads what a forecast starts from, to the simulator.

use dueline_engine::{Caller, Engine, Error, Result, balancing};
use dueline_replay::forecast::{Forecast, WhatIf};
use tokio::sync::Semaphore;

/// A forecast takes a core and holds its items in memory, so they go one at a time.
static TURN: Semaphore = Semaphore::const_new(1);

pub(crate) async fn run(engine: &Engine, caller: &Caller, what_if: WhatIf) -> Result<Forecast> {
    let turn = TURN.acquire().await;
    let input = engine.read(caller, balancing::forecast_input).await?;
    let forecast =
        tokio::task::spawn_blocking(move || (Forecast::new(&input, &what_if), turn).0).await;
    Ok(forecast.map_err(|error| Error::Failed(error.to_string()))??)
}
