//! A release has no page of its own. It is a card on the pages of its items, which shows who made
//! the work and who has signed it. The signer's forms are in `work_panel.rs`.

use axum::{
    extract::Path,
    response::{IntoResponse, Redirect, Response},
};
use dueline_domain::{
    Amount, Currency, Id,
    office::Difference,
    release::{HighestAmount, Release, ReleaseState},
    worklist::Data,
};
use dueline_engine::{Context, Result, release, worklist::ItemView};
use maud::{Markup, html};
use serde_json::Value;

use crate::web::common::{
    difference::{difference, json_value},
    facts::fact,
    form::Form,
    request::PageRequest,
    ui::{Ui, capitalised, money},
};
use crate::web::settings;

/// Redirects to the item at which a release stands, or at which it ended.
pub async fn find(Path(id): Path<Id>, request: PageRequest) -> Response {
    let read_address = move |cx: &mut Context| address_of(cx, id);
    match request.engine.read(&request.caller, read_address).await {
        Ok(address) => Redirect::to(&address).into_response(),
        Err(error) => request.fail(error),
    }
}

/// Returns the address of a release's last item. If none is known, it returns that of a search for
/// the release's title among the completed items.
fn address_of(cx: &mut Context, id: Id) -> Result<String> {
    let release = release::get(cx, id)?;
    if let Some(item) = release::last_item(cx, id)? {
        return Ok(format!("/items/{item}"));
    }

    let search = Form::default()
        .with("state", Some("done"))
        .with("text", Some(&release.title));
    Ok(search.at("/handling"))
}

/// Renders the release's card for the page of `item`.
pub fn section(ui: &Ui, item: &ItemView, release: &Release) -> Markup {
    let state = capitalised(&release.state.to_string().replace('-', " "));
    let data = item.data.as_ref().and_then(Option::as_ref);
    let proposal = data.filter(|_| release.of_settings);

    html! {
        section.card #release {
            h2 { "Release" }
            p {
                strong { (state) }
                @if release.state == ReleaseState::Returned {
                    (link_to_other_item(item, release.item, "Open the correction"))
                }
            }
            @if let Some(reason) = &release.reason {
                blockquote.text dir="auto" { (capitalised(reason)) }
            }
            @if let Some(highest) = &release.highest {
                p { (highest_amount_note(ui, release.amount, release.currency, highest)) }
            }
            ol.signatures {
                (makers_entry(ui, item, release))
                @for index in 0..release.required() { (signature_entry(ui, item, release, index)) }
            }
            @if let Some(proposal) = proposal {
                (proposed_changes(proposal, release.is_returned_to(ui.key)))
            }
        }
    }
}

fn makers_entry(ui: &Ui, item: &ItemView, release: &Release) -> Markup {
    let makers: Vec<_> = release
        .makers
        .iter()
        .map(|maker| ui.person(maker))
        .collect();
    html! {
        li.given {
            "Made by "
            strong { (makers.join(", ")) }
            @if let Some(outcome) = &release.outcome {
                ", with the outcome "
                strong { bdi { (ui.office.outcome_name(release.action.as_ref(), outcome)) } }
            }
            (link_to_other_item(item, release.work, "Open the work"))
        }
    }
}

/// Renders one of the signatures that a release takes, whether or not it has been given.
fn signature_entry(ui: &Ui, item: &ItemView, release: &Release, index: usize) -> Markup {
    let signature = release.signatures.get(index);
    let is_next = index == release.signatures.len() && release.state != ReleaseState::Returned;
    html! {
        li.given[signature.is_some()] {
            "Signature"
            @if let Some(level) = release.levels.get(index) { " at level " (level) }
            @if let Some(signature) = signature {
                " by "
                strong { (ui.person(&signature.by)) }
                " "
                span.muted { (ui.exact(signature.at)) }
            } @else if is_next {
                (link_to_other_item(item, release.item, "Open its item"))
            }
        }
    }
}

/// Links to `target`, unless there is none or it is the item whose page this is.
fn link_to_other_item(current: &ItemView, target: Option<Id>, text: &str) -> Markup {
    match target {
        Some(id) if id != current.id => html! {
            " "
            a href={ "/items/" (id) } { (text) }
        },
        _ => html! {},
    }
}

/// Tells whoever completes or signs an item that its signatures go by an earlier amount, if they do.
pub fn highest_amount_message(ui: &Ui, item: &ItemView) -> Markup {
    html! {
        @if let Some(highest) = &item.highest {
            p.message { (highest_amount_note(ui, item.amount, item.currency, highest)) }
        }
    }
}

/// Says which earlier amount the signatures go by, and who replaced it with the present one.
fn highest_amount_note(
    ui: &Ui,
    amount: Option<Amount>,
    currency: Option<Currency>,
    highest: &HighestAmount,
) -> Markup {
    let changed_by = ui.person_or_dueline(highest.changed_by.as_ref());
    let present = money(amount, currency);
    html! {
        @if highest.amount.is_some() {
            "The work had "
            strong { (money(highest.amount, highest.currency)) }
            " until " (changed_by) " changed it, and now has "
            strong { (present) }
            ". The signatures go by the higher amount."
        } @else {
            "The work had no amount until " (changed_by) " entered one, and now has "
            strong { (present) }
            ". It takes the signatures of the highest band."
        }
    }
}

/// Shows what a second admin is asked to sign. The item's data has `changes` to the settings, or
/// describes a new `password` or `token`, or an `erasure`.
fn proposed_changes(data: &Data, is_to_be_corrected: bool) -> Markup {
    let proposal: Value = serde_json::from_str(data.as_str()).unwrap_or_default();
    let changes: Vec<Difference> =
        serde_json::from_value(proposal["changes"].clone()).unwrap_or_default();
    let credential_fields = ["password", "token"]
        .into_iter()
        .filter_map(|credential| proposal[credential].as_object())
        .flatten();

    html! {
        @for change in &changes {
            (difference(change))
            @if is_to_be_corrected {
                p { a.button href=(settings::path(&change.address)) { "Correct or withdraw it" } }
            }
        }
        @if let Some(erasure) = proposal.get("erasure") { (proposed_erasure(erasure)) }
        dl.facts {
            @for (name, value) in credential_fields {
                (fact(&capitalised(&name.replace('_', " ")), json_value(value)))
            }
        }
    }
}

fn proposed_erasure(erasure: &Value) -> Markup {
    let cases: Vec<Id> = serde_json::from_value(erasure["cases"].clone()).unwrap_or_default();
    html! {
        p { "Signing erases the texts, notes, mail and documents of these cases for good." }
        dl.facts {
            @if let Some(customer) = erasure["customer"].as_str() { dt { "Customer" } dd { bdi { (customer) } } }
            @if let Some(reason) = erasure["reason"].as_str() { dt { "Why" } dd { bdi { (reason) } } }
            dt { "Items" }
            dd { @for case in cases { a href={ "/items/" (case) } { (case) } " " } }
        }
    }
}
