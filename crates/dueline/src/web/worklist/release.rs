//! A release on the pages of its items: the signatures so far, and the signer's choice.

use axum::{
    extract::Path,
    response::{IntoResponse, Redirect, Response},
};
use dueline_domain::{
    Amount, Currency, Id, Key,
    office::Difference,
    release::{HighestAmount, Release, ReleaseState, Verdict},
};
use dueline_engine::{Context, Result, release, worklist::ItemView};
use maud::{Markup, html};
use serde_json::Value;

use crate::web::common::{
    form::Form,
    request::PageRequest,
    stale,
    ui::{Ui, capitalised, money},
};

pub fn verdict(form: &Form) -> Option<Verdict> {
    let reason = form.text("reason").unwrap_or_default().to_owned();
    match form.text("do")? {
        "sign" => Some(Verdict::Sign),
        "return" => Some(Verdict::Return(reason)),
        "reject" => Some(Verdict::Reject(reason)),
        _ => None,
    }
}

/// Leads to the item at which a release stands, or at which it ended.
pub async fn find(Path(id): Path<Id>, visit: PageRequest) -> Response {
    let item = move |cx: &mut Context| {
        let release = release::get(cx, id)?;
        let known = release::last_item(cx, id)?;
        let last = || {
            Form::default()
                .with("state", Some("done"))
                .with("text", Some(&release.title))
                .at("/handling")
        };
        Ok(known.map_or_else(last, |item| format!("/items/{item}")))
    };
    visit.engine.read(&visit.caller, item).await.map_or_else(
        |error| visit.fail(error),
        |address| Redirect::to(&address).into_response(),
    )
}

/// Where a signer goes on.
pub fn after(decided: ItemView) -> String {
    let released = decided
        .release
        .flatten()
        .is_some_and(|release| release.state == ReleaseState::Released);
    format!(
        "/work?notice={}",
        if released {
            "released"
        } else {
            decided.outcome.as_deref().unwrap_or_default()
        }
    )
}

pub fn of_settings(item: &ItemView) -> bool {
    matches!(&item.release, Some(Some(release)) if release.of_settings)
}

/// Those whom a maker may think of naming. Whether the one named may sign this much is checked on completion.
pub fn releasers<'a>(ui: &Ui<'a>, item: &ItemView) -> Vec<(&'a Key, &'a str)> {
    let action = item
        .action
        .as_ref()
        .filter(|action| !ui.office.bands(Some(action)).is_empty());
    let signs = |key: &Key| {
        let user = &ui.office.users[key];
        action.is_some_and(|action| user.actions.includes(action))
            && user.level_for(action).is_some()
    };
    ui.clerks()
        .into_iter()
        .filter(|(key, _)| *key != ui.key && signs(key))
        .collect()
}

pub fn decision(cx: &mut Context, ui: &Ui, item: &ItemView) -> Result<Markup> {
    let amount = money(item.amount, item.currency);
    let question = match item.amount {
        Some(_) => format!("Sign {} for {amount}?", item.title),
        None => format!("Sign {}?", item.title),
    };
    let sign = html! {
        (stale::marks(ui, item))
        button.primary name="do" value="sign" data-key="s" data-confirm=(question) { "Sign " kbd { "s" } }
        @if item.holder.is_none() { button name="do" value="claim" data-key="t" { "Take in hand " kbd { "t" } } }
        strong.amount { (amount) }
    };
    let refuse = html! {
        (stale::marks(ui, item))
        (ui.field("reason", "Reason").key("r").required().input())
        button name="do" value="return" { "Return for correction" }
        button.danger name="do" value="reject" data-confirm="Reject this work? This can't be undone." { "Reject" }
    };
    Ok(html! {
        @if release::is_needed_later(cx, item.id)? {
            p.message { "A later signature needs you, and nobody signs twice. Leave this one to a colleague." }
        }
        @if let Some(highest) = &item.highest { p.message { (highest_amount(ui, item.amount, item.currency, highest)) } }
        (ui.post("buttons", sign))
        (ui.post("fields aside", refuse))
    })
}

/// Says which earlier amount the signatures go by, and who replaced it with the present one.
pub fn highest_amount(
    ui: &Ui,
    amount: Option<Amount>,
    currency: Option<Currency>,
    highest: &HighestAmount,
) -> Markup {
    let changer = ui.person_or_dueline(highest.changed_by.as_ref());
    let present = money(amount, currency);
    html! {
        @if highest.amount.is_some() {
            "The work had " strong { (money(highest.amount, highest.currency)) } " until " (changer) " changed it, and now has "
            strong { (present) } ". The signatures go by the higher amount."
        } @else {
            "The work had no amount until " (changer) " entered one, and now has " strong { (present) }
            ". It takes the signatures of the highest band."
        }
    }
}

pub fn progress(ui: &Ui, item: &ItemView, release: &Release) -> Markup {
    let elsewhere = |id: Option<Id>, text: &str| {
        html! {
            @if let Some(id) = id.filter(|id| *id != item.id) { " " a href={ "/items/" (id) } { (text) } }
        }
    };
    let makers: Vec<_> = release
        .makers
        .iter()
        .map(|maker| ui.person(maker))
        .collect();
    let returned = release.state == ReleaseState::Returned;
    html! {
        section.card #release {
            h2 { "Release" }
            p {
                strong { (capitalised(&release.state.to_string().replace('-', " "))) }
                @if returned { (elsewhere(release.item, "Open the correction")) }
            }
            @if let Some(reason) = &release.reason { blockquote.text dir="auto" { (capitalised(reason)) } }
            @if let Some(highest) = &release.highest {
                p { (highest_amount(ui, release.amount, release.currency, highest)) }
            }
            ol.signatures {
                li.given { "Made by " strong { (makers.join(", ")) } (elsewhere(release.work, "Open the work")) }
                @for number in 0..release.required() {
                    @let signature = release.signatures.get(number);
                    li.given[signature.is_some()] {
                        "Signature" @if let Some(level) = release.levels.get(number) { " at level " (level) }
                        @if let Some(signature) = signature {
                            " by " strong { (ui.person(&signature.by)) } " " span.muted { (ui.exact(signature.at)) }
                        } @else if number == release.signatures.len() && !returned {
                            (elsewhere(release.item, "Open its item"))
                        }
                    }
                }
            }
            @if let (true, Some(Some(data))) = (release.of_settings, &item.data) {
                (proposal(&serde_json::from_str(data.as_str()).unwrap_or_default()))
            }
        }
    }
}

fn proposal(shown: &Value) -> Markup {
    let changes: Vec<Difference> =
        serde_json::from_value(shown["changes"].clone()).unwrap_or_default();
    let access = ["password", "token"]
        .into_iter()
        .filter_map(|sort| shown[sort].as_object())
        .flatten();
    html! {
        @for change in &changes { (difference(change)) }
        dl.facts { @for (name, field) in access { dt { (capitalised(&name.replace('_', " "))) } dd { (value(field)) } } }
    }
}

pub fn difference(change: &Difference) -> Markup {
    html! {
        table.difference {
            thead { tr { th { (change.address) } th { "Before" } th { "After" } } }
            tbody {
                @for (name, before, after) in change.fields() {
                    tr { td { (name) } td { (value(before)) } td { (value(after)) } }
                }
            }
        }
    }
}

fn value(value: &Value) -> Markup {
    html! {
        @match value {
            Value::Null => span.muted { "none" },
            Value::String(text) => bdi { (text) },
            other => code { (other.to_string().replace(",\"", ", \"")) },
        }
    }
}
