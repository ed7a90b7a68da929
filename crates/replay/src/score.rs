//! How a policy did.

use dueline_calendar::Period;
use jiff::{SignedDuration, civil::Date};
use serde::Serialize;

use crate::{
    model::{Model, PolicyName},
    simulation::Played,
};

#[derive(Debug, Clone, Serialize)]
pub struct Score {
    pub name: PolicyName,
    /// With those that were never finished.
    pub late_percent: f64,
    pub unfinished: usize,
    /// Summed over the finished items, in office hours.
    pub hours_late: f64,
    pub worst_hours_late: f64,
    /// For each day from [`Model::first_day`], how many items were open at its end, and how many of them overdue.
    #[serde(skip)]
    pub backlog: Vec<(i64, i64)>,
    /// For each person, their work as a share of their presence.
    #[serde(skip)]
    pub loads: Vec<f64>,
}

impl Model {
    pub fn first_day(&self) -> Date {
        self.time().zone.date(self.tasks[0].arrival)
    }

    pub fn score(&self, name: PolicyName, played: &Played) -> Score {
        let time = self.time();
        let day = |at| (time.zone.date(at).duration_since(self.first_day()).as_hours() / 24).max(0) as usize;
        let days =
            self.rosters.iter().filter_map(|roster| Some(day(roster.periods.last()?.start))).max().unwrap_or(0) + 1;
        let (mut changes, mut worked) = (vec![(0, 0); days + 1], vec![SignedDuration::ZERO; self.people.len()]);
        let (mut overdue, mut unfinished) = (Vec::new(), 0);
        for (task, done) in self.tasks.iter().zip(&played.done) {
            let last = done.map_or(days, |done| day(done.end).min(days));
            changes[day(task.arrival)].0 += 1;
            changes[last].0 -= 1;
            changes[task.due.map_or(last, |due| day(due).min(last))].1 += 1;
            changes[last].1 -= 1;
            match done {
                Some(done) => {
                    worked[done.person] += task.work;
                    overdue.extend(task.due.filter(|due| done.end > *due).map(|start| Period { start, end: done.end }));
                }
                None => unfinished += 1,
            }
        }
        // Work that ends after closing on the day it was due is late by no office hours.
        let hours: Vec<_> = time.in_each(&overdue).iter().map(|late| late.as_secs_f64() / 3600.0).collect();
        let running = changes[..days].iter().scan((0, 0), |sum, change| {
            *sum = (sum.0 + change.0, sum.1 + change.1);
            Some(*sum)
        });
        let presence = self.rosters.iter().map(|roster| roster.periods.iter().map(|period| period.length()).sum());
        let rounded = |number: f64| (number * 1000.0).round() / 1000.0 + 0.0;
        Score {
            name,
            late_percent: rounded(100.0 * (hours.len() + unfinished) as f64 / self.tasks.len() as f64),
            unfinished,
            hours_late: rounded(hours.iter().sum()),
            worst_hours_late: rounded(hours.iter().copied().fold(0.0, f64::max)),
            backlog: running.collect(),
            loads: worked.iter().zip(presence).map(|(worked, presence)| worked.div_duration_f64(presence)).collect(),
        }
    }
}
