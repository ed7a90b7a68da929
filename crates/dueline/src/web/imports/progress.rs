//! The page of one import of items, which shows how far it is and can undo it, and the list of the
//! latest ones.

use axum::{extract::Path, response::Response};
use dueline_domain::Id;
use dueline_engine::{
    Context, Result,
    imports::{self, ImportState, ImportView, Importable},
};
use maud::{Markup, html};

use super::preview;
use crate::web::common::{
    form::Form,
    request::PageRequest,
    ui::{Ui, action_button, grouped},
};

pub(in crate::web) async fn show(Path(id): Path<Id>, request: PageRequest) -> Response {
    request.show(move |cx, ui| page(cx, ui, id)).await
}

pub(in crate::web) async fn undo(Path(id): Path<Id>, request: PageRequest) -> Response {
    let work = move |cx: &mut Context, _: &Form| {
        imports::undo(cx, id)?;
        Ok(format!("/imports/{id}"))
    };
    request.act(work, move |cx, ui| page(cx, ui, id)).await
}

fn page(cx: &mut Context, ui: &Ui, id: Id) -> Result<Markup> {
    let import = imports::import(cx, id)?;
    let counts = [
        ("Items created", import.created),
        ("Items updated", import.changed),
        ("Already there", import.unchanged + import.duplicates),
        ("Bad rows left out", import.skipped),
    ];

    let content = html! {
        div.heading {
            h1 { "Import " (id) }
            a.button href="/handling" { "See the items" }
        }
        div #import data-live {
            @if import.undone_at.is_some() {
                p.message { "The import is undone, and its items are cancelled." }
            } @else if import.state == ImportState::Live {
                p.message { "The import is complete." }
            } @else {
                progress value=(import.rows_done()) max=(import.rows) aria-label="Creating items" {}
            }
            (preview::count_tiles(counts))
            (preview::problems(&import.errors))
            (preview::notes(&import.notes))
            @if import.can_be_undone && ui.is(Importable::Items.roles()) { (undo_form(ui, &import)) }
        }
    };
    Ok(ui.page("Import", content))
}

fn undo_form(ui: &Ui, import: &ImportView) -> Markup {
    let question = format!(
        "Cancel all the items that this import created ({})?",
        grouped(import.created)
    );
    ui.post(
        "buttons",
        action_button("undo", "Undo the import", Some(&question)),
    )
}

pub(super) fn latest_imports(cx: &mut Context, ui: &Ui) -> Result<Markup> {
    let latest = imports::latest(cx)?;
    Ok(html! {
        @if !latest.is_empty() {
            section.card.aside {
                h2 { "The latest imports of items" }
                @for import in &latest {
                    p {
                        a href={ "/imports/" (import.id) } { "Import " (import.id) } ", "
                        (ui.relative(import.created_at)) ", by " (ui.person_or_dueline(import.by.as_ref())) ": "
                        (grouped(import.created)) " created and " (grouped(import.changed)) " updated"
                        @if import.undone_at.is_some() { ", and then undone" }
                        "."
                    }
                }
            }
        }
    })
}
