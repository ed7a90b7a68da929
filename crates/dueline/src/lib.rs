//! The binary: the HTTP API, the pages and the command line. They all call the engine's use cases.

pub mod cli;
pub mod server;

mod api;
mod chart;
mod download;
mod export;
mod holidays;
mod upload;
mod web;
