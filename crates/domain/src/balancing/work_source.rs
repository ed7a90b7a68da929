//! Where a person looks for work.

use super::{Balancing, Place};
use crate::{
    Key,
    office::{Office, User},
    worklist::{Assignment, Item, State},
};

/// A set of items that is kept in rank order.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Shelf {
    /// What lies with a person.
    Own(Key),
    /// The open items of an absent colleague, for whom the person stands in.
    Covered(Key),
    /// Open items that lie with no person.
    Unassigned(Place),
    /// Open items that the balancer dealt, to anyone.
    Dealt { endangered: bool },
}

impl Shelf {
    /// What a person's list shows. `covered` are those for whom they stand in.
    pub fn of_worklist(key: &Key, user: &User, covered: &[Key]) -> Vec<Self> {
        // In the order in which the balancer moves items, so that one in transit is seen twice, not missed.
        let places = [Some(Place::Waiting), Some(Place::Pool), user.team.clone().map(Place::Team)];
        let unassigned = places.into_iter().flatten().map(Self::Unassigned);
        unassigned.chain(covered.iter().cloned().map(Self::Covered)).chain([Self::Own(key.clone())]).collect()
    }

    /// A person's next item is the best that they are eligible for in the first of these groups that has any.
    pub fn for_next(key: &Key, user: &User, covered: &[Key], balancing: &Balancing) -> Vec<Vec<Self>> {
        let mut first = Self::of_worklist(key, user, covered);
        if !balancing.help {
            return vec![first];
        }
        first.push(Self::Dealt { endangered: true });
        vec![first, vec![Self::Dealt { endangered: false }]]
    }

    /// Whether an item lies here, ready to be taken.
    pub fn offers(&self, item: &Item) -> bool {
        item.state == State::Open
            && match self {
                Self::Own(user) | Self::Covered(user) => {
                    item.standing.lane.is_some() && item.assignee.as_ref() == Some(user)
                }
                Self::Unassigned(place) => item.place().as_ref() == Some(place),
                Self::Dealt { endangered } => {
                    item.standing.lane.is_some()
                        && item.assignment == Assignment::Automatic
                        && item.standing.endangered == *endangered
                }
            }
    }
}

impl Item {
    /// Whether it can be a person's next. Unless it is theirs, a signature doesn't suit someone who is needed for a later one.
    pub fn suits(&self, key: &Key, user: &User, office: &Office) -> bool {
        user.has(self.role())
            && self.admits(key, office).is_ok()
            && (self.assignee.as_ref() == Some(key) || !self.needs_later(user, office))
    }
}
