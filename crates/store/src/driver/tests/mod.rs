//! Tests of the drivers on real databases. Those for PostgreSQL are ignored by default, and run
//! with `.ci/postgres cargo test --lib -- --ignored on_postgresql`.

mod indexes;
mod statements;
mod transactions;
