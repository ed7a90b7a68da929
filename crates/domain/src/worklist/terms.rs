//! Works out an item's deadline, and what else follows from its details and the settings.
//!
//! Spans of time count in the working time of the item's entity: only its opening hours, and not
//! its holidays.

use dueline_calendar::{Duration, Period, WorkingTime};
use jiff::Timestamp;

use super::{Details, Urgency, kinds};
use crate::{
    Amount, Key, Refusal,
    office::{Office, Sla, SlaTerms},
};

/// The values that are derived from an item's details and the office's settings.
#[derive(Debug, Clone, PartialEq)]
pub struct Terms {
    /// The service class that applies.
    pub sla: Key,
    /// How long the work is expected to take.
    pub takes: Duration,
    /// The amount in the organisation's currency. It is `None` if there is no amount or no rate.
    pub base_amount: Option<Amount>,
    /// The item's `not_before`, as an instant.
    pub opens_at: Option<Timestamp>,
    pub due_at: Option<Timestamp>,
    /// The latest start that meets the deadline, with the class's buffer to spare.
    pub start_by: Option<Timestamp>,
    /// The deadline that the item would have if no lead had moved it. It is `None` if none has.
    pub original_due_at: Option<Timestamp>,
    /// Whether a wait moves the deadline. It doesn't if the deadline was given or moved by hand.
    pub stops_clock: bool,
}

impl Terms {
    /// Works out the terms. Refuses details whose times the entity's hours never reach.
    pub fn of(details: &Details, entity: &str, office: &Office) -> Result<Self, Refusal> {
        let time = office.time_of_entity(entity);
        let sla = service_class(details, office);
        let class = match office.slas.get(&sla) {
            Some(class) => class.terms_for(details.action.as_ref()),
            None => SlaTerms::default(),
        };
        let takes = expected_duration(details, &class, office);

        let mut opens_at = None;
        let mut arrival = details.received_at;
        if details.not_before.is_some() {
            let opening = details.opens_at(time).ok_or_else(out_of_reach)?;
            opens_at = Some(opening);
            arrival = arrival.max(opening);
        }

        let given_due_at = details.due_at.or(details.inherited.due_at);
        let class_stops_clock = office.slas.get(&sla).is_some_and(|sla| sla.stops_clock);
        let mut due_at = match given_due_at {
            Some(given) => Some(given),
            None => class_deadline(time, &class, arrival)?,
        };

        let mut stops_clock = class_stops_clock && given_due_at.is_none();
        if stops_clock && let Some(without_waits) = due_at {
            let waits = &details.adjustments.waits;
            due_at = Some(after_waits(time, without_waits, waits, arrival)?);
        }

        let mut original_due_at = None;
        if let Some(moved) = details.adjustments.moved_due_at {
            original_due_at = due_at;
            due_at = Some(moved);
            stops_clock = false;
        }

        let mut start_by = None;
        if let Some(due_at) = due_at {
            let lead_time = takes.signed() + class.buffer.unwrap_or(Duration::ZERO).signed();
            start_by = Some(time.subtract(due_at, lead_time).ok_or_else(out_of_reach)?);
        }

        let base_amount = details
            .money()
            .and_then(|money| office.base_amount(money.amount, money.currency));
        Ok(Self {
            sla,
            takes,
            base_amount,
            opens_at,
            due_at,
            start_by,
            original_due_at,
            stops_clock,
        })
    }

    pub fn urgency(&self, now: Timestamp) -> Urgency {
        Urgency::of(self.start_by, self.due_at, now)
    }
}

/// Returns the item's own class, or else its order's, its customer's, or the default class.
fn service_class(details: &Details, office: &Office) -> Key {
    if let Some(sla) = details.sla.as_ref().or(details.inherited.sla.as_ref()) {
        return sla.clone();
    }
    let customer = details
        .customer
        .as_deref()
        .and_then(|key| office.customers.get(key));
    customer
        .and_then(|customer| customer.sla.clone())
        .unwrap_or(Sla::DEFAULT)
}

/// Returns how long the work takes: what the item says, or else what is usual for such work.
fn expected_duration(details: &Details, class: &SlaTerms, office: &Office) -> Duration {
    if let Some(takes) = details.takes {
        return takes;
    }

    let action = details
        .action
        .as_ref()
        .and_then(|key| office.actions.get(key));
    let is_signature = details.kind == kinds::RELEASE || details.kind == kinds::CHANGE_RELEASE;
    let usual = if is_signature {
        action.and_then(|action| action.release_takes)
    } else {
        class.takes.or(action.and_then(|action| action.takes))
    };
    usual.unwrap_or(office.organisation.default_takes)
}

/// Returns the deadline that a class sets for work that arrives at `arrival`, if it sets one.
fn class_deadline(
    time: &WorkingTime,
    class: &SlaTerms,
    arrival: Timestamp,
) -> Result<Option<Timestamp>, Refusal> {
    let due_at = if let Some(within) = class.within {
        time.add(clock_start(time, class, arrival)?, within.signed())
    } else if let Some(days) = class.within_days {
        time.add_days(clock_start(time, class, arrival)?, days.into())
    } else {
        return Ok(None);
    };
    Ok(Some(due_at.ok_or_else(out_of_reach)?))
}

/// Moves a deadline by the working time of each wait that began before the work was late. Time that
/// was waited before `arrival` doesn't count, as the deadline doesn't count it either.
fn after_waits(
    time: &WorkingTime,
    mut due_at: Timestamp,
    waits: &[Period],
    arrival: Timestamp,
) -> Result<Timestamp, Refusal> {
    for wait in waits {
        if Urgency::has_passed(due_at, wait.start) {
            break;
        }

        // Adding no time would still move a deadline from a closing to the next opening.
        let waited = time.between(wait.start.max(arrival), wait.end);
        if !waited.is_zero() {
            due_at = time.add(due_at, waited).ok_or_else(out_of_reach)?;
        }
    }
    Ok(due_at)
}

/// Returns the first working instant that counts. After the class's cut-off, that is on the next
/// working day.
fn clock_start(
    time: &WorkingTime,
    class: &SlaTerms,
    arrival: Timestamp,
) -> Result<Timestamp, Refusal> {
    let local = time.zone.local(arrival);
    let missed_cut_off = class
        .cut_off
        .is_some_and(|cut_off| local > cut_off.on(local.date()));
    let earliest = if missed_cut_off {
        time.zone.end_of(local.date())
    } else {
        arrival
    };
    time.next_opening(earliest).ok_or_else(out_of_reach)
}

fn out_of_reach() -> Refusal {
    Refusal::invalid(
        "due_at",
        "its class and work span more than 100 years of this entity's hours",
    )
}
