//! Places the expected and the known work on the days ahead. Work that falls on a day on which its
//! entity is closed goes to the next day on which it is open.

use std::collections::BTreeMap;

use dueline_calendar::WorkingTime;
use jiff::{Timestamp, ToSpan, civil::Date};

use super::{Demand, ExpectedWork};
use crate::{Key, balancing::Lane, office::Office};

/// The backlog is spread over at most this many days, however far off its deadline is.
const LONGEST_SPREAD_DAYS: usize = 366;

/// The work of each lane on each day that has any.
pub(super) type WorkByDay<'a> = BTreeMap<Date, BTreeMap<&'a Lane, ExpectedWork>>;

/// The days from today on that have working hours left in one entity, in order.
struct OpenDays(Vec<Date>);

impl OpenDays {
    fn of(time: &WorkingTime, now: Timestamp) -> Self {
        let days = time
            .zone
            .date(now)
            .series(1.day())
            .take(LONGEST_SPREAD_DAYS);
        Self(
            days.filter(|day| time.periods(*day).any(|period| period.end > now))
                .collect(),
        )
    }

    fn first_from(&self, day: Date) -> Option<Date> {
        self.0
            .get(self.0.partition_point(|open| *open < day))
            .copied()
    }

    /// Returns the open days up to `day`, and at least the first.
    fn until(&self, day: Date) -> &[Date] {
        let count = self.0.partition_point(|open| *open <= day);
        &self.0[..count.max(1).min(self.0.len())]
    }
}

impl Demand {
    /// Returns the work of the days up to `last_day`, and of some later ones.
    pub(super) fn work_by_day(
        &self,
        office: &Office,
        now: Timestamp,
        last_day: Date,
    ) -> WorkByDay<'_> {
        let mut placing = Placing::default();
        for entity in office.entities.keys() {
            let open_days = OpenDays::of(office.time_of_entity(entity), now);
            placing.open_days.insert(entity.clone(), open_days);
        }

        self.place_arrivals(&mut placing, office, now, last_day);
        for ((lane, day), seconds) in &self.diary {
            placing.add(lane, *day, |work| work.diary += *seconds as f64);
        }
        for ((lane, day), seconds) in &self.waiting {
            placing.add(lane, *day, |work| work.waiting += *seconds as f64);
        }
        for ((lane, due_day), seconds) in &self.backlog {
            placing.spread_backlog(lane, *due_day, last_day, *seconds as f64);
        }
        placing.work
    }

    fn place_arrivals<'a>(
        &'a self,
        placing: &mut Placing<'a>,
        office: &Office,
        now: Timestamp,
        last_day: Date,
    ) {
        for (entity, history) in &self.arrivals {
            let time = office.time_of_entity(entity);
            let today = time.zone.date(now);

            for day in today.series(1.day()).take_while(|day| *day <= last_day) {
                // What has arrived so far today is in the backlog.
                let part = if day == today {
                    part_of_day_left(time, now)
                } else {
                    1.0
                };
                for (lane, seconds) in history.expected_on(day, today, &time.calendar) {
                    placing.add(lane, day, |work| work.arrivals += seconds * part);
                }
            }
        }
    }
}

/// Returns the part of today's working hours that is still to come, which is zero on a day off.
fn part_of_day_left(time: &WorkingTime, now: Timestamp) -> f64 {
    let today = time.zone.date(now);
    let midnight = time.zone.end_of(today);
    let whole = time.between(time.zone.start_of(today), midnight);
    if whole.is_zero() {
        return 0.0;
    }
    time.between(now, midnight).div_duration_f64(whole)
}

#[derive(Default)]
struct Placing<'a> {
    open_days: BTreeMap<Key, OpenDays>,
    work: WorkByDay<'a>,
}

impl<'a> Placing<'a> {
    fn add(&mut self, lane: &'a Lane, day: Date, add: impl FnOnce(&mut ExpectedWork)) {
        let open_days = self.open_days.get(&lane.entity);
        if let Some(day) = open_days.and_then(|days| days.first_from(day)) {
            add(self.work.entry(day).or_default().entry(lane).or_default());
        }
    }

    fn spread_backlog(&mut self, lane: &'a Lane, due_day: Date, last_day: Date, seconds: f64) {
        let Some(open_days) = self.open_days.get(&lane.entity) else {
            return;
        };

        let days = open_days.until(due_day);
        for day in days.iter().take_while(|day| **day <= last_day) {
            let work = self.work.entry(*day).or_default().entry(lane).or_default();
            work.backlog += seconds / days.len() as f64;
        }
    }
}
