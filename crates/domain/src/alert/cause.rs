//! The causes of alerts, and the pages that their items link to.

use std::fmt;

use crate::{
    Currency, Id, Key,
    worklist::{Subject, link::escaped},
};

/// A sort of thing in Dueline itself that an item can be about. Its text form is the type of that
/// item's subject.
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
    DuelineMailbox,
}

/// Returns the `sub_id` for the subject of an item that Dueline makes. It has the item's own id,
/// because an earlier item about the same thing may still be open, and any run that it is about.
pub(crate) fn sub_id(item: Id, run: Option<Id>) -> String {
    match run {
        Some(run) => format!("{item}-run-{run}"),
        None => item.to_string(),
    }
}

/// Returns the run that an item about a job is about.
pub fn run_of(subject: &Subject) -> Option<Id> {
    let (_, run) = subject.sub_id.as_ref()?.split_once("-run-")?;
    run.parse().ok()
}

/// Returns the path of the page that shows a subject, if it is one of Dueline's own.
pub fn page_of(subject: &Subject) -> Option<String> {
    let id = escaped(&subject.id);
    let topic = subject.r#type.parse().ok()?;
    Some(match topic {
        Topic::DuelineJob => match run_of(subject) {
            Some(run) => format!("/jobs/{id}?run={run}"),
            None => format!("/jobs/{id}"),
        },
        Topic::DuelineCalendar => format!("/settings/calendars/{id}"),
        Topic::DuelineRate => "/settings/organisation".to_owned(),
        Topic::DuelineQueue => format!("/queues/{id}"),
        Topic::DuelineGroup => format!("/executions/{id}"),
        Topic::DuelineTrigger => format!("/settings/triggers/{id}"),
        Topic::DuelineMailbox => format!("/settings/mailboxes/{id}"),
        Topic::DuelineItem => format!("/items/{id}"),
        Topic::DuelineRelease => format!("/releases/{id}"),
    })
}

/// Why an alert is raised. A cause raises one alert for as long as it lasts.
///
/// The text form, such as `job-failed/nightly` or `dead/payments/hamburg`, is what is stored.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    /// This job's last run failed.
    JobFailed(Key),
    /// This calendar's list of holidays is running out.
    HolidaysEnd(Key),
    /// This currency has no exchange rate.
    NoRate(Currency),
    /// A request of this queue was checked out for too long.
    Overdue(Key),
    /// A request of this queue has died.
    Dead(Key),
    /// This queue has a backlog.
    Backlog(Key),
    /// This event group was written, and has not been dispatched.
    Undispatched(Id),
    /// This event group has failed.
    GroupFailed(Id),
    /// This trigger was stopped in a loop.
    Loop(Key),
    /// Like `Overdue`, for the requests of one entity. The queue comes first, then the entity.
    OverdueIn(Key, Key),
    /// Like `Dead`, for the requests of one entity. The queue comes first, then the entity.
    DeadIn(Key, Key),
    /// This mailbox can't be fetched.
    MailboxFailed(Key),
    /// This job keeps missing its slots.
    SlotsMissed(Key),
    /// A host has enqueued requests for this queue, which has been removed.
    NoQueue(Key),
}

impl Cause {
    /// Returns whether the cause is a series of events and not a lasting condition. The next such
    /// event raises a new alert once someone has finished the item of the last.
    pub fn recurs(&self) -> bool {
        matches!(
            self,
            Self::JobFailed(_)
                | Self::SlotsMissed(_)
                | Self::Overdue(_)
                | Self::OverdueIn(..)
                | Self::Dead(_)
                | Self::DeadIn(..)
                | Self::GroupFailed(_)
                | Self::Loop(_)
        )
    }

    /// Returns whether the remedy is a change of the settings, which only an admin can make.
    pub fn needs_admin(&self) -> bool {
        matches!(
            self,
            Self::HolidaysEnd(_)
                | Self::NoRate(_)
                | Self::Backlog(_)
                | Self::Loop(_)
                | Self::MailboxFailed(_)
                | Self::SlotsMissed(_)
                | Self::NoQueue(_)
        )
    }

    /// Parses the text form of a cause.
    pub fn parse(text: &str) -> Option<Self> {
        let mut parts = text.split('/');
        let name = parts.next()?;
        let subject = parts.next()?;
        let entity = parts.next().and_then(|part| part.parse::<Key>().ok());

        let key = || subject.parse::<Key>().ok();
        let id = || subject.parse::<Id>().ok();
        Some(match (name, entity) {
            ("job-failed", _) => Self::JobFailed(key()?),
            ("holidays-end", _) => Self::HolidaysEnd(key()?),
            ("no-rate", _) => Self::NoRate(subject.parse().ok()?),
            ("overdue", None) => Self::Overdue(key()?),
            ("overdue", Some(entity)) => Self::OverdueIn(key()?, entity),
            ("dead", None) => Self::Dead(key()?),
            ("dead", Some(entity)) => Self::DeadIn(key()?, entity),
            ("backlog", _) => Self::Backlog(key()?),
            ("undispatched", _) => Self::Undispatched(id()?),
            ("group-failed", _) => Self::GroupFailed(id()?),
            ("loop", _) => Self::Loop(key()?),
            ("mailbox-failed", _) => Self::MailboxFailed(key()?),
            ("slots-missed", _) => Self::SlotsMissed(key()?),
            ("no-queue", _) => Self::NoQueue(key()?),
            _ => return None,
        })
    }

    /// Returns the first part of the text form.
    fn name(&self) -> &'static str {
        match self {
            Self::JobFailed(_) => "job-failed",
            Self::HolidaysEnd(_) => "holidays-end",
            Self::NoRate(_) => "no-rate",
            Self::Overdue(_) | Self::OverdueIn(..) => "overdue",
            Self::Dead(_) | Self::DeadIn(..) => "dead",
            Self::Backlog(_) => "backlog",
            Self::Undispatched(_) => "undispatched",
            Self::GroupFailed(_) => "group-failed",
            Self::Loop(_) => "loop",
            Self::MailboxFailed(_) => "mailbox-failed",
            Self::SlotsMissed(_) => "slots-missed",
            Self::NoQueue(_) => "no-queue",
        }
    }

    /// Returns the sort of thing that the cause is about.
    pub(super) fn topic(&self) -> Topic {
        match self {
            Self::JobFailed(_) | Self::SlotsMissed(_) => Topic::DuelineJob,
            Self::HolidaysEnd(_) => Topic::DuelineCalendar,
            Self::NoRate(_) => Topic::DuelineRate,
            Self::Overdue(_)
            | Self::OverdueIn(..)
            | Self::Dead(_)
            | Self::DeadIn(..)
            | Self::Backlog(_)
            | Self::NoQueue(_) => Topic::DuelineQueue,
            Self::Undispatched(_) | Self::GroupFailed(_) => Topic::DuelineGroup,
            Self::Loop(_) => Topic::DuelineTrigger,
            Self::MailboxFailed(_) => Topic::DuelineMailbox,
        }
    }

    /// Returns the key or the id of the thing that the cause is about.
    pub(super) fn subject_id(&self) -> String {
        match self {
            Self::JobFailed(key)
            | Self::HolidaysEnd(key)
            | Self::Overdue(key)
            | Self::OverdueIn(key, _)
            | Self::Dead(key)
            | Self::DeadIn(key, _)
            | Self::Backlog(key)
            | Self::Loop(key)
            | Self::MailboxFailed(key)
            | Self::SlotsMissed(key)
            | Self::NoQueue(key) => key.to_string(),
            Self::NoRate(currency) => currency.to_string(),
            Self::Undispatched(group) | Self::GroupFailed(group) => group.to_string(),
        }
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.name(), self.subject_id())?;
        if let Self::OverdueIn(_, entity) | Self::DeadIn(_, entity) = self {
            write!(f, "/{entity}")?;
        }
        Ok(())
    }
}
