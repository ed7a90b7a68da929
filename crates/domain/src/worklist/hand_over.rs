//! Passing a person's item to a colleague.

use jiff::Timestamp;
use serde::Deserialize;
use utoipa::ToSchema;

use super::{Assignment, Change, HistoryEvent, Item, Phase, hold::held_by};
use crate::{Key, Problems, Refusal, limits::TEXT_CHARS, office::Office};

/// A request to pass an item to a colleague.
#[derive(Debug, Clone, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct HandOver {
    /// The colleague, who must be eligible for the item.
    pub to: Key,
    /// What the colleague should know. It is listed with the item's other notes.
    pub note: Option<String>,
}

impl Item {
    /// Assigns the item to a colleague, and ends the caller's hold. A wait and a lead's pin stay.
    pub fn hand_over(
        &mut self,
        by: &Key,
        request: &HandOver,
        office: &Office,
        now: Timestamp,
    ) -> Result<Change, Refusal> {
        self.must_belong_to(by)?;

        let mut problems = Problems::default();
        problems.text("note", request.note.as_deref(), TEXT_CHARS);
        if request.to == *by {
            problems.add("to", "the item is yours already");
        }
        problems.finish()?;

        self.pass_to(&request.to, office, now)?;

        let event = HistoryEvent::HandedOver {
            to: request.to.clone(),
            note: request.note.clone().filter(|note| !note.trim().is_empty()),
        };
        Ok(event.into())
    }

    /// Passes the item on for a person who will be away or is leaving: to a colleague, or with
    /// `None` to the balancer. It ends any hold. A wait and a lead's pin stay.
    pub fn hand_on(
        &mut self,
        to: Option<&Key>,
        office: &Office,
        now: Timestamp,
    ) -> Result<Change, Refusal> {
        self.must_be_unfinished()?;
        let Some(to) = to else {
            if self.holder().is_some() {
                self.set_open(now);
            }
            let for_any_team = false;
            return Ok(self.free(for_any_team));
        };

        let from = self.assigned_to().cloned();
        self.pass_to(to, office, now)?;
        let event = HistoryEvent::Assigned {
            from,
            assignee: Some(to.clone()),
            team: None,
            priority: self.pin.map(|pin| pin.priority),
            replaced_team: None,
        };
        Ok(event.into())
    }

    fn pass_to(&mut self, colleague: &Key, office: &Office, now: Timestamp) -> Result<(), Refusal> {
        let pin = self.pin;
        self.name_assignee("to", colleague, office)?;
        if pin.is_some() {
            self.assignment = Assignment::Urgent;
            self.pin = pin;
        }
        if self.holder().is_some() {
            self.set_open(now);
        }
        Ok(())
    }

    /// Refuses unless the item is unfinished, and is assigned to this person.
    pub fn must_belong_to(&self, user: &Key) -> Result<(), Refusal> {
        match self.phase() {
            Phase::Held { holder } if holder != user => return Err(held_by(holder)),
            Phase::Done | Phase::Cancelled => return Err(self.already_finished()),
            Phase::Scheduled { .. }
            | Phase::Open
            | Phase::Paused
            | Phase::Waiting
            | Phase::Held { .. } => {}
        }

        if self.assignee.as_ref() != Some(user) {
            return Err(Refusal::forbidden(
                "not-yours",
                "the item is not on your list",
            ));
        }
        Ok(())
    }
}
