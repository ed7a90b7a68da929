//! The manager, and what it shows of its work.

mod board;
mod deal;
mod outlook;
mod preview;
mod rehearsal;
mod run;
mod upkeep;
mod why;

pub use board::{Board, Desk, Stuck, TeamDesk, board};
pub use outlook::outlook;
pub use preview::{RulesPreview, preview};
pub use run::{PlannedMove, RunReport, runs};
pub use why::why;
