use std::{fs::File, path::PathBuf, time::Duration};

use anyhow::{Context, ensure};
use clap::{Args, Subcommand};
use dueline_domain::{Problem, limits::FILE_BYTES};
use dueline_engine::imports::{ImportOptions, ImportState, ImportView, Importable, Imported};
use dueline_table::{DateOrder, DecimalSign};
use reqwest::blocking::Body;
use serde::de::DeserializeOwned;

use super::{
    client::{Client, Refused, problems_of},
    output::{Output, count, in_file, printable, progress, refused_file, table},
};

const POLL: Duration = Duration::from_millis(100);

#[derive(Subcommand)]
pub(super) enum Import {
    /// Create items from a table whose headers are the items' field names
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
}

#[derive(Args)]
pub(super) struct Upload {
    /// CSV or xlsx
    file: PathBuf,
    /// Show how the file is understood, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Leave out bad rows, where otherwise one of them refuses the file
    #[arg(long)]
    skip_bad_rows: bool,
    /// Read a column as a field or, without a field, leave it out
    #[arg(long, value_name = "NAME=FIELD")]
    column: Vec<String>,
    /// How to read numbers like 1,234
    #[arg(long, value_name = "SIGN", value_parser = super::choice::<DecimalSign>())]
    decimal: Option<DecimalSign>,
    #[command(flatten)]
    form: FileForm,
    #[command(flatten)]
    client: Client,
}

/// What a file may not tell about itself.
#[derive(Args)]
pub(super) struct FileForm {
    /// How to read dates like 03/04/2027
    #[arg(long, value_name = "ORDER", value_parser = super::choice::<DateOrder>())]
    pub dates: Option<DateOrder>,
    /// Needed where it is neither Unicode nor Windows-1252
    #[arg(long, value_name = "NAME")]
    pub encoding: Option<String>,
    /// The sheet of a workbook [default: the first]
    #[arg(long, value_name = "NAME")]
    pub sheet: Option<String>,
}

impl Import {
    pub fn run(self, out: Output) -> anyhow::Result<()> {
        let (what, upload) = match self {
            Self::Items(upload) if !upload.dry_run => return upload.items(out),
            Self::Holidays(holidays) => return holidays.run(out),
            Self::Items(upload) => (Importable::Items, upload),
            Self::Users(upload) => (Importable::Users, upload),
            Self::Absences(upload) => (Importable::Absences, upload),
            Self::Customers(upload) => (Importable::Customers, upload),
            Self::Rates(upload) => (Importable::Rates, upload),
        };
        let imported: Imported = upload.send(
            what,
            &format!(
                "/imports/{}{what}",
                if upload.dry_run { "previews/" } else { "" }
            ),
        )?;
        upload.name_problems(&imported.errors);
        out.print(&imported, |imported| outcome(imported, upload.dry_run))?;
        ensure!(
            imported.errors.is_empty()
                || (upload.skip_bad_rows && imported.rows > imported.skipped),
            "the file would be refused"
        );
        Ok(())
    }
}

impl Upload {
    fn send<T: DeserializeOwned>(&self, what: Importable, route: &str) -> anyhow::Result<T> {
        let (
            path,
            FileForm {
                dates,
                encoding,
                sheet,
            },
        ) = (&self.file, &self.form);
        let file =
            File::open(path).with_context(|| format!("{} can't be opened", path.display()))?;
        let metadata = file.metadata()?;
        ensure!(!metadata.is_dir(), "{} is a folder", path.display());
        ensure!(
            metadata.len() <= FILE_BYTES,
            "{} is larger than the limit of 2 GiB",
            path.display()
        );
        let options = ImportOptions {
            skip_bad_rows: self.skip_bad_rows,
            column: self.column.clone(),
            dates: *dates,
            decimal: self.decimal,
            encoding: encoding.clone(),
            sheet: sheet.clone(),
        };
        self.check_access(what)?;
        let bar = progress("Sending and checking", metadata.len());
        bar.enable_steady_tick(POLL);
        let route = format!("{route}?{}", serde_html_form::to_string(options)?);
        let answer = self.client.call(
            "POST",
            &route,
            Some("application/octet-stream"),
            Body::new(bar.wrap_read(file)),
        );
        answer.map_err(|error| {
            problems_of(&error)
                .map(|problems| refused_file(path, problems))
                .unwrap_or(error)
        })
    }

    /// Fails if the server would refuse this caller, which it finds by previewing an empty file.
    ///
    /// The server refuses a caller without reading the upload, and closes the connection. With a
    /// large file, the user would then see a broken pipe and not the reason. `Expect: 100-continue`
    /// is made for this, but reqwest doesn't wait for its reply.
    fn check_access(&self, what: Importable) -> anyhow::Result<()> {
        let route = format!("/imports/previews/{what}");
        let Err(error) = self.client.answer("POST", &route, None, "") else {
            return Ok(());
        };
        match error.downcast_ref::<Refused>() {
            // Any other refusal is about the empty file, and not about the caller.
            Some(Refused(problem)) if !matches!(problem.status, 401 | 403 | 404) => Ok(()),
            _ => Err(error),
        }
    }

    fn items(&self, out: Output) -> anyhow::Result<()> {
        let mut import: ImportView = self.send(Importable::Items, "/imports/items")?;
        let bar = progress("Creating items", import.rows);
        while import.state != ImportState::Live {
            bar.set_position(import.created + import.duplicates + import.skipped);
            std::thread::sleep(POLL);
            let progress = self.client.get(&format!("/imports/{}", import.id));
            import = ImportView {
                repeated: import.repeated,
                ..progress.context("the import was accepted, and goes on in the server")?
            };
        }
        bar.finish_and_clear();
        self.name_problems(if import.repeated { &[] } else { &import.errors });
        out.print(&import, in_words)
    }

    fn name_problems(&self, problems: &[Problem]) {
        if !problems.is_empty() {
            eprintln!("{}", printable(&in_file(&self.file, problems)));
        }
    }
}

fn outcome(
    Imported {
        sheet,
        columns,
        sample,
        rows,
        added,
        changed,
        unchanged,
        skipped,
        release,
        ..
    }: &Imported,
    dry_run: bool,
) -> String {
    let sheet = sheet
        .as_ref()
        .map(|sheet| format!(" of the sheet {sheet}"))
        .unwrap_or_default();
    let counts = format!(
        "Of {}{sheet}: {added} new, {changed} changed, {unchanged} unchanged and {skipped} bad.",
        count(*rows, "row")
    );
    if dry_run {
        let fields: Vec<_> = columns
            .iter()
            .filter_map(|column| column.field.as_deref())
            .collect();
        return format!("{}\n{counts} Nothing was changed.", table(sample, &fields));
    }
    match release.as_ref().and_then(|release| release.item) {
        Some(item) => format!(
            "{counts}\nNothing has changed yet. Another admin must sign it, in item {item}."
        ),
        None => counts,
    }
}

fn in_words(import: &ImportView) -> String {
    if import.repeated {
        return format!(
            "This file was already imported, at {:.0}. Nothing was added.",
            import.created_at
        );
    }
    let mut words = format!(
        "Created {} in {}, from {}.",
        count(import.created, "item"),
        import.entity,
        count(import.rows, "row")
    );
    for (number, what) in [
        (import.duplicates, "whose subject already has an item"),
        (import.skipped, "with errors"),
    ] {
        if number > 0 {
            words += &format!(" Left out {} {what}.", count(number, "row"));
        }
    }
    words
}
