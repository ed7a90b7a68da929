//! The part of a user's page that suspends them, or says that they are suspended.

use dueline_domain::{
    Key,
    office::{Collection, Role},
};
use dueline_engine::{Context, Result, access};
use maud::{Markup, html};

use crate::web::common::{
    once,
    ui::{Ui, deed},
};

pub(super) fn card(cx: &mut Context, ui: &Ui, user: &Key) -> Result<Markup> {
    if access::is_suspended(cx, user)? {
        return Ok(status(ui, user));
    }
    if ui.is(&[Role::Admin]) && user != ui.key {
        Ok(offer(ui, user))
    } else {
        Ok(html! {})
    }
}

fn status(ui: &Ui, user: &Key) -> Markup {
    html! {
        section.card.warning {
            h2 { "Suspended" }
            p role="status" {
                bdi { (ui.person(user)) } " is suspended, and their tokens and sign-ins are revoked. "
                "To undo it, tick Enabled and save."
                @if ui.office.is_governed() { " Another admin must then sign for it." }
            }
            @if ui.office.lacks_second_admin() {
                p { "No second admin is left. Ask the operator to run " code { "dueline user enable" } "." }
            }
            (owned_jobs(ui, user))
        }
    }
}

fn offer(ui: &Ui, user: &Key) -> Markup {
    let others = ui.office.admins().filter(|admin| *admin != user).count();
    let question = format!("End all access of {} now?", ui.person(user));
    html! {
        section.card {
            h2 { "End their access" }
            p {
                "Suspending disables this user at once, and revokes their tokens and sign-ins for good."
                @if ui.office.is_governed() { " You can do it alone, but undoing it takes a second admin." }
            }
            @if ui.office.is_governed() && others < 2 {
                p { strong { "You would be the only admin, and nobody could sign changes until the operator adds one." } }
            }
            (owned_jobs(ui, user))
            (ui.post("buttons", html! { (once::mark()) (deed("suspend", "Suspend", Some(&question))) }))
        }
    }
}

fn owned_jobs(ui: &Ui, user: &Key) -> Markup {
    let owned = ui
        .office
        .jobs
        .iter()
        .filter(|(_, job)| job.owner.as_ref() == Some(user));
    let visible = owned.filter(|(_, job)| ui.entities.contains(job.entity(ui.office)));
    let names: Vec<_> = visible
        .map(|(key, _)| ui.office.name_of(Collection::Jobs, key))
        .collect();
    html! {
        @if !names.is_empty() {
            p { "These jobs run as them, and fail during a suspension: " bdi { (names.join(", ")) } "." }
        }
    }
}
