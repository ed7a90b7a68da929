//! `dueline export`, which downloads a list as a file, and `dueline report`.

use std::{
    io::{self, Read},
    path::{Path, PathBuf},
};

use anyhow::Context;
use clap::{Args, Subcommand};
use dueline_domain::report::Grouping;
use serde::Serialize;
use tempfile::NamedTempFile;

use super::{
    client::{Client, Paging},
    output::{Output, elements, spinner, table},
};

#[derive(Args)]
pub(super) struct Export {
    #[command(subcommand)]
    list: List,
    /// An .xlsx or a .csv file [default: CSV on standard output]
    #[arg(long, short, global = true, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    client: Client,
}

#[derive(Subcommand)]
enum List {
    /// All the items that a filter finds
    Items(Box<super::items::Filter>),
    /// All the entries that a search of the history finds
    History(super::audit::Filter),
    /// A report, with a row for each day and group, and one for the total
    Report(ReportQuery),
}

#[derive(Args, Serialize)]
struct ReportQuery {
    /// What to group by [default: action]
    #[arg(long, value_parser = super::choice::<Grouping>())]
    by: Option<Grouping>,
    /// The first day [default: four weeks before the last day]
    #[arg(long, value_name = "DATE")]
    from: Option<String>,
    /// The last day [default: today]
    #[arg(long, value_name = "DATE")]
    until: Option<String>,
    /// Which deadline counts where a lead has moved one: moved or original [default: moved]
    #[arg(long)]
    deadline: Option<String>,
}

impl Export {
    pub fn run(self) -> anyhow::Result<()> {
        let Some(destination) = &self.output else {
            let mut content = self.download("csv")?;
            io::copy(&mut content, &mut io::stdout())?;
            return Ok(());
        };

        let is_xlsx = destination
            .extension()
            .is_some_and(|extension| extension.eq_ignore_ascii_case("xlsx"));
        let format = if is_xlsx { "xlsx" } else { "csv" };

        let _spinner = spinner("Exporting");
        let content = self.download(format)?;
        write_atomically(destination, content)
            .with_context(|| format!("{} was not written", destination.display()))
    }

    fn download(&self, format: &str) -> anyhow::Result<impl Read> {
        let (list, query) = match &self.list {
            List::Items(filter) => ("items", serde_html_form::to_string(filter)?),
            List::History(filter) => ("history", serde_html_form::to_string(filter)?),
            List::Report(query) => ("report", serde_html_form::to_string(query)?),
        };
        self.client
            .download(&format!("/{list}/export?format={format}&{query}"))
    }
}

/// Writes to a temporary file and then renames it, so a failed download leaves no partial file.
pub(super) fn write_atomically(destination: &Path, mut content: impl Read) -> anyhow::Result<()> {
    let absolute = std::path::absolute(destination)?;
    let folder = absolute.parent().context("it has no folder")?;

    let mut temporary = NamedTempFile::new_in(folder)?;
    io::copy(&mut content, &mut temporary)?;
    temporary.persist(destination)?;
    Ok(())
}

#[derive(Args)]
pub(super) struct Report {
    #[command(flatten)]
    query: ReportQuery,
    #[command(flatten)]
    behind: ItemsBehind,
    #[command(flatten)]
    client: Client,
}

#[derive(Args, Serialize)]
struct ItemsBehind {
    /// List the items behind a figure: done, late, cancelled, returned, waited or backlog
    #[arg(long = "items", value_name = "FIGURE")]
    figure: Option<String>,
    /// The group whose items to list [default: all]
    #[arg(long, requires = "figure")]
    key: Option<String>,
    #[command(flatten)]
    #[serde(flatten)]
    paging: Paging,
}

impl Report {
    pub fn run(self, out: Output) -> anyhow::Result<()> {
        if self.behind.figure.is_some() {
            let path = format!(
                "/report/items?{}",
                serde_html_form::to_string(&self.behind)?
            );
            let page = self.client.get_with_query(&path, &self.query)?;
            return out.print_page(
                &page,
                &[
                    "id",
                    "title",
                    "action",
                    "due_at",
                    "finished_at",
                    "finished_by",
                ],
            );
        }

        let columns = [
            "key",
            "done",
            "late",
            "cancelled",
            "returned",
            "backlog",
            "oldest_seconds",
            "worked_seconds",
            "expected_seconds",
            "waited_for_others_seconds",
        ];
        let report = self.client.get_with_query("/report", &self.query)?;
        out.print(&report, |report| {
            let mut total = report["total"].clone();
            total["key"] = "Total".into();
            let mut rows = elements(&report["groups"]).to_vec();
            rows.push(total);
            table(&rows, &columns)
        })
    }
}
