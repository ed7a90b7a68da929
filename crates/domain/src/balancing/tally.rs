//! Running totals, so that neither the balancer nor the board has to read the items themselves.

use std::{collections::BTreeMap, fmt, str::FromStr};

use dueline_calendar::ParseError;

use super::Lane;
use crate::{Key, worklist::Item};

/// Where an open or held item lies.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Place {
    /// With nobody, until the balancer finds someone.
    Waiting,
    /// With nobody, and of a kind that the balancer leaves alone.
    Pool,
    Team(Key),
    User(Key),
}

impl Place {
    pub fn key(&self) -> Option<&Key> {
        match self {
            Self::Team(key) | Self::User(key) => Some(key),
            Self::Waiting | Self::Pool => None,
        }
    }

    pub fn user(&self) -> Option<&Key> {
        self.key().filter(|_| matches!(self, Self::User(_)))
    }

    pub fn team(&self) -> Option<&Key> {
        self.key().filter(|_| matches!(self, Self::Team(_)))
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Waiting => f.write_str("waiting"),
            Self::Pool => f.write_str("pool"),
            Self::Team(key) => write!(f, "team/{key}"),
            Self::User(key) => write!(f, "user/{key}"),
        }
    }
}

impl FromStr for Place {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        match text.split_once('/').unwrap_or((text, "")) {
            ("waiting", "") => Ok(Self::Waiting),
            ("pool", "") => Ok(Self::Pool),
            ("team", key) => key.parse().map(Self::Team),
            ("user", key) => key.parse().map(Self::User),
            _ => Err(ParseError(format!("{text:?} is not a place"))),
        }
    }
}

/// The items of one lane that lie in one place.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Tally {
    pub place: Place,
    pub lane: Lane,
    pub count: Count,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Count {
    pub items: i64,
    pub seconds: i64,
    /// How many of them the balancer may move.
    pub movable: i64,
    /// No movable item takes less than this. It isn't raised when the shortest leaves, until the balancer notices.
    pub shortest: i64,
}

impl Count {
    pub const NONE: Self = Self { items: 0, seconds: 0, movable: 0, shortest: i64::MAX };

    /// One item more or, with a `sign` of -1, one less.
    pub(super) fn of(sign: i64, takes: i64, movable: bool) -> Self {
        let shortest = if movable && sign > 0 { takes } else { i64::MAX };
        Self { items: sign, seconds: sign * takes, movable: sign * i64::from(movable), shortest }
    }

    pub(super) fn add(&mut self, change: Self) {
        self.items += change.items;
        self.seconds += change.seconds;
        self.movable += change.movable;
        self.shortest = self.shortest.min(change.shortest);
    }
}

/// Tallies, or changes to them.
#[derive(Debug, Clone, Default)]
pub struct Tallies(BTreeMap<(Place, Lane), Count>);

impl Tallies {
    pub fn add(&mut self, item: &Item) {
        self.count(item, 1);
    }

    pub fn remove(&mut self, item: &Item) {
        self.count(item, -1);
    }

    /// Books the balancer's move of an item that takes `seconds`.
    pub fn shift(&mut self, lane: &Lane, seconds: i64, from: &Place, to: &Place) {
        self.entry(from.clone(), lane).add(Count::of(-1, seconds, true));
        self.entry(to.clone(), lane).add(Count::of(1, seconds, true));
    }

    /// In a fixed order, without those that come to nothing.
    pub fn iter(&self) -> impl Iterator<Item = Tally> {
        let changed = self.0.iter().filter(|(_, count)| (count.items, count.seconds, count.movable) != (0, 0, 0));
        changed.map(|((place, lane), count)| Tally { place: place.clone(), lane: lane.clone(), count: *count })
    }

    fn count(&mut self, item: &Item, sign: i64) {
        if let Some((place, lane)) = item.place().zip(item.standing.lane.as_ref()) {
            self.entry(place, lane).add(Count::of(sign, item.terms.takes.seconds(), item.standing.movable));
        }
    }

    fn entry(&mut self, place: Place, lane: &Lane) -> &mut Count {
        self.0.entry((place, lane.clone())).or_insert(Count::NONE)
    }
}

impl FromIterator<Tally> for Tallies {
    fn from_iter<I: IntoIterator<Item = Tally>>(tallies: I) -> Self {
        Self(tallies.into_iter().map(|Tally { place, lane, count }| ((place, lane), count)).collect())
    }
}
