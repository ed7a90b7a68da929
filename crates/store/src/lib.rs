//! Dueline's storage, on SQLite and PostgreSQL. All SQL is in this crate.
//!
//! [`Database::run`] runs a closure in a transaction, and hands it a [`Tx`]. The public modules
//! hold the queries, each written once for both databases as a function of that `Tx`. They check no
//! permissions, which is the engine's job.

pub mod access;
pub mod alerts;
pub mod balancing;
pub mod dispatch;
pub mod documents;
pub mod erasure;
pub mod feed;
pub mod history;
pub mod imports;
pub mod job;
pub mod learning;
pub mod leases;
pub mod mail;
pub mod nodes;
pub mod notifications;
pub mod office;
pub mod outbox;
pub mod queue;
pub mod release;
pub mod report;
pub mod worklist;

mod check;
mod column;
mod compat;
mod copy;
mod database;
mod driver;
mod error;
mod migrate;
mod sql;
mod tables;
mod tx;

pub use check::{Checked, check, check_with_head, damage_in_file};
pub use database::{Access, Database};
pub use driver::postgres::tls::cryptography;
pub use error::{Error, Result};
pub use tx::Tx;
