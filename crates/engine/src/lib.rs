//! Dueline's use cases, with their permission checks, and its background loops.
//!
//! Most use cases are plain functions of a [`Context`], which [`Engine::read`] and
//! [`Engine::write`] run in one transaction. Those that take several transactions are methods of
//! [`Engine`].
//!
//! The crate has three levels. Each uses only itself and those below it. From the bottom:
//!
//! 1. The **runtime** (`runtime/`) has what every feature needs: callers, transactions and their
//!    context, the clock and signals. It knows no feature.
//! 2. The **features** are all the modules that this list doesn't name, such as [`worklist`] and
//!    [`queue`]. They hold the use cases, and may use each other.
//! 3. The **loops** (`loops/`) call the features in the background. A feature never calls a loop.
//!    It sends a signal through the runtime, which wakes the loop.
//!
//! The rule also covers the methods that a level adds to [`Engine`] and [`Context`]. Where the
//! runtime needs something from a feature, `assembly.rs` hands it over when the engine is opened.
//! The test suite's `levels.rs` fails when a level uses one above it.

pub mod access;
pub mod audit;
pub mod balancing;
pub mod dispatch;
pub mod documents;
pub mod erasure;
pub mod feed;
pub mod imports;
pub mod job;
pub mod learning;
pub mod mail;
pub mod metrics;
pub mod nodes;
pub mod notifications;
pub mod office;
pub mod queue;
pub mod release;
pub mod report;
pub mod staffing;
pub mod step;
pub mod worklist;

mod alerts;
mod assembly;
mod backup;
mod compat;
mod ledger;
mod loops;
mod permissions;
mod runtime;
mod trigger;

pub use dueline_store::{Checked, Database, Error, Result, cryptography, history::seal::Head};
pub use permissions::Permission;
pub use runtime::caller::Caller;
pub use runtime::clock::Clock;
pub use runtime::config::Config;
pub use runtime::context::Context;
pub use runtime::engine::{Engine, Work};
pub use runtime::live::Changes;
pub use runtime::mail_server::MailServer;
pub use runtime::outbound::Proxies;
pub use runtime::page::{Page, Paging};

use runtime::CHUNK;
