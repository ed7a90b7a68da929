//! Connecting to PostgreSQL.

use std::{collections::HashMap, time::Duration};

use postgres::{
    Client, Config, NoTls,
    config::{SslMode, TargetSessionAttrs},
};
use rustls::pki_types::{CertificateDer, pem::PemObject};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::{Error, Result};

pub(super) const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

/// How soon a connection is given up whose other end has vanished.
const SILENCE: Duration = Duration::from_secs(10);

/// Every statement is written for an index, and a table here can grow a thousandfold between two ANALYZE runs. These
/// settings keep the planner on the indexes whatever its statistics say, as SQLite's is.
const SESSION: &str = "SET enable_seqscan = off; SET enable_bitmapscan = off; SET enable_hashjoin = off;
    SET enable_mergejoin = off; SET jit = off; SET plan_cache_mode = force_generic_plan; SET client_min_messages = warning;
    SET tcp_user_timeout = '10s'";

#[derive(Clone)]
pub(super) struct Connector {
    config: Config,
    tls: Option<MakeRustlsConnect>,
}

impl Connector {
    /// Of several hosts in the URL, the one that takes writes is used. TLS always checks the certificate and the name.
    pub fn new(url: &str) -> Result<Self> {
        let (place, query) = url.split_once('?').unwrap_or((url, ""));
        let (tls, others): (Vec<_>, Vec<_>) = query
            .split('&')
            .partition(|pair| pair.starts_with("sslmode=") || pair.starts_with("sslrootcert="));
        let tls: HashMap<_, _> = tls
            .iter()
            .flat_map(|pair| form_urlencoded::parse(pair.as_bytes()))
            .collect();
        let tls = match (
            tls.get("sslmode").map(AsRef::as_ref),
            tls.get("sslrootcert"),
        ) {
            (None, None) | (Some("disable"), _) => None,
            (None | Some("require" | "verify-full"), roots) => {
                Some(trusting(roots.map(AsRef::as_ref))?)
            }
            (Some(mode), _) => {
                return Err(Error::Failed(format!(
                    "sslmode is {mode}; use verify-full or disable"
                )));
            }
        };
        let mut config: Config = format!("{place}?{}", others.join("&")).parse()?;
        config
            .connect_timeout(CONNECT_TIMEOUT)
            .application_name("dueline")
            .target_session_attrs(TargetSessionAttrs::ReadWrite);
        config
            .tcp_user_timeout(SILENCE)
            .keepalives_idle(SILENCE / 2)
            .keepalives_interval(SILENCE / 10);
        config.ssl_mode(if tls.is_some() {
            SslMode::Require
        } else {
            SslMode::Disable
        });
        Ok(Self { config, tls })
    }

    pub fn client(&self) -> Result<Client> {
        let mut client = match &self.tls {
            Some(tls) => self.config.connect(tls.clone())?,
            None => self.config.connect(NoTls)?,
        };
        client.batch_execute(SESSION)?;
        Ok(client)
    }
}

/// What is behind all of Dueline's TLS. The first call makes it the default of the libraries that ask for one.
#[expect(
    deprecated,
    reason = "ring lacks post-quantum key exchange, but builds with a plain C compiler in seconds"
)]
pub fn cryptography() -> std::sync::Arc<rustls::crypto::CryptoProvider> {
    let _ = rustls::crypto::ring::default_provider().install_default();
    rustls::crypto::ring::default_provider().into()
}

/// The authorities in a file, or else the system's.
fn trusting(file: Option<&str>) -> Result<MakeRustlsConnect> {
    let certificates = match file.filter(|file| *file != "system") {
        Some(file) => CertificateDer::pem_file_iter(file)
            .and_then(Iterator::collect)
            .map_err(|error| Error::Failed(format!("sslrootcert {file} can't be read: {error}")))?,
        None => rustls_native_certs::load_native_certs().certs,
    };
    let mut roots = rustls::RootCertStore::empty();
    roots.add_parsable_certificates(certificates);
    let config = rustls::ClientConfig::builder_with_provider(cryptography())
        .with_safe_default_protocol_versions();
    Ok(MakeRustlsConnect::new(
        config
            .map_err(|error| Error::Failed(error.to_string()))?
            .with_root_certificates(roots)
            .with_no_client_auth(),
    ))
}
