//! Takes an item back from a person who can't do it, so that it is dealt again.
//!
//! The planner moves only the items that it placed itself. This covers the others too: those that
//! were assigned by hand, pinned or paused, and those that are waiting or scheduled.

use super::{Attendance, Candidate, Cause, Exclusion, Lane, MoveReason, Place};
use crate::{
    office::Office,
    worklist::{Assignment, Change, HistoryEvent, Item},
};

impl Item {
    /// Returns why the item must leave the person that it is assigned to, or `None` if it stays.
    ///
    /// It leaves someone who may no longer do it. It leaves someone who is not there only if it would
    /// be late by their return, no substitute can do it, and a colleague can.
    pub fn cause_to_take_back(&self, attendance: &Attendance) -> Option<Cause> {
        if self.is_with_someone_ineligible(attendance.office) {
            return Some(Cause::Ineligible);
        }

        let assignee = self.assignee.as_ref()?;
        if !self.phase().is_claimable() || attendance.back_at(assignee).is_none() {
            return None;
        }

        let lane = Lane::of(self, attendance.office);
        let own_takers = attendance.takers(&Place::User(assignee.clone()), &lane);
        let colleagues = attendance.takers(&Place::Waiting, &lane);
        own_takers
            .must_leave_to(
                &colleagues,
                &Candidate::of(self),
                attendance.presence(assignee),
            )
            .then_some(Cause::Away)
    }

    /// Returns whether the item's assignee may no longer do it. A held item doesn't count, because
    /// its hold has to end first.
    pub fn is_with_someone_ineligible(&self, office: &Office) -> bool {
        let Some(assignee) = &self.assignee else {
            return false;
        };
        !self.phase().is_finished()
            && self.holder().is_none()
            && self.admits(assignee, office).is_err()
    }

    /// Returns whether the item is a signature above its assignee's limit. Its lane may admit them
    /// all the same, and then the planner doesn't notice.
    pub fn exceeds_assignees_limit_within_band(&self, office: &Office) -> bool {
        let (Some(assignee), Some(_)) = (&self.assignee, &self.slot) else {
            return false;
        };
        let exclusion = self.admits(assignee, office);
        let is_in_lane = |lane: &Lane| lane.admits(&office.users[assignee], office).is_ok();

        self.holder().is_none()
            && matches!(exclusion, Err(Exclusion::Limit(..)))
            && self.standing.lane.as_ref().is_some_and(is_in_lane)
    }

    /// Hands the item back to the balancer. A pin, a pause and a wait all stay.
    pub fn take_back(&mut self, cause: Cause) -> Change {
        let reason = MoveReason {
            cause,
            from: self.assignee.clone(),
            assignee: None,
            assigned_team: None,
            free_seconds: None,
            runner_up: None,
            runner_up_free_seconds: None,
        };
        self.move_with_pin(Assignment::Free, None, None);
        HistoryEvent::Dealt(reason).into()
    }
}
