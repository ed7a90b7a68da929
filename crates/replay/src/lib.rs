//! One simulator with two uses: replaying an office's event log under several policies, and running its live items
//! forward. Dueline's policies decide by the same functions of `dueline-domain` as the server.

pub mod forecast;
pub mod log;
pub mod model;
pub mod score;
pub mod simulation;
