//! On which days a schedule has slots.

use croner::{
    Cron,
    parser::{CronParser, Seconds, Year},
};
use jiff::{
    ToSpan,
    civil::{Date, Time},
};

use super::{DayOfMonth, Every, Fault, OnHoliday, Schedule, within};
use crate::{Calendar, Day, Moment};

/// No slot is moved further than this to reach a working day.
const FARTHEST_MOVE: usize = 366;

#[derive(Debug, Clone)]
pub(super) enum Days {
    None,
    All,
    Working,
    Only(Date),
    Counted {
        every: u16,
        from: Date,
    },
    Weekday(Day),
    WorkingDayOfWeek(i8),
    Monthly {
        every: i8,
        month: i8,
        day: InMonth,
    },
    /// With one time of day that the expression matches.
    Cron(Box<Cron>, Time),
}

#[derive(Debug, Clone, Copy)]
pub(super) enum InMonth {
    Day(i8),
    WorkingDay(i8),
}

impl Days {
    pub fn of(schedule: &Schedule) -> Result<Self, Fault> {
        let monthly = |every| {
            Ok(Self::Monthly {
                every,
                month: within("month", schedule.month.unwrap_or(1), 1, 12)?,
                day: InMonth::of(schedule)?,
            })
        };
        match schedule.every {
            Every::Manual => Ok(Self::None),
            Every::Minutes | Every::Hour | Every::Day => Ok(Self::All),
            Every::WorkingDayMinutes | Every::WorkingDay => Ok(Self::Working),
            Every::Once => Ok(match schedule.required("at", schedule.at)? {
                Moment::Date(date) => Self::Only(date),
                Moment::Instant(_) => Self::None,
            }),
            Every::Days => {
                let every = within("days", schedule.required("days", schedule.days)?, 1, 3_660)?;
                match schedule.required("from", schedule.from)? {
                    Moment::Date(from) => Ok(Self::Counted { every, from }),
                    Moment::Instant(_) => Err(Fault::new("from", "must be a date, like 2027-02-01")),
                }
            }
            Every::Week => match (schedule.weekday, working_day(schedule)?) {
                (Some(day), None) => Ok(Self::Weekday(day)),
                (None, Some(number)) => Ok(Self::WorkingDayOfWeek(number)),
                _ => Err(Fault::new("weekday", "give either weekday or working_day")),
            },
            Every::Month => monthly(1),
            Every::Quarter => monthly(3),
            Every::HalfYear => monthly(6),
            Every::Year => monthly(12),
            Every::Cron => Self::of_cron(schedule.required("expression", schedule.expression.as_deref())?),
        }
    }

    fn of_cron(expression: &str) -> Result<Self, Fault> {
        let parser =
            CronParser::builder().seconds(Seconds::Disallowed).year(Year::Disallowed).sloppy_ranges(true).build();
        let cron = parser
            .parse(expression)
            .map_err(|error| Fault::new("expression", format!("is not five fields of cron: {error}")))?;
        let hour = (0..24).find(|hour| cron.pattern.hour_match(*hour).unwrap_or(false));
        let minute = (0..60).find(|minute| cron.pattern.minute_match(*minute).unwrap_or(false));
        let time = Time::constant(hour.unwrap_or(0) as i8, minute.unwrap_or(0) as i8, 0, 0);
        Ok(Self::Cron(Box::new(cron), time))
    }

    /// The first date that can have a slot, where the pattern has a beginning.
    pub fn start(&self) -> Option<Date> {
        match self {
            Self::Only(date) | Self::Counted { from: date, .. } => {
                Some(date.saturating_sub((FARTHEST_MOVE as i64).days()))
            }
            _ => None,
        }
    }

    /// Whether a date has slots, once those on holidays have been moved or dropped.
    pub fn include(&self, date: Date, calendar: &Calendar, on_holiday: OnHoliday) -> bool {
        let takes_from = |direction: i8| {
            let beside = date.series(direction.days()).skip(1).take(FARTHEST_MOVE);
            beside.take_while(|day| !calendar.is_working_day(*day)).any(|day| self.name(day, calendar))
        };
        match on_holiday {
            OnHoliday::Run => self.name(date, calendar),
            _ if !calendar.is_working_day(date) => false,
            OnHoliday::Skip => self.name(date, calendar),
            OnHoliday::Previous => self.name(date, calendar) || takes_from(1),
            OnHoliday::Next => self.name(date, calendar) || takes_from(-1),
        }
    }

    /// Whether the pattern itself names a date.
    fn name(&self, date: Date, calendar: &Calendar) -> bool {
        let weekday = Day::from(date.weekday());
        match self {
            Self::None => false,
            Self::All => true,
            Self::Working => calendar.is_working_day(date),
            Self::Only(only) => date == *only,
            Self::Counted { every, from } => date >= *from && (date - *from).get_days() % i32::from(*every) == 0,
            Self::Weekday(day) => weekday == *day,
            Self::WorkingDayOfWeek(number) => {
                let into_week = (weekday as i8 - calendar.first_day_of_week() as i8).rem_euclid(7);
                nth_working_day(calendar, date.saturating_sub(into_week.days()), 7, *number) == Some(date)
            }
            Self::Monthly { every, month, .. } if (date.month() - month) % every != 0 => false,
            Self::Monthly { day: InMonth::Day(day), .. } => date.day() == date.days_in_month().min(*day),
            Self::Monthly { day: InMonth::WorkingDay(number), .. } => {
                nth_working_day(calendar, date.first_of_month(), date.days_in_month(), *number) == Some(date)
            }
            Self::Cron(cron, time) => cron.is_time_matching(&date.to_datetime(*time)).unwrap_or(false),
        }
    }
}

impl InMonth {
    fn of(schedule: &Schedule) -> Result<Self, Fault> {
        match (&schedule.day, working_day(schedule)?) {
            (Some(_), Some(_)) => Err(Fault::new("working_day", "give either day or working_day")),
            (None, number) => Ok(number.map_or(Self::Day(1), Self::WorkingDay)),
            (Some(DayOfMonth::Number(day @ 1..=31)), _) => Ok(Self::Day(*day)),
            (Some(DayOfMonth::Word(word)), _) if word == "last" => Ok(Self::Day(31)),
            (Some(_), _) => Err(Fault::new("day", "must be a number from 1 to 31, or \"last\"")),
        }
    }
}

fn working_day(schedule: &Schedule) -> Result<Option<i8>, Fault> {
    match schedule.working_day {
        Some(0) => Err(Fault::new("working_day", "must not be 0: 1 is the first, and -1 the last")),
        number => Ok(number),
    }
}

/// A negative number counts from the end. One past the count gives the farthest.
fn nth_working_day(calendar: &Calendar, first: Date, length: i8, number: i8) -> Option<Date> {
    let (start, step) =
        if number > 0 { (first, 1.day()) } else { (first.saturating_add((length - 1).days()), (-1).day()) };
    start
        .series(step)
        .take(length as usize)
        .filter(|day| calendar.is_working_day(*day))
        .take(number.unsigned_abs().into())
        .last()
}
