//! Which of a queue's requests a caller may see.
//!
//! What callers send is *open* to all who work with the queue. What Dueline itself sends carries an
//! entity's data, and is *private* to that entity. Each entity's private requests are its *share*
//! of the queue, with counters of their own. The *parts* of a queue are its shares and its open
//! requests.

use super::{CheckedOut, Counts, QueueCounters, RequestState};
use crate::Key;

/// The counters of the requests in a queue that are private to one entity.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Share {
    pub counts: Counts,
    /// The share's own cursor, which works as [`QueueCounters::passed`] does for open requests.
    pub passed: i64,
    pub last_checked_out: Option<CheckedOut>,
}

/// Whose private requests someone sees, besides the open ones.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Visibility<'a> {
    /// The server's own processors see every request.
    All,
    /// A caller sees the private requests of these entities.
    Entities(&'a [Key]),
}

impl Visibility<'_> {
    /// Returns whether a request is visible. `private_to` is `None` for an open request.
    pub fn includes(self, private_to: Option<&Key>) -> bool {
        match (self, private_to) {
            (Self::Entities(entities), Some(entity)) => entities.contains(entity),
            (Self::All, _) | (_, None) => true,
        }
    }
}

impl QueueCounters {
    /// Adds to the number of requests in a state, in the whole queue and in the entity's share.
    pub fn count(&mut self, private_to: Option<&Key>, state: RequestState, change: i64) {
        *self.counts.of(state) += change;
        if let Some(entity) = private_to {
            *self.share_mut(entity).counts.of(state) += change;
        }
    }

    /// Moves the `passed` cursor of an entity's share, or that of the open requests.
    pub fn set_passed(&mut self, private_to: Option<&Key>, passed: i64) {
        match private_to {
            Some(entity) => self.share_mut(entity).passed = passed,
            None => self.passed = passed,
        }
    }

    pub fn set_last_checked_out(&mut self, private_to: Option<&Key>, last: CheckedOut) {
        match private_to {
            Some(entity) => self.share_mut(entity).last_checked_out = Some(last),
            None => self.last_checked_out = Some(last),
        }
    }

    fn share_mut(&mut self, entity: &Key) -> &mut Share {
        self.shares.entry(entity.clone()).or_default()
    }

    /// Returns the counts of the requests that are private to no entity.
    pub fn non_private_counts(&self) -> Counts {
        self.visible_counts(Visibility::Entities(&[]))
    }

    pub fn visible_counts(&self, visibility: Visibility) -> Counts {
        let mut counts = self.counts;
        for (entity, hidden) in &self.shares {
            if visibility.includes(Some(entity)) {
                continue;
            }
            counts.queued -= hidden.counts.queued;
            counts.checked_out -= hidden.counts.checked_out;
            counts.processed -= hidden.counts.processed;
            counts.dead -= hidden.counts.dead;
        }
        counts
    }

    pub fn last_visible_check_out(&self, visibility: Visibility) -> Option<CheckedOut> {
        let of_visible_shares = self
            .shares
            .iter()
            .filter(|(entity, _)| visibility.includes(Some(entity)))
            .filter_map(|(_, share)| share.last_checked_out);
        of_visible_shares
            .chain(self.last_checked_out)
            .max_by_key(|last| (last.at, last.id))
    }

    /// Returns the entities that have requests in the queue which are not visible.
    pub fn hidden_entities(&self, visibility: Visibility) -> Vec<&Key> {
        self.shares
            .keys()
            .filter(|entity| !visibility.includes(Some(entity)))
            .collect()
    }

    /// Returns the visible parts of the queue that have queued requests, each as its entity and its
    /// `passed` cursor. The part without an entity is that of the open requests.
    pub fn queued_parts(&self, visibility: Visibility) -> Vec<(Option<Key>, i64)> {
        let mut parts = Vec::new();
        if self.non_private_counts().queued > 0 {
            parts.push((None, self.passed));
        }
        for (entity, share) in &self.shares {
            if share.counts.queued > 0 && visibility.includes(Some(entity)) {
                parts.push((Some(entity.clone()), share.passed));
            }
        }
        parts
    }
}
