//! The pages of event groups. A group is a tree: it has batches, a batch has executions, and an
//! execution can add further batches. This file has the handlers.

mod details;
mod group_page;
mod label;
mod list_page;

use axum::{extract::Path, response::Response};
use dueline_domain::{Id, Refusal, dispatch::Remedy, worklist::Data};
use dueline_engine::{Context, Result, dispatch};

use crate::web::common::{form::Form, request::PageRequest, stale, ui::Ui};

pub async fn list(request: PageRequest) -> Response {
    request.show(list_page::page).await
}

pub async fn show(Path(group): Path<Id>, request: PageRequest) -> Response {
    let page = move |cx: &mut Context, ui: &Ui| group_page::page(cx, ui, group);
    request.show(page).await
}

/// Dispatches or discards a group, or applies a remedy to one of its executions.
pub async fn act(Path(group): Path<Id>, request: PageRequest) -> Response {
    let sent = request.sent.clone();
    let work = move |cx: &mut Context, form: &Form| match form.text("do") {
        Some("dispatch") => {
            check_group(cx, group, form)?;
            dispatch::dispatch(cx, group)?;
            Ok(sent.here_with("handled"))
        }
        Some("discard") => {
            check_group(cx, group, form)?;
            dispatch::discard(cx, group)?;
            Ok("/executions?notice=removed".to_owned())
        }
        _ => {
            let remedy = read_remedy(cx, form)?;
            let id = form.require("execution")?;
            check_execution(cx, id, form)?;
            let execution = dispatch::remedy(cx, id, &remedy)?;

            let query = sent
                .query
                .with("execution", Some(execution.id))
                .with("notice", Some("handled"));
            Ok(query.at(&format!("/executions/{group}")))
        }
    };

    let page = move |cx: &mut Context, ui: &Ui| group_page::page(cx, ui, group);
    request.act(work, page).await
}

/// Refuses the form if the group has gained batches that its page didn't show.
fn check_group(cx: &mut Context, id: Id, form: &Form) -> Result<()> {
    let group = dispatch::lock_group(cx, id)?;
    stale::check_state(form, "group", &group_page::fingerprint(&group))?;
    Ok(())
}

/// Refuses the form if the execution is no longer in the state that its page showed.
fn check_execution(cx: &mut Context, id: Id, form: &Form) -> Result<()> {
    let group = dispatch::execution(cx, id)?.group;
    dispatch::lock_group(cx, group)?;

    let execution = dispatch::execution(cx, id)?;
    stale::check_state(form, "execution", &execution.state.to_string())?;
    Ok(())
}

fn read_remedy(cx: &Context, form: &Form) -> Result<Remedy, Refusal> {
    match form.text("do") {
        Some("cancel") => Ok(Remedy::Cancel),
        Some("put-off") => {
            let zone = cx.home_zone();
            let Some(until) = form.moment("until", "time", zone)? else {
                return Err(Refusal::invalid("until", "is required"));
            };
            Ok(Remedy::PutOff(until.start(zone)))
        }
        Some("bypass") => {
            let result = form.text("result").and_then(Data::of_answer);
            Ok(Remedy::Bypass(result))
        }
        _ => Ok(Remedy::Retry),
    }
}
