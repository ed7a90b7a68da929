//! An item's page: what the item is, why it is here, and what has happened to it.
//!
//! The page's forms are in `work_panel.rs` and `amount_form.rs`, and `work.rs` handles them.

use axum::{extract::Path, response::Response};
use dueline_domain::{Id, balancing::Why, limits::PAGE_ROWS};
use dueline_engine::{
    Context, Page, Result, balancing,
    worklist::{self, HistoryEntry, ItemView},
};
use maud::{Markup, html};

use super::{amount_form, item_details, release, work_panel};
use crate::web::common::{
    history,
    item_table::{pager, tags},
    request::PageRequest,
    selection::parse_id,
    stale,
    ui::{Ui, urgency},
};

pub async fn show(Path(id): Path<String>, request: PageRequest) -> Response {
    let render = move |cx: &mut Context, ui: &Ui| {
        let id = parse_id(&id)?;
        page(cx, ui, id)
    };
    request.show(render).await
}

pub fn page(cx: &mut Context, ui: &Ui, id: Id) -> Result<Markup> {
    let item = worklist::get(cx, id)?;
    let why = balancing::why(cx, id)?;
    let entries = read_history(cx, ui, &item)?;
    let work_panel = work_panel::section(cx, ui, &item)?;

    let content = html! {
        (heading(ui, &item))
        div.columns {
            div {
                (stale::changes(ui, &entries.data))
                (work_panel::unsent_text(ui, &item))
                (work_panel)
                div #facts data-live {
                    @if let Some(release) = item.loaded_release() {
                        (release::section(ui, &item, release))
                    }
                    (item_details::section(ui, &item))
                }
                (amount_form::section(cx, ui, &item))
            }
            div #story data-live {
                (why_section(ui, &why))
                (history_section(ui, &entries))
            }
        }
    };
    Ok(ui.page(&item.title, content))
}

/// Reads the history to show. The items of a release are steps of one piece of work, so each of
/// their pages shows the history of them all.
fn read_history(cx: &mut Context, ui: &Ui, item: &ItemView) -> Result<Page<HistoryEntry>> {
    let paging = ui.paging(PAGE_ROWS);
    match item.loaded_release() {
        Some(release) => dueline_engine::release::history(cx, release.id, &paging),
        None => worklist::history(cx, item.id, &paging),
    }
}

fn heading(ui: &Ui, item: &ItemView) -> Markup {
    html! {
        div.heading {
            div #title data-live {
                h1 dir="auto" { (item.title) }
                p.subtitle {
                    (urgency(item.urgency))
                    (tags(ui, item))
                    @if let Some(due_at) = item.due_at { " Due " (ui.relative(due_at)) }
                }
            }
            div.buttons {
                @if let Some(url) = &item.url { (open_button(url)) }
                a.button.quiet href="/" data-key="u" { "Back " kbd { "u" } }
            }
        }
    }
}

/// Links to where the work is done. A mere path is one of Dueline's own pages, such as that of the
/// job that an alert is about.
fn open_button(url: &str) -> Markup {
    html! {
        @if url.starts_with('/') {
            a.button href=(url) data-key="o" { "Open its cause " kbd { "o" } }
        } @else {
            a.button href=(url) target="_blank" rel="noopener noreferrer" data-key="o" {
                "Open in the host " kbd { "o" }
            }
        }
    }
}

fn why_section(ui: &Ui, why: &Why) -> Markup {
    html! {
        section.card {
            h2 { "Why it is here" }
            p { (why.rank) }
            p { (why.assignment) }
            @if !why.excluded.is_empty() {
                details {
                    summary { "Who can't be given it (" (why.excluded.len()) ")" }
                    ul {
                        @for person in &why.excluded {
                            li { (ui.person(&person.user)) " " (person.reason) }
                        }
                    }
                }
            }
        }
    }
}

fn history_section(ui: &Ui, entries: &Page<HistoryEntry>) -> Markup {
    html! {
        section.card {
            h2 { "History" }
            (history::list(ui, &entries.data))
            (pager(ui, entries.next.as_deref()))
        }
    }
}
