//! The page on which a person enters an item by hand, for now or for a later day.

use std::fs::File;

use axum::{
    extract::{FromRequest, Request, State},
    response::Response,
};
use dueline_domain::{
    Key, Refusal, decode,
    worklist::{NewItem, kinds},
};
use dueline_engine::{Context, Engine, Permission, Result, documents::NewDocument, worklist};
use maud::{Markup, html};
use serde_json::json;

use super::{
    case_fields, documents,
    item_fields::{self, ItemFields, PLAIN_FIELDS},
};
use crate::upload::SizeLimit;
use crate::web::common::{
    amount, filters,
    form::{
        Form,
        files::{self, Upload},
    },
    layout::with_amount,
    request::PageRequest,
    ui::Ui,
};

const KINDS: [(Key, &str); 2] = [
    (kinds::REGISTERED, "Registered work"),
    (kinds::DIARY, "Diary entry"),
];

pub async fn show(request: PageRequest) -> Response {
    request.show(page).await
}

pub async fn act(State(engine): State<Engine>, request: Request) -> Response {
    if files::has_files(&request) {
        return upload_mail(&engine, request).await;
    }
    match PageRequest::from_request(request, &engine).await {
        Ok(request) => request.act(create, page).await,
        Err(response) => response,
    }
}

async fn upload_mail(engine: &Engine, request: Request) -> Response {
    let check_rights = |cx: &mut Context| Ok(cx.require(Permission::EnterItems.roles())?);
    match files::receive(request, engine, SizeLimit::DOCUMENT, check_rights).await {
        Ok(Upload { request, files }) => {
            let outcome = enter_mail(&request, files).await;
            request.redirect_or_show_refusal(outcome, page).await
        }
        Err(response) => *response,
    }
}

/// Makes an item of a saved mail, and returns the address of its page.
async fn enter_mail(request: &PageRequest, files: Vec<NewDocument<File>>) -> Result<String> {
    let Ok([file]) = <[_; 1]>::try_from(files) else {
        return Err(Refusal::invalid("file", "choose exactly one mail").into());
    };

    let delivered = request
        .engine
        .enter_mail(&request.caller, file.bytes)
        .await?;
    let notice = if delivered.duplicate {
        "mail-known"
    } else {
        "mail-entered"
    };
    Ok(format!("/items/{}?notice={notice}", delivered.item))
}

/// Creates the item, and returns the address of the page that shows it.
fn create(cx: &mut Context, form: &Form) -> Result<String> {
    let new_item = read_new_item(cx, form)?;
    let item = worklist::create(cx, &new_item)?;

    let notice = with_amount("created", &item);
    if item.phase().is_scheduled() {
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
    new_item.fields = Some(case_fields::changed_in(form));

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
    let action = ui.form.text("action").or(ui.query.text("action"));
    let only_when_new = html! {
        (case_fields::of_new_item(ui, action))
        div.fields {
            (fields.field("kind", "Kind").select(None, KINDS))
            (fields.field("assignee", "For the person")
                .select(Some("Whoever has time"), ui.clerks()))
        }
    };
    let form = html! {
        (fields.render(only_when_new))
        div.buttons {
            button.primary { "Create" }
        }
    };
    let content = html! {
        div.heading { (filters::heading_in_entity(ui, "New item")) }
        (ui.post("card stack sheet", form))
        section.card.sheet {
            h2 { "Or make it from a mail" }
            (documents::drop_form(ui, "Drop its .eml file on this page, or choose it", false))
        }
    };
    Ok(ui.page("New item", content))
}
