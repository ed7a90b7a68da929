//! What earlier releases exported, and has since been renamed. Each item is exported where it used
//! to be.

use crate::{
    forecast::PersonForecast,
    model::{Model, PolicyName},
    simulation::{Completion, DuelinePolicy, SimulationResult},
};

#[deprecated(note = "use `forecast::PersonForecast`")]
pub type Prospect = PersonForecast;

#[deprecated(note = "use `simulation::Completion`")]
pub type Done = Completion;

#[deprecated(note = "use `simulation::DuelinePolicy`")]
pub type Floor<'a> = DuelinePolicy<'a>;

#[deprecated(note = "use `simulation::SimulationResult`")]
pub type Played = SimulationResult;

impl Model {
    #[deprecated(note = "use `Model::simulate`")]
    pub fn play(&self, policy: PolicyName, progress: &dyn Fn(usize)) -> SimulationResult {
        self.simulate(policy, progress)
    }
}
