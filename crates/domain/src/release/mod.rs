//! Four eyes: work takes effect only once others have signed it.
//!
//! An unfinished [`Release`] has exactly one unfinished item: a signature to give, or a correction to make.

mod levels;
mod past;
mod proposal;
mod record;
mod signing;
mod slot;

pub use past::{HighestAmount, PastValues};
pub use proposal::Proposal;
pub use record::{NewRelease, Release, ReleaseState, Signature};
pub use signing::Verdict;
pub use slot::{Signer, Slot};
