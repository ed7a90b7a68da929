//! The open periods of one working day, which follow from the weekly hours and the calendar.
//!
//! A night shift belongs to the date on which it begins. So a working day can end after midnight.

use jiff::{
    Timestamp, ToSpan,
    civil::{Date, DateTime},
};

use crate::{
    ClockTime, Period, WorkingTime,
    hours::{OpenSpan, is_night_shift},
};

impl WorkingTime {
    /// Returns the open periods that begin on a local date, in order.
    pub fn periods(&self, date: Date) -> impl DoubleEndedIterator<Item = Period> {
        let bounds = self.bounds_of_own_hours(date);

        // A period is empty if the clocks skip all of it when daylight saving starts.
        self.spans_on(date)
            .iter()
            .filter_map(move |span| self.period_of(span, date).within(bounds))
    }

    /// Returns the date of the working day that an instant is in. That is its local date, unless a
    /// night shift from the day before is still on.
    pub fn working_date(&self, at: Timestamp) -> Date {
        let date = self.zone.date(at);
        if !self.hours.has_night_shift() && self.calendar.short_days.is_empty() {
            return date;
        }

        match date.yesterday() {
            Ok(yesterday) if at < self.end_of_day(yesterday) => yesterday,
            _ => date,
        }
    }

    /// Returns the last closing of a working day, or `None` if the office is closed all day.
    pub fn close_of(&self, date: Date) -> Option<Timestamp> {
        self.periods(date).next_back().map(|period| period.end)
    }

    /// Returns the midnight that ends a date, or the end of its night shift.
    pub fn end_of_day(&self, date: Date) -> Timestamp {
        let midnight = self.zone.end_of(date);
        self.close_of(date).unwrap_or(midnight).max(midnight)
    }

    /// Returns when the clock shows a time on a working day. A time that falls into the morning of
    /// the day's night shift is on the next date.
    pub fn clock_time_on(&self, date: Date, time: ClockTime) -> DateTime {
        let same_date = time.on(date);
        let next_date = same_date.saturating_add(1.day());
        let has_night_shift = self.spans_on(date).last().is_some_and(is_night_shift);
        if has_night_shift && self.zone.instant(next_date) <= self.end_of_day(date) {
            next_date
        } else {
            same_date
        }
    }

    fn spans_on(&self, date: Date) -> &[OpenSpan] {
        let usual = self.usual_spans_on(date);
        match self.calendar.short_days.get(&date) {
            Some(short) if !usual.is_empty() && !self.has_own_hours => &short.0,
            _ => usual,
        }
    }

    /// Returns the hours that a date would have if it were no short day.
    fn usual_spans_on(&self, date: Date) -> &[OpenSpan] {
        if !self.calendar.is_working_day(date) {
            return &[];
        }

        let of_weekday = self.hours.on(date.weekday().into());
        if !of_weekday.is_empty() || !self.calendar.working_days.contains(&date) {
            return of_weekday;
        }
        let mut of_week = self.calendar.weekdays().map(|day| self.hours.on(day));
        of_week.find(|spans| !spans.is_empty()).unwrap_or_default()
    }

    /// Returns the time to which a date confines a person's own hours. On a short day, they work
    /// only between the office's opening and its closing.
    fn bounds_of_own_hours(&self, date: Date) -> Period {
        if self.has_own_hours
            && let Some(short) = self.calendar.short_days.get(&date)
            && let Some((first, last)) = short.0.first().zip(short.0.last())
        {
            return Period {
                start: self.period_of(first, date).start,
                end: self.period_of(last, date).end,
            };
        }
        Period {
            start: Timestamp::MIN,
            end: Timestamp::MAX,
        }
    }

    fn period_of(&self, span: &OpenSpan, date: Date) -> Period {
        let (opens, mut closes) = *span;
        let mut closing_date = date;

        if is_night_shift(span) {
            closing_date = date.saturating_add(1.day());
            // The next date may have other hours than its weekday, and no time may count twice.
            if let Some(&(next_opens, _)) = self.spans_on(closing_date).first() {
                closes = closes.min(next_opens);
            }
        }
        Period {
            start: self.zone.instant(opens.on(date)),
            end: self.zone.instant(closes.on(closing_date)),
        }
    }
}
