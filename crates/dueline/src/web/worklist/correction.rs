//! The page on which a person corrects an item that they entered.
//!
//! The form shows the values that apply, of which some were computed, such as a class's deadline.
//! Only the fields that the person changes are patched, so the others go on being computed.

use std::fmt::Display;

use axum::{extract::Path, response::Response};
use dueline_calendar::{Moment, Zone};
use dueline_domain::{Id, Refusal, limits::PAGE_ROWS, worklist::Patch};
use dueline_engine::{
    Context, Paging, Result,
    worklist::{self, ItemView},
};
use jiff::Timestamp;
use maud::{Markup, html};

use super::item_fields::{self, DateAndTime, ItemFields, PLAIN_FIELDS};
use crate::web::common::{
    amount,
    form::{Form, initial},
    layout::with_amount,
    request::{PageRequest, Sent},
    selection::parse_id,
    stale,
    ui::{Ui, empty},
};

const TITLE: &str = "Correct your entry";

pub async fn show(Path(id): Path<String>, request: PageRequest) -> Response {
    request
        .show(move |cx, ui| page(cx, ui, parse_id(&id)?))
        .await
}

pub async fn act(Path(id): Path<String>, request: PageRequest) -> Response {
    let id = match parse_id(&id) {
        Ok(id) => id,
        Err(refusal) => return request.fail(refusal.into()),
    };
    let work = move |cx: &mut Context, form: &Form| correct(cx, id, form);
    request.act(work, move |cx, ui| page(cx, ui, id)).await
}

/// Corrects the item, and returns the address of its page.
fn correct(cx: &mut Context, id: Id, form: &Form) -> Result<String> {
    stale::check(cx, id, form)?;
    let patch = read_patch(cx, form)?;
    let item = worklist::change(cx, id, &patch)?;

    let notice = with_amount("corrected", &item);
    Ok(format!("/items/{id}?notice={notice}"))
}

/// Returns a patch of the fields that the person has changed.
fn read_patch(cx: &Context, form: &Form) -> Result<Patch, Refusal> {
    let any_changed = |names: &[&str]| names.iter().any(|name| form.has_changed(name));
    let zone = cx.home_zone();

    let mut patch = Patch::default();
    for name in PLAIN_FIELDS {
        if form.has_changed(name) {
            patch.set(name, form.text(name));
        }
    }
    if any_changed(&["contract.type", "contract.id"]) {
        patch.set("contract", item_fields::read_contract(form));
    }
    if any_changed(&["amount"]) {
        patch.set("amount", amount::from_form(form)?);
    }
    if any_changed(&["received_at", "received_time"]) {
        let received_at = item_fields::read_received_at(cx, form)?;
        patch.set("received_at", received_at.unwrap_or(cx.now));
    }
    if any_changed(&["due_at", "due_time"]) {
        patch.set("due_at", item_fields::read_due_at(form, zone)?);
    }
    if any_changed(&["not_before", "opening_time"]) {
        patch.set("not_before", item_fields::read_not_before(form, zone)?);
    }
    Ok(patch)
}

fn page(cx: &mut Context, ui: &Ui, id: Id) -> Result<Markup> {
    let item = worklist::get(cx, id)?;
    let entries = worklist::history(cx, id, &Paging::first(PAGE_ROWS))?;
    if ui.refusal.is_none() && !worklist::may_correct(cx, id)? {
        return Ok(nothing_to_correct(ui, id));
    }

    let initial = values_of(&item, ui.zone);
    let sent = with_only_changed_fields(ui, &initial);
    let mut ui_with_values = Ui::new(cx, &sent);
    ui_with_values.unread = ui.unread;
    let ui = &ui_with_values;

    let fields = ItemFields {
        ui,
        initial: &initial,
    };
    let form = html! {
        (stale::version_fields(ui, &item))
        (initial::field(&initial))
        (fields.render(html! {}))
        div.buttons {
            button.primary { "Save" }
            a.button.quiet href={ "/items/" (id) } { "Back" }
        }
    };
    let content = html! {
        div.heading { h1 { (TITLE) } }
        (stale::changes(ui, &entries.data))
        (ui.post("card stack sheet", form))
    };
    Ok(ui.page(TITLE, content))
}

/// Returns what was sent, without the item's fields that the person left as they were. After a
/// refusal, those follow the item, so that sending the form again undoes nobody else's change.
fn with_only_changed_fields(sent: &Sent, item_values: &Form) -> Sent {
    let mut form = sent.form.clone();
    for (name, _) in item_values.fields() {
        if !sent.form.has_changed(name) {
            form = form.without(name);
        }
    }
    Sent {
        form,
        ..sent.clone()
    }
}

fn nothing_to_correct(ui: &Ui, id: Id) -> Markup {
    let back = html! { a href={ "/items/" (id) } { "Back to the item" } };
    let content = html! {
        div.heading { h1 { (TITLE) } }
        (empty("Only the person who entered an item can correct it, until it is finished.", back))
    };
    ui.page(TITLE, content)
}

/// Returns an item's values as the form's fields show them. It has every field, even an empty one.
fn values_of(item: &ItemView, zone: &Zone) -> Form {
    let contract = item.contract.as_ref();
    let due = item.due_at.map(|due_at| deadline_as_moment(due_at, zone));

    let mut values = Form::default();
    put(&mut values, "title", Some(&item.title));
    put(&mut values, "description", item.description.as_ref());
    put(&mut values, "reference", item.reference.as_ref());
    put(&mut values, "action", item.action.as_ref());
    put(&mut values, "customer", item.customer.as_ref());
    put(&mut values, "order", item.order.as_ref());
    put(&mut values, "amount", item.amount);
    put(&mut values, "currency", item.currency);
    put(&mut values, "takes", Some(item.takes));
    put(&mut values, "team", item.team.as_ref());
    put(&mut values, "contract.type", contract.map(|it| &it.r#type));
    put(&mut values, "contract.id", contract.map(|it| &it.id));

    let times = [
        (
            "received_at",
            "received_time",
            Some(Moment::Instant(item.received_at)),
        ),
        ("due_at", "due_time", due),
        ("not_before", "opening_time", item.not_before),
    ];
    for (date_field, time_field, moment) in times {
        let shown = DateAndTime::of(moment, zone);
        put(&mut values, date_field, shown.date);
        put(&mut values, time_field, shown.time);
    }
    values
}

fn put(values: &mut Form, name: &str, value: Option<impl Display>) {
    let text = value.map(|value| value.to_string());
    values.push(name.to_owned(), text.unwrap_or_default());
}

/// Returns a deadline at midnight as the date that it ends, which is how a person enters it.
fn deadline_as_moment(due_at: Timestamp, zone: &Zone) -> Moment {
    let date = zone.date(due_at);
    match date.yesterday() {
        Ok(day_before) if due_at == zone.start_of(date) => Moment::Date(day_before),
        _ => Moment::Instant(due_at),
    }
}
