//! What the balancer reads and writes.

pub mod moves;
pub mod runs;
pub mod tallies;
