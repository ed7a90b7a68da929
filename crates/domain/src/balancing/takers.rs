//! Decides whether anyone can take an item in time, and if not, what is in the way.
//!
//! The Board, the balancer and the preview of a change all go by this one rule.

use jiff::Timestamp;
use serde::Serialize;
use utoipa::ToSchema;

use super::{Attendance, Lane, Place, Presence, SignatureNeed, attendance::Attendee};
use crate::{Key, release::Slot, worklist::Item};

/// Why nobody can take an item.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, ToSchema, strum::Display,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Obstacle {
    /// Nobody whom it could reach may do it.
    NobodyEligible,
    /// All who may do it are away today.
    AllAway,
    /// It is a signature, and all who could give it today made the work or have signed already.
    NoSigner,
    /// Those whom it can reach are away, and it would be late by their return.
    BackTooLate,
}

/// The people who may take one lane's items from one place.
pub struct Takers<'a> {
    people: Vec<Attendee<'a>>,
    /// Whether the place is one person's list, where an item may wait for that person's return.
    is_personal: bool,
    is_signature: bool,
    /// Whoever is back by then is in time for any item.
    soonest_expected: Timestamp,
}

impl<'a> Attendance<'a> {
    /// Returns who may take a lane's items from a place. From a person's list, that is the person
    /// and those who stand in for them.
    pub fn takers(&self, place: &Place, lane: &Lane) -> Takers<'a> {
        let with_access_to_list = match place {
            Place::User(owner) => self.with_substitutes(owner),
            Place::Waiting | Place::Pool | Place::Team(_) => Vec::new(),
        };
        let reaches = |person: &Attendee| match place {
            Place::Waiting | Place::Pool => true,
            Place::Team(team) => person.user.team.as_ref() == Some(team),
            Place::User(_) => with_access_to_list.contains(&person.key),
        };

        let people = self
            .everyone()
            .filter(|person| reaches(person) && lane.admits(person.user, self.office).is_ok())
            .collect();
        Takers {
            people,
            is_personal: place.user().is_some(),
            is_signature: lane.need != SignatureNeed::Nothing,
            soonest_expected: self.soonest_expected(&lane.entity),
        }
    }

    /// Returns why nobody could take an item if it were in `place`, or `None` if somebody could.
    pub fn obstacle_in(&self, place: &Place, item: &Item) -> Option<Obstacle> {
        let takers = self.takers(place, &Lane::of(item, self.office));
        takers.obstacle(item.slot.as_deref(), item.terms.start_by)
    }

    /// Returns whether nobody could take an item, even after the balancer has done what it can.
    pub fn is_stranded(&self, item: &Item) -> bool {
        if let Some(assignee) = &item.assignee
            && self
                .obstacle_in(&Place::User(assignee.clone()), item)
                .is_none()
        {
            return false;
        }
        // An item that is pinned to a team is restricted to it too, so this covers it.
        self.obstacle_in(&Place::Waiting, item).is_some()
    }

    /// Returns the one person who can give a signature today, if there is exactly one.
    pub fn only_signer(&self, item: &Item) -> Option<&'a Key> {
        let slot = item.slot.as_deref()?;
        let takers = self.takers(&Place::Waiting, &Lane::of(item, self.office));

        let mut signers = takers
            .people
            .iter()
            .filter(|person| person.presence != Presence::Away && slot.admits(person.key).is_ok());
        let first = signers.next()?;
        signers.next().is_none().then_some(first.key)
    }
}

impl Takers<'_> {
    /// Returns what keeps all these items from being taken, whatever their deadlines and makers.
    pub fn obstacle_for_all(&self) -> Option<Obstacle> {
        if self.people.is_empty() {
            return Some(Obstacle::NobodyEligible);
        }

        let mut people = self.people.iter();
        let all_away = people.all(|person| person.presence == Presence::Away);
        (all_away && !self.is_personal).then_some(Obstacle::AllAway)
    }

    /// Returns whether each of these items can be taken, so that none of them has to be read.
    pub fn can_take_all(&self) -> bool {
        !self.is_signature && self.people.iter().any(|person| person.back_at.is_none())
    }

    /// Returns whether any of these people is at work, and is not in the team.
    pub fn anyone_here_outside(&self, team: &Key) -> bool {
        let mut people = self.people.iter();
        people.any(|person| person.back_at.is_none() && person.user.team.as_ref() != Some(team))
    }

    /// Returns what keeps one item from being taken. It has a `slot` if it is a signature.
    pub fn obstacle(&self, slot: Option<&Slot>, start_by: Option<Timestamp>) -> Option<Obstacle> {
        if let Some(obstacle) = self.obstacle_for_all() {
            return Some(obstacle);
        }

        let needed_by = start_by
            .unwrap_or(Timestamp::MAX)
            .max(self.soonest_expected);
        let mut obstacle = Obstacle::NoSigner;
        for person in &self.people {
            let is_barred = slot.is_some_and(|slot| slot.admits(person.key).is_err());
            let is_out_of_reach = person.presence == Presence::Away && !self.is_personal;
            if is_barred || is_out_of_reach {
                continue;
            }
            if person.back_at.is_none_or(|back_at| back_at <= needed_by) {
                return None;
            }
            obstacle = Obstacle::BackTooLate;
        }
        Some(obstacle)
    }
}
