//! Request queues. They are created and changed as settings are.

mod calls;
mod desk;
mod find;
mod hub;
mod manage;
mod merge;
mod monitor;
mod process;

pub use calls::{Checkout, Completion, Enqueued, Failure, Handout, Leases, Stale};
pub(crate) use desk::Desk;
pub use find::{QueueStatus, QueueView, RequestFilter, get, list, request, requests};
pub(crate) use find::{READERS, status};
pub(crate) use hub::Hub;
pub(crate) use manage::revise;
pub use manage::{Selected, discard, may_handle, requeue};
pub(crate) use monitor::{lines, offer_orphans};
pub(crate) use process::turn;
