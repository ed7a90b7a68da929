//! The days of an iCalendar file's events. A holiday is a date, so times of day and zones play no part.

mod split;

use std::{
    collections::{BTreeSet, HashMap},
    io::{Read, Seek},
    ops::RangeInclusive,
};

use dueline_domain::Problem;
use icalendar::parser::{Component, read_calendar};
use jiff::{
    ToSpan,
    civil::{Date, DateTime, Time},
};
use rrule::{Frequency, RRuleSet};
use serde::Serialize;

use crate::unreadable;

const MOST_DAYS: usize = 100_000;
/// The names and categories of all days, each of which has its own copy.
const LABEL_BYTES: usize = 32 << 20;
/// How often an event with a RECURRENCE-ID may take the place of a day. Series that share a UID each count it.
const MOST_REPLACEMENTS: usize = 1_000_000;
/// How many years all rules together may be followed for.
const MOST_RULE_YEARS: usize = 100_000;
/// A rule that matches no day is followed to the year 9999.
const FRUITLESS_RULE_YEARS: usize = 10_000;

pub struct Holidays(Vec<Event>);

struct Event {
    name: String,
    categories: Vec<String>,
    start: Date,
    days: i64,
    /// Whether it stands for one of a series.
    is_moved: bool,
    rules: Vec<String>,
    also: Vec<Date>,
    except: BTreeSet<Date>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Holiday {
    pub date: Date,
    pub name: String,
    #[serde(skip)]
    pub categories: Vec<String>,
}

/// Which events count: those with one of the names or categories, or all if there are none, but for the exceptions.
#[derive(Debug, Clone, Default)]
pub struct Choice {
    pub names: Vec<String>,
    pub categories: Vec<String>,
    /// Names or categories.
    pub except: Vec<String>,
}

impl Holidays {
    pub fn read(file: impl Read + Seek) -> Result<Self, Problem> {
        let texts = split::events(file)?;
        let mut events = Vec::new();
        for text in &texts {
            let parsed = read_calendar(text)
                .map_err(|error| unreadable(error.lines().take(2).collect::<Vec<_>>().join(" ")))?;
            events.extend(parsed.components);
        }

        // An event with a RECURRENCE-ID takes the place of one of a series.
        let mut replaced = HashMap::<_, Vec<_>>::new();
        for event in &events {
            replaced
                .entry(first(event, "UID"))
                .or_default()
                .extend(dates(event, "RECURRENCE-ID")?);
        }

        let mut uncancelled = Vec::new();
        let mut replacements = 0;
        for event in &events {
            if first(event, "STATUS").is_some_and(|status| status.eq_ignore_ascii_case("CANCELLED"))
            {
                continue;
            }
            let is_moved = first(event, "RECURRENCE-ID").is_some();
            let replaced: &[Date] = if is_moved {
                &[]
            } else {
                &replaced[&first(event, "UID")]
            };
            replacements += replaced.len();
            if replacements > MOST_REPLACEMENTS {
                return Err(Problem::new(
                    "",
                    "the calendar has more than the limit of a million moved days",
                ));
            }
            uncancelled.push(Event::read(event, replaced)?);
        }
        Ok(Self(uncancelled))
    }

    /// Those that the file is complete for. Rules go on for ever, but feasts like Easter are listed one by one.
    pub fn years(&self, this_year: i16) -> RangeInclusive<i16> {
        let listed = self
            .0
            .iter()
            .filter(|event| event.rules.is_empty() && !event.is_moved)
            .flat_map(|event| event.also.iter().chain([&event.start]));
        let recurs = self.0.iter().any(|event| !event.rules.is_empty());
        let last = listed
            .map(|date| date.year())
            .max()
            .filter(|last| *last >= this_year || !recurs)
            .unwrap_or(this_year + 5);
        self.0
            .iter()
            .map(|event| event.start.year())
            .min()
            .unwrap_or(this_year)..=last
    }

    /// In order of date. A choice that names no event is refused, because it is likely misspelt.
    pub fn days(
        &self,
        years: RangeInclusive<i16>,
        Choice {
            names,
            categories,
            except,
        }: &Choice,
    ) -> Result<Vec<Holiday>, Problem> {
        let is = |event: &Event, word: &String| {
            event
                .categories
                .iter()
                .chain([&event.name])
                .any(|own| own.to_lowercase() == word.to_lowercase())
        };
        if let Some(word) = names
            .iter()
            .chain(categories)
            .chain(except)
            .find(|word| !self.0.iter().any(|event| is(event, word)))
        {
            return Err(Problem::new(
                "",
                format!("no event has the name or the category {word:?}"),
            ));
        }
        let is_chosen = |event: &&Event| {
            let is_wanted = (names.is_empty() && categories.is_empty())
                || names.iter().chain(categories).any(|word| is(event, word));
            is_wanted && !except.iter().any(|word| is(event, word))
        };
        let mut days = BTreeSet::new();
        let mut walked = 0;
        let mut label_bytes = 0;
        let mut rule_years = 0;
        for event in self.0.iter().filter(is_chosen) {
            let labels = event.categories.iter().chain([&event.name]);
            let bytes_per_day: usize = labels.map(|label| size_of::<String>() + label.len()).sum();
            for date in event
                .starts(*years.end(), &mut rule_years)?
                .into_iter()
                .flat_map(|start| start.series(1.day()).take(event.days as usize))
            {
                walked += 1;
                if walked > MOST_DAYS {
                    return Err(too_many_days());
                }
                label_bytes += bytes_per_day;
                if label_bytes > LABEL_BYTES {
                    return Err(Problem::new(
                        "",
                        "the days' names and categories take more than the limit of 32 MiB",
                    ));
                }
                days.extend(years.contains(&date.year()).then(|| Holiday {
                    date,
                    name: event.name.clone(),
                    categories: event.categories.clone(),
                }));
            }
        }
        let mut days = Vec::from_iter(days);
        days.dedup_by(|a, b| (a.date, &a.name) == (b.date, &b.name));
        Ok(days)
    }
}

impl Event {
    fn read(event: &Component, replaced: &[Date]) -> Result<Self, Problem> {
        let start = dates(event, "DTSTART")?
            .pop()
            .ok_or_else(|| fault(event, "it has no DTSTART"))?;
        let has_whole_days = has_whole_days(event);
        let days = match (
            first(event, "DTEND").and_then(|end| moment(end, has_whole_days)),
            first(event, "DURATION"),
        ) {
            // An end is not part of the event, so one at midnight belongs to the day before.
            (Some(end), _) => {
                (end.date() - start).get_days() as i64 + i64::from(end.time() != Time::midnight())
            }
            (None, _) if first(event, "DTEND").is_some() => {
                return Err(fault(event, "its DTEND is not a date"));
            }
            (None, Some(span)) => {
                let total = span
                    .parse::<jiff::Span>()
                    .and_then(|span| span.total((jiff::Unit::Day, start)));
                total
                    .map_err(|_| fault(event, "its DURATION can't be read"))?
                    .ceil() as i64
            }
            (None, None) => 1,
        };
        let is_in_utc = first(event, "DTSTART").is_some_and(|start| start.ends_with('Z'));
        let by_date = |part: &str| match part.strip_prefix("UNTIL=").and_then(|until| {
            moment(
                if is_in_utc {
                    until
                } else {
                    until.trim_end_matches('Z')
                },
                has_whole_days,
            )
        }) {
            Some(until) => format!("UNTIL={}T235959Z", until.strftime("%Y%m%d")),
            None => part.to_owned(),
        };
        if days < 0 {
            return Err(fault(event, "it ends before it starts"));
        }
        Ok(Self {
            name: first(event, "SUMMARY").unwrap_or_default().to_owned(),
            categories: values(event, "CATEGORIES")
                .flat_map(|list| list.split(','))
                .map(|category| category.trim().to_owned())
                .collect(),
            start,
            days: days.max(1),
            is_moved: first(event, "RECURRENCE-ID").is_some(),
            rules: values(event, "RRULE")
                .map(|rule| Vec::from_iter(rule.to_uppercase().split(';').map(by_date)).join(";"))
                .collect(),
            also: dates(event, "RDATE")?,
            except: dates(event, "EXDATE")?
                .iter()
                .chain(replaced)
                .copied()
                .collect(),
        })
    }

    /// Adds the years that its rules were followed for to `rule_years`.
    fn starts(&self, last_year: i16, rule_years: &mut usize) -> Result<BTreeSet<Date>, Problem> {
        let mut starts = BTreeSet::from_iter(self.also.iter().copied().chain([self.start]));
        for rule in &self.rules {
            let refused = |cause: &dyn std::fmt::Display| {
                Problem::new(
                    "",
                    format!(
                        "the RRULE of the event {:?} can't be used: {cause}",
                        self.name
                    ),
                )
            };
            let parts = rule.split(';').filter(|part| {
                !["BYHOUR", "BYMINUTE", "BYSECOND"]
                    .iter()
                    .any(|name| part.starts_with(name))
            });
            let text = format!(
                "DTSTART:{}T000000Z\nRRULE:{}",
                self.start.strftime("%Y%m%d"),
                Vec::from_iter(parts).join(";")
            );
            let set = text
                .parse::<RRuleSet>()
                .map_err(|error| refused(&error))?
                .limit();
            if set.get_rrule().iter().any(|rule| {
                matches!(
                    rule.get_freq(),
                    Frequency::Hourly | Frequency::Minutely | Frequency::Secondly
                )
            }) {
                return Err(refused(&"it repeats within a day"));
            }
            let mut dates = set
                .into_iter()
                .map_while(|at| at.date_naive().to_string().parse::<Date>().ok())
                .peekable();
            *rule_years += match dates.peek() {
                Some(_) => usize::from(last_year.abs_diff(self.start.year())) + 1,
                None => FRUITLESS_RULE_YEARS,
            };
            if *rule_years > MOST_RULE_YEARS {
                return Err(refused(
                    &"the calendar's rules together run for more than the limit of 100,000 years",
                ));
            }
            starts.extend(
                dates
                    .take_while(|date| date.year() <= last_year)
                    .take(MOST_DAYS + 1),
            );
            if starts.len() > MOST_DAYS {
                return Err(too_many_days());
            }
        }
        starts.retain(|start| !self.except.contains(start));
        Ok(starts)
    }
}

/// Those that say anything.
fn values<'a>(event: &'a Component, name: &'a str) -> impl Iterator<Item = &'a str> {
    let named = event
        .properties
        .iter()
        .filter(move |property| property.name.as_str().eq_ignore_ascii_case(name));
    named
        .map(|property| property.val.as_str().trim())
        .filter(|value| !value.is_empty())
}

fn first<'a>(event: &'a Component, name: &'a str) -> Option<&'a str> {
    values(event, name).next()
}

fn dates(event: &Component, name: &str) -> Result<Vec<Date>, Problem> {
    let has_whole_days = has_whole_days(event);
    let date = |text: &str| {
        moment(text, has_whole_days)
            .map(|at| at.date())
            .ok_or_else(|| fault(event, &format!("its {name} {text:?} is not a date")))
    };
    values(event, name)
        .flat_map(|list| list.split(','))
        .map(date)
        .collect()
}

/// Some programs write a day's start as an instant in UTC. Where an event is whole days long, its instants so stand for
/// the nearest midnight.
fn moment(text: &str, has_whole_days: bool) -> Option<DateTime> {
    let text = text.split('/').next()?;
    let written = date_time(text)?;
    if text.ends_with('Z') && has_whole_days {
        written.round(jiff::Unit::Day).ok()
    } else {
        Some(written)
    }
}

fn has_whole_days(event: &Component) -> bool {
    let start = first(event, "DTSTART").and_then(date_time);
    let end = first(event, "DTEND").and_then(date_time);
    start
        .zip(end)
        .is_none_or(|(start, end)| start.time() == end.time())
}

fn date_time(text: &str) -> Option<DateTime> {
    text.trim_end_matches('Z')
        .parse()
        .ok()
        .filter(|at: &DateTime| (1600..3000).contains(&at.year()))
}

fn too_many_days() -> Problem {
    Problem::new("", "the calendar has more than the limit of 100,000 days")
}

fn fault(event: &Component, cause: &str) -> Problem {
    Problem::new(
        "",
        format!(
            "the event {:?} can't be read: {cause}",
            first(event, "SUMMARY").unwrap_or_default()
        ),
    )
}
