//! The pages that import a file, and that show an import's progress.
//!
//! The browser keeps the file and sends it again with each preview, and once more to import it. So
//! the server keeps nothing in between.

mod holidays;
mod preview;
pub(super) mod progress;
mod reading;
mod table;
pub(super) mod tracker;

use std::fs::File;

use axum::{
    extract::{Request, State},
    response::Response,
};
use dueline_domain::{Refusal, office::Role};
use dueline_engine::{
    Context, Engine, Result,
    imports::{self, Importable},
};
use maud::{Markup, html};

use crate::{
    upload::SizeLimit,
    web::common::{
        filters::heading_in_entity,
        form::{
            Form,
            files::{self, Upload},
        },
        request::{PageRequest, Render},
        ui::Ui,
    },
};

/// The roles that may open the page and upload a file. What they may import depends on the file.
const IMPORTERS: &[Role] = &[Role::Lead, Role::Service];

/// The value of the field `what` for a calendar file. Any other value names an [`Importable`].
const HOLIDAYS: &str = "holidays";

/// The choices of what a table holds: the value of the field `what`, its name, and what it means.
const TABLES: [(&str, &str, Importable); 5] = [
    ("items", "Items", Importable::Items),
    ("users", "Users", Importable::Users),
    ("absences", "Absences", Importable::Absences),
    ("customers", "Customers", Importable::Customers),
    ("rates", "Exchange rates", Importable::Rates),
];

pub(super) async fn show(request: PageRequest) -> Response {
    request.show(blank_page).await
}

/// Previews or imports the form's file.
pub(super) async fn act(State(engine): State<Engine>, request: Request) -> Response {
    let act_on_file = async |request: &PageRequest, file| {
        if request.sent.form.text("what") == Some(HOLIDAYS) {
            holidays::act(request, file).await
        } else {
            table::act(request, file).await
        }
    };
    receive(request, &engine, act_on_file, blank_page).await
}

/// Receives a form, and passes its file to `act`. A refusal is shown on `blank_page`.
async fn receive(
    request: Request,
    engine: &Engine,
    act: impl AsyncFnOnce(&PageRequest, File) -> Result<Response>,
    blank_page: impl Render,
) -> Response {
    let check_rights = |cx: &mut Context| Ok(cx.require(IMPORTERS)?);
    let received = files::receive(request, engine, SizeLimit::ANY_FILE, check_rights).await;
    let Upload { request, mut files } = match received {
        Ok(upload) => upload,
        Err(response) => return *response,
    };

    let outcome = match files.pop() {
        Some(file) => act(&request, file.bytes).await,
        None => Err(Refusal::invalid("file", "choose a file").into()),
    };
    match outcome {
        Ok(response) => response,
        Err(error) => {
            request
                .redirect_or_show_refusal(Err(error), blank_page)
                .await
        }
    }
}

/// Returns whether the button to import was pressed. Any other request asks for a preview.
fn wants_import(form: &Form) -> bool {
    form.text("do") == Some("import")
}

/// Returns whether a form lacks the controls of a preview, because its file has just been chosen.
fn is_first_preview(form: &Form) -> bool {
    form.raw("column").is_none()
}

fn blank_page(cx: &mut Context, ui: &Ui) -> Result<Markup> {
    page(cx, ui, html! {})
}

/// Renders the page, with the preview or the result as its `outcome`.
fn page(cx: &mut Context, ui: &Ui, outcome: Markup) -> Result<Markup> {
    cx.require(IMPORTERS)?;
    let is_new_office = ui.is(&[Role::Admin]) && imports::is_new_office(cx)?;
    let fields = html! {
        (ui.field("what", "What the file holds").select(None, choices_of_content(ui)))
        (ui.field("file", "File: CSV, a workbook or ics").input_type("file").required().input())
    };

    let content = html! {
        div.heading { (heading_in_entity(ui, "Import")) }
        @if is_new_office {
            p.message {
                "Your office has no people yet. "
                a href=(tracker::PATH) { "Set it up from your team's spreadsheet" }
            }
        }
        (upload_form(ui, fields, outcome))
        (progress::latest_imports(cx, ui)?)
    };
    Ok(ui.page("Import", content))
}

/// Renders the form that sends a file. `outcome` is inside it, so that the choices made in a preview
/// are sent with the file.
fn upload_form(ui: &Ui, fields: Markup, outcome: Markup) -> Markup {
    html! {
        form method="post" action=(ui.here()) enctype="multipart/form-data" data-upload {
            (ui.token())
            div.card {
                div.fields {
                    (fields)
                    button.primary name="do" value="preview" { "Preview" }
                }
                p.muted.aside {
                    "A table needs a row of headers. "
                    "You see how it is understood before anything changes."
                }
                (reading::file_controls(ui))
                progress hidden aria-label="Sending and checking" {}
            }
            div #outcome aria-live="polite" { (outcome) }
        }
    }
}

/// Returns what this user may import, as the values and names of the field `what`.
fn choices_of_content(ui: &Ui) -> Vec<(&'static str, &'static str)> {
    let mut choices = Vec::new();
    for (value, name, importable) in TABLES {
        if ui.is(importable.roles()) {
            choices.push((value, name));
        }
    }
    // Holidays are settings, and so take the same roles as exchange rates.
    if ui.is(Importable::Rates.roles()) {
        choices.push((HOLIDAYS, "Holidays, from an .ics file"));
    }
    choices
}
