//! Sends what is in the outbox. A mail stays there until a server has accepted it, so a crash may send it twice.

use std::time::Duration;

use dueline_store::{
    Access, Tx,
    outbox::{self, Mail},
};
use jiff::SignedDuration;
use lettre::{AsyncTransport, Message, message::header::ContentType};

use super::wait;
use crate::{Engine, Error, MailServer, Result};

const POLL: Duration = Duration::from_secs(10);

/// Shorter than the first pause, so that no other node takes a mail that is being sent.
const TIMEOUT: Duration = Duration::from_secs(25);

pub(super) async fn run(engine: &Engine) {
    while engine.node.config.mail.is_some() {
        while engine.logged("mail", engine.step_mail().await) == Some(true) {}
        wait(&engine.node.signals.mailer, POLL).await;
    }
}

impl Engine {
    /// Sends one mail. Answers false if none is due.
    pub async fn step_mail(&self) -> Result<bool> {
        let (Some(server), now) = (&self.node.config.mail, self.node.clock.now()) else { return Ok(false) };
        let take = move |tx: &mut Tx| {
            let mail = outbox::due(tx, now)?;
            mail.iter().try_for_each(|mail| outbox::put_off(tx, mail, now + pause_after(mail.attempts))).map(|()| mail)
        };
        let Some(mail) = self.database.run(Access::Write, take).await? else { return Ok(false) };
        send(server, &mail)
            .await
            .map_err(|cause| Error::Failed(format!("a mail to {} was not sent: {cause}", mail.recipient)))?;
        self.database.run(Access::Write, move |tx| outbox::remove(tx, mail.id)).await.map(|()| true)
    }
}

/// Half a minute, doubling up to about half an hour.
fn pause_after(attempts: i64) -> SignedDuration {
    SignedDuration::from_secs(30 << attempts.min(6))
}

async fn send(server: &MailServer, mail: &Mail) -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
    let message =
        Message::builder().from(server.from.clone()).to(mail.recipient.parse()?).header(ContentType::TEXT_PLAIN);
    let message =
        message.subject(mail.subject.replace(char::is_control, " ")).message_id(None).body(mail.body.clone())?;
    tokio::time::timeout(TIMEOUT, server.transport.send(message)).await??;
    Ok(())
}
