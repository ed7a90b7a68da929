//! Shows what a change of a user would do to the open work, before it is saved. The card is part
//! of the record's form, so that its buttons send what was typed.

use axum::response::Response;
use dueline_domain::{
    Key, Refusal,
    office::{Address, Collection, User},
};
use dueline_engine::{Context, Result, balancing::Impact, worklist};
use maud::{Markup, html};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{actions, record};
use crate::web::common::{impact, request::PageRequest, ui::Ui};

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
}

/// Responds with the impact of a user's form, if that has to be seen first or was asked for.
/// Returns `None` if the form is to be carried out, or to be refused in the usual way.
pub(super) async fn show_first(request: &PageRequest, address: &Address) -> Option<Response> {
    let user = address.key_in(Collection::Users)?;
    let action = request.sent.form.text("do")?;
    if !matches!(action, "save" | "hand-on" | "preview-suspension") {
        return None;
    }

    let stored = actions::load(request, address).await.ok()??.body;
    let is_of_suspension = match action {
        "hand-on" => request.sent.form.text(SUSPENDING).is_some(),
        _ => action == "preview-suspension",
    };
    let changed = if is_of_suspension {
        let mut disabled = stored.clone();
        disabled["enabled"] = json!(false);
        disabled
    } else {
        actions::typed_record(request, address, &stored).ok()?
    };

    let digest = hex::encode(Sha256::digest(changed.to_string()));
    let is_confirmed = request.sent.form.text(CONFIRMED) == Some(&digest);
    if action == "save" && (is_confirmed || !takes_rights(&stored, &changed)) {
        return None;
    }

    if action == "hand-on"
        && let Err(error) = hand_on(request, user).await
    {
        let address = address.clone();
        let page = move |cx: &mut Context, ui: &Ui| record::page(cx, ui, &address, None);
        return Some(request.redirect_or_show_refusal(Err(error), page).await);
    }

    let impact = request
        .engine
        .preview_user(&request.caller, user.clone(), changed)
        .await
        .ok()?;
    if action == "save" && impact.is_harmless() {
        return None;
    }
    let shown = Shown {
        impact,
        digest,
        is_of_suspension,
    };
    let address = address.clone();
    Some(
        request
            .show(move |cx, ui| record::page(cx, ui, &address, Some(&shown)))
            .await,
    )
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
    let offers_balancer = true;
    let controls = html! {
        div.buttons {
            @if !shown.impact.to_hand_on.is_empty() {
                (impact::hand_on_fields(ui, &shown.impact, offers_balancer, "Choose…"))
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
