//! What a clerk does on an item's page.

use axum::{
    extract::Path,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use dueline_domain::{
    Currency, Id, Refusal,
    office::Role,
    worklist::{Patch, kinds},
};
use dueline_engine::{
    Context, Result,
    worklist::{self, Complete, ItemView, Pause},
};
use maud::{Markup, html};

use super::{
    item::{self, id_from},
    release,
};
use crate::{
    api::Failure,
    web::common::{
        amount,
        form::Form,
        layout::with_amount,
        request::PageRequest,
        stale,
        ui::{Ui, number},
    },
};

pub async fn act(Path(id): Path<String>, visit: PageRequest) -> Response {
    let id = match id_from(&id) {
        Ok(id) => id,
        Err(refusal) => return visit.fail(refusal.into()),
    };
    let page = move |cx: &mut Context, ui: &Ui| item::page(cx, ui, id);
    let Some(verdict) = release::verdict(&visit.sent.form) else {
        return visit.act(move |cx, form| step(cx, id, form), page).await;
    };
    let decided = async {
        let version = visit.sent.form.get("version")?;
        visit
            .engine
            .decide_on_version(&visit.caller, id, version, verdict)
            .await
    };
    visit
        .follow(
            decided
                .await
                .map(release::after)
                .map_err(stale::in_plain_words),
            page,
        )
        .await
}

pub async fn heartbeat(Path(id): Path<Id>, visit: PageRequest) -> Response {
    let kept = visit
        .engine
        .write(&visit.caller, move |cx| worklist::heartbeat(cx, id))
        .await;
    kept.map(|_| StatusCode::NO_CONTENT)
        .map_err(Failure)
        .into_response()
}

/// Does what the form asks, and returns the address to go on to.
fn step(cx: &mut Context, id: Id, form: &Form) -> Result<String> {
    match form.text("do") {
        Some("claim") => worklist::claim(cx, id).map(|_| format!("/items/{id}")),
        Some("complete") => {
            let done = complete(cx, id, form)?;
            Ok(format!("/work?notice={}", notice(&done, "completed")))
        }
        Some("complete-next") => {
            let done = complete(cx, id, form)?;
            match worklist::next(cx)? {
                Some(next) => Ok(format!(
                    "/items/{}?notice={}",
                    next.id,
                    notice(&done, "completed")
                )),
                None => Ok(format!("/work?notice={}", notice(&done, "completed-all"))),
            }
        }
        Some("set-amount") => {
            let item = set_amount(cx, id, form)?;
            Ok(format!(
                "/items/{id}?notice={}",
                with_amount("saved", &item)
            ))
        }
        Some("pause") => worklist::pause(
            cx,
            id,
            &Pause {
                note: form.get("note")?,
                data: None,
            },
        )
        .map(|_| "/work?notice=paused".into()),
        Some("put-back") => worklist::put_back(cx, id).map(|_| "/work?notice=put-back".into()),
        _ => Err(Refusal::invalid("do", "is not something that this page does").into()),
    }
}

fn complete(cx: &mut Context, id: Id, form: &Form) -> Result<ItemView> {
    stale::check(cx, id, form)?;
    let completion = Complete {
        outcome: form.get("outcome")?,
        amount: amount::from_form(form)?,
        currency: form.get("currency")?,
        releaser: form.get("releaser")?,
        ..Complete::default()
    };
    worklist::complete(cx, id, &completion)
}

fn set_amount(cx: &mut Context, id: Id, form: &Form) -> Result<ItemView> {
    stale::check(cx, id, form)?;
    let amount =
        amount::from_form(form)?.ok_or_else(|| Refusal::invalid("amount", "is required"))?;
    let mut patch = Patch::default();
    patch.set("amount", amount);
    if let Some(currency) = form.get::<Currency>("currency")? {
        patch.set("currency", currency);
    }
    worklist::change(cx, id, &patch)
}

/// Returns the notice for a completed item. It is `otherwise`, unless the work now waits for a signature.
fn notice(done: &ItemView, otherwise: &str) -> String {
    let waits = matches!(&done.release, Some(Some(release)) if release.item.is_some());
    with_amount(if waits { "to-sign" } else { otherwise }, done)
}

/// The form with which a lead sets the amount that the signatures go by.
pub fn amount_form(ui: &Ui, item: &ItemView) -> Markup {
    let is_signature =
        item.release.as_ref().is_some_and(Option::is_some) && item.kind != kinds::CORRECTION;
    let has_amount = item.amount.is_some() || !ui.office.bands(item.action.as_ref()).is_empty();
    if !ui.is(&[Role::Lead]) || item.finished_at.is_some() || is_signature || !has_amount {
        return html! {};
    }
    let was_sent = ui.form.text("do") == Some("set-amount");
    let form = html! {
        p.muted {
            "The signatures will go by the amount that you set, even if the work had a higher one. You can't sign "
            "it then, and if you complete it yourself, the higher amount counts again."
        }
        (stale::marks(ui, item))
        (amount_fields(ui, item, "Correct amount", was_sent))
        div.buttons { button name="do" value="set-amount" { "Set the amount" } }
    };
    html! { details.card open[was_sent] { summary { "Correct the amount, as a lead" } (ui.post("stack", form)) } }
}

/// The fields start empty, so that a form sends only what the person changed. They show what was typed only if their
/// own form `was_sent`, because a lead's page may have two such forms.
fn amount_fields(ui: &Ui, item: &ItemView, label: &str, was_sent: bool) -> Markup {
    let field = |name, label| {
        if was_sent {
            ui.field(name, label)
        } else {
            ui.filter(name, label)
        }
    };
    let amount = item.amount.map(number);
    let currency = item.currency.map(|currency| currency.to_string());
    html! {
        div.fields {
            (field("amount", label).placeholder(amount.as_deref()).input())
            (field("currency", "Currency").placeholder(currency.as_deref()).input())
        }
        @if was_sent { (amount::question(ui)) }
    }
}

pub fn panel(cx: &mut Context, ui: &Ui, item: &ItemView) -> Result<Markup> {
    let workers: &[Role] = if release::of_settings(item) {
        &[Role::Admin]
    } else if item.kind == kinds::ALERT {
        &[Role::Clerk, Role::Admin]
    } else {
        &[Role::Clerk]
    };
    if item.finished_at.is_some() || !ui.is(workers) {
        return Ok(html! {});
    }
    let signs = matches!(item.release, Some(Some(_))) && item.kind != kinds::CORRECTION;
    let content = match (&item.holder, worklist::claim_blocker(cx, item.id)?) {
        (Some(holder), _) if holder == ui.key => {
            in_hand(ui, item, if signs { release::decision(cx, ui, item)? } else { completion(ui, item) })
        }
        (Some(holder), _) => html! { p { (ui.person(holder)) " has this item in hand." } },
        (None, Some(refusal)) => html! { p { "You can't take this item: " (refusal.message) "." } },
        (None, None) if signs => release::decision(cx, ui, item)?,
        (None, None) => ui.post(
            "buttons",
            html! { button.primary name="do" value="claim" data-key="t" { "Take in hand " kbd { "t" } } },
        ),
    };
    Ok(html! { section.card.work aria-label="Work on it" { (content) } })
}

fn completion(ui: &Ui, item: &ItemView) -> Markup {
    let releasers = release::releasers(ui, item);
    let was_sent = ui
        .form
        .text("do")
        .is_some_and(|deed| deed.starts_with("complete"));
    let complete = html! {
        (stale::marks(ui, item))
        @if let Some(highest) = &item.highest {
            p.message { (release::highest_amount(ui, item.amount, item.currency, highest)) }
        }
        @if item.amount.is_some() || !releasers.is_empty() {
            (amount_fields(ui, item, "Final amount, if it differs", was_sent))
        }
        div.fields {
            (ui.field("outcome", "Outcome (optional)").key("c").input())
            @if !releasers.is_empty() {
                (ui.field("releaser", "First signature by").select(Some("Anyone who may"), releasers))
            }
        }
        div.buttons {
            button.primary name="do" value="complete" { "Complete" }
            button name="do" value="complete-next" { "Complete and take next" }
        }
    };
    ui.post("stack", complete)
}

fn in_hand(ui: &Ui, item: &ItemView, work: Markup) -> Markup {
    let lay_aside = html! {
        (ui.field("note", "Note for later (optional)").key("p").input())
        button name="do" value="pause" { "Pause" }
        button.quiet name="do" value="put-back" { "Put back" }
    };
    html! {
        p.message.refused hidden role="alert" data-heartbeat={ "/items/" (item.id) "/heartbeat" } {
            "You no longer have this item in hand. Reload the page to see who has."
        }
        (work)
        (ui.post("fields aside", lay_aside))
        p.keys { "A field's key, then " kbd { "Enter" } ", sends its form." }
    }
}
