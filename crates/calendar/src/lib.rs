//! Working time: when an office is open, and arithmetic that counts only those hours. And schedules, which
//! recur on the same calendars.

mod calendar;
mod clock_time;
mod duration;
mod hours;
mod moment;
mod schedule;
mod working_time;
mod zone;

pub use calendar::{Calendar, Day};
pub use clock_time::ClockTime;
pub use duration::Duration;
pub use hours::Hours;
pub use moment::{Moment, parse_date, parse_instant};
pub use schedule::{DayOfMonth, Every, Fault, OnHoliday, Recurrence, Schedule};
pub use working_time::{Period, WorkingTime};
pub use zone::Zone;

/// Text that is not what it should be. The message quotes it and shows the right form.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ParseError(pub String);

/// Describes a type that is written as a string, for the OpenAPI document.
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
