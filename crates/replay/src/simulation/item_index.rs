//! The simulation's stand-in for the server's table of items. It keeps the unfinished items in
//! memory, and the open ones in the same orders as the database's indexes do.

use std::{collections::BTreeSet, convert::Infallible};

use dueline_domain::{
    Id, Key,
    balancing::{Candidate, Lane, MovableItems, Place, Rank, WorkSource},
    worklist::{Assignment, Item},
};
use foldhash::HashMap;

/// An item, and the simulation's task that it stands for.
pub(super) struct TaskItem {
    pub task: usize,
    pub item: Box<Item>,
}

/// The sorted ranks of some items, for each of [`ItemIndex::lanes`]. A rank holds its item's id.
/// The vector is only as long as the lanes that it has had items in.
type RanksByLane = Vec<BTreeSet<Rank>>;

#[derive(Default)]
pub(super) struct ItemIndex {
    /// All unfinished items.
    items: HashMap<Id, TaskItem>,
    lanes: Vec<Lane>,
    /// The index of each lane in `lanes`.
    lane_ids: HashMap<Lane, usize>,
    /// The open items in each place.
    by_place: HashMap<Place, RanksByLane>,
    /// The open items that the balancer dealt, and that are due soon enough to need help.
    dealt_endangered: RanksByLane,
    /// The other open items that the balancer dealt.
    dealt_not_endangered: RanksByLane,
}

impl ItemIndex {
    /// Returns every lane that has had an open item. New lanes are added at the end.
    pub fn lanes(&self) -> &[Lane] {
        &self.lanes
    }

    pub fn get(&self, id: Id) -> Option<&Item> {
        self.items.get(&id).map(|entry| &*entry.item)
    }

    pub fn open_items_of(&self, user: &Key) -> impl Iterator<Item = Id> {
        let by_lane = self.by_place.get(&Place::User(user.clone()));
        by_lane.into_iter().flatten().flatten().map(Rank::item)
    }

    pub fn insert(&mut self, entry: TaskItem) {
        let rank = entry.item.standing.rank;
        self.update_rank_sets(&entry.item, |ranks| {
            ranks.insert(rank);
        });
        self.items.insert(entry.item.id, entry);
    }

    pub fn remove(&mut self, id: Id) -> Option<TaskItem> {
        let entry = self.items.remove(&id)?;
        self.update_rank_sets(&entry.item, |ranks| {
            ranks.remove(&entry.item.standing.rank);
        });
        Some(entry)
    }

    /// Calls `update` on each set of ranks that an item belongs in. Only an open item is in any.
    fn update_rank_sets(&mut self, item: &Item, update: impl Fn(&mut BTreeSet<Rank>)) {
        if !item.phase().is_claimable() {
            return;
        }
        let Some(place) = item.place() else { return };
        let Some(lane) = &item.standing.lane else {
            return;
        };
        let lane = self.register_lane(lane);

        update(ranks_in_lane(self.by_place.entry(place).or_default(), lane));
        if item.assignment == Assignment::Automatic {
            let dealt = if item.standing.endangered {
                &mut self.dealt_endangered
            } else {
                &mut self.dealt_not_endangered
            };
            update(ranks_in_lane(dealt, lane));
        }
    }

    /// Returns the index of a lane, and registers the lane if it is new.
    fn register_lane(&mut self, lane: &Lane) -> usize {
        if let Some(&id) = self.lane_ids.get(lane) {
            return id;
        }

        let id = self.lanes.len();
        self.lanes.push(lane.clone());
        self.lane_ids.insert(lane.clone(), id);
        id
    }

    /// Returns the item of best rank that `suits` accepts, within some lanes of some sources.
    pub fn best(
        &self,
        sources: &[WorkSource],
        lanes: &[usize],
        suits: impl Fn(&Item) -> bool,
    ) -> Option<Id> {
        let mut best = Rank::LAST;
        for by_lane in sources.iter().filter_map(|source| self.ranks_of(source)) {
            for ranks in lanes.iter().filter_map(|&lane| by_lane.get(lane)) {
                let better = ranks
                    .iter()
                    .take_while(|&&rank| rank < best)
                    .find(|rank| suits(self.item(rank)));
                if let Some(&rank) = better {
                    best = rank;
                }
            }
        }
        if best == Rank::LAST {
            None
        } else {
            Some(best.item())
        }
    }

    fn ranks_of(&self, source: &WorkSource) -> Option<&RanksByLane> {
        match source {
            WorkSource::Own(user) | WorkSource::OwnUnpaused(user) | WorkSource::Covered(user) => {
                self.by_place.get(&Place::User(user.clone()))
            }
            WorkSource::Unassigned(place) => self.by_place.get(place),
            WorkSource::Dealt { endangered: true } => Some(&self.dealt_endangered),
            WorkSource::Dealt { endangered: false } => Some(&self.dealt_not_endangered),
        }
    }

    fn ranks_at(&self, place: &Place, lane: &Lane) -> Option<&BTreeSet<Rank>> {
        let by_lane = self.by_place.get(place)?;
        let lane = *self.lane_ids.get(lane)?;
        by_lane.get(lane)
    }

    fn item(&self, rank: &Rank) -> &Item {
        &self.items[&rank.item()].item
    }
}

/// Returns the ranks of one lane, and first lengthens the vector if it doesn't reach that far.
fn ranks_in_lane(by_lane: &mut RanksByLane, lane: usize) -> &mut BTreeSet<Rank> {
    if by_lane.len() <= lane {
        by_lane.resize_with(lane + 1, BTreeSet::new);
    }
    &mut by_lane[lane]
}

impl MovableItems for ItemIndex {
    type Error = Infallible;

    fn lowest(
        &mut self,
        place: &Place,
        lane: &Lane,
        before: Rank,
        limit: usize,
    ) -> Result<Vec<Candidate>, Infallible> {
        let Some(ranks) = self.ranks_at(place, lane) else {
            return Ok(Vec::new());
        };

        Ok(ranks
            .range(..before)
            .rev()
            .map(|rank| self.item(rank))
            .filter(|item| item.standing.movable)
            .take(limit)
            .map(Candidate::of)
            .collect())
    }
}
