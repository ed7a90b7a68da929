//! The form on an item's page with which a clerk passes their item to a colleague.

use dueline_domain::{
    Id,
    balancing::{Presence, span_in_words},
    worklist::HandOver,
};
use dueline_engine::{
    Context, Result,
    worklist::{self, Colleague, ItemView},
};
use maud::{Markup, html};

use crate::web::common::{form::Form, stale, ui::Ui};

/// Renders the form, or nothing if the item is not the viewer's.
pub fn section(cx: &mut Context, ui: &Ui, item: &ItemView) -> Result<Markup> {
    if !worklist::may_hand_over(cx, item) {
        return Ok(html! {});
    }

    let colleagues = worklist::colleagues(cx, item.id)?;
    Ok(html! {
        details.card #hand-over open[ui.was_sent_by(&["hand-over"])] {
            summary { "Hand over to a colleague" }
            @if colleagues.is_empty() {
                p { "Nobody else who may do this item is at work today." }
            } @else {
                (form(ui, item, &colleagues))
            }
        }
    })
}

fn form(ui: &Ui, item: &ItemView, colleagues: &[Colleague]) -> Markup {
    let field = |name, label| ui.field_of(&["hand-over"], name, label);
    let options = colleagues
        .iter()
        .map(|colleague| (&colleague.user, describe(ui, colleague)));

    let fields = html! {
        (stale::version_fields(ui, item))
        (field("to", "Colleague").shortcut("h").required().select(Some("Choose…"), options))
        (field("note", "What they should know").input())
        button name="do" value="hand-over" { "Hand over" }
    };
    ui.post("fields", fields)
}

/// Returns a colleague's name with their free time, as in "Ann Lee (2 h free)".
fn describe(ui: &Ui, colleague: &Colleague) -> String {
    let time = if colleague.presence == Presence::DayEnded {
        "done for today".to_owned()
    } else if colleague.free_seconds > 0 {
        format!("{} free", span_in_words(colleague.free_seconds))
    } else {
        "no time free".to_owned()
    };
    format!("{} ({time})", ui.person(&colleague.user))
}

/// Hands an item over as the form asks, and returns the address to go on to.
pub fn hand_over(cx: &mut Context, id: Id, form: &Form) -> Result<String> {
    let request = HandOver {
        to: form.require("to")?,
        note: form.get("note")?,
    };
    worklist::hand_over(cx, id, &request)?;
    Ok("/work?notice=handed-over".to_owned())
}
