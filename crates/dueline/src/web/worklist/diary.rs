//! The diary, which lists the scheduled items by the day on which they open. People can move and
//! cancel those that were entered by hand.

use axum::response::Response;
use dueline_calendar::Moment;
use dueline_domain::{
    Refusal,
    office::Collection,
    worklist::{Filter, Patch, kinds},
};
use dueline_engine::{
    Context, Permission, Result,
    worklist::{self, Cancel, ItemView, Span},
};
use maud::{Markup, html};

use super::links::contract_link;
use crate::web::common::{
    filters,
    form::Form,
    history::moment,
    item_table::{assignee, pager},
    request::{PageRequest, Sent},
    selection::parse_id,
    stale,
    ui::{Ui, empty},
};

pub async fn show(request: PageRequest) -> Response {
    request.show(page).await
}

pub async fn act(request: PageRequest) -> Response {
    let sent = request.sent.clone();
    request.act(move |cx, _| handle_form(cx, &sent), page).await
}

/// Cancels or moves an entry, and returns the address to go on to.
fn handle_form(cx: &mut Context, sent: &Sent) -> Result<String> {
    let form = &sent.form;
    let id = parse_id(form.text("id").unwrap_or_default())?;
    stale::check(cx, id, form)?;

    if form.text("do") == Some("cancel") {
        worklist::cancel(cx, id, &Cancel::default())?;
        return Ok(sent.here_with("cancelled"));
    }

    let Some(not_before) = form.moment("not_before", "time", cx.home_zone())? else {
        return Err(Refusal::invalid("not_before", "is required").into());
    };
    let mut patch = Patch::default();
    patch.set("not_before", not_before);
    worklist::change(cx, id, &patch)?;
    Ok(sent.here_with("moved"))
}

fn page(cx: &mut Context, ui: &Ui) -> Result<Markup> {
    let span = Span {
        from: ui.query.get("from")?,
        until: ui.query.get("until")?,
    };
    let query_without_span = ui.query.without("from").without("until");
    let (filter, paging) = filters::read(&query_without_span)?;
    let items = worklist::diary(cx, &filter, span, &paging)?;

    let content = html! {
        (heading(cx, ui))
        (filter_form(ui, &filter, span))
        (entry_table(cx, ui, &items.data))
        (pager(ui, items.next.as_deref()))
    };
    Ok(ui.page("Diary", content))
}

fn heading(cx: &Context, ui: &Ui) -> Markup {
    let new_entry = Form::default()
        .with("kind", Some(kinds::DIARY))
        .with("entity", ui.query.text("entity"))
        .at("/new");
    html! {
        div.heading {
            (filters::heading_in_entity(ui, "Diary"))
            @if cx.may(Permission::EnterItems) {
                a.button.primary href=(new_entry) data-key="a" { "New entry " kbd { "a" } }
            }
        }
    }
}

fn filter_form(ui: &Ui, filter: &Filter, span: Span) -> Markup {
    let person = ui.filter("assignee", "Person").or(filter.assignee.as_ref());
    html! {
        form.filters method="get" role="search" data-submit-on-change {
            (ui.filter("text", "Search").input_type("search").shortcut("/").or(filter.text.as_ref()).input())
            (ui.filter("contract", "Contract").or(filter.contract.as_ref()).input())
            (person.select(Some("Anyone"), ui.clerks()))
            (ui.filter("from", "From").input_type("date").or(span.from).input())
            (ui.filter("until", "Until").input_type("date").or(span.until).input())
            (filters::same_entity(ui))
            button { "Filter" }
        }
    }
}

fn entry_table(cx: &Context, ui: &Ui, items: &[ItemView]) -> Markup {
    if items.is_empty() {
        return empty(
            "Nothing is scheduled here.",
            "An entry with a date stays here until its day, and is then dealt like other work.",
        );
    }

    html! {
        table.items {
            thead {
                tr {
                    th { "Day" }
                    th { "Item" }
                    th.wide { "Contract" }
                    th.with { "For" }
                    th { "Move to" }
                }
            }
            tbody {
                @for item in items { (entry_row(cx, ui, item)) }
            }
        }
    }
}

fn entry_row(cx: &Context, ui: &Ui, item: &ItemView) -> Markup {
    html! {
        tr {
            td {
                @if let Some(not_before) = item.not_before { (moment(ui, not_before)) }
            }
            td.title {
                a href={ "/items/" (item.id) } data-row dir="auto" { (item.title) }
                @if let Some(action) = &item.action {
                    " "
                    span.muted { (ui.office.name_of(Collection::Actions, action)) }
                }
            }
            td.wide { (contract_link(item).unwrap_or_default()) }
            td.with { (assignee(ui, item)) }
            td {
                @if cx.may_edit_diary_entry(item) { (entry_form(ui, item)) }
            }
        }
    }
}

fn entry_form(ui: &Ui, item: &ItemView) -> Markup {
    let FieldValues { date, time } = FieldValues::of(ui, item);
    let title = &item.title;
    let form = html! {
        (stale::version_fields(ui, item))
        input type="hidden" name="id" value=(item.id);
        input type="date" name="not_before" value=[date] required aria-label={ "Date of " (title) };
        @if let Some(time) = time {
            input type="time" name="time" value=(time) aria-label={ "Time of " (title) };
        }
        button name="do" value="move" { "Move" }
        button.quiet name="do" value="cancel" data-confirm={ "Cancel " (title) "?" } { "Cancel" }
    };
    ui.post("inline", form)
}

/// What the fields of an entry's form start with.
#[derive(Default)]
struct FieldValues {
    date: Option<String>,
    /// This is `None` for an entry that has only a date, whose form has no field for a time.
    time: Option<String>,
}

impl FieldValues {
    /// Returns when the entry opens, or what was typed if its form has just been refused.
    fn of(ui: &Ui, item: &ItemView) -> Self {
        let stored = match item.not_before {
            Some(Moment::Instant(at)) => Self {
                date: Some(ui.zone.date(at).to_string()),
                time: Some(ui.zone.local(at).strftime("%H:%M").to_string()),
            },
            Some(Moment::Date(date)) => Self {
                date: Some(date.to_string()),
                time: None,
            },
            None => Self::default(),
        };

        let was_sent = ui.form.text("id") == Some(&item.id.to_string());
        if !was_sent {
            return stored;
        }
        let typed = |name| ui.form.text(name).map(str::to_owned);
        Self {
            date: typed("not_before").or(stored.date),
            time: typed("time").or(stored.time),
        }
    }
}
