//! The controls that say how a table is read, and the options that they send.

use dueline_domain::Refusal;
use dueline_engine::imports::{Column, ImportOptions, Importable, Imported, KEEP, MatchOn};
use dueline_table::{DateOrder, DecimalSign};
use maud::{Markup, html};

use crate::web::common::{
    form::{Form, kept_field},
    ui::Ui,
    wording::path_in_words,
};

/// The fields of the form that are [`ImportOptions`], apart from its checkboxes.
const OPTION_FIELDS: [&str; 6] = ["column", "value", "dates", "decimal", "encoding", "sheet"];

/// The encodings that spreadsheets save in, each with the languages that it is for.
const ENCODINGS: [(&str, &str); 13] = [
    ("utf-8", "Unicode (UTF-8)"),
    ("utf-16le", "Unicode (UTF-16)"),
    ("windows-1252", "Western European"),
    ("windows-1250", "Central European"),
    ("windows-1257", "Baltic"),
    ("windows-1251", "Cyrillic"),
    ("windows-1253", "Greek"),
    ("windows-1254", "Turkish"),
    ("windows-1255", "Hebrew"),
    ("windows-1256", "Arabic"),
    ("shift_jis", "Japanese"),
    ("gbk", "Simplified Chinese"),
    ("euc-kr", "Korean"),
];

pub(super) fn options(form: &Form) -> Result<ImportOptions, Refusal> {
    let is_ticked = |name| form.text(name).is_some();
    Ok(ImportOptions {
        skip_bad_rows: is_ticked("skip_bad_rows"),
        skip_finished: is_ticked("skip_finished"),
        match_on: is_ticked("match_on").then_some(MatchOn::Reference),
        ..form.decode(|name| OPTION_FIELDS.contains(&name))?
    })
}

/// Renders the choices of the sheet and the encoding. They are needed even when no table is found,
/// so they are not part of the preview.
pub(super) fn file_controls(ui: &Ui) -> Markup {
    html! {
        div.fields.aside {
            (ui.field("sheet", "Sheet").placeholder(Some("The first")).input())
            (ui.field("encoding", "Encoding").select(Some("As the file shows"), ENCODINGS))
        }
    }
}

/// Renders the choices of what each column holds, and of how dates and numbers are written.
pub(super) fn controls(
    ui: &Ui,
    what: Importable,
    outcome: &Imported,
    options: &ImportOptions,
) -> Markup {
    let automatic = Some("As the file shows");
    let date_orders = [("day-first", "3 April"), ("month-first", "March 4")];
    let decimal_signs = [("point", "Over a thousand"), ("comma", "A little over one")];
    let dates = options.dates.map(|order| match order {
        DateOrder::DayFirst => "day-first",
        DateOrder::MonthFirst => "month-first",
    });
    let decimal = options.decimal.map(|sign| match sign {
        DecimalSign::Point => "point",
        DecimalSign::Comma => "comma",
    });

    html! {
        section.card {
            h2 { "What each column holds" }
            @if let Some(sheet) = &outcome.sheet {
                p.muted {
                    "This is the sheet " bdi { (sheet) } ". To read another, type its name above: "
                    bdi { (outcome.sheets.join(", ")) } "."
                }
            }
            div.grid {
                @for column in &outcome.columns {
                    @if !column.name.is_empty() { (column_control(ui, what, column)) }
                }
            }
            div.grid.aside {
                (ui.field("dates", "03/04/2027 is").or(dates).select(automatic, date_orders))
                (ui.field("decimal", "1,234 is").or(decimal).select(automatic, decimal_signs))
            }
            @if outcome.finished > 0 || options.skip_finished {
                (ui.field("skip_finished", "Leave out the rows that are marked as finished")
                    .checkbox(options.skip_finished))
            }
            @for value in &options.value { (kept_field("value", value)) }
        }
    }
}

/// Renders the choice of one column's field. All these controls are named `column`, and send
/// `header=field`, or `header=` to leave the column out.
fn column_control(ui: &Ui, what: Importable, column: &Column) -> Markup {
    let value_for = |field: &str| format!("{}={field}", column.name);
    let chosen = match &column.field {
        Some(field) => Some(value_for(field)),
        None if column.kept => Some(value_for(KEEP)),
        None if column.left_out => Some(value_for("")),
        None => None,
    };

    let mut options = Vec::new();
    for field in what.field_names() {
        options.push((value_for(field), field_label(ui, field)));
    }
    if what == Importable::Items {
        for key in ui.office.all_fields().into_keys() {
            let field = format!("fields.{key}");
            options.push((value_for(&field), field_label(ui, &field)));
        }
        options.push((value_for(KEEP), "Keep it with the item".to_owned()));
    }
    options.push((value_for(""), "Leave it out".to_owned()));

    ui.filter("column", &column.name)
        .or(chosen)
        .select(Some("Choose…"), options)
}

pub(super) fn field_label(ui: &Ui, field: &str) -> String {
    match field.strip_prefix("fields.") {
        Some(key) => ui.office.field_name(None, key).to_owned(),
        None => path_in_words(field),
    }
}
