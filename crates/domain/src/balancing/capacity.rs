use std::collections::HashMap;

use dueline_calendar::Period;
use jiff::Timestamp;
use serde::Serialize;
use utoipa::ToSchema;

use crate::{
    Key,
    office::{Absence, Office, User},
};

/// How much a person can still do today.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Capacity {
    pub seconds: i64,
    pub presence: Presence,
}

/// Ordered by how readily a person is given work.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Presence {
    /// They don't work today, or are absent for all of it.
    #[default]
    Away,
    /// They worked today, and have no time left.
    DayEnded,
    /// They have working time left today, even if it hasn't begun.
    Working,
}

impl Capacity {
    /// From the periods in which a person is at work today.
    pub fn of(today: impl IntoIterator<Item = Period>, plannable_percent: u8, now: Timestamp) -> Self {
        let (mut presence, mut left) = (Presence::Away, 0);
        for period in today {
            let rest = period.within(Period { start: now, end: Timestamp::MAX });
            presence = presence.max(if rest.is_some() { Presence::Working } else { Presence::DayEnded });
            left += rest.map_or(0, |rest| rest.length().as_secs());
        }
        Self { seconds: left * i64::from(plannable_percent) / 100, presence }
    }

    /// One for each of the office's users, in their order.
    pub fn of_everyone(office: &Office, absences: &[Absence], now: Timestamp) -> Vec<Self> {
        let mut away: HashMap<&Key, Vec<Period>> = HashMap::new();
        for absence in absences {
            away.entry(&absence.user).or_default().push(absence.period(office));
        }
        let capacity = |(key, user): (&Key, &User)| {
            let time = office.time_of_user(user);

            Self::of(
                time.periods_less(time.zone.date(now), away.get(key).map_or(&[], Vec::as_slice)),
                user.plannable_percent,
                now,
            )
        };
        office.users.iter().map(capacity).collect()
    }
}
