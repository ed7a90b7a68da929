//! The card on a mailbox's page in which an admin sets its secret.

use axum::response::Response;
use dueline_domain::{
    Key, Refusal,
    office::{Address, Collection, Role},
};
use dueline_engine::{
    Context, Result,
    mail::{self, MailboxSecret},
};
use maud::{Markup, html};

use super::{path, record};
use crate::web::common::{request::PageRequest, ui::Ui};

/// Renders the card, or nothing if the mailbox is not fetched from a server.
pub(super) fn card(cx: &mut Context, ui: &Ui, key: &Key) -> Result<Markup> {
    let mailbox = ui.office.mailboxes.get(key);
    let Some(imap) = mailbox.and_then(|mailbox| mailbox.imap.as_ref()) else {
        return Ok(html! {});
    };
    let label = match imap.oauth {
        Some(_) => "Client secret",
        None => "Password",
    };

    let form = html! {
        (ui.field("secret", label).input_type("password").autocomplete("new-password").required().input())
        button name="do" value="set-secret" { "Set it" }
    };
    Ok(html! {
        section.card {
            h2 { "Secret" }
            @if mail::has_secret(cx, key)? {
                p { "It is set, and is never shown. Changing the server removes it." }
            } @else {
                p.message { "It is not set, so the mailbox can't be fetched." }
            }
            @if ui.is(&[Role::Admin]) { (ui.post("fields", form)) }
        }
    })
}

pub(super) async fn act(request: PageRequest, address: Address) -> Response {
    let secret = MailboxSecret {
        secret: request
            .sent
            .form
            .raw("secret")
            .unwrap_or_default()
            .to_owned(),
    };
    let target = address.clone();
    let set = move |cx: &mut Context| {
        let Some(key) = target.key_in(Collection::Mailboxes) else {
            return Err(Refusal::not_found("such mailbox").into());
        };
        mail::set_secret(cx, key, &secret)?;
        Ok(format!("{}?notice=saved", path(&target)))
    };

    // Setting it twice does no harm, and the mark of a form would be a digest of the secret.
    let outcome = request.engine.write(&request.caller, set).await;
    let page = move |cx: &mut Context, ui: &Ui| record::page(cx, ui, &address, None);
    request.redirect_or_show_refusal(outcome, page).await
}
