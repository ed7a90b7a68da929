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

use super::{item_fields::DateAndTime, links::contract_link};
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
        let reason = form.get("reason")?;
        worklist::cancel(cx, id, &Cancel { reason })?;
        return Ok(sent.here_with("cancelled"));
    }

    let Some(not_before) = form.moment("not_before", "time", cx.home_zone())? else {
        return Err(Refusal::invalid("not_before", "is required").into());
    };
    if not_before.end(cx.home_zone()) <= cx.now {
        return Err(Refusal::invalid("not_before", "has already passed").into());
    }

    let mut patch = Patch::default();
    patch.set("not_before", not_before);
    let before = worklist::get(cx, id)?;
    let after = worklist::change(cx, id, &patch)?;

    if after.due_at == before.due_at {
        Ok(sent.here_with("moved"))
    } else {
        Ok(sent.here_with("moved-with-due"))
    }
}

fn page(cx: &mut Context, ui: &Ui) -> Result<Markup> {
    let (mut filter, paging) = filters::read(&ui.query)?;
    let span = Span::take_from(&mut filter);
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
                    th.wide { "Due" }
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
            td { (opening(ui, item)) }
            td.title {
                a href={ "/items/" (item.id) } data-row dir="auto" { (item.title) }
                @if let Some(action) = &item.action {
                    " "
                    span.muted { (ui.office.name_of(Collection::Actions, action)) }
                }
            }
            td.wide { (contract_link(item).unwrap_or_default()) }
            td.wide {
                @if let Some(due_at) = item.due_at { (ui.exact(due_at)) }
            }
            td.with { (assignee(ui, item)) }
            td.move {
                @if cx.may_edit_diary_entry(item) { (entry_form(ui, item)) }
            }
        }
    }
}

/// Renders when an entry opens. One that is set for a holiday or a weekend opens on the next working
/// day, and is shown on that day.
fn opening(ui: &Ui, item: &ItemView) -> Markup {
    let Some(opens_at) = item.opens_at else {
        return html! {};
    };
    let Some(Moment::Date(set_for)) = item.not_before else {
        return ui.exact(opens_at);
    };

    let opens_on = ui.office.time_of_entity(&item.entity).zone.date(opens_at);
    html! {
        (moment(ui, Moment::Date(opens_on)))
        @if opens_on != set_for {
            br;
            small.muted { "The office is closed on " (set_for.strftime("%a %-d %b")) }
        }
    }
}

fn entry_form(ui: &Ui, item: &ItemView) -> Markup {
    let DateAndTime { date, time } = field_values(ui, item);
    let title = &item.title;
    let form = html! {
        (stale::version_fields(ui, item))
        input type="hidden" name="id" value=(item.id);
        input type="date" name="not_before" value=[date] required aria-label={ "Date of " (title) };
        @if let Some(time) = time {
            input type="time" name="time" value=(time) aria-label={ "Time of " (title) };
        }
        button name="do" value="move" { "Move" }
        input type="hidden" name="reason" value="";
        button.quiet name="do" value="cancel" data-ask-reason={ "Cancel " (title) "? You can say why." } {
            "Cancel"
        }
    };
    ui.post("inline", form)
}

/// Returns when an entry opens, or what was typed if its form has just been refused.
fn field_values(ui: &Ui, item: &ItemView) -> DateAndTime {
    let stored = DateAndTime::of(item.not_before, ui.zone);
    let was_sent = ui.form.text("id") == Some(&item.id.to_string());
    if !was_sent {
        return stored;
    }

    let typed = |name| ui.form.text(name).map(str::to_owned);
    DateAndTime {
        date: typed("not_before").or(stored.date),
        time: typed("time").or(stored.time),
    }
}
