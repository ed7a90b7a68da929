//! One event of an iCalendar file, and the dates on which it starts.

use std::{collections::BTreeSet, fmt::Display};

use dueline_domain::Problem;
use icalendar::parser::Component;
use jiff::{
    Span, Unit,
    civil::{Date, Time},
};
use rrule::{Frequency, RRuleSet};

use super::{
    budget::{Budget, MOST_DAYS, too_many_days},
    properties::{dates, entries, first, has_whole_days, moment, unreadable_event, values},
};

/// What a rule that matches no day costs, because the library follows it to the year 9999.
const FRUITLESS_RULE_YEARS: usize = 10_000;

/// The parts of a rule that choose times of day. They are ignored, because a holiday is a date.
const TIME_OF_DAY_PARTS: [&str; 3] = ["BYHOUR", "BYMINUTE", "BYSECOND"];

pub(super) struct Event {
    pub name: String,
    pub categories: Vec<String>,
    pub start: Date,
    /// How many days each occurrence lasts, which is at least one.
    pub days: i64,
    /// Whether the event takes the place of one occurrence of a series.
    pub is_moved: bool,
    /// The `RRULE`s, in upper case.
    pub rules: Vec<String>,
    /// The further starts that `RDATE` lists.
    pub extra_starts: Vec<Date>,
    /// The starts that `EXDATE` lists, or that another event takes the place of.
    excluded_starts: BTreeSet<Date>,
}

impl Event {
    /// Reads a `VEVENT`. `replaced` holds the starts that other events take the place of.
    pub fn read(event: &Component, replaced: &[Date]) -> Result<Self, Problem> {
        let Some(start) = dates(event, "DTSTART")?.pop() else {
            return Err(unreadable_event(event, "it has no DTSTART"));
        };
        let days = length_in_days(event, start)?;
        if days < 0 {
            return Err(unreadable_event(event, "it ends before it starts"));
        }

        let extra_starts = dates(event, "RDATE")?;
        let mut excluded_starts = BTreeSet::from_iter(dates(event, "EXDATE")?);
        excluded_starts.extend(replaced);

        Ok(Self {
            name: first(event, "SUMMARY").unwrap_or_default().to_owned(),
            categories: categories(event),
            start,
            days: days.max(1),
            is_moved: is_moved(event),
            rules: read_rules(event),
            extra_starts,
            excluded_starts,
        })
    }

    /// Returns whether the event has this name or this category, in either case.
    pub fn has_label(&self, word: &str) -> bool {
        let word = word.to_lowercase();
        self.labels().any(|label| label.to_lowercase() == word)
    }

    /// Returns how much memory one copy of the name and the categories takes.
    pub fn label_bytes(&self) -> usize {
        self.labels()
            .map(|label| size_of::<String>() + label.len())
            .sum()
    }

    fn labels(&self) -> impl Iterator<Item = &String> {
        self.categories.iter().chain([&self.name])
    }

    /// Returns the dates on which the event starts. Its rules are followed up to `last_year`.
    pub fn starts(&self, last_year: i16, budget: &mut Budget) -> Result<BTreeSet<Date>, Problem> {
        let mut starts = BTreeSet::from([self.start]);
        starts.extend(&self.extra_starts);

        for rule in &self.rules {
            starts.extend(self.follow_rule(rule, last_year, budget)?);
            if starts.len() > MOST_DAYS {
                return Err(too_many_days());
            }
        }

        starts.retain(|start| !self.excluded_starts.contains(start));
        Ok(starts)
    }

    /// Returns a rule's dates up to `last_year`. It stops after one more than [`MOST_DAYS`].
    fn follow_rule(
        &self,
        rule: &str,
        last_year: i16,
        budget: &mut Budget,
    ) -> Result<Vec<Date>, Problem> {
        let rule = self.parse_rule(rule)?;
        let mut dates = rule
            .into_iter()
            .map_while(|at| at.date_naive().to_string().parse::<Date>().ok())
            .peekable();

        let years = match dates.peek() {
            Some(_) => usize::from(last_year.abs_diff(self.start.year())) + 1,
            None => FRUITLESS_RULE_YEARS,
        };
        budget
            .spend_rule_years(years)
            .map_err(|cause| self.unusable_rule(cause))?;

        let wanted = dates.take_while(|date| date.year() <= last_year);
        Ok(wanted.take(MOST_DAYS + 1).collect())
    }

    /// Parses a rule as one that starts at midnight UTC on the event's first day.
    fn parse_rule(&self, rule: &str) -> Result<RRuleSet, Problem> {
        let is_about_time =
            |part: &str| TIME_OF_DAY_PARTS.iter().any(|name| part.starts_with(name));
        let parts: Vec<_> = rule
            .split(';')
            .filter(|part| !is_about_time(part))
            .collect();
        let start = self.start.strftime("%Y%m%d");
        let text = format!("DTSTART:{start}T000000Z\nRRULE:{}", parts.join(";"));
        let parsed: RRuleSet = text.parse().map_err(|error| self.unusable_rule(error))?;

        let repeats_within_a_day = parsed.get_rrule().iter().any(|rule| {
            matches!(
                rule.get_freq(),
                Frequency::Hourly | Frequency::Minutely | Frequency::Secondly
            )
        });
        if repeats_within_a_day {
            return Err(self.unusable_rule("it repeats within a day"));
        }

        // `limit` switches on the library's own bound on how long it searches for the next date.
        Ok(parsed.limit())
    }

    fn unusable_rule(&self, cause: impl Display) -> Problem {
        let name = &self.name;
        let message = format!("the RRULE of the event {name:?} can't be used: {cause}");
        Problem::new("", message)
    }
}

/// Returns an event's categories. Google's feeds have none, and give the category as the first line
/// of the description. Other feeds have a link there, which is no category.
fn categories(event: &Component) -> Vec<String> {
    let listed = entries(event, "CATEGORIES").map(|category| category.trim().to_owned());
    let mut categories: Vec<_> = listed.collect();
    if categories.is_empty() {
        let described = first(event, "DESCRIPTION").filter(|text| !text.contains("://"));
        categories.extend(described.map(str::to_owned));
    }
    categories
}

/// Returns whether an event takes the place of one occurrence of the series that has its `UID`.
pub(super) fn is_moved(event: &Component) -> bool {
    first(event, "RECURRENCE-ID").is_some()
}

/// Returns how many days an event touches, by its `DTEND` or else its `DURATION`.
fn length_in_days(event: &Component, start: Date) -> Result<i64, Problem> {
    if let Some(end) = first(event, "DTEND") {
        let Some(end) = moment(end, has_whole_days(event)) else {
            return Err(unreadable_event(event, "its DTEND is not a date"));
        };
        // The end is not part of the event, so its day counts only if it is after midnight.
        let days_before_end = i64::from((end.date() - start).get_days());
        let reaches_into_last_day = end.time() != Time::midnight();
        return Ok(days_before_end + i64::from(reaches_into_last_day));
    }

    if let Some(duration) = first(event, "DURATION") {
        let days = duration
            .parse::<Span>()
            .and_then(|span| span.total((Unit::Day, start)))
            .map_err(|_| unreadable_event(event, "its DURATION can't be read"))?;
        return Ok(days.ceil() as i64);
    }
    Ok(1)
}

/// Returns an event's rules in upper case, with each `UNTIL` moved to the end of its day. The rules
/// are followed by date, so the time of day must not decide whether the last date counts.
fn read_rules(event: &Component) -> Vec<String> {
    let has_whole_days = has_whole_days(event);
    let starts_in_utc = first(event, "DTSTART").is_some_and(|start| start.ends_with('Z'));
    let until_of = |part: &str| {
        let mut text = part.strip_prefix("UNTIL=")?;
        // `UNTIL` is often written in UTC. It stands for the nearest midnight only if the start is
        // written that way too.
        if !starts_in_utc {
            text = text.trim_end_matches('Z');
        }
        moment(text, has_whole_days)
    };

    let mut rules = Vec::new();
    for rule in values(event, "RRULE") {
        let mut parts = Vec::new();
        for part in rule.to_uppercase().split(';') {
            parts.push(match until_of(part) {
                Some(until) => format!("UNTIL={}T235959Z", until.strftime("%Y%m%d")),
                None => part.to_owned(),
            });
        }
        rules.push(parts.join(";"));
    }
    rules
}
