//! `dueline calendar show` and `dueline import holidays`, which read holidays from an .ics file.

use std::{fs::File, ops::RangeInclusive, path::PathBuf};

use anyhow::{Context, anyhow, ensure};
use clap::{Args, Subcommand};
use dueline_calendar::Zone;
use dueline_domain::Key;
use dueline_engine::Clock;
use dueline_table::{Choice, Holiday, Holidays};
use serde_json::{Value, json};

use super::{
    client::{Client, refusal_status},
    output::{Output, count, describe_problem, table},
    settings,
};

#[derive(Subcommand)]
pub(super) enum Calendar {
    /// List the days of an .ics file; needs no server
    Show(Selection),
}

/// An .ics file, with the flags that select some of its days.
#[derive(Args)]
pub(super) struct Selection {
    #[arg(value_name = "FILE.ics")]
    file: PathBuf,
    /// Only this year; given twice, from one to the other [default: all that the file covers]
    #[arg(long, value_parser = clap::value_parser!(i16).range(1900..3000))]
    year: Vec<i16>,
    /// Only the events of this name; can be given several times
    #[arg(long)]
    name: Vec<String>,
    /// Only the events of this category; can be given several times
    #[arg(long)]
    category: Vec<String>,
    /// Leave out the events of this name or category; can be given several times
    #[arg(long, value_name = "NAME")]
    except: Vec<String>,
}

#[derive(Args)]
pub(super) struct ImportHolidays {
    #[command(flatten)]
    selection: Selection,
    /// The calendar to add them to, which is created if it doesn't exist
    #[arg(long, value_name = "KEY")]
    calendar: Key,
    /// List the days, and change nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    client: Client,
}

impl Selection {
    /// Reads the selected days from the file.
    fn read(self) -> anyhow::Result<Vec<Holiday>> {
        let file = File::open(&self.file)
            .with_context(|| format!("{} can't be opened", self.file.display()))?;
        let refused = |problem| anyhow!("{}", describe_problem(&self.file, &problem));
        let holidays = Holidays::read(file).map_err(refused)?;

        let this_year = Zone::UTC.date(Clock::SYSTEM.now()).year();
        let years = self.years().unwrap_or_else(|| holidays.years(this_year));
        let choice = Choice {
            names: self.name,
            categories: self.category,
            except: self.except,
        };
        holidays.days(years, &choice).map_err(refused)
    }

    /// Returns the years from the lowest `--year` to the highest, if any was given.
    fn years(&self) -> Option<RangeInclusive<i16>> {
        let first = *self.year.iter().min()?;
        let last = *self.year.iter().max()?;
        Some(first..=last)
    }
}

impl Calendar {
    pub fn run(self, out: Output) -> anyhow::Result<()> {
        let Self::Show(selection) = self;
        let days = selection.read()?;
        out.print_message(&json!({ "days": days }), &describe_days(&days))
    }
}

impl ImportHolidays {
    pub fn run(self, out: Output) -> anyhow::Result<()> {
        let days = self.selection.read()?;
        ensure!(!days.is_empty(), "the file has no such days");

        let path = format!("/calendars/{}", self.calendar);
        let mut calendar: Value = match self.client.get(&path) {
            Ok(calendar) => calendar,
            Err(error) if refusal_status(&error) == Some(404) => json!({}),
            Err(error) => return Err(error),
        };
        let added = crate::holidays::add(&mut calendar, &days);
        let addition = format!("{} to {}", count(added, "holiday"), self.calendar);

        if !is_used_for_deadlines(&self.client, &self.calendar)? {
            eprintln!(
                "Warning: Neither the organisation nor an entity uses the calendar {}, so these \
                 days move no deadline.",
                self.calendar
            );
        }

        if self.dry_run {
            let list = describe_days(&days);
            let message = format!("{list}\nThat would add {addition}. Nothing was changed.");
            return out.print_message(&json!({ "days": days, "added": added }), &message);
        }

        let response = self.client.put(&path, &calendar)?;
        settings::print_change(out, &response, &format!("Added {addition}."))
    }
}

fn is_used_for_deadlines(client: &Client, calendar: &Key) -> anyhow::Result<bool> {
    let organisation: Value = client.get("/organisation")?;
    let entities: Value = client.get("/entities?limit=1000")?;

    let entities = entities["data"].as_array().into_iter().flatten();
    let mut records = entities.chain([&organisation]);
    Ok(records.any(|record| record["calendar"] == calendar.as_str()))
}

fn describe_days(days: &[Holiday]) -> String {
    if days.is_empty() {
        return "There are no such days.".to_owned();
    }

    let mut rows = Vec::new();
    for day in days {
        rows.push(json!({
            "date": day.date.strftime("%a %F").to_string(),
            "name": day.name,
            "category": day.categories.join(", "),
        }));
    }
    table(&rows, &["date", "name", "category"])
}
