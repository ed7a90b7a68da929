//! Deadlines, in working time.

use dueline_calendar::{Duration, WorkingTime};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Details, kinds};
use crate::{
    Amount, Key, Refusal,
    office::{Office, Sla, SlaTerms},
};

/// What follows from an item's details and the office's settings.
#[derive(Debug, Clone, PartialEq)]
pub struct Terms {
    pub sla: Key,
    pub takes: Duration,
    pub base_amount: Option<Amount>,
    /// `not_before`, as an instant.
    pub opens_at: Option<Timestamp>,
    pub due_at: Option<Timestamp>,
    pub start_by: Option<Timestamp>,
}

#[derive(
    Debug,
    Clone,
    Copy,
    Hash,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    ToSchema,
    strum::Display,
    strum::EnumString,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Urgency {
    #[default]
    Green,
    /// It should have been started.
    Yellow,
    /// It is late.
    Red,
}

impl Terms {
    pub fn of(details: &Details, entity: &str, office: &Office) -> Result<Self, Refusal> {
        let time = office.time_of_entity(entity);
        let customer = details
            .customer
            .as_deref()
            .and_then(|key| office.customers.get(key));
        let sla = details
            .sla
            .as_ref()
            .or(details.inherited.sla.as_ref())
            .or_else(|| customer?.sla.as_ref());
        let sla = sla.cloned().unwrap_or(Sla::DEFAULT);
        let class = office
            .slas
            .get(&sla)
            .map(|class| class.terms_for(details.action.as_ref()))
            .unwrap_or_default();
        let action = details
            .action
            .as_ref()
            .and_then(|key| office.actions.get(key));
        let usual = match details.kind == kinds::RELEASE || details.kind == kinds::CHANGE_RELEASE {
            true => action.and_then(|action| action.release_takes),
            false => class.takes.or_else(|| action?.takes),
        };
        let takes = details
            .takes
            .or(usual)
            .unwrap_or(office.organisation.default_takes);

        let opens_at = details
            .not_before
            .map(|_| reachable(details.opens_at(time)))
            .transpose()?;
        let arrival = opens_at.map_or(details.received_at, |opens_at| {
            opens_at.max(details.received_at)
        });
        let due_at = match details.due_at.or(details.inherited.due_at) {
            Some(given) => Some(given),
            None => deadline(time, &class, arrival)?,
        };
        let lead = takes.signed() + class.buffer.unwrap_or(Duration::ZERO).signed();
        let start_by = due_at
            .map(|due_at| reachable(time.subtract(due_at, lead)))
            .transpose()?;
        let base_amount = details
            .amount
            .zip(details.currency)
            .and_then(|(sum, unit)| office.base_amount(sum, unit));
        Ok(Self {
            sla,
            takes,
            base_amount,
            opens_at,
            due_at,
            start_by,
        })
    }

    pub fn urgency(&self, now: Timestamp) -> Urgency {
        if self.due_at.is_some_and(|due_at| now > due_at) {
            Urgency::Red
        } else if self.start_by.is_some_and(|start_by| now > start_by) {
            Urgency::Yellow
        } else {
            Urgency::Green
        }
    }
}

fn deadline(
    time: &WorkingTime,
    class: &SlaTerms,
    arrival: Timestamp,
) -> Result<Option<Timestamp>, Refusal> {
    let local = time.zone.local(arrival);
    let missed_cut_off = class
        .cut_off
        .is_some_and(|cut_off| local > cut_off.on(local.date()));
    let start = || {
        time.next_opening(if missed_cut_off {
            time.zone.end_of(local.date())
        } else {
            arrival
        })
    };
    let due_at = match (class.within, class.within_days) {
        (Some(within), _) => start().and_then(|start| time.add(start, within.signed())),
        (None, Some(days)) => start().and_then(|start| time.add_days(start, days.into())),
        (None, None) => return Ok(None),
    };
    reachable(due_at).map(Some)
}

fn reachable(at: Option<Timestamp>) -> Result<Timestamp, Refusal> {
    at.ok_or_else(|| {
        Refusal::invalid(
            "due_at",
            "its class and work span more than 100 years of this entity's hours",
        )
    })
}
