//! A [`Site`] runs no background loops. Tests step them by hand, with these methods.

use dueline_engine::Engine;

use super::Site;

impl Site {
    /// Steps the balancer's loop once, and returns how many runs it made.
    pub fn step_balancer(&self) -> usize {
        self.runtime.block_on(self.engine.step_balancer()).unwrap()
    }

    /// Runs the jobs that are due, to their end.
    pub fn run_jobs(&self) {
        self.run_jobs_on(&self.engine);
    }

    pub fn run_jobs_on(&self, engine: &Engine) {
        self.runtime.block_on(async {
            for run in engine.step_scheduler().await.unwrap() {
                run.await.unwrap();
            }
        });
    }

    /// Runs the processors and the execution managers, until they have nothing to do for now.
    pub fn process(&self) {
        self.runtime
            .block_on(self.engine.step_processors())
            .unwrap();
    }

    pub fn monitor(&self) {
        self.runtime.block_on(self.engine.step_monitor()).unwrap();
    }

    pub fn step_housekeeping(&self) {
        self.runtime
            .block_on(self.engine.step_housekeeping())
            .unwrap();
    }

    pub fn seal(&self) {
        self.runtime.block_on(self.engine.step_seal()).unwrap();
    }

    pub fn step_forecaster(&self) {
        self.runtime
            .block_on(self.engine.step_forecaster())
            .unwrap();
    }

    pub fn finish_imports(&self) {
        while self.runtime.block_on(self.engine.step_imports()).unwrap() {}
    }
}
