//! A discrete-event simulation of an office: tasks arrive, people take them and finish them, and
//! time jumps from one event to the next. A [`Policy`] decides who does what.
//!
//! Tasks and people are known by their indexes: a task by that of its arrival, and a person by
//! that of their [`Roster`].

mod baselines;
mod dueline;
mod event_loop;
mod item_index;
mod staff;

pub(crate) use baselines::{AssignmentRule, PersonalLists, PoolOrder, SharedPool};
pub use dueline::DuelinePolicy;
use event_loop::EventLoop;
use jiff::Timestamp;
pub use staff::{Roster, Staff};

#[allow(deprecated)]
pub use crate::compat::{Done, Floor, Played};

/// A way of deciding who does which task.
pub trait Policy {
    /// Tells the policy of a new task.
    fn arrive(&mut self, task: usize, now: Timestamp);

    /// Lets the policy assign or move tasks, as the server's balancer does. It is called after
    /// arrivals, and every five minutes. Returns whether someone who found no work before may find
    /// some now.
    fn manage(&mut self, staff: &mut Staff, now: Timestamp) -> bool;

    /// Returns the task that a person starts now, or `None` if there is none for them.
    fn next(&mut self, person: usize, now: Timestamp) -> Option<usize>;

    /// Tells the policy that a task has been finished.
    fn finish(&mut self, _task: usize) {}

    /// Returns whether finishing a task has made another available, since this was last called.
    fn take_new_work(&mut self) -> bool {
        false
    }

    /// Returns how many tasks have been begun by someone who took them from a colleague's list.
    fn take_overs(&self) -> usize {
        0
    }
}

/// The people and the tasks of a simulation. It can be run under any number of policies.
pub struct Simulation<'a> {
    /// When each person is at work.
    pub rosters: &'a [Roster],
    pub start: Timestamp,
    /// When each task arrives, in rising order.
    pub arrivals: &'a [Timestamp],
    /// Takes a task, a person and the instant at which they start it. Returns when they finish
    /// it, or `None` if they never do.
    pub end_of: &'a dyn Fn(usize, usize, Timestamp) -> Option<Timestamp>,
    /// Is called now and then with the number of tasks that have arrived.
    pub progress: &'a dyn Fn(usize),
}

/// Who did a task, and when.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Completion {
    pub person: usize,
    pub start: Timestamp,
    pub end: Timestamp,
}

/// What happened in one run of a simulation.
pub struct SimulationResult {
    /// For each task, its completion, or `None` if it was never finished.
    pub done: Vec<Option<Completion>>,
    /// For each person, when they first asked for work and got none.
    pub ran_dry: Vec<Option<Timestamp>>,
    /// How many tasks were taken from a colleague's list.
    pub take_overs: usize,
}

impl Simulation<'_> {
    /// Runs under a policy until all tasks are done, or nobody will be present again.
    ///
    /// Within one instant, work ends first, then tasks arrive, then [`Policy::manage`] runs, and
    /// then those without a task ask for one, in their order.
    pub fn run(&self, policy: &mut dyn Policy) -> SimulationResult {
        EventLoop::new(self, policy).run()
    }
}
