//! One round of distribution, worked out from the tallies and from only those items that may have to move.

use std::collections::{BTreeMap, HashSet};

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use super::{
    Count, Lane, Need, Place, Presence, Rank, Tally, Target,
    assignees::{DeskId, Desks, LaneId, Pick, WAITING},
};
use crate::{
    Id, Key,
    release::Slot,
    worklist::{Assignment, Item},
};

/// What the balancer needs to know of an item, beside its lane.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Card {
    pub rank: Rank,
    pub version: i64,
    pub seconds: i64,
    pub slot: Option<Box<Slot>>,
}

impl Card {
    pub fn of(item: &Item) -> Self {
        Self {
            rank: item.standing.rank,
            version: item.version,
            seconds: item.terms.takes.seconds(),
            slot: item.slot.clone(),
        }
    }
}

/// The items as they lay when the tallies were taken.
pub trait Lists {
    type Error;

    /// Up to `limit` of the movable items of a lane in a place that rank ahead of `before`, lowest rank first.
    fn lowest(&mut self, place: &Place, lane: &Lane, before: Rank, limit: usize) -> Result<Vec<Card>, Self::Error>;
}

/// Why an item was moved.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    /// It had nobody.
    Unassigned,
    /// Its person is away today.
    Away,
    /// Its person may no longer do it.
    Ineligible,
    /// Its person was overloaded.
    Overloaded,
}

/// What the balancer saw when it moved an item. Free time is as it was before the move.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Grounds {
    pub cause: Cause,
    pub from: Option<Key>,
    pub assignee: Option<Key>,
    pub assigned_team: Option<Key>,
    pub free_seconds: Option<i64>,
    pub runner_up: Option<Key>,
    pub runner_up_free_seconds: Option<i64>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Move {
    pub item: Id,
    /// The move holds only while the item is at this version.
    pub version: i64,
    pub seconds: i64,
    pub lane: Lane,
    pub from: Place,
    pub to: Place,
    pub grounds: Grounds,
}

impl Move {
    pub fn assignment(&self) -> Assignment {
        if self.to == Place::Waiting { Assignment::Creation } else { Assignment::Automatic }
    }

    pub fn apply(&self, item: &mut Item) {
        item.lay(self.assignment(), self.to.user().cloned(), self.to.team().cloned());
    }
}

/// The moves of one run. An item moves at most once.
pub struct Plan {
    places: Vec<Place>,
    lanes: Vec<Lane>,
    entries: Vec<Entry>,
    /// Tallies whose `shortest` was found to be too low, with the true value.
    pub corrections: Vec<Tally>,
}

impl Plan {
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// What was dealt comes first, in rank order.
    pub fn moves(&self) -> impl Iterator<Item = Move> {
        self.moves_from(0)
    }

    pub fn moves_from(&self, position: usize) -> impl Iterator<Item = Move> {
        self.entries[position..].iter().map(|entry| {
            let (from, to) = (&self.places[entry.from], &self.places[entry.to]);
            let grounds = Grounds {
                cause: entry.cause,
                from: from.key().cloned(),
                assignee: to.user().cloned(),
                assigned_team: to.team().cloned(),
                free_seconds: to.key().map(|_| entry.free),
                runner_up: entry.runner_up.and_then(|(desk, _)| self.places[desk].key().cloned()),
                runner_up_free_seconds: entry.runner_up.map(|(_, free)| free),
            };
            let Card { rank, version, seconds, .. } = entry.card;
            let lane = self.lanes[entry.lane].clone();
            Move { item: rank.item(), version, seconds, lane, from: from.clone(), to: to.clone(), grounds }
        })
    }

    /// Puts the moves in the order in which the items were stored, which is the cheapest to write them in.
    pub fn sort_by_item(&mut self) {
        self.entries.sort_unstable_by_key(|entry| entry.card.rank.item());
    }
}

/// An item that has been read, and where the plan has it now.
pub(super) struct Entry {
    pub card: Card,
    pub lane: LaneId,
    from: DeskId,
    to: DeskId,
    cause: Cause,
    free: i64,
    runner_up: Option<(DeskId, i64)>,
}

impl Entry {
    fn new(card: Card, lane: LaneId, desk: DeskId, cause: Cause) -> Self {
        Self { card, lane, from: desk, to: desk, cause, free: 0, runner_up: None }
    }

    pub fn was_at(&self, desk: DeskId) -> bool {
        self.from == desk
    }
}

/// The movable items of one lane at one desk. They are read from the low end, and only as far as needed.
pub(super) struct Pile {
    pub stored: Count,
    /// No item here takes less, with those that the plan added.
    pub shortest: i64,
    /// Positions in [`Table::entries`], in rank order.
    pub known: Vec<usize>,
    /// The stored items that rank ahead of this have not been read. [`Rank::FIRST`] once all have.
    pub unread: Rank,
}

/// The state of a plan in the making.
pub(super) struct Table<'a, 'o, L> {
    pub desks: &'a mut Desks<'o>,
    /// For each desk.
    pub piles: Vec<BTreeMap<LaneId, Pile>>,
    pub entries: Vec<Entry>,
    pub corrections: Vec<Tally>,
    /// Items that were taken out of a pile from which more may be read.
    picked_out: HashSet<Id>,
    lists: &'a mut L,
}

impl<'a, 'o, L: Lists> Table<'a, 'o, L> {
    pub fn new(desks: &'a mut Desks<'o>, movable: &[BTreeMap<LaneId, Count>], lists: &'a mut L) -> Self {
        let pile =
            |count: &Count| Pile { stored: *count, shortest: count.shortest, known: Vec::new(), unread: Rank::LAST };
        let piles_at = |counts: &BTreeMap<LaneId, Count>| {
            let mut piles = BTreeMap::new();
            piles.extend(counts.iter().map(|(lane, count)| (*lane, pile(count))));
            piles
        };
        let piles = movable.iter().map(piles_at).collect();
        Self { desks, piles, entries: Vec::new(), corrections: Vec::new(), picked_out: HashSet::new(), lists }
    }

    pub fn plan(mut self) -> Result<Plan, L::Error> {
        self.deal()?;
        if self.desks.office.balancing.reexamine {
            self.reexamine()?;
        }
        let Self { desks, mut entries, corrections, .. } = self;
        entries.retain(|entry| entry.to != entry.from);
        let places = desks.all.iter().map(|desk| desk.place.clone()).collect();
        Ok(Plan { places, lanes: desks.lanes.clone(), entries, corrections })
    }

    fn deal(&mut self) -> Result<(), L::Error> {
        for desk in 0..self.piles.len() {
            let leaving = self.piles[desk].keys().filter_map(|&lane| Some((lane, self.cause_to_leave(desk, lane)?)));
            for (lane, cause) in leaving.collect::<Vec<_>>() {
                for entry in self.read(desk, lane, usize::MAX)? {
                    self.desks.book(desk, -self.entries[entry].card.seconds);
                    self.entries[entry].cause = cause;
                }
                self.piles[desk].remove(&lane);
            }
            if self.desks.all[desk].place.team().is_some() {
                self.pick_out_unsignable(desk)?;
            }
        }
        self.entries.sort_unstable_by_key(|entry| entry.card.rank);
        for entry in 0..self.entries.len() {
            let Entry { lane, from, cause, .. } = self.entries[entry];
            let hands = self.desks.hands(lane, self.entries[entry].card.slot.as_deref());
            let pick = match self.desks.pick(hands.iter().copied()) {
                Some(pick) if self.desks.office.balancing.target != Target::None => pick,
                None if cause == Cause::Away => Pick { desk: from, runner_up: None },
                _ => Pick { desk: WAITING, runner_up: None },
            };
            self.put(entry, &pick);
        }
        Ok(())
    }

    /// A team may have people for a lane, and yet none but the maker for one of its signatures. Only the items tell.
    fn pick_out_unsignable(&mut self, team: DeskId) -> Result<(), L::Error> {
        for &lane in self.piles[team].keys() {
            if self.desks.lanes[lane].need == Need::Nothing {
                continue;
            }
            for card in
                self.lists.lowest(&self.desks.all[team].place, &self.desks.lanes[lane], Rank::LAST, usize::MAX)?
            {
                let Some(slot) = &card.slot else { continue };
                let desks: Vec<_> = self.desks.able(self.desks.crew(lane), slot).map(|hand| hand.desk).collect();
                if !desks.contains(&team) {
                    self.desks.book(team, -card.seconds);
                    self.picked_out.insert(card.rank.item());
                    self.entries.push(Entry::new(card, lane, team, Cause::Ineligible));
                }
            }
        }
        Ok(())
    }

    fn cause_to_leave(&self, desk: DeskId, lane: LaneId) -> Option<Cause> {
        let has_crew = || !self.desks.crew(lane).is_empty();
        if desk == WAITING {
            return (self.desks.office.balancing.target != Target::None && has_crew()).then_some(Cause::Unassigned);
        }
        match self.desks.presence_for(desk, lane) {
            None => Some(Cause::Ineligible),
            Some(Presence::Away) if has_crew() => Some(Cause::Away),
            Some(_) => None,
        }
    }

    /// Reads more of a pile, and answers the new entries, lowest rank first.
    pub fn read(&mut self, desk: DeskId, lane: LaneId, limit: usize) -> Result<std::ops::Range<usize>, L::Error> {
        let first = self.entries.len();
        if let Some(pile) = self.piles[desk].get_mut(&lane) {
            let cards = self.lists.lowest(&self.desks.all[desk].place, &self.desks.lanes[lane], pile.unread, limit)?;
            pile.unread = cards.last().filter(|_| cards.len() == limit).map_or(Rank::FIRST, |card| card.rank);
            let cards = cards.into_iter().filter(|card| !self.picked_out.contains(&card.rank.item()));
            self.entries.extend(cards.map(|card| Entry::new(card, lane, desk, Cause::Overloaded)));
        }
        Ok(first..self.entries.len())
    }

    /// Lays an entry that is at no desk on the one that was picked.
    pub fn put(&mut self, index: usize, pick: &Pick) {
        let entry = &mut self.entries[index];
        (entry.to, entry.free) = (pick.desk, self.desks.all[pick.desk].free());
        entry.runner_up = pick.runner_up.map(|desk| (desk, self.desks.all[desk].free()));
        let (lane, seconds) = (entry.lane, entry.card.seconds);
        self.desks.book(pick.desk, seconds);
        self.file(index, pick.desk, lane);
    }

    /// Makes an entry known to a pile.
    pub fn file(&mut self, index: usize, desk: DeskId, lane: LaneId) {
        let Card { rank, seconds, .. } = self.entries[index].card;
        let empty = || Pile { stored: Count::NONE, shortest: seconds, known: Vec::new(), unread: Rank::FIRST };
        let pile = self.piles[desk].entry(lane).or_insert_with(empty);
        pile.shortest = pile.shortest.min(seconds);
        pile.known.insert(pile.known.partition_point(|known| self.entries[*known].card.rank < rank), index);
    }
}
