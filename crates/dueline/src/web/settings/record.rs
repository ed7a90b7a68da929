//! The form of one record, with what it would bring about, and its versions.

use axum::response::Response;
use dueline_domain::{
    Refusal,
    office::{Address, Collection, Difference, Effect, Role, User},
    queue::Queue,
};
use dueline_engine::{Context, Result, office, office::SettingVersion, release::Submitted};
use maud::{Markup, html};
use serde_json::{Value, json};

use super::{
    controls::{self, label},
    reader,
    shape::Shape,
};
use crate::web::{form::Form, item_table::pager, ui::Ui, visit::Visit};

const VERSIONS: usize = 10;

/// Without a key, a keyed collection's form makes a new record.
pub(super) async fn show(visit: Visit, address: Address) -> Response {
    visit.show(move |cx, ui| page(cx, ui, &address)).await
}

pub(super) async fn act(visit: Visit, address: Address) -> Response {
    let (form, own) = (&visit.sent.form, address.clone());
    let outcome = match form.text("do") {
        Some("save") => save(&visit, address).await,
        Some("remove") => {
            let removed =
                async { visit.engine.remove_setting(&visit.caller, address.clone(), form.get("version")?).await };
            removed.await.map(|removed| after(&super::list_path(address.collection), &removed, "removed"))
        }
        _ => return show(visit, address).await,
    };
    visit.follow(outcome, move |cx, ui| page(cx, ui, &own)).await
}

async fn save(visit: &Visit, mut address: Address) -> Result<String> {
    let form = &visit.sent.form;
    if is_new(&address) {
        address.key = Some(form.require("key")?);
        let taken = address.clone();
        if visit.engine.read(&visit.caller, move |cx| Ok(office::setting(cx, &taken).is_ok())).await? {
            return Err(Refusal::invalid("key", "is taken").into());
        }
    }
    let saved =
        visit.engine.put_setting(&visit.caller, address.clone(), typed(form, &address), form.get("version")?).await?;
    Ok(after(&super::path(&address), &saved, "saved"))
}

/// Where to go on after a change, which may be waiting for a second admin.
pub(in crate::web) fn after<T>(path: &str, outcome: &Submitted<T>, done: &str) -> String {
    match outcome {
        Submitted::Done(_) => format!("{path}?notice={done}"),
        Submitted::Proposed(_) => "/settings?notice=proposed".to_owned(),
    }
}

fn is_new(address: &Address) -> bool {
    address.key.is_none() && !address.collection.is_single()
}

fn typed(form: &Form, address: &Address) -> Value {
    reader::read(form, "", Shape::of(address.collection)).unwrap_or_default()
}

/// What a new record's form starts with.
fn start(cx: &Context, collection: Collection) -> Value {
    match collection {
        Collection::Users => json!(User::new(Role::Clerk, vec![cx.entity.clone()])),
        Collection::Queues => json!(Queue::default()),
        Collection::Requestors => json!({ "enabled": true }),
        Collection::Kinds => json!({ "interactive": true }),
        Collection::Calendars => json!({ "weekend": ["sat", "sun"] }),
        Collection::Jobs => json!({ "entity": cx.entity, "schedule": { "every": "day" } }),
        _ => json!({}),
    }
}

fn page(cx: &mut Context, ui: &Ui, address: &Address) -> Result<Markup> {
    cx.require(&[Role::Admin, Role::Auditor])?;
    let stored = (!is_new(address)).then(|| office::setting(cx, address)).transpose()?;
    let value = match &stored {
        _ if !ui.form.is_empty() => typed(&ui.form, address),
        Some(stored) => stored.body.clone(),
        None => start(cx, address.collection),
    };
    let version =
        ui.form.text("version").map(str::to_owned).or(stored.as_ref().map(|stored| stored.version.to_string()));
    let title = match &address.key {
        Some(key) => ui.office.name_of(address.collection, key).to_owned(),
        None if stored.is_none() => format!("{}: new", label(address.collection.into())),
        None => label(address.collection.into()),
    };
    let preview = super::preview::of(cx, ui, address, &value);
    let save = html! { button.primary name="do" value="save" { "Save" } };
    let form = html! {
        // Enter presses a form's first button.
        div hidden { (save) }
        input type="hidden" name="version" value=[version];
        fieldset.stack.frameless disabled[!ui.is(&[Role::Admin])] data-previewed[preview.is_some()] {
            @if stored.is_none() {
                div.grid {
                    (ui.field("key", "Key").help(Some("A short name, which programs and files use. It can't be changed."))
                        .input())
                }
            }
            (controls::table(ui, &Default::default(), Shape::of(address.collection).members(), &value))
            div.buttons.foot {
                (save)
                @if preview.is_some() { button name="do" value="preview" { "Preview" } }
                span.gap {}
                @if address.key.is_some() {
                    button.danger name="do" value="remove" data-confirm={ "Remove " (title) "?" } { "Remove" }
                }
            }
        }
    };
    let content = html! {
        div.heading {
            div {
                h1 dir="auto" { (title) }
                @if let Some(key) = address.key.as_ref().filter(|key| key.as_str() != title) { p.subtitle { (key) } }
            }
        }
        @if stored.as_ref().is_some_and(|stored| stored.locked_by.is_some()) {
            p.message {
                "A change of this record is waiting for a second admin. " a href="/settings" { "See the pending changes" }
            }
        }
        div.columns {
            (ui.post("card", form))
            div {
                @if let Some(preview) = preview { div #preview aria-live="polite" { (preview) } }
                @if stored.is_some() { (versions(cx, ui, address)?) }
            }
        }
    };
    Ok(super::frame(ui, &title, content))
}

fn versions(cx: &mut Context, ui: &Ui, address: &Address) -> Result<Markup> {
    let page = office::versions(cx, address, &ui.paging(VERSIONS + 1))?;
    let change = |after: &SettingVersion, before: Option<&SettingVersion>| {
        let before = before.and_then(|before| before.body.clone());
        Difference { address: address.clone(), effect: Effect::Changed, before, after: after.body.clone() }
    };
    let next = page.data.get(VERSIONS).map(|older| (older.version + 1).to_string());
    Ok(html! {
        section.card {
            h2 { "Versions" }
            @for (index, version) in page.data.iter().take(VERSIONS).enumerate() {
                details {
                    summary {
                        "Version " (version.version) ", " (ui.exact(version.at))
                        @if let Some(by) = &version.by { ", by " (ui.person(by)) }
                        @if let Some(by) = &version.signed_by { ", signed by " (ui.person(by)) }
                    }
                    (crate::web::release::difference(&change(version, page.data.get(index + 1))))
                }
            }
            (pager(ui, next.as_deref()))
        }
    })
}
