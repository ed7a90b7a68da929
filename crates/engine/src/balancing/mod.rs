//! The balancer, which keeps items ranked and assigned, and the views of its work.
//!
//! A run (`run.rs`) first brings the items up to date (`upkeep.rs`), and then deals them
//! (`deal.rs`). Last, it tells the leads of the work that is stuck (`notify_stuck.rs`). The decisions
//! themselves are made in [`dueline_domain::balancing`].

mod board;
mod deal;
mod dry_run;
mod forecast;
mod forecast_input;
mod impact;
mod look_ahead;
mod mend;
mod notify_stuck;
mod preview;
mod run;
mod stuck;
mod take_back;
mod upkeep;
mod why;

pub use board::{Board, PersonLoad, TeamLoad, board};
pub use forecast_input::forecast_input;
pub use impact::{AffectedItem, AffectedItems, Impact};
pub use mend::{Mend, Mended, mend};
pub use preview::{RulesPreview, preview};
pub use run::{PlannedMove, RunReport, runs};
pub use stuck::{Remedy, Stuck};
pub use why::why;

#[allow(deprecated)]
pub use crate::compat::{Desk, TeamDesk, outlook};
