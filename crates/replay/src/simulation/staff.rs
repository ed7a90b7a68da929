//! When people are at work.

use dueline_calendar::{Period, Zone};
use dueline_domain::balancing::Capacity;
use jiff::{SignedDuration, Timestamp};

#[derive(Debug, Clone)]
pub struct Roster {
    /// Says where their days end.
    pub zone: Zone,
    /// In order. Each counts to the day on which it starts.
    pub periods: Vec<Period>,
    pub plannable_percent: u8,
}

impl Roster {
    /// `now` while they are present, and otherwise when they next will be.
    pub fn next_present(&self, now: Timestamp) -> Option<Timestamp> {
        self.from(now).next().map(|period| period.start)
    }

    /// When work ends that is laid aside whenever they leave.
    pub fn after_working(&self, start: Timestamp, mut work: SignedDuration) -> Option<Timestamp> {
        self.from(start).find_map(|period| {
            work -= period.length();
            (!work.is_positive()).then(|| period.end + work)
        })
    }

    fn from(&self, start: Timestamp) -> impl Iterator<Item = Period> {
        let left = &self.periods[self.periods.partition_point(|period| period.end <= start)..];
        left.iter().map(move |period| Period { start: period.start.max(start), ..*period })
    }
}

/// Everyone's day, as time moves forward.
pub struct Staff<'a> {
    rosters: &'a [Roster],
    /// For each person, the end of the day that was last asked about, and its periods.
    today: Vec<(Timestamp, &'a [Period])>,
    capacities: Vec<Capacity>,
}

impl<'a> Staff<'a> {
    pub(super) fn new(rosters: &'a [Roster]) -> Self {
        Self {
            rosters,
            today: vec![(Timestamp::MIN, &[]); rosters.len()],
            capacities: vec![Capacity::default(); rosters.len()],
        }
    }

    pub(super) fn capacities(&mut self, now: Timestamp) -> &[Capacity] {
        for ((roster, today), capacity) in self.rosters.iter().zip(&mut self.today).zip(&mut self.capacities) {
            if now >= today.0 {
                let (date, periods) = (roster.zone.date(now), &roster.periods);
                let (start, end) = (roster.zone.start_of(date), roster.zone.end_of(date));
                let before = |at| periods.partition_point(|period| period.start < at);
                *today = (end, &periods[before(start)..before(end)]);
            }
            *capacity = Capacity::of(today.1.iter().copied(), roster.plannable_percent, now);
        }
        &self.capacities
    }
}
