//! The audit page, which searches the history for who did what, and when.

use axum::response::Response;
use dueline_domain::{
    office::Collection,
    worklist::{Event, HistoryEvent},
};
use dueline_engine::{
    Context, Page, Permission, Result,
    audit::{self, HistoryFilter},
    worklist::HistoryEntry,
};
use maud::{Markup, html};
use strum::VariantNames;

use crate::{
    export::{self, Sheet},
    web::common::{
        filters,
        form::Form,
        history,
        item_table::pager,
        refusals::refusal_alert,
        request::PageRequest,
        ui::{Ui, capitalised, downloads, empty, money},
    },
};

const ROWS: usize = 50;

/// Shows the page, or sends the entries as a file if the address names a `format`.
pub async fn show(request: PageRequest) -> Response {
    if request.sent.query.text("format").is_some() {
        return request.download(sheet(&request.sent.query)).await;
    }
    request.show(page).await
}

fn sheet(query: &Form) -> Result<Sheet> {
    let filter = query.filter()?;
    Ok(export::history(filter))
}

fn page(cx: &mut Context, ui: &Ui) -> Result<Markup> {
    // The history is read even if the filter is invalid, because that checks the viewer's roles.
    let filter = ui.query.filter::<HistoryFilter>();
    let valid_filter = filter.clone().unwrap_or_default();
    let entries = audit::history(cx, &valid_filter, &ui.paging(ROWS))?;
    let results = match &filter {
        Ok(_) => entry_table(ui, &entries),
        Err(refusal) => refusal_alert(refusal),
    };

    let content = html! {
        div.heading {
            h1 { "Audit" }
            div.buttons {
                @if cx.may(Permission::Erase) { a.button href="/erasure" { "Erase personal data…" } }
                (downloads(ui, &ui.query))
            }
        }
        (seal_note(cx)?)
        (search_form(ui))
        (results)
    };
    Ok(ui.page("Audit", content))
}

fn seal_note(cx: &mut Context) -> Result<Markup> {
    if !cx.may(Permission::SeeSeal) {
        return Ok(html! {});
    }
    let seal = audit::seal(cx)?;
    Ok(html! {
        @if let Some(head) = seal.head {
            details.card #seal {
                summary { "The history's seal" }
                p { code.secret { (head) } }
                p {
                    "Keep this head outside Dueline. With it, " code { "dueline check --seal" }
                    " can later prove that nobody has changed the history so far."
                }
            }
        }
    })
}

fn search_form(ui: &Ui) -> Markup {
    let field = |name, label| ui.filter(name, label).or(ui.query.text(name));
    let people = ui.named(Collection::Users, ui.office.users.keys());
    let events = Event::VARIANTS
        .iter()
        .map(|event| (event, capitalised(&event.replace('-', " "))));

    html! {
        form.filters method="get" role="search" data-submit-on-change {
            (field("item", "Item number").shortcut("/").input())
            (field("actor", "Person").select(Some("Anyone"), people))
            (field("event", "Event").select(Some("Any"), events))
            (field("from", "From").input_type("date").input())
            (field("until", "Until").input_type("date").input())
            (filters::same_entity(ui))
            button { "Search" }
        }
    }
}

fn entry_table(ui: &Ui, entries: &Page<HistoryEntry>) -> Markup {
    if entries.data.is_empty() {
        return empty("Nothing like that has happened.", "Widen the search.");
    }

    html! {
        table.items {
            thead {
                tr {
                    th { "When" }
                    th { "Who" }
                    th { "Item" }
                    th.wide.number { "Amount" }
                    th { "What" }
                }
            }
            tbody {
                @for entry in &entries.data { (entry_row(ui, entry)) }
            }
        }
        (pager(ui, entries.next.as_deref()))
    }
}

fn entry_row(ui: &Ui, entry: &HistoryEntry) -> Markup {
    html! {
        tr.top {
            td {
                (ui.exact(entry.at))
                @if entry.sealed_at_upgrade { br; small.muted { "Sealed at an upgrade" } }
            }
            td { (history::actor(ui, entry)) }
            td.about {
                @if let Some(item) = entry.item {
                    a href={ "/items/" (item) } data-row { "Item " (item) }
                }
                @if let Some(item) = &entry.about {
                    br; bdi { (item.title) }
                    @if let Some(reference) = &item.reference { " " small.muted { bdi { (reference) } } }
                }
            }
            td.wide.number {
                @if let Some(item) = &entry.about { (money(item.amount, item.currency)) }
            }
            td.title { (what_happened(ui, entry)) }
        }
    }
}

/// Describes an entry in words. If it has fields, the words expand to show them as JSON.
fn what_happened(ui: &Ui, entry: &HistoryEntry) -> Markup {
    let subject = entry.typed().and_then(subject_of);
    let description = html! {
        (capitalised(&history::describe(ui, entry)))
        @if let Some(subject) = subject {
            ": "
            bdi { (subject) }
        }
    };
    if entry.detail.is_empty() {
        return description;
    }

    let json = serde_json::to_string_pretty(&entry.detail).unwrap_or_default();
    html! {
        details {
            summary.plain { (description) }
            pre tabindex="0" { (json) }
        }
    }
}

/// Returns the setting, user, job or queue that an event is about.
fn subject_of(event: HistoryEvent) -> Option<String> {
    match event {
        HistoryEvent::SettingChanged { setting, .. } => Some(setting),
        HistoryEvent::PasswordSet { user, .. }
        | HistoryEvent::TokenCreated { user, .. }
        | HistoryEvent::TokenRevoked { user, .. }
        | HistoryEvent::UserSuspended { user }
        | HistoryEvent::SuspensionLifted { user, .. } => Some(user.to_string()),
        HistoryEvent::JobStarted { job, .. }
        | HistoryEvent::JobPaused { job }
        | HistoryEvent::JobResumed { job }
        | HistoryEvent::RunCancelled { job, .. } => Some(job.to_string()),
        HistoryEvent::RequestsRequeued { queue, .. }
        | HistoryEvent::RequestsDiscarded { queue, .. } => Some(queue.to_string()),
        HistoryEvent::MailboxSecretSet { mailbox } => Some(mailbox.to_string()),
        // These are about an item, which has a column of its own.
        HistoryEvent::Created { .. }
        | HistoryEvent::Changed(_)
        | HistoryEvent::DeadlineChanged { .. }
        | HistoryEvent::Opened
        | HistoryEvent::Dealt(_)
        | HistoryEvent::Assigned { .. }
        | HistoryEvent::Freed { .. }
        | HistoryEvent::Claimed
        | HistoryEvent::TakenOver { .. }
        | HistoryEvent::Unclaimed
        | HistoryEvent::HoldBroken { .. }
        | HistoryEvent::HoldExpired { .. }
        | HistoryEvent::Paused { .. }
        | HistoryEvent::Waiting { .. }
        | HistoryEvent::Resumed { .. }
        | HistoryEvent::Noted { .. }
        | HistoryEvent::HandedOver { .. }
        | HistoryEvent::DeadlineMoved { .. }
        | HistoryEvent::Attached { .. }
        | HistoryEvent::AttachmentWithdrawn { .. }
        | HistoryEvent::MailReceived { .. }
        | HistoryEvent::MailSent { .. }
        | HistoryEvent::MailRefused { .. }
        | HistoryEvent::Completed { .. }
        | HistoryEvent::Cancelled { .. }
        | HistoryEvent::ReleaseStarted { .. }
        | HistoryEvent::RateArrived { .. }
        | HistoryEvent::Signed { .. }
        | HistoryEvent::Returned { .. }
        | HistoryEvent::Rejected { .. }
        | HistoryEvent::Released { .. }
        | HistoryEvent::Erased { .. }
        | HistoryEvent::Acknowledged { .. } => None,
        HistoryEvent::OrderChanged { .. }
        | HistoryEvent::AbsenceRecorded { .. }
        | HistoryEvent::AbsenceRemoved { .. }
        | HistoryEvent::WebhookSecretChanged
        | HistoryEvent::ExecutionChanged { .. }
        | HistoryEvent::GroupDiscarded { .. }
        | HistoryEvent::HistoryPurged { .. } => None,
    }
}
