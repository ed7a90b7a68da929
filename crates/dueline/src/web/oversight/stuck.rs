//! The Board's section "Nobody can take": each group of stuck items, why it is stuck, and the
//! button that mends it.

use dueline_domain::{balancing::Place, office::Collection};
use dueline_engine::{
    Context, Permission, Result,
    balancing::{self, Mend, Remedy, Stuck},
};
use maud::{Markup, html};

use crate::web::common::{
    form::Form,
    request::Sent,
    ui::{Ui, sentence},
};

/// Carries out a group's button, and returns the address to go on to.
pub(super) fn mend(cx: &mut Context, sent: &Sent) -> Result<String> {
    let group = sent.form.require("mend")?;
    let mended = balancing::mend(cx, &Mend { group })?;
    if mended.asked.is_empty() {
        Ok(sent.here_with("freed"))
    } else {
        Ok(sent.here_with("asked"))
    }
}

pub(super) fn section(cx: &Context, ui: &Ui, all_stuck: &[Stuck]) -> Markup {
    let groups = html! {
        ul.plain {
            @for stuck in all_stuck {
                li.stuck {
                    span { (description(ui, stuck)) }
                    (remedy(cx, stuck))
                }
            }
        }
    };
    html! {
        section.card.warning {
            h2 { "Nobody can take" }
            (ui.post("", groups))
        }
    }
}

fn description(ui: &Ui, stuck: &Stuck) -> Markup {
    let its_items = Form::default()
        .with("entity", Some(&stuck.entity))
        .with("action", stuck.action.as_ref())
        .with("team", stuck.team.as_ref())
        .with("assignee", stuck.assignee.as_ref())
        .with(
            "unassigned",
            (stuck.place == Place::Waiting).then_some(true),
        )
        .with("state", Some("open"))
        .with("waiting", Some(false))
        .at("/handling");

    html! {
        a href=(its_items) { (stuck.heading(ui.office)) }
        @if ui.entities.len() > 1 {
            " " span.tag { (ui.office.name_of(Collection::Entities, &stuck.entity)) }
        }
        ". " (sentence(&stuck.reason_with_names(ui.office)))
        @if let Some(back_at) = stuck.back_at {
            " They are back " a href="/absences" { (ui.time_in_sentence(back_at)) } "."
        }
    }
}

/// Renders the button that the viewer's roles allow. An auditor gets none.
fn remedy(cx: &Context, stuck: &Stuck) -> Markup {
    let is_admin = cx.may(Permission::ChangeSettings);
    let is_lead = cx.may(Permission::HandleItems);
    let mend_button = |text| html! { button name="mend" value=(stuck.group) { (text) } };

    match stuck.remedy {
        Remedy::AnyTeam if is_lead => mend_button("Free for any team"),
        Remedy::Rate if is_admin => {
            html! { a.button href="/settings/organisation" { "Add the rate" } }
        }
        Remedy::AnyTeam | Remedy::Rights if is_admin => {
            html! { a.button href="/settings/users" { "Allow someone" } }
        }
        Remedy::Rate if is_lead => mend_button("Ask an admin for the rate"),
        Remedy::Rights if is_lead => mend_button("Ask an admin to allow someone"),
        Remedy::AnyTeam | Remedy::Rights | Remedy::Rate => html! {},
    }
}
