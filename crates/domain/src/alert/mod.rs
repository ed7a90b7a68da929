//! Alerts tell a person that something has gone wrong.
//!
//! An [`Alert`] becomes an item on someone's list, and a mail. Its [`Cause`] keeps it from being
//! raised twice, and its [`Route`] says whose list the item goes on.

mod cause;
mod routing;
mod warnings;

pub(crate) use cause::sub_id;
pub use cause::{Cause, Topic, page_of, run_of};
use jiff::{Timestamp, ToSpan};
pub use routing::Route;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use crate::{
    Currency, Id, Key, Problems,
    limits::{TEXT_CHARS, TITLE_CHARS},
    mail::is_address,
    office::Office,
    worklist::{Details, Subject, kinds},
};

/// A calendar raises an alert this many days before its last holiday.
const NOTICE_DAYS: i64 = 90;

/// The settings that say who is told of alerts.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Alerts {
    /// The entity for alerts that concern the whole organisation. The default is the first.
    pub entity: Option<Key>,
    /// The team that gets the alerts, if it has a clerk in their entity and no admin is needed.
    pub team: Option<Key>,
    /// The addresses that each alert is mailed to.
    pub mail_to: Vec<String>,
}

/// An alert that is about to be raised.
#[derive(Debug, Clone)]
pub struct Alert {
    pub cause: Cause,
    pub title: String,
    pub text: String,
    /// The entity for the alert's item, if the cause belongs to one.
    pub entity: Option<Key>,
    /// The entity to try first, if the cause belongs to none.
    pub preferred_entity: Option<Key>,
    /// The entities that a person needs, all of them, in order to act on the alert.
    pub needs_entities: Vec<Key>,
    /// The run that failed, if the cause is a job's failure.
    pub run: Option<Id>,
}

impl Alert {
    /// Makes an alert that belongs to no entity. The title and the text are cut to fit an item.
    pub fn new(cause: Cause, title: impl AsRef<str>, text: impl AsRef<str>) -> Self {
        Self {
            cause,
            entity: None,
            preferred_entity: None,
            needs_entities: Vec::new(),
            run: None,
            title: clipped(title.as_ref(), TITLE_CHARS),
            text: clipped(text.as_ref(), TEXT_CHARS),
        }
    }

    /// Ties the alert to the entity that its cause belongs to.
    pub fn in_entity(self, entity: &Key) -> Self {
        Self {
            entity: Some(entity.clone()),
            ..self
        }
    }

    /// Sends the alert to this entity if someone there can act on it.
    pub fn preferring(self, entity: &Key) -> Self {
        Self {
            preferred_entity: Some(entity.clone()),
            ..self
        }
    }

    /// Makes the alert for a currency that items use, and that has no exchange rate.
    pub fn no_rate(currency: Currency) -> Self {
        let title = format!("There is no rate for {currency}");
        let text = "Its items rank as if they had no amount, and their releases wait. Add the \
                    rate to the organisation's settings.";
        Self::new(Cause::NoRate(currency), title, text)
    }

    /// Returns an alert for each calendar whose holidays end soon, or have ended. A calendar that
    /// lists no holidays is meant to have none, and gets no alert.
    pub fn of_calendars(office: &Office, now: Timestamp) -> impl Iterator<Item = Self> {
        let today = office.organisation.time_zone.date(now);
        let horizon = today.saturating_add(NOTICE_DAYS.days());

        office.calendars.iter().filter_map(move |(key, calendar)| {
            let last = calendar.holidays.last()?;
            if *last > horizon {
                return None;
            }
            let title = format!("The holidays of the calendar {key} end on {last}");
            let text = "Deadlines and schedules will take later holidays for working days. Add \
                        them to the calendar.";
            Some(Self::new(Cause::HolidaysEnd(key.clone()), title, text))
        })
    }

    /// Returns the details of the alert's item.
    pub fn details(&self, item: Id, office: &Office, now: Timestamp) -> Details {
        let subject = Subject {
            r#type: self.cause.topic().to_string(),
            id: self.cause.subject_id(),
            sub_id: Some(sub_id(item, self.run)),
        };
        Details {
            description: Some(self.text.clone()),
            subject: Some(subject),
            team: office.alerts.team.clone(),
            ..Details::new(kinds::ALERT, self.title.clone(), now)
        }
    }
}

/// Returns the first `most` characters of a text. NUL characters are left out, because a program
/// may print them and PostgreSQL can't store them.
pub fn clipped(text: &str, most: usize) -> String {
    text.chars()
        .filter(|letter| *letter != '\0')
        .take(most)
        .collect()
}

/// Adds a problem for each entry that is not a bare mail address.
pub(crate) fn check_addresses(problems: &mut Problems, field: &str, addresses: &[String]) {
    for address in addresses {
        if !is_address(address) {
            problems.add(field, format!("{address:?} is not a mail address"));
        }
    }
}
