//! Registering work by hand, for now or for a later day.

use axum::response::Response;
use dueline_domain::{
    Refusal, decode,
    office::{Collection, Role},
    worklist::{NewItem, State, kinds},
};
use dueline_engine::{Context, Result, worklist};
use maud::{Markup, html};
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::web::common::{amount, form::Form, layout::with_amount, request::PageRequest, ui::Ui};

/// Those that are sent on as they were typed.
const FIELDS: [&str; 11] = [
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

pub async fn show(visit: PageRequest) -> Response {
    visit.show(page).await
}

pub async fn act(mut visit: PageRequest) -> Response {
    // A form that is sent twice has the same key and the same values, and so creates one item.
    if let Some(key) = visit.sent.form.text("once") {
        let values = visit.sent.form.encoded();
        let key = hex::encode(Sha256::digest(format!("{key} {values}")));
        visit.caller = visit.caller.once(&key, &[]);
    }
    let create = |cx: &mut Context, form: &Form| {
        let item = worklist::create(cx, &read(cx, form)?)?;
        let notice = with_amount("created", &item);
        Ok(match item.state {
            State::Scheduled => Form::default()
                .with("entity", Some(item.entity))
                .with("notice", Some(notice))
                .at("/diary"),
            _ => format!("/items/{}?notice={notice}", item.id),
        })
    };
    visit.act(create, page).await
}

fn read(cx: &Context, form: &Form) -> Result<NewItem, Refusal> {
    let mut fields: serde_json::Value = FIELDS
        .into_iter()
        .filter_map(|name| Some((name, form.text(name)?)))
        .collect();
    if let parts @ ([Some(_), _] | [_, Some(_)]) =
        ["contract.type", "contract.id"].map(|name| form.text(name))
    {
        fields["contract"] =
            json!({ "type": parts[0].unwrap_or_default(), "id": parts[1].unwrap_or_default() });
    }
    let zone = cx.home_zone();
    let new: NewItem = decode(fields).map_err(|problem| vec![problem])?;
    let due_at = form
        .moment("due_at", "due_time", zone)?
        .map(|moment| moment.end(zone));
    Ok(NewItem {
        not_before: form.moment("not_before", "opening_time", zone)?,
        due_at,
        amount: amount::from_form(form)?,
        ..new
    })
}

fn page(cx: &mut Context, ui: &Ui) -> Result<Markup> {
    cx.require(&[Role::Clerk, Role::Lead])?;
    let office = ui.office;
    let field = |name, label| ui.field(name, label).or(ui.query.text(name));
    let sorts = [
        (kinds::REGISTERED, "Registered work"),
        (kinds::DIARY, "Diary entry"),
    ];
    let form = html! {
        input type="hidden" name="once" value=(rand::random::<u64>());
        div.fields { (field("title", "Title").required().input()) }
        div.fields {
            (field("kind", "Kind").select(None, sorts))
            (field("action", "Action").select(Some("None"), ui.named(Collection::Actions, office.actions.keys())))
            (field("customer", "Customer").select(Some("None"), ui.named(Collection::Customers, office.customers.keys())))
        }
        div.fields {
            (field("not_before", "Not before (empty for now)").kind("date").input())
            (field("opening_time", "At (empty for the opening)").kind("time").input())
            (field("due_at", "Due (empty for its class's terms)").kind("date").input())
            (field("due_time", "At (empty for the day's end)").kind("time").input())
        }
        div.fields {
            (field("reference", "Reference").input())
            (field("contract.type", "Contract type").input())
            (field("contract.id", "Contract").input())
            (field("order", "Order").input())
        }
        div.fields {
            (field("amount", "Amount").input())
            (field("currency", "Currency").input())
            (field("takes", "Takes, like 45m").input())
            (field("assignee", "For").select(Some("Whoever has time"), ui.clerks()))
            @if !office.teams.is_empty() {
                (field("team", "Only for the team").select(Some("Any"), ui.named(Collection::Teams, office.teams.keys())))
            }
        }
        (amount::question(ui))
        (field("description", "Description").area())
        div.buttons { button.primary { "Create" } }
    };
    let content = html! {
        div.heading { (crate::web::common::filters::heading_in_entity(ui, "New item")) }
        (ui.post("card stack sheet", form))
    };
    Ok(ui.page("New item", content))
}
