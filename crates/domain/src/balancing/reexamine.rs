//! The second phase of planning, which moves items from overloaded assignees (*givers*) to
//! colleagues with more free time. A giver gives up its least important items first.
//!
//! An item moves only to a colleague who then still has more free time than its giver had. Each
//! move so raises the lesser of two free times, and the moving must end. It ends when a whole pass
//! finds nothing to move, which is why a second run at the same instant changes nothing.

use std::{cmp::Reverse, collections::BTreeSet};

use super::{
    Count, MovableItems, Presence, Rank, Tally,
    assignees::{AssigneeId, Choice, LaneId},
    planner::{EntryId, Planner},
};

/// How many of a bucket's items are read at first. Most moves need only the least important one.
const FIRST_READ: usize = 2;

/// An overloaded assignee. Givers are ordered by their free time, so the worst off comes first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Giver {
    free_seconds: i64,
    assignee: AssigneeId,
}

/// An item that a giver can give up, and the colleague who would take it.
struct Transfer {
    entry: EntryId,
    taker: Choice,
}

impl<M: MovableItems> Planner<'_, '_, M> {
    /// Relieves the overloaded, until no further item can move.
    pub(super) fn reexamine(&mut self) -> Result<(), M::Error> {
        loop {
            let moved_any = self.run_pass()?;
            if !moved_any {
                return Ok(());
            }
        }
    }

    /// Lets whoever is worst off give up one item, again and again. A giver that can give up
    /// nothing drops out of this pass. Returns whether any item moved.
    fn run_pass(&mut self) -> Result<bool, M::Error> {
        // For each lane, this caches the most free time that any eligible colleague has. It starts
        // at the most that anyone has. A value that has gone stale costs at most another pass.
        let mut most_free_by_lane = vec![self.most_free_of_anyone(); self.assignees.lanes.len()];
        let mut givers: BTreeSet<Giver> = (0..self.buckets.len())
            .filter_map(|assignee| self.as_giver(assignee))
            .collect();
        let mut moved_any = false;

        while let Some(Giver {
            assignee: giver, ..
        }) = givers.pop_first()
        {
            let Some(transfer) = self.find_transfer(giver, &mut most_free_by_lane)? else {
                continue;
            };

            // The move changes the free time of both sides, so both are queued anew.
            let taker = transfer.taker.assignee;
            givers.remove(&Giver {
                free_seconds: self.assignees.free_seconds(taker),
                assignee: taker,
            });
            self.apply_transfer(giver, &transfer);
            for assignee in [giver, taker] {
                if let Some(overloaded) = self.as_giver(assignee) {
                    givers.insert(overloaded);
                }
            }
            moved_any = true;
        }
        Ok(moved_any)
    }

    /// Returns an assignee as a giver, if it is overloaded and of the sort that is dealt to.
    fn as_giver(&self, assignee: AssigneeId) -> Option<Giver> {
        if !self.assignees.is_target(assignee) || !self.assignees.is_overloaded(assignee) {
            return None;
        }
        Some(Giver {
            free_seconds: self.assignees.free_seconds(assignee),
            assignee,
        })
    }

    fn apply_transfer(&mut self, giver: AssigneeId, transfer: &Transfer) {
        let entry = &self.entries[transfer.entry];
        if let Some(bucket) = self.buckets[giver].get_mut(&entry.lane) {
            bucket.known.retain(|&known| known != transfer.entry);
        }
        self.assignees.add_load(giver, -entry.candidate.seconds);
        self.assign(transfer.entry, &transfer.taker);
    }

    /// Finds the least important of a giver's items, in any lane, that a colleague can take.
    fn find_transfer(
        &mut self,
        giver: AssigneeId,
        most_free_by_lane: &mut [i64],
    ) -> Result<Option<Transfer>, M::Error> {
        let mut lanes = self.promising_lanes(giver, most_free_by_lane);
        if lanes.len() > 1 {
            self.read_end_of_list(giver)?;
        }
        // The less important the first item that is found, the fewer of the other lanes are read.
        lanes.sort_by_cached_key(|&lane| Reverse(self.lowest_known_rank(giver, lane)));

        let mut found = None;
        let mut rank_to_beat = Rank::FIRST;
        for lane in lanes {
            if let Some(transfer) = self.find_transfer_in_lane(giver, lane, rank_to_beat)? {
                rank_to_beat = self.entries[transfer.entry].candidate.rank;
                found = Some(transfer);
            }
        }
        Ok(found)
    }

    fn lowest_known_rank(&self, giver: AssigneeId, lane: LaneId) -> Option<Rank> {
        let &entry = self.buckets[giver][&lane].known.last()?;
        Some(self.entries[entry].candidate.rank)
    }

    /// Returns the lanes in which some colleague has room for the giver's shortest item. The
    /// other lanes' items need not be read.
    fn promising_lanes(&self, giver: AssigneeId, most_free_by_lane: &mut [i64]) -> Vec<LaneId> {
        let giver_free = self.assignees.free_seconds(giver);
        let mut lanes = Vec::new();

        for (&lane, bucket) in &self.buckets[giver] {
            let is_enough = |free: i64| free.saturating_sub(bucket.shortest) > giver_free;
            if !is_enough(most_free_by_lane[lane]) {
                continue;
            }

            let most_free = self.most_free_seconds(lane);
            most_free_by_lane[lane] = most_free;
            if is_enough(most_free) {
                lanes.push(lane);
            }
        }
        lanes
    }

    fn most_free_of_anyone(&self) -> i64 {
        (0..self.buckets.len())
            .filter(|&assignee| self.assignees.is_target(assignee))
            .filter(|&assignee| self.assignees.all[assignee].capacity.presence == Presence::Working)
            .map(|assignee| self.assignees.free_seconds(assignee))
            .max()
            .unwrap_or(i64::MIN)
    }

    /// Returns the most free time of anyone who is eligible for a lane and still at work.
    fn most_free_seconds(&self, lane: LaneId) -> i64 {
        self.assignees
            .eligible_for_lane(lane)
            .iter()
            .filter(|user| user.presence == Presence::Working)
            .map(|user| self.assignees.free_seconds(user.assignee))
            .max()
            .unwrap_or(i64::MIN)
    }

    /// Finds the least important item in one bucket that a colleague can take, if it is less
    /// important than `rank_to_beat`. It reads more and more of the bucket, until it finds one or
    /// has read all that could be.
    fn find_transfer_in_lane(
        &mut self,
        giver: AssigneeId,
        lane: LaneId,
        rank_to_beat: Rank,
    ) -> Result<Option<Transfer>, M::Error> {
        loop {
            let bucket = &self.buckets[giver][&lane];
            for &entry in bucket.known.iter().rev() {
                // An item that the plan added may be more important than stored items that are
                // still unread, and those must be tried first.
                let rank = self.entries[entry].candidate.rank;
                if rank < bucket.unread_before {
                    break;
                }
                if rank < rank_to_beat {
                    return Ok(None);
                }
                if let Some(taker) = self.find_taker(giver, entry) {
                    return Ok(Some(Transfer { entry, taker }));
                }
            }

            if bucket.unread_before == Rank::FIRST {
                self.correct_shortest(giver, lane);
                return Ok(None);
            }
            if bucket.unread_before <= rank_to_beat {
                return Ok(None);
            }

            let limit = FIRST_READ + 2 * bucket.known.len();
            for entry in self.read_more(giver, lane, limit)? {
                self.add_to_bucket(entry, giver);
            }
        }
    }

    /// Returns the best colleague for an item, if they would still have more free time with it
    /// than the giver has now.
    fn find_taker(&self, giver: AssigneeId, entry: EntryId) -> Option<Choice> {
        let entry = &self.entries[entry];
        let users = self
            .assignees
            .eligible_for_item(entry.lane, &entry.candidate);
        let colleagues = users
            .iter()
            .copied()
            .filter(|user| user.presence == Presence::Working && user.assignee != giver);
        let choice = self.assignees.choose(colleagues)?;

        let free_afterwards =
            self.assignees.free_seconds(choice.assignee) - entry.candidate.seconds;
        (free_afterwards > self.assignees.free_seconds(giver)).then_some(choice)
    }

    /// Notes how short a bucket's items really are, after it was read to its end for nothing.
    /// Later passes and later runs then don't read it again in vain.
    fn correct_shortest(&mut self, assignee: AssigneeId, lane: LaneId) {
        let Some(bucket) = self.buckets[assignee].get_mut(&lane) else {
            return;
        };
        let shortest = bucket
            .known
            .iter()
            .map(|&entry| self.entries[entry].candidate.seconds)
            .min()
            .unwrap_or(i64::MAX);
        bucket.shortest = shortest;

        // The stored tally can be corrected only if the plan has taken none of its items away.
        let still_here = bucket
            .known
            .iter()
            .filter(|&&entry| self.entries[entry].from == assignee)
            .count();
        if shortest > bucket.stored.shortest && still_here as i64 == bucket.stored.movable {
            bucket.stored = Count {
                shortest,
                ..bucket.stored
            };
            self.corrections.push(Tally {
                place: self.assignees.all[assignee].place.clone(),
                lane: self.assignees.lanes[lane].clone(),
                count: bucket.stored,
            });
        }
    }
}
