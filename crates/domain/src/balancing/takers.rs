//! Decides whether anyone can take an item in time, and if not, what is in the way.
//!
//! The Board, the balancer and the preview of a change all go by this one rule.

use jiff::Timestamp;
use serde::Serialize;
use utoipa::ToSchema;

use super::{
    AmountToSign, Attendance, Candidate, Lane, Place, Presence, SignatureNeed, attendance::Attendee,
};
use crate::{
    Key,
    office::{Office, substitutes_of},
    worklist::Item,
};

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
    office: &'a Office,
    action: Option<Key>,
    /// Whether an item may wait for someone who is away today, if they are back in time. It may on
    /// a person's list, and anywhere while the entity is closed.
    may_wait_for_return: bool,
    is_signature: bool,
    /// A person who returns by this time counts as in time, even for an overdue item.
    return_deadline: Timestamp,
    has_closed_for_today: bool,
    now: Timestamp,
}

impl<'a> Attendance<'a> {
    /// Returns who may take a lane's items from a place. From a person's list, that is the person
    /// and those who stand in for them.
    pub fn takers(&self, place: &Place, lane: &Lane) -> Takers<'a> {
        let substitutes = match place {
            Place::User(owner) => substitutes_of(owner, &self.current_absences),
            Place::Waiting | Place::Pool | Place::Team(_) => Vec::new(),
        };
        let reaches = |person: &Attendee| match place {
            Place::Waiting | Place::Pool => true,
            Place::Team(team) => person.user.team.as_ref() == Some(team),
            Place::User(owner) => owner == person.key || substitutes.contains(&person.key),
        };

        let people = self
            .everyone()
            .filter(|person| reaches(person) && lane.admits(person.user, self.office).is_ok())
            .collect();
        Takers {
            people,
            office: self.office,
            action: lane.action.clone(),
            may_wait_for_return: place.user().is_some() || self.is_closed_today(&lane.entity),
            is_signature: lane.need != SignatureNeed::Nothing,
            return_deadline: self.return_deadline(&lane.entity),
            has_closed_for_today: self.has_closed_for_today(&lane.entity),
            now: self.now,
        }
    }

    /// Returns why nobody could take an item if it were in `place`, or `None` if somebody could.
    fn obstacle_in(&self, place: &Place, item: &Item) -> Option<Obstacle> {
        let takers = self.takers(place, &Lane::of(item, self.office));
        takers.obstacle(&Candidate::of(item))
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
        self.obstacle_among(self.people.iter())
    }

    fn obstacle_among<'p>(
        &self,
        people: impl Iterator<Item = &'p Attendee<'p>>,
    ) -> Option<Obstacle> {
        let mut people = people.peekable();
        if people.peek().is_none() {
            return Some(Obstacle::NobodyEligible);
        }

        let all_away = people.all(|person| person.presence == Presence::Away);
        (all_away && !self.may_wait_for_return).then_some(Obstacle::AllAway)
    }

    /// Returns the people whose limit covers an amount. A lane's band admits others too.
    fn with_limit_for(&self, amount: Option<AmountToSign>) -> impl Iterator<Item = &Attendee<'_>> {
        self.people.iter().filter(move |person| {
            let limit = AmountToSign::limit_of(person.user, self.action.as_ref(), self.office);
            AmountToSign::is_within(amount, limit)
        })
    }

    /// Returns whether each of these items can be taken, so that none of them has to be read.
    pub fn can_take_all(&self) -> bool {
        !self.is_signature
            && self
                .people
                .iter()
                .any(|person| self.is_always_in_time(person))
    }

    /// Returns whether anyone who is not in the team is there, or is back when the entity opens.
    /// Their limit must cover the amount, if there is one.
    pub fn anyone_here_outside(&self, team: &Key, amount: Option<AmountToSign>) -> bool {
        let mut people = self.with_limit_for(amount);
        people
            .any(|person| self.is_always_in_time(person) && person.user.team.as_ref() != Some(team))
    }

    fn is_always_in_time(&self, person: &Attendee) -> bool {
        let is_excused = person.is_off_shift && self.has_closed_for_today;
        self.is_in_reach(person) && (is_excused || is_back_by(person, self.return_deadline))
    }

    fn is_in_reach(&self, person: &Attendee) -> bool {
        person.presence != Presence::Away || self.may_wait_for_return
    }

    /// Returns whether these people can't take an item in time, and dealing it would get it to one
    /// of the `others` who can. `owner` is the presence of the person who has it.
    pub fn must_leave_to(&self, others: &Takers, item: &Candidate, owner: Presence) -> bool {
        if self.obstacle(item).is_none() {
            return false;
        }
        if owner == Presence::Away {
            return others.obstacle(item).is_none();
        }

        // The planner may choose the owner again, unless someone else is there in time today. Even
        // then it may, if that person is needed for a later signature.
        if item
            .slot
            .as_ref()
            .is_some_and(|slot| !slot.later.is_empty())
        {
            return false;
        }
        others.with_limit_for(item.amount_to_sign).any(|person| {
            person.presence == Presence::Working
                && may_sign(person, item)
                && is_back_by(person, self.needed_by(item))
        })
    }

    /// Returns what keeps one item from being taken. Someone who is only off shift is not too late
    /// for an item that is overdue already.
    pub fn obstacle(&self, item: &Candidate) -> Option<Obstacle> {
        if let Some(obstacle) = self.obstacle_for_all() {
            return Some(obstacle);
        }
        if let Some(obstacle) = self.obstacle_among(self.with_limit_for(item.amount_to_sign)) {
            return Some(obstacle);
        }
        let is_overdue = item.due_at.is_some_and(|due_at| due_at <= self.now);

        let mut obstacle = Obstacle::NoSigner;
        for person in self.with_limit_for(item.amount_to_sign) {
            if !self.is_in_reach(person) || !may_sign(person, item) {
                continue;
            }
            let is_excused = person.is_off_shift && (is_overdue || self.has_closed_for_today);
            if is_excused || is_back_by(person, self.needed_by(item)) {
                return None;
            }
            obstacle = Obstacle::BackTooLate;
        }
        Some(obstacle)
    }

    fn needed_by(&self, item: &Candidate) -> Timestamp {
        item.start_by
            .unwrap_or(Timestamp::MAX)
            .max(self.return_deadline)
    }
}

fn is_back_by(person: &Attendee, time: Timestamp) -> bool {
    person.back_at.is_none_or(|back_at| back_at <= time)
}

/// Returns true for an item that is no signature.
fn may_sign(person: &Attendee, item: &Candidate) -> bool {
    item.slot
        .as_ref()
        .is_none_or(|slot| slot.admits(person.key).is_ok())
}
