//! Works out a [`Plan`] from the tallies, and reads only those items that may have to move.
//!
//! Planning has two phases. *Dealing*, in this file, collects the items that are unassigned or
//! whose assignee can't do them today, and assigns them in rank order. *Re-examining*, in
//! `reexamine.rs`, then takes items from the overloaded.

use std::{
    collections::{BTreeMap, HashSet},
    ops::Range,
};

use super::{
    Cause, Count, MovableItems, Plan, Presence, Rank, SignatureNeed, Tally, Target,
    assignees::{AssigneeId, Assignees, Choice, LaneId, WAITING},
    plan::{Entry, RunnerUp},
};
use crate::Id;

/// How many items are read at a time when a whole bucket is wanted.
const ITEMS_PER_READ: usize = 10_000;
/// How many items are read from the end of a person's list, across its lanes.
const ITEMS_AT_END_OF_LIST: usize = 16;

/// An index into [`Planner::entries`].
pub(super) type EntryId = usize;

/// The movable items that one assignee has in one lane. They are read from the least important
/// end, and only as far as needed.
pub(super) struct Bucket {
    /// The tally of the items that were here before the plan.
    pub stored: Count,
    /// No item here takes fewer seconds than this, including those that the plan added.
    pub shortest: i64,
    /// The items that have been read, and those that the plan added, in rank order.
    pub known: Vec<EntryId>,
    /// The stored items whose rank is smaller than this have not been read. It is [`Rank::FIRST`]
    /// once all have.
    pub unread_before: Rank,
}

impl Bucket {
    /// Returns a bucket of stored items, none of which has been read.
    fn unread(stored: Count) -> Self {
        Self {
            stored,
            shortest: stored.shortest,
            known: Vec::new(),
            unread_before: Rank::LAST,
        }
    }

    /// Returns a bucket without stored items, for those that the plan adds.
    fn empty() -> Self {
        Self {
            unread_before: Rank::FIRST,
            ..Self::unread(Count::NONE)
        }
    }
}

/// The working state of a plan while it is being made.
pub(super) struct Planner<'a, 'o, M> {
    /// The planner changes their loads as it moves items.
    pub assignees: &'a mut Assignees<'o>,
    /// The buckets of each assignee, indexed by [`AssigneeId`].
    pub buckets: Vec<BTreeMap<LaneId, Bucket>>,
    /// Every item that has been read, whether it moves or not.
    pub entries: Vec<Entry>,
    /// The tallies whose `shortest` was found to be too low, with the true value.
    pub corrections: Vec<Tally>,
    /// The signatures that were taken from a team. A later read of their bucket must skip them.
    unsignable: HashSet<Id>,
    /// The people for whom [`Self::read_end_of_list`] has been called.
    ends_read: HashSet<AssigneeId>,
    items: &'a mut M,
}

impl<'a, 'o, M: MovableItems> Planner<'a, 'o, M> {
    /// `movable` has, for each assignee, the tallies of the lanes in which it has movable items.
    pub fn new(
        assignees: &'a mut Assignees<'o>,
        movable: &[BTreeMap<LaneId, Count>],
        items: &'a mut M,
    ) -> Self {
        let mut buckets = Vec::with_capacity(movable.len());
        for counts in movable {
            let mut by_lane = BTreeMap::new();
            for (&lane, &count) in counts {
                by_lane.insert(lane, Bucket::unread(count));
            }
            buckets.push(by_lane);
        }

        Self {
            assignees,
            buckets,
            entries: Vec::new(),
            corrections: Vec::new(),
            unsignable: HashSet::new(),
            ends_read: HashSet::new(),
            items,
        }
    }

    pub fn plan(mut self) -> Result<Plan, M::Error> {
        self.deal()?;
        if self.assignees.office.balancing.reexamine {
            self.reexamine()?;
        }

        self.entries.retain(|entry| entry.to != entry.from);
        Ok(Plan {
            places: self
                .assignees
                .all
                .iter()
                .map(|assignee| assignee.place.clone())
                .collect(),
            lanes: self.assignees.lanes.clone(),
            entries: self.entries,
            corrections: self.corrections,
        })
    }

    /// Collects the items that can't stay where they are, and assigns them, the best rank first.
    fn deal(&mut self) -> Result<(), M::Error> {
        self.reserve_entries();
        for assignee in 0..self.buckets.len() {
            self.collect_leaving_buckets(assignee)?;
            if self.assignees.all[assignee].place.team().is_some() {
                self.collect_unsignable(assignee)?;
            }
        }

        self.entries
            .sort_unstable_by_key(|entry| entry.candidate.rank);
        for entry in 0..self.entries.len() {
            let choice = self.choose_for(&self.entries[entry]);
            self.assign(entry, &choice);
        }
        Ok(())
    }

    /// Makes room for the unassigned items, and for as many others. A vector that had to grow would
    /// need twice the memory while it is copied, whereas room that is never used takes none.
    fn reserve_entries(&mut self) {
        if !self.deals_items() {
            return;
        }
        let buckets = self.buckets[WAITING].values();
        let unassigned: i64 = buckets.map(|bucket| bucket.stored.movable).sum();
        self.entries
            .reserve(2 * usize::try_from(unassigned).unwrap_or(0));
    }

    /// Reads all items of the buckets that must leave an assignee, and takes them off its load.
    fn collect_leaving_buckets(&mut self, assignee: AssigneeId) -> Result<(), M::Error> {
        let mut leaving = Vec::new();
        for &lane in self.buckets[assignee].keys() {
            if let Some(cause) = self.cause_to_leave(assignee, lane) {
                leaving.push((lane, cause));
            }
        }

        for (lane, cause) in leaving {
            while self.buckets[assignee][&lane].unread_before != Rank::FIRST {
                for id in self.read_more(assignee, lane, ITEMS_PER_READ)? {
                    let entry = &mut self.entries[id];
                    entry.cause = cause;
                    self.assignees.add_load(assignee, -entry.candidate.seconds);
                }
            }
            self.buckets[assignee].remove(&lane);
        }
        Ok(())
    }

    /// Returns why a lane's items must leave an assignee, or `None` if they stay. Those that are
    /// waiting, or whose assignee is away, stay unless someone else could take them today.
    fn cause_to_leave(&self, assignee: AssigneeId, lane: LaneId) -> Option<Cause> {
        if assignee == WAITING {
            let can_be_dealt = self.deals_items() && self.has_eligible_user(lane);
            return can_be_dealt.then_some(Cause::Unassigned);
        }

        match self.assignees.presence_for(assignee, lane) {
            None => Some(Cause::Ineligible),
            Some(Presence::Away) if self.has_eligible_user(lane) => Some(Cause::Away),
            Some(_) => None,
        }
    }

    fn deals_items(&self) -> bool {
        self.assignees.office.balancing.target != Target::None
    }

    fn has_eligible_user(&self, lane: LaneId) -> bool {
        !self.assignees.eligible_for_lane(lane).is_empty()
    }

    /// Takes from a team the signatures that none of its members can give today.
    ///
    /// A team may have people for a lane, and yet nobody but the maker for one of its signatures.
    /// The tallies don't show that, so each of the team's signatures has to be read.
    fn collect_unsignable(&mut self, team: AssigneeId) -> Result<(), M::Error> {
        for &lane in self.buckets[team].keys() {
            if self.assignees.lanes[lane].need == SignatureNeed::Nothing {
                continue;
            }

            let candidates = self.items.lowest(
                &self.assignees.all[team].place,
                &self.assignees.lanes[lane],
                Rank::LAST,
                usize::MAX,
            )?;
            for candidate in candidates {
                let Some(slot) = &candidate.slot else {
                    continue;
                };
                let team_can_sign = self.assignees.eligible_for_lane(lane).iter().any(|user| {
                    user.assignee == team
                        && self
                            .assignees
                            .may_sign(user, slot, candidate.amount_to_sign)
                });
                if !team_can_sign {
                    self.assignees.add_load(team, -candidate.seconds);
                    self.unsignable.insert(candidate.rank.item());
                    self.entries
                        .push(Entry::new(candidate, lane, team, Cause::Ineligible));
                }
            }
        }
        Ok(())
    }

    /// Chooses where a collected item goes. If nobody can take it, it stays with an assignee who
    /// is only away, and otherwise it waits.
    fn choose_for(&self, entry: &Entry) -> Choice {
        let users = self
            .assignees
            .eligible_for_item(entry.lane, &entry.candidate);
        match self.assignees.choose(users.iter().copied()) {
            Some(choice) if self.deals_items() => choice,
            None if entry.cause == Cause::Away => Choice {
                assignee: entry.from,
                runner_up: None,
            },
            _ => Choice {
                assignee: WAITING,
                runner_up: None,
            },
        }
    }

    /// Reads up to `limit` more items of a bucket, the least important first, and returns their
    /// new entries. Their cause is [`Cause::Overloaded`] unless the caller sets another.
    pub fn read_more(
        &mut self,
        assignee: AssigneeId,
        lane: LaneId,
        limit: usize,
    ) -> Result<Range<EntryId>, M::Error> {
        let first_new = self.entries.len();
        let Some(bucket) = self.buckets[assignee].get_mut(&lane) else {
            return Ok(first_new..first_new);
        };

        let candidates = self.items.lowest(
            &self.assignees.all[assignee].place,
            &self.assignees.lanes[lane],
            bucket.unread_before,
            limit,
        )?;
        bucket.unread_before = match candidates.last() {
            Some(last) if candidates.len() == limit => last.rank,
            _ => Rank::FIRST,
        };

        for candidate in candidates {
            if !self.unsignable.contains(&candidate.rank.item()) {
                self.entries
                    .push(Entry::new(candidate, lane, assignee, Cause::Overloaded));
            }
        }
        Ok(first_new..self.entries.len())
    }

    /// Reads the least important items of a person into their buckets, unless that has been done.
    pub fn read_end_of_list(&mut self, assignee: AssigneeId) -> Result<(), M::Error> {
        let Some(user) = self.assignees.all[assignee].place.user() else {
            return Ok(());
        };
        if !self.ends_read.insert(assignee) {
            return Ok(());
        }
        let Some(lowest) = self.items.lowest_of_person(user, ITEMS_AT_END_OF_LIST)? else {
            return Ok(());
        };

        let unread_before = match lowest.last() {
            Some((_, last)) if lowest.len() == ITEMS_AT_END_OF_LIST => last.rank,
            _ => Rank::FIRST,
        };
        for (lane, candidate) in lowest {
            let Some(lane) = self.assignees.id_of_lane(&lane) else {
                continue;
            };
            // The item may have been read before, or have left with its whole bucket.
            let bucket = self.buckets[assignee].get(&lane);
            if bucket.is_some_and(|bucket| candidate.rank < bucket.unread_before) {
                self.entries
                    .push(Entry::new(candidate, lane, assignee, Cause::Overloaded));
                self.add_to_bucket(self.entries.len() - 1, assignee);
            }
        }

        for bucket in self.buckets[assignee].values_mut() {
            bucket.unread_before = bucket.unread_before.min(unread_before);
        }
        Ok(())
    }

    /// Gives an item to the chosen assignee. It must have been taken off its former one's load.
    pub fn assign(&mut self, id: EntryId, choice: &Choice) {
        let entry = &mut self.entries[id];
        entry.to = choice.assignee;
        entry.free_seconds = self.assignees.free_seconds(choice.assignee);
        entry.runner_up = choice.runner_up.map(|assignee| RunnerUp {
            assignee,
            free_seconds: self.assignees.free_seconds(assignee),
        });

        self.assignees
            .add_load(choice.assignee, entry.candidate.seconds);
        self.add_to_bucket(id, choice.assignee);
    }

    /// Inserts an item among the known ones of an assignee's bucket, in rank order.
    pub fn add_to_bucket(&mut self, id: EntryId, assignee: AssigneeId) {
        let entry = &self.entries[id];
        let bucket = self.buckets[assignee]
            .entry(entry.lane)
            .or_insert_with(Bucket::empty);
        bucket.shortest = bucket.shortest.min(entry.candidate.seconds);

        let position = bucket
            .known
            .partition_point(|&other| self.entries[other].candidate.rank < entry.candidate.rank);
        bucket.known.insert(position, id);
    }
}
