//! The remedies for the work that will be late. The Board loads them from this page, as it does the
//! forecast, and after that, because they take several forecasts to work out.

use axum::response::Response;
use dueline_domain::{balancing::span_in_words, office::Collection};
use dueline_engine::Context;
use dueline_replay::forecast::{Measure, Remedies, Remedy};
use maud::{Markup, html};

use crate::web::{
    common::{
        form::Form,
        request::PageRequest,
        ui::{Ui, grouped},
    },
    settings,
};

pub async fn show(request: PageRequest) -> Response {
    let remedies = match request.engine.remedies(&request.caller).await {
        Ok(remedies) => remedies,
        Err(error) => return request.fail(error),
    };

    let render = move |_: &mut Context, ui: &Ui| {
        let content = html! {
            div.heading { h1 { "Remedies" } }
            div #remedies { (card(ui, &remedies)) }
        };
        Ok(ui.page("Remedies", content))
    };
    request.show(render).await
}

/// Renders the Board's placeholder. Without script, it is a link.
pub fn board_section(ui: &Ui) -> Markup {
    let address = Form::default()
        .with("entity", ui.query.text("entity"))
        .at("/forecast/remedies");
    html! {
        div #remedies data-from=(address) {
            p { a href=(address) { "Look for remedies" } }
        }
    }
}

fn card(ui: &Ui, remedies: &Remedies) -> Markup {
    if remedies.late == 0 {
        return html! {};
    }
    html! {
        section.card {
            h2 { "What would help" }
            @if remedies.remedies.is_empty() {
                p { "Neither another action for someone, nor two more hours, nor triage would save any of it." }
            }
            @for remedy in &remedies.remedies { (entry(ui, remedy)) }
        }
    }
}

fn entry(ui: &Ui, remedy: &Remedy) -> Markup {
    let not_listed = remedy.saves - remedy.saved_items.len();
    html! {
        details {
            summary.plain {
                bdi { (in_words(ui, &remedy.measure)) } ": "
                strong { "saves " (grouped(remedy.saves)) }
                @if remedy.costs > 0 { ", and makes " (grouped(remedy.costs)) " late" }
            }
            ul {
                @for item in &remedy.saved_items {
                    li { a href={ "/items/" (item.id) } dir="auto" { (item.title) } }
                }
                @if not_listed > 0 { li { "and " (grouped(not_listed)) " more" } }
            }
            p.buttons { (buttons(ui, &remedy.measure)) }
        }
    }
}

fn in_words(ui: &Ui, measure: &Measure) -> String {
    match measure {
        Measure::Allow { user, action } => {
            let action = ui.office.name_of(Collection::Actions, action);
            format!("Allow {} the action {action}", ui.person(user))
        }
        Measure::StayLonger { user, longer } => {
            format!(
                "Ask {} to stay {} longer today",
                ui.person(user),
                span_in_words(longer.seconds())
            )
        }
        Measure::Triage => "Turn on triage by size, which makes the late items later".to_owned(),
    }
}

/// Renders the link to the measure's own forecast, and for an admin that to its setting.
fn buttons(ui: &Ui, measure: &Measure) -> Markup {
    let query = Form::default().with("entity", ui.query.text("entity"));
    let (what_if, setting) = match measure {
        Measure::Allow { user, action } => (
            query
                .with("learns", Some(user))
                .with("action", Some(action)),
            settings::button(ui, Collection::Users, Some(user), "Change the user"),
        ),
        Measure::StayLonger { user, longer } => (
            query.with("stays", Some(user)).with("longer", Some(longer)),
            html! {},
        ),
        Measure::Triage => (
            query.with("triage", Some("by-size")),
            settings::button(ui, Collection::Balancing, None, "Change the rules"),
        ),
    };
    html! {
        a.button href=(what_if.at("/forecast")) { "See its forecast" }
        (setting)
    }
}
