//! An item's page: what the item is, why it is here, and what has happened to it.
//!
//! Each of the page's cards with a form has a file of its own, and `work.rs` handles them all.

use axum::{extract::Path, response::Response};
use dueline_domain::{Id, balancing::Why, limits::PAGE_ROWS};
use dueline_engine::{
    Context, Page, Permission, Result, balancing,
    worklist::{self, HistoryEntry, ItemView},
};
use maud::{Markup, html};

use super::{
    amount_form, cancel_form, deadline_form, documents, hand_over_form, item_details, mail_form,
    release, triggered, waiting, work_panel,
};
use crate::web::common::{
    history,
    item_table::{has_stopped_clock, pager, tags},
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
    let entries = worklist::case_history(cx, id, &ui.paging(PAGE_ROWS))?;
    let may_correct = worklist::may_correct(cx, id)?;
    let may_erase = cx.may(Permission::Erase) && item.phase().is_finished();

    let work_forms = html! {
        (work_panel::section(cx, ui, &item)?)
        (waiting::section(cx, ui, &item)?)
        (mail_form::section(cx, ui, &item)?)
        (hand_over_form::section(cx, ui, &item)?)
    };
    let other_forms = html! {
        (documents::section(cx, ui, &item)?)
        (amount_form::section(cx, ui, &item))
        (deadline_form::section(cx, ui, &item))
        @if may_correct { (cancel_form::section(ui, &item)) }
    };
    let triggered = triggered::section(cx, ui, &item)?;
    let note_form = note_form(cx, ui);

    let content = html! {
        (heading(ui, &item, may_correct, may_erase))
        div.columns {
            div {
                (stale::changes(ui, &entries.data))
                (unsent_text(ui))
                div #facts data-live {
                    (work_forms)
                    @if let Some(release) = item.loaded_release() {
                        (release::section(ui, &item, release))
                    }
                    (triggered)
                    (item_details::section(ui, &item))
                    (other_forms)
                }
            }
            div #story data-live {
                (why_section(ui, &why))
                (history_section(ui, &entries, note_form))
            }
        }
    };
    Ok(ui.page(&item.title, content))
}

/// Shows what was typed into a refused form that the page no longer has, such as when the viewer
/// has lost the item. They can then copy it. The page's forms must have been rendered.
fn unsent_text(ui: &Ui) -> Markup {
    let is_still_there = ui.has_sent_form.get();

    let is_text = |name: &str| {
        name.starts_with("fields.")
            || matches!(name, "amount" | "outcome" | "note" | "reason" | "text")
    };
    let typed: Vec<&str> = ui
        .form
        .fields()
        .filter(|(name, text)| is_text(name) && !text.trim().is_empty())
        .map(|(_, text)| text)
        .collect();
    html! {
        @if !is_still_there && !typed.is_empty() {
            section.card.warning {
                h2 { "What you typed" }
                @for text in typed { p.text dir="auto" { (text) } }
            }
        }
    }
}

fn heading(ui: &Ui, item: &ItemView, may_correct: bool, may_erase: bool) -> Markup {
    html! {
        div.heading {
            div #title data-live {
                h1 dir="auto" { (item.title) }
                p.subtitle {
                    (urgency(item.urgency))
                    (tags(ui, item))
                    @if has_stopped_clock(item) {
                        " Its clock is stopped"
                    } @else if let Some(due_at) = item.due_at {
                        " Due " (ui.relative(due_at))
                    }
                }
            }
            div.buttons #links data-live {
                @if may_correct {
                    a.button href={ "/items/" (item.id) "/correction" } data-key="e" {
                        "Correct " kbd { "e" }
                    }
                }
                @if may_erase { a.button href={ "/erasure?item=" (item.id) } { "Erase…" } }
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

fn history_section(ui: &Ui, entries: &Page<HistoryEntry>, note_form: Markup) -> Markup {
    html! {
        section.card #history {
            h2 { "History and notes" }
            (history::list(ui, &entries.data))
            (pager(ui, entries.next.as_deref()))
            (note_form)
        }
    }
}

/// Renders the form for a note. It names no version, because a note overwrites nothing.
fn note_form(cx: &Context, ui: &Ui) -> Markup {
    if !cx.may(Permission::AddNotes) {
        return html! {};
    }
    let form = html! {
        (ui.field_of(&["note"], "text", "New note").shortcut("m").required().textarea())
        div.buttons {
            button name="do" value="note" { "Add the note" }
        }
    };
    ui.post("stack aside", form)
}
