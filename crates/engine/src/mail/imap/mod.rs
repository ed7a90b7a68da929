//! Fetches a mailbox from its IMAP server.
//!
//! A message is marked as seen only after its item has been committed. If the server stops between
//! the two, the message is fetched again, and is then known by its fingerprint.

mod oauth;
mod session;

use dueline_domain::{
    Id, Key, Refusal,
    alert::{Alert, Cause},
    limits::DOCUMENT_BYTES,
    mail::{Imap, Mailbox},
    office::Collection,
};
use dueline_store::{
    Access,
    mail::mailboxes::{self, Progress},
};

use self::session::Session;
use super::{
    filing::{Source, file_mail},
    read::RawMessage,
};
use crate::{Context, Engine, Result};

/// Why a mailbox could not be fetched.
type Failure = Box<dyn std::error::Error + Send + Sync>;

/// One fetch of one mailbox.
struct Fetch {
    org: Id,
    key: Key,
    imap: Imap,
    secret: Option<String>,
    progress: Option<Progress>,
    /// The messages that have failed in this fetch. A new connection takes them last, so that they
    /// block no others.
    failed_uids: Vec<u32>,
}

impl Engine {
    /// Fetches a mailbox's new messages. A failure raises an alert, and a success clears it.
    pub(crate) async fn fetch_mailbox(&self, org: Id, key: &Key) -> Result<()> {
        let key_to_read = key.clone();
        let prepare = move |cx: &mut Context| prepare(cx, &key_to_read);
        let Some(mut fetch) = self.as_system(Access::Read, org, prepare).await? else {
            return Ok(());
        };

        // A connection that breaks once is no reason to trouble anyone. After that, another is
        // opened only to get past a message that has not failed before.
        let mut outcome = self.fetch_folder(&mut fetch).await;
        while outcome.is_err() {
            let failed_before = fetch.failed_uids.len();
            outcome = self.fetch_folder(&mut fetch).await;
            if fetch.failed_uids.len() == failed_before {
                break;
            }
        }

        let failure = outcome.err().map(|failure| describe(&*failure, &fetch));
        let record = move |cx: &mut Context| record_outcome(cx, &fetch, failure.as_deref());
        self.as_system(Access::Write, org, record).await
    }

    async fn fetch_folder(&self, fetch: &mut Fetch) -> Result<(), Failure> {
        let imap = fetch.imap.clone();
        self.node.config.allows_imap(&imap)?;
        let secret = fetch.secret.as_ref().ok_or("its secret has not been set")?;
        let mut session = Session::open(self, &imap, secret).await?;
        let folder = session.select(imap.folder()).await?;

        // In a folder that is new to Dueline, only the unseen messages count as new.
        let validity = folder.uid_validity.unwrap_or_default();
        let mut progress = Progress {
            numbering: format!("{} {} {} {validity}", imap.host, imap.user, imap.folder()),
            next_uid: folder.uid_next.unwrap_or(u32::MAX),
        };
        match &fetch.progress {
            Some(known) if known.numbering == progress.numbering => progress = known.clone(),
            _ => self.store_progress(fetch, &progress).await?,
        }

        let uids = session.new_uids(progress.next_uid).await?;
        let (failed, others): (Vec<u32>, Vec<u32>) =
            uids.iter().partition(|uid| fetch.failed_uids.contains(uid));
        for uid in others {
            let outcome = self.fetch_message(&mut session, fetch, uid).await;
            outcome.inspect_err(|_| fetch.failed_uids.push(uid))?;
        }
        for uid in failed {
            self.fetch_message(&mut session, fetch, uid).await?;
        }
        session.close().await;

        if let Some(last) = uids.last().filter(|last| **last >= progress.next_uid) {
            progress.next_uid = last.saturating_add(1);
            self.store_progress(fetch, &progress).await?;
        }
        Ok(())
    }

    async fn store_progress(&self, fetch: &mut Fetch, progress: &Progress) -> Result<()> {
        fetch.progress = Some(progress.clone());

        let key = fetch.key.clone();
        let progress = progress.clone();
        let store =
            move |cx: &mut Context| mailboxes::set_progress(&mut cx.tx, cx.org, &key, &progress);
        self.as_system(Access::Write, fetch.org, store).await
    }

    async fn fetch_message(
        &self,
        session: &mut Session,
        fetch: &Fetch,
        uid: u32,
    ) -> Result<(), Failure> {
        let Some(envelope) = session.envelope(uid).await? else {
            return Ok(());
        };
        let _permit = self.reserve_memory_for_message(envelope.size).await;
        let bytes = session.download(uid, envelope.size).await?;

        let now = self.node.clock.now();
        let is_whole = envelope.size <= DOCUMENT_BYTES;
        let raw = RawMessage {
            size: if is_whole {
                bytes.len() as u64
            } else {
                envelope.size
            },
            bytes,
            arrived_at: envelope.arrived_at.map_or(now, |at| at.min(now)),
        };
        let arrival = self.parse_and_store(fetch.org, raw).await?;

        let key = fetch.key.clone();
        let deliver = move |cx: &mut Context| {
            let mailbox = cx.office.mailboxes.get(&key);
            let mailbox = mailbox.ok_or_else(|| Refusal::not_found("such mailbox any more"))?;
            file_mail(cx, &Source::of_mailbox(&key, mailbox), &arrival)
        };
        self.as_system(Access::Write, fetch.org, deliver).await?;

        session.mark_as_seen(uid).await
    }
}

/// Returns `None` if the mailbox has been removed, or has no server any more.
fn prepare(cx: &mut Context, key: &Key) -> Result<Option<Fetch>> {
    let Some(Mailbox {
        imap: Some(imap), ..
    }) = cx.office.mailboxes.get(key)
    else {
        return Ok(None);
    };
    Ok(Some(Fetch {
        org: cx.org,
        key: key.clone(),
        imap: imap.clone(),
        secret: mailboxes::secret(&mut cx.tx, cx.org, key)?,
        progress: mailboxes::progress(&mut cx.tx, cx.org, key)?,
        failed_uids: Vec::new(),
    }))
}

/// Puts a failure into words. A server may quote what it was sent, so the secret is taken out.
fn describe(failure: &(dyn std::error::Error + 'static), fetch: &Fetch) -> String {
    let root_cause = std::iter::successors(Some(failure), |error| error.source()).last();
    let mut text = root_cause.unwrap_or(failure).to_string();

    // The library gives a server's refusal only within its debug format.
    if let Some((_, rest)) = text.rsplit_once("Some(\"")
        && let Some((words, _)) = rest.rsplit_once("\")")
    {
        text = format!("the server says: {words}");
    }

    match &fetch.secret {
        Some(secret) => text.replace(secret, "…"),
        None => text,
    }
}

fn record_outcome(cx: &mut Context, fetch: &Fetch, failure: Option<&str>) -> Result<()> {
    let key = &fetch.key;
    let Some(mailbox) = cx.office.mailboxes.get(key) else {
        return Ok(());
    };

    // The outcome says nothing about a secret that was set during the fetch.
    if mailboxes::secret(&mut cx.tx, cx.org, key)? != fetch.secret {
        return Ok(());
    }

    let cause = Cause::MailboxFailed(key.clone());
    let Some(failure) = failure else {
        return cx.clear([cause]);
    };

    let name = cx.office.name_of(Collection::Mailboxes, key);
    let title = format!("The mailbox {name} can't be fetched");
    let text = format!(
        "Its mail stays on {} until this is mended, and Dueline keeps trying. \
         The cause is: {failure}",
        fetch.imap.host
    );
    cx.raise(&Alert::new(cause, title, text).in_entity(&mailbox.entity))
}
