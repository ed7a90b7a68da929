//! The section of the reports that shows how long work really takes, and lets an admin accept that.

use axum::response::Response;
use dueline_domain::{balancing::span_in_words, learning::CASES_TO_ACCEPT, office::Collection};
use dueline_engine::{
    Context, Permission, Result,
    learning::{self, AcceptTakes, LearnedTakes},
};
use maud::{Markup, html};

use super::reports;
use crate::web::{
    common::{
        request::PageRequest,
        ui::{Ui, grouped},
    },
    settings,
};

pub async fn accept(request: PageRequest) -> Response {
    let outcome = accept_shown_time(&request).await;
    let if_repeated = request.sent.here_with("already-sent");
    request
        .redirect_or_show_refusal_once(outcome, &if_repeated, reports::page)
        .await
}

async fn accept_shown_time(request: &PageRequest) -> Result<String> {
    let form = &request.sent.form;
    let accept = AcceptTakes {
        signature: form.require("signature")?,
        takes: Some(form.require("takes")?),
        configured: form.get("configured")?,
    };
    let outcome = request
        .engine
        .accept_takes(&request.caller_once(), form.require("action")?, accept)
        .await?;
    Ok(settings::address_after_change(
        "/reports", &outcome, "learned",
    ))
}

pub(super) fn section(cx: &mut Context, ui: &Ui) -> Result<Markup> {
    let all = learning::learned_takes(cx)?;
    if all.is_empty() {
        return Ok(html! {});
    }

    Ok(html! {
        h2.major #takes { "How long work takes" }
        table {
            thead {
                tr {
                    th { "Action" }
                    th.number { "Set" }
                    th.number { "Learned" }
                    th.wide.number { "Half of the cases" }
                    th.number { "Cases" }
                    th.wide.number { "Left open" }
                    td {}
                }
            }
            tbody {
                @for takes in &all { (row(cx, ui, takes)) }
            }
        }
        p.muted {
            "From each action's latest items in all entities, whatever days are chosen above. "
            "Those that were left open, as over lunch, don't count. Unlike the table above, this "
            "keeps the work and its signatures apart."
            @if ui.office.balancing.learn_takes {
                " The settings follow these times once a day, unless a change of an action takes "
                "two admins."
            }
        }
    })
}

fn row(cx: &Context, ui: &Ui, takes: &LearnedTakes) -> Markup {
    let learned = &takes.learned;
    let name = ui.office.name_of(Collection::Actions, &takes.action);
    html! {
        tr {
            td.title { bdi { (name) } @if takes.signature { " " span.tag { "Signature" } } }
            td.number { (in_words(takes.configured.seconds())) }
            td.number { strong { (in_words(learned.takes.seconds())) } }
            td.wide.number { (in_words(learned.low_seconds)) " to " (in_words(learned.high_seconds)) }
            td.number { (grouped(learned.cases)) }
            td.wide.number { (grouped(learned.left_out)) }
            td {
                @if learned.cases < CASES_TO_ACCEPT {
                    span.muted { "Too few" }
                } @else if takes.can_be_accepted() && cx.may(Permission::ChangeSettings) {
                    (accept_form(ui, takes))
                }
            }
        }
    }
}

fn accept_form(ui: &Ui, takes: &LearnedTakes) -> Markup {
    let form = html! {
        input type="hidden" name="action" value=(takes.action);
        input type="hidden" name="signature" value=(takes.signature);
        input type="hidden" name="configured" value=(takes.configured);
        button name="takes" value=(takes.learned.takes) { "Accept" }
    };
    ui.post("inline", form)
}

/// Short work is shown with its seconds.
fn in_words(seconds: i64) -> String {
    match (seconds / 60, seconds % 60) {
        (0, seconds) => format!("{seconds} s"),
        (minutes @ 1..5, seconds @ 1..) => format!("{minutes} min {seconds} s"),
        _ => span_in_words(seconds),
    }
}
