//! Request queues. They are created and changed as settings are.

mod alerts;
mod calls;
mod check_out;
mod find;
mod hub;
mod locked;
mod manage;
mod merge;
mod monitor;
pub(crate) mod polling;
mod processor;

pub(crate) use alerts::raise_for_each_entity;
pub use calls::{Checkout, Completion, Enqueued, Failure, Handout, Leases, Stale};
pub use find::{QueueStatus, QueueView, RequestFilter, get, list, request, requests};
pub(crate) use find::{READERS, status};
pub(crate) use hub::Hub;
pub(crate) use locked::LockedQueue;
pub(crate) use manage::revise;
pub use manage::{Selected, allows_handling, discard, requeue};
pub(crate) use monitor::{lines, offer_orphans};
pub(crate) use processor::turn;

#[expect(deprecated)]
pub use crate::compat::may_handle;
