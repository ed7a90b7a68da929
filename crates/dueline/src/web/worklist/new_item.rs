//! The page on which a person enters an item by hand, for now or for a later day.

use axum::response::Response;
use dueline_domain::{
    Key, Refusal, decode,
    office::Collection,
    worklist::{NewItem, Phase, kinds},
};
use dueline_engine::{Context, Permission, Result, worklist};
use maud::{Markup, html};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::web::common::{
    amount, field::Field, filters, form::Form, layout::with_amount, request::PageRequest, ui::Ui,
};

/// The form's fields that become the API's fields of the same names, as they were typed.
const PLAIN_FIELDS: [&str; 11] = [
    "kind",
    "title",
    "description",
    "reference",
    "action",
    "customer",
    "order",
    "currency",
    "takes",
    "assignee",
    "team",
];

const KINDS: [(Key, &str); 2] = [
    (kinds::REGISTERED, "Registered work"),
    (kinds::DIARY, "Diary entry"),
];

pub async fn show(request: PageRequest) -> Response {
    request.show(page).await
}

pub async fn act(mut request: PageRequest) -> Response {
    if let Some(key) = idempotency_key(&request.sent.form) {
        request.caller = request.caller.once(&key, &[]);
    }
    request.act(create, page).await
}

/// Returns a key made of the form's random `once` field and its values. A form that is sent twice
/// has the same key both times, and so creates one item.
fn idempotency_key(form: &Form) -> Option<String> {
    let nonce = form.text("once")?;
    let digest = Sha256::digest(format!("{nonce} {}", form.encoded()));
    Some(hex::encode(digest))
}

/// Creates the item, and returns the address of the page that shows it.
fn create(cx: &mut Context, form: &Form) -> Result<String> {
    let new_item = read_new_item(cx, form)?;
    let item = worklist::create(cx, &new_item)?;

    let notice = with_amount("created", &item);
    let address = match item.phase() {
        Phase::Scheduled { .. } => Form::default()
            .with("entity", Some(&item.entity))
            .with("notice", Some(notice))
            .at("/diary"),
        Phase::Open | Phase::Paused | Phase::Held { .. } | Phase::Done | Phase::Cancelled => {
            format!("/items/{}?notice={notice}", item.id)
        }
    };
    Ok(address)
}

fn read_new_item(cx: &Context, form: &Form) -> Result<NewItem, Refusal> {
    let mut new_item: NewItem = decode(as_json(form)).map_err(|problem| vec![problem])?;

    let zone = cx.home_zone();
    let due = form.moment("due_at", "due_time", zone)?;
    new_item.due_at = due.map(|moment| moment.end(zone));
    new_item.not_before = form.moment("not_before", "opening_time", zone)?;
    new_item.amount = amount::from_form(form)?;
    Ok(new_item)
}

/// Returns the plain fields and the contract as the API takes them, so that they are checked alike.
fn as_json(form: &Form) -> Value {
    let mut json = json!({});
    for name in PLAIN_FIELDS {
        if let Some(text) = form.text(name) {
            json[name] = text.into();
        }
    }

    // Half a contract is passed on too, so that the person is told which half is missing.
    let contract_type = form.text("contract.type");
    let contract_id = form.text("contract.id");
    if contract_type.is_some() || contract_id.is_some() {
        json["contract"] = json!({
            "type": contract_type.unwrap_or_default(),
            "id": contract_id.unwrap_or_default(),
        });
    }
    json
}

fn page(cx: &mut Context, ui: &Ui) -> Result<Markup> {
    cx.require(Permission::EnterItems.roles())?;

    let form = html! {
        input type="hidden" name="once" value=(rand::random::<u64>());
        div.fields { (field(ui, "title", "Title").required().input()) }
        (kind_fields(ui))
        (time_fields(ui))
        (reference_fields(ui))
        (work_fields(ui))
        (amount::question(ui))
        (field(ui, "description", "Description").textarea())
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

/// Returns a field that starts with its value in the address, so that a link can fill it in.
fn field<'a>(ui: &'a Ui, name: &'a str, label: &'a str) -> Field<'a> {
    ui.field(name, label).or(ui.query.text(name))
}

fn kind_fields(ui: &Ui) -> Markup {
    let actions = ui.named(Collection::Actions, ui.office.actions.keys());
    let customers = ui.named(Collection::Customers, ui.office.customers.keys());
    html! {
        div.fields {
            (field(ui, "kind", "Kind").select(None, KINDS))
            (field(ui, "action", "Action").select(Some("None"), actions))
            (field(ui, "customer", "Customer").select(Some("None"), customers))
        }
    }
}

fn time_fields(ui: &Ui) -> Markup {
    html! {
        div.fields {
            (field(ui, "not_before", "Not before (empty for now)").input_type("date").input())
            (field(ui, "opening_time", "At (empty for the opening)").input_type("time").input())
            (field(ui, "due_at", "Due (empty for its class's terms)").input_type("date").input())
            (field(ui, "due_time", "At (empty for the day's end)").input_type("time").input())
        }
    }
}

fn reference_fields(ui: &Ui) -> Markup {
    html! {
        div.fields {
            (field(ui, "reference", "Reference").input())
            (field(ui, "contract.type", "Contract type").input())
            (field(ui, "contract.id", "Contract").input())
            (field(ui, "order", "Order").input())
        }
    }
}

fn work_fields(ui: &Ui) -> Markup {
    let teams = ui.named(Collection::Teams, ui.office.teams.keys());
    html! {
        div.fields {
            (field(ui, "amount", "Amount").input())
            (field(ui, "currency", "Currency").input())
            (field(ui, "takes", "Takes, like 45m").input())
            (field(ui, "assignee", "For").select(Some("Whoever has time"), ui.clerks()))
            @if !teams.is_empty() {
                (field(ui, "team", "Only for the team").select(Some("Any"), teams))
            }
        }
    }
}
