//! A lead's say in where an item lies.

use std::num::NonZeroU16;

use serde::Deserialize;
use utoipa::ToSchema;

use super::{Assignment, Change, Event, Item, Pin, hold::held_by};
use crate::{Key, Refusal, office::Office};

/// Takes exactly one of `assignee`, `team` and `free`.
#[derive(Debug, Clone, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Assign {
    pub assignee: Option<Key>,
    /// Restricts the item to this team, and frees it there.
    pub team: Option<Key>,
    /// Hands the item back to the balancer, within any restriction.
    #[serde(default)]
    pub free: bool,
    /// Pins the rank.
    #[serde(default)]
    pub urgent: bool,
    /// The priority to pin it at. 1, unless given.
    #[schema(value_type = Option<u16>, minimum = 1)]
    pub priority: Option<NonZeroU16>,
    /// Its place among the pinned items of that priority. 1, unless given.
    #[schema(value_type = Option<u16>, minimum = 1)]
    pub position: Option<NonZeroU16>,
}

impl Assign {
    fn pin(&self) -> Result<Option<Pin>, Refusal> {
        if self.urgent && self.free {
            return Err(Refusal::invalid("urgent", "needs an assignee or a team"));
        }
        if !self.urgent && self.priority.or(self.position).is_some() {
            return Err(Refusal::invalid(
                "urgent",
                "must be true where a priority or a position is given",
            ));
        }
        let or_first = |number: Option<_>| number.unwrap_or(NonZeroU16::MIN);
        Ok(self.urgent.then(|| Pin {
            priority: or_first(self.priority),
            position: or_first(self.position),
        }))
    }
}

impl Item {
    pub fn assign(&mut self, order: &Assign, office: &Office) -> Result<Change, Refusal> {
        let pin = order.pin()?;
        self.must_be_unfinished()?;
        if let Some(holder) = self.holder() {
            return Err(held_by(holder));
        }
        let from = self.assignee.clone().or_else(|| self.assigned_team.clone());
        match (&order.assignee, &order.team, order.free) {
            (Some(assignee), None, false) => self.name_assignee("assignee", assignee, office)?,
            (None, Some(_), false) if self.for_admins => {
                return Err(Refusal::invalid("team", "this item is for any admin"));
            }
            (None, Some(team), false) if !office.teams.contains_key(team) => {
                return Err(Refusal::invalid("team", format!("unknown team \"{team}\"")));
            }
            (None, Some(team), false) => {
                self.details.team = Some(team.clone());
                self.lay(Assignment::Free, None, pin.map(|_| team.clone()));
            }
            (None, None, true) => self.lay(Assignment::Free, None, None),
            _ => {
                return Err(Refusal::invalid(
                    "assignee",
                    "give exactly one of assignee, team and free",
                ));
            }
        }
        if pin.is_some() {
            (self.assignment, self.pin) = (Assignment::Urgent, pin);
        }
        Ok(Change::new(if order.free {
            Event::Freed
        } else {
            Event::Assigned
        })
        .with("from", from)
        .with("assignee", &order.assignee)
        .with("team", &order.team)
        .with("priority", pin.map(|pin| pin.priority)))
    }

    /// Gives it to a person who is eligible, as `manual`. A refusal names `field`.
    pub fn name_assignee(
        &mut self,
        field: &str,
        assignee: &Key,
        office: &Office,
    ) -> Result<(), Refusal> {
        if !office.users.contains_key(assignee) {
            return Err(Refusal::invalid(
                field,
                format!("unknown user \"{assignee}\""),
            ));
        }
        self.admits(assignee, office).map_err(|exclusion| {
            Refusal::invalid(field, exclusion.about(assignee)).coded("not-eligible")
        })?;
        self.lay(Assignment::Manual, Some(assignee.clone()), None);
        Ok(())
    }
}
