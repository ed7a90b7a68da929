//! The pages of event groups. A group is a tree: it has batches, a batch has executions, and an
//! execution can add further batches. This file has the handlers.

mod details;
mod group_page;
mod label;
mod list_page;

use axum::{extract::Path, response::Response};
use dueline_domain::{Id, Refusal, dispatch::Remedy, worklist::Data};
use dueline_engine::{Context, dispatch};

use crate::web::common::{form::Form, request::PageRequest, ui::Ui};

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
            dispatch::dispatch(cx, group)?;
            Ok(sent.here_with("handled"))
        }
        Some("discard") => {
            dispatch::discard(cx, group)?;
            Ok("/executions?notice=removed".to_owned())
        }
        _ => {
            let remedy = read_remedy(cx, form)?;
            let id = form.require("execution")?;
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
