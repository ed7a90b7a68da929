//! Carries out a record's form: creates, saves or removes the record, or suspends its user.

use axum::response::Response;
use dueline_domain::{
    ErrorKind, Refusal,
    office::{Address, Collection},
};
use dueline_engine::{
    Context, Result,
    office::{NO_VERSION, Setting},
};
use serde_json::Value;

use super::{
    address_after_change, amounts, conflict, list_path, path, reader, record, shape::Shape,
    suspension, user_impact,
};
use crate::web::common::{
    form::body::form_too_large,
    request::{PageRequest, is_refused_as},
    ui::Ui,
};

pub(super) async fn act(request: PageRequest, address: Address) -> Response {
    if reader::is_too_large(&request.sent.form) {
        return form_too_large();
    }

    match impact_to_show(&request, &address).await {
        Ok(None) => {}
        Ok(Some(impact)) => {
            return request
                .show(move |cx, ui| record::page(cx, ui, &address, Some(&impact)))
                .await;
        }
        Err(error) => {
            let page = move |cx: &mut Context, ui: &Ui| record::page(cx, ui, &address, None);
            return request.redirect_or_show_refusal(Err(error), page).await;
        }
    }

    let action = request.sent.form.text("do");
    let is_new = record::is_new(&address);
    let outcome = match action {
        Some("save") if is_new => create(&request, address.collection).await,
        Some("save") => save(&request, &address).await,
        Some("remove") => remove(&request, &address).await,
        Some("suspend") => suspend(&request, &address).await,
        // The other buttons preview the record or rearrange a list in it, and store nothing.
        _ => return record::show(request, address).await,
    };
    let outcome = outcome.map_err(conflict::in_plain_words);

    let back = if is_new || action == Some("remove") {
        list_path(address.collection)
    } else {
        path(&address)
    };
    let if_repeated = format!("{back}?notice=already-sent");
    request
        .redirect_or_show_refusal_once(outcome, &if_repeated, move |cx, ui| {
            record::page(cx, ui, &address, None)
        })
        .await
}

/// Returns what a change of a user would do to the open work, if the page is to show that next.
async fn impact_to_show(
    request: &PageRequest,
    address: &Address,
) -> Result<Option<user_impact::Shown>> {
    let form = &request.sent.form;
    let Some(user) = suspension::user_at(address) else {
        return Ok(None);
    };

    if user_impact::is_asked_for(form) {
        user_impact::carry_out(request, address, user)
            .await
            .map(Some)
    } else if form.text("do") == Some("save") {
        user_impact::to_confirm(request, address, user).await
    } else {
        Ok(None)
    }
}

/// Reads a record in a transaction of its own. Returns `None` if the caller can see none there.
pub(in crate::web) async fn load(
    request: &PageRequest,
    address: &Address,
) -> Result<Option<Setting>> {
    let address = address.clone();
    request
        .engine
        .read(&request.caller, move |cx| record::find(cx, &address))
        .await
}

async fn create(request: &PageRequest, collection: Collection) -> Result<String> {
    let address = Address::keyed(collection, request.sent.form.require("key")?);
    match put(request, &address, &Value::Null, Some(NO_VERSION)).await {
        // The record has a version, so it already exists.
        Err(error) if is_refused_as(&error, ErrorKind::Outdated) => {
            Err(Refusal::invalid("key", "is taken").into())
        }
        outcome => outcome,
    }
}

async fn save(request: &PageRequest, address: &Address) -> Result<String> {
    let stored = load(request, address).await?;
    let stored = stored.map_or(Value::Null, |setting| setting.body);
    let version = request.sent.form.get("version")?;
    put(request, address, &stored, version).await
}

/// Stores the form's values at an address that now holds `stored`, and returns where to go next.
async fn put(
    request: &PageRequest,
    address: &Address,
    stored: &Value,
    version: Option<i64>,
) -> Result<String> {
    let record = typed_record(request, address, stored)?;
    let saved = request
        .engine
        .put_setting(&request.caller_once(), address.clone(), record, version)
        .await?;
    Ok(address_after_change(&path(address), &saved, "saved"))
}

/// Returns the record that the form describes, for an address that now holds `stored`.
pub(super) fn typed_record(
    request: &PageRequest,
    address: &Address,
    stored: &Value,
) -> Result<Value> {
    let shape = Shape::of(address.collection);
    let mut record = reader::record(&request.sent.form, shape);
    reader::refuse_repeated_keys(&record, shape)?;
    amounts::normalise(&mut record, stored, shape)?;
    Ok(record)
}

async fn remove(request: &PageRequest, address: &Address) -> Result<String> {
    let version = request.sent.form.get("version")?;
    let removed = request
        .engine
        .remove_setting(&request.caller_once(), address.clone(), version)
        .await?;
    Ok(address_after_change(
        &list_path(address.collection),
        &removed,
        "removed",
    ))
}

async fn suspend(request: &PageRequest, address: &Address) -> Result<String> {
    let user = suspension::user_at(address).ok_or_else(|| Refusal::not_found("such user"))?;
    request
        .engine
        .suspend_user(&request.caller_once(), user)
        .await?;
    Ok(path(address))
}
