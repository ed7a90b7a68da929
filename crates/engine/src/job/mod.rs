//! Scheduled jobs. They are created and changed as settings are.

mod carry_out;
mod control;
mod entities;
mod find;
mod log;
mod revise;
mod slots;
mod take;

pub use control::{cancel, pause, resume, run_now};
pub use find::{JobView, Preview, PreviewTimes, RunOutput, get, list, output, preview, run, runs};
pub(crate) use find::{READERS, status};
pub(crate) use revise::revise;
pub(crate) use slots::{CLOCK_TOLERANCE, follow_clock_back};
pub(crate) use take::{interrupt_orphans, interrupt_unknown, take_due};
