//! What the commands print: results as JSON or as text, tables, progress bars, and the problems of
//! a file.

use std::{
    io::{self, Write},
    path::Path,
    time::Duration,
};

use anyhow::anyhow;
use comfy_table::{Table, presets};
use dueline_domain::Problem;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;
use serde_json::Value;

/// How many of a file's problems are printed.
const MAX_PROBLEMS: usize = 50;

/// How often a spinner is redrawn.
pub(super) const TICK_INTERVAL: Duration = Duration::from_millis(100);

/// Prints a command's result to standard output, in the form that the user chose.
#[derive(Clone, Copy)]
pub(super) struct Output {
    /// Whether `--json` was given.
    pub json: bool,
}

impl Output {
    /// Prints `data` as JSON if `--json` was given, and otherwise as the text from `describe`.
    pub fn print<T: Serialize>(
        self,
        data: &T,
        describe: impl FnOnce(&T) -> String,
    ) -> anyhow::Result<()> {
        if self.json {
            print_line(&serde_json::to_string_pretty(data)?)
        } else {
            print_line(&printable(&describe(data)))
        }
    }

    /// Prints `data` as JSON if `--json` was given, and otherwise prints `message`.
    pub fn print_message(self, data: &Value, message: &str) -> anyhow::Result<()> {
        self.print(data, |_| message.to_owned())
    }

    /// Prints one page of a list. As text, it is a table of these columns.
    pub fn print_page(self, page: &Value, columns: &[&str]) -> anyhow::Result<()> {
        self.print(page, |page| describe_page(page, columns))
    }

    /// Prints an object. As text, it has one line for each field.
    pub fn print_record(self, record: &Value) -> anyhow::Result<()> {
        self.print(record, describe_record)
    }
}

/// Prints a line. It is no error if the reader has closed the pipe, as `head` does.
pub(super) fn print_line(text: &str) -> anyhow::Result<()> {
    match writeln!(io::stdout(), "{text}") {
        Ok(()) => Ok(()),
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        Err(error) => Err(error.into()),
    }
}

/// Replaces all control characters but the newline, so that text from users can't send commands to
/// the terminal.
pub(super) fn printable(text: &str) -> String {
    let is_unsafe = |character: char| character.is_control() && character != '\n';
    text.replace(is_unsafe, "\u{fffd}")
}

/// Creates a progress bar. It shows only on a terminal, and is cleared when it is dropped.
pub(super) fn progress_bar(message: &str, length: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{spinner} {msg:20} {wide_bar} {percent}%")
        .expect("the template is well formed");
    ProgressBar::new(length)
        .with_style(style)
        .with_message(message.to_owned())
        .with_finish(ProgressFinish::AndClear)
}

/// Creates a spinner, which is like a [`progress_bar`] for work of unknown length.
pub(super) fn spinner(message: &'static str) -> ProgressBar {
    let spinner = ProgressBar::new_spinner()
        .with_message(message)
        .with_finish(ProgressFinish::AndClear);
    spinner.enable_steady_tick(TICK_INTERVAL);
    spinner
}

/// Formats JSON objects as a table. Each column is a field's name, or the path of a nested field
/// such as `counts.dead`.
pub(super) fn table(rows: &[Value], columns: &[&str]) -> String {
    let mut table = Table::new();
    table.load_preset(presets::NOTHING);
    table.set_header(columns.iter().map(|path| column_heading(path)));

    for row in rows {
        let cells = columns.iter().map(|path| plain_text(field_at(row, path)));
        table.add_row(cells);
    }
    for column in table.column_iter_mut() {
        column.set_padding((0, 2));
    }
    table.trim_fmt()
}

fn column_heading(path: &str) -> String {
    let last_name = path.rsplit('.').next().unwrap_or(path);
    last_name.to_uppercase()
}

fn field_at<'a>(object: &'a Value, path: &str) -> &'a Value {
    let mut value = object;
    for name in path.split('.') {
        value = &value[name];
    }
    value
}

fn describe_page(page: &Value, columns: &[&str]) -> String {
    let rows = elements(&page["data"]);
    if rows.is_empty() {
        return "There are none.".to_owned();
    }

    let table = table(rows, columns);
    match page["next"].as_str() {
        Some(cursor) => format!("{table}\nThere are more: add --after {cursor}"),
        None => table,
    }
}

/// Lists the fields of an object that have a value, one on each line.
pub(super) fn describe_record(record: &Value) -> String {
    let Some(fields) = record.as_object() else {
        return String::new();
    };

    let lines: Vec<_> = fields
        .iter()
        .filter(|(_, value)| !value.is_null())
        .map(|(name, value)| format!("{name:<16} {}", plain_text(value)))
        .collect();
    lines.join("\n")
}

/// Returns the elements of a JSON array. Any other value has none.
pub(super) fn elements(array: &Value) -> &[Value] {
    array.as_array().map_or(&[], Vec::as_slice)
}

/// Formats a JSON value on one line. A string has no quotes, and `null` is empty.
pub(super) fn plain_text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.replace('\n', " "),
        other => other.to_string(),
    }
}

/// Formats a number with its noun, as in "1 row" and "2 rows".
pub(super) fn count(number: impl TryInto<u64>, noun: &str) -> String {
    let number = number.try_into().unwrap_or(0);
    let ending = if number == 1 { "" } else { "s" };
    format!("{number} {noun}{ending}")
}

/// Lists a file's problems as a compiler does, so that an editor can jump to each.
pub(super) fn describe_problems(path: &Path, problems: &[Problem]) -> String {
    let mut lines: Vec<_> = problems
        .iter()
        .take(MAX_PROBLEMS)
        .map(|problem| describe_problem(path, problem))
        .collect();
    if problems.len() > MAX_PROBLEMS {
        lines.push("and more; correct these first".to_owned());
    }
    lines.join("\n")
}

/// Formats a problem as `file:line: message`.
pub(super) fn describe_problem(path: &Path, problem: &Problem) -> String {
    let path = path.display();

    // A problem that has a line would print it a second time.
    let message = Problem {
        line: None,
        ..problem.clone()
    };
    match problem.line {
        Some(line) => format!("{path}:{line}: {message}"),
        None => format!("{path}: {message}"),
    }
}

/// Creates the error for a file that was refused because of these problems.
pub(super) fn refused_file(path: &Path, problems: &[Problem]) -> anyhow::Error {
    anyhow!(
        "{} was refused, and nothing was changed\n{}",
        path.display(),
        describe_problems(path, problems)
    )
}
