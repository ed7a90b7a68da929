//! The use cases, with their permission checks, and the background loops.
//!
//! Most use cases are plain functions of a [`Context`], which [`Engine::read`] and [`Engine::write`] run in one
//! transaction. Those that take several transactions are methods of [`Engine`].

pub mod access;
pub mod audit;
pub mod balancing;
pub mod dispatch;
pub mod imports;
pub mod job;
pub mod metrics;
pub mod nodes;
pub mod office;
pub mod queue;
pub mod release;
pub mod report;
pub mod step;
pub mod worklist;

mod alerts;
mod backup;
mod compat;
mod ledger;
mod loops;
mod runtime;
mod trigger;

pub use dueline_store::{Database, Error, Result, cryptography};
pub use runtime::caller::Caller;
pub use runtime::clock::Clock;
pub use runtime::config::{Config, MailServer};
pub use runtime::context::Context;
pub use runtime::engine::{Engine, Work};
pub use runtime::live::Changes;
pub use runtime::page::{Page, Paging};

/// How many items long work takes on before it lets others go first.
const CHUNK: usize = 250;
