//! The lists among the settings: the changes that wait for a second admin, and the records of one
//! collection.

use dueline_domain::{
    Key,
    office::{Address, Collection},
};
use dueline_engine::{
    Context, Result,
    office::{self, Setting},
};
use maud::{Markup, html};

use super::{
    READERS, button, frame, path, proposal,
    shape::{Member, Shape},
    words::summary,
};
use crate::web::common::{
    item_table::pager,
    ui::{Ui, empty, state},
    wording::label,
};

const ROWS: usize = 100;
/// The most fields that a list shows besides each record's name.
const COLUMNS: usize = 6;

pub(super) fn pending_changes_page(cx: &mut Context, ui: &Ui) -> Result<Markup> {
    cx.require(READERS)?;
    let pending = office::pending(cx)?;

    let table = html! {
        table {
            thead {
                tr { th { "Pending change" } th { "By" } th { "Since" } th { "State" } td {} }
            }
            tbody {
                @for release in &pending {
                    @let address = release.item.map(|item| format!("/items/{item}"));
                    tr {
                        td.title { a href=[address] data-row { (release.title) } }
                        td { (ui.person(&release.maker)) }
                        td { (ui.relative(release.created_at)) }
                        td { (state(release.state)) }
                        td { (proposal::withdraw_button(ui, release)) }
                    }
                }
            }
        }
    };
    let content = html! {
        div.heading { h1 { "Settings" } }
        div #pending data-live {
            @if pending.is_empty() { (nothing_pending()) } @else { (table) }
        }
    };
    Ok(frame(ui, "Settings", content))
}

fn nothing_pending() -> Markup {
    let advice = html! {
        "A new office starts with its "
        a href="/settings/calendars" { "calendars" } ", "
        a href="/settings/actions" { "actions" } ", "
        a href="/settings/slas" { "service classes" } " and "
        a href="/settings/users" { "users" } "."
    };
    empty("No change is waiting for a second admin.", advice)
}

pub(super) fn collection_page(cx: &mut Context, ui: &Ui, collection: Collection) -> Result<Markup> {
    cx.require(READERS)?;
    let page = office::settings(cx, collection, &ui.paging(ROWS))?;

    let title = label(collection.into());
    let content = html! {
        div.heading {
            h1 { (title) }
            div.buttons { (button(ui, collection, None, "Add")) }
        }
        @if page.data.is_empty() {
            (empty("There are none yet.", "Add the first here, or apply an office file."))
        } @else {
            (records_table(collection, &page.data))
        }
        (pager(ui, page.next.as_deref()))
    };
    Ok(frame(ui, &title, content))
}

fn records_table(collection: Collection, records: &[Setting]) -> Markup {
    let columns = columns(collection, records);
    html! {
        table {
            thead {
                tr {
                    th { "Name" }
                    @for column in &columns { th.wide { (label(&column.name)) } }
                }
            }
            tbody {
                @for record in records {
                    @if let Some(key) = &record.key { (row(collection, key, record, &columns)) }
                }
            }
        }
    }
}

/// Returns the first fields that fit in a cell, and that at least one of the records has.
fn columns(collection: Collection, records: &[Setting]) -> Vec<&'static Member> {
    let is_used = |name: &str| records.iter().any(|record| !record.body[name].is_null());
    Shape::of(collection)
        .members()
        .iter()
        .filter(|member| member.name != "name" && !member.shape.is_nested())
        .filter(|member| is_used(&member.name))
        .take(COLUMNS)
        .collect()
}

fn row(collection: Collection, key: &Key, record: &Setting, columns: &[&Member]) -> Markup {
    let address = Address::keyed(collection, key.clone());
    let name = record.body["name"].as_str();
    html! {
        tr {
            td.title {
                a href=(path(&address)) data-row dir="auto" { (name.unwrap_or(key)) }
                @if name.is_some() { " " span.muted { (key) } }
                @if record.locked_by.is_some() { " " span.tag.strong { "Change pending" } }
            }
            @for column in columns {
                td.wide { bdi { (summary(&record.body[&column.name])) } }
            }
        }
    }
}
