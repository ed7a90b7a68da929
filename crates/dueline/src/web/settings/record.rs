//! The page of one record: its form, and beside that a preview and its versions.

use axum::response::Response;
use dueline_domain::{
    ErrorKind,
    office::{Address, Collection, Role},
};
use dueline_engine::{
    Context, Result,
    office::{self, Setting},
};
use maud::{Markup, html};

use super::{
    READERS, conflict, controls, diagram, draft::Draft, frame, preview, proposal, secret,
    shape::Shape, suspension, user_impact, versions,
};
use crate::web::common::{
    request::{PageRequest, is_refused_as},
    ui::Ui,
    wording::label,
};

pub(super) async fn show(request: PageRequest, address: Address) -> Response {
    request
        .show(move |cx, ui| page(cx, ui, &address, None))
        .await
}

/// Returns whether an address stands for a record that is yet to be created and given a key.
pub(super) fn is_new(address: &Address) -> bool {
    address.key.is_none() && !address.collection.is_single()
}

/// Returns a record, or `None` if there is none that the caller can see.
pub(super) fn find(cx: &mut Context, address: &Address) -> Result<Option<Setting>> {
    match office::setting(cx, address) {
        Ok(setting) => Ok(Some(setting)),
        Err(error) if is_refused_as(&error, ErrorKind::NotFound) => Ok(None),
        Err(error) => Err(error),
    }
}

/// Renders the page. `impact` is what a change of a user would do, if that is to be shown.
pub(super) fn page(
    cx: &mut Context,
    ui: &Ui,
    address: &Address,
    impact: Option<&user_impact::Shown>,
) -> Result<Markup> {
    cx.require(READERS)?;
    let returned = office::returned_change(cx, address)?;
    let stored = stored_record(cx, ui, address, returned.is_some())?;
    let was_removed = stored.is_none() && !is_new(address) && returned.is_none();
    let is_locked = stored
        .as_ref()
        .is_some_and(|stored| stored.locked_by.is_some());
    let proposed = returned
        .as_ref()
        .and_then(|returned| returned.record.as_ref());
    let draft = Draft::of(cx, ui, address, stored.as_ref(), proposed)?;
    let preview = preview::of(cx, ui, address, &draft.value);

    let title = match &address.key {
        Some(key) => ui.office.name_of(address.collection, key).to_owned(),
        None if stored.is_none() => format!("{}: new", label(address.collection.into())),
        None => label(address.collection.into()),
    };
    let form = RecordForm {
        address,
        title: &title,
        draft: &draft,
        impact,
        has_preview: preview.is_some(),
        is_removable: address.key.is_some() && stored.is_some(),
    };

    let content = html! {
        (heading(address, &title))
        @if let Some(returned) = &returned {
            (proposal::returned_card(ui, returned))
        } @else if is_locked {
            p.message {
                "A change of this record is waiting for a second admin. "
                a href="/settings" { "See the pending changes" }
            }
        }
        @if was_removed {
            p.message {
                "This record has been removed since you opened it. Saving the form adds it again."
            }
        }
        @if let Some(change) = &draft.conflict { (conflict::card(change)) }
        div.columns {
            (form.render(ui))
            div {
                @if let Some(preview) = preview { div #preview aria-live="polite" { (preview) } }
                @if stored.is_some() {
                    @if let Some(user) = suspension::user_at(address) {
                        (suspension::card(cx, ui, user)?)
                    }
                    @if let Some(action) = address.key_in(Collection::Actions) {
                        (diagram::card(ui, action))
                    }
                    @if let Some(mailbox) = address.key_in(Collection::Mailboxes) {
                        (secret::card(cx, ui, mailbox)?)
                    }
                    (versions::card(cx, ui, address)?)
                }
            }
        }
    };
    Ok(frame(ui, &title, content))
}

/// Reads the record that the page is about. One that is missing fails the page, unless it is only
/// proposed so far, or its form was posted: then it was removed meanwhile, and what was typed must
/// not be lost.
fn stored_record(
    cx: &mut Context,
    ui: &Ui,
    address: &Address,
    is_proposed: bool,
) -> Result<Option<Setting>> {
    let was_posted = ui.form.text("version").is_some();
    if is_new(address) {
        Ok(None)
    } else if was_posted || is_proposed {
        find(cx, address)
    } else {
        office::setting(cx, address).map(Some)
    }
}

/// Renders the title, with the record's key below it if that says something else.
fn heading(address: &Address, title: &str) -> Markup {
    let subtitle = address.key.as_ref().filter(|key| key.as_str() != title);
    html! {
        div.heading {
            div {
                h1 dir="auto" { (title) }
                @if let Some(key) = subtitle { p.subtitle { (key) } }
            }
        }
    }
}

struct RecordForm<'a> {
    address: &'a Address,
    title: &'a str,
    draft: &'a Draft,
    impact: Option<&'a user_impact::Shown>,
    has_preview: bool,
    is_removable: bool,
}

impl RecordForm<'_> {
    fn render(&self, ui: &Ui) -> Markup {
        let shape = Shape::of(self.address.collection);
        let is_read_only = !ui.is(&[Role::Admin]);
        let fields = html! {
            // Enter presses a form's first button, which would otherwise be one of a list's.
            div hidden { (save_button()) }
            input type="hidden" name="version" value=(self.draft.version);
            @if let Some(impact) = self.impact { (user_impact::card(ui, impact)) }
            fieldset.stack.frameless disabled[is_read_only] data-previewed[self.has_preview] {
                @if is_new(self.address) { (key_field(ui)) }
                (controls::record(ui, shape, &self.draft.value))
                (self.buttons(ui))
            }
        };
        ui.post("card", fields)
    }

    fn buttons(&self, ui: &Ui) -> Markup {
        let question = if suspension::user_at(self.address) == Some(ui.key) {
            "Remove yourself? You are signed out at once, and only another admin can add you again."
                .to_owned()
        } else {
            format!("Remove {}?", self.title)
        };
        html! {
            div.buttons.foot {
                (save_button())
                @if self.has_preview { button name="do" value="preview" { "Preview" } }
                span.gap {}
                @if self.is_removable {
                    button.danger name="do" value="remove" data-confirm=(question) { "Remove" }
                }
            }
        }
    }
}

fn save_button() -> Markup {
    html! { button.primary name="do" value="save" { "Save" } }
}

fn key_field(ui: &Ui) -> Markup {
    let help = "A short name, which programs and files use. It can't be changed.";
    html! { div.grid { (ui.field("key", "Key").help(Some(help)).input()) } }
}
