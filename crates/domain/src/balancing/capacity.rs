//! How much working time each person has left today. The balancer compares it with their load.

use dueline_calendar::Period;
use jiff::Timestamp;
use serde::Serialize;
use utoipa::ToSchema;

use crate::office::{Absence, Office};

/// How much work a person can still do today.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Capacity {
    /// The plannable share of the working time that is left.
    pub seconds: i64,
    pub presence: Presence,
    /// When they will be at work, if that is later today because they are absent now or haven't
    /// begun. A break between two periods of their hours doesn't count.
    pub back_at: Option<Timestamp>,
    /// The present instant, if they haven't begun. They are then not too late for what is due by
    /// that instant, because it is overdue whoever gets it.
    pub excused_for_due_by: Option<Timestamp>,
}

/// Whether a person is at work today. The later in this order, the more readily they get work.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, ToSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Presence {
    /// They don't work today, or are absent for the rest of it.
    #[default]
    Away,
    /// They worked today, and have no time left.
    DayEnded,
    /// They have working time left today, even if it hasn't begun.
    Working,
}

impl Capacity {
    /// Works out a person's capacity from the periods in which they are at work today.
    pub fn of(
        today: impl IntoIterator<Item = Period>,
        plannable_percent: u8,
        now: Timestamp,
    ) -> Self {
        let future = Period {
            start: now,
            end: Timestamp::MAX,
        };
        let mut presence = Presence::Away;
        let mut seconds_left = 0;

        for period in today {
            match period.within(future) {
                Some(remainder) => {
                    presence = Presence::Working;
                    seconds_left += remainder.length().as_secs();
                }
                None => presence = presence.max(Presence::DayEnded),
            }
        }

        Self {
            seconds: seconds_left * i64::from(plannable_percent) / 100,
            presence,
            back_at: None,
            excused_for_due_by: None,
        }
    }

    /// Does what [`Self::of`] does, and works out when the person will be there. The `absences`
    /// must have been cut out of `today` already.
    pub fn with_absences(
        today: &[Period],
        absences: &[Period],
        plannable_percent: u8,
        now: Timestamp,
    ) -> Self {
        let mut capacity = Self::of(today.iter().copied(), plannable_percent, now);
        let is_absent = absences.iter().any(|absence| absence.contains(now));
        if !is_absent {
            let first_start = today.first().map(|first| first.start);
            capacity.back_at = first_start.filter(|start| *start > now);
            capacity.excused_for_due_by = capacity.back_at.and(Some(now));
            return capacity;
        }

        match today.iter().find(|period| period.start > now) {
            Some(next) => capacity.back_at = Some(next.start),
            None => capacity.presence = Presence::Away,
        }
        capacity
    }

    /// Returns the capacity of each of the office's users, in the order of `office.users`.
    pub fn of_everyone(office: &Office, absences: &[Absence], now: Timestamp) -> Vec<Self> {
        let periods_by_user = Absence::periods_by_user(absences, office);

        let mut capacities = Vec::with_capacity(office.users.len());
        for (key, user) in &office.users {
            let time = office.time_of_user(user);
            let away: &[Period] = periods_by_user.get(key).map_or(&[], Vec::as_slice);
            let at_work = time.periods_less(time.working_date(now), away);
            capacities.push(Self::with_absences(
                &at_work,
                away,
                user.plannable_percent,
                now,
            ));
        }
        capacities
    }
}
