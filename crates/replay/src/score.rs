//! Turns the result of replaying a log under one policy into the figures that policies are
//! compared by.

use dueline_calendar::Period;
use dueline_domain::worklist::Urgency;
use jiff::{SignedDuration, Timestamp, civil::Date};
use serde::Serialize;

use crate::{
    model::{Model, PolicyName},
    simulation::SimulationResult,
};

/// How well one policy did in a replay.
#[derive(Debug, Clone, Serialize)]
pub struct Score {
    pub name: PolicyName,
    /// The share of items that were finished after their deadline, or never.
    pub late_percent: f64,
    pub unfinished: usize,
    /// The lateness of the finished items, summed, in office hours.
    pub hours_late: f64,
    pub worst_hours_late: f64,
    /// The share of items that someone took from a colleague's list. A shared list has none.
    pub take_overs_per_item: f64,
    /// One pair `(open, overdue)` for each day from [`Model::first_day`]: how many items were open
    /// at the end of that day, and how many of those were overdue.
    #[serde(skip)]
    pub backlog: Vec<(i64, i64)>,
    /// For each person, their work as a share of their presence.
    #[serde(skip)]
    pub loads: Vec<f64>,
}

impl Model {
    /// Returns the date on which the first task arrives.
    pub fn first_day(&self) -> Date {
        self.time().zone.date(self.tasks[0].arrival)
    }

    /// Scores the result of [`Model::simulate`] under the policy `name`.
    pub fn score(&self, name: PolicyName, result: &SimulationResult) -> Score {
        let hours_late = self.hours_late(result);
        let unfinished = result
            .done
            .iter()
            .filter(|completion| completion.is_none())
            .count();
        let late = hours_late.len() + unfinished;

        Score {
            name,
            late_percent: rounded(100.0 * late as f64 / self.tasks.len() as f64),
            unfinished,
            hours_late: rounded(hours_late.iter().sum()),
            worst_hours_late: rounded(hours_late.iter().copied().fold(0.0, f64::max)),
            take_overs_per_item: rounded(result.take_overs as f64 / self.tasks.len() as f64),
            backlog: self.daily_backlog(result),
            loads: self.loads(result),
        }
    }

    /// Returns the lateness, in office hours, of each task that was finished after its deadline.
    /// It can be zero, for work that was due at closing time and ended that evening.
    fn hours_late(&self, result: &SimulationResult) -> Vec<f64> {
        let mut overdue = Vec::new();
        for (task, completion) in self.tasks.iter().zip(&result.done) {
            if let Some(due) = task.due
                && let Some(completion) = completion
                && Urgency::has_passed(due, completion.end)
            {
                overdue.push(Period {
                    start: due,
                    end: completion.end,
                });
            }
        }

        let office_time = self.time().in_each(&overdue);
        office_time
            .iter()
            .map(|late| late.as_secs_f64() / 3600.0)
            .collect()
    }

    /// Returns the pairs `(open, overdue)` of [`Score::backlog`].
    fn daily_backlog(&self, result: &SimulationResult) -> Vec<(i64, i64)> {
        let last_periods = self
            .rosters
            .iter()
            .filter_map(|roster| roster.periods.last());
        let days = last_periods
            .map(|period| self.day_number(period.start))
            .max()
            .unwrap_or(0)
            + 1;

        // These hold by how much each number changes on each day. The extra day at the end takes
        // the tasks that aren't finished by then.
        let mut open_changes = vec![0; days + 1];
        let mut overdue_changes = vec![0; days + 1];
        for (task, completion) in self.tasks.iter().zip(&result.done) {
            let finished_on =
                completion.map_or(days, |completion| self.day_number(completion.end).min(days));
            open_changes[self.day_number(task.arrival)] += 1;
            open_changes[finished_on] -= 1;

            if let Some(due) = task.due {
                overdue_changes[self.day_number(due).min(finished_on)] += 1;
                overdue_changes[finished_on] -= 1;
            }
        }

        let mut backlog = Vec::with_capacity(days);
        let mut open = 0;
        let mut overdue = 0;
        for day in 0..days {
            open += open_changes[day];
            overdue += overdue_changes[day];
            backlog.push((open, overdue));
        }
        backlog
    }

    /// Returns how many days after the first day an instant is. An earlier one counts as day 0.
    fn day_number(&self, at: Timestamp) -> usize {
        let since_first_day = self.time().zone.date(at).duration_since(self.first_day());
        (since_first_day.as_hours() / 24).max(0) as usize
    }

    /// Returns each person's finished work as a share of their presence.
    fn loads(&self, result: &SimulationResult) -> Vec<f64> {
        let mut worked = vec![SignedDuration::ZERO; self.people.len()];
        for (task, completion) in self.tasks.iter().zip(&result.done) {
            if let Some(completion) = completion {
                worked[completion.person] += task.work;
            }
        }

        worked
            .iter()
            .zip(&self.rosters)
            .map(|(worked, roster)| worked.div_duration_f64(roster.total_presence()))
            .collect()
    }
}

/// Rounds to three decimals. Adding zero turns -0.0, which is the sum of no numbers, into 0.0.
fn rounded(number: f64) -> f64 {
    (number * 1000.0).round() / 1000.0 + 0.0
}
