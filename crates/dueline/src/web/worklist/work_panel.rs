//! The card on an item's page in which a person claims, completes, pauses or signs the item. The
//! engine says which of these they may do, and `work.rs` handles the forms.

use dueline_domain::{Key, worklist::Phase};
use dueline_engine::{
    Context, Result,
    release::is_needed_later,
    worklist::{self, ItemView},
};
use maud::{Markup, html};

use super::{completion_form, release::highest_amount_message};
use crate::web::common::{
    stale,
    ui::{Ui, money},
    wording,
};

/// Renders the card, or nothing if the item is waiting or finished, or is not for anyone of the
/// viewer's roles.
pub fn section(cx: &mut Context, ui: &Ui, item: &ItemView) -> Result<Markup> {
    if !worklist::has_role_for(cx, item) {
        return Ok(html! {});
    }

    let content = match item.phase() {
        Phase::Scheduled { .. } | Phase::Open | Phase::Paused => unclaimed(cx, ui, item)?,
        Phase::Held { holder } if holder == ui.key => held_by_viewer(cx, ui, item)?,
        Phase::Held { holder } => held_by_colleague(ui, holder),
        Phase::Waiting | Phase::Done | Phase::Cancelled => return Ok(html! {}),
    };
    Ok(html! {
        section.card.work #work aria-label="Work on it" { (content) }
    })
}

fn unclaimed(cx: &mut Context, ui: &Ui, item: &ItemView) -> Result<Markup> {
    if let Some(refusal) = worklist::claim_blocker(cx, item.id)? {
        let refusal = wording::in_words(&refusal, ui.office);
        return Ok(html! {
            p { "You can't take this item: " (refusal.message) "." }
        });
    }

    // A signer need not claim the item first, because a verdict claims it.
    if item.is_signature() {
        return signing_forms(cx, ui, item);
    }

    let button = html! {
        (stale::version_fields(ui, item))
        button.primary name="do" value="claim" data-key="t" { "Take in hand " kbd { "t" } }
    };
    Ok(ui.post("buttons", button))
}

fn held_by_colleague(ui: &Ui, holder: &Key) -> Markup {
    html! {
        p { (ui.person(holder)) " has this item in hand." }
    }
}

fn held_by_viewer(cx: &mut Context, ui: &Ui, item: &ItemView) -> Result<Markup> {
    let main_forms = if item.is_signature() {
        signing_forms(cx, ui, item)?
    } else {
        completion_form::form(cx, ui, item)
    };
    let pause_form = html! {
        (stale::version_fields(ui, item))
        (ui.field_of(&["pause", "put-back"], "note", "Note for later (optional)")
            .shortcut("p").input())
        button name="do" value="pause" { "Pause" }
        button.quiet name="do" value="put-back" { "Put back" }
    };

    // The script sends heartbeats to this address, and shows the message once one is refused.
    let heartbeat_address = format!("/items/{}/heartbeat", item.id);
    Ok(html! {
        p.message.refused hidden role="alert" data-heartbeat=(heartbeat_address) {
            "You no longer have this item in hand. Reload the page to see who has."
        }
        (main_forms)
        (ui.post("fields aside", pause_form))
        p.keys { "A field's key, then " kbd { "Enter" } ", sends its form." }
    })
}

fn signing_forms(cx: &mut Context, ui: &Ui, item: &ItemView) -> Result<Markup> {
    let viewer_is_needed_later = is_needed_later(cx, item.id)?;
    Ok(html! {
        @if viewer_is_needed_later {
            p.message {
                "A later signature needs you, and nobody signs twice. "
                "Leave this one to a colleague."
            }
        }
        (highest_amount_message(ui, item))
        (sign_form(ui, item))
        (return_or_reject_form(ui, item))
    })
}

fn sign_form(ui: &Ui, item: &ItemView) -> Markup {
    let amount = money(item.amount, item.currency);
    let question = match item.amount {
        Some(_) => format!("Sign {} for {amount}?", item.title),
        None => format!("Sign {}?", item.title),
    };

    let form = html! {
        (stale::version_fields(ui, item))
        button.primary name="do" value="sign" data-key="s" data-confirm=(question) {
            "Sign " kbd { "s" }
        }
        @if item.holder.is_none() {
            button name="do" value="claim" data-key="t" { "Take in hand " kbd { "t" } }
        }
        strong.amount { (amount) }
    };
    ui.post("buttons", form)
}

fn return_or_reject_form(ui: &Ui, item: &ItemView) -> Markup {
    let reject_question = "Reject this work? This can't be undone.";
    let form = html! {
        (stale::version_fields(ui, item))
        (ui.field_of(&["return", "reject"], "reason", "Reason").shortcut("r").required().input())
        button name="do" value="return" { "Return for correction" }
        button.danger name="do" value="reject" data-confirm=(reject_question) { "Reject" }
    };
    ui.post("fields aside", form)
}
