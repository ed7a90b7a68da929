//! The pages of request queues: a list with each queue's depth and age, and a queue's own page with
//! its requests. This file has the handlers.

mod list_page;
mod queue_page;
mod requests;
mod status;

use axum::{extract::Path, response::Response};
use dueline_domain::{Key, Refusal};
use dueline_engine::{
    Context, Result,
    queue::{self, Selected},
};

use crate::web::{
    common::{form::Form, request::PageRequest, selection::selected_ids, ui::Ui},
    settings,
};

pub async fn list(request: PageRequest) -> Response {
    request.show(list_page::page).await
}

pub async fn show(Path(key): Path<Key>, request: PageRequest) -> Response {
    let page = move |cx: &mut Context, ui: &Ui| queue_page::page(cx, ui, &key);
    request.show(page).await
}

/// Suspends or resumes a queue, or requeues or discards some of its requests.
pub async fn act(Path(key): Path<Key>, request: PageRequest) -> Response {
    let outcome = match request.sent.form.text("do") {
        Some("suspend") => set_suspended(&request, key.clone(), true).await,
        Some("resume") => set_suspended(&request, key.clone(), false).await,
        _ => handle_selected(&request, key.clone()).await,
    };

    let page = move |cx: &mut Context, ui: &Ui| queue_page::page(cx, ui, &key);
    request.redirect_or_show_refusal(outcome, page).await
}

/// Suspends or resumes a queue, and returns the address to go on to. This is a change of the
/// settings, so it may have to wait for a second admin.
async fn set_suspended(request: &PageRequest, key: Key, suspended: bool) -> Result<String> {
    let submitted = request
        .engine
        .set_suspended(&request.caller, key, suspended)
        .await?;
    Ok(settings::address_after_change(
        request.sent.uri.path(),
        &submitted,
        "handled",
    ))
}

/// Requeues or discards the queued requests that the form names, and returns the address to go on
/// to.
async fn handle_selected(request: &PageRequest, key: Key) -> Result<String> {
    let sent = request.sent.clone();
    let work = move |cx: &mut Context| match sent.form.text("do") {
        Some("requeue-dead") => queue::requeue(cx, &key, &Selected::default()),
        Some("discard") => {
            let selected = read_selected(&sent.form)?;
            queue::discard(cx, &key, &selected)
        }
        _ => {
            let selected = read_selected(&sent.form)?;
            queue::requeue(cx, &key, &selected)
        }
    };
    request.engine.write(&request.caller, work).await?;

    // The queued request whose details were open may be gone now.
    let query = request
        .sent
        .query
        .without("request")
        .with("notice", Some("handled"));
    Ok(query.at(request.sent.uri.path()))
}

fn read_selected(form: &Form) -> Result<Selected, Refusal> {
    let ids = selected_ids(form)?;
    Ok(Selected { ids: Some(ids) })
}
