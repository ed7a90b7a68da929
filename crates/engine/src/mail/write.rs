//! Mail that a clerk writes from an item. It goes into the outbox and the history together.

use dueline_calendar::Moment;
use dueline_domain::{
    Id, Key, Problems, Refusal,
    alert::clipped,
    limits::{TEXT_CHARS, TITLE_CHARS},
    mail::is_address,
    worklist::{HistoryEvent, Item, Wait},
};
use dueline_store::{
    mail::mails::{self, MailRecord},
    outbox::{self, Mail, Thread},
    worklist::items::{self, Lock},
};
use serde::Deserialize;
use utoipa::ToSchema;

use crate::{
    Context, MailServer, Result,
    runtime::Wake,
    worklist::{self, ItemView, record_note, require_right_to_wait, resume_blocker},
};

/// A request to write a mail from an item.
#[derive(Debug, Clone, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewMail {
    /// The default is the address that the case last wrote to, or else that of its first sender, or
    /// else the customer's.
    pub to: Option<String>,
    /// The default is the subject of the case's last mail, or else the item's title.
    pub subject: Option<String>,
    pub text: String,
    /// Whether the item is to wait for the answer.
    #[serde(default)]
    pub wait: bool,
    /// When a waiting item comes back, if no answer has come.
    pub until: Option<Moment>,
}

/// What a new mail from an item starts with.
#[derive(Debug, Clone)]
pub struct Draft {
    pub to: Option<String>,
    pub subject: String,
    in_reply_to: Option<String>,
    /// The mailbox to which the answer should go.
    mailbox: Option<Key>,
}

/// Returns what a new mail would start with, or `None` if the caller can't write one now.
pub fn draft(cx: &mut Context, id: Id) -> Result<Option<Draft>> {
    let item = cx.item(id, Lock::None)?;
    if cx.node.config.mail.is_none() || blocker(cx, &item)?.is_some() {
        return Ok(None);
    }
    draft_for(cx, &item).map(Some)
}

/// Writes a mail from an item, and lets the item wait if that is asked for.
pub fn write(cx: &mut Context, id: Id, new: &NewMail) -> Result<ItemView> {
    let item = cx.item(id, Lock::Wait)?;
    if let Some(refusal) = blocker(cx, &item)? {
        return Err(refusal.into());
    }
    let Some(server) = &cx.node.config.mail else {
        let message = "the server has no --smtp server, so it sends no mail";
        return Err(Refusal::conflict("no-mail-server", message).into());
    };

    cx.once(|cx| {
        let recipient = send(cx, server, &item, new)?;
        if new.wait && !item.phase().is_waiting() {
            let wait = Wait {
                reason: format!("An answer from {recipient}"),
                until: new.until,
            };
            worklist::wait(cx, id, &wait)?;
        }
        Ok(vec![id])
    })?;
    worklist::get(cx, id)
}

/// Returns why the caller may not write from an item. Whoever could let it wait may write. While it
/// waits, whoever could resume it may, so as to send a reminder.
fn blocker(cx: &mut Context, item: &Item) -> Result<Option<Refusal>> {
    if item.phase().is_waiting() {
        return resume_blocker(cx, item);
    }
    let allowed = require_right_to_wait(cx, item).and_then(|()| item.must_be_unfinished());
    Ok(allowed.err())
}

fn draft_for(cx: &mut Context, item: &Item) -> Result<Draft> {
    let Some(last) = mails::latest_of_case(&mut cx.tx, item.case())? else {
        return Ok(Draft {
            to: address_of_customer(cx, item),
            subject: with_reference(&item.details.title, item),
            in_reply_to: None,
            mailbox: mailbox_with_address(cx, item, None),
        });
    };

    let is_reply = last.subject.to_lowercase().starts_with("re:");
    let prefix = if is_reply { "" } else { "Re: " };
    Ok(Draft {
        to: mails::usual_recipient(&mut cx.tx, item.case())?,
        subject: with_reference(&format!("{prefix}{}", last.subject), item),
        in_reply_to: last.message_id,
        mailbox: mailbox_with_address(cx, item, last.mailbox.as_ref()),
    })
}

/// Adds the item's reference to a subject, so that even an answer without headers finds the item.
fn with_reference(subject: &str, item: &Item) -> String {
    let suffix = match &item.details.reference {
        Some(reference) if !subject.contains(reference) => format!(" [{reference}]"),
        _ => String::new(),
    };
    let start = clipped(subject, TITLE_CHARS - suffix.chars().count());
    format!("{start}{suffix}").replace(char::is_control, " ")
}

fn address_of_customer(cx: &Context, item: &Item) -> Option<String> {
    let customer = cx.office.customers.get(item.details.customer.as_deref()?)?;
    let mut patterns = customer.mail_from.iter();
    patterns.find(|pattern| is_address(pattern)).cloned()
}

/// Returns the `preferred` mailbox if it has an address, and otherwise the entity's first that has.
fn mailbox_with_address(cx: &Context, item: &Item, preferred: Option<&Key>) -> Option<Key> {
    let mut candidates = preferred.into_iter().chain(cx.office.mailboxes.keys());
    let found = candidates.find(|key| {
        let mailbox = cx.office.mailboxes.get(*key);
        mailbox.is_some_and(|mailbox| mailbox.entity == item.entity && mailbox.address.is_some())
    });
    found.cloned()
}

/// Puts a mail into the outbox, and returns its recipient.
fn send(cx: &mut Context, server: &MailServer, item: &Item, new: &NewMail) -> Result<String> {
    let draft = draft_for(cx, item)?;
    let to = new.to.clone().or(draft.to).unwrap_or_default();
    let subject = new.subject.clone().unwrap_or(draft.subject);
    check(&to, &subject, new)?;

    let random: [u8; 16] = rand::random();
    let message_id = format!("{}@{}", hex::encode(random), server.from.email.domain());
    let mailbox = draft.mailbox.as_ref().map(|key| &cx.office.mailboxes[key]);
    let reply_to = mailbox.and_then(|mailbox| mailbox.address.clone());
    if reply_to
        .as_ref()
        .is_some_and(|own| own.eq_ignore_ascii_case(&to))
    {
        return Err(Refusal::invalid("to", "is the address of this item's own mailbox").into());
    }

    let thread = Thread {
        org: cx.org,
        item: item.id,
        message_id: message_id.clone(),
        in_reply_to: draft.in_reply_to,
        reply_to,
        awaits_answer: new.wait,
    };
    outbox::add_to_thread(&mut cx.tx, &thread, &to, &subject, &new.text, cx.now)?;
    cx.wakes.insert(Wake::Mailer);

    let record = MailRecord {
        entity: item.entity.clone(),
        mailbox: draft.mailbox,
        fingerprint: None,
        message_id: Some(message_id),
        case: item.case(),
        item: item.id,
        correspondent: Some(to.to_lowercase()),
        reply_to: None,
        subject: subject.clone(),
        is_automatic: false,
    };
    mails::add(&mut cx.tx, cx.org, &record)?;

    let event = HistoryEvent::MailSent {
        to: to.clone(),
        subject,
        note: new.text.clone(),
    };
    record_note(cx, item, &event)?;
    Ok(to)
}

fn check(to: &str, subject: &str, new: &NewMail) -> Result<(), Refusal> {
    let mut problems = Problems::default();
    if to.is_empty() {
        problems.add(
            "to",
            "is required, because no address is known for this item",
        );
    } else if !is_address(to) || to.parse::<lettre::Address>().is_err() {
        problems.add("to", "must be one mail address, like ann@example.com");
    }

    problems.filled("subject", Some(subject), TITLE_CHARS);
    if subject.contains(char::is_control) {
        problems.add("subject", "must be a single line");
    }
    problems.filled("text", Some(&new.text), TEXT_CHARS);
    if new.until.is_some() && !new.wait {
        problems.add("until", "is only for an item that is to wait");
    }
    problems.finish()
}

/// Takes a mail out of the outbox that the mail server has refused for good, and says so in its
/// item's history.
pub(crate) fn note_refusal(cx: &mut Context, mail: &Mail, reason: &str) -> Result<()> {
    outbox::remove(&mut cx.tx, mail.id)?;
    let Some(thread) = &mail.thread else {
        return Ok(());
    };
    let Some(item) = items::get(&mut cx.tx, cx.org, thread.item, Lock::Wait)? else {
        return Ok(());
    };

    let event = HistoryEvent::MailRefused {
        to: mail.recipient.clone(),
        reason: clipped(reason, TITLE_CHARS),
    };
    cx.record_in(&item.entity, Some(item.id), &event)?;

    // No answer can come to a mail that never left.
    if thread.awaits_answer && item.phase().is_waiting() {
        worklist::end_wait(cx, item)?;
    }
    Ok(())
}
