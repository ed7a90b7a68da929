//! Computes a schedule's slots, which are the instants at which its job is due to run.
//!
//! A [`DayPattern`] picks the dates, and a [`TimePattern`] picks the times on each of them. The
//! times lie in the *daily window*, from `earliest` to `latest`, which may pass midnight.

use std::{iter, sync::Arc};

use croner::Cron;
use jiff::{SignedDuration, Timestamp, ToSpan, civil::Date};

use super::{Every, OnHoliday, Schedule, ScheduleError, check_range, days::DayPattern};
use crate::{Calendar, ClockTime, Moment, Zone};

/// How many days a search for the next slot covers. Dates and weekdays repeat after 28 years, so a
/// schedule that has no slot in this many days has none at all.
const HORIZON_DAYS: usize = 30 * 366;

/// A validated schedule, which can list its slots. It displays as an English sentence.
///
/// ```
/// use dueline_calendar::{Every, Recurrence, Schedule, Zone};
///
/// let schedule = Schedule {
///     every: Every::Hour,
///     earliest: Some("22:30".parse()?),
///     ..Schedule::default()
/// };
/// let hourly = Recurrence::new(&schedule, Zone::UTC, Default::default())?;
///
/// let slots = hourly.slots_after("2027-02-01T23:00:00Z".parse()?);
/// let first_two: Vec<_> = slots.take(2).map(|slot| slot.to_string()).collect();
/// assert_eq!(first_two, ["2027-02-01T23:30:00Z", "2027-02-02T22:30:00Z"]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
pub struct Recurrence {
    pub zone: Zone,
    calendar: Arc<Calendar>,
    pub(super) days: DayPattern,
    pub(super) times: TimePattern,
    /// When the daily window opens.
    pub(super) earliest: ClockTime,
    /// The last minute of the daily window. If it is before `earliest`, it is on the next day.
    pub(super) latest: ClockTime,
    pub(super) on_holiday: OnHoliday,
}

/// The rule by which a schedule picks the times of its slots within a day.
#[derive(Debug, Clone)]
pub(super) enum TimePattern {
    /// There is one slot, when the daily window opens.
    AtEarliest,
    /// The slots start when the window opens and are this far apart in elapsed time, whether or not
    /// the clocks change.
    Interval(SignedDuration),
    /// The slots are at these clock times, which a cron expression matches within the window.
    Listed(Vec<ClockTime>),
    /// The whole schedule has only this slot.
    Once(Timestamp),
}

/// The daily window of one date.
struct Window {
    opens: Timestamp,
    /// When the window's last minute begins.
    last_minute: Timestamp,
}

impl Recurrence {
    /// Validates a schedule.
    ///
    /// `zone` applies only if the schedule names no time zone. The caller looks up `calendar`: it
    /// is the one that the schedule names, or else the default.
    pub fn new(
        schedule: &Schedule,
        zone: Zone,
        calendar: Arc<Calendar>,
    ) -> Result<Self, ScheduleError> {
        schedule.check_fields()?;
        let days = DayPattern::from_schedule(schedule)?;

        let earliest = schedule.earliest.unwrap_or(ClockTime::MIDNIGHT);
        check_range(
            "earliest",
            earliest,
            ClockTime::MIDNIGHT..=ClockTime::LAST_MINUTE,
        )?;
        let latest = schedule.latest.unwrap_or(ClockTime::LAST_MINUTE);

        // The time pattern depends on the other fields, so it is filled in last.
        let mut recurrence = Self {
            zone: schedule.time_zone.clone().unwrap_or(zone),
            calendar,
            days,
            times: TimePattern::AtEarliest,
            earliest,
            latest: latest.min(ClockTime::LAST_MINUTE),
            on_holiday: schedule.on_holiday.unwrap_or_default(),
        };
        recurrence.times = recurrence.time_pattern(schedule)?;
        Ok(recurrence)
    }

    fn time_pattern(&self, schedule: &Schedule) -> Result<TimePattern, ScheduleError> {
        if let Some(Moment::Instant(at)) = schedule.at {
            self.check_single_instant(at)?;
            return Ok(TimePattern::Once(at));
        }
        if let DayPattern::Cron { cron, .. } = &self.days {
            return Ok(TimePattern::Listed(self.cron_times(cron)));
        }

        match schedule.every {
            Every::Minutes | Every::WorkingDayMinutes => {
                let minutes = schedule.required("minutes", schedule.minutes)?;
                check_range("minutes", minutes, 1..=24 * 60)?;
                Ok(TimePattern::Interval(SignedDuration::from_mins(
                    minutes.into(),
                )))
            }
            Every::Hour => Ok(TimePattern::Interval(SignedDuration::from_hours(1))),
            _ => Ok(TimePattern::AtEarliest),
        }
    }

    /// Checks that the rest of a schedule agrees with its running once, at an exact instant.
    fn check_single_instant(&self, at: Timestamp) -> Result<(), ScheduleError> {
        if self.first_start(at) > at {
            return Err(ScheduleError::new(
                "at",
                "is outside the window from earliest to latest, so it can never fire",
            ));
        }
        if self.on_holiday != OnHoliday::Run {
            return Err(ScheduleError::new(
                "on_holiday",
                "needs at to be a date; earliest then gives the time",
            ));
        }
        Ok(())
    }

    /// Returns the clock times in the daily window that a cron expression matches.
    fn cron_times(&self, cron: &Cron) -> Vec<ClockTime> {
        ClockTime::all()
            .filter(|time| cron.pattern.hour_match(time.hour()).unwrap_or(false))
            .filter(|time| cron.pattern.minute_match(time.minute()).unwrap_or(false))
            .filter(|time| self.window_contains(*time))
            .collect()
    }

    /// Returns whether the schedule is `every = "manual"`, so that its job runs only on request.
    pub fn is_manual(&self) -> bool {
        matches!(self.days, DayPattern::Never) && matches!(self.times, TimePattern::AtEarliest)
    }

    /// Returns whether the schedule has any slot at all, in the past or the future.
    pub fn ever_fires(&self) -> bool {
        if matches!(self.times, TimePattern::Once(_)) {
            return true;
        }

        // A pattern that has no beginning can be searched from any date.
        let first_date = self
            .days
            .lower_bound()
            .unwrap_or(Date::constant(2000, 1, 1));
        self.slots_after(self.zone.start_of(first_date))
            .next()
            .is_some()
    }

    /// Returns the slots that come later than an instant, in order.
    pub fn slots_after(&self, after: Timestamp) -> impl Iterator<Item = Timestamp> {
        let single_slot = match self.times {
            TimePattern::Once(at) => Some(at),
            _ => None,
        };

        // The search starts a day early, because yesterday's window may still be open.
        let yesterday = self.zone.date(after).saturating_sub(1.day());
        let daily_slots = self
            .dates_with_slots(yesterday)
            .flat_map(move |date| self.slots_on(date, after));

        // Each slot must be later than the one before. That drops those up to `after`, and also the
        // duplicates that arise where the clocks skip, and several clock times mean one instant.
        let mut previous = after;
        single_slot
            .into_iter()
            .chain(daily_slots)
            .filter(move |&slot| {
                if slot <= previous {
                    return false;
                }
                previous = slot;
                true
            })
    }

    /// Returns the dates from `first` on that have slots. The sequence ends once a search for the
    /// next one reaches the horizon.
    fn dates_with_slots(&self, first: Date) -> impl Iterator<Item = Date> {
        let has_no_dates = matches!(self.days, DayPattern::Never);
        let has_no_times = matches!(&self.times, TimePattern::Listed(times) if times.is_empty());

        let start = match self.days.lower_bound() {
            Some(bound) => bound.max(first),
            None => first,
        };
        let mut dates = start.series(1.day());

        iter::from_fn(move || {
            if has_no_dates || has_no_times {
                return None;
            }
            dates.by_ref().take(HORIZON_DAYS).find(|date| {
                self.days
                    .has_slots_on(*date, &self.calendar, self.on_holiday)
            })
        })
    }

    /// Returns the slots of one date. It may leave out those up to `after`, to save time.
    fn slots_on(
        &self,
        date: Date,
        after: Timestamp,
    ) -> Box<dyn Iterator<Item = Timestamp> + Send + '_> {
        let Window { opens, last_minute } = self.window(date);
        match &self.times {
            TimePattern::AtEarliest | TimePattern::Once(_) => Box::new(iter::once(opens)),
            TimePattern::Listed(times) => Box::new(
                times
                    .iter()
                    .map(move |time| self.zone.instant(time.on(date))),
            ),
            TimePattern::Interval(interval) => {
                let interval_seconds = interval.as_secs();
                let seconds_open = after.duration_since(opens).as_secs().max(0);
                let intervals_passed = seconds_open / interval_seconds;

                let slots = (intervals_passed..)
                    .map(move |count| opens + SignedDuration::from_secs(count * interval_seconds))
                    .take_while(move |slot| *slot <= last_minute);
                Box::new(slots)
            }
        }
    }

    /// Returns `now` if it lies in the daily window, and otherwise when the window next opens.
    pub fn first_start(&self, now: Timestamp) -> Timestamp {
        let yesterday = self.zone.date(now).saturating_sub(1.day());
        for date in yesterday.series(1.day()) {
            let window = self.window(date);
            let closes = window.last_minute + SignedDuration::from_mins(1);
            if now < closes {
                return window.opens.max(now);
            }
        }
        now
    }

    /// Returns the daily window that opens on a date.
    fn window(&self, date: Date) -> Window {
        let closing_date = if self.window_passes_midnight() {
            date.saturating_add(1.day())
        } else {
            date
        };
        Window {
            opens: self.zone.instant(self.earliest.on(date)),
            last_minute: self.zone.instant(self.latest.on(closing_date)),
        }
    }

    fn window_contains(&self, time: ClockTime) -> bool {
        if self.window_passes_midnight() {
            time >= self.earliest || time <= self.latest
        } else {
            time >= self.earliest && time <= self.latest
        }
    }

    fn window_passes_midnight(&self) -> bool {
        self.latest < self.earliest
    }
}
