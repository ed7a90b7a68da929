//! The dispatcher, which runs the batches of event groups.
//!
//! A batch that has something to run waits as a request in its manager's queue. A node checks that
//! request out, and runs the batch's executions in order under its lease. Every change first takes
//! the dispatcher's one lock, [`dueline_store::dispatch::lock`].

mod find;
mod input;
mod outcomes;
mod poll;
mod progress;
mod remedy;
mod remedy_options;
mod upkeep;
mod write;

pub use find::{
    BatchView, GroupFilter, GroupView, allows_remedies, execution, executions, group, groups,
    groups_triggered_by, lock_group,
};
pub(crate) use poll::poll;
pub use remedy::{remedy, run_blocker};
pub use remedy_options::RemedyOptions;
pub(crate) use upkeep::{alert_about_forgotten, forgotten, purge};
pub(crate) use write::start;
pub use write::{add_batches, create, discard, dispatch};

#[expect(deprecated)]
pub use crate::compat::may_remedy;
