//! Tallies are running totals of the open and held items in each place and lane. They change in
//! the same transaction as the items, so neither the balancer nor the Board has to read the items
//! themselves.

use std::collections::BTreeMap;

use super::{Lane, Place};
use crate::worklist::Item;

/// The totals of the items of one lane in one place.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Tally {
    pub place: Place,
    pub lane: Lane,
    pub count: Count,
}

/// The numbers in a tally, or a change to them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Count {
    pub items: i64,
    /// The expected work of those items.
    pub seconds: i64,
    /// How many of the items the balancer may move.
    pub movable: i64,
    /// A lower bound, in seconds, on the expected work of any one movable item. It isn't raised
    /// when the shortest item leaves, but only when the balancer notices that it is too low.
    pub shortest: i64,
}

impl Count {
    /// The count of no items.
    pub const NONE: Self = Self {
        items: 0,
        seconds: 0,
        movable: 0,
        shortest: i64::MAX,
    };

    /// Returns the change for one item more (`sign` is 1) or one item less (`sign` is -1).
    pub(super) fn for_one_item(sign: i64, seconds: i64, movable: bool) -> Self {
        Self {
            items: sign,
            seconds: sign * seconds,
            movable: if movable { sign } else { 0 },
            shortest: if movable && sign > 0 {
                seconds
            } else {
                i64::MAX
            },
        }
    }

    pub(super) fn add(&mut self, change: Self) {
        self.items += change.items;
        self.seconds += change.seconds;
        self.movable += change.movable;
        self.shortest = self.shortest.min(change.shortest);
    }

    fn is_zero(&self) -> bool {
        self.items == 0 && self.seconds == 0 && self.movable == 0
    }
}

/// A set of tallies, or of changes to them, by place and lane.
#[derive(Debug, Clone, Default)]
pub struct Tallies(BTreeMap<(Place, Lane), Count>);

impl Tallies {
    /// Counts an item in its place and lane. An item that is on no list is ignored.
    pub fn add(&mut self, item: &Item) {
        self.book_item(item, 1);
    }

    /// Reverses [`Self::add`].
    pub fn remove(&mut self, item: &Item) {
        self.book_item(item, -1);
    }

    /// Records the balancer's move of an item whose expected work is `seconds`.
    pub fn record_move(&mut self, lane: &Lane, seconds: i64, from: &Place, to: &Place) {
        self.count_mut(from.clone(), lane)
            .add(Count::for_one_item(-1, seconds, true));
        self.count_mut(to.clone(), lane)
            .add(Count::for_one_item(1, seconds, true));
    }

    /// Returns the tallies that are not zero, always in the order of place and lane.
    pub fn iter(&self) -> impl Iterator<Item = Tally> {
        self.0
            .iter()
            .filter(|(_, count)| !count.is_zero())
            .map(|((place, lane), count)| Tally {
                place: place.clone(),
                lane: lane.clone(),
                count: *count,
            })
    }

    fn book_item(&mut self, item: &Item, sign: i64) {
        if let Some(place) = item.place()
            && let Some(lane) = &item.standing.lane
        {
            let seconds = item.terms.takes.seconds();
            let change = Count::for_one_item(sign, seconds, item.standing.movable);
            self.count_mut(place, lane).add(change);
        }
    }

    fn count_mut(&mut self, place: Place, lane: &Lane) -> &mut Count {
        self.0.entry((place, lane.clone())).or_insert(Count::NONE)
    }
}

impl FromIterator<Tally> for Tallies {
    fn from_iter<I: IntoIterator<Item = Tally>>(tallies: I) -> Self {
        let entries = tallies
            .into_iter()
            .map(|tally| ((tally.place, tally.lane), tally.count));
        Self(entries.collect())
    }
}
