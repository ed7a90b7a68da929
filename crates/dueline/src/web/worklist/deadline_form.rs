//! The form on an item's page with which a lead moves its deadline, or restores the original one.

use dueline_domain::{Id, Refusal, worklist::MoveDeadline};
use dueline_engine::{
    Context, Permission, Result,
    worklist::{self, ItemView},
};
use jiff::Timestamp;
use maud::{Markup, html};

use crate::web::common::{form::Form, stale, ui::Ui};

const ACTIONS: &[&str] = &["move-deadline", "restore-deadline"];

/// Renders the form, or nothing if the viewer may not move this item's deadline.
pub fn section(cx: &Context, ui: &Ui, item: &ItemView) -> Markup {
    if !cx.may(Permission::HandleItems) || item.phase().is_finished() || item.is_of_settings() {
        return html! {};
    }

    let field = |name, label| ui.field_of(ACTIONS, name, label);
    let form = html! {
        (stale::version_fields(ui, item))
        div.fields {
            (field("due_at", "New deadline").input_type("date").input())
            (field("due_time", "At (empty for the day's end)").input_type("time").input())
        }
        (field("reason", "Why it moves").required().input())
        p.muted { "Reports can still count against the original deadline." }
        div.buttons {
            button name="do" value="move-deadline" { "Move the deadline" }
            @if item.deadline_moved {
                button.quiet name="do" value="restore-deadline" { "Restore the original" }
            }
        }
    };
    html! {
        details.card #deadline open[ui.was_sent_by(ACTIONS)] {
            summary { "Move the deadline, as a lead" }
            (ui.post("stack", form))
        }
    }
}

/// Moves the deadline as the form asks, and returns the address to go on to.
pub fn move_deadline(cx: &mut Context, id: Id, form: &Form) -> Result<String> {
    let zone = cx.home_zone();
    let Some(due) = form.moment("due_at", "due_time", zone)? else {
        return Err(Refusal::invalid("due_at", "is required").into());
    };
    set_deadline(cx, id, Some(due.end(zone)), form)?;
    Ok(format!("/items/{id}?notice=deadline-moved"))
}

/// Restores the original deadline, and returns the address to go on to.
pub fn restore_deadline(cx: &mut Context, id: Id, form: &Form) -> Result<String> {
    set_deadline(cx, id, None, form)?;
    Ok(format!("/items/{id}?notice=deadline-restored"))
}

fn set_deadline(cx: &mut Context, id: Id, due_at: Option<Timestamp>, form: &Form) -> Result<()> {
    let reason = form.require("reason")?;
    worklist::move_deadline(cx, id, &MoveDeadline { due_at, reason })?;
    Ok(())
}
