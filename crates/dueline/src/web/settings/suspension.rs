//! The part of a user's page that suspends them, or says that they are suspended.

use dueline_domain::{
    Key,
    office::{Address, Collection, Role},
};
use dueline_engine::{Context, Result, access};
use maud::{Markup, html};

use crate::web::common::ui::{Ui, action_button};

/// Returns the user whose record is at an address, or `None` for any other sort of record.
pub(super) fn user_at(address: &Address) -> Option<&Key> {
    if address.collection == Collection::Users {
        address.key.as_ref()
    } else {
        None
    }
}

pub(super) fn card(cx: &mut Context, ui: &Ui, user: &Key) -> Result<Markup> {
    if access::is_suspended(cx, user)? {
        return Ok(suspended_card(ui, user));
    }
    if ui.is(&[Role::Admin]) && user != ui.key {
        Ok(suspend_form(ui, user))
    } else {
        Ok(html! {})
    }
}

fn suspended_card(ui: &Ui, user: &Key) -> Markup {
    html! {
        section.card.warning {
            h2 { "Suspended" }
            p role="status" {
                bdi { (ui.person(user)) }
                " is suspended, and their tokens and sign-ins are revoked. "
                "To undo it, tick Enabled and save."
                @if ui.office.is_governed() { " Another admin must then sign for it." }
            }
            @if ui.office.lacks_second_admin() {
                p {
                    "No second admin is left. Ask the operator to run "
                    code { "dueline user enable" } "."
                }
            }
            (owned_jobs(ui, user))
        }
    }
}

fn suspend_form(ui: &Ui, user: &Key) -> Markup {
    let needs_second_admin = ui.office.is_governed();
    let remaining_admins = ui.office.admins().filter(|admin| *admin != user).count();
    let question = format!("End all access of {} now?", ui.person(user));
    let button = html! {
        (action_button("suspend", "Suspend", Some(&question)))
        button.quiet name="do" value="preview-suspension" { "See what it does to their work" }
    };

    html! {
        section.card {
            h2 { "End their access" }
            p {
                "Suspending disables this user at once, "
                "and revokes their tokens and sign-ins for good. Their work is dealt to others."
                @if needs_second_admin {
                    " You can do it alone, but undoing it takes a second admin."
                }
            }
            @if needs_second_admin && remaining_admins < 2 {
                p {
                    strong {
                        "You would be the only admin, "
                        "and nobody could sign changes until the operator adds one."
                    }
                }
            }
            (owned_jobs(ui, user))
            (ui.post("buttons", button))
        }
    }
}

/// Warns of the jobs that run as the user, as far as they are in the viewer's entities.
fn owned_jobs(ui: &Ui, user: &Key) -> Markup {
    let mut names = Vec::new();
    for (key, job) in &ui.office.jobs {
        if job.owner.as_ref() == Some(user) && ui.entities.contains(job.entity(ui.office)) {
            names.push(ui.office.name_of(Collection::Jobs, key));
        }
    }

    html! {
        @if !names.is_empty() {
            p {
                "These jobs run as them, and fail during a suspension: "
                bdi { (names.join(", ")) } "."
            }
        }
    }
}
