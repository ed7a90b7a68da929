//! The queries of the balancer: the items that it may move, the tallies, and the log of its runs.

pub mod moves;
pub mod runs;
pub mod stuck;
pub mod tallies;
