//! Shows what a change of a user would do to the open work, before it is saved. The card is part
//! of the record's form, so that its buttons send what was typed.

use dueline_domain::{
    Key, Refusal,
    office::{Address, Role, User},
};
use dueline_engine::{Context, Result, balancing::Impact, worklist};
use maud::{Markup, html};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::actions;
use crate::web::common::{form::Form, impact, request::PageRequest, ui::Ui};

/// The field that holds the digest of the record whose impact has been shown.
const CONFIRMED: &str = "confirmed";

/// The field that says that the card is about a suspension.
const SUSPENDING: &str = "suspending";

/// What saving a form would do, and what that was worked out for.
pub(super) struct Shown {
    impact: Impact,
    digest: String,
    /// Whether it is for a suspension, which has a button of its own.
    is_of_suspension: bool,
    /// Whether the admin who makes the change would be none afterwards.
    locks_out_caller: bool,
}

/// Returns whether a form's button is one of this card's, or asks for the card.
pub(super) fn is_asked_for(form: &Form) -> bool {
    matches!(form.text("do"), Some("hand-on" | "preview-suspension"))
}

/// Hands work on if that is asked for, and returns what the card is to show then.
pub(super) async fn carry_out(
    request: &PageRequest,
    address: &Address,
    user: &Key,
) -> Result<Shown> {
    let form = &request.sent.form;
    let is_handing_on = form.text("do") == Some("hand-on");
    if is_handing_on {
        hand_on(request, user).await?;
    }

    let stored = actions::load(request, address).await?;
    let mut record = stored.ok_or_else(|| Refusal::not_found("such user"))?.body;
    let is_of_suspension = !is_handing_on || form.text(SUSPENDING).is_some();
    if is_of_suspension {
        record["enabled"] = json!(false);
    } else {
        record = actions::typed_record(request, address, &record)?;
    }

    let shown = preview(request, user, record).await?;
    Ok(Shown {
        is_of_suspension,
        ..shown
    })
}

/// Returns what saving a user's form would do, if that has to be seen first.
pub(super) async fn to_confirm(
    request: &PageRequest,
    address: &Address,
    user: &Key,
) -> Result<Option<Shown>> {
    let Some(stored) = actions::load(request, address).await? else {
        return Ok(None);
    };
    let record = actions::typed_record(request, address, &stored.body)?;

    let is_confirmed = request.sent.form.text(CONFIRMED) == Some(&digest_of(&record));
    if is_confirmed || !takes_rights(&stored.body, &record) {
        return Ok(None);
    }
    let shown = preview(request, user, record).await?;
    Ok(Some(shown).filter(|shown| shown.locks_out_caller || !shown.impact.is_harmless()))
}

async fn preview(request: &PageRequest, user: &Key, record: Value) -> Result<Shown> {
    let digest = digest_of(&record);
    let caller = request
        .engine
        .read(&request.caller, |cx| Ok(cx.key.clone()))
        .await?;
    let changed = serde_json::from_value::<User>(record.clone());
    let stays_admin = changed.is_ok_and(|changed| changed.is_enabled_as(Role::Admin));

    let impact = request
        .engine
        .preview_user(&request.caller, user.clone(), record)
        .await?;
    Ok(Shown {
        impact,
        digest,
        is_of_suspension: false,
        locks_out_caller: caller == *user && !stays_admin,
    })
}

fn digest_of(record: &Value) -> String {
    hex::encode(Sha256::digest(record.to_string()))
}

fn takes_rights(stored: &Value, changed: &Value) -> bool {
    let user = |record: &Value| serde_json::from_value::<User>(record.clone());
    match (user(stored), user(changed)) {
        (Ok(stored), Ok(changed)) => {
            changed.may_have_lost_work(&stored) || changed.hours != stored.hours
        }
        _ => false,
    }
}

async fn hand_on(request: &PageRequest, from: &Key) -> Result<()> {
    let Some(hand_on) = impact::read_hand_on(&request.sent.form, from)? else {
        return Err(Refusal::invalid("hand_to", "choose who is to get the work").into());
    };
    let work = move |cx: &mut Context| worklist::hand_on(cx, &hand_on);
    request.engine.write(&request.caller, work).await?;
    Ok(())
}

pub(super) fn card(ui: &Ui, shown: &Shown) -> Markup {
    let controls = html! {
        @if shown.locks_out_caller {
            p {
                strong { "This is your own account. " }
                "You lose your access to Settings at once, and only another admin can give it back."
            }
        }
        div.buttons {
            @if !shown.impact.to_hand_on.is_empty() {
                (impact::hand_on_fields(ui, &shown.impact, "Choose…"))
                button name="do" value="hand-on" { "Hand on" }
            }
            @if shown.is_of_suspension {
                input type="hidden" name=(SUSPENDING) value="true";
                button.danger name="do" value="suspend" { "Suspend now" }
            } @else {
                input type="hidden" name=(CONFIRMED) value=(shown.digest);
                button.primary name="do" value="save" { "Save the change" }
            }
        }
    };
    impact::card(ui, &shown.impact, controls)
}
