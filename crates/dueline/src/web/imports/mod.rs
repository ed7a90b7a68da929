//! The page that imports a file, and the page that shows an import's progress.
//!
//! The browser keeps the file and sends it again with each preview, and once more to import it. So
//! the server keeps nothing in between.

mod holidays;
mod preview;

use std::fs::File;

use axum::{
    extract::{Path, Request, State},
    response::{IntoResponse, Redirect, Response},
};
use dueline_domain::{Id, Refusal, office::Role};
use dueline_engine::{
    Context, Engine, Result,
    imports::{self, ImportOptions, ImportState, Importable},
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
        request::PageRequest,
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

/// The fields of the form that are [`ImportOptions`].
const OPTION_FIELDS: [&str; 6] = [
    "skip_bad_rows",
    "column",
    "dates",
    "decimal",
    "encoding",
    "sheet",
];

pub(super) async fn show(request: PageRequest) -> Response {
    request.show(blank_page).await
}

/// Previews or imports the form's file.
pub(super) async fn act(State(engine): State<Engine>, request: Request) -> Response {
    let check_rights = |cx: &mut Context| Ok(cx.require(IMPORTERS)?);
    let received = files::receive(request, &engine, SizeLimit::ANY_FILE, check_rights).await;
    let Upload { request, mut files } = match received {
        Ok(upload) => upload,
        Err(response) => return *response,
    };
    let file = files.pop().map(|file| file.bytes);

    let is_calendar = request.sent.form.text("what") == Some(HOLIDAYS);
    let outcome = match file {
        None => Err(Refusal::invalid("file", "choose a file").into()),
        Some(file) if is_calendar => holidays::act(&request, file).await,
        Some(file) => act_on_table(&request, file).await,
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

pub(super) async fn progress(Path(id): Path<Id>, request: PageRequest) -> Response {
    request.show(move |cx, ui| progress_page(cx, ui, id)).await
}

/// Returns whether the button to import was pressed. Any other request asks for a preview.
fn wants_import(form: &Form) -> bool {
    form.text("do") == Some("import")
}

async fn act_on_table(request: &PageRequest, file: File) -> Result<Response> {
    let PageRequest {
        engine,
        caller,
        sent,
    } = request;
    let what: Importable = sent.form.require("what")?;
    let options = read_options(&sent.form)?;

    if !wants_import(&sent.form) {
        let outcome = engine.preview_import(caller, what, file, options).await?;
        let render = move |cx: &mut Context, ui: &Ui| page(cx, ui, preview::of(ui, what, &outcome));
        return Ok(request.show(render).await);
    }

    // Items are created in the background, so their import has a page that shows its progress.
    if matches!(what, Importable::Items) {
        let import = engine.import_items(caller, file, options).await?;
        let query = Form::default().with("notice", import.repeated.then_some("repeated"));
        let address = query.at(&format!("/imports/{}", import.id));
        return Ok(Redirect::to(&address).into_response());
    }

    let outcome = engine.import(caller, what, file, options).await?;
    let render = move |cx: &mut Context, ui: &Ui| page(cx, ui, preview::done(&outcome));
    Ok(request.show(render).await)
}

fn read_options(form: &Form) -> Result<ImportOptions, Refusal> {
    // A checkbox sends "on" or nothing, where the options want "true" or "false".
    let skips_bad_rows = form.text("skip_bad_rows").is_some();
    let form = form.with("skip_bad_rows", Some(skips_bad_rows));
    form.decode(|name| OPTION_FIELDS.contains(&name))
}

fn blank_page(cx: &mut Context, ui: &Ui) -> Result<Markup> {
    page(cx, ui, html! {})
}

/// Renders the form. `outcome` is the preview or the result. It is inside the form, so that the
/// choices made in a preview are sent with the file.
fn page(cx: &mut Context, ui: &Ui, outcome: Markup) -> Result<Markup> {
    cx.require(IMPORTERS)?;
    let content = html! {
        div.heading { (heading_in_entity(ui, "Import")) }
        form method="post" action=(ui.here()) enctype="multipart/form-data" data-upload {
            (ui.token())
            div.card {
                div.fields {
                    (ui.field("what", "What the file holds").select(None, choices_of_content(ui)))
                    (ui.field("file", "File: CSV, xlsx or ics").input_type("file").required().input())
                    button.primary name="do" value="preview" { "Preview" }
                }
                p.muted.aside {
                    "A table needs a row of headers. "
                    "You see how it is understood before anything changes."
                }
                progress hidden aria-label="Sending and checking" {}
            }
            div #outcome aria-live="polite" { (outcome) }
        }
    };
    Ok(ui.page("Import", content))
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

fn progress_page(cx: &mut Context, ui: &Ui, id: Id) -> Result<Markup> {
    let import = imports::import(cx, id)?;
    let rows_done = import.created + import.duplicates + import.skipped;
    let is_complete = import.state == ImportState::Live;
    let counts = [
        ("Rows", import.rows),
        ("Items created", import.created),
        ("Already there", import.duplicates),
        ("Bad rows left out", import.skipped),
    ];

    let content = html! {
        div.heading {
            h1 { "Import " (id) }
            a.button href="/handling" { "See the items" }
        }
        div #import data-live {
            @if is_complete {
                p.message { "The import is complete." }
            } @else {
                progress value=(rows_done) max=(import.rows) aria-label="Creating items" {}
            }
            (preview::count_tiles(counts))
            (preview::problems(&import.errors))
        }
    };
    Ok(ui.page("Import", content))
}
