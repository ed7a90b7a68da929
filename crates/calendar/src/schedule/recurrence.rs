use std::sync::Arc;

use jiff::{SignedDuration, Timestamp, ToSpan, civil::Date};

use super::{Every, Fault, OnHoliday, Schedule, days::Days, within};
use crate::{Calendar, ClockTime, Moment, Zone};

/// Dates and weekdays repeat after 28 years, so what has no slot in this many days has none at all.
const HORIZON: usize = 30 * 366;

/// The slots of a schedule. It displays as a sentence.
///
/// ```
/// use dueline_calendar::{Every, Recurrence, Schedule, Zone};
///
/// let schedule = Schedule { every: Every::Hour, earliest: Some("22:30".parse()?), ..Schedule::default() };
/// let hourly = Recurrence::new(&schedule, Zone::UTC, Default::default())?;
/// let slots: Vec<_> = hourly.slots_after("2027-02-01T23:00:00Z".parse()?).take(2).map(|slot| slot.to_string()).collect();
/// assert_eq!(slots, ["2027-02-01T23:30:00Z", "2027-02-02T22:30:00Z"]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
pub struct Recurrence {
    pub zone: Zone,
    calendar: Arc<Calendar>,
    pub(super) days: Days,
    pub(super) times: Times,
    pub(super) earliest: ClockTime,
    pub(super) latest: ClockTime,
    pub(super) on_holiday: OnHoliday,
}

/// When in a day the slots are.
#[derive(Debug, Clone)]
pub(super) enum Times {
    Earliest,
    /// From `earliest`, in elapsed time.
    Stepping(SignedDuration),
    Listed(Vec<ClockTime>),
    Once(Timestamp),
}

impl Recurrence {
    /// `zone` stands in where the schedule names none. `calendar` is the one that it names, or stands in likewise.
    pub fn new(schedule: &Schedule, zone: Zone, calendar: Arc<Calendar>) -> Result<Self, Fault> {
        schedule.check_fields()?;
        let mut recurrence = Self {
            zone: schedule.time_zone.clone().unwrap_or(zone),
            calendar,
            days: Days::of(schedule)?,
            times: Times::Earliest,
            earliest: within(
                "earliest",
                schedule.earliest.unwrap_or(ClockTime::MIDNIGHT),
                ClockTime::MIDNIGHT,
                ClockTime::LAST_MINUTE,
            )?,
            latest: schedule.latest.unwrap_or(ClockTime::LAST_MINUTE).min(ClockTime::LAST_MINUTE),
            on_holiday: schedule.on_holiday.unwrap_or_default(),
        };
        recurrence.times = recurrence.times_of(schedule)?;
        Ok(recurrence)
    }

    fn times_of(&self, schedule: &Schedule) -> Result<Times, Fault> {
        Ok(match (schedule.every, schedule.at, &self.days) {
            (Every::Minutes | Every::WorkingDayMinutes, ..) => {
                let minutes = within("minutes", schedule.required("minutes", schedule.minutes)?, 1, 24 * 60)?;
                Times::Stepping(SignedDuration::from_mins(minutes.into()))
            }
            (Every::Hour, ..) => Times::Stepping(SignedDuration::from_hours(1)),
            (_, Some(Moment::Instant(at)), _) if self.first_start(at) > at => {
                return Err(Fault::new("at", "is outside the window from earliest to latest, so it can never fire"));
            }
            (_, Some(Moment::Instant(_)), _) if self.on_holiday != OnHoliday::Run => {
                return Err(Fault::new("on_holiday", "needs at to be a date; earliest then gives the time"));
            }
            (_, Some(Moment::Instant(at)), _) => Times::Once(at),
            (.., Days::Cron(cron, _)) => {
                let matches = |hour, minute| {
                    matches!((cron.pattern.hour_match(hour), cron.pattern.minute_match(minute)), (Ok(true), Ok(true)))
                };
                let times =
                    ClockTime::all().filter(|(time, hour, minute)| matches(*hour, *minute) && self.admits(*time));
                Times::Listed(times.map(|(time, ..)| time).collect())
            }
            _ => Times::Earliest,
        })
    }

    pub fn is_manual(&self) -> bool {
        matches!((&self.days, &self.times), (Days::None, Times::Earliest))
    }

    /// Whether it has any slot at all, past or to come.
    pub fn ever_fires(&self) -> bool {
        let start = self.days.start().unwrap_or(Date::constant(2000, 1, 1));
        matches!(self.times, Times::Once(_)) || self.slots_after(self.zone.start_of(start)).next().is_some()
    }

    /// The slots that come later than an instant, in order.
    pub fn slots_after(&self, after: Timestamp) -> impl Iterator<Item = Timestamp> {
        let once = if let Times::Once(at) = self.times { Some(at) } else { None };
        // Yesterday's window may still be open.
        let yesterday = self.zone.date(after).saturating_sub(1.day());
        let mut dates = self.days.start().map_or(yesterday, |start| start.max(yesterday)).series(1.day());
        let horizon = if matches!(self.days, Days::None) { 0 } else { HORIZON };
        let has_slots = move |date: &Date| {
            !matches!(&self.times, Times::Listed(times) if times.is_empty())
                && self.days.include(*date, &self.calendar, self.on_holiday)
        };
        let days = std::iter::from_fn(move || dates.by_ref().take(horizon).find(has_slots));
        // Where the clocks skip, several clock times mean one instant.
        let mut last = after;
        once.into_iter().chain(days.flat_map(move |date| self.slots_on(date, after))).filter(move |slot| {
            let is_later = *slot > last;
            last = last.max(*slot);
            is_later
        })
    }

    /// At least those of a day's slots that come later than an instant.
    fn slots_on(&self, date: Date, after: Timestamp) -> Box<dyn Iterator<Item = Timestamp> + Send + '_> {
        let (opens, latest) = self.window(date);
        match &self.times {
            Times::Earliest | Times::Once(_) => Box::new([opens].into_iter()),
            Times::Listed(times) => Box::new(times.iter().map(move |time| self.zone.instant(time.on(date)))),
            Times::Stepping(step) => {
                let passed = after.duration_since(opens).as_secs().max(0) / step.as_secs();
                let slots = (passed..).map(move |count| opens + SignedDuration::from_secs(count * step.as_secs()));
                Box::new(slots.take_while(move |slot| *slot <= latest))
            }
        }
    }

    /// The first moment from `now` on that lies in the daily window.
    pub fn first_start(&self, now: Timestamp) -> Timestamp {
        let mut windows = self.zone.date(now).saturating_sub(1.day()).series(1.day()).map(|date| self.window(date));
        let open = windows.find(|(_, latest)| now < *latest + SignedDuration::from_mins(1));
        open.map_or(now, |(opens, _)| opens.max(now))
    }

    /// When the window of a day opens, and when its last minute begins.
    fn window(&self, date: Date) -> (Timestamp, Timestamp) {
        let closes_on = if self.latest < self.earliest { date.saturating_add(1.day()) } else { date };
        (self.zone.instant(self.earliest.on(date)), self.zone.instant(self.latest.on(closes_on)))
    }

    fn admits(&self, time: ClockTime) -> bool {
        let (opened, not_closed) = (time >= self.earliest, time <= self.latest);
        if self.latest < self.earliest { opened || not_closed } else { opened && not_closed }
    }
}
