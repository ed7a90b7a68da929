//! The dispatcher. A batch waits as a request in its manager's queue, and a node has it under that request's lease.

mod find;
mod poll;
mod remedy;
mod write;

pub use find::{
    BatchView, GroupFilter, GroupView, allows_remedies, execution, executions, group, groups,
};
pub(crate) use poll::turn;
pub use remedy::{remedy, run_blocker};
pub use write::{add_batches, create, discard, dispatch};
pub(crate) use write::{forgotten, purge, remind, start};

#[expect(deprecated)]
pub use crate::compat::may_remedy;
