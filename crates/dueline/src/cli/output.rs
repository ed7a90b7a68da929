use std::{
    io::{self, Write},
    path::Path,
};

use anyhow::anyhow;
use comfy_table::{Table, presets};
use dueline_domain::Problem;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;
use serde_json::Value;

/// How many of a file's problems are printed.
const MOST_PROBLEMS: usize = 50;

#[derive(Clone, Copy)]
pub(super) struct Output {
    pub json: bool,
}

impl Output {
    /// Prints data as JSON if that was asked for, and otherwise in words.
    pub fn print<T: Serialize>(
        self,
        data: &T,
        words: impl FnOnce(&T) -> String,
    ) -> anyhow::Result<()> {
        let text = if self.json {
            serde_json::to_string_pretty(data)?
        } else {
            printable(&words(data))
        };
        match writeln!(io::stdout(), "{text}") {
            // Whoever reads has seen enough.
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            written => Ok(written?),
        }
    }
}

/// A bar that shows on a terminal only, and is gone once it is dropped.
pub(super) fn progress(message: &str, length: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{spinner} {msg:20} {wide_bar} {percent}%")
        .expect("the template is well formed");
    ProgressBar::new(length)
        .with_style(style)
        .with_message(message.to_owned())
        .with_finish(ProgressFinish::AndClear)
}

/// The same, for work of unknown length.
pub(super) fn spinner(message: &'static str) -> ProgressBar {
    let spinner = ProgressBar::new_spinner()
        .with_message(message)
        .with_finish(ProgressFinish::AndClear);
    spinner.enable_steady_tick(std::time::Duration::from_millis(100));
    spinner
}

/// Users' text must not steer the terminal.
pub(super) fn printable(text: &str) -> String {
    text.replace(
        |letter: char| letter.is_control() && letter != '\n',
        "\u{fffd}",
    )
}

/// A table of some fields of some JSON objects.
pub(super) fn table(rows: &[Value], fields: &[&str]) -> String {
    let mut table = Table::new();
    table.load_preset(presets::NOTHING).set_header(
        fields
            .iter()
            .map(|field| field.rsplit('.').take(1).collect::<String>().to_uppercase()),
    );
    table.add_rows(rows.iter().map(|row| {
        fields
            .iter()
            .map(|field| plain(field.split('.').fold(row, |value, name| &value[name])))
    }));
    table
        .column_iter_mut()
        .for_each(|column| _ = column.set_padding((0, 2)));
    table.trim_fmt()
}

pub(super) fn rows(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// A page of a list, as a table.
pub(super) fn page(fields: &[&str]) -> impl Fn(&Value) -> String {
    move |page| match (rows(&page["data"]), page["next"].as_str()) {
        ([], _) => "There are none.".to_owned(),
        (rows, Some(cursor)) => format!(
            "{}\nThere are more: add --after {cursor}",
            table(rows, fields)
        ),
        (rows, None) => table(rows, fields),
    }
}

/// An object's fields that have a value, one on each line.
pub(super) fn record(object: &Value) -> String {
    let fields = object
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(_, value)| !value.is_null());
    fields
        .map(|(name, value)| format!("{name:<16} {}", plain(value)))
        .collect::<Vec<_>>()
        .join("\n")
}

pub(super) fn plain(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.replace('\n', " "),
        other => other.to_string(),
    }
}

pub(super) fn count(number: impl TryInto<u64>, noun: &str) -> String {
    let number = number.try_into().unwrap_or(0);
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Problems as compilers print them, so that an editor can jump to each.
pub(super) fn in_file(path: &Path, problems: &[Problem]) -> String {
    let line = |problem: &Problem| {
        let line = problem
            .line
            .map(|line| format!(":{line}"))
            .unwrap_or_default();
        format!(
            "{}{line}: {}",
            path.display(),
            Problem {
                line: None,
                ..problem.clone()
            }
        )
    };
    let more = problems
        .len()
        .checked_sub(MOST_PROBLEMS + 1)
        .map(|_| "and more; correct these first".to_owned());
    problems
        .iter()
        .take(MOST_PROBLEMS)
        .map(line)
        .chain(more)
        .collect::<Vec<_>>()
        .join("\n")
}

pub(super) fn refused_file(path: &Path, problems: &[Problem]) -> anyhow::Error {
    anyhow!(
        "{} was refused, and nothing was changed\n{}",
        path.display(),
        in_file(path, problems)
    )
}
