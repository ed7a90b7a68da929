//! Triage sorts an item as if it were due later than it is, to make way for work that can still be
//! saved. It changes neither the item's deadline nor its colour, and never outweighs a priority.

use dueline_calendar::Duration;
use jiff::{SignedDuration, Timestamp};

use super::{Triage, span_in_words, standing::ReviewClock};
use crate::{
    office::Office,
    worklist::{Item, Urgency},
};

/// By size, an item that can still be on time is set back by this many times its `takes`. Among
/// items that are due at about the same time, the short ones then go first.
const TAKES_MULTIPLE: i32 = 5;

/// By size, a lost item of mean size is set back this far, unless the office has a `patience`.
const DEFAULT_PATIENCE: Duration = Duration::hours(25);

/// A larger item is set back further, up to this many times as far.
const LARGEST_SIZE_FACTOR: f64 = 3.0;

/// How far triage sets an item back, in working time.
enum SetBack {
    None,
    /// It can still be on time, and gives way to shorter work.
    ForSize(SignedDuration),
    /// It can no longer be on time.
    AsLost(SignedDuration),
}

/// Returns the deadline that an item is sorted by.
pub(super) fn sorting_deadline(
    item: &Item,
    office: &Office,
    clock: &mut ReviewClock,
) -> Option<Timestamp> {
    let due_at = item.terms.due_at?;
    match set_back(item, office, clock) {
        SetBack::None => Some(due_at),
        SetBack::ForSize(delay) | SetBack::AsLost(delay) => {
            let time = office.time_of_entity(&item.entity);
            Some(time.add(due_at, delay).unwrap_or(due_at))
        }
    }
}

/// Says what triage does to an item at `now`, if it does anything.
pub(super) fn explain(item: &Item, office: &Office, now: Timestamp) -> Option<String> {
    let balancing = &office.balancing;
    match set_back(item, office, &mut ReviewClock::new(now)) {
        SetBack::None => None,
        SetBack::ForSize(delay) => Some(format!(
            "For its size, it sorts as if due {} later.",
            span_in_words(delay.as_secs())
        )),
        SetBack::AsLost(delay) => {
            let delay = match balancing.triage {
                Triage::ByPatience => balancing.patience.to_string(),
                Triage::BySize => span_in_words(delay.as_secs()),
            };
            Some(format!(
                "It can no longer be on time, so it sorts as if due {delay} later."
            ))
        }
    }
}

fn set_back(item: &Item, office: &Office, clock: &mut ReviewClock) -> SetBack {
    let balancing = &office.balancing;
    let is_off = balancing.triage == Triage::ByPatience && balancing.patience.is_zero();
    if is_off || item.terms.due_at.is_none() || item.pin.is_some() || !balancing.covers(item) {
        return SetBack::None;
    }

    let takes = item.terms.takes.signed();
    match balancing.triage {
        Triage::ByPatience if has_less_left_than(takes, item, office, clock) => {
            SetBack::AsLost(balancing.patience.signed())
        }
        Triage::ByPatience => SetBack::None,
        // Most items take less than the mean, so one isn't given up while half of that is left.
        Triage::BySize if has_less_left_than(takes / 2, item, office, clock) => {
            SetBack::AsLost(patience_for_size(takes, office))
        }
        Triage::BySize => SetBack::ForSize(takes * TAKES_MULTIPLE),
    }
}

/// Returns whether less working time than `needed` is left until an item's deadline.
fn has_less_left_than(
    needed: SignedDuration,
    item: &Item,
    office: &Office,
    clock: &mut ReviewClock,
) -> bool {
    let time = office.time_of_entity(&item.entity);
    let latest_start = item
        .terms
        .due_at
        .and_then(|due_at| time.subtract(due_at, needed));
    latest_start.is_some_and(|latest| clock.has_reached(Urgency::passes_at(latest)))
}

/// Returns how far a lost item is set back. That is never less than while it could still be saved.
fn patience_for_size(takes: SignedDuration, office: &Office) -> SignedDuration {
    let own = office.balancing.patience;
    let patience = if own.is_zero() { DEFAULT_PATIENCE } else { own };

    let size = takes.as_secs_f64() / office.mean_takes().seconds().max(1) as f64;
    let seconds = patience.seconds() as f64 * size.min(LARGEST_SIZE_FACTOR);
    SignedDuration::from_secs(seconds as i64).max(takes * TAKES_MULTIPLE)
}
