//! What a record would bring about, shown before it is saved.

use dueline_domain::{
    Refusal, decode,
    office::{Address, Collection},
};
use dueline_engine::{Context, Error, Result};
use maud::{Markup, html};
use serde_json::Value;

use crate::{
    api::ProblemDetails,
    web::ui::{Ui, sentence},
};

pub(super) fn of(cx: &mut Context, ui: &Ui, address: &Address, value: &Value) -> Option<Markup> {
    let (title, content) = match address.collection {
        Collection::Jobs => ("Next runs", schedule(cx, ui, value)),
        _ => return None,
    };
    let cause = |error: Error| html! { p.muted { (sentence(&ProblemDetails::from(error).detail)) } };
    Some(html! { section.card { h2 { (title) } (content.unwrap_or_else(cause)) } })
}

fn schedule(cx: &Context, ui: &Ui, job: &Value) -> Result<Markup> {
    let schedule = decode(&job["schedule"]).map_err(|problem| Refusal::from(vec![problem]))?;
    let recurrence = cx.office.recurrence(&schedule, job["entity"].as_str().unwrap_or(cx.entity))?;
    dueline_domain::job::must_fire(&recurrence)?;
    Ok(crate::web::jobs::next_runs(ui, &recurrence))
}
