//! Derives from an item and the settings all that ranking and dealing need to know of it.
//!
//! The result is stored with the item, so that lists can be read from an index. Time changes it
//! too, so it records when it must next be worked out again.

use std::num::NonZeroU16;

use dueline_calendar::WorkingTime;
use jiff::Timestamp;

use super::{AmountToSign, Balancing, Lane, Rank, Sort, triage::sorting_deadline};
use crate::{
    office::Office,
    worklist::{Item, Phase, Urgency},
};

/// An item's place in the order of work at some instant, and the instant at which that next
/// changes by itself.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Standing {
    /// The priority from a pin or a rule. It is `None` where no rule matches, which sorts last.
    pub priority: Option<NonZeroU16>,
    pub rank: Rank,
    /// It is `None` while the item is on no list: scheduled, waiting, finished or not interactive.
    pub lane: Option<Lane>,
    /// What a signer's limit must cover, if the item is a signature that takes a level.
    pub amount_to_sign: Option<AmountToSign>,
    /// Whether the balancer may deal or move the item.
    pub movable: bool,
    /// Whether the item is due so soon that colleagues rank it with their own.
    pub endangered: bool,
    /// The urgency that triggers were last told of. It stays green if no trigger waits for it.
    pub escalated: Urgency,
    /// When the balancer must work this out again. Until then it doesn't read the item.
    pub review_at: Option<Timestamp>,
}

impl Standing {
    /// Returns the index of the rule that ranks an item, if one does.
    pub fn rule(item: &Item, office: &Office, now: Timestamp) -> Option<usize> {
        matching_rule(item, &office.balancing, &mut ReviewClock::new(now))
    }

    /// Works out an item's standing at `now`. A finished item keeps only its priority and rank.
    pub fn of(item: &Item, office: &Office, now: Timestamp) -> Self {
        if item.phase().is_finished() {
            return Self {
                priority: item.standing.priority,
                rank: item.standing.rank,
                ..Self::default()
            };
        }

        // Triggers are not told again of an urgency that the item had before it began to wait.
        if let Some(returns_at) = item.returns_at() {
            return Self {
                priority: item.standing.priority,
                rank: Rank::of_waiting(item.id, returns_at),
                escalated: item.standing.escalated,
                review_at: Some(returns_at),
                ..Self::default()
            };
        }

        let balancing = &office.balancing;
        let time = office.time_of_entity(&item.entity);
        let mut clock = ReviewClock::new(now);

        let rule = matching_rule(item, balancing, &mut clock).map(|index| &balancing.rules[index]);
        let (priority, sort) = match (item.pin, rule) {
            (Some(pin), _) => (Some(pin.priority), Sort::Due),
            (None, Some(rule)) => (Some(rule.priority), rule.sort),
            (None, None) => (None, Sort::Due),
        };
        let sorting_deadline = sorting_deadline(item, office, &mut clock);

        let is_listed = is_listed(item, office);
        let is_by_hand = item.assignment.is_by_hand();
        let endangered =
            is_listed && !is_by_hand && needs_help(sorting_deadline, balancing, time, &mut clock);

        if item.phase().is_scheduled()
            && let Some(opens_at) = item.terms.opens_at
        {
            clock.review_at(opens_at);
        }
        let escalated = if is_listed && office.escalates() {
            watched_urgency(item, &mut clock)
        } else {
            Urgency::Green
        };

        Self {
            priority,
            rank: Rank::new(item, priority, sort, sorting_deadline),
            lane: is_listed.then(|| Lane::listing(item, office)),
            amount_to_sign: item.amount_to_sign(office),
            movable: is_listed
                && item.phase().is_claimable()
                && !is_by_hand
                && balancing.covers(item),
            endangered,
            escalated,
            review_at: clock.next_review,
        }
    }
}

/// Returns whether an item is on someone's list or in the pool, and so counts towards a load.
fn is_listed(item: &Item, office: &Office) -> bool {
    match item.phase() {
        Phase::Open | Phase::Paused => office.is_interactive(&item.details.kind),
        Phase::Held { .. } => true,
        Phase::Scheduled { .. } | Phase::Waiting | Phase::Done | Phase::Cancelled => false,
    }
}

/// Returns the index of the first rule that matches now. Rules don't apply to a pinned item.
fn matching_rule(item: &Item, balancing: &Balancing, clock: &mut ReviewClock) -> Option<usize> {
    if item.pin.is_some() || !balancing.covers(item) {
        return None;
    }
    balancing.rules.iter().position(|rule| {
        rule.matches_from(item)
            .is_some_and(|from| clock.has_reached(from))
    })
}

/// Returns whether help is on, and a deadline is at most `help_within` of working time away.
fn needs_help(
    deadline: Option<Timestamp>,
    balancing: &Balancing,
    time: &WorkingTime,
    clock: &mut ReviewClock,
) -> bool {
    if balancing.help
        && let Some(deadline) = deadline
        && let Some(help_from) = time.subtract(deadline, balancing.help_within.signed())
    {
        return clock.has_reached(help_from);
    }
    false
}

/// Returns an item's urgency, and asks for a review when it turns yellow or red.
fn watched_urgency(item: &Item, clock: &mut ReviewClock) -> Urgency {
    for limit in [item.terms.start_by, item.terms.due_at]
        .into_iter()
        .flatten()
    {
        clock.review_at(Urgency::passes_at(limit));
    }
    item.terms.urgency(clock.now)
}

/// Compares instants with the present, and remembers the earliest of them that is yet to come.
/// That is the first instant at which any of the comparisons would have another result.
pub(super) struct ReviewClock {
    now: Timestamp,
    next_review: Option<Timestamp>,
}

impl ReviewClock {
    pub fn new(now: Timestamp) -> Self {
        Self {
            now,
            next_review: None,
        }
    }

    /// Returns whether `at` has come. If it hasn't, the standing will be reviewed by then.
    pub fn has_reached(&mut self, at: Timestamp) -> bool {
        self.review_at(at);
        self.now >= at
    }

    /// Asks for a review no later than `at`, unless that has come already.
    fn review_at(&mut self, at: Timestamp) {
        if self.now < at && self.next_review.is_none_or(|next| at < next) {
            self.next_review = Some(at);
        }
    }
}
