//! Lists as files, and the report.

use std::path::PathBuf;

use anyhow::Context;
use clap::{Args, Subcommand};
use dueline_domain::report::Grouping;
use serde::Serialize;

use super::{
    client::Client,
    output::{Output, rows, spinner, table},
};

#[derive(Args)]
pub(super) struct Export {
    #[command(subcommand)]
    what: What,
    /// An .xlsx or a .csv file [default: CSV on standard output]
    #[arg(long, short, global = true, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    client: Client,
}

#[derive(Subcommand)]
enum What {
    /// All the items that a filter finds
    Items(Box<super::items::Filter>),
    /// All that a search of the history finds
    History(super::audit::Filter),
    /// A report, with a row for each day and group
    Report(Query),
}

#[derive(Args, Serialize)]
struct Query {
    /// [default: action]
    #[arg(long, value_parser = super::choice::<Grouping>())]
    by: Option<Grouping>,
    /// [default: four weeks before the last day]
    #[arg(long, value_name = "DATE")]
    from: Option<String>,
    /// [default: today]
    #[arg(long, value_name = "DATE")]
    until: Option<String>,
}

impl Export {
    pub fn run(self) -> anyhow::Result<()> {
        let (list, query) = match &self.what {
            What::Items(filter) => ("items", serde_html_form::to_string(filter)?),
            What::History(filter) => ("history", serde_html_form::to_string(filter)?),
            What::Report(query) => ("report", serde_html_form::to_string(query)?),
        };
        let is_xlsx = self
            .output
            .as_ref()
            .and_then(|path| path.extension())
            .is_some_and(|ending| ending.eq_ignore_ascii_case("xlsx"));
        let (path, _spinner) = (
            format!(
                "/{list}/export?format={}&{query}",
                if is_xlsx { "xlsx" } else { "csv" }
            ),
            self.output.as_ref().map(|_| spinner("Exporting")),
        );
        let mut file = self.client.answer("GET", &path, None, "")?;
        let Some(path) = &self.output else {
            return Ok(std::io::copy(&mut file, &mut std::io::stdout()).map(drop)?);
        };
        // It gets its name only once it is whole.
        let mut write = || {
            let mut part = tempfile::NamedTempFile::new_in(
                std::path::absolute(path)?
                    .parent()
                    .context("it has no folder")?,
            )?;
            std::io::copy(&mut file, &mut part)?;
            anyhow::Ok(part.persist(path).map(drop)?)
        };
        write().with_context(|| format!("{} was not written", path.display()))
    }
}

#[derive(Args)]
pub(super) struct Report {
    #[command(flatten)]
    query: Query,
    #[command(flatten)]
    client: Client,
}

impl Report {
    pub fn run(self, out: Output) -> anyhow::Result<()> {
        let columns = [
            "key",
            "done",
            "late",
            "cancelled",
            "backlog",
            "worked_seconds",
            "expected_seconds",
        ];
        out.print(&self.client.find("/report", &self.query)?, |report| {
            table(rows(&report["groups"]), &columns)
        })
    }
}
