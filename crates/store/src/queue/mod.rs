//! Queues. A request is written once, has a narrow row of its own while it takes its turns, and another at its end.

pub mod listing;
pub mod requests;
pub mod stocks;
pub mod turns;
