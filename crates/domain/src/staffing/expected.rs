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

/// The days from today on that have working hours left in one entity.
struct OpenDays {
    /// They are in order, each with the seconds that it has left.
    days: Vec<(Date, f64)>,
}

impl OpenDays {
    fn of(time: &WorkingTime, now: Timestamp) -> Self {
        let mut days = Vec::new();
        for day in time
            .zone
            .date(now)
            .series(1.day())
            .take(LONGEST_SPREAD_DAYS)
        {
            let left = time.between(now.max(time.zone.start_of(day)), time.zone.end_of(day));
            if left.is_positive() {
                days.push((day, left.as_secs_f64()));
            }
        }
        Self { days }
    }

    fn first_from(&self, day: Date) -> Option<Date> {
        let earlier = self.days.partition_point(|(open, _)| *open < day);
        self.days.get(earlier).map(|(open, _)| *open)
    }

    /// Returns the open days up to `day`, and at least the first.
    fn until(&self, day: Date) -> &[(Date, f64)] {
        let count = self.days.partition_point(|(open, _)| *open <= day);
        &self.days[..count.max(1).min(self.days.len())]
    }
}

impl Demand {
    /// Returns the work of the days up to `last_day`, and of some later ones. An entity in which it
    /// is not yet `today` has its earlier work on that day.
    pub(super) fn work_by_day(
        &self,
        office: &Office,
        now: Timestamp,
        today: Date,
        last_day: Date,
    ) -> WorkByDay<'_> {
        let mut daily = DailyWork {
            today,
            open_days: BTreeMap::new(),
            work: WorkByDay::new(),
        };
        for entity in office.entities.keys() {
            let open_days = OpenDays::of(office.time_of_entity(entity), now);
            daily.open_days.insert(entity.clone(), open_days);
        }

        self.place_arrivals(&mut daily, office, now, last_day);
        for ((lane, day), seconds) in &self.diary {
            if let Some(work) = daily.on_next_open_day(lane, *day) {
                work.diary += *seconds as f64;
            }
        }
        for ((lane, day), seconds) in &self.waiting {
            if let Some(work) = daily.on_next_open_day(lane, *day) {
                work.waiting += *seconds as f64;
            }
        }
        for ((lane, due_day), seconds) in &self.backlog {
            daily.spread_backlog(lane, *due_day, last_day, *seconds as f64);
        }
        daily.work
    }

    fn place_arrivals<'a>(
        &'a self,
        daily: &mut DailyWork<'a>,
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
                    if let Some(work) = daily.on_next_open_day(lane, day) {
                        work.arrivals += seconds * part;
                    }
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

/// The work of the days ahead, while it is being placed on them.
struct DailyWork<'a> {
    today: Date,
    open_days: BTreeMap<Key, OpenDays>,
    work: WorkByDay<'a>,
}

impl<'a> DailyWork<'a> {
    /// Returns a lane's work on the first day from `day` on which its entity is open.
    fn on_next_open_day(&mut self, lane: &'a Lane, day: Date) -> Option<&mut ExpectedWork> {
        let open_day = self.open_days.get(&lane.entity)?.first_from(day)?;
        let of_day = self.work.entry(open_day.max(self.today)).or_default();
        Some(of_day.entry(lane).or_default())
    }

    /// Spreads work evenly over the working time that is left until the end of `due_day`.
    fn spread_backlog(&mut self, lane: &'a Lane, due_day: Date, last_day: Date, seconds: f64) {
        let Some(open_days) = self.open_days.get(&lane.entity) else {
            return;
        };

        let days = open_days.until(due_day);
        let all_time: f64 = days.iter().map(|(_, time)| time).sum();
        for (day, time) in days.iter().take_while(|(day, _)| *day <= last_day) {
            let of_day = self.work.entry(self.today.max(*day)).or_default();
            of_day.entry(lane).or_default().backlog += seconds * time / all_time;
        }
    }
}
