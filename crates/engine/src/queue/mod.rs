//! The use cases of request queues. The queues themselves are created and changed as settings are.
//!
//! A call from a sender or an outside worker starts in `calls`. The `hub` collects the calls that
//! arrive together, and `merge` serves them in one transaction. A queue's own `processor` is polled
//! by a worker loop instead. Either way, every change goes through a `LockedQueue`.

mod alerts;
mod calls;
mod check_out;
mod find;
mod hub;
mod inbox;
mod line;
mod locked;
mod manage;
mod merge;
mod monitor;
mod operation;
pub(crate) mod polling;
mod processor;
mod repeats;
mod settings;

pub(crate) use alerts::raise_for_each_entity;
pub use calls::{Checkout, CheckoutResult, Completion, Enqueued, Failure, Leases, Stale};
pub use find::{QueueStatus, QueueView, RequestFilter, get, list, request, requests};
pub(crate) use find::{READERS, status};
pub(crate) use hub::Hub;
pub(crate) use locked::LockedQueue;
pub use manage::{Selected, allows_handling, discard, requeue};
pub(crate) use monitor::{all_queues, offer_orphans};
pub(crate) use processor::poll;
pub(crate) use settings::revise;

#[expect(deprecated)]
pub use crate::compat::{Handout, may_handle};
