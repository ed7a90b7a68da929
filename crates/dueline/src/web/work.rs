//! What a clerk does on an item's page.

use axum::{
    extract::Path,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use dueline_domain::{Id, Refusal, office::Role, worklist::kinds};
use dueline_engine::{
    Context, Result,
    worklist::{self, Complete, ItemView, Pause},
};
use maud::{Markup, html};

use super::{
    form::Form,
    item::{self, id_from},
    release,
    ui::Ui,
    visit::Visit,
};
use crate::api::Failure;

pub(super) async fn act(Path(id): Path<String>, visit: Visit) -> Response {
    let id = match id_from(&id) {
        Ok(id) => id,
        Err(refusal) => return visit.fail(refusal.into()),
    };
    let page = move |cx: &mut Context, ui: &Ui| item::page(cx, ui, id);
    match release::verdict(&visit.sent.form) {
        Some(verdict) => {
            visit.follow(visit.engine.decide(&visit.caller, id, verdict).await.map(release::after), page).await
        }
        None => visit.act(move |cx, form| step(cx, id, form), page).await,
    }
}

pub(super) async fn heartbeat(Path(id): Path<Id>, visit: Visit) -> Response {
    let kept = visit.engine.write(&visit.caller, move |cx| worklist::heartbeat(cx, id)).await;
    kept.map(|_| StatusCode::NO_CONTENT).map_err(Failure).into_response()
}

fn step(cx: &mut Context, id: Id, form: &Form) -> Result<String> {
    let completion = || -> Result<_> {
        Ok(Complete {
            outcome: form.get("outcome")?,
            amount: form.get("amount")?,
            currency: form.get("currency")?,
            releaser: form.get("releaser")?,
            ..Complete::default()
        })
    };
    match form.text("do") {
        Some("claim") => worklist::claim(cx, id).map(|_| format!("/items/{id}")),
        Some("complete") => {
            worklist::complete(cx, id, &completion()?).map(|done| format!("/work?notice={}", notice(&done)))
        }
        Some("complete-next") => {
            worklist::complete(cx, id, &completion()?).and_then(|done| on_to_next(cx, notice(&done)))
        }
        Some("pause") => worklist::pause(cx, id, &Pause { note: form.get("note")?, data: None })
            .map(|_| "/work?notice=paused".into()),
        Some("put-back") => worklist::put_back(cx, id).map(|_| "/work?notice=put-back".into()),
        _ => Err(Refusal::invalid("do", "is not something that this page does").into()),
    }
}

fn notice(done: &ItemView) -> &'static str {
    if matches!(&done.release, Some(Some(release)) if release.item.is_some()) { "to-sign" } else { "completed" }
}

fn on_to_next(cx: &mut Context, notice: &str) -> Result<String> {
    Ok(worklist::next(cx)?
        .map_or("/work?notice=completed-all".into(), |next| format!("/items/{}?notice={notice}", next.id)))
}

pub(super) fn panel(cx: &mut Context, ui: &Ui, item: &ItemView) -> Result<Markup> {
    if item.finished_at.is_some() || !ui.is(&[if release::of_settings(item) { Role::Admin } else { Role::Clerk }]) {
        return Ok(html! {});
    }
    let signs = matches!(item.release, Some(Some(_))) && item.kind != kinds::CORRECTION;
    let content = match (&item.holder, worklist::hindrance(cx, item.id)?) {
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
    let complete = html! {
        div.fields {
            (ui.field("outcome", "Outcome (optional)").key("c").input())
            @if item.amount.is_some() || !releasers.is_empty() {
                (ui.field("amount", "Final amount").or(item.amount).input())
                (ui.field("currency", "Currency").or(item.currency).input())
            }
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
