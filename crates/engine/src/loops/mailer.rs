//! Sends what is in the outbox. A mail stays there until a server has accepted it, so a crash may send it twice.

use std::time::Duration;

use dueline_store::{
    Access, Tx,
    outbox::{self, Mail},
};
use jiff::{SignedDuration, Timestamp};
use lettre::{AsyncTransport, Message, message::header::ContentType};

use super::wait;
use crate::{Engine, Error, MailServer, Result};

const POLL: Duration = Duration::from_secs(10);

/// Shorter than the first pause, so that no other node takes a mail that is being sent.
const TIMEOUT: Duration = Duration::from_secs(25);

/// The part of the loop that hands mail to the server.
const DELIVERY: &str = "delivery";

pub(super) async fn run(engine: &Engine) {
    while engine.node.config.mail.is_some() {
        while engine.logged("mail", engine.step_mail().await) == Some(true) {}
        wait(&engine.node.signals.mailer, POLL).await;
    }
}

impl Engine {
    /// Sends one mail. Returns false if none is due.
    pub async fn step_mail(&self) -> Result<bool> {
        let Some(server) = &self.node.config.mail else {
            return Ok(false);
        };
        let now = self.node.clock.now();
        let Some(mail) = self
            .database
            .run(Access::Write, move |tx| take_due(tx, now))
            .await?
        else {
            self.clear_settled_failure().await?;
            return Ok(false);
        };

        let sent = send(server, &mail).await;
        self.node
            .signals
            .loops
            .record("mail", DELIVERY, sent.is_err(), now);
        sent.map_err(|cause| {
            Error::Failed(format!(
                "a mail to {} was not sent: {cause}",
                mail.recipient
            ))
        })?;

        self.database
            .run(Access::Write, move |tx| outbox::remove(tx, mail.id))
            .await?;
        Ok(true)
    }

    /// A failed delivery stands during the pause before the next attempt, unless another node has emptied the outbox.
    async fn clear_settled_failure(&self) -> Result<()> {
        let loops = &self.node.signals.loops;
        if loops.is_failing("mail", DELIVERY)
            && self.database.run(Access::Read, outbox::is_empty).await?
        {
            loops.record("mail", DELIVERY, false, self.node.clock.now());
        }
        Ok(())
    }
}

/// Takes the mail that has been due the longest, and schedules its next attempt in case this one fails.
fn take_due(tx: &mut Tx, now: Timestamp) -> Result<Option<Mail>> {
    let Some(mail) = outbox::due(tx, now)? else {
        return Ok(None);
    };
    outbox::put_off(tx, &mail, now + pause_after(mail.attempts))?;
    Ok(Some(mail))
}

/// Half a minute, doubling up to about half an hour.
fn pause_after(attempts: i64) -> SignedDuration {
    SignedDuration::from_secs(30 << attempts.min(6))
}

async fn send(
    server: &MailServer,
    mail: &Mail,
) -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
    let message = Message::builder()
        .from(server.from.clone())
        .to(mail.recipient.parse()?)
        .header(ContentType::TEXT_PLAIN);
    let message = message
        .subject(mail.subject.replace(char::is_control, " "))
        .message_id(None)
        .body(mail.body.clone())?;
    tokio::time::timeout(TIMEOUT, server.transport.send(message)).await??;
    Ok(())
}
