//! The *line* decides the order of a queue's requests once some of them have a priority or a group.
//!
//! The line is sorted by priority, and within a priority by *round*. Each request of a group joins
//! one round after the group's last, and a group that has none in the line joins the coming round.
//! So groups take turns, however many requests each has sent.
//!
//! A request with neither stays out of the line, which keeps it cheap. Those are *plain*, and
//! together they get one turn in each round.

use std::num::NonZeroU16;

/// The level of the requests without a priority, which is after that of all others.
pub const LAST_LEVEL: i64 = u16::MAX as i64 + 1;

/// Where a request stands among the others of its queue.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LinePlace {
    /// The request's priority, or [`LAST_LEVEL`].
    pub level: i64,
    /// The request's group. It is empty for those without one, which take turns as if they were a
    /// group, and have no cap.
    pub group: String,
    pub admission: Admission,
    /// It is `None` unless the request is in the line.
    pub round: Option<i64>,
}

/// Whether the cap on a request's group, `group_concurrency`, lets it go.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Admission {
    /// No cap applies, or the request is dead and so doesn't count.
    Free,
    /// It takes up one of its group's places until it is processed or dead.
    Admitted,
    /// It waits for one of those places.
    HeldBack,
}

impl LinePlace {
    /// Returns the place of a request that has yet to join the line.
    pub fn new(priority: Option<NonZeroU16>, group: Option<&str>) -> Self {
        Self {
            level: priority.map_or(LAST_LEVEL, |priority| priority.get().into()),
            group: group.unwrap_or_default().to_owned(),
            admission: Admission::Free,
            round: None,
        }
    }

    /// Puts the request behind those of its group that are admitted, if the queue has a cap.
    pub fn apply_for_admission(&mut self, groups_are_capped: bool) {
        self.round = None;
        self.admission = if groups_are_capped && !self.group.is_empty() {
            Admission::HeldBack
        } else {
            Admission::Free
        };
    }
}

/// How one check-out is divided between the line and the plain requests.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct CheckoutSplit {
    /// How many plain requests may go. The line fills what they leave.
    pub plain_limit: usize,
    /// The last round in which the plain requests have then been served.
    pub last_round: i64,
}

impl CheckoutSplit {
    /// Divides a check-out of `limit` requests. `front` is the front of the line, and `last_round`
    /// the last in which the plain requests were served.
    pub fn new<'a>(
        front: impl Iterator<Item = &'a LinePlace>,
        mut last_round: i64,
        limit: usize,
    ) -> Self {
        let mut reserved_for_plain = 0;
        let mut from_line = 0;

        for place in front {
            if from_line + reserved_for_plain == limit {
                break;
            }
            if let Some(round) = place.round
                && place.level == LAST_LEVEL
                && round != last_round
            {
                last_round = round;
                reserved_for_plain += 1;
            }
            if from_line + reserved_for_plain < limit {
                from_line += 1;
            }
        }

        Self {
            plain_limit: limit - from_line,
            last_round,
        }
    }
}
