//! Where a person looks for work. This decides which sets of items are searched, and in what
//! order. The store searches them in the database, and the simulator in memory.

use super::{Balancing, Place};
use crate::{
    Key,
    office::{Office, User},
    worklist::{Assignment, Item},
};

/// A set of items that a person may take work from. An index keeps each set in rank order.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum WorkSource {
    /// The items that are assigned to the person.
    Own(Key),
    /// The same, without those that the person has paused.
    OwnUnpaused(Key),
    /// The open items of an absent colleague, for whom the person stands in.
    Covered(Key),
    /// The open items in a place that is no person's list: waiting, in the pool or with a team.
    Unassigned(Place),
    /// The open items that the balancer dealt to anyone, which a colleague may help with. They are
    /// `endangered` if they are due within the setting `help_within`.
    Dealt { endangered: bool },
}

impl WorkSource {
    /// Returns the sources of a person's worklist. `covered` are those for whom they stand in.
    pub fn of_worklist(key: &Key, user: &User, covered: &[Key]) -> Vec<Self> {
        Self::ending_with(Self::Own(key.clone()), user, covered)
    }

    /// Returns the sources of a person's worklist, with `own` for their own items.
    fn ending_with(own: Self, user: &User, covered: &[Key]) -> Vec<Self> {
        // The sources are in the order in which the balancer moves items. An item that moves
        // during the search is then seen twice, and not missed.
        let mut sources = vec![
            Self::Unassigned(Place::Waiting),
            Self::Unassigned(Place::Pool),
        ];
        if let Some(team) = &user.team {
            sources.push(Self::Unassigned(Place::Team(team.clone())));
        }
        sources.extend(covered.iter().cloned().map(Self::Covered));
        sources.push(own);
        sources
    }

    /// Returns the groups of sources to search for a person's next item. That is the best item
    /// that they are eligible for, in the first group that has any. An item that they have paused
    /// comes last of all.
    pub fn for_next(
        key: &Key,
        user: &User,
        covered: &[Key],
        balancing: &Balancing,
    ) -> Vec<Vec<Self>> {
        let mut first_choice = Self::ending_with(Self::OwnUnpaused(key.clone()), user, covered);
        let paused = vec![Self::Own(key.clone())];
        if !balancing.help {
            return vec![first_choice, paused];
        }

        first_choice.push(Self::Dealt { endangered: true });
        let fallback = vec![Self::Dealt { endangered: false }];
        vec![first_choice, fallback, paused]
    }

    /// Returns whether an item is in this source, and is open, so that it can be claimed.
    pub fn offers(&self, item: &Item) -> bool {
        let is_listed = item.standing.lane.is_some();
        if !item.phase().is_claimable() || !is_listed {
            return false;
        }

        match self {
            Self::Own(user) | Self::Covered(user) => item.assignee.as_ref() == Some(user),
            Self::OwnUnpaused(user) => {
                item.assignee.as_ref() == Some(user) && item.paused_by.as_ref() != Some(user)
            }
            Self::Unassigned(place) => item.place().as_ref() == Some(place),
            Self::Dealt { endangered } => {
                item.assignment == Assignment::Automatic && item.standing.endangered == *endangered
            }
        }
    }
}

impl Item {
    /// Returns whether this item can be a person's next. They must be eligible. Unless it is
    /// assigned to them, a signature doesn't suit someone who is needed for a later one.
    pub fn suits(&self, key: &Key, user: &User, office: &Office) -> bool {
        if !user.has(self.role()) || self.admits(key, office).is_err() {
            return false;
        }
        self.assignee.as_ref() == Some(key) || !self.needs_later(user, office)
    }
}
