//! Works out an item's deadline, and what else follows from its details and the settings.
//!
//! Spans of time count in the working time of the item's entity: only its opening hours, and not
//! its holidays.

use dueline_calendar::{Duration, Period, WorkingTime};
use jiff::{SignedDuration, Timestamp};

use super::{Details, Urgency};
use crate::{
    Amount, Key, Refusal,
    office::{DueTime, Office, Sla, SlaTerms},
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
    /// The latest start that meets the deadline, with the class's buffer to spare. In a case, it
    /// leaves time for the steps ahead too.
    pub start_by: Option<Timestamp>,
    /// The deadline that the item would have if no lead had moved it. It is `None` if none has.
    pub original_due_at: Option<Timestamp>,
    /// Whether a wait moves the deadline. It doesn't if the deadline was given or moved by hand.
    pub stops_clock: bool,
}

impl Terms {
    /// Works out the terms. Refuses details whose times the entity's hours never reach.
    pub fn of(details: &Details, entity: &str, office: &Office) -> Result<Self, Refusal> {
        Self::with_work_ahead(details, SignedDuration::ZERO, entity, office)
    }

    /// Does what [`Self::of`] does, for an item after which this much work must still be done by
    /// the same deadline.
    pub(crate) fn with_work_ahead(
        details: &Details,
        work_ahead: SignedDuration,
        entity: &str,
        office: &Office,
    ) -> Result<Self, Refusal> {
        let time = office.time_of_entity(entity);
        let sla = service_class(details, office);
        let takes = expected_duration(details, &sla, office);

        let first_action = details.case.first_action.as_ref();
        let class = class_terms(&sla, first_action.or(details.action.as_ref()), office);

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
            let buffer = class.buffer.unwrap_or(Duration::ZERO);
            let lead_time = takes.signed() + work_ahead + buffer.signed();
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

    /// Returns how long an action's work, or one of its signatures, usually takes in a class.
    pub(crate) fn usual_work(
        action: &Key,
        is_signature: bool,
        sla: &Key,
        office: &Office,
    ) -> Duration {
        let settings = office.actions.get(action);
        let usual = if is_signature {
            settings.and_then(|action| action.release_takes)
        } else {
            let in_class = class_terms(sla, Some(action), office).takes;
            in_class.or(settings.and_then(|action| action.takes))
        };
        usual.unwrap_or(office.organisation.default_takes)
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
fn expected_duration(details: &Details, sla: &Key, office: &Office) -> Duration {
    match (details.takes, &details.action) {
        (Some(takes), _) => takes,
        (None, Some(action)) => Terms::usual_work(action, details.is_of_signature(), sla, office),
        (None, None) => office.organisation.default_takes,
    }
}

fn class_terms(sla: &Key, action: Option<&Key>, office: &Office) -> SlaTerms {
    match office.slas.get(sla) {
        Some(class) => class.terms_for(action),
        None => SlaTerms::default(),
    }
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
        let start = clock_start(time, class, arrival)?;
        match class.due {
            Some(DueTime::Close) => time.close_after_days(start, days.into()),
            Some(DueTime::SameTime) | None => time.add_days(start, days.into()),
        }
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
    let date = time.working_date(arrival);
    let local = time.zone.local(arrival);
    let missed_cut_off = class
        .cut_off
        .is_some_and(|cut_off| local > time.clock_time_on(date, cut_off));
    let earliest = if missed_cut_off {
        time.end_of_day(date)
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
