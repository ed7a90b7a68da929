//! What is coming, day by day.

use axum::response::Response;
use dueline_calendar::Moment;
use dueline_domain::{
    Refusal,
    office::{Collection, Role},
    worklist::{Patch, kinds},
};
use dueline_engine::{
    Context, Result,
    worklist::{self, Cancel, ItemView, Span},
};
use jiff::civil::Date;
use maud::{Markup, html};

use super::{item::id_from, steps::contract_link};
use crate::web::common::{
    filters,
    form::Form,
    item_table::{pager, with},
    request::PageRequest,
    stale,
    ui::{Ui, empty},
};

pub async fn show(visit: PageRequest) -> Response {
    visit.show(page).await
}

pub async fn act(visit: PageRequest) -> Response {
    let sent = visit.sent.clone();
    let act = move |cx: &mut Context, form: &Form| {
        let id = id_from(form.text("id").unwrap_or_default())?;
        stale::check(cx, id, form)?;
        if form.text("do") == Some("cancel") {
            return worklist::cancel(cx, id, &Cancel::default())
                .map(|_| sent.here_with("cancelled"));
        }
        let zone = cx.home_zone();
        let moment = form
            .moment("not_before", "time", zone)?
            .ok_or_else(|| Refusal::invalid("not_before", "is required"))?;
        let mut patch = Patch::default();
        patch.set("not_before", moment);
        worklist::change(cx, id, &patch).map(|_| sent.here_with("moved"))
    };
    visit.act(act, page).await
}

fn page(cx: &mut Context, ui: &Ui) -> Result<Markup> {
    let span = Span {
        from: ui.query.get("from")?,
        until: ui.query.get("until")?,
    };
    let (filter, paging) = filters::read(
        &ui.query
            .with("from", None::<&str>)
            .with("until", None::<&str>),
    )?;
    let items = worklist::diary(cx, &filter, span, &paging)?;
    let new = Form::default()
        .with("kind", Some(kinds::DIARY))
        .with("entity", ui.query.text("entity"));
    let content = html! {
        div.heading {
            (filters::heading_in_entity(ui, "Diary"))
            @if ui.is(&[Role::Clerk, Role::Lead]) {
                a.button.primary href=(new.at("/new")) data-key="a" { "New entry " kbd { "a" } }
            }
        }
        form.filters method="get" role="search" data-submit-on-change {
            (ui.filter("text", "Search").kind("search").key("/").or(filter.text.as_ref()).input())
            (ui.filter("contract", "Contract").or(filter.contract.as_ref()).input())
            (ui.filter("assignee", "Person").or(filter.assignee.as_ref()).select(Some("Anyone"), ui.clerks()))
            (ui.filter("from", "From").kind("date").or(span.from).input())
            (ui.filter("until", "Until").kind("date").or(span.until).input())
            (filters::same_entity(ui))
            button { "Filter" }
        }
        @if items.data.is_empty() {
            (empty(
                "Nothing is scheduled here.",
                "An entry with a date stays here until its day, and is then dealt like other work.",
            ))
        } @else {
            table.items {
                thead { tr { th { "Day" } th { "Item" } th.wide { "Contract" } th.with { "For" } th { "Move to" } } }
                tbody { @for item in &items.data { (row(ui, item)) } }
            }
        }
        (pager(ui, items.next.as_deref()))
    };
    Ok(ui.page("Diary", content))
}

fn row(ui: &Ui, item: &ItemView) -> Markup {
    let (date, time): (Option<Date>, _) = match item.not_before {
        Some(Moment::Instant(at)) => (
            Some(ui.zone.date(at)),
            Some(ui.zone.local(at).strftime("%H:%M")),
        ),
        Some(Moment::Date(date)) => (Some(date), None),
        None => (None, None),
    };
    // A refused form keeps what was typed, beside the day that the item has now.
    let was_sent = ui.form.text("id") == Some(&item.id.to_string());
    let typed = |name| ui.form.text(name).filter(|_| was_sent).map(str::to_owned);
    let date = typed("not_before").or(date.map(|date| date.to_string()));
    let time = typed("time").or(time.map(|time| time.to_string()));
    let controls = html! {
        (stale::marks(ui, item))
        input type="hidden" name="id" value=(item.id);
        input type="date" name="not_before" value=[date] required aria-label={ "Date of " (item.title) };
        @if let Some(time) = time { input type="time" name="time" value=(time) aria-label={ "Time of " (item.title) }; }
        button name="do" value="move" { "Move" }
        button.quiet name="do" value="cancel" data-confirm={ "Cancel " (item.title) "?" } { "Cancel" }
    };
    html! {
        tr {
            td { @if let Some(moment) = item.not_before { (crate::web::common::history::moment(ui, moment)) } }
            td.title {
                a href={ "/items/" (item.id) } data-row dir="auto" { (item.title) }
                @if let Some(action) = &item.action { " " span.muted { (ui.office.name_of(Collection::Actions, action)) } }
            }
            td.wide { (contract_link(item).unwrap_or_default()) }
            td.with { (with(ui, item)) }
            td {
                @if kinds::BY_HAND.contains(&item.kind) && ui.is(&[Role::Clerk, Role::Lead]) {
                    (ui.post("inline", controls))
                }
            }
        }
    }
}
