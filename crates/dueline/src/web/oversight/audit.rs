//! Who did what, and when.

use axum::response::Response;
use dueline_domain::{office::Collection, worklist::Event};
use dueline_engine::{
    Context, Result,
    audit::{self, HistoryFilter},
    worklist::HistoryEntry,
};
use maud::{Markup, html};
use strum::VariantNames;

use crate::web::common::{
    item_table::pager,
    request::PageRequest,
    ui::{Ui, capitalised, downloads, empty, sentence},
};

pub async fn show(visit: PageRequest) -> Response {
    if visit.sent.query.text("format").is_some() {
        return visit
            .download(
                visit
                    .sent
                    .query
                    .filter()
                    .map(crate::export::history)
                    .map_err(Into::into),
            )
            .await;
    }
    visit.show(page).await
}

fn page(cx: &mut Context, ui: &Ui) -> Result<Markup> {
    let filter = ui.query.filter::<HistoryFilter>();
    let entries = audit::history(cx, &filter.clone().unwrap_or_default(), &ui.paging(50))?;
    let field = |name, label| ui.filter(name, label).or(ui.query.text(name));
    let events = Event::VARIANTS
        .iter()
        .map(|event| (event, capitalised(&event.replace('-', " "))));
    let content = html! {
        div.heading { h1 { "Audit" } div.buttons { (downloads(ui, &ui.query)) } }
        form.filters method="get" role="search" data-submit-on-change {
            (field("item", "Item number").key("/").input())
            (field("actor", "Person").select(Some("Anyone"), ui.named(Collection::Users, ui.office.users.keys())))
            (field("event", "Event").select(Some("Any"), events))
            (field("from", "From").kind("date").input())
            (field("until", "Until").kind("date").input())
            (crate::web::common::filters::same_entity(ui))
            button { "Search" }
        }
        @if let Err(refusal) = filter {
            p.message.refused role="alert" { (sentence(&refusal.message)) }
        } @else if entries.data.is_empty() {
            (empty("Nothing like that has happened.", "Widen the search."))
        } @else {
            table.items {
                thead { tr { th { "When" } th { "Who" } th { "Item" } th { "What" } } }
                tbody { @for entry in &entries.data { (row(ui, entry)) } }
            }
            (pager(ui, entries.next.as_deref()))
        }
    };
    Ok(ui.page("Audit", content))
}

fn row(ui: &Ui, entry: &HistoryEntry) -> Markup {
    let subject = ["setting", "user", "job", "queue"]
        .into_iter()
        .find_map(|name| entry.detail.get(name)?.as_str());
    let words = html! {
        (capitalised(&crate::web::common::history::deed(ui, entry))) @if let Some(subject) = subject { ": " bdi { (subject) } }
    };
    html! {
        tr.top {
            td { (ui.exact(entry.at)) }
            td { (crate::web::common::history::actor(ui, entry)) }
            td { @if let Some(item) = entry.item { a href={ "/items/" (item) } data-row { "Item " (item) } } }
            td.title {
                @if entry.detail.is_empty() { (words) } @else {
                    details {
                        summary.plain { (words) }
                        pre tabindex="0" { (serde_json::to_string_pretty(&entry.detail).unwrap_or_default()) }
                    }
                }
            }
        }
    }
}
