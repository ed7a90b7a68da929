//! The use cases of scheduled jobs.
//!
//! A job is a setting, so it is created and changed as other settings are, and `revise` then
//! updates its agenda. The scheduler begins the runs that are due (`take`), and this node carries
//! each of them out (`carry_out`). People read jobs through `find`, and act on them in `control`.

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
