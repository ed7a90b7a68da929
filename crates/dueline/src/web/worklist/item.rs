//! One item: what it is, why it is here, and what has happened to it.

use axum::{extract::Path, response::Response};
use dueline_domain::{
    Id, Refusal,
    balancing::{Why, span_in_words},
    limits::PAGE_ROWS,
    office::Collection,
};
use dueline_engine::{Context, Result, balancing, worklist, worklist::ItemView};
use maud::{Markup, html};

use super::{
    release::{self, of_settings},
    steps, work,
};
use crate::web::common::{
    history,
    item_table::{pager, step_name, tags, with},
    request::PageRequest,
    stale,
    ui::{Ui, money, urgency},
};

pub async fn show(Path(id): Path<String>, visit: PageRequest) -> Response {
    visit.show(move |cx, ui| page(cx, ui, id_from(&id)?)).await
}

pub fn id_from(text: &str) -> Result<Id, Refusal> {
    text.parse().map_err(|_| Refusal::not_found("such item"))
}

pub fn page(cx: &mut Context, ui: &Ui, id: Id) -> Result<Markup> {
    let (item, why) = (worklist::get(cx, id)?, balancing::why(cx, id)?);
    // The items of a release are steps of one piece of work, so each of their pages tells the whole story.
    let history = match &item.release {
        Some(Some(release)) => {
            dueline_engine::release::history(cx, release.id, &ui.paging(PAGE_ROWS))?
        }
        _ => worklist::history(cx, id, &ui.paging(PAGE_ROWS))?,
    };
    let content = html! {
        div.heading {
            div #title data-live {
                h1 dir="auto" { (item.title) }
                p.subtitle {
                    (urgency(item.urgency)) (tags(ui, &item))
                    @if let Some(at) = item.due_at { " Due " (ui.relative(at)) }
                }
            }
            div.buttons {
                @if let Some(path) = item.url.as_ref().filter(|url| url.starts_with('/')) {
                    a.button href=(path) data-key="o" { "Open its cause " kbd { "o" } }
                } @else if let Some(url) = &item.url {
                    a.button href=(url) target="_blank" rel="noopener noreferrer" data-key="o" {
                        "Open in the host " kbd { "o" }
                    }
                }
                a.button.quiet href="/" data-key="u" { "Back " kbd { "u" } }
            }
        }
        div.columns {
            div {
                (stale::changes(ui, &history.data))
                (work::panel(cx, ui, &item)?)
                div #facts data-live {
                    @if let Some(Some(release)) = &item.release { (release::progress(ui, &item, release)) }
                    section.card { h2 { "Details" } (details(ui, &item)) }
                }
                (work::amount_form(ui, &item))
            }
            div #story data-live {
                section.card { h2 { "Why it is here" } (explanation(ui, &why)) }
                section.card { h2 { "History" } (history::list(ui, &history.data)) (pager(ui, history.next.as_deref())) }
            }
        }
    };
    Ok(ui.page(&item.title, content))
}

fn details(ui: &Ui, item: &ItemView) -> Markup {
    let text = |text: Option<&str>| text.map(|text| html! { bdi { (text) } });
    let name =
        |collection, key: Option<&str>| text(key.map(|key| ui.office.name_of(collection, key)));
    let joined = |parts: &[Option<&String>]| html! { @for part in parts.iter().flatten() { bdi { (part) } " " } };
    let base = ui.office.organisation.currency;
    let amount = html! {
        (money(item.amount, item.currency))
        @if item.base_amount.is_none() { span.muted { " (no rate)" } }
        @else if item.currency != Some(base) { span.muted { " (" (money(item.base_amount, Some(base))) ")" } }
    };
    let facts = [
        ("Reference", text(item.reference.as_deref())),
        ("Action", name(Collection::Actions, item.action.as_deref())),
        ("Kind", Some(html! { (step_name(ui, item)) })),
        (
            "Customer",
            name(Collection::Customers, item.customer.as_deref()),
        ),
        (
            "Amount",
            corrected_amount(item).or(item.amount.map(|_| amount)),
        ),
        (
            "Message",
            item.message
                .as_ref()
                .map(|message| joined(&[message.r#type.as_ref(), message.sender.as_ref()])),
        ),
        (
            "Subject",
            item.subject
                .as_ref()
                .map(|it| joined(&[Some(&it.r#type), Some(&it.id), it.sub_id.as_ref()])),
        ),
        ("Contract", steps::contract_link(item)),
        ("Order", steps::order_link(item)),
        ("Service class", text(Some(&item.sla))),
        ("Received", Some(ui.exact(item.received_at))),
        (
            "Not before",
            item.not_before.map(|moment| history::moment(ui, moment)),
        ),
        ("Start by", item.start_by.map(|at| ui.exact(at))),
        ("Due", item.due_at.map(|at| ui.exact(at))),
        (
            "Takes",
            Some(html! { (span_in_words(item.takes.seconds())) }),
        ),
        (
            "In hand so far",
            (item.worked_seconds >= 30).then(|| html! { (span_in_words(item.worked_seconds)) }),
        ),
        (
            if item.finished_at.is_some() {
                "Ended by"
            } else {
                "With"
            },
            Some(with(ui, item)),
        ),
        (
            "Only for the team",
            name(Collection::Teams, item.team.as_deref()),
        ),
        ("Outcome", text(item.outcome.as_deref())),
    ];
    html! {
        @if let Some(description) = &item.description { p.text dir="auto" { (description) } }
        dl.facts { @for (label, value) in facts { @if let Some(value) = value { dt { (label) } dd { (value) } } } }
        @if let (Some(Some(data)), false) = (&item.data, of_settings(item)) {
            details { summary { "The host's data" } pre { (data.as_str()) } }
        }
    }
}

/// Shows the amount that the work has now, if a later correction changed the one that this item ended with.
fn corrected_amount(item: &ItemView) -> Option<Markup> {
    let release = item.release.as_ref()?.as_ref()?;
    let own = money(item.amount, item.currency);
    let latest = money(release.amount, release.currency);
    if item.finished_at.is_none() || own == latest {
        return None;
    }
    Some(html! { (latest) span.muted { " (corrected" @if !own.is_empty() { " from " (own) } ")" } })
}

fn explanation(ui: &Ui, why: &Why) -> Markup {
    html! {
        p { (why.rank) }
        p { (why.assignment) }
        @if !why.excluded.is_empty() {
            details {
                summary { "Who can't be given it (" (why.excluded.len()) ")" }
                ul { @for person in &why.excluded { li { (ui.person(&person.user)) " " (person.reason) } } }
            }
        }
    }
}
