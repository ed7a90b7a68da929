//! Alerts: what has gone wrong, and needs a person.

mod routing;
mod warnings;

use std::fmt;

use jiff::{Timestamp, ToSpan};
pub use routing::Route;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use crate::{
    Currency, Id, Key, Problems,
    limits::{TEXT_CHARS, TITLE_CHARS},
    office::Office,
    worklist::{Details, Subject, kinds, link::escaped},
};

/// A calendar needs more holidays this many days before its last.
const NOTICE_DAYS: i64 = 90;

/// Who is told.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Alerts {
    /// Where items go that concern the whole organisation. The first entity, unless given.
    pub entity: Option<Key>,
    /// The team that the items are for, where it has a clerk in their entity and no admin is needed.
    pub team: Option<Key>,
    /// Mail addresses.
    pub mail_to: Vec<String>,
}

/// Something of Dueline's own that an item can be about. It displays as the type of that item's subject.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum Topic {
    DuelineJob,
    DuelineCalendar,
    DuelineRate,
    DuelineQueue,
    DuelineGroup,
    DuelineTrigger,
    DuelineItem,
    DuelineRelease,
}

/// The path of the page that shows a subject, if it is one of Dueline's own.
pub fn page_of(subject: &Subject) -> Option<String> {
    let id = escaped(&subject.id);
    Some(match subject.r#type.parse().ok()? {
        Topic::DuelineJob => format!("/jobs/{id}"),
        Topic::DuelineCalendar => format!("/settings/calendars/{id}"),
        Topic::DuelineRate => "/settings/organisation".to_owned(),
        Topic::DuelineQueue => format!("/queues/{id}"),
        Topic::DuelineGroup => format!("/executions/{id}"),
        Topic::DuelineTrigger => format!("/settings/triggers/{id}"),
        Topic::DuelineItem => format!("/items/{id}"),
        Topic::DuelineRelease => format!("/releases/{id}"),
    })
}

/// While a cause lasts, it raises one alert.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    JobFailed(Key),
    HolidaysEnd(Key),
    NoRate(Currency),
    Overdue(Key),
    Dead(Key),
    Backlog(Key),
    Undispatched(Id),
    GroupFailed(Id),
    Loop(Key),
    /// A queue, and the entity whose request was checked out for too long.
    OverdueIn(Key, Key),
    /// A queue, and the entity whose request has died.
    DeadIn(Key, Key),
}

impl Cause {
    /// Whether it is a series of events, each of which is news again once someone has dealt with the alert.
    pub fn recurs(&self) -> bool {
        matches!(
            self,
            Self::Overdue(_)
                | Self::OverdueIn(..)
                | Self::Dead(_)
                | Self::DeadIn(..)
                | Self::GroupFailed(_)
                | Self::Loop(_)
        )
    }

    /// Whether the remedy is a change of the settings, which only an admin can make.
    pub fn needs_admin(&self) -> bool {
        matches!(
            self,
            Self::HolidaysEnd(_) | Self::NoRate(_) | Self::Backlog(_) | Self::Loop(_)
        )
    }

    /// Reads the form in which a cause displays.
    pub fn parse(text: &str) -> Option<Self> {
        let parts: Vec<_> = text.split('/').collect();
        let key = |position: usize| parts.get(position)?.parse::<Key>().ok();
        let id = || parts.get(1)?.parse().ok().map(Id);
        Some(match (parts[0], key(2)) {
            ("job-failed", _) => Self::JobFailed(key(1)?),
            ("holidays-end", _) => Self::HolidaysEnd(key(1)?),
            ("no-rate", _) => Self::NoRate(parts.get(1)?.parse().ok()?),
            ("overdue", None) => Self::Overdue(key(1)?),
            ("overdue", Some(entity)) => Self::OverdueIn(key(1)?, entity),
            ("dead", None) => Self::Dead(key(1)?),
            ("dead", Some(entity)) => Self::DeadIn(key(1)?, entity),
            ("backlog", _) => Self::Backlog(key(1)?),
            ("undispatched", _) => Self::Undispatched(id()?),
            ("group-failed", _) => Self::GroupFailed(id()?),
            ("loop", _) => Self::Loop(key(1)?),
            _ => return None,
        })
    }

    fn parts(&self) -> (&'static str, Topic, String) {
        match self {
            Self::JobFailed(job) => ("job-failed", Topic::DuelineJob, job.to_string()),
            Self::HolidaysEnd(calendar) => {
                ("holidays-end", Topic::DuelineCalendar, calendar.to_string())
            }
            Self::NoRate(currency) => ("no-rate", Topic::DuelineRate, currency.to_string()),
            Self::Overdue(queue) | Self::OverdueIn(queue, _) => {
                ("overdue", Topic::DuelineQueue, queue.to_string())
            }
            Self::Dead(queue) | Self::DeadIn(queue, _) => {
                ("dead", Topic::DuelineQueue, queue.to_string())
            }
            Self::Backlog(queue) => ("backlog", Topic::DuelineQueue, queue.to_string()),
            Self::Undispatched(group) => ("undispatched", Topic::DuelineGroup, group.to_string()),
            Self::GroupFailed(group) => ("group-failed", Topic::DuelineGroup, group.to_string()),
            Self::Loop(trigger) => ("loop", Topic::DuelineTrigger, trigger.to_string()),
        }
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, _, id) = self.parts();
        match self {
            Self::OverdueIn(_, entity) | Self::DeadIn(_, entity) => {
                write!(f, "{name}/{id}/{entity}")
            }
            _ => write!(f, "{name}/{id}"),
        }
    }
}

#[derive(Debug, Clone)]
pub struct Alert {
    pub cause: Cause,
    pub title: String,
    pub text: String,
    /// Where its item goes, if its cause belongs to one entity.
    pub entity: Option<Key>,
    /// Where its item goes otherwise, if someone there can act on it.
    pub preferred_entity: Option<Key>,
    /// The entities that a person must all have in order to act on it.
    pub needs_entities: Vec<Key>,
}

impl Alert {
    pub fn new(cause: Cause, title: impl AsRef<str>, text: impl AsRef<str>) -> Self {
        Self {
            cause,
            entity: None,
            preferred_entity: None,
            needs_entities: Vec::new(),
            title: clipped(title.as_ref(), TITLE_CHARS),
            text: clipped(text.as_ref(), TEXT_CHARS),
        }
    }

    pub fn in_entity(self, entity: &Key) -> Self {
        Self {
            entity: Some(entity.clone()),
            ..self
        }
    }

    pub fn preferring(self, entity: &Key) -> Self {
        Self {
            preferred_entity: Some(entity.clone()),
            ..self
        }
    }

    pub fn no_rate(currency: Currency) -> Self {
        let text = "Its items rank as if they had no amount, and their releases wait. Add the rate to the organisation's settings.";
        Self::new(
            Cause::NoRate(currency),
            format!("There is no rate for {currency}"),
            text,
        )
    }

    /// One for each calendar whose holidays end soon, or have. One that lists none is meant to have none.
    pub fn of_calendars(office: &Office, now: Timestamp) -> impl Iterator<Item = Self> {
        let soon = office
            .organisation
            .time_zone
            .date(now)
            .saturating_add(NOTICE_DAYS.days());
        office.calendars.iter().filter_map(move |(key, calendar)| {
            let last = calendar.holidays.last().filter(|last| **last <= soon)?;
            let text = "Deadlines and schedules will take later holidays for working days. Add them to the calendar.";
            Some(Self::new(
                Cause::HolidaysEnd(key.clone()),
                format!("The holidays of the calendar {key} end on {last}"),
                text,
            ))
        })
    }

    /// The item's own id is in its subject, because the item of an earlier alert may still be open.
    pub fn details(&self, item: Id, office: &Office, now: Timestamp) -> Details {
        let (_, topic, id) = self.cause.parts();
        Details {
            description: Some(self.text.clone()),
            subject: Some(Subject {
                r#type: topic.to_string(),
                id,
                sub_id: Some(item.to_string()),
            }),
            team: office.alerts.team.clone(),
            ..Details::new(kinds::ALERT, self.title.clone(), now)
        }
    }
}

/// The start of a program's text, in a form that both databases can store.
pub fn clipped(text: &str, most: usize) -> String {
    text.chars()
        .filter(|letter| *letter != '\0')
        .take(most)
        .collect()
}

pub(crate) fn check_addresses(problems: &mut Problems, field: &str, addresses: &[String]) {
    let plain = email_address::Options::default().without_display_text();
    for address in addresses
        .iter()
        .filter(|address| email_address::EmailAddress::parse_with_options(address, plain).is_err())
    {
        problems.add(field, format!("{address:?} is not a mail address"));
    }
}
