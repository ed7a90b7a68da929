//! `dueline import`, which uploads a table for the server to check and import.

use std::{fs::File, path::PathBuf, thread, time::Duration};

use anyhow::{Context, ensure};
use clap::{Args, Subcommand};
use dueline_domain::{Id, Problem, limits::FILE_BYTES};
use dueline_engine::imports::{
    ImportOptions, ImportState, ImportView, Importable, Imported, MatchOn,
};
use dueline_table::{DateOrder, DecimalSign};
use serde::de::DeserializeOwned;

use super::{
    client::{Client, input_problems, refusal_status},
    output::{
        Output, TICK_INTERVAL, count, describe_problems, printable, progress_bar, refused_file,
        table,
    },
    settings::waiting_message,
};

/// How often the server is asked how far an import of items has got.
const POLL_INTERVAL: Duration = Duration::from_millis(100);

#[derive(Subcommand)]
pub(super) enum Import {
    /// Create items from a table, such as a team's tracker or a help desk's export
    Items(Upload),
    /// Add and change users: key, name, roles, entities, team, actions, release.level and so on
    Users(Upload),
    /// Record absences: user, from, until, substitute
    Absences(Upload),
    /// Add and change customers: key, name, sla
    Customers(Upload),
    /// Set exchange rates: currency, rate
    Rates(Upload),
    /// Add the days of an .ics file to a calendar's holidays
    Holidays(super::calendar::ImportHolidays),
    /// Cancel the items of an import that nobody has worked on yet
    Undo {
        id: Id,
        #[command(flatten)]
        client: Client,
    },
}

#[derive(Args)]
pub(super) struct Upload {
    /// A CSV file, or a workbook in xlsx, xls or ods
    file: PathBuf,
    /// Show how the file is understood, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Leave out bad rows, instead of refusing the whole file
    #[arg(long)]
    skip_bad_rows: bool,
    /// Leave out the items whose status is Done, Closed or the like
    #[arg(long)]
    skip_finished: bool,
    /// Update the items that are there, instead of adding them again
    #[arg(long, value_name = "FIELD", value_parser = super::choice::<MatchOn>())]
    match_on: Option<MatchOn>,
    /// Read a column as a field; NAME=keep keeps it with the item, and NAME= leaves it out
    #[arg(long, value_name = "NAME=FIELD")]
    column: Vec<String>,
    /// Read a name as an action, team, person, class or customer; without a key, as none
    #[arg(long, value_name = "FIELD:NAME=KEY")]
    value: Vec<String>,
    /// How to read numbers like 1,234
    #[arg(long, value_name = "SIGN", value_parser = super::choice::<DecimalSign>())]
    decimal: Option<DecimalSign>,
    #[command(flatten)]
    format: FormatHints,
    #[command(flatten)]
    client: Client,
}

/// The flags that say how to read a file, where that can't be detected from its content.
#[derive(Args)]
pub(super) struct FormatHints {
    /// How to read dates like 03/04/2027
    #[arg(long, value_name = "ORDER", value_parser = super::choice::<DateOrder>())]
    pub dates: Option<DateOrder>,
    /// The file's encoding, if it is neither Unicode nor Windows-1252
    #[arg(long, value_name = "NAME")]
    pub encoding: Option<String>,
    /// The sheet of a workbook [default: the first]
    #[arg(long, value_name = "NAME")]
    pub sheet: Option<String>,
}

impl Import {
    pub fn run(self, out: Output) -> anyhow::Result<()> {
        match self {
            Self::Items(upload) if upload.dry_run => upload.import_now(Importable::Items, out),
            Self::Items(upload) => upload.import_items(out),
            Self::Users(upload) => upload.import_now(Importable::Users, out),
            Self::Absences(upload) => upload.import_now(Importable::Absences, out),
            Self::Customers(upload) => upload.import_now(Importable::Customers, out),
            Self::Rates(upload) => upload.import_now(Importable::Rates, out),
            Self::Holidays(holidays) => holidays.run(out),
            Self::Undo { id, client } => {
                let import: ImportView = client.post_empty(&format!("/imports/{id}/undo"))?;
                let items = count(import.created, "item");
                out.print(&import, |_| {
                    format!("Undid import {id}, and cancelled its {items}.")
                })
            }
        }
    }
}

impl Upload {
    /// Runs an import or a dry run that is finished when the server responds.
    fn import_now(&self, kind: Importable, out: Output) -> anyhow::Result<()> {
        let imported: Imported = self.send(kind)?;
        self.print_problems(&imported.errors);
        if self.dry_run {
            out.print(&imported, describe_dry_run)?;
        } else {
            out.print(&imported, describe_imported)?;
        }

        let has_good_rows = imported.rows > imported.skipped;
        let is_acceptable = imported.errors.is_empty() || (self.skip_bad_rows && has_good_rows);
        ensure!(is_acceptable, "the file would be refused");
        Ok(())
    }

    /// Imports items, and waits while the server creates them in the background.
    fn import_items(&self, out: Output) -> anyhow::Result<()> {
        let mut import: ImportView = self.send(Importable::Items)?;

        let bar = progress_bar("Creating items", import.rows);
        while import.state != ImportState::Live {
            bar.set_position(import.rows_done());
            thread::sleep(POLL_INTERVAL);

            let latest = self
                .client
                .get(&format!("/imports/{}", import.id))
                .context("the import was accepted, and goes on in the server")?;
            // Only the response to the upload says whether the file was imported before.
            import = ImportView {
                repeated: import.repeated,
                ..latest
            };
        }
        bar.finish_and_clear();

        if !import.repeated {
            self.print_problems(&import.errors);
        }
        out.print(&import, describe_item_import)
    }

    /// Uploads the file, and returns the server's response.
    fn send<T: DeserializeOwned>(&self, kind: Importable) -> anyhow::Result<T> {
        let name = self.file.display();
        let file = File::open(&self.file).with_context(|| format!("{name} can't be opened"))?;
        let metadata = file.metadata()?;
        ensure!(!metadata.is_dir(), "{name} is a folder");
        ensure!(
            metadata.len() <= FILE_BYTES,
            "{name} is larger than the limit of 2 GiB"
        );

        self.check_access(kind)?;

        let query = serde_html_form::to_string(self.options())?;
        let path = if self.dry_run {
            format!("/imports/previews/{kind}?{query}")
        } else {
            format!("/imports/{kind}?{query}")
        };
        let bar = progress_bar("Sending and checking", metadata.len());
        bar.enable_steady_tick(TICK_INTERVAL);

        let response = self.client.upload(&path, bar.wrap_read(file));
        response.map_err(|error| match input_problems(&error) {
            Some(problems) => refused_file(&self.file, problems),
            None => error,
        })
    }

    fn options(&self) -> ImportOptions {
        ImportOptions {
            skip_bad_rows: self.skip_bad_rows,
            skip_finished: self.skip_finished,
            match_on: self.match_on,
            column: self.column.clone(),
            value: self.value.clone(),
            dates: self.format.dates,
            decimal: self.decimal,
            encoding: self.format.encoding.clone(),
            sheet: self.format.sheet.clone(),
        }
    }

    /// Fails if the server would refuse this caller, which it finds by previewing an empty file.
    ///
    /// The server refuses a caller without reading the upload, and closes the connection. With a
    /// large file, the user would then see a broken pipe and not the reason. `Expect: 100-continue`
    /// is made for this, but reqwest doesn't wait for its reply.
    fn check_access(&self, kind: Importable) -> anyhow::Result<()> {
        let path = format!("/imports/previews/{kind}");
        let Err(error) = self.client.post_verbatim(&path, "") else {
            return Ok(());
        };

        match refusal_status(&error) {
            None | Some(401 | 403 | 404) => Err(error),
            // Any other refusal is about the empty file, and not about the caller.
            Some(_) => Ok(()),
        }
    }

    fn print_problems(&self, problems: &[Problem]) {
        if !problems.is_empty() {
            eprintln!("{}", printable(&describe_problems(&self.file, problems)));
        }
    }
}

fn describe_dry_run(imported: &Imported) -> String {
    let fields: Vec<_> = imported
        .columns
        .iter()
        .filter_map(|column| column.field.as_deref())
        .collect();
    let sample = table(&imported.sample, &fields);
    format!(
        "{sample}\n{} Nothing was changed.",
        describe_counts(imported)
    )
}

fn describe_imported(imported: &Imported) -> String {
    let counts = describe_counts(imported);
    match imported.release.as_ref().and_then(|release| release.item) {
        Some(item) => format!("{counts}\n{}", waiting_message(item)),
        None => counts,
    }
}

fn describe_counts(imported: &Imported) -> String {
    let mut rows = count(imported.rows, "row");
    if let Some(sheet) = &imported.sheet {
        rows += &format!(" of the sheet {sheet}");
    }
    format!(
        "{}Of {rows}: {} new, {} changed, {} unchanged and {} bad.",
        describe_notes(&imported.notes),
        imported.added,
        imported.changed,
        imported.unchanged,
        imported.skipped
    )
}

/// Returns a line for each note.
fn describe_notes(notes: &[Problem]) -> String {
    notes.iter().map(|note| format!("Note: {note}\n")).collect()
}

fn describe_item_import(import: &ImportView) -> String {
    if import.repeated {
        return format!(
            "This file was already imported, at {:.0}. Nothing was added.",
            import.created_at
        );
    }

    let mut text = format!(
        "{}Created {} in {}, from {}.",
        describe_notes(&import.notes),
        count(import.created, "item"),
        import.entity,
        count(import.rows, "row")
    );
    if import.changed > 0 {
        text += &format!(" Updated {}.", count(import.changed, "item"));
    }
    if import.unchanged > 0 {
        text += &format!(
            " Passed over {} that had been imported.",
            count(import.unchanged, "row")
        );
    }
    if import.duplicates > 0 {
        let rows = count(import.duplicates, "row");
        text += &format!(" Left out {rows} whose subject already has an item.");
    }
    if import.skipped > 0 {
        let rows = count(import.skipped, "row");
        text += &format!(" Left out {rows} with errors.");
    }
    if import.can_be_undone {
        text += &format!("\nTo take it back: dueline import undo {}", import.id);
    }
    text
}
