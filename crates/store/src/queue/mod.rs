//! Stores the request queues, in four tables.
//!
//! - `queues` has one row of counters for each queue ([`counters`]). Every change locks it first.
//! - `requests` has each request as it was sent, and is never updated ([`requests`]).
//! - `request_turns` has a narrow row for each request that is checked out, dead or waiting for a
//!   time ([`deliveries`]).
//! - `request_ends` has a row for each processed request.
//!
//! A request that has a row in neither of the last two is *fresh*: it is queued, and has never been
//! checked out.

pub mod counters;
pub mod deliveries;
pub mod listing;
pub mod requests;

#[expect(deprecated)]
pub use crate::compat::{stocks, turns};
