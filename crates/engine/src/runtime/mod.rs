//! The runtime on which every feature stands: callers, transactions, the clock and signals.

pub(crate) mod caller;
pub(crate) mod clock;
pub(crate) mod config;
pub(crate) mod context;
pub(crate) mod engine;
mod fence;
pub(crate) mod live;
mod loop_status;
pub(crate) mod page;
mod signals;

pub(crate) use fence::Fence;
pub(crate) use signals::{Signals, Wake};
