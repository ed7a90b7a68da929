//! How a table was understood, with the controls that change it.

use dueline_domain::Problem;
use dueline_engine::imports::{Importable, Imported};
use maud::{Markup, html};
use serde_json::Value;

use crate::web::{
    common::ui::{Ui, figures, grouped, sentence},
    settings::summary,
};

const PROBLEMS: usize = 100;

pub(super) fn of(ui: &Ui, what: Importable, outcome: &Imported) -> Markup {
    let fields: Vec<_> = outcome
        .columns
        .iter()
        .filter_map(|column| column.field.as_deref())
        .collect();
    let choice = |name: &str, field: Option<&str>| {
        let (left_out, named) = (format!("{name}="), |field: &str| format!("{name}={field}"));
        let chosen = field.map(named).or(ui
            .form
            .all("column")
            .any(|pair| pair == left_out)
            .then(|| left_out.clone()));
        let options = what
            .field_names()
            .map(|field| (named(field), field))
            .chain([(left_out.clone(), "Leave it out")]);
        ui.filter("column", name)
            .or(chosen)
            .select(Some("Choose…"), options)
    };
    let cell = |row, field: &str| {
        summary(
            field
                .split('.')
                .fold(row, |value: &Value, name| &value[name]),
        )
    };
    let (good, skips) = (
        outcome.rows - outcome.skipped,
        ui.form.text("skip_bad_rows").is_some(),
    );
    html! {
        section.card {
            h2 { "What each column holds" }
            div.grid {
                @for column in outcome.columns.iter().filter(|column| !column.name.is_empty()) {
                    (choice(&column.name, column.field.as_deref()))
                }
            }
            div.grid.aside {
                (ui.field("dates", "03/04/2027 is")
                    .select(Some("As the file shows"), [("day-first", "3 April"), ("month-first", "March 4")]))
                (ui.field("decimal", "1,234 is")
                    .select(Some("As the file shows"), [("point", "Over a thousand"), ("comma", "A little over one")]))
                @if outcome.sheet.is_some() { (ui.field("sheet", "Sheet").or(outcome.sheet.as_ref()).input()) }
            }
        }
        (counts(outcome))
        (problems(&outcome.errors))
        @if !outcome.sample.is_empty() {
            div.scrolls tabindex="0" role="region" aria-label="The first rows" {
                table {
                    thead { tr { @for field in &fields { th { (field) } } } }
                    tbody {
                        @for row in &outcome.sample { tr { @for field in &fields { td { bdi { (cell(row, field)) } } } } }
                    }
                }
            }
        }
        div.buttons {
            button.primary name="do" value="import" disabled[good == 0 || (outcome.skipped > 0 && !skips)] {
                "Import " (grouped(good)) @if good == 1 { " row" } @else { " rows" }
            }
            @if outcome.skipped > 0 { (ui.field("skip_bad_rows", "Leave the bad rows out").checkbox(skips)) }
        }
    }
}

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

fn counts(outcome: &Imported) -> Markup {
    let counts = [
        ("New", outcome.added),
        ("Changed", outcome.changed),
        ("Unchanged", outcome.unchanged),
        ("Bad rows", outcome.skipped),
    ];
    figures(counts.map(|(label, count)| (label, html! { (grouped(count)) })))
}

pub(super) fn problems(problems: &[Problem]) -> Markup {
    // The controls above stand for the flags of the command line.
    let words = |message: &str| match message.split_once("; ") {
        Some((cause, advice)) if advice.contains("--") => format!("{cause}; choose above"),
        _ => message.to_owned(),
    };
    html! {
        @if !problems.is_empty() {
            table {
                thead { tr { th.number { "Line" } th { "Field" } th { "What is wrong" } } }
                tbody {
                    @for problem in problems.iter().take(PROBLEMS) {
                        tr {
                            td.number { (problem.line.unwrap_or(1)) }
                            td { bdi { (problem.field) } }
                            td.title.danger { (sentence(&words(&problem.message))) }
                        }
                    }
                }
            }
            @if problems.len() > PROBLEMS { p.muted { "There are more. Correct these first." } }
        }
    }
}
