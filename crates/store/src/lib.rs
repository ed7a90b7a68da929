//! Storage, on SQLite and PostgreSQL. Each query is written once, as a function of a [`Tx`].

pub mod access;
pub mod balancing;
pub mod history;
pub mod imports;
pub mod leases;
pub mod office;
pub mod release;
pub mod worklist;

mod column;
mod database;
mod driver;
mod error;
mod migrate;
mod sql;
mod tx;

pub use database::{Access, Database};
pub use error::{Error, Result};
pub use tx::Tx;
