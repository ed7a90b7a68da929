//! The loop that sends the mail in the outbox.
//!
//! A mail stays there until a server has accepted it or refused it for good, so after a crash it may
//! be sent twice.

use std::time::Duration;

use dueline_store::{
    Access, Tx,
    outbox::{self, Mail, Thread},
};
use jiff::{SignedDuration, Timestamp};
use lettre::{
    AsyncTransport, Message,
    address::AddressError,
    message::{
        MessageBuilder,
        header::{ContentType, HeaderName, HeaderValue},
    },
    transport::smtp,
};

use super::wait;
use crate::{Context, Engine, Error, MailServer, Result, mail::note_refusal};

const LOOP_NAME: &str = "mail";

/// The part of the loop that hands mail to the server.
const DELIVERY: &str = "delivery";

const POLL_INTERVAL: Duration = Duration::from_secs(10);

/// The time limit for sending one mail. It is shorter than the first retry delay, so that no other
/// node takes a mail that is being sent.
const SEND_TIMEOUT: Duration = Duration::from_secs(25);

pub(super) async fn run(engine: &Engine) {
    if engine.node.config.mail.is_none() {
        return;
    }
    loop {
        let was_sent = engine.record_run(LOOP_NAME, engine.step_mail().await);
        if was_sent != Some(true) {
            wait(&engine.node.signals.mailer, POLL_INTERVAL).await;
        }
    }
}

impl Engine {
    /// Sends one mail. Returns false if none is due.
    pub async fn step_mail(&self) -> Result<bool> {
        let Some(server) = &self.node.config.mail else {
            return Ok(false);
        };

        let now = self.node.clock.now();
        let due = self
            .database
            .run(Access::Write, move |tx| take_due(tx, now))
            .await?;
        let Some(mail) = due else {
            self.clear_settled_failure().await?;
            return Ok(false);
        };

        let sent = send(server, &mail).await;
        if let Err(cause) = &sent
            && is_final(&**cause)
        {
            self.give_up(mail, cause.to_string()).await?;
            return Ok(true);
        }

        let statuses = &self.node.loop_statuses;
        statuses.record(LOOP_NAME, DELIVERY, sent.is_err(), now);
        if let Err(cause) = sent {
            let message = format!("a mail to {} was not sent: {cause}", mail.recipient);
            return Err(Error::Failed(message));
        }

        self.database
            .run(Access::Write, move |tx| outbox::remove(tx, mail.id))
            .await?;
        Ok(true)
    }

    /// Takes a mail that can never be sent out of the outbox. If a person wrote it, its item says so.
    async fn give_up(&self, mail: Mail, reason: String) -> Result<()> {
        tracing::error!(
            recipient = mail.recipient,
            "a mail was refused for good: {reason}"
        );

        let Some(org) = mail.thread.as_ref().map(|thread| thread.org) else {
            let remove = move |tx: &mut Tx| outbox::remove(tx, mail.id);
            return self.database.run(Access::Write, remove).await;
        };
        let note = move |cx: &mut Context| note_refusal(cx, &mail, &reason);
        self.as_system(Access::Write, org, note).await
    }

    /// Clears a failed delivery if another node has emptied the outbox. Otherwise the loop shows as
    /// failing until the next attempt.
    async fn clear_settled_failure(&self) -> Result<()> {
        let statuses = &self.node.loop_statuses;
        if statuses.is_failing(LOOP_NAME, DELIVERY)
            && self.database.run(Access::Read, outbox::is_empty).await?
        {
            statuses.record(LOOP_NAME, DELIVERY, false, self.node.clock.now());
        }
        Ok(())
    }
}

/// Takes the mail that has been due the longest, and schedules a retry in case this attempt fails.
fn take_due(tx: &mut Tx, now: Timestamp) -> Result<Option<Mail>> {
    let Some(mail) = outbox::due(tx, now)? else {
        return Ok(None);
    };
    outbox::put_off(tx, &mail, now + retry_delay(mail.attempts))?;
    Ok(Some(mail))
}

/// Returns half a minute, doubled for each earlier attempt, up to 32 minutes.
fn retry_delay(attempts: i64) -> SignedDuration {
    SignedDuration::from_secs(30 << attempts.min(6))
}

async fn send(
    server: &MailServer,
    mail: &Mail,
) -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
    let recipient = mail.recipient.parse()?;
    let builder = Message::builder()
        .from(server.from.clone())
        .to(recipient)
        .header(ContentType::TEXT_PLAIN)
        .subject(mail.subject.replace(char::is_control, " "));
    let builder = match &mail.thread {
        Some(thread) => in_thread(builder, thread)?,
        None => as_automatic(builder),
    };
    let message = builder.body(mail.body.clone())?;

    tokio::time::timeout(SEND_TIMEOUT, server.transport.send(message)).await??;
    Ok(())
}

fn in_thread(builder: MessageBuilder, thread: &Thread) -> Result<MessageBuilder, AddressError> {
    let mut builder = builder.message_id(Some(format!("<{}>", thread.message_id)));
    if let Some(earlier) = &thread.in_reply_to {
        let earlier = format!("<{earlier}>");
        builder = builder.in_reply_to(earlier.clone()).references(earlier);
    }
    if let Some(address) = &thread.reply_to {
        builder = builder.reply_to(address.parse()?);
    }
    Ok(builder)
}

/// Marks a mail as a machine's, so that no other machine answers it.
fn as_automatic(builder: MessageBuilder) -> MessageBuilder {
    let name = HeaderName::new_from_ascii_str("Auto-Submitted");
    let header = HeaderValue::new(name, "auto-generated".to_owned());
    builder.message_id(None).raw_header(header)
}

/// Returns whether a mail's address is malformed, or the mail server has refused its recipient or
/// content for good. Its codes for that are 501 and 550 to 559. A refused sign-in has another, and is
/// the operator's to mend.
fn is_final(error: &(dyn std::error::Error + Send + Sync + 'static)) -> bool {
    let status = error.downcast_ref().and_then(smtp::Error::status);
    error.is::<AddressError>() || matches!(status.map(u16::from), Some(501 | 550..560))
}
