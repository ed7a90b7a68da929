//! The four-eyes principle: work takes effect only once others have signed it.
//!
//! - A [`Release`] is one piece of work on its way through its signatures. The people who did the
//!   work are its *makers*, and may not sign it.
//! - The *bands* of the work's action say which signing levels each amount takes.
//! - An unfinished release has exactly one unfinished item. That is either a signature to give,
//!   which a [`Slot`] describes, or a correction to make after a signer has returned the work.
//! - A change to Dueline's own settings is released in the same way, as a [`Proposal`].

mod levels;
mod new_release;
mod next_item;
mod past;
mod proposal;
mod record;
mod signing;
mod slot;

pub use new_release::NewRelease;
pub use past::{HighestAmount, PastValues};
pub use proposal::Proposal;
pub use record::{Release, ReleaseState, Signature};
pub use signing::Verdict;
pub use slot::{Signer, Slot};
