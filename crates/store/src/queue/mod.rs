//! Stores the request queues, in five tables.
//!
//! - `queues` has one row of counters for each queue ([`counters`]). Every change locks it first.
//! - `requests` has each request as it was sent, and is never updated ([`requests`]).
//! - `request_turns` has a narrow row for each request that is checked out, dead or waiting for a
//!   time, and for each that has a priority or a group ([`deliveries`] and [`line`](mod@line)).
//! - `request_ends` has a row for each processed request.
//! - `request_inbox` has what a host has enqueued with SQL, until a node takes it ([`inbox`]).
//!
//! A request that has a row in neither `request_turns` nor `request_ends` is *fresh*: it is queued,
//! and has never been checked out.

pub mod counters;
pub mod deliveries;
pub mod inbox;
pub mod line;
pub mod listing;
pub mod requests;

#[expect(deprecated)]
pub use crate::compat::{stocks, turns};
