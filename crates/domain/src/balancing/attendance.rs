//! Who is away at one instant, when they will be back, and who stands in for them.

use std::collections::BTreeMap;

use dueline_calendar::Period;
use jiff::Timestamp;

use super::{Capacity, Presence};
use crate::{
    Key,
    office::{Absence, Office, User},
};

/// The whereabouts of all of an office's users at one instant.
///
/// A person is *away* during an absence, and on a day on which they don't work. Before and after
/// their hours on a working day they are *off shift*, which excuses more.
pub struct Attendance<'a> {
    pub office: &'a Office,
    pub now: Timestamp,
    /// The capacity of each user, in the order of `office.users`.
    pub capacities: Vec<Capacity>,
    /// When each person who is away or off shift will next be at work.
    returns: BTreeMap<&'a Key, Timestamp>,
    /// The absences that have begun and not ended.
    pub(super) current_absences: Vec<Absence>,
}

/// One user, and whether they are there.
#[derive(Clone, Copy)]
pub(super) struct Attendee<'a> {
    pub key: &'a Key,
    pub user: &'a User,
    pub presence: Presence,
    /// When they will next be at work. It is `None` if they are there.
    pub back_at: Option<Timestamp>,
    pub is_off_shift: bool,
}

impl<'a> Attendance<'a> {
    pub fn new(office: &'a Office, absences: &'a [Absence], now: Timestamp) -> Self {
        let capacities = Capacity::of_everyone(office, absences, now);
        let periods_by_user = Absence::periods_by_user(absences, office);

        let mut returns = BTreeMap::new();
        for ((key, user), capacity) in office.users.iter().zip(&capacities) {
            if capacity.presence != Presence::Working || capacity.back_at.is_some() {
                let away: &[Period] = periods_by_user.get(key).map_or(&[], Vec::as_slice);
                let back_at = office.time_of_user(user).next_opening_outside(now, away);
                returns.insert(key, back_at.unwrap_or(Timestamp::MAX));
            }
        }

        let current_absences = absences
            .iter()
            .filter(|absence| absence.is_current(office, now))
            .cloned()
            .collect();
        Self {
            office,
            now,
            capacities,
            returns,
            current_absences,
        }
    }

    /// Returns when a person will next be at work, or `None` if they are there.
    pub fn back_at(&self, user: &Key) -> Option<Timestamp> {
        self.returns.get(user).copied()
    }

    /// Returns a person's presence today. Someone whom the office doesn't know counts as away.
    pub fn presence(&self, user: &Key) -> Presence {
        let person = self.everyone().find(|person| person.key == user);
        person.map_or(Presence::Away, |person| person.presence)
    }

    /// Returns the people whose items may be late by their return, each with that return. It
    /// leaves out those who are back when the office next opens, as everyone is after a weekend.
    pub fn away_too_long(&self) -> Vec<(&'a Key, Timestamp)> {
        let mut people = Vec::new();
        for person in self.everyone() {
            let Some(back_at) = person.back_at else {
                continue;
            };
            let is_missed_in = |entity: &Key| {
                let is_excused = person.is_off_shift && self.has_closed_for_today(entity);
                !is_excused && back_at > self.return_deadline(entity)
            };
            if person.user.entities.iter().any(is_missed_in) {
                people.push((person.key, back_at));
            }
        }
        people
    }

    /// Returns whether an entity has no working hours left today.
    pub(super) fn has_closed_for_today(&self, entity: &Key) -> bool {
        let time = self.office.time_of_entity(entity);
        time.periods(time.working_date(self.now))
            .all(|period| period.end <= self.now)
    }

    /// Returns whether an entity has no working hours today.
    pub fn is_closed_today(&self, entity: &str) -> bool {
        let time = self.office.time_of_entity(entity);
        time.periods(time.working_date(self.now)).next().is_none()
    }

    /// Returns the time by which a person is back soon enough even for an overdue item. That is the
    /// entity's next opening. While the entity is closed for the day, it is the end of the day on
    /// which it opens, so that nobody loses work over a weekend because their hours begin later.
    pub(super) fn return_deadline(&self, entity: &Key) -> Timestamp {
        let time = self.office.time_of_entity(entity);
        let opening = time.next_opening(self.now).unwrap_or(self.now);
        if self.is_closed_today(entity) {
            time.end_of_day(time.working_date(opening))
        } else {
            opening
        }
    }

    pub(super) fn everyone(&self) -> impl Iterator<Item = Attendee<'a>> {
        let users = self.office.users.iter().zip(&self.capacities);
        users.map(|((key, user), capacity)| {
            let back_at = self.back_at(key);
            let is_absent = || {
                self.current_absences
                    .iter()
                    .any(|absence| absence.user == *key)
            };
            Attendee {
                key,
                user,
                presence: capacity.presence,
                back_at,
                is_off_shift: back_at.is_some()
                    && capacity.presence != Presence::Away
                    && !is_absent(),
            }
        })
    }
}
