//! Lists the days of an iCalendar file's events. A holiday is a date, so times of day and zones
//! play no part.
//!
//! [`split`] cuts the file into events, within limits on its size. Each becomes an [`Event`], whose
//! rules are then followed within a [`Budget`].

mod budget;
mod event;
mod properties;
mod split;

use std::{
    collections::{BTreeSet, HashMap},
    io::{Read, Seek},
    ops::RangeInclusive,
};

use budget::Budget;
use dueline_domain::Problem;
use event::{Event, is_moved};
use icalendar::parser::{Component, read_calendar};
use jiff::{ToSpan, civil::Date};
use properties::{dates, first};
use serde::Serialize;

use crate::unreadable;

/// How often a moved event may take the place of a day. Series that share a UID each count it.
const MOST_REPLACEMENTS: usize = 1_000_000;

/// How far ahead a file is taken to be complete, if it has only rules for the coming years.
const YEARS_AHEAD: i16 = 5;

/// The events of an iCalendar file, without those that are cancelled.
pub struct Holidays {
    events: Vec<Event>,
}

/// One day of an event.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Holiday {
    pub date: Date,
    pub name: String,
    #[serde(skip)]
    pub categories: Vec<String>,
}

/// Chooses the events that count: those with one of the names or categories, or all events if none
/// are given.
#[derive(Debug, Clone, Default)]
pub struct Choice {
    pub names: Vec<String>,
    pub categories: Vec<String>,
    /// The names or categories of events that don't count, even if they are chosen.
    pub except: Vec<String>,
}

impl Choice {
    fn wanted(&self) -> impl Iterator<Item = &String> {
        self.names.iter().chain(&self.categories)
    }

    fn includes(&self, event: &Event) -> bool {
        let wants_all = self.names.is_empty() && self.categories.is_empty();
        let is_wanted = wants_all || self.wanted().any(|word| event.has_label(word));
        is_wanted && !self.except.iter().any(|word| event.has_label(word))
    }

    /// Refuses a name or a category that no event has, because it is likely misspelt.
    fn check(&self, events: &[Event]) -> Result<(), Problem> {
        for word in self.wanted().chain(&self.except) {
            if !events.iter().any(|event| event.has_label(word)) {
                let message = format!("no event has the name or the category {word:?}");
                return Err(Problem::new("", message));
            }
        }
        Ok(())
    }
}

impl Holidays {
    pub fn read(file: impl Read + Seek) -> Result<Self, Problem> {
        let texts = split::events(file)?;
        let mut components = Vec::new();
        for text in &texts {
            let parsed = read_calendar(text).map_err(|error| parse_failure(&error))?;
            components.extend(parsed.components);
        }

        let events = read_events(&components)?;
        Ok(Self { events })
    }

    /// Returns the years that the file is complete for. Rules go on for ever, but feasts like
    /// Easter are listed one by one, so the file ends with the last date that it lists.
    pub fn years(&self, this_year: i16) -> RangeInclusive<i16> {
        let start_years = self.events.iter().map(|event| event.start.year());
        let first = start_years.min().unwrap_or(this_year);

        let has_rules = self.events.iter().any(|event| !event.rules.is_empty());
        let last = match self.last_listed_year() {
            Some(listed) if listed >= this_year || !has_rules => listed,
            _ => this_year + YEARS_AHEAD,
        };
        first..=last
    }

    /// Returns the last year with a date that belongs to no series.
    fn last_listed_year(&self) -> Option<i16> {
        self.events
            .iter()
            .filter(|event| event.rules.is_empty() && !event.is_moved)
            .flat_map(|event| event.extra_starts.iter().chain([&event.start]))
            .map(|date| date.year())
            .max()
    }

    /// Returns the days of the chosen events in these years, in order of date. A choice that names
    /// no event is refused.
    pub fn days(
        &self,
        years: RangeInclusive<i16>,
        choice: &Choice,
    ) -> Result<Vec<Holiday>, Problem> {
        choice.check(&self.events)?;

        let mut budget = Budget::default();
        let mut days = BTreeSet::new();
        for event in self.events.iter().filter(|event| choice.includes(event)) {
            let label_bytes = event.label_bytes();
            for start in event.starts(*years.end(), &mut budget)? {
                for date in start.series(1.day()).take(event.days as usize) {
                    budget.spend_day(label_bytes)?;
                    if years.contains(&date.year()) {
                        days.insert(Holiday {
                            date,
                            name: event.name.clone(),
                            categories: event.categories.clone(),
                        });
                    }
                }
            }
        }

        // Days that differ only in their categories are one holiday.
        let mut days = Vec::from_iter(days);
        days.dedup_by(|a, b| a.date == b.date && a.name == b.name);
        Ok(days)
    }
}

/// Keeps only the start of the parser's message, which can go on for many lines.
fn parse_failure(error: &str) -> Problem {
    let first_lines: Vec<_> = error.lines().take(2).collect();
    unreadable(first_lines.join(" "))
}

/// Reads the events that are not cancelled. A series loses the days that were moved or cancelled.
fn read_events(components: &[Component]) -> Result<Vec<Event>, Problem> {
    let mut replaced_by_uid: HashMap<Option<&str>, Vec<Date>> = HashMap::new();
    for component in components {
        let replaced = replaced_by_uid.entry(first(component, "UID")).or_default();
        replaced.extend(dates(component, "RECURRENCE-ID")?);
    }

    let mut events = Vec::new();
    let mut replacements = 0;
    for component in components {
        let status = first(component, "STATUS").unwrap_or_default();
        if status.eq_ignore_ascii_case("CANCELLED") {
            continue;
        }

        let replaced: &[Date] = if is_moved(component) {
            &[]
        } else {
            &replaced_by_uid[&first(component, "UID")]
        };
        replacements += replaced.len();
        if replacements > MOST_REPLACEMENTS {
            let message = "the calendar has more than the limit of a million moved days";
            return Err(Problem::new("", message));
        }
        events.push(Event::read(component, replaced)?);
    }
    Ok(events)
}
