//! Shows what importing a table would do, or has done.

use dueline_domain::{Problem, office::Collection};
use dueline_engine::imports::{ImportOptions, Importable, Imported};
use jiff::civil::{Date, Time};
use maud::{Markup, html};
use serde_json::Value;

use super::reading::field_label;
use crate::web::{
    common::{
        ui::{Ui, figures, grouped, sentence},
        wording::path_in_words,
    },
    settings::summary,
};

const PROBLEMS_SHOWN: usize = 100;

/// Renders what importing a table would do.
pub(super) fn of(ui: &Ui, what: Importable, outcome: &Imported, options: &ImportOptions) -> Markup {
    let has_references = outcome
        .columns
        .iter()
        .any(|column| column.field.as_deref() == Some("reference"));
    let text = match outcome.added + outcome.changed {
        1 => "Import 1 row".to_owned(),
        rows => format!("Import {} rows", grouped(rows)),
    };

    html! {
        @if what == Importable::Items && has_references {
            div.card {
                (ui.field("match_on", "Update the items that have these references, instead of adding them again")
                    .checkbox(options.match_on.is_some()))
            }
        }
        (counts(outcome))
        (problems(&outcome.errors))
        (notes(&outcome.notes))
        @if !outcome.sample.is_empty() { (sample_table(ui, outcome)) }
        (import_button(ui, outcome, &text))
    }
}

/// Renders what importing a table has done.
pub(super) fn done(outcome: &Imported) -> Markup {
    html! {
        p.message {
            @if outcome.release.is_some() {
                "Nothing has changed yet. Another admin must sign it."
            } @else {
                "The file is imported."
            }
        }
        (counts(outcome))
        (problems(&outcome.errors))
    }
}

fn sample_table(ui: &Ui, outcome: &Imported) -> Markup {
    let fields: Vec<_> = outcome
        .columns
        .iter()
        .filter_map(|column| column.field.as_deref())
        .collect();

    html! {
        div.scrolls tabindex="0" role="region" aria-label="The first rows" {
            table {
                thead { tr { @for field in &fields { th { (field_label(ui, field)) } } } }
                tbody {
                    @for row in &outcome.sample {
                        tr { @for field in &fields { td { bdi { (sample_cell(ui, row, field)) } } } }
                    }
                }
            }
        }
    }
}

/// Returns a value as the pages show it: a record by its name, and a time in the office's zone.
fn sample_cell(ui: &Ui, row: &Value, field: &str) -> Markup {
    let value = value_at(row, field);
    let text = value.as_str().unwrap_or_default();
    let collection = match field {
        "action" => Collection::Actions,
        "team" => Collection::Teams,
        "customer" => Collection::Customers,
        "sla" => Collection::Slas,
        "assignee" | "user" | "substitute" => Collection::Users,
        "due_at" if let Some(day) = day_that_ends_at(ui, text) => {
            return html! { "The end of " (day.strftime("%a %-d %b %Y")) };
        }
        "received_at" | "due_at" if let Ok(at) = text.parse() => return ui.exact(at),
        _ => return html! { (summary(value)) },
    };
    html! { (ui.office.name_of(collection, text)) }
}

/// Returns the day that ends at an instant, if that is a midnight. A file gives it as a date alone.
fn day_that_ends_at(ui: &Ui, instant: &str) -> Option<Date> {
    let local = ui.zone.local(instant.parse().ok()?);
    let day_before = local.date().yesterday().ok()?;
    (local.time() == Time::midnight()).then_some(day_before)
}

/// Returns the value at a dotted path such as `contract.id`, or `null` if there is none.
fn value_at<'a>(row: &'a Value, path: &str) -> &'a Value {
    let mut value = row;
    for name in path.split('.') {
        value = &value[name];
    }
    value
}

/// Renders the button to import. While there are bad rows, it works only if they are left out.
pub(super) fn import_button(ui: &Ui, outcome: &Imported, text: &str) -> Markup {
    let good_rows = outcome.rows - outcome.skipped;
    let has_bad_rows = outcome.skipped > 0;
    let skips_bad_rows = ui.form.text("skip_bad_rows").is_some();
    let is_disabled = good_rows == 0 || (has_bad_rows && !skips_bad_rows);

    html! {
        div.buttons {
            button.primary name="do" value="import" disabled[is_disabled] { (text) }
            @if has_bad_rows {
                (ui.field("skip_bad_rows", "Leave the bad rows out").checkbox(skips_bad_rows))
            }
        }
    }
}

fn counts(outcome: &Imported) -> Markup {
    count_tiles([
        ("New", outcome.added),
        ("Changed", outcome.changed),
        ("Already there", outcome.unchanged),
        ("Bad rows", outcome.skipped),
    ])
}

pub(super) fn count_tiles(counts: [(&str, impl ToString); 4]) -> Markup {
    figures(counts.map(|(label, count)| (label, html! { (grouped(count)) })))
}

/// Renders a table of the first problems of a file, or nothing if it has none.
pub(super) fn problems(problems: &[Problem]) -> Markup {
    if problems.is_empty() {
        return html! {};
    }
    html! {
        table {
            thead { tr { th.number { "Line" } th { "Field" } th { "What is wrong" } } }
            tbody {
                @for problem in problems.iter().take(PROBLEMS_SHOWN) {
                    tr {
                        td.number { (problem.line.unwrap_or(1)) }
                        td { bdi { (path_in_words(&problem.field)) } }
                        td.title.danger { (sentence(&without_flags(&problem.message))) }
                    }
                }
            }
        }
        @if problems.len() > PROBLEMS_SHOWN { p.muted { "There are more. Correct these first." } }
    }
}

/// Renders what is no error but may not be expected, or nothing if there is no such thing.
pub(super) fn notes(notes: &[Problem]) -> Markup {
    html! {
        @if !notes.is_empty() {
            section.card #notes {
                h2 { "Good to know" }
                @for note in notes {
                    p dir="auto" {
                        @if let Some(line) = note.line { "Line " (line) ". " }
                        @if !note.field.is_empty() { (path_in_words(&note.field)) ": " }
                        (sentence(&without_flags(&note.message)))
                    }
                }
            }
        }
    }
}

/// Replaces advice to use a flag of the command line, since the page has controls for those.
fn without_flags(message: &str) -> String {
    match message.rsplit_once("; ") {
        Some((cause, advice)) if advice.contains(" --") => {
            format!("{cause}; choose that in the preview")
        }
        _ => message.to_owned(),
    }
}
