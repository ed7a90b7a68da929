//! A recurrence as a sentence.

use std::fmt;

use jiff::civil::Date;

use super::{
    OnHoliday, Recurrence,
    days::{Days, InMonth},
    recurrence::Times,
};
use crate::ClockTime;

const WEEKDAYS: [&str; 7] = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

impl fmt::Display for Recurrence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { days, earliest, latest, zone, .. } = self;
        match &self.times {
            _ if self.is_manual() => return f.write_str("Only by hand"),
            Times::Once(at) => write!(f, "Once, on {}", zone.local(*at).strftime("%-d %B %Y at %H:%M"))?,
            Times::Earliest => write!(f, "At {earliest} {days}")?,
            Times::Listed(_) => write!(f, "{days}")?,
            Times::Stepping(step) => match step.as_mins() {
                1 => write!(f, "Each minute {days}")?,
                60 => write!(f, "Each hour {days}")?,
                minutes => write!(f, "Each {minutes} minutes {days}")?,
            },
        }
        let repeats = matches!(self.times, Times::Stepping(_) | Times::Listed(_));
        if repeats && (*earliest, *latest) != (ClockTime::MIDNIGHT, ClockTime::LAST_MINUTE) {
            write!(f, ", from {earliest} to {latest}")?;
        }
        f.write_str(match self.on_holiday {
            OnHoliday::Run => "",
            OnHoliday::Skip => ", if that is a working day",
            OnHoliday::Previous => ", or else on the working day before",
            OnHoliday::Next => ", or else on the working day after",
        })?;
        write!(f, " ({zone})")
    }
}

impl fmt::Display for Days {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::None => Ok(()),
            Self::All => f.write_str("every day"),
            Self::Working => f.write_str("on working days"),
            Self::Only(date) => write!(f, "on {}", date.strftime("%-d %B %Y")),
            Self::Counted { every, from } => write!(f, "every {every} days from {}", from.strftime("%-d %B %Y")),
            Self::Weekday(day) => write!(f, "every {}", WEEKDAYS[*day as usize]),
            Self::WorkingDayOfWeek(number) => write!(f, "on the {} working day of each week", ordinal(*number)),
            Self::Monthly { every, month, day } => {
                let day = match day {
                    InMonth::Day(31) => "last day".to_owned(),
                    InMonth::Day(day) => ordinal(*day),
                    InMonth::WorkingDay(number) => format!("{} working day", ordinal(*number)),
                };
                let months = (1..=12).filter(|other| (other - month) % every == 0);
                let months: Vec<_> =
                    months.map(|month| Date::constant(2000, month, 1).strftime("%B").to_string()).collect();
                write!(f, "on the {day} of {}", if *every == 1 { "each month".to_owned() } else { months.join(", ") })
            }
            Self::Cron(cron, _) => f.write_str(cron.describe().trim_end_matches('.')),
        }
    }
}

/// A negative number counts from the end.
fn ordinal(number: i8) -> String {
    let count = number.unsigned_abs();
    let suffix = match (count % 10, count / 10 % 10) {
        (_, 1) | (0 | 4.., _) => "th",
        (1, _) => "st",
        (2, _) => "nd",
        (3, _) => "rd",
    };
    match number {
        -1 => "last".to_owned(),
        ..0 => format!("{count}{suffix} last"),
        _ => format!("{count}{suffix}"),
    }
}
