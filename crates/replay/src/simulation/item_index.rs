//! Open items in memory, in the orders in which the server's indexes keep them.

use std::{collections::BTreeSet, convert::Infallible};

use dueline_domain::{
    Id,
    balancing::{Card, Lane, Lists, Place, Rank, Shelf},
    worklist::{Assignment, Item, State},
};
use foldhash::HashMap;

/// Ranks, for each of [`Shelves::lanes`].
type ByLane = Vec<BTreeSet<Rank>>;

#[derive(Default)]
pub(super) struct Shelves {
    /// Unfinished items, each with its task.
    pub items: HashMap<Id, (usize, Box<Item>)>,
    pub lanes: Vec<Lane>,
    lane_ids: HashMap<Lane, usize>,
    lying: HashMap<Place, ByLane>,
    /// Those that aren't endangered, and those that are.
    dealt: [ByLane; 2],
}

impl Shelves {
    /// Puts an item on its shelves, or takes it off them.
    pub fn file(&mut self, item: &Item, on: bool) {
        let Some((place, lane)) = item.place().zip(item.standing.lane.as_ref()).filter(|_| item.state == State::Open)
        else {
            return;
        };
        let lane = self.lane_ids.get(lane).copied().unwrap_or_else(|| {
            self.lane_ids.insert(lane.clone(), self.lanes.len());
            self.lanes.push(lane.clone());
            self.lanes.len() - 1
        });
        let dealt =
            (item.assignment == Assignment::Automatic).then(|| &mut self.dealt[usize::from(item.standing.endangered)]);
        for shelf in dealt.into_iter().chain([self.lying.entry(place).or_default()]) {
            shelf.resize_with(shelf.len().max(lane + 1), BTreeSet::new);
            _ = if on { shelf[lane].insert(item.standing.rank) } else { shelf[lane].remove(&item.standing.rank) };
        }
    }

    /// The first item in some lanes of some shelves that passes a test.
    pub fn best(&self, shelves: &[Shelf], lanes: &[usize], suits: impl Fn(&Item) -> bool) -> Option<Id> {
        let shelves = shelves.iter().filter_map(|shelf| match shelf {
            Shelf::Own(user) | Shelf::Covered(user) => self.lying.get(&Place::User(user.clone())),
            Shelf::Unassigned(place) => self.lying.get(place),
            Shelf::Dealt { endangered } => Some(&self.dealt[usize::from(*endangered)]),
        });
        let piles = shelves.flat_map(|shelf| lanes.iter().filter_map(|lane| shelf.get(*lane)));
        let best = piles.fold(Rank::LAST, |best, pile| {
            let mut better = pile.iter().take_while(|rank| **rank < best);
            better.find(|rank| suits(&self.items[&rank.item()].1)).copied().unwrap_or(best)
        });
        (best < Rank::LAST).then(|| best.item())
    }
}

impl Lists for Shelves {
    type Error = Infallible;

    fn lowest(&mut self, place: &Place, lane: &Lane, before: Rank, limit: usize) -> Result<Vec<Card>, Infallible> {
        let pile = self.lying.get(place).and_then(|shelf| shelf.get(*self.lane_ids.get(lane)?));
        let items =
            pile.into_iter().flat_map(|pile| pile.range(..before).rev()).map(|rank| &*self.items[&rank.item()].1);
        Ok(items.filter(|item| item.standing.movable).take(limit).map(Card::of).collect())
    }
}
