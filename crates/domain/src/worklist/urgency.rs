//! The one definition of "late" and "should have been started".
//!
//! Lists, reports, triggers, the forecast and the replay all ask here. The filter by urgency and
//! the counts for the metrics run in the database, so the store restates this in SQL.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// How pressing an item is: `green` is on time, `yellow` should have been started, `red` is late.
#[derive(
    Debug,
    Clone,
    Copy,
    Hash,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    ToSchema,
    strum::Display,
    strum::EnumString,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Urgency {
    #[default]
    Green,
    /// Its `start_by` has passed.
    Yellow,
    /// Its `due_at` has passed.
    Red,
}

impl Urgency {
    /// Every urgency, from the least pressing to the most.
    pub const ALL: [Self; 3] = [Self::Green, Self::Yellow, Self::Red];

    /// Returns the urgency, at the instant `at`, of work that has these limits.
    pub fn of(start_by: Option<Timestamp>, due_at: Option<Timestamp>, at: Timestamp) -> Self {
        if due_at.is_some_and(|due_at| Self::has_passed(due_at, at)) {
            Self::Red
        } else if start_by.is_some_and(|start_by| Self::has_passed(start_by, at)) {
            Self::Yellow
        } else {
            Self::Green
        }
    }

    /// Returns whether a limit has passed. Work that ends exactly at its deadline is on time.
    pub fn has_passed(limit: Timestamp, at: Timestamp) -> bool {
        at > limit
    }

    /// Returns the first instant at which a limit has passed. Times are stored in milliseconds.
    pub fn passes_at(limit: Timestamp) -> Timestamp {
        limit + SignedDuration::from_millis(1)
    }
}
