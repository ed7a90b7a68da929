//! Working time and schedules. This crate does no I/O, and depends on no other part of Dueline.
//!
//! - [`WorkingTime`] combines a time [`Zone`], a [`Calendar`] of days off and weekly opening
//!   [`Hours`]. Its arithmetic counts only the time during which the office is open.
//! - A [`Schedule`] says when a job recurs, and its [`Recurrence`] computes those instants.
//! - [`Duration`], [`ClockTime`] and [`Moment`] are the forms in which settings and requests give
//!   times.

mod calendar;
mod clock_time;
mod compat;
mod duration;
mod hours;
mod moment;
mod schedule;
mod working_day;
mod working_time;
mod zone;

pub use calendar::{Calendar, Day};
pub use clock_time::ClockTime;
#[allow(deprecated)]
pub use compat::Fault;
pub use duration::Duration;
pub use hours::{DayHours, Hours};
pub use moment::{Moment, parse_date, parse_instant};
pub use schedule::{DayOfMonth, Every, OnHoliday, Recurrence, Schedule, ScheduleError};
pub use working_time::{Period, WorkingTime};
pub use zone::Zone;

/// The error for text that can't be parsed. Its message quotes the text and shows the right form.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ParseError(pub String);

/// Implements the OpenAPI schema of a type that is serialized as a string.
#[doc(hidden)]
#[macro_export]
macro_rules! string_schema {
    ($type:ty, $description:literal, $example:literal) => {
        impl utoipa::ToSchema for $type {}

        impl utoipa::PartialSchema for $type {
            fn schema() -> utoipa::openapi::RefOr<utoipa::openapi::Schema> {
                utoipa::openapi::ObjectBuilder::new()
                    .schema_type(utoipa::openapi::Type::String)
                    .description(Some($description))
                    .examples([$example])
                    .into()
            }
        }
    };
}
