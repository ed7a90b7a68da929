//! The settings: a list for each collection, and a form for each record.

pub(super) mod access;
mod amounts;
mod conflict;
mod controls;
mod preview;
mod reader;
mod record;
mod shape;
mod suspension;

pub(super) use access::tokens;
use axum::{extract::Path, http::Method, response::Response};
use controls::{label, plain};
use dueline_domain::{
    Key, Refusal,
    office::{Address, Collection, Role},
    worklist::link::escaped,
};
use dueline_engine::{Context, Result, office};
use maud::{Markup, html};
pub(super) use record::after;
use shape::Shape;
use strum::VariantNames;

use crate::web::common::{
    item_table::pager,
    request::PageRequest,
    ui::{Ui, empty, state},
};

const ROWS: usize = 100;
/// No key starts with a dash.
const NEW: &str = "-new";

pub(super) fn path(Address { collection, key }: &Address) -> String {
    match key {
        Some(key) => format!("/settings/{collection}/{}", escaped(key)),
        None if collection.is_single() => list_path(*collection),
        None => format!("/settings/{collection}/{NEW}"),
    }
}

fn list_path(collection: Collection) -> String {
    format!("/settings/{collection}")
}

/// A button that leads to a record's form, for those who may save it.
pub(super) fn button(ui: &Ui, collection: Collection, key: Option<&Key>, text: &str) -> Markup {
    let address = Address {
        collection,
        key: key.cloned(),
    };
    html! { @if ui.is(&[Role::Admin]) { a.button.primary[key.is_none()] href=(path(&address)) { (text) } } }
}

pub(super) async fn visit(
    method: Method,
    Path(names): Path<Vec<String>>,
    visit: PageRequest,
) -> Response {
    let (collection, key) = (
        names[0].parse::<Collection>().ok(),
        names.get(1).map(String::as_str),
    );
    let address = match (collection, key, key.and_then(|key| key.parse().ok())) {
        (Some(collection), None, _) if !collection.is_single() => {
            return visit.show(move |cx, ui| list(cx, ui, collection)).await;
        }
        (Some(collection), None | Some(NEW), _) => Address::single(collection),
        (Some(collection), _, Some(key)) => Address::keyed(collection, key),
        _ => return visit.fail(Refusal::not_found("such page").into()),
    };
    if method == Method::POST {
        record::act(visit, address).await
    } else {
        record::show(visit, address).await
    }
}

pub(super) async fn overview(visit: PageRequest) -> Response {
    let page = |cx: &mut Context, ui: &Ui| {
        cx.require(&[Role::Admin, Role::Auditor])?;
        let pending = office::pending(cx)?;
        let content = html! {
            div.heading { h1 { "Settings" } }
            div #pending data-live {
                @if pending.is_empty() {
                    div.empty {
                        p { "No change is waiting for a second admin." }
                        p.muted {
                            "A new office starts with its " a href="/settings/calendars" { "calendars" } ", "
                            a href="/settings/actions" { "actions" } ", " a href="/settings/slas" { "service classes" }
                            " and " a href="/settings/users" { "users" } "."
                        }
                    }
                } @else {
                    table {
                        thead { tr { th { "Pending change" } th { "By" } th { "Since" } th { "State" } } }
                        tbody { @for release in &pending { tr {
                            td.title {
                                a href=[release.item.map(|item| format!("/items/{item}"))] data-row { (release.title) }
                            }
                            td { (ui.person(&release.maker)) }
                            td { (ui.relative(release.created_at)) }
                            td { (state(release.state)) }
                        } } }
                    }
                }
            }
        };
        Ok(frame(ui, "Settings", content))
    };
    visit.show(page).await
}

fn list(cx: &mut Context, ui: &Ui, collection: Collection) -> Result<Markup> {
    cx.require(&[Role::Admin, Role::Auditor])?;
    let page = office::settings(cx, collection, &ui.paging(ROWS))?;
    let is_shown = |member: &&shape::Member| {
        !member.shape.is_nested()
            && member.name != "name"
            && page
                .data
                .iter()
                .any(|row| !row.body[&member.name].is_null())
    };
    let columns: Vec<_> = Shape::of(collection)
        .members()
        .iter()
        .filter(is_shown)
        .take(6)
        .collect();
    let title = label(collection.into());
    let content = html! {
        div.heading { h1 { (title) } div.buttons { (button(ui, collection, None, "Add")) } }
        @if page.data.is_empty() {
            (empty("There are none yet.", "Add the first here, or apply an office file."))
        } @else {
            table {
                thead { tr { th { "Name" } @for column in &columns { th.wide { (label(&column.name)) } } } }
                tbody { @for (key, row) in page.data.iter().filter_map(|row| Some((row.key.as_ref()?, row))) { tr {
                    td.title {
                        a href=(path(&Address::keyed(collection, key.clone()))) data-row dir="auto" {
                            (row.body["name"].as_str().unwrap_or(key))
                        }
                        @if row.body["name"].is_string() { " " span.muted { (key) } }
                        @if row.locked_by.is_some() { " " span.tag.strong { "Change pending" } }
                    }
                    @for column in &columns { td.wide { bdi { (summary(&row.body[&column.name])) } } }
                } } }
            }
        }
        (pager(ui, page.next.as_deref()))
    };
    Ok(frame(ui, &title, content))
}

pub(super) fn summary(value: &serde_json::Value) -> String {
    match value {
        serde_json::Value::Bool(flag) => if *flag { "Yes" } else { "No" }.to_owned(),
        serde_json::Value::Array(entries) if entries.len() > 3 => {
            format!("{}, and {} more", plain(&entries[0]), entries.len() - 1)
        }
        serde_json::Value::Array(entries) => {
            entries.iter().map(plain).collect::<Vec<_>>().join(", ")
        }
        other => dueline_domain::alert::clipped(&plain(other), 50),
    }
}

/// The page, beside the list of all collections.
pub(super) fn frame(ui: &Ui, title: &str, content: Markup) -> Markup {
    let link = |path: String, name: &str| {
        html! {
            a href=(path) aria-current=[ui.uri.path().starts_with(&path).then_some("page")] { (name) }
        }
    };
    ui.page(
        title,
        html! { div.sided {
            nav.side aria-label="Settings"
                { @for name in Collection::VARIANTS { (link(format!("/settings/{name}"), &label(name))) }
                    (link("/settings/access".into(), "Access")) }
            div { (warnings(ui)) (content) }
        } },
    )
}

/// Every page of the settings shows the gaps, so an admin sees one as soon as they have saved the change that opens it.
fn warnings(ui: &Ui) -> Markup {
    let warnings = ui.office.alert_warnings(ui.entities);
    html! {
        @if !warnings.is_empty() {
            section.card.warning aria-label="Warnings" { @for warning in &warnings { p dir="auto" { (warning) } } }
        }
    }
}
