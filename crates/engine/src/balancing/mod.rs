//! The balancer, which keeps items ranked and assigned, and the views of its work.
//!
//! A run (`run.rs`) first brings the items up to date (`upkeep.rs`), and then deals them
//! (`deal.rs`). The decisions themselves are made in [`dueline_domain::balancing`]. The other
//! files only read.

mod board;
mod deal;
mod dry_run;
mod forecast_input;
mod preview;
mod run;
mod stuck;
mod upkeep;
mod why;

pub use board::{Board, PersonLoad, TeamLoad, board};
pub use forecast_input::forecast_input;
pub use preview::{RulesPreview, preview};
pub use run::{PlannedMove, RunReport, runs};
pub use stuck::Stuck;
pub use why::why;

#[allow(deprecated)]
pub use crate::compat::{Desk, TeamDesk, outlook};
