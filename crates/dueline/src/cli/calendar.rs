//! Holidays from .ics files.

use std::{fs::File, path::PathBuf};

use anyhow::{Context, anyhow, ensure};
use clap::{Args, Subcommand};
use dueline_calendar::Zone;
use dueline_domain::Key;
use dueline_engine::Clock;
use dueline_table::{Choice, Holiday, Holidays};
use serde_json::{Value, json};

use super::{
    client::{Client, Refused},
    output::{Output, count, in_file, table},
};

#[derive(Subcommand)]
pub(super) enum Calendar {
    /// List the days of an .ics file; needs no server
    Show(Days),
}

#[derive(Args)]
pub(super) struct Days {
    #[arg(value_name = "FILE.ics")]
    file: PathBuf,
    /// Only this year; given twice, from one to the other [default: all that the file covers]
    #[arg(long, value_parser = clap::value_parser!(i16).range(1900..3000))]
    year: Vec<i16>,
    /// Only the events of this name; can be given several times
    #[arg(long)]
    name: Vec<String>,
    /// Only those of this category; likewise
    #[arg(long)]
    category: Vec<String>,
    /// Not those of this name or category; likewise
    #[arg(long, value_name = "NAME")]
    except: Vec<String>,
}

#[derive(Args)]
pub(super) struct ImportHolidays {
    #[command(flatten)]
    days: Days,
    /// It is created if need be
    #[arg(long, value_name = "KEY")]
    calendar: Key,
    /// List the days, and change nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    client: Client,
}

impl Days {
    fn read(self) -> anyhow::Result<Vec<Holiday>> {
        let file = File::open(&self.file)
            .with_context(|| format!("{} can't be opened", self.file.display()))?;
        let choice = Choice {
            names: self.name,
            categories: self.category,
            except: self.except,
        };
        let given = self
            .year
            .iter()
            .min()
            .zip(self.year.iter().max())
            .map(|(first, last)| *first..=*last);
        let this_year = Zone::UTC.date(Clock::SYSTEM.now()).year();
        let days = Holidays::read(file).and_then(|holidays| {
            holidays.days(given.unwrap_or(holidays.years(this_year)), &choice)
        });
        days.map_err(|problem| anyhow!("{}", in_file(&self.file, &[problem])))
    }
}

fn listed(days: &[Holiday]) -> String {
    let row = |day: &Holiday| {
        json!({
            "date": day.date.strftime("%a %F").to_string(), "name": day.name, "category": day.categories.join(", "),
        })
    };
    if days.is_empty() {
        "There are no such days.".to_owned()
    } else {
        table(
            &Vec::from_iter(days.iter().map(row)),
            &["date", "name", "category"],
        )
    }
}

impl Calendar {
    pub fn run(self, out: Output) -> anyhow::Result<()> {
        let Self::Show(days) = self;
        let days = days.read()?;
        out.print(&json!({ "days": days }), |_| listed(&days))
    }
}

impl ImportHolidays {
    pub fn run(self, out: Output) -> anyhow::Result<()> {
        let (days, path) = (self.days.read()?, format!("/calendars/{}", self.calendar));
        ensure!(!days.is_empty(), "the file has no such days");
        let mut calendar: Value = match self.client.get(&path) {
            Err(error)
                if error
                    .downcast_ref::<Refused>()
                    .is_some_and(|refused| refused.0.status == 404) =>
            {
                json!({})
            }
            calendar => calendar?,
        };
        let added = crate::holidays::add(&mut calendar, &days);
        let words = format!("{} to {}", count(added, "holiday"), self.calendar);
        if self.dry_run {
            return out.print(&json!({ "days": days, "added": added }), |_| {
                format!(
                    "{}\nThat would add {words}. Nothing was changed.",
                    listed(&days)
                )
            });
        }
        out.print(&self.client.send("PUT", &path, &calendar)?, |answer| {
            super::apply::or_waiting(answer, format!("Added {words}."))
        })
    }
}
