//! The pages of the settings: a list for each collection, and a form for each record.
//!
//! No form is written by hand. [`shape`] reads a record's fields from its schema, [`controls`]
//! renders a control for each field, and [`reader`] turns the posted controls back into a record,
//! as JSON. [`actions`] hands that to the engine, which checks it as it does one from the API.

pub(super) mod access;
mod actions;
mod amounts;
mod choices;
mod conflict;
mod controls;
mod diagram;
mod draft;
mod help;
mod list;
mod preview;
mod proposal;
mod reader;
mod record;
mod secret;
mod shape;
mod suspension;
mod user_impact;
mod versions;
mod words;

use axum::{extract::Path, response::Response};
use dueline_domain::{
    Key, Refusal,
    office::{Address, Collection, Role, Warning},
    worklist::link::escaped,
};
use dueline_engine::release::Submitted;
use maud::{Markup, html};
use strum::VariantNames;

pub(super) use self::{actions::load, proposal::withdraw, words::summary};
use crate::web::common::{request::PageRequest, ui::Ui, wording::label};

/// The roles that may see the settings. Only an admin may change them.
const READERS: &[Role] = &[Role::Admin, Role::Auditor];

/// What stands in place of a key in the path of a new record's form. No key starts with a dash.
const NEW: &str = "-new";

/// Warnings beyond this many are folded away.
const WARNINGS_SHOWN: usize = 4;

/// What a path below `/settings/` leads to.
enum Target {
    List(Collection),
    /// A record's form. In a collection with keys, an address without one means a new record.
    Record(Address),
    NotFound,
}

impl Target {
    /// Reads the path's segments, which are a collection and perhaps a key.
    fn of(segments: &[String]) -> Self {
        let Ok(collection) = segments[0].parse::<Collection>() else {
            return Self::NotFound;
        };
        match segments.get(1).map(String::as_str) {
            None if !collection.is_single() => Self::List(collection),
            None | Some(NEW) => Self::Record(Address::single(collection)),
            Some(key) => match key.parse() {
                Ok(key) => Self::Record(Address::keyed(collection, key)),
                Err(_) => Self::NotFound,
            },
        }
    }
}

pub(super) async fn overview(request: PageRequest) -> Response {
    request.show(list::pending_changes_page).await
}

pub(super) async fn show(Path(segments): Path<Vec<String>>, request: PageRequest) -> Response {
    match Target::of(&segments) {
        Target::List(collection) => {
            request
                .show(move |cx, ui| list::collection_page(cx, ui, collection))
                .await
        }
        Target::Record(address) => record::show(request, address).await,
        Target::NotFound => request.fail(Refusal::not_found("such page").into()),
    }
}

pub(super) async fn act(segments: Path<Vec<String>>, request: PageRequest) -> Response {
    match Target::of(&segments) {
        Target::Record(address) if request.sent.form.text("do") == Some("set-secret") => {
            secret::act(request, address).await
        }
        Target::Record(address) => actions::act(request, address).await,
        Target::List(_) | Target::NotFound => show(segments, request).await,
    }
}

/// Returns the path of a record's form.
pub(super) fn path(address: &Address) -> String {
    let collection = address.collection;
    match &address.key {
        Some(key) => format!("/settings/{collection}/{}", escaped(key)),
        None if collection.is_single() => list_path(collection),
        None => format!("/settings/{collection}/{NEW}"),
    }
}

fn list_path(collection: Collection) -> String {
    format!("/settings/{collection}")
}

/// Returns the address to go to after a change. That is `path` with a notice if the change is made,
/// and the list of pending changes if it waits for a second admin.
pub(super) fn address_after_change<T>(path: &str, outcome: &Submitted<T>, notice: &str) -> String {
    match outcome {
        Submitted::Done(_) => format!("{path}?notice={notice}"),
        Submitted::Proposed(_) => "/settings?notice=proposed".to_owned(),
    }
}

/// Renders a button that leads to a record's form, or nothing for someone who may not save it.
pub(super) fn button(ui: &Ui, collection: Collection, key: Option<&Key>, text: &str) -> Markup {
    if !ui.is(&[Role::Admin]) {
        return html! {};
    }
    let address = Address {
        collection,
        key: key.cloned(),
    };
    html! { a.button.primary[key.is_none()] href=(path(&address)) { (text) } }
}

/// Renders a page of the settings, with the list of all collections beside it.
fn frame(ui: &Ui, title: &str, content: Markup) -> Markup {
    let body = html! {
        div.sided {
            nav.side aria-label="Settings" {
                @for collection in Collection::VARIANTS {
                    (side_link(ui, &format!("/settings/{collection}"), &label(collection)))
                }
                (side_link(ui, "/settings/access", "Access"))
            }
            div {
                (warnings(ui))
                (content)
            }
        }
    };
    ui.page(title, body)
}

fn side_link(ui: &Ui, path: &str, name: &str) -> Markup {
    let is_current = ui.uri.path().starts_with(path);
    html! { a href=(path) aria-current=[is_current.then_some("page")] { (name) } }
}

/// Renders the list of things to mend. Every page of the settings has it, so that an admin sees a
/// warning as soon as they have saved the change that causes it.
fn warnings(ui: &Ui) -> Markup {
    let warnings = ui.office.warnings(ui.entities);
    let (shown, further) = warnings.split_at(warnings.len().min(WARNINGS_SHOWN));
    html! {
        @if !warnings.is_empty() {
            section.card.warning aria-label="Warnings" {
                h2 { "To mend" }
                @for warning in shown { (warning_entry(warning)) }
                @if !further.is_empty() {
                    details {
                        summary { (further.len()) " more" }
                        @for warning in further { (warning_entry(warning)) }
                    }
                }
            }
        }
    }
}

fn warning_entry(warning: &Warning) -> Markup {
    html! {
        p dir="auto" {
            (warning.text)
            @if let Some(address) = &warning.address { " " a href=(path(address)) { "Open it" } }
        }
    }
}
