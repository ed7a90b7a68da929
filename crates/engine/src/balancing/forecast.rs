//! Runs forecasts. A forecast starts from a snapshot, and the simulator in `dueline-replay` then
//! works it out on a thread of its own, so that it holds no database connection.

use dueline_replay::forecast::{Forecast, Remedies, WhatIf};
use tokio::sync::Semaphore;

use super::forecast_input;
use crate::{Caller, Engine, Error, Result};

/// A forecast takes a core and holds its items in memory, so only one runs at a time.
static ONE_AT_A_TIME: Semaphore = Semaphore::const_new(1);

impl Engine {
    /// Returns a forecast that has only the entities and people that the caller may see.
    pub async fn forecast(&self, caller: &Caller, what_if: WhatIf) -> Result<Forecast> {
        let snapshot = self.read(caller, forecast_input);
        let outcome = simulate(snapshot, move |input| Forecast::new(&input, &what_if)).await?;
        Ok(outcome?)
    }

    /// Returns the best remedies for the work that will be late in the caller's entities.
    pub async fn remedies(&self, caller: &Caller) -> Result<Remedies> {
        let snapshot = self.read(caller, forecast_input);
        simulate(snapshot, |input| Remedies::new(&input)).await
    }
}

/// Waits until no other forecast runs. Then it reads a `snapshot`, and hands that to `work`.
pub(super) async fn simulate<S: Send + 'static, T: Send + 'static>(
    snapshot: impl Future<Output = Result<S>>,
    work: impl FnOnce(S) -> T + Send + 'static,
) -> Result<T> {
    let permit = ONE_AT_A_TIME.acquire().await;
    let snapshot = snapshot.await?;

    let task = tokio::task::spawn_blocking(move || {
        // The task keeps the permit, because it goes on even if the caller hangs up.
        let _permit = permit;
        work(snapshot)
    });
    task.await.map_err(|error| Error::Failed(error.to_string()))
}
