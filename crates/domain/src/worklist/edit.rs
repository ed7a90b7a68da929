//! Changing an item's details, and cancelling it.

use jiff::Timestamp;

use super::{
    Assignment, Change, Details, FieldChanges, Finish, HistoryEvent, Item, ItemChanges, Phase,
    Terms,
};
use crate::{
    ErrorKind, Key, Refusal,
    office::{Collection, Office},
};

impl Item {
    /// Does what [`Self::replace_details`] does, for a change that no person made.
    pub fn change(&mut self, details: Details, office: &Office) -> Result<Change, Refusal> {
        let changes = self.replace_details(None, details, office)?;
        Ok(HistoryEvent::Changed(changes).into())
    }

    /// Replaces the details, and returns what changed. `by` is remembered if the amount changes.
    ///
    /// An assignee who may no longer do the item loses it. A holder doesn't: a change that would
    /// take the item from them is refused. After a refusal the item must not be stored.
    pub fn replace_details(
        &mut self,
        by: Option<&Key>,
        mut details: Details,
        office: &Office,
    ) -> Result<ItemChanges, Refusal> {
        self.must_be_unfinished()?;

        // A new `due_at` is the later word, and replaces a deadline that a lead has moved.
        details.adjustments = self.details.adjustments.clone();
        if details.due_at != self.details.due_at {
            details.adjustments.moved_due_at = None;
        }
        details.case = self.details.case.clone();
        details.accept_fields(&self.details.fields, office)?;
        self.check_new_details(&details, office)?;

        let mut changes = ItemChanges {
            fields: FieldChanges::between(&self.details, &details),
            ..ItemChanges::default()
        };
        if details.money() != self.details.money() {
            changes.old_amount = self.details.money();
            changes.new_amount = details.money();
        }
        let is_rescheduled = details.not_before != self.details.not_before;
        let holder_was_eligible = self
            .holder()
            .is_some_and(|holder| self.admits(holder, office).is_ok());

        self.terms = Terms::of(&details, &self.entity, office)?;
        self.past
            .record_amount(self.details.money(), details.money(), by);
        if details.action != self.details.action {
            self.past
                .record_bands(office.bands(self.details.action.as_ref()));
        }
        self.details = details;

        match self.phase() {
            Phase::Held { holder } => {
                let is_hidden = !office.is_interactive(&self.details.kind);
                let lost_eligibility = holder_was_eligible && self.admits(holder, office).is_err();
                if is_rescheduled || is_hidden || lost_eligibility {
                    let message = format!("{holder} has it in hand, and this would take it away");
                    let refusal = Refusal::conflict("held", message);
                    return Err(refusal.mentioning(Collection::Users, holder));
                }
            }
            Phase::Scheduled { .. } | Phase::Open | Phase::Paused | Phase::Waiting => {
                changes.taken_from = self.unassign_if_ineligible(office);
            }
            Phase::Done | Phase::Cancelled => {}
        }
        Ok(changes)
    }

    fn check_new_details(&self, new: &Details, office: &Office) -> Result<(), Refusal> {
        self.check_frozen_fields(new)?;

        // Dueline made the subject of a release's item, which may be longer than a caller's.
        let mut checked = new.clone();
        if self.release.is_some() {
            checked.subject = None;
        }
        checked.check(office)?;

        if new.kind != self.details.kind || new.subject != self.details.subject {
            new.check_not_reserved()?;
        }
        Ok(())
    }

    /// Takes the item from a person or a team that may not do it, and returns whom.
    fn unassign_if_ineligible(&mut self, office: &Office) -> Option<Key> {
        let is_with_wrong_team = match (&self.details.team, &self.assigned_team) {
            (Some(required), Some(assigned)) => required != assigned,
            _ => false,
        };
        let is_with_wrong_person = self
            .assignee
            .as_ref()
            .is_some_and(|assignee| self.admits(assignee, office).is_err());
        if !is_with_wrong_team && !is_with_wrong_person {
            return None;
        }

        let taken_from = self.assigned_to().cloned();
        self.set_assignment(Assignment::Creation, None, None);
        taken_from
    }

    /// Lets the signatures go by the present amount, on the word of the host or a lead. Returns
    /// whether an earlier amount counted until now. An item that is being signed stays as it is.
    pub fn confirm_amount(&mut self, by: &Key, office: &Office) -> bool {
        if self.slot.is_some() {
            return false;
        }

        let had_higher_amount = self
            .past
            .higher_than(self.details.money(), office)
            .is_some();
        if office.is_person(by) {
            self.past.waive_amounts(by);
        } else {
            self.past.forget_amounts();
        }
        had_higher_amount
    }

    /// Returns whether the item's content differs from that of an earlier state of it. Its rank,
    /// its assignment and its hold are not content. Its data is, but is stored apart, so the
    /// caller has to compare that.
    pub fn content_differs(&self, earlier: &Self) -> bool {
        self.details != earlier.details
            || self.past != earlier.past
            || self.waiting != earlier.waiting
            || self.slot != earlier.slot
            || self.finish != earlier.finish
    }

    /// Refuses a caller who last saw another revision.
    pub fn must_have_revision(&self, seen: i64) -> Result<(), Refusal> {
        if seen == self.revision {
            return Ok(());
        }
        let message = format!(
            "the item has changed since version {seen}, and is now at version {}",
            self.revision
        );
        Err(Refusal::new(ErrorKind::Outdated, "outdated", message))
    }

    /// Cancels the item, even if someone holds it.
    pub fn cancel(
        &mut self,
        by: Option<&Key>,
        reason: Option<&str>,
        now: Timestamp,
    ) -> Result<Change, Refusal> {
        self.must_be_unfinished()?;

        let event = HistoryEvent::Cancelled {
            reason: reason.map(str::to_owned),
            holder: self.holder().cloned(),
        };
        self.set_cancelled(Finish {
            at: now,
            by: by.cloned(),
            outcome: None,
        });
        Ok(event.into())
    }
}
