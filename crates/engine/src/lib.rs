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
mod background;
mod backup;
mod caller;
mod clock;
mod compat;
mod config;
mod context;
mod engine;
mod ledger;
mod live;
mod page;
mod trigger;

pub use caller::Caller;
pub use clock::Clock;
pub use config::{Config, MailServer};
pub use context::Context;
pub use dueline_store::{Database, Error, Result, cryptography};
pub use engine::{Engine, Work};
pub use live::Changes;
pub use page::{Page, Paging};

/// How many items long work takes on before it lets others go first.
const CHUNK: usize = 250;
