//! The commands that Dueline sends to an IMAP server. Each has a time limit.

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use async_imap::types::{Fetch, Mailbox};
use dueline_domain::{limits::DOCUMENT_BYTES, mail::Imap};
use futures_util::TryStreamExt;
use jiff::Timestamp;
use rustls::{ClientConfig, RootCertStore, pki_types::ServerName};
use tokio::{net::TcpStream, time::timeout};
use tokio_rustls::{TlsConnector, client::TlsStream};

use super::{
    Failure,
    oauth::{self, XOAuth2},
};
use crate::{Engine, cryptography, mail::read::HEAD_BYTES, runtime::engine::blocking};

/// How long connecting, signing in, or any small command may take.
const COMMAND_TIMEOUT: Duration = Duration::from_secs(30);
/// How long one message may take to arrive.
const MESSAGE_TIMEOUT: Duration = Duration::from_mins(5);

/// A connection on which an account is signed in.
pub(super) struct Session(async_imap::Session<TlsStream<TcpStream>>);

/// What the server says about a message, before it is downloaded.
pub(super) struct Envelope {
    pub size: u64,
    pub arrived_at: Option<Timestamp>,
}

impl Session {
    pub async fn open(engine: &Engine, imap: &Imap, secret: &str) -> Result<Self, Failure> {
        timeout(COMMAND_TIMEOUT, Self::sign_in(engine, imap, secret)).await?
    }

    async fn sign_in(engine: &Engine, imap: &Imap, secret: &str) -> Result<Self, Failure> {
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
                let token = oauth::token(engine, settings, secret).await?;
                client
                    .authenticate("XOAUTH2", XOAuth2::new(&imap.user, &token))
                    .await
            }
        };
        signed_in.map(Self).map_err(|(error, _client)| error.into())
    }

    pub async fn select(&mut self, folder: &str) -> Result<Mailbox, Failure> {
        let encoded = utf7_imap::encode_utf7_imap(folder.to_owned());
        Ok(timeout(COMMAND_TIMEOUT, self.0.select(encoded)).await??)
    }

    /// Returns the messages that are unseen, and all those from `next_uid` on. A person who reads
    /// the mailbox may have seen one of those before Dueline came to it.
    pub async fn new_uids(&mut self, next_uid: u32) -> Result<BTreeSet<u32>, Failure> {
        let mut uids = self.search(&format!("UID {next_uid}:* UNDELETED")).await?;

        // A range that ends with `*` always has the last message in it, however old that is.
        uids.retain(|uid| *uid >= next_uid);
        uids.extend(self.search("UNSEEN UNDELETED").await?);
        Ok(uids)
    }

    async fn search(&mut self, query: &str) -> Result<BTreeSet<u32>, Failure> {
        let found = timeout(COMMAND_TIMEOUT, self.0.uid_search(query)).await??;
        Ok(BTreeSet::from_iter(found))
    }

    /// Returns `None` if the message has been deleted.
    pub async fn envelope(&mut self, uid: u32) -> Result<Option<Envelope>, Failure> {
        let responses = self.fetch(uid, "(RFC822.SIZE INTERNALDATE)").await?;
        if responses.is_empty() {
            return Ok(None);
        }

        let size = responses.iter().find_map(|response| response.size);
        let date = responses.iter().find_map(Fetch::internal_date);
        Ok(Some(Envelope {
            size: size.ok_or("the server gave no size for a message")?.into(),
            arrived_at: date.and_then(|date| Timestamp::from_second(date.timestamp()).ok()),
        }))
    }

    /// Returns a message, or only its start if it is too large. It stays unseen.
    pub async fn download(&mut self, uid: u32, size: u64) -> Result<Vec<u8>, Failure> {
        // Some servers only estimate a size, so one byte more than the limit is asked for.
        let wanted = if size > DOCUMENT_BYTES {
            HEAD_BYTES
        } else {
            DOCUMENT_BYTES + 1
        };
        let responses = self.fetch(uid, &format!("BODY.PEEK[]<0.{wanted}>")).await?;

        let bytes = responses.iter().find_map(Fetch::body);
        Ok(bytes
            .ok_or("the server gave no content for a message")?
            .to_vec())
    }

    /// Returns the server's responses about one message. It may send others unasked.
    async fn fetch(&mut self, uid: u32, what: &str) -> Result<Vec<Fetch>, Failure> {
        let collect = async {
            self.0
                .uid_fetch(uid.to_string(), what)
                .await?
                .try_collect()
                .await
        };
        let mut responses: Vec<Fetch> = timeout(MESSAGE_TIMEOUT, collect).await??;
        responses.retain(|response| response.uid == Some(uid));
        Ok(responses)
    }

    pub async fn mark_as_seen(&mut self, uid: u32) -> Result<(), Failure> {
        let mark = async {
            let responses = self
                .0
                .uid_store(uid.to_string(), r"+FLAGS.SILENT (\Seen)")
                .await?;
            responses.try_collect::<Vec<_>>().await
        };
        timeout(COMMAND_TIMEOUT, mark).await??;
        Ok(())
    }

    /// Signs out. All has been stored by then, so it doesn't matter how the connection ends.
    pub async fn close(mut self) {
        let _ = timeout(COMMAND_TIMEOUT, self.0.logout()).await;
    }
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
