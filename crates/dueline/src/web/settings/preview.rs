//! What a record would bring about, shown before it is saved.

use dueline_domain::{
    Refusal,
    balancing::Balancing,
    decode,
    office::{Address, Collection},
};
use dueline_engine::{Context, Error, Result};
use maud::{Markup, html};
use serde_json::Value;

use crate::{
    api::ProblemDetails,
    web::common::{
        rules::rules_table,
        schedule::next_runs,
        ui::{Ui, grouped, sentence},
    },
};

pub(super) fn of(cx: &mut Context, ui: &Ui, address: &Address, value: &Value) -> Option<Markup> {
    let (title, content) = match address.collection {
        Collection::Jobs => ("Next runs", schedule(cx, ui, value)),
        Collection::Balancing => ("With these rules", rules(cx, ui, value)),
        _ => return None,
    };
    let cause =
        |error: Error| html! { p.muted { (sentence(&ProblemDetails::from(error).detail)) } };
    Some(html! { section.card { h2 { (title) } (content.unwrap_or_else(cause)) } })
}

fn rules(cx: &mut Context, ui: &Ui, value: &Value) -> Result<Markup> {
    let balancing: Balancing = decode(value).map_err(|problem| Refusal::from(vec![problem]))?;
    let preview = dueline_engine::balancing::preview(cx, balancing.clone())?;
    Ok(html! {
        p {
            strong { (grouped(preview.changed)) }
            " of the " @if preview.truncated { "first " }
            (grouped(preview.matches.iter().sum::<usize>()))
            " open items in " (ui.office.name_of(Collection::Entities, cx.entity)) " would get another priority."
        }
        (rules_table(ui, &balancing.rules, Some(&preview.matches)))
        @if !preview.first.is_empty() {
            table {
                thead { tr { th { "Would come first" } th.number { "Now at" } } }
                tbody {
                    @for (position, item) in &preview.first {
                        tr { td.title dir="auto" { (item.title) } td.number { (position) } }
                    }
                }
            }
        }
    })
}

fn schedule(cx: &Context, ui: &Ui, job: &Value) -> Result<Markup> {
    let schedule = decode(&job["schedule"]).map_err(|problem| Refusal::from(vec![problem]))?;
    let recurrence = cx
        .office
        .recurrence(&schedule, job["entity"].as_str().unwrap_or(cx.entity))?;
    dueline_domain::job::must_fire(&recurrence)?;
    Ok(next_runs(ui, &recurrence))
}
