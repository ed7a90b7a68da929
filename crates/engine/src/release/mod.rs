//! Beginning a release, signing it, and what follows from its end.

mod advance;
mod begin;
mod decide;
mod failures;
mod find;
mod follow_ups;
mod governed;

pub(crate) use advance::{cancel, resume};
pub use begin::{create, create_all};
pub(crate) use begin::{of_completed, start_after};
pub use decide::is_needed_later;
pub use failures::{acknowledge, unacknowledged};
pub use find::{ReleaseFilter, get, history, last_item, list};
pub(crate) use follow_ups::hold_back;
pub use governed::{Proposed, Submitted};
pub(crate) use governed::{locks, propose, propose_again, proposed};
