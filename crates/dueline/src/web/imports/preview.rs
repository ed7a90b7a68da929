//! Shows how a table was understood, with the controls that change that, and what its import did.

use dueline_domain::Problem;
use dueline_engine::imports::{Column, Importable, Imported};
use maud::{Markup, html};
use serde_json::Value;

use crate::web::{
    common::ui::{Ui, figures, grouped, sentence},
    settings::summary,
};

const PROBLEMS_SHOWN: usize = 100;

/// Renders what importing a table would do.
pub(super) fn of(ui: &Ui, what: Importable, outcome: &Imported) -> Markup {
    html! {
        (reading_controls(ui, what, outcome))
        (counts(outcome))
        (problems(&outcome.errors))
        @if !outcome.sample.is_empty() { (sample_table(outcome)) }
        (import_button(ui, outcome))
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

/// Renders the choices of what each column holds, and of how dates and numbers are written.
fn reading_controls(ui: &Ui, what: Importable, outcome: &Imported) -> Markup {
    let automatic = Some("As the file shows");
    let date_orders = [("day-first", "3 April"), ("month-first", "March 4")];
    let decimal_signs = [("point", "Over a thousand"), ("comma", "A little over one")];

    html! {
        section.card {
            h2 { "What each column holds" }
            div.grid {
                @for column in &outcome.columns {
                    @if !column.name.is_empty() { (column_control(ui, what, column)) }
                }
            }
            div.grid.aside {
                (ui.field("dates", "03/04/2027 is").select(automatic, date_orders))
                (ui.field("decimal", "1,234 is").select(automatic, decimal_signs))
                @if let Some(sheet) = &outcome.sheet {
                    (ui.field("sheet", "Sheet").or(Some(sheet)).input())
                }
            }
        }
    }
}

/// Renders the choice of one column's field. All these controls are named `column`, and send
/// `header=field`, or `header=` to leave the column out.
fn column_control(ui: &Ui, what: Importable, column: &Column) -> Markup {
    let value_for = |field: &str| format!("{}={field}", column.name);
    let left_out = value_for("");

    let was_left_out = ui.form.all("column").any(|value| value == left_out);
    let chosen = match &column.field {
        Some(field) => Some(value_for(field)),
        None if was_left_out => Some(left_out.clone()),
        None => None,
    };

    let mut options = Vec::new();
    for field in what.field_names() {
        options.push((value_for(field), field));
    }
    if what == Importable::Items {
        for key in ui.office.all_fields().into_keys() {
            let name = ui.office.field_name(None, key);
            options.push((value_for(&format!("fields.{key}")), name));
        }
    }
    options.push((left_out, "Leave it out"));

    ui.filter("column", &column.name)
        .or(chosen)
        .select(Some("Choose…"), options)
}

fn sample_table(outcome: &Imported) -> Markup {
    let fields: Vec<_> = outcome
        .columns
        .iter()
        .filter_map(|column| column.field.as_deref())
        .collect();

    html! {
        div.scrolls tabindex="0" role="region" aria-label="The first rows" {
            table {
                thead { tr { @for field in &fields { th { (field) } } } }
                tbody {
                    @for row in &outcome.sample {
                        tr {
                            @for field in &fields { td { bdi { (summary(value_at(row, field))) } } }
                        }
                    }
                }
            }
        }
    }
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
fn import_button(ui: &Ui, outcome: &Imported) -> Markup {
    let good_rows = outcome.rows - outcome.skipped;
    let has_bad_rows = outcome.skipped > 0;
    let skips_bad_rows = ui.form.text("skip_bad_rows").is_some();
    let is_disabled = good_rows == 0 || (has_bad_rows && !skips_bad_rows);

    html! {
        div.buttons {
            button.primary name="do" value="import" disabled[is_disabled] {
                "Import " (grouped(good_rows))
                @if good_rows == 1 { " row" } @else { " rows" }
            }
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
        ("Unchanged", outcome.unchanged),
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
                        td { bdi { (problem.field) } }
                        td.title.danger { (sentence(&without_flags(&problem.message))) }
                    }
                }
            }
        }
        @if problems.len() > PROBLEMS_SHOWN { p.muted { "There are more. Correct these first." } }
    }
}

/// Replaces advice to use a flag of the command line, since the page has controls for those.
fn without_flags(message: &str) -> String {
    match message.split_once("; ") {
        Some((cause, advice)) if advice.contains("--") => format!("{cause}; choose above"),
        _ => message.to_owned(),
    }
}
