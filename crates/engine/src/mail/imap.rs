//! Fetches a mailbox from its IMAP server.
//!
//! A message is marked as seen only after its item has been committed. If the server stops between
//! the two, the message is fetched again, and is then known by its fingerprint.

use std::{collections::BTreeSet, sync::Arc, time::Duration};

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
use futures_util::TryStreamExt;
use jiff::Timestamp;
use rustls::{ClientConfig, RootCertStore, pki_types::ServerName};
use tokio::{net::TcpStream, time::timeout};
use tokio_rustls::{TlsConnector, client::TlsStream};

use super::{
    oauth::{self, XOAuth2},
    read::{HEAD_BYTES, RawMessage},
    receive::file_letter,
};
use crate::{Context, Engine, Result, cryptography, runtime::engine::blocking};

/// How long connecting, signing in, or any small command may take.
const COMMAND_TIMEOUT: Duration = Duration::from_secs(30);
/// How long one message may take to arrive.
const MESSAGE_TIMEOUT: Duration = Duration::from_mins(5);

/// Why a mailbox could not be fetched.
pub(super) type Failure = Box<dyn std::error::Error + Send + Sync>;

type Session = async_imap::Session<TlsStream<TcpStream>>;

/// All that one fetch needs, as it stood when the fetch began.
struct Account {
    org: Id,
    key: Key,
    imap: Imap,
    secret: Option<String>,
    progress: Option<Progress>,
}

impl Engine {
    /// Fetches a mailbox's new messages. A failure raises an alert, and a success clears it.
    pub(crate) async fn fetch_mailbox(&self, org: Id, key: &Key) -> Result<()> {
        let key_to_read = key.clone();
        let read = move |cx: &mut Context| read_account(cx, &key_to_read);
        let Some(account) = self.as_system(Access::Read, org, read).await? else {
            return Ok(());
        };

        // A connection that breaks once is no reason to trouble anyone.
        let mut outcome = self.fetch(&account).await;
        if outcome.is_err() {
            outcome = self.fetch(&account).await;
        }

        let outcome = outcome.map_err(|failure| describe(&*failure, &account));
        let record = move |cx: &mut Context| record_outcome(cx, &account, &outcome);
        self.as_system(Access::Write, org, record).await
    }

    async fn fetch(&self, account: &Account) -> Result<Progress, Failure> {
        let imap = &account.imap;
        let mut session = timeout(COMMAND_TIMEOUT, self.sign_in_to(account)).await??;
        let folder = timeout(COMMAND_TIMEOUT, session.select(imap.folder())).await??;

        let validity = folder.uid_validity.unwrap_or_default();
        let numbering = format!("{} {} {} {validity}", imap.host, imap.user, imap.folder());
        let known = account
            .progress
            .as_ref()
            .filter(|it| it.numbering == numbering);
        let uids = new_uids(&mut session, known.map(|progress| progress.next_uid)).await?;

        for &uid in &uids {
            self.fetch_message(&mut session, account, uid).await?;
        }

        // All has been stored, so it doesn't matter how the connection ends.
        let _ = timeout(COMMAND_TIMEOUT, session.logout()).await;

        let after_last = uids.last().map(|uid| uid.saturating_add(1));
        let next_uid = folder.uid_next.max(after_last);
        Ok(Progress {
            numbering,
            next_uid: next_uid.unwrap_or(u32::MAX),
        })
    }

    async fn sign_in_to(&self, account: &Account) -> Result<Session, Failure> {
        let imap = &account.imap;
        self.node.config.allows_imap(imap)?;
        let secret = account
            .secret
            .as_ref()
            .ok_or("its secret has not been set")?;

        let tls = blocking(tls_connector).await??;
        let tcp = TcpStream::connect((imap.host.as_str(), imap.port())).await?;
        tcp.set_nodelay(true)?;
        let stream = tls
            .connect(ServerName::try_from(imap.host.clone())?, tcp)
            .await?;

        let mut client = async_imap::Client::new(stream);
        let greeting = client.read_response().await?;
        greeting.ok_or("the server closed the connection")?;

        let signed_in = match &imap.oauth {
            None => client.login(&imap.user, secret).await,
            Some(settings) => {
                let token = oauth::token(self, settings, secret).await?;
                client
                    .authenticate("XOAUTH2", XOAuth2::new(&imap.user, &token))
                    .await
            }
        };
        signed_in.map_err(|(error, _client)| error.into())
    }

    async fn fetch_message(
        &self,
        session: &mut Session,
        account: &Account,
        uid: u32,
    ) -> Result<(), Failure> {
        let permit = self.room_for_message().await;
        let Some((raw, arrived_at)) = timeout(MESSAGE_TIMEOUT, download(session, uid)).await??
        else {
            return Ok(());
        };

        let now = self.node.clock.now();
        let arrived_at = arrived_at.map_or(now, |arrived_at| arrived_at.min(now));
        let arrival = self.take_in(account.org, raw, arrived_at).await?;
        drop(permit);

        let key = account.key.clone();
        let file = move |cx: &mut Context| {
            let mailbox = cx.office.mailboxes.get(&key);
            let mailbox = mailbox.ok_or_else(|| Refusal::not_found("such mailbox any more"))?;
            file_letter(cx, Some(&key), mailbox, &arrival)
        };
        self.as_system(Access::Write, account.org, file).await?;

        timeout(COMMAND_TIMEOUT, mark_as_seen(session, uid)).await?
    }
}

fn read_account(cx: &mut Context, key: &Key) -> Result<Option<Account>> {
    let Some(Mailbox {
        imap: Some(imap), ..
    }) = cx.office.mailboxes.get(key)
    else {
        return Ok(None);
    };
    Ok(Some(Account {
        org: cx.org,
        key: key.clone(),
        imap: imap.clone(),
        secret: mailboxes::secret(&mut cx.tx, cx.org, key)?,
        progress: mailboxes::progress(&mut cx.tx, cx.org, key)?,
    }))
}

/// Trusts the system's certificates, or those in the file that `SSL_CERT_FILE` names.
fn tls_connector() -> Result<TlsConnector, rustls::Error> {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    let config = ClientConfig::builder_with_provider(cryptography())
        .with_safe_default_protocol_versions()?
        .with_root_certificates(roots)
        .with_no_client_auth();
    Ok(TlsConnector::from(Arc::new(config)))
}

/// Returns the messages that are unseen, and all those from `next_uid` on. A person who reads the
/// mailbox may have seen one of those before Dueline came to it.
async fn new_uids(session: &mut Session, next_uid: Option<u32>) -> Result<BTreeSet<u32>, Failure> {
    let unseen = timeout(COMMAND_TIMEOUT, session.uid_search("UNSEEN UNDELETED")).await??;
    let mut uids = BTreeSet::from_iter(unseen);

    if let Some(next_uid) = next_uid {
        let query = format!("UID {next_uid}:* UNDELETED");
        let newer = timeout(COMMAND_TIMEOUT, session.uid_search(query)).await??;

        // A range that ends with `*` always has the last message in it, however old that is.
        uids.extend(newer.into_iter().filter(|uid| *uid >= next_uid));
    }
    Ok(uids)
}

/// Returns a message and when it arrived in the mailbox, or `None` if it has been deleted.
async fn download(
    session: &mut Session,
    uid: u32,
) -> Result<Option<(RawMessage, Option<Timestamp>)>, Failure> {
    let facts = fetch_all(session, uid, "(RFC822.SIZE INTERNALDATE)").await?;
    let Some(size) = facts.iter().find_map(|fetched| fetched.size) else {
        return Ok(None);
    };
    let arrived_at = facts.iter().find_map(|fetched| fetched.internal_date());
    let arrived_at = arrived_at.and_then(|date| Timestamp::from_second(date.timestamp()).ok());

    // `PEEK` leaves the message unseen. Some servers only estimate a size, so one byte more than
    // the limit is asked for.
    let is_too_large = u64::from(size) > DOCUMENT_BYTES;
    let wanted = if is_too_large {
        HEAD_BYTES
    } else {
        DOCUMENT_BYTES + 1
    };
    let parts = fetch_all(session, uid, &format!("BODY.PEEK[]<0.{wanted}>")).await?;
    let Some(bytes) = parts.iter().find_map(|fetched| fetched.body()) else {
        return Ok(None);
    };

    let raw = RawMessage {
        size: if is_too_large {
            size.into()
        } else {
            bytes.len() as u64
        },
        bytes: bytes.to_vec(),
    };
    Ok(Some((raw, arrived_at)))
}

/// Returns the server's responses about one message. It may send others unasked.
async fn fetch_all(
    session: &mut Session,
    uid: u32,
    what: &str,
) -> Result<Vec<async_imap::types::Fetch>, Failure> {
    let responses = session.uid_fetch(uid.to_string(), what).await?;
    let mut all: Vec<_> = responses.try_collect().await?;
    all.retain(|fetched| fetched.uid == Some(uid));
    Ok(all)
}

async fn mark_as_seen(session: &mut Session, uid: u32) -> Result<(), Failure> {
    let responses = session
        .uid_store(uid.to_string(), r"+FLAGS.SILENT (\Seen)")
        .await?;
    responses.try_collect::<Vec<_>>().await?;
    Ok(())
}

/// Puts a failure into words. A server may quote what it was sent, so the secret is taken out.
fn describe(failure: &(dyn std::error::Error + 'static), account: &Account) -> String {
    let root_cause = std::iter::successors(Some(failure), |error| error.source()).last();
    let text = root_cause.unwrap_or(failure).to_string();
    match &account.secret {
        Some(secret) => text.replace(secret, "…"),
        None => text,
    }
}

fn record_outcome(
    cx: &mut Context,
    account: &Account,
    outcome: &Result<Progress, String>,
) -> Result<()> {
    let key = &account.key;
    let Some(mailbox) = cx.office.mailboxes.get(key) else {
        return Ok(());
    };
    // The outcome says nothing about a secret that was set during the fetch.
    if mailboxes::secret(&mut cx.tx, cx.org, key)? != account.secret {
        return Ok(());
    }

    let cause = Cause::MailboxFailed(key.clone());
    match outcome {
        Ok(progress) => {
            if account.progress.as_ref() != Some(progress) {
                mailboxes::set_progress(&mut cx.tx, cx.org, key, progress)?;
            }
            cx.clear([cause])
        }
        Err(failure) => {
            let name = cx.office.name_of(Collection::Mailboxes, key);
            let title = format!("The mailbox {name} can't be fetched");
            let text = format!(
                "Its mail stays on {} until this is mended, and Dueline keeps trying. \
                 The cause is: {failure}",
                account.imap.host
            );
            cx.raise(&Alert::new(cause, title, text).in_entity(&mailbox.entity))
        }
    }
}
