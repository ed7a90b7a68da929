//! What goes with the settings of a mailbox: its secret, and its alert.

use dueline_domain::{
    Key, Problems, Refusal,
    alert::Cause,
    limits::FIELD_CHARS,
    mail::Mailbox,
    office::{Collection, Difference, Office, Role},
    worklist::HistoryEvent,
};
use dueline_store::mail::mailboxes;
use serde::Deserialize;
use utoipa::ToSchema;

use crate::{Context, Permission, Result};

/// A request to set the secret with which a mailbox is fetched.
#[derive(Clone, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct MailboxSecret {
    /// The account's password or, with OAuth, the client's secret.
    pub secret: String,
}

/// Returns a mailbox of the caller's entities. Any other is reported as not found.
pub(super) fn visible_mailbox<'a>(cx: &Context<'a>, key: &Key) -> Result<&'a Mailbox, Refusal> {
    match cx.office.mailboxes.get(key) {
        Some(mailbox) if cx.entities.contains(&mailbox.entity) => Ok(mailbox),
        _ => Err(Refusal::not_found(format!("mailbox \"{key}\""))),
    }
}

/// Stores a mailbox's secret. Nothing ever returns it.
pub fn set_secret(cx: &mut Context, key: &Key, new: &MailboxSecret) -> Result<()> {
    let mailbox = visible_mailbox(cx, key)?;
    cx.require(Permission::ChangeSettings.roles())?;

    let mut problems = Problems::default();
    problems.filled("secret", Some(&new.secret), FIELD_CHARS);
    if new.secret.contains(['\r', '\n']) {
        problems.add("secret", "holds a line break");
    }
    problems.finish()?;

    mailboxes::set_secret(&mut cx.tx, cx.org, key, &new.secret)?;

    // If the mailbox still fails, a new alert gives the cause that it has now.
    let cause = Cause::MailboxFailed(key.clone());
    cx.retract(cause, "The mailbox has a new secret.")?;

    let event = HistoryEvent::MailboxSecretSet {
        mailbox: key.clone(),
    };
    cx.record_in(&mailbox.entity, None, &event)
}

pub fn has_secret(cx: &mut Context, key: &Key) -> Result<bool> {
    visible_mailbox(cx, key)?;
    cx.require(&[Role::Admin, Role::Auditor])?;
    Ok(mailboxes::secret(&mut cx.tx, cx.org, key)?.is_some())
}

/// Forgets the secret of each mailbox that a change of the settings removes, or points at another
/// server. Otherwise an admin could have the secret sent to a server of their own.
pub(crate) fn revise(cx: &mut Context, after: &Office, differences: &[Difference]) -> Result<()> {
    for Difference { address, .. } in differences {
        let Some(key) = address.key_in(Collection::Mailboxes) else {
            continue;
        };
        let before = cx.office.mailboxes.get(key).and_then(recipients_of_secret);
        let is_removed = !after.mailboxes.contains_key(key);
        let now = after.mailboxes.get(key).and_then(recipients_of_secret);

        if is_removed || (before.is_some() && before != now) {
            mailboxes::remove(&mut cx.tx, cx.org, key)?;
            cx.clear([Cause::MailboxFailed(key.clone())])?;
        }
    }
    Ok(())
}

/// Names the servers to which a mailbox's secret, or a token got with it, is sent.
fn recipients_of_secret(mailbox: &Mailbox) -> Option<String> {
    let imap = mailbox.imap.as_ref()?;
    let token_url = imap.oauth.as_ref().map(|oauth| oauth.token_url.as_str());
    Some(format!(
        "{}:{} {}",
        imap.host,
        imap.port(),
        token_url.unwrap_or_default()
    ))
}
