//! Shows what a record would bring about, before it is saved.

use dueline_domain::{
    Refusal,
    balancing::Balancing,
    decode,
    office::{Address, Collection},
};
use dueline_engine::{Context, Result};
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

/// Renders the preview of a record as it is typed, or returns `None` if its collection has none.
pub(super) fn of(cx: &mut Context, ui: &Ui, address: &Address, record: &Value) -> Option<Markup> {
    match address.collection {
        Collection::Jobs => Some(card("Next runs", job_runs(cx, ui, record))),
        Collection::Balancing => Some(card("With these rules", rule_effects(cx, ui, record))),
        Collection::Organisation
        | Collection::Calendars
        | Collection::Entities
        | Collection::Teams
        | Collection::Actions
        | Collection::Slas
        | Collection::Customers
        | Collection::Kinds
        | Collection::Users
        | Collection::Alerts
        | Collection::Queues
        | Collection::Requestors
        | Collection::Managers
        | Collection::Triggers
        | Collection::Mailboxes => None,
    }
}

/// Renders a preview, or why there is none, as when the record is only half filled in.
fn card(title: &str, content: Result<Markup>) -> Markup {
    html! {
        section.card {
            h2 { (title) }
            @match content {
                Ok(content) => (content),
                Err(error) => p.muted { (sentence(&ProblemDetails::from(error).detail)) },
            }
        }
    }
}

/// Renders how a draft of the balancing rules would order the open items.
fn rule_effects(cx: &mut Context, ui: &Ui, record: &Value) -> Result<Markup> {
    let balancing: Balancing = decode(record).map_err(|problem| Refusal::from(vec![problem]))?;
    let preview = dueline_engine::balancing::preview(cx, balancing.clone())?;
    let item_count: usize = preview.matches.iter().sum();
    let entity = ui.office.name_of(Collection::Entities, cx.entity);

    Ok(html! {
        p {
            strong { (grouped(preview.changed)) }
            " of the " @if preview.truncated { "first " } (grouped(item_count))
            " open items in " (entity) " would get another priority."
        }
        (rules_table(ui, &balancing.rules, Some(&preview.matches)))
        @if !preview.first.is_empty() {
            table {
                thead { tr { th { "Would come first" } th.number { "Now at" } } }
                tbody {
                    @for (position, item) in &preview.first {
                        tr {
                            td.title dir="auto" { (item.title) }
                            td.number { (position) }
                        }
                    }
                }
            }
        }
    })
}

/// Renders when a draft of a job would run. Only its schedule has to be complete for that.
fn job_runs(cx: &Context, ui: &Ui, job: &Value) -> Result<Markup> {
    let schedule = decode(&job["schedule"]).map_err(|problem| Refusal::from(vec![problem]))?;
    let entity = job["entity"].as_str().unwrap_or(cx.entity);
    let recurrence = cx.office.recurrence(&schedule, entity)?;
    dueline_domain::job::must_fire(&recurrence)?;
    Ok(next_runs(ui, &schedule, &recurrence))
}
