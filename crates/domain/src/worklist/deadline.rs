//! The ways in which people move a deadline after an item has arrived.

use dueline_calendar::{Period, WorkingTime};
use jiff::Timestamp;
use serde::Deserialize;
use utoipa::ToSchema;

use super::{Change, Details, HistoryEvent, Item, Terms, optional_instant};
use crate::{Problems, Refusal, limits::TEXT_CHARS, office::Office};

/// What has happened to the work's deadline since it arrived. No caller sets this directly, so it
/// outlasts a change of the other details. The work's signatures and corrections inherit it.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Adjustments {
    /// The waits that have ended, the earliest first. They are kept as periods and not as a sum, so
    /// that they can be counted again under other hours, holidays or classes.
    pub waits: Vec<Period>,
    /// The deadline that a lead has set in place of the original one.
    pub moved_due_at: Option<Timestamp>,
}

/// A lead's request to move an item's deadline.
#[derive(Debug, Clone, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct MoveDeadline {
    /// The new deadline. `null` restores the original one.
    #[serde(deserialize_with = "optional_instant")]
    #[schema(required)]
    pub due_at: Option<Timestamp>,
    pub reason: String,
}

impl Item {
    /// Moves the deadline, or restores the original one. Returns `None` if it is there already.
    pub fn move_deadline(
        &mut self,
        request: &MoveDeadline,
        office: &Office,
    ) -> Result<Option<Change>, Refusal> {
        self.must_be_unfinished()?;

        let mut problems = Problems::default();
        problems.filled("reason", Some(&request.reason), TEXT_CHARS);
        if request
            .due_at
            .is_some_and(|due_at| due_at < self.details.received_at)
        {
            problems.add("due_at", "is before the item was received");
        }
        problems.finish()?;

        let mut details = self.details.clone();
        details.adjustments.moved_due_at = request.due_at;
        if details == self.details {
            return Ok(None);
        }
        self.check_frozen_fields(&details)?;

        let before = self.terms.due_at;
        self.terms = Terms::of(&details, &self.entity, office)?;
        self.details = details;

        let event = HistoryEvent::DeadlineMoved {
            before,
            after: self.terms.due_at,
            reason: request.reason.clone(),
        };
        Ok(Some(event.into()))
    }

    /// Returns the deadline as it would be if no lead had moved it.
    pub fn original_due_at(&self) -> Option<Timestamp> {
        if self.details.adjustments.moved_due_at.is_some() {
            self.terms.original_due_at
        } else {
            self.terms.due_at
        }
    }
}

impl Details {
    /// Returns the deadline for a diary entry that has one of its own, and is being moved to open as
    /// `moved` says. The entry keeps the working time that it had between opening and being due.
    pub fn due_after_move(&self, moved: &Self, time: &WorkingTime) -> Option<Timestamp> {
        let old_due = self.due_at?;
        let allowed = time.between(self.opens_at(time)?, old_due);
        let new_due = time.add(moved.opens_at(time)?, allowed)?;

        // A deadline that was given as a date is the midnight that ends it, and stays one.
        let zone = &time.zone;
        let was_a_date = old_due == zone.start_of(zone.date(old_due));
        let is_midnight = new_due == zone.start_of(zone.date(new_due));
        if was_a_date && !is_midnight {
            Some(zone.end_of(zone.date(new_due)))
        } else {
            Some(new_due)
        }
    }
}
