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
/// A person counts as away during an absence, and on a day on which they don't work. They don't
/// count as away before or after their hours on a working day.
pub struct Attendance<'a> {
    pub office: &'a Office,
    pub now: Timestamp,
    /// The capacity of each user, in the order of `office.users`.
    pub capacities: Vec<Capacity>,
    /// When each person who is away will next be at work.
    returns: BTreeMap<&'a Key, Timestamp>,
    /// The absences that have begun and not ended.
    current_absences: Vec<&'a Absence>,
}

/// One user, and whether they are there.
#[derive(Clone, Copy)]
pub(super) struct Attendee<'a> {
    pub key: &'a Key,
    pub user: &'a User,
    pub presence: Presence,
    /// When they will next be at work. It is `None` unless they are away.
    pub back_at: Option<Timestamp>,
}

impl<'a> Attendance<'a> {
    pub fn new(office: &'a Office, absences: &'a [Absence], now: Timestamp) -> Self {
        let capacities = Capacity::of_everyone(office, absences, now);
        let periods_by_user = Absence::periods_by_user(absences, office);

        let mut returns = BTreeMap::new();
        for ((key, user), capacity) in office.users.iter().zip(&capacities) {
            if capacity.presence == Presence::Away || capacity.back_at.is_some() {
                let away: &[Period] = periods_by_user.get(key).map_or(&[], Vec::as_slice);
                let back_at = office.time_of_user(user).next_opening_less(now, away);
                returns.insert(key, back_at.unwrap_or(Timestamp::MAX));
            }
        }

        let current_absences = absences
            .iter()
            .filter(|absence| absence.is_current(office, now))
            .collect();
        Self {
            office,
            now,
            capacities,
            returns,
            current_absences,
        }
    }

    /// Returns when a person will next be at work, or `None` if they aren't away.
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
        for (&key, &back_at) in &self.returns {
            let mut entities = self.office.users[key].entities.iter();
            if entities.any(|entity| back_at > self.soonest_expected(entity)) {
                people.push((key, back_at));
            }
        }
        people
    }

    /// Returns whether an entity has no working hours today.
    pub fn is_closed_today(&self, entity: &Key) -> bool {
        let time = self.office.time_of_entity(entity);
        time.periods(time.zone.date(self.now)).next().is_none()
    }

    /// Returns the time by which a person is back soon enough even for an overdue item. That is the
    /// entity's next opening. While the entity is closed for the day, it is the end of the day on
    /// which it opens, so that nobody loses work over a weekend because their hours begin later.
    pub(super) fn soonest_expected(&self, entity: &Key) -> Timestamp {
        let time = self.office.time_of_entity(entity);
        let opening = time.next_opening(self.now).unwrap_or(self.now);
        if self.is_closed_today(entity) {
            time.zone.end_of(time.zone.date(opening))
        } else {
            opening
        }
    }

    /// Returns a person, followed by all who stand in for them now. Standing in is passed on, as
    /// in [`covered_by`](crate::office::covered_by).
    pub(super) fn with_substitutes<'k>(&'k self, person: &'k Key) -> Vec<&'k Key> {
        // This is a breadth-first search, in which `found` is also the queue.
        let mut found = vec![person];
        let mut next = 0;
        while let Some(&absent) = found.get(next) {
            for absence in &self.current_absences {
                if absence.user == *absent
                    && let Some(substitute) = &absence.substitute
                    && !found.contains(&substitute)
                {
                    found.push(substitute);
                }
            }
            next += 1;
        }
        found
    }

    pub(super) fn everyone(&self) -> impl Iterator<Item = Attendee<'a>> {
        let users = self.office.users.iter().zip(&self.capacities);
        users.map(|((key, user), capacity)| Attendee {
            key,
            user,
            presence: capacity.presence,
            back_at: self.back_at(key),
        })
    }
}
