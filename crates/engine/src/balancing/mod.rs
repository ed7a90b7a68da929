//! The manager, and what it shows of its work.

mod board;
mod deal;
mod dry_run;
mod forecast_input;
mod preview;
mod run;
mod upkeep;
mod why;

pub use board::{Board, Desk, Stuck, TeamDesk, board};
pub use forecast_input::outlook;
pub use preview::{RulesPreview, preview};
pub use run::{PlannedMove, RunReport, runs};
pub use why::why;
