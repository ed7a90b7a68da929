//! The form on an item's page with which a clerk writes to the customer.

use dueline_domain::Id;
use dueline_engine::{
    Context, Result,
    mail::{self, NewMail},
    worklist::{self, ItemView},
};
use maud::{Markup, html};

use super::waiting::outlook_in_words;
use crate::web::common::{form::Form, stale, ui::Ui};

const ACTIONS: &[&str] = &["write-mail"];

/// Renders the form, or nothing if the viewer can't write from this item now.
pub fn section(cx: &mut Context, ui: &Ui, item: &ItemView) -> Result<Markup> {
    let Some(draft) = mail::draft(cx, item.id)? else {
        return Ok(html! {});
    };
    let outlook = worklist::wait_outlook(cx, item.id)?;

    let field = |name, label| ui.field_of(ACTIONS, name, label);
    let was_sent = ui.was_sent_by(ACTIONS);
    let is_to_wait = !was_sent || ui.form.raw("wait").is_some();

    let form = html! {
        (stale::version_fields(ui, item))
        (field("to", "To").input_type("email").or(draft.to).required().input())
        (field("subject", "Subject").or(Some(draft.subject)).required().input())
        (field("text", "Message").shortcut("l").required().textarea())
        @if let Some(outlook) = outlook {
            (field("wait", "Let the item wait for the answer")
                .help(Some(&outlook_in_words(ui, item, outlook)))
                .checkbox(is_to_wait))
        }
        div.buttons {
            button name="do" value="write-mail" { "Send the mail" }
        }
    };
    Ok(html! {
        details.card #mail open[was_sent] {
            summary { "Write to the customer" }
            (ui.post("stack", form))
        }
    })
}

/// Writes the mail that the form has, and returns the address to go on to.
pub fn write(cx: &mut Context, id: Id, form: &Form) -> Result<String> {
    let new = NewMail {
        to: Some(form.require("to")?),
        subject: Some(form.require("subject")?),
        text: form.require("text")?,
        wait: form.raw("wait").is_some(),
        until: None,
    };
    let item = mail::write(cx, id, &new)?;

    if new.wait && item.assignee.as_ref() == Some(cx.key) {
        Ok("/work?notice=mailed-waiting".to_owned())
    } else {
        Ok(format!("/items/{id}?notice=mailed"))
    }
}
