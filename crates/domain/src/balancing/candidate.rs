//! How the balancer reads the items that it may have to move. The server reads them from the
//! database, and the simulator from memory.

use jiff::Timestamp;

use super::{AmountToSign, Lane, Place, Rank};
use crate::{Key, release::Slot, worklist::Item};

/// What the balancer needs to know of an item that it may move, beside its lane and its place.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Candidate {
    /// The item's rank, which also holds its id.
    pub rank: Rank,
    pub version: i64,
    /// The item's expected work.
    pub seconds: i64,
    /// The signature that the item asks for, if it asks for one.
    pub slot: Option<Box<Slot>>,
    pub amount_to_sign: Option<AmountToSign>,
    /// When the item must be begun in order to be on time.
    pub start_by: Option<Timestamp>,
    pub due_at: Option<Timestamp>,
}

impl Candidate {
    pub fn of(item: &Item) -> Self {
        Self {
            rank: item.standing.rank,
            version: item.version,
            seconds: item.terms.takes.seconds(),
            slot: item.slot.clone(),
            amount_to_sign: item.standing.amount_to_sign,
            start_by: item.terms.start_by,
            due_at: item.terms.due_at,
        }
    }
}

/// Gives access to the movable items, as they were when the tallies were read.
pub trait MovableItems {
    type Error;

    /// Returns the `limit` least important movable items of a lane in a place, the least important
    /// first. These are the lowest on a person's list, and so have the *greatest* [`Rank`].
    ///
    /// Only items whose rank is smaller than `before` count. Pass [`Rank::LAST`] to start at the
    /// end of the list.
    fn lowest(
        &mut self,
        place: &Place,
        lane: &Lane,
        before: Rank,
        limit: usize,
    ) -> Result<Vec<Candidate>, Self::Error>;

    /// Returns the `limit` least important movable items on a person's list, in whichever lanes
    /// they are, the least important first. One such read often spares one for each lane.
    ///
    /// The default is `None`, which suits items that are cheap to read lane by lane.
    fn lowest_of_person(
        &mut self,
        _user: &Key,
        _limit: usize,
    ) -> Result<Option<Vec<(Lane, Candidate)>>, Self::Error> {
        Ok(None)
    }
}
