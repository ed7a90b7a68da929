//! Storage, on SQLite and PostgreSQL. Each query is written once, as a function of a [`Tx`].

pub mod access;
pub mod alerts;
pub mod balancing;
pub mod dispatch;
pub mod history;
pub mod imports;
pub mod job;
pub mod leases;
pub mod nodes;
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
mod tx;

pub use check::check;
pub use database::{Access, Database};
pub use driver::postgres::connector::cryptography;
pub use error::{Error, Result};
pub use tx::Tx;
