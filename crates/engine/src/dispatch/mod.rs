//! The dispatcher. A batch waits as a request in its manager's queue, and a node has it under that request's lease.

mod find;
mod remedy;
mod run;
mod write;

pub use find::{BatchView, GroupFilter, GroupView, execution, executions, group, groups, may_remedy};
pub use remedy::remedy;
pub(crate) use run::turn;
pub use write::{add_batches, create, discard, dispatch};
pub(crate) use write::{forgotten, purge, remind, start};
