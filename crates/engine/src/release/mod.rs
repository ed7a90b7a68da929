//! The use cases on releases. A release is one piece of work on its way through its signatures.
//!
//! `begin` starts one, and `decide` applies a signer's verdict. After each of those, `advance`
//! makes the release's next item or ends it. At its end, `follow_ups` creates the items that were
//! waiting for it, and `governed` carries out a change to Dueline itself.

mod advance;
mod begin;
mod decide;
mod earlier_work;
mod failures;
mod find;
mod follow_ups;
mod governed;
mod signers;

pub(crate) use advance::{cancel, resume};
pub(crate) use begin::{clerks_who, of_completed, revoke_callers_waivers, start_after};
pub use begin::{create, create_all};
pub(crate) use earlier_work::inherited_past;
pub use failures::{acknowledge, unacknowledged};
pub use find::{ReleaseFilter, get, history, last_item, list};
pub(crate) use follow_ups::defer_follow_ups;
pub use governed::{Proposed, Submitted};
pub(crate) use governed::{locks, propose, propose_again, proposed};
pub use signers::{is_needed_later, possible_releasers};
