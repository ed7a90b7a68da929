//! When the people of a simulation are at work, and how much time they have left each day.

use dueline_calendar::{Period, Zone};
use dueline_domain::balancing::Capacity;
use jiff::{SignedDuration, Timestamp};

/// All the periods in which one person is at work during a simulation.
#[derive(Debug, Clone)]
pub struct Roster {
    /// The time zone in which their days begin and end.
    pub zone: Zone,
    /// The periods, in order. Each counts towards the day on which it starts.
    pub periods: Vec<Period>,
    /// Their absences, which have been cut out of `periods`.
    pub absences: Vec<Period>,
    /// The share of their time that is available for tasks.
    pub plannable_percent: u8,
}

impl Roster {
    /// Returns `now` while the person is present, and otherwise when they next will be, if ever.
    pub fn next_present(&self, now: Timestamp) -> Option<Timestamp> {
        self.periods_from(now).next().map(|period| period.start)
    }

    pub(crate) fn is_present(&self, now: Timestamp) -> bool {
        self.next_present(now) == Some(now)
    }

    /// Returns when the person finishes `work` that they begin at `start`, and interrupt whenever
    /// they leave. Returns `None` if the roster ends first.
    pub fn after_working(&self, start: Timestamp, work: SignedDuration) -> Option<Timestamp> {
        let mut work_left = work;
        for period in self.periods_from(start) {
            if work_left <= period.length() {
                return Some(period.start + work_left);
            }
            work_left -= period.length();
        }
        None
    }

    /// Returns how long the person is at work between two instants.
    pub(crate) fn presence_between(&self, start: Timestamp, end: Timestamp) -> SignedDuration {
        let span = Period { start, end };
        self.periods_from(start)
            .map_while(|period| period.within(span))
            .map(Period::length)
            .sum()
    }

    /// Returns the length of all periods together.
    pub(crate) fn total_presence(&self) -> SignedDuration {
        self.periods.iter().map(|period| period.length()).sum()
    }

    /// Returns the periods that end after `start`, with the part before `start` cut off.
    fn periods_from(&self, start: Timestamp) -> impl Iterator<Item = Period> {
        let first = self.periods.partition_point(|period| period.end <= start);
        self.periods[first..].iter().map(move |period| Period {
            start: period.start.max(start),
            end: period.end,
        })
    }

    fn day_at(&self, now: Timestamp) -> Day<'_> {
        // A night shift that is still on belongs to the day before.
        let unended = self.periods.partition_point(|period| period.end <= now);
        let begun_at = self
            .periods
            .get(unended)
            .map_or(now, |period| period.start.min(now));
        let date = self.zone.date(begun_at);
        let start = self.zone.start_of(date);
        let midnight = self.zone.end_of(date);

        let first = self.periods.partition_point(|period| period.start < start);
        let after_last = self
            .periods
            .partition_point(|period| period.start < midnight);
        let periods = &self.periods[first..after_last];
        Day {
            end: periods
                .last()
                .map_or(midnight, |last| last.end.max(midnight)),
            periods,
        }
    }
}

/// One day of one person's roster.
#[derive(Clone, Copy)]
struct Day<'a> {
    end: Timestamp,
    periods: &'a [Period],
}

/// Works out everyone's capacity as the simulation's time moves forward.
pub struct Staff<'a> {
    rosters: &'a [Roster],
    /// For each person, the day that was last asked about. It is looked up anew when it has ended.
    days: Vec<Day<'a>>,
    capacities: Vec<Capacity>,
}

impl<'a> Staff<'a> {
    pub(super) fn new(rosters: &'a [Roster]) -> Self {
        let long_ago = Day {
            end: Timestamp::MIN,
            periods: &[],
        };
        Self {
            rosters,
            days: vec![long_ago; rosters.len()],
            capacities: vec![Capacity::default(); rosters.len()],
        }
    }

    /// Returns each person's capacity at `now`, which must not be earlier than in the last call.
    pub(super) fn capacities(&mut self, now: Timestamp) -> &[Capacity] {
        for (person, roster) in self.rosters.iter().enumerate() {
            if now >= self.days[person].end {
                self.days[person] = roster.day_at(now);
            }
            let today = self.days[person].periods;
            self.capacities[person] =
                Capacity::with_absences(today, &roster.absences, roster.plannable_percent, now);
        }
        &self.capacities
    }
}
