//! The card Documents on an item's page, with the handlers that add, open and withdraw a document.

use std::fs::File;

use axum::{
    extract::{Path, Request},
    response::Response,
};
use dueline_domain::{
    Id, Refusal,
    limits::{DOCUMENT_BYTES, PAGE_ROWS},
    office::Role,
};
use dueline_engine::{
    Context, Engine, Paging, Permission, Result,
    documents::{self, AttachmentView, NewDocument, Withdraw},
    worklist::ItemView,
};
use maud::{Markup, html};

use super::item;
use crate::{
    download,
    upload::SizeLimit,
    web::common::{
        form::{
            Form,
            files::{self, Upload},
        },
        request::PageRequest,
        selection::parse_id,
        ui::{Ui, action_button},
    },
};

pub async fn open(Path((item, id)): Path<(String, String)>, request: PageRequest) -> Response {
    match send(&request, &item, &id).await {
        Ok(response) => response,
        Err(error) => request.fail(error),
    }
}

async fn send(request: &PageRequest, item: &str, id: &str) -> Result<Response> {
    let caller = request.in_all_entities();
    download::send(&request.engine, &caller, parse_id(item)?, parse_id(id)?).await
}

/// Adds the files of a multipart form to an item: all of them, or none if any is refused.
pub(super) async fn upload(engine: &Engine, id: &str, request: Request) -> Response {
    // No item has this id, so a malformed one is not found.
    let id = parse_id(id).unwrap_or(Id::UNSAVED);
    let check_rights = move |cx: &mut Context| {
        documents::require_right_to_attach(cx, id)?;
        Ok(())
    };

    match files::receive(request, engine, SizeLimit::DOCUMENT, check_rights).await {
        Ok(Upload { request, files }) => {
            let outcome = attach_all(&request, id, files).await;
            let page = move |cx: &mut Context, ui: &Ui| item::page(cx, ui, id);
            request.redirect_or_show_refusal(outcome, page).await
        }
        Err(response) => *response,
    }
}

async fn attach_all(
    request: &PageRequest,
    id: Id,
    files: Vec<NewDocument<File>>,
) -> Result<String> {
    if files.is_empty() {
        return Err(Refusal::invalid("file", "is required").into());
    }

    let mut stored = Vec::new();
    for file in files {
        let document = request
            .engine
            .store_document(&request.caller, id, file)
            .await?;
        stored.push(document);
    }
    let attach = move |cx: &mut Context| {
        for document in &stored {
            documents::attach(cx, id, document)?;
        }
        Ok(format!("/items/{id}?notice=attached"))
    };
    request.engine.write(&request.caller, attach).await
}

/// Withdraws the document that a form names, and returns the address to go on to.
pub(super) fn withdraw(cx: &mut Context, id: Id, form: &Form) -> Result<String> {
    let request = Withdraw {
        reason: form.require("reason")?,
    };
    documents::withdraw(cx, id, form.require("attachment")?, &request)?;
    Ok(format!("/items/{id}?notice=withdrawn"))
}

/// Renders the card, or nothing if there are no documents and the viewer can add none.
pub(super) fn section(cx: &mut Context, ui: &Ui, item: &ItemView) -> Result<Markup> {
    let page = documents::attachments(cx, item.id, &Paging::first(PAGE_ROWS))?;
    let may_attach = cx.may(Permission::AddNotes) && !item.is_of_settings();
    if page.data.is_empty() && !may_attach {
        return Ok(html! {});
    }

    let withdrawable_ids = documents::withdrawable(cx, item.id)?;
    let withdrawable: Vec<_> = page
        .data
        .iter()
        .filter(|attachment| withdrawable_ids.contains(&attachment.id))
        .collect();
    Ok(html! {
        section.card #documents {
            h2 { "Documents" }
            ul.plain.documents {
                @for attachment in &page.data { (entry(ui, item, attachment)) }
            }
            @if page.next.is_some() { p.muted { "Only the first 1,000 are shown." } }
            @if may_attach { (drop_form(ui, "Drop files on this page, or choose them", true)) }
            @if !withdrawable.is_empty() { (withdraw_form(ui, &withdrawable)) }
        }
    })
}

fn entry(ui: &Ui, item: &ItemView, attachment: &AttachmentView) -> Markup {
    let address = format!("/items/{}/documents/{}", item.id, attachment.id);
    let target = download::opens_in_browser(&attachment.content_type).then_some("_blank");
    let is_readable = attachment.withdrawn.is_none() || ui.is(&[Role::Auditor]);

    html! {
        li #{ "document-" (attachment.id) } {
            @if is_readable {
                a href=(address) target=[target] { bdi { (attachment.name) } }
            } @else {
                s { bdi { (attachment.name) } }
            }
            @if attachment.later { " " span.tag.strong { "Added later" } }
            " "
            small.muted {
                (size_in_words(attachment.size)) ", "
                (ui.person_or_dueline(attachment.added_by.as_ref())) ", "
                (ui.exact(attachment.added_at))
            }
            @if let Some(withdrawal) = &attachment.withdrawn {
                br;
                small { "Withdrawn by " (ui.person(&withdrawal.by)) ": " bdi { (withdrawal.reason) } }
            }
        }
    }
}

fn size_in_words(bytes: i64) -> String {
    let mebibytes = bytes as f64 / f64::from(1 << 20);
    if mebibytes >= 1.0 {
        format!("{mebibytes:.1} MiB")
    } else {
        format!("{:.0} KiB", (mebibytes * 1024.0).ceil())
    }
}

/// Renders a form that the page's script sends as soon as a file is chosen, or is dropped anywhere
/// on the page.
pub(super) fn drop_form(ui: &Ui, label: &str, takes_several: bool) -> Markup {
    html! {
        form.fields.drop method="post" action=(ui.here()) enctype="multipart/form-data" data-drop {
            (ui.token())
            div.field {
                label {
                    span { (label) }
                    input type="file" name="file" multiple[takes_several] required
                        data-max-bytes=(DOCUMENT_BYTES);
                }
            }
            button name="do" value="upload" { "Add" }
        }
    }
}

fn withdraw_form(ui: &Ui, attachments: &[&AttachmentView]) -> Markup {
    let field = |name, label| ui.field_of(&["withdraw"], name, label).required();
    let options = attachments.iter().map(|attachment| {
        let added_at = ui.time_in_sentence(attachment.added_at);
        (attachment.id, format!("{} ({added_at})", attachment.name))
    });
    let question = "Withdraw it? Only an auditor can read it afterwards.";

    let form = html! {
        (field("attachment", "Document").select(Some("Choose…"), options))
        (field("reason", "Why it is withdrawn").input())
        (action_button("withdraw", "Withdraw", Some(question)))
    };
    html! {
        details #withdraw open[ui.was_sent_by(&["withdraw"])] {
            summary { "Withdraw a wrong one" }
            (ui.post("fields", form))
        }
    }
}
