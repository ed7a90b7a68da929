//! The dates on which a schedule has slots. [`super::Recurrence`] adds the times of day.

use croner::{
    Cron,
    parser::{CronParser, Seconds, Year},
};
use jiff::{
    Span, ToSpan,
    civil::{Date, Time},
};

use super::{DayOfMonth, Every, OnHoliday, Schedule, ScheduleError, check_range};
use crate::{Calendar, Day, Moment};

/// The most days by which a slot on a holiday is moved to reach a working day.
const MAX_MOVE_DAYS: usize = 366;

/// The rule by which a schedule picks its dates.
///
/// Working days are numbered within their week or month: 1 is the first, and -1 the last.
#[derive(Debug, Clone)]
pub(super) enum DayPattern {
    /// No date matches. The schedule is manual, or runs once at an exact instant.
    Never,
    EveryDay,
    WorkingDays,
    SingleDate(Date),
    /// The date `from`, and every so many days after it.
    Interval {
        days: u16,
        from: Date,
    },
    Weekday(Day),
    /// The working day of each week that has this number.
    WorkingDayOfWeek(i8),
    Monthly(Monthly),
    Cron {
        cron: Box<Cron>,
        /// Any time of day that the expression matches. The cron library tests only a date together
        /// with a time, so this lets us test the date alone.
        matching_time: Time,
    },
}

/// A pattern with one day in each month, quarter, half-year or year.
#[derive(Debug, Clone, Copy)]
pub(super) struct Monthly {
    /// The number of months from one slot to the next.
    pub interval: i8,
    /// Any one of the months that have a slot. January is 1.
    anchor_month: i8,
    pub day: DayInMonth,
}

/// The day of the month that a [`Monthly`] pattern picks.
#[derive(Debug, Clone, Copy)]
pub(super) enum DayInMonth {
    /// This calendar day, or the last day of a month that is too short. So 31 is always the last.
    Day(i8),
    /// The working day that has this number.
    WorkingDay(i8),
}

impl DayPattern {
    /// Validates the fields of a schedule that choose its dates, and returns their pattern.
    pub fn from_schedule(schedule: &Schedule) -> Result<Self, ScheduleError> {
        match schedule.every {
            Every::Manual => Ok(Self::Never),
            Every::Minutes | Every::Hour | Every::Day => Ok(Self::EveryDay),
            Every::WorkingDayMinutes | Every::WorkingDay => Ok(Self::WorkingDays),
            Every::Once => Self::once(schedule),
            Every::Days => Self::interval(schedule),
            Every::Week => Self::weekly(schedule),
            Every::Month => Self::monthly(schedule, 1),
            Every::Quarter => Self::monthly(schedule, 3),
            Every::HalfYear => Self::monthly(schedule, 6),
            Every::Year => Self::monthly(schedule, 12),
            Every::Cron => Self::cron(schedule),
        }
    }

    fn once(schedule: &Schedule) -> Result<Self, ScheduleError> {
        match schedule.required("at", schedule.at)? {
            Moment::Date(date) => Ok(Self::SingleDate(date)),
            Moment::Instant(_) => Ok(Self::Never),
        }
    }

    fn interval(schedule: &Schedule) -> Result<Self, ScheduleError> {
        let days = schedule.required("days", schedule.days)?;
        check_range("days", days, 1..=3_660)?;

        match schedule.required("from", schedule.from)? {
            Moment::Date(from) => Ok(Self::Interval { days, from }),
            Moment::Instant(_) => Err(ScheduleError::new(
                "from",
                "must be a date, like 2027-02-01",
            )),
        }
    }

    fn weekly(schedule: &Schedule) -> Result<Self, ScheduleError> {
        check_working_day(schedule)?;

        match (schedule.weekday, schedule.working_day) {
            (Some(day), None) => Ok(Self::Weekday(day)),
            (None, Some(number)) => Ok(Self::WorkingDayOfWeek(number)),
            _ => Err(ScheduleError::new(
                "weekday",
                "give either weekday or working_day",
            )),
        }
    }

    fn monthly(schedule: &Schedule, interval: i8) -> Result<Self, ScheduleError> {
        let anchor_month = schedule.month.unwrap_or(1);
        check_range("month", anchor_month, 1..=12)?;

        let day = DayInMonth::from_schedule(schedule)?;
        Ok(Self::Monthly(Monthly {
            interval,
            anchor_month,
            day,
        }))
    }

    fn cron(schedule: &Schedule) -> Result<Self, ScheduleError> {
        let expression = schedule.required("expression", schedule.expression.as_deref())?;
        let parser = CronParser::builder()
            .seconds(Seconds::Disallowed)
            .year(Year::Disallowed)
            .sloppy_ranges(true)
            .build();
        let Ok(cron) = parser.parse(expression) else {
            return Err(ScheduleError::new(
                "expression",
                cron_fault(expression, &parser),
            ));
        };

        let hour = (0..24).find(|hour| cron.pattern.hour_match(*hour).unwrap_or(false));
        let minute = (0..60).find(|minute| cron.pattern.minute_match(*minute).unwrap_or(false));
        let matching_time =
            Time::constant(hour.unwrap_or(0) as i8, minute.unwrap_or(0) as i8, 0, 0);

        Ok(Self::Cron {
            cron: Box::new(cron),
            matching_time,
        })
    }

    /// Returns a date before which there is no slot, or `None` if the pattern has no beginning. It
    /// allows for the first slot being moved back from a holiday.
    pub fn lower_bound(&self) -> Option<Date> {
        match self {
            Self::SingleDate(first) | Self::Interval { from: first, .. } => {
                Some(first.saturating_sub((MAX_MOVE_DAYS as i64).days()))
            }
            _ => None,
        }
    }

    /// Returns whether a date has slots, once those on holidays have been moved or dropped.
    pub fn has_slots_on(&self, date: Date, calendar: &Calendar, on_holiday: OnHoliday) -> bool {
        if on_holiday != OnHoliday::Run && !calendar.is_working_day(date) {
            return false;
        }
        if self.matches(date, calendar) {
            return true;
        }

        match on_holiday {
            OnHoliday::Run | OnHoliday::Skip => false,
            // A slot moves back to this date from the days off that follow it.
            OnHoliday::Previous => self.matches_adjacent_day_off(date, 1.day(), calendar),
            // A slot moves on to this date from the days off that precede it.
            OnHoliday::Next => self.matches_adjacent_day_off(date, (-1).day(), calendar),
        }
    }

    /// Returns whether the pattern matches any day in the unbroken run of days off next to `date`.
    /// `step` is one day forwards or backwards, and says on which side to look.
    fn matches_adjacent_day_off(&self, date: Date, step: Span, calendar: &Calendar) -> bool {
        date.series(step)
            .skip(1)
            .take(MAX_MOVE_DAYS)
            .take_while(|day| !calendar.is_working_day(*day))
            .any(|day_off| self.matches(day_off, calendar))
    }

    /// Returns whether the pattern itself picks a date, before `on_holiday` is applied.
    fn matches(&self, date: Date, calendar: &Calendar) -> bool {
        let weekday = Day::from(date.weekday());
        match self {
            Self::Never => false,
            Self::EveryDay => true,
            Self::WorkingDays => calendar.is_working_day(date),
            Self::SingleDate(only) => date == *only,
            Self::Interval { days, from } => {
                date >= *from && (date - *from).get_days() % i32::from(*days) == 0
            }
            Self::Weekday(day) => weekday == *day,
            Self::WorkingDayOfWeek(number) => {
                let days_into_week =
                    (weekday as i8 - calendar.first_day_of_week() as i8).rem_euclid(7);
                let week_start = date.saturating_sub(days_into_week.days());
                nth_working_day(calendar, week_start, 7, *number) == Some(date)
            }
            Self::Monthly(monthly) => {
                monthly.includes_month(date.month()) && monthly.day.matches(date, calendar)
            }
            Self::Cron {
                cron,
                matching_time,
            } => cron
                .is_time_matching(&date.to_datetime(*matching_time))
                .unwrap_or(false),
        }
    }
}

impl Monthly {
    /// Returns whether a month of the year has a slot. January is 1.
    pub fn includes_month(self, month: i8) -> bool {
        (month - self.anchor_month) % self.interval == 0
    }
}

impl DayInMonth {
    fn from_schedule(schedule: &Schedule) -> Result<Self, ScheduleError> {
        check_working_day(schedule)?;

        match (&schedule.day, schedule.working_day) {
            (None, None) => Ok(Self::Day(1)),
            (None, Some(number)) => Ok(Self::WorkingDay(number)),
            (Some(DayOfMonth::Number(day @ 1..=31)), None) => Ok(Self::Day(*day)),
            (Some(DayOfMonth::Word(word)), None) if word == "last" => Ok(Self::Day(31)),
            (Some(_), None) => Err(ScheduleError::new(
                "day",
                "must be a number from 1 to 31, or \"last\"",
            )),
            (Some(_), Some(_)) => Err(ScheduleError::new(
                "working_day",
                "give either day or working_day",
            )),
        }
    }

    fn matches(self, date: Date, calendar: &Calendar) -> bool {
        let month_length = date.days_in_month();
        match self {
            Self::Day(day) => date.day() == day.min(month_length),
            Self::WorkingDay(number) => {
                nth_working_day(calendar, date.first_of_month(), month_length, number) == Some(date)
            }
        }
    }
}

fn check_working_day(schedule: &Schedule) -> Result<(), ScheduleError> {
    if schedule.working_day == Some(0) {
        return Err(ScheduleError::new(
            "working_day",
            "must not be 0: 1 is the first, and -1 the last",
        ));
    }
    Ok(())
}

/// Returns the working day with this `number` among the `length` days that start at `first`.
///
/// A negative number counts from the end. If there are too few working days, the result is the last
/// one that the count reaches, and if there are none it is `None`.
fn nth_working_day(calendar: &Calendar, first: Date, length: i8, number: i8) -> Option<Date> {
    let dates = if number > 0 {
        first.series(1.day())
    } else {
        let last = first.saturating_add((length - 1).days());
        last.series((-1).day())
    };

    dates
        .take(length as usize)
        .filter(|day| calendar.is_working_day(*day))
        .take(number.unsigned_abs().into())
        .last()
}

/// Says what is wrong with a cron expression, by trying each of its fields alone.
fn cron_fault(expression: &str, parser: &CronParser) -> String {
    const FIELDS: [(&str, &str); 5] = [
        ("minute", "0 to 59"),
        ("hour", "0 to 23"),
        ("day", "1 to 31"),
        ("month", "1 to 12"),
        ("weekday", "0 to 7, or MON to SUN"),
    ];

    let given: Vec<_> = expression.split_whitespace().collect();
    if given.len() == FIELDS.len() {
        for (index, (name, range)) in FIELDS.iter().enumerate() {
            let mut alone = ["*"; FIELDS.len()];
            alone[index] = given[index];
            if parser.parse(&alone.join(" ")).is_err() {
                return format!("has {:?} for the {name}, which takes {range}", given[index]);
            }
        }
    }
    "must be five fields, for the minute, hour, day, month and weekday, as in 30 18 * * 1-5"
        .to_owned()
}
