//! Long tests under a mixed load, which check that Dueline keeps what it has acknowledged.
//!
//! Simulated [`clients`] call the server and write its responses to a [`client_log`]. Afterwards
//! the [`checker`] compares that log with what is stored. There are two such tests: [`faults`] runs
//! three nodes and injects faults, and [`soak`] runs one node undisturbed for a long time.

mod api_client;
mod case_clients;
mod checker;
mod client_log;
mod clients;
mod cluster;
pub mod faults;
mod load;
mod mock_host;
mod mock_mail_server;
pub mod soak;
