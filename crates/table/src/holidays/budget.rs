//! Limits the time and the memory that it takes to list a calendar's days. A few bytes of a rule
//! can stand for millions of them.

use dueline_domain::Problem;

/// The days of all events together, whether or not they are in the wanted years.
pub(super) const MOST_DAYS: usize = 100_000;
/// The names and categories of all days together. Each day has its own copy of them.
const LABEL_BYTES: usize = 32 << 20;
/// How many years all rules together may be followed for.
const MOST_RULE_YEARS: usize = 100_000;

/// What listing the days has used so far.
#[derive(Default)]
pub(super) struct Budget {
    days: usize,
    label_bytes: usize,
    rule_years: usize,
}

impl Budget {
    /// Counts one day, whose name and categories take `label_bytes`.
    pub fn spend_day(&mut self, label_bytes: usize) -> Result<(), Problem> {
        self.days += 1;
        if self.days > MOST_DAYS {
            return Err(too_many_days());
        }

        self.label_bytes += label_bytes;
        if self.label_bytes > LABEL_BYTES {
            let message = "the days' names and categories take more than the limit of 32 MiB";
            return Err(Problem::new("", message));
        }
        Ok(())
    }

    /// Counts the years that one rule is followed for. The error is the reason to refuse the rule.
    pub fn spend_rule_years(&mut self, years: usize) -> Result<(), &'static str> {
        self.rule_years += years;
        if self.rule_years > MOST_RULE_YEARS {
            return Err(
                "the calendar's rules together run for more than the limit of 100,000 years",
            );
        }
        Ok(())
    }
}

pub(super) fn too_many_days() -> Problem {
    Problem::new("", "the calendar has more than the limit of 100,000 days")
}
