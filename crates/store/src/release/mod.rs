//! Releases, and what waits for them.

pub mod follow_ups;
pub mod proposals;
pub mod releases;
