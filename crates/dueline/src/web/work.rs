//! What a clerk does on an item's page.

use axum::{
    extract::Path,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use dueline_domain::{Id, Refusal, office::Role};
use dueline_engine::{
    Context, Result,
    worklist::{self, Complete, ItemView, Pause},
};
use maud::{Markup, html};

use super::{
    form::Form,
    item::{self, id_from},
    ui::{Ui, sentence},
    visit::Visit,
};
use crate::api::Failure;

pub(super) async fn act(Path(id): Path<String>, visit: Visit) -> Response {
    match id_from(&id) {
        Ok(id) => visit.act(move |cx, form| step(cx, id, form), move |cx, ui| item::page(cx, ui, id)).await,
        Err(refusal) => visit.fail(refusal.into()),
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
            ..Complete::default()
        })
    };
    match form.text("do") {
        Some("claim") => worklist::claim(cx, id).map(|_| format!("/items/{id}")),
        Some("complete") => worklist::complete(cx, id, &completion()?).map(|_| "/work?notice=completed".into()),
        Some("complete-next") => worklist::complete(cx, id, &completion()?).and_then(|_| on_to_next(cx)),
        Some("pause") => worklist::pause(cx, id, &Pause { note: form.get("note")?, data: None })
            .map(|_| "/work?notice=paused".into()),
        Some("put-back") => worklist::put_back(cx, id).map(|_| "/work?notice=put-back".into()),
        _ => Err(Refusal::invalid("do", "is not something that this page does").into()),
    }
}

fn on_to_next(cx: &mut Context) -> Result<String> {
    Ok(worklist::next(cx)?
        .map_or("/work?notice=completed-all".into(), |next| format!("/items/{}?notice=completed", next.id)))
}

pub(super) fn panel(cx: &mut Context, ui: &Ui, item: &ItemView) -> Result<Markup> {
    if item.finished_at.is_some() || !ui.is(&[Role::Clerk]) {
        return Ok(html! {});
    }
    let content = match (&item.holder, worklist::hindrance(cx, item.id)?) {
        (Some(holder), _) if holder == ui.key => in_hand(ui, item),
        (Some(holder), _) => html! { p { (ui.person(holder)) " has this item in hand." } },
        (None, Some(refusal)) => html! { p { "You can't take this item. " (sentence(&refusal.message)) } },
        (None, None) => ui.post(
            "buttons",
            html! { button.primary name="do" value="claim" data-key="t" { "Take in hand " kbd { "t" } } },
        ),
    };
    Ok(html! { section.card.work aria-label="Work on it" { (content) } })
}

fn in_hand(ui: &Ui, item: &ItemView) -> Markup {
    let complete = html! {
        div.fields {
            (ui.field("outcome", "Outcome (optional)").key("c").input())
            @if item.amount.is_some() {
                (ui.field("amount", "Final amount").or(item.amount).input())
                (ui.field("currency", "Currency").or(item.currency).input())
            }
        }
        div.buttons {
            button.primary name="do" value="complete" { "Complete" }
            button name="do" value="complete-next" { "Complete and take next" }
        }
    };
    let lay_aside = html! {
        (ui.field("note", "Note for later (optional)").key("p").input())
        button name="do" value="pause" { "Pause" }
        button.quiet name="do" value="put-back" { "Put back" }
    };
    html! {
        p.message.refused hidden role="alert" data-heartbeat={ "/items/" (item.id) "/heartbeat" } {
            "You no longer have this item in hand. Reload the page to see who has."
        }
        (ui.post("stack", complete))
        (ui.post("fields aside", lay_aside))
        p.keys { kbd { "c" } " then " kbd { "Enter" } " complete · " kbd { "p" } " then " kbd { "Enter" } " pause" }
    }
}
