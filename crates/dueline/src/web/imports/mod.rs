//! Importing a file. The browser keeps it and sends it with each preview, so the server keeps nothing in between.

mod holidays;
mod preview;

use std::fs::File;

use axum::{
    extract::{FromRequest, Multipart, Path, Request, State, multipart::MultipartError},
    response::{IntoResponse, Redirect, Response},
};
use dueline_domain::{Id, Refusal, office::Role};
use dueline_engine::{
    Context, Engine, Result,
    imports::{self, ImportOptions, ImportState, Importable},
};
use futures_util::TryStreamExt;
use maud::{Markup, html};

use crate::web::common::{
    form::{
        Form,
        body::{FORM_VALUES, FormMeter, form_too_large},
    },
    request::PageRequest,
    ui::{Ui, figures, grouped},
};

const KINDS: [(&str, &str, Importable); 6] = [
    ("items", "Items", Importable::Items),
    ("users", "Users", Importable::Users),
    ("absences", "Absences", Importable::Absences),
    ("customers", "Customers", Importable::Customers),
    ("rates", "Exchange rates", Importable::Rates),
    ("holidays", "Holidays, from an .ics file", Importable::Rates),
];

pub(super) async fn show(visit: PageRequest) -> Response {
    visit.show(|cx, ui| page(cx, ui, html! {})).await
}

pub(super) async fn act(State(engine): State<Engine>, request: Request) -> Response {
    let (visit, file) = match receive(request, &engine).await {
        Ok(received) => received,
        Err(response) => return *response,
    };
    let outcome = async {
        let file = file.ok_or_else(|| Refusal::invalid("file", "choose a file"))?;
        match visit.sent.form.text("what") {
            Some("holidays") => holidays::act(&visit, file).await,
            _ => table(&visit, file).await,
        }
    };
    match outcome.await {
        Ok(response) => response,
        Err(error) => {
            visit
                .follow(Err(error), |cx, ui| page(cx, ui, html! {}))
                .await
        }
    }
}

/// The form's token comes before its file, and nothing is kept of a stranger's.
async fn receive(
    request: Request,
    engine: &Engine,
) -> Result<(PageRequest, Option<File>), Box<Response>> {
    let (head, body) = request.into_parts();
    let meter = FormMeter::default();
    let mut parts =
        Multipart::from_request(Request::from_parts(head.clone(), meter.watch(body)), &())
            .await
            .map_err(IntoResponse::into_response)?;
    let refuse = |error: MultipartError| {
        if meter.is_over_limit() {
            form_too_large()
        } else {
            error.into_response()
        }
    };

    let mut form = Form::default();
    let mut file = None;
    let mut fields = 0;
    while let Some(part) = parts.next_field().await.map_err(refuse)? {
        fields += 1;
        if fields > FORM_VALUES {
            return Err(form_too_large().into());
        }
        if part.file_name().is_some_and(|name| !name.is_empty()) {
            let visit = PageRequest::new(&head, form.clone(), engine)?;
            engine
                .read(&visit.caller, |cx| {
                    Ok(cx.require(&[Role::Lead, Role::Service])?)
                })
                .await
                .map_err(|error| visit.fail(error))?;
            let chunks = part.inspect_ok(|chunk| meter.discount(chunk.len()));
            file = Some(
                crate::upload::spool(0, chunks)
                    .await
                    .map_err(|error| visit.fail(error))?,
            );
            continue;
        }
        let name = part.name().unwrap_or_default().to_owned();
        let text = part.bytes().await.map_err(refuse)?;
        form.push(name, String::from_utf8_lossy(&text).into_owned());
    }
    Ok((PageRequest::new(&head, form, engine)?, file))
}

async fn table(visit: &PageRequest, file: File) -> Result<Response> {
    let (
        PageRequest {
            engine,
            caller,
            sent,
        },
        wanted,
    ) = (
        visit,
        [
            "skip_bad_rows",
            "column",
            "dates",
            "decimal",
            "encoding",
            "sheet",
        ],
    );
    let (what, options): (Importable, ImportOptions) = (
        sent.form.require("what")?,
        sent.form
            .with(
                "skip_bad_rows",
                Some(sent.form.text("skip_bad_rows").is_some()),
            )
            .decode(|name| wanted.contains(&name))?,
    );
    let imports = sent.form.text("do") == Some("import");
    let outcome = match what {
        _ if !imports => engine.preview_import(caller, what, file, options).await?,
        Importable::Items => {
            let import = engine.import_items(caller, file, options).await?;
            let query = Form::default().with("notice", import.repeated.then_some("repeated"));
            return Ok(Redirect::to(&query.at(&format!("/imports/{}", import.id))).into_response());
        }
        _ => engine.import(caller, what, file, options).await?,
    };
    Ok(visit
        .show(move |cx, ui| {
            page(
                cx,
                ui,
                if imports {
                    preview::done(&outcome)
                } else {
                    preview::of(ui, what, &outcome)
                },
            )
        })
        .await)
}

fn page(cx: &mut Context, ui: &Ui, outcome: Markup) -> Result<Markup> {
    cx.require(&[Role::Lead, Role::Service])?;
    let kinds = KINDS
        .iter()
        .filter(|(.., like)| ui.is(like.roles()))
        .map(|(value, name, _)| (value, name));
    let content = html! {
        div.heading { (crate::web::common::filters::heading_in_entity(ui, "Import")) }
        form method="post" action=(ui.here()) enctype="multipart/form-data" data-upload {
            (ui.token())
            div.card {
                div.fields {
                    (ui.field("what", "What the file holds").select(None, kinds))
                    (ui.field("file", "File: CSV, xlsx or ics").kind("file").required().input())
                    button.primary name="do" value="preview" { "Preview" }
                }
                p.muted.aside { "A table needs a row of headers. You see how it is understood before anything changes." }
                progress hidden aria-label="Sending and checking" {}
            }
            div #outcome aria-live="polite" { (outcome) }
        }
    };
    Ok(ui.page("Import", content))
}

pub(super) async fn progress(Path(id): Path<Id>, visit: PageRequest) -> Response {
    let page = move |cx: &mut Context, ui: &Ui| {
        let import = imports::import(cx, id)?;
        let counts = [
            ("Rows", import.rows),
            ("Items created", import.created),
            ("Already there", import.duplicates),
            ("Bad rows left out", import.skipped),
        ];
        let content = html! {
            div.heading { h1 { "Import " (id) } a.button href="/handling" { "See the items" } }
            div #import data-live {
                @if import.state == ImportState::Live { p.message { "The import is complete." } }
                @else {
                    progress value=(import.created + import.duplicates + import.skipped) max=(import.rows)
                        aria-label="Creating items" {}
                }
                (figures(counts.map(|(label, count)| (label, html! { (grouped(count)) }))))
                (preview::problems(&import.errors))
            }
        };
        Ok(ui.page("Import", content))
    };
    visit.show(page).await
}
