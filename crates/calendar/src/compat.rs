//! The old names of renamed public items, kept so that code which uses them still compiles.

#[deprecated(note = "use `ScheduleError`")]
pub type Fault = crate::ScheduleError;
