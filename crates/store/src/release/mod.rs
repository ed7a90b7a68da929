//! The queries on releases, and on what is held back until one is signed: follow-up items, and
//! proposed changes to Dueline itself.

pub mod follow_ups;
pub mod proposals;
pub mod releases;
