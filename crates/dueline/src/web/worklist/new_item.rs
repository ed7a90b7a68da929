//! The page on which a person enters an item by hand, for now or for a later day.

use axum::response::Response;
use dueline_domain::{
    Key, Refusal, decode,
    worklist::{NewItem, State, kinds},
};
use dueline_engine::{Context, Permission, Result, worklist};
use maud::{Markup, html};
use serde_json::json;

use super::item_fields::{self, ItemFields, PLAIN_FIELDS};
use crate::web::common::{
    amount, filters, form::Form, layout::with_amount, request::PageRequest, ui::Ui,
};

const KINDS: [(Key, &str); 2] = [
    (kinds::REGISTERED, "Registered work"),
    (kinds::DIARY, "Diary entry"),
];

pub async fn show(request: PageRequest) -> Response {
    request.show(page).await
}

pub async fn act(request: PageRequest) -> Response {
    request.act(create, page).await
}

/// Creates the item, and returns the address of the page that shows it.
fn create(cx: &mut Context, form: &Form) -> Result<String> {
    let new_item = read_new_item(cx, form)?;
    let item = worklist::create(cx, &new_item)?;

    let notice = with_amount("created", &item);
    if item.state == State::Scheduled {
        let query = Form::default()
            .with("entity", Some(&item.entity))
            .with("notice", Some(notice));
        return Ok(query.at("/diary"));
    }
    Ok(format!("/items/{}?notice={notice}", item.id))
}

fn read_new_item(cx: &Context, form: &Form) -> Result<NewItem, Refusal> {
    // The plain fields go through JSON, so that they are checked as the API checks them.
    let mut json = json!({ "contract": item_fields::read_contract(form) });
    for name in PLAIN_FIELDS.into_iter().chain(["kind", "assignee"]) {
        if let Some(text) = form.text(name) {
            json[name] = text.into();
        }
    }
    let mut new_item: NewItem = decode(json)?;

    let zone = cx.home_zone();
    new_item.received_at = item_fields::read_received_at(cx, form)?;
    new_item.due_at = item_fields::read_due_at(form, zone)?;
    new_item.not_before = item_fields::read_not_before(form, zone)?;
    new_item.amount = amount::from_form(form)?;

    if let (Some(due_at), Some(not_before)) = (new_item.due_at, new_item.not_before)
        && due_at <= not_before.start(zone)
    {
        return Err(Refusal::invalid("due_at", "is before the item opens"));
    }
    Ok(new_item)
}

fn page(cx: &mut Context, ui: &Ui) -> Result<Markup> {
    cx.require(Permission::EnterItems.roles())?;

    // The fields start with their values in the address, so that a link can fill them in.
    let fields = ItemFields {
        ui,
        initial: &ui.query,
    };
    let kind_and_person = html! {
        (fields.field("kind", "Kind").select(None, KINDS))
        (fields.field("assignee", "For the person").select(Some("Whoever has time"), ui.clerks()))
    };
    let form = html! {
        (fields.render(kind_and_person))
        div.buttons {
            button.primary { "Create" }
        }
    };
    let content = html! {
        div.heading { (filters::heading_in_entity(ui, "New item")) }
        (ui.post("card stack sheet", form))
    };
    Ok(ui.page("New item", content))
}
