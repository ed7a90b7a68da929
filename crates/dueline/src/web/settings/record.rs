//! The form of one record, with what it would bring about, and its versions.

use axum::response::Response;
use dueline_domain::{
    ErrorKind, Key, Refusal,
    office::{Address, Collection, Difference, Effect, Role, User},
    queue::Queue,
};
use dueline_engine::{
    Context, Error, Result,
    office::{self, NO_VERSION, Setting, SettingVersion},
    release::Submitted,
};
use maud::{Markup, html};
use serde_json::{Value, json};

use super::{
    amounts, conflict,
    controls::{self, label},
    reader,
    shape::Shape,
    suspension,
};
use crate::web::common::{
    difference::difference,
    form::{Form, body::form_too_large},
    item_table::pager,
    once,
    request::PageRequest,
    ui::Ui,
};

const VERSIONS: usize = 10;

/// Without a key, a keyed collection's form makes a new record.
pub(super) async fn show(visit: PageRequest, address: Address) -> Response {
    visit.show(move |cx, ui| page(cx, ui, &address)).await
}

pub(super) async fn act(visit: PageRequest, address: Address) -> Response {
    if reader::is_too_large(&visit.sent.form) {
        return form_too_large();
    }

    let verb = visit.sent.form.text("do");
    let outcome = match verb {
        Some("save") if is_new(&address) => create(&visit, address.collection).await,
        Some("save") => save(&visit, &address).await,
        Some("remove") => remove(&visit, &address).await,
        Some("suspend") => suspend(&visit, &address).await,
        _ => return show(visit, address).await,
    };

    let has_own_page = !is_new(&address) && verb != Some("remove");
    let back = if has_own_page {
        super::path(&address)
    } else {
        super::list_path(address.collection)
    };
    let if_repeated = format!("{back}?notice=already-sent");
    let outcome = outcome.map_err(conflict::in_plain_words);
    visit
        .follow_once(outcome, &if_repeated, move |cx, ui| page(cx, ui, &address))
        .await
}

async fn create(visit: &PageRequest, collection: Collection) -> Result<String> {
    let address = Address::keyed(collection, visit.sent.form.require("key")?);
    match put(visit, &address, &Value::Null, Some(NO_VERSION)).await {
        Err(Error::Refused(refusal)) if refusal.ground == ErrorKind::Outdated => {
            Err(Refusal::invalid("key", "is taken").into())
        }
        outcome => outcome,
    }
}

async fn save(visit: &PageRequest, address: &Address) -> Result<String> {
    let wanted = address.clone();
    let stored = visit
        .engine
        .read(&visit.caller, move |cx| find(cx, &wanted))
        .await?;
    let stored = stored.map(|setting| setting.body).unwrap_or_default();
    put(visit, address, &stored, visit.sent.form.get("version")?).await
}

/// Stores the form's values at an address that now holds `stored`.
async fn put(
    visit: &PageRequest,
    address: &Address,
    stored: &Value,
    version: Option<i64>,
) -> Result<String> {
    let mut record = typed(&visit.sent.form, address);
    amounts::normalise(&mut record, stored, Shape::of(address.collection))?;
    let saved = visit
        .engine
        .put_setting(&visit.caller_once(), address.clone(), record, version)
        .await?;
    Ok(after(&super::path(address), &saved, "saved"))
}

async fn remove(visit: &PageRequest, address: &Address) -> Result<String> {
    let version = visit.sent.form.get("version")?;
    let removed = visit
        .engine
        .remove_setting(&visit.caller_once(), address.clone(), version)
        .await?;
    Ok(after(
        &super::list_path(address.collection),
        &removed,
        "removed",
    ))
}

async fn suspend(visit: &PageRequest, address: &Address) -> Result<String> {
    let user = user_at(address).ok_or_else(|| Refusal::not_found("such user"))?;
    visit
        .engine
        .suspend_user(&visit.caller_once(), user)
        .await?;
    Ok(super::path(address))
}

fn user_at(address: &Address) -> Option<&Key> {
    address
        .key
        .as_ref()
        .filter(|_| address.collection == Collection::Users)
}

/// Returns a record, or `None` if there is none that the caller can see.
fn find(cx: &mut Context, address: &Address) -> Result<Option<Setting>> {
    match office::setting(cx, address) {
        Err(Error::Refused(refusal)) if refusal.ground == ErrorKind::NotFound => Ok(None),
        found => found.map(Some),
    }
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
    reader::record(form, Shape::of(address.collection))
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

/// What a record's form is filled in with.
struct Draft {
    value: Value,
    /// The version that saving the form may replace.
    version: i64,
    /// What someone else changed while the form was open.
    conflict: Option<Difference>,
}

impl Draft {
    fn of(cx: &mut Context, ui: &Ui, address: &Address, stored: Option<&Setting>) -> Result<Self> {
        // The form that suspends a user has none of the record's fields.
        let is_filled_in = !ui.form.is_empty() && ui.form.text("do") != Some("suspend");
        let Some(stored) = stored else {
            let value = if is_filled_in {
                typed(&ui.form, address)
            } else {
                start(cx, address.collection)
            };
            return Ok(Self {
                value,
                version: NO_VERSION,
                conflict: None,
            });
        };
        if !is_filled_in {
            return Ok(Self {
                value: stored.body.clone(),
                version: stored.version,
                conflict: None,
            });
        }

        let value = typed(&ui.form, address);
        if let Some(change) = conflict::find(cx, ui, address, &stored.body)? {
            let value = conflict::merged(&value, &change);
            return Ok(Self {
                value,
                version: stored.version,
                conflict: Some(change),
            });
        }
        let shown = ui.form.get("version").ok().flatten();
        Ok(Self {
            value,
            version: shown.unwrap_or(stored.version),
            conflict: None,
        })
    }
}

fn page(cx: &mut Context, ui: &Ui, address: &Address) -> Result<Markup> {
    cx.require(&[Role::Admin, Role::Auditor])?;
    let stored = if is_new(address) {
        None
    } else if ui.form.text("version").is_some() {
        // What was typed is kept even if the record has been removed meanwhile.
        find(cx, address)?
    } else {
        Some(office::setting(cx, address)?)
    };
    let was_removed = stored.is_none() && !is_new(address);
    let Draft {
        value,
        version,
        conflict,
    } = Draft::of(cx, ui, address, stored.as_ref())?;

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
        input type="hidden" name="version" value=(version);
        (once::mark())
        fieldset.stack.frameless disabled[!ui.is(&[Role::Admin])] data-previewed[preview.is_some()] {
            @if is_new(address) {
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
                @if address.key.is_some() && !was_removed {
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
        @if was_removed {
            p.message { "This record has been removed since you opened it. Saving the form adds it again." }
        }
        @if let Some(change) = &conflict { (conflict::card(change)) }
        div.columns {
            (ui.post("card", form))
            div {
                @if let Some(preview) = preview { div #preview aria-live="polite" { (preview) } }
                @if let Some(user) = user_at(address).filter(|_| !was_removed) { (suspension::card(cx, ui, user)?) }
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
        Difference {
            address: address.clone(),
            effect: Effect::Changed,
            before,
            after: after.body.clone(),
        }
    };
    let next = page
        .data
        .get(VERSIONS)
        .map(|older| (older.version + 1).to_string());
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
                    (difference(&change(version, page.data.get(index + 1))))
                }
            }
            (pager(ui, next.as_deref()))
        }
    })
}
