//! Keeps a queue's line up to date: it lets requests join, and admits the next of a capped group
//! when one has ended. `dueline_domain::queue` explains the line.

use std::collections::{BTreeMap, BTreeSet};

use dueline_domain::{
    limits::BULK_ENTRIES,
    queue::{Admission, Delivery, LAST_LEVEL, LinePlace, RequestState},
};
use dueline_store::queue::{
    deliveries,
    line::{self, GroupRound},
};

use super::LockedQueue;
use crate::Result;

/// A level and a group, whose requests join the line one round after another.
type LevelAndGroup = (i64, String);

/// Where the requests of a group without a cap join the line.
#[derive(Clone, Copy)]
enum Joining {
    /// Behind all that their group has in the line.
    BehindGroup,
    /// From the coming round on. They have waited for their time, and don't wait for their group's
    /// backlog too.
    FromNextRound,
}

impl LockedQueue<'_, '_> {
    /// Stores the deliveries of new requests. Those that wait for nothing join the line.
    pub(super) fn add_deliveries(&mut self, new: &mut [Delivery]) -> Result<()> {
        for place in new.iter_mut().filter_map(|new| new.place.as_mut()) {
            place.apply_for_admission(self.groups_are_capped());
            self.counters.round.get_or_insert(0);
        }
        self.join_line(new, Joining::BehindGroup)?;
        deliveries::add(&mut self.cx.tx, &self.counters, new)?;
        self.admit_next(&groups_of(new.iter()))
    }

    /// Moves the requests whose time has come into the line. That includes plain ones, so that they
    /// don't overtake a priority.
    pub(super) fn line_up_due(&mut self) -> Result<()> {
        let now = self.cx.now;
        if self.counters.wakes_at.is_none_or(|at| at > now) {
            return Ok(());
        }

        let queued = RequestState::Queued;
        let mut due = deliveries::due(&mut self.cx.tx, &self.counters, queued, now, BULK_ENTRIES)?;
        due.sort_by_key(|delivery| (delivery.due_at, delivery.request));
        for delivery in &mut due {
            delivery.due_at = None;
            delivery
                .place
                .get_or_insert_with(|| LinePlace::new(None, None));
        }
        self.join_line(&mut due, Joining::FromNextRound)?;
        deliveries::save(&mut self.cx.tx, &self.counters, due.iter())
    }

    /// Gives the free places of these groups to their earliest requests that are held back.
    pub(super) fn admit_next(&mut self, groups: &BTreeSet<String>) -> Result<()> {
        let Some(cap) = self.settings.group_concurrency else {
            return Ok(());
        };
        let names = groups.iter().map(String::as_str);
        let cap = cap.get() as usize;
        let first = line::first_of_groups(&mut self.cx.tx, &self.counters, names, cap)?;

        let mut admitted = Vec::new();
        for mut delivery in first {
            if let Some(place) = &mut delivery.place
                && place.admission == Admission::HeldBack
            {
                place.admission = Admission::Admitted;
                admitted.push(delivery);
            }
        }
        admitted.sort_unstable_by_key(|delivery| delivery.request);
        self.join_line(&mut admitted, Joining::FromNextRound)?;
        line::save_places(&mut self.cx.tx, &admitted)
    }

    /// Applies a new `group_concurrency` to the requests that are there. Those that are checked out
    /// keep their places, even beyond a lower cap.
    pub(super) fn readmit_all(&mut self) -> Result<()> {
        let mut grouped = line::all_grouped(&mut self.cx.tx, &self.counters)?;
        for delivery in &mut grouped {
            let Some(place) = &mut delivery.place else {
                continue;
            };
            place.apply_for_admission(self.groups_are_capped());
            if delivery.state == RequestState::CheckedOut && self.groups_are_capped() {
                place.admission = Admission::Admitted;
            }
        }
        line::save_places(&mut self.cx.tx, &grouped)?;

        if self.groups_are_capped() {
            return self.admit_next(&groups_of(grouped.iter()));
        }
        self.join_line(&mut grouped, Joining::BehindGroup)?;
        line::save_places(&mut self.cx.tx, &grouped)
    }

    pub(super) fn groups_are_capped(&self) -> bool {
        self.settings.group_concurrency.is_some()
    }

    /// Gives a round to each of the deliveries that may join the line. It doesn't store them.
    fn join_line(&mut self, deliveries: &mut [Delivery], how: Joining) -> Result<()> {
        let mut joining: Vec<_> = deliveries
            .iter_mut()
            .filter(|delivery| delivery.may_join_line())
            .filter_map(|delivery| delivery.place.as_mut())
            .collect();

        let current_rounds = self.current_rounds(&joining)?;
        let mut last_rounds = match how {
            Joining::BehindGroup => self.last_rounds(&joining)?,
            Joining::FromNextRound => BTreeMap::new(),
        };
        for place in &mut joining {
            let current = current_rounds[&place.level];
            let round = match place.admission {
                // A capped group has at most `group_concurrency` requests in the line, so they can
                // all join the next round.
                Admission::Admitted | Admission::HeldBack => current + 1,
                Admission::Free => {
                    let key = (place.level, place.group.clone());
                    let last = last_rounds.entry(key).or_insert(current);
                    *last = current.max(*last) + 1;
                    *last
                }
            };
            place.round = Some(round);
        }
        Ok(())
    }

    /// Returns the round that is being served at each level of these places.
    fn current_rounds(&mut self, places: &[&mut LinePlace]) -> Result<BTreeMap<i64, i64>> {
        let levels: BTreeSet<_> = places.iter().map(|place| place.level).collect();

        let last_served = self.counters.round.unwrap_or(0);

        let mut rounds = BTreeMap::new();
        for level in levels {
            let first = line::current_round(&mut self.cx.tx, &self.counters, level)?;
            let mut current = first.unwrap_or(last_served);
            // A private request stays at the front while its entity has no worker. Those have no
            // priority.
            if level == LAST_LEVEL {
                current = current.max(last_served);
            }
            rounds.insert(level, current);
        }
        Ok(rounds)
    }

    /// Returns the last round that the groups of these places have in the line, if they have no cap.
    fn last_rounds(&mut self, places: &[&mut LinePlace]) -> Result<BTreeMap<LevelAndGroup, i64>> {
        let groups: BTreeSet<_> = places
            .iter()
            .filter(|place| place.admission == Admission::Free)
            .map(|place| (place.level, place.group.as_str()))
            .collect();
        let stored = line::last_rounds(&mut self.cx.tx, &self.counters, groups.into_iter())?;

        let mut rounds = BTreeMap::new();
        for GroupRound { level, group, last } in stored {
            if let Some(last) = last {
                rounds.insert((level, group), last);
            }
        }
        Ok(rounds)
    }
}

/// Returns the groups of these deliveries, which may have a place to give after a change of them.
pub(super) fn groups_of<'d>(changed: impl Iterator<Item = &'d Delivery>) -> BTreeSet<String> {
    changed
        .filter_map(|delivery| delivery.place.as_ref())
        .filter(|place| !place.group.is_empty())
        .map(|place| place.group.clone())
        .collect()
}
