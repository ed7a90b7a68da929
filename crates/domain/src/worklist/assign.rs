//! Whom an item is assigned to, and how a lead changes that by hand. The automatic assignments
//! are made in [`crate::balancing`].

use std::num::NonZeroU16;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Change, HistoryEvent, Item, Phase, hold::held_by};
use crate::{Key, Refusal, office::Office};

/// Who decided whom an item is assigned to, and so what the balancer may do with it.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    ToSchema,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Assignment {
    /// Nobody has decided yet. The creator gave a team, or nothing.
    Creation,
    /// The balancer chose, and may choose again.
    Automatic,
    /// A person was named. The balancer ranks the item, but doesn't move it.
    Manual,
    /// A lead assigned the item and pinned its rank.
    Urgent,
    /// The item was handed back to the balancer, or taken back by it.
    Free,
}

impl Assignment {
    /// Returns whether a person decided, so that the balancer must not move the item.
    pub fn is_by_hand(self) -> bool {
        matches!(self, Self::Manual | Self::Urgent)
    }
}

/// A rank that a lead chose. Pinned items come first within their priority, by position.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Pin {
    pub priority: NonZeroU16,
    pub position: NonZeroU16,
}

/// A request to assign an item. It takes exactly one of `assignee`, `team` and `free`.
#[derive(Debug, Clone, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Assign {
    pub assignee: Option<Key>,
    /// Restricts the item to this team, and lets the balancer deal it there.
    pub team: Option<Key>,
    /// Hands the item back to the balancer, and undoes a restriction to a team that a lead chose.
    #[serde(default)]
    pub free: bool,
    /// With `free`, lifts the restriction to a team even if the item was created with it.
    #[serde(default)]
    pub any_team: bool,
    /// Pins the item's rank.
    #[serde(default)]
    pub urgent: bool,
    /// The priority to pin it at. The default is 1.
    #[schema(value_type = Option<u16>, minimum = 1)]
    pub priority: Option<NonZeroU16>,
    /// Its place among the pinned items of that priority. The default is 1.
    #[schema(value_type = Option<u16>, minimum = 1)]
    pub position: Option<NonZeroU16>,
}

impl Assign {
    /// Returns the pin that the request asks for, if it is urgent.
    fn pin(&self) -> Result<Option<Pin>, Refusal> {
        if !self.urgent {
            if self.priority.is_some() || self.position.is_some() {
                return Err(Refusal::invalid(
                    "urgent",
                    "must be true where a priority or a position is given",
                ));
            }
            return Ok(None);
        }

        if self.free {
            return Err(Refusal::invalid("urgent", "needs an assignee or a team"));
        }
        Ok(Some(Pin {
            priority: self.priority.unwrap_or(NonZeroU16::MIN),
            position: self.position.unwrap_or(NonZeroU16::MIN),
        }))
    }
}

impl Item {
    /// Assigns the item to a person or a team, or hands it back to the balancer.
    pub fn assign(&mut self, request: &Assign, office: &Office) -> Result<Change, Refusal> {
        let pin = request.pin()?;
        if request.any_team && !request.free {
            return Err(Refusal::invalid("any_team", "needs free to be true"));
        }
        match self.phase() {
            Phase::Scheduled { .. } | Phase::Open | Phase::Paused | Phase::Waiting => {}
            Phase::Held { holder } => return Err(held_by(holder)),
            Phase::Done | Phase::Cancelled => return Err(self.already_finished()),
        }

        let from = self.assigned_to().cloned();
        let replaced_team = request.team.as_ref().and(self.details.team.clone());
        match (&request.assignee, &request.team, request.free) {
            (Some(assignee), None, false) => self.name_assignee("assignee", assignee, office)?,
            (None, Some(team), false) => {
                self.restrict_to_team(team, office)?;
                // The balancer doesn't deal a pinned item, so that goes straight to the team.
                let assigned_team = if pin.is_some() {
                    Some(team.clone())
                } else {
                    None
                };
                self.set_assignment(Assignment::Free, None, assigned_team);
            }
            (None, None, true) => {
                self.pin = None;
                return Ok(self.free(request.any_team));
            }
            _ => {
                return Err(Refusal::invalid(
                    "assignee",
                    "give exactly one of assignee, team and free",
                ));
            }
        }

        if pin.is_some() {
            self.assignment = Assignment::Urgent;
            self.pin = pin;
        }
        let event = HistoryEvent::Assigned {
            from,
            assignee: request.assignee.clone(),
            team: request.team.clone(),
            priority: pin.map(|pin| pin.priority),
            replaced_team,
        };
        Ok(event.into())
    }

    /// Hands an item that nobody holds back to the balancer. A lead's pin stays.
    pub fn free(&mut self, for_any_team: bool) -> Change {
        let from = self.assigned_to().cloned();
        let lifted_team = self.details.team.take_if(|_| for_any_team);
        self.move_with_pin(Assignment::Free, None, None);
        HistoryEvent::Freed { from, lifted_team }.into()
    }

    /// Assigns the item to a person by hand. If they are not eligible, the refusal blames `field`
    /// of the caller's input.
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
        if let Err(exclusion) = self.admits(assignee, office) {
            return Err(exclusion.invalidates(field, assignee));
        }

        self.set_assignment(Assignment::Manual, Some(assignee.clone()), None);
        Ok(())
    }

    fn restrict_to_team(&mut self, team: &Key, office: &Office) -> Result<(), Refusal> {
        if self.for_admins {
            return Err(Refusal::invalid("team", "this item is for any admin"));
        }
        if !office.teams.contains_key(team) {
            return Err(Refusal::invalid("team", format!("unknown team \"{team}\"")));
        }

        self.details.team = Some(team.clone());
        Ok(())
    }

    /// Returns the key of the person that the item is assigned to, or else of the team.
    pub(super) fn assigned_to(&self) -> Option<&Key> {
        self.assignee.as_ref().or(self.assigned_team.as_ref())
    }

    /// Assigns the item to a person, a team or nobody, without any check. This removes any pin.
    pub(crate) fn set_assignment(
        &mut self,
        assignment: Assignment,
        assignee: Option<Key>,
        team: Option<Key>,
    ) {
        self.move_with_pin(assignment, assignee, team);
        self.pin = None;
    }

    /// Does what [`Self::set_assignment`] does, and keeps the pin.
    pub(crate) fn move_with_pin(
        &mut self,
        assignment: Assignment,
        assignee: Option<Key>,
        team: Option<Key>,
    ) {
        self.assignment = assignment;
        self.assignee = assignee;
        self.assigned_team = team;
    }
}
