use std::num::NonZeroU16;

use dueline_calendar::WorkingTime;
use jiff::{SignedDuration, Timestamp};

use super::{Balancing, Lane, Rank, Sort};
use crate::{
    office::Office,
    worklist::{Item, State, Urgency},
};

/// An item's place in the order of work at some instant, and the instant at which that next changes by itself.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Standing {
    /// Empty where no rule matches, which sorts last.
    pub priority: Option<NonZeroU16>,
    pub rank: Rank,
    /// Empty while the item is on nobody's list.
    pub lane: Option<Lane>,
    /// Whether the balancer may deal or move it.
    pub movable: bool,
    /// Whether it is due so soon that colleagues rank it with their own.
    pub endangered: bool,
    /// The urgency that triggers were last told of. Without a trigger that waits for it, it stays green.
    pub escalated: Urgency,
    /// When the manager must look at it again. Until then it costs the manager nothing.
    pub review_at: Option<Timestamp>,
}

impl Standing {
    /// The index of the rule that ranks an item.
    pub fn rule(item: &Item, office: &Office, now: Timestamp) -> Option<usize> {
        matching_rule(item, &office.balancing, &mut Clock { now, next_change: None })
    }

    pub fn of(item: &Item, office: &Office, now: Timestamp) -> Self {
        if item.finish.is_some() {
            let Self { priority, rank, .. } = item.standing;
            return Self { priority, rank, ..Self::default() };
        }
        let (balancing, time) = (&office.balancing, office.time_of_entity(&item.entity));
        let mut clock = Clock { now, next_change: None };
        let rule = matching_rule(item, balancing, &mut clock).map(|index| &balancing.rules[index]);
        let (priority, sort) = match (item.pin, rule) {
            (Some(pin), _) => (Some(pin.priority), Sort::Due),
            (None, Some(rule)) => (Some(rule.priority), rule.sort),
            (None, None) => (None, Sort::Due),
        };
        let sorts_as_due = sorts_as_due(item, balancing, time, &mut clock);
        let listed =
            item.state == State::Held || (item.state == State::Open && office.is_interactive(&item.details.kind));
        let endangered = listed
            && balancing.help
            && !item.assignment.is_by_hand()
            && sorts_as_due
                .and_then(|due| time.subtract(due, balancing.help_within.signed()))
                .is_some_and(|from| clock.has_reached(from));
        if let Some(opens_at) = item.terms.opens_at.filter(|_| item.state == State::Scheduled) {
            clock.has_reached(opens_at);
        }
        let escalates = listed && office.escalates();
        for limit in [item.terms.start_by, item.terms.due_at].into_iter().flatten().filter(|_| escalates) {
            clock.has_reached(limit + SignedDuration::from_millis(1));
        }
        Self {
            priority,
            escalated: if escalates { item.terms.urgency(now) } else { Urgency::Green },
            rank: Rank::new(item, priority, sort, sorts_as_due),
            lane: listed.then(|| Lane::of(item, office)),
            movable: listed && item.state == State::Open && !item.assignment.is_by_hand() && balancing.covers(item),
            endangered,
            review_at: clock.next_change,
        }
    }
}

/// The index of the rule that ranks an item, and whether triage has set it back.
pub(super) fn grounds(item: &Item, office: &Office, now: Timestamp) -> (Option<usize>, bool) {
    let mut clock = Clock { now, next_change: None };
    let due = sorts_as_due(item, &office.balancing, office.time_of_entity(&item.entity), &mut clock);
    (Standing::rule(item, office, now), due != item.terms.due_at)
}

fn matching_rule(item: &Item, balancing: &Balancing, clock: &mut Clock) -> Option<usize> {
    if item.pin.is_some() || !balancing.covers(item) {
        return None;
    }
    balancing.rules.iter().position(|rule| rule.matches_from(item).is_some_and(|from| clock.has_reached(from)))
}

/// Triage: once an item can't be finished on time, it makes way for those that still can.
fn sorts_as_due(item: &Item, balancing: &Balancing, time: &WorkingTime, clock: &mut Clock) -> Option<Timestamp> {
    let due_at = item.terms.due_at?;
    let lost = !balancing.patience.is_zero()
        && item.pin.is_none()
        && balancing.covers(item)
        && time
            .subtract(due_at, item.terms.takes.signed())
            .is_some_and(|last_start| clock.has_reached(last_start + SignedDuration::from_millis(1)));
    Some(lost.then(|| time.add(due_at, balancing.patience.signed())).flatten().unwrap_or(due_at))
}

/// Answers questions about the time, and remembers when the first answer would be different.
struct Clock {
    now: Timestamp,
    next_change: Option<Timestamp>,
}

impl Clock {
    fn has_reached(&mut self, at: Timestamp) -> bool {
        if self.now < at {
            self.next_change = Some(self.next_change.map_or(at, |next| next.min(at)));
        }
        self.now >= at
    }
}
