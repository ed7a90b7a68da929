//! The runtime on which every feature stands: callers, transactions, the clock and signals.
//!
//! This is the lowest of the crate's three levels. It imports no feature and no loop, and gets what
//! it needs from the features as [`Features`].

pub(crate) mod caller;
pub(crate) mod clock;
pub(crate) mod config;
pub(crate) mod context;
pub(crate) mod engine;
mod features;
mod fence;
pub(crate) mod live;
mod loop_status;
pub(crate) mod mail_server;
mod offices;
mod organisation_locks;
pub(crate) mod outbound;
pub(crate) mod page;
mod readers;
mod signals;

pub(crate) use features::Features;
pub(crate) use fence::Fence;
pub(crate) use organisation_locks::OrganisationGuard;
pub(crate) use signals::{Signals, Wake};

/// How many items long work takes on before it lets others go first.
pub(crate) const CHUNK: usize = 250;
