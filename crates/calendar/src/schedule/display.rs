//! Describes a recurrence in an English sentence, such as
//! "At 06:00 on the last working day of each month (Europe/Berlin)".

use std::fmt;

use jiff::civil::Date;

use super::{
    OnHoliday, Recurrence,
    days::{DayInMonth, DayPattern, Monthly},
    recurrence::TimePattern,
};
use crate::ClockTime;

const WEEKDAYS: [&str; 7] = [
    "Monday",
    "Tuesday",
    "Wednesday",
    "Thursday",
    "Friday",
    "Saturday",
    "Sunday",
];

impl fmt::Display for Recurrence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_manual() {
            return f.write_str("Only by hand");
        }

        let Self {
            days,
            earliest,
            latest,
            zone,
            ..
        } = self;
        match &self.times {
            TimePattern::Once(at) => {
                let local = zone.local(*at).strftime("%-d %B %Y at %H:%M");
                write!(f, "Once, on {local}")?;
            }
            TimePattern::AtEarliest => write!(f, "At {earliest} {days}")?,
            // The description of a cron expression includes its times.
            TimePattern::Listed(_) => write!(f, "{days}")?,
            TimePattern::Interval(interval) => match interval.as_mins() {
                1 => write!(f, "Each minute {days}")?,
                60 => write!(f, "Each hour {days}")?,
                minutes => write!(f, "Each {minutes} minutes {days}")?,
            },
        }

        let repeats_within_day = matches!(
            self.times,
            TimePattern::Interval(_) | TimePattern::Listed(_)
        );
        let is_open_all_day = *earliest == ClockTime::MIDNIGHT && *latest == ClockTime::LAST_MINUTE;
        if repeats_within_day && !is_open_all_day {
            write!(f, ", from {earliest} to {latest}")?;
        }

        let holiday_clause = match self.on_holiday {
            OnHoliday::Run => "",
            OnHoliday::Skip => ", if that is a working day",
            OnHoliday::Previous => ", or else on the working day before",
            OnHoliday::Next => ", or else on the working day after",
        };
        write!(f, "{holiday_clause} ({zone})")
    }
}

impl fmt::Display for DayPattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Never => Ok(()),
            Self::EveryDay => f.write_str("every day"),
            Self::WorkingDays => f.write_str("on working days"),
            Self::SingleDate(date) => write!(f, "on {}", date.strftime("%-d %B %Y")),
            Self::Interval { days, from } => {
                write!(f, "every {days} days from {}", from.strftime("%-d %B %Y"))
            }
            Self::Weekday(day) => write!(f, "every {}", WEEKDAYS[*day as usize]),
            Self::WorkingDayOfWeek(number) => {
                write!(f, "on the {} working day of each week", ordinal(*number))
            }
            Self::Monthly(monthly) => {
                write!(f, "on the {} of {}", monthly.day, describe_months(*monthly))
            }
            Self::Cron { cron, .. } => f.write_str(cron.describe().trim_end_matches('.')),
        }
    }
}

impl fmt::Display for DayInMonth {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Day(31) => f.write_str("last day"),
            Self::Day(day) => f.write_str(&ordinal(day)),
            Self::WorkingDay(number) => write!(f, "{} working day", ordinal(number)),
        }
    }
}

/// Returns "each month", or a list such as "January, July".
fn describe_months(monthly: Monthly) -> String {
    if monthly.interval == 1 {
        return "each month".to_owned();
    }

    let names: Vec<String> = (1..=12)
        .filter(|month| monthly.includes_month(*month))
        .map(month_name)
        .collect();
    names.join(", ")
}

fn month_name(month: i8) -> String {
    Date::constant(2000, month, 1).strftime("%B").to_string()
}

/// Returns "1st", "2nd" and so on. A negative number counts from the end: "last", "2nd last".
fn ordinal(number: i8) -> String {
    let count = number.unsigned_abs();
    let suffix = match count % 10 {
        _ if (11..=13).contains(&(count % 100)) => "th",
        1 => "st",
        2 => "nd",
        3 => "rd",
        _ => "th",
    };

    match number {
        -1 => "last".to_owned(),
        ..0 => format!("{count}{suffix} last"),
        _ => format!("{count}{suffix}"),
    }
}
