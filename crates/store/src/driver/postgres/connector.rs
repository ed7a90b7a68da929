//! Opens connections to PostgreSQL: it reads the URL, and sets up TLS and the session's settings.

use std::{sync::Arc, time::Duration};

use postgres::{
    Client, Config, NoTls,
    config::{SslMode, TargetSessionAttrs},
};
use rustls::{
    ClientConfig, RootCertStore,
    crypto::CryptoProvider,
    pki_types::{CertificateDer, pem::PemObject},
};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::{Error, Result};

pub(super) const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

/// A connection is given up once its other end has not responded for this long.
const DEAD_PEER_TIMEOUT: Duration = Duration::from_secs(10);

/// The settings of each new connection.
///
/// Every statement is written for an index, and a table here can grow a thousandfold between two
/// runs of `ANALYZE`. So the planner is kept on the indexes whatever its statistics say, as
/// SQLite's is. The last setting is the server's side of [`DEAD_PEER_TIMEOUT`].
const SESSION_SETTINGS: &str = "
    SET enable_seqscan = off;
    SET enable_bitmapscan = off;
    SET enable_hashjoin = off;
    SET enable_mergejoin = off;
    SET jit = off;
    SET plan_cache_mode = force_generic_plan;
    SET client_min_messages = warning;
    SET tcp_user_timeout = '10s'";

/// A connector holds all that is needed to open another connection to one database.
#[derive(Clone)]
pub(super) struct Connector {
    config: Config,
    /// This is `None` if connections are not encrypted.
    tls: Option<MakeRustlsConnect>,
    /// The schema that has Dueline's tables. Without one, the role's `search_path` decides.
    schema: Option<String>,
}

impl Connector {
    /// Reads a `postgres://` URL. If it names several hosts, the one that accepts writes is used.
    pub fn new(url: &str) -> Result<Self> {
        let (plain_url, options) = split_off_own_options(url);
        let tls = options.tls.connector()?;
        if let Some(schema) = &options.schema {
            check_schema_name(schema)?;
        }
        let ssl_mode = if tls.is_some() {
            SslMode::Require
        } else {
            SslMode::Disable
        };

        let mut config: Config = plain_url.parse()?;
        config
            .application_name("dueline")
            .target_session_attrs(TargetSessionAttrs::ReadWrite)
            .ssl_mode(ssl_mode)
            .connect_timeout(CONNECT_TIMEOUT)
            .tcp_user_timeout(DEAD_PEER_TIMEOUT)
            .keepalives_idle(DEAD_PEER_TIMEOUT / 2)
            .keepalives_interval(DEAD_PEER_TIMEOUT / 10);

        Ok(Self {
            config,
            tls,
            schema: options.schema,
        })
    }

    /// Opens a new connection.
    pub fn client(&self) -> Result<Client> {
        let mut client = match &self.tls {
            Some(tls) => self.config.connect(tls.clone())?,
            None => self.config.connect(NoTls)?,
        };
        client.batch_execute(SESSION_SETTINGS)?;
        if let Some(schema) = &self.schema {
            client.batch_execute(&format!("SET search_path = \"{schema}\""))?;
        }
        Ok(client)
    }

    /// Creates the schema that the URL names, if it isn't there. `IF NOT EXISTS` alone would need
    /// the right to create one even then.
    pub fn create_schema(&self, client: &mut Client) -> Result<()> {
        let Some(schema) = &self.schema else {
            return Ok(());
        };
        let found = client.query("SELECT FROM pg_namespace WHERE nspname = $1", &[schema])?;
        if found.is_empty() {
            // The lock keeps two nodes that start together from both creating it.
            client.batch_execute(&format!(
                "SELECT pg_advisory_xact_lock(x'6475656c696e65'::bigint);
                 CREATE SCHEMA IF NOT EXISTS \"{schema}\""
            ))?;
        }
        Ok(())
    }
}

/// Refuses a name that would need quotes in the host's SQL, or that PostgreSQL would cut short.
fn check_schema_name(name: &str) -> Result<()> {
    let is_plain = |letter: char| matches!(letter, 'a'..='z' | '0'..='9' | '_');
    if (1..=63).contains(&name.len()) && name.chars().all(is_plain) {
        return Ok(());
    }
    let message = format!("schema is {name:?}; use up to 63 small letters, digits and underscores");
    Err(Error::Failed(message))
}

/// The options of a URL that the client library doesn't know.
#[derive(Default)]
struct OwnOptions {
    tls: TlsOptions,
    schema: Option<String>,
}

/// The TLS options of a URL. They are read here, because the client library knows neither
/// `sslmode=verify-full` nor `sslrootcert`.
#[derive(Default)]
struct TlsOptions {
    /// The value of `sslmode`.
    mode: Option<String>,
    /// The value of `sslrootcert`: the path of a PEM file, or `system`.
    root_certificates: Option<String>,
}

/// Returns the URL without Dueline's own options, and those options.
fn split_off_own_options(url: &str) -> (String, OwnOptions) {
    let (address, query) = url.split_once('?').unwrap_or((url, ""));

    let mut own = OwnOptions::default();
    let mut other_options = Vec::new();
    for option in query.split('&') {
        if option.starts_with("sslmode=") {
            own.tls.mode = decoded_value(option);
        } else if option.starts_with("sslrootcert=") {
            own.tls.root_certificates = decoded_value(option);
        } else if option.starts_with("schema=") {
            own.schema = decoded_value(option);
        } else {
            other_options.push(option);
        }
    }

    (format!("{address}?{}", other_options.join("&")), own)
}

/// Returns the value of a `name=value` pair, with its percent-encoding undone.
fn decoded_value(option: &str) -> Option<String> {
    let (_, value) = form_urlencoded::parse(option.as_bytes()).next()?;
    Some(value.into_owned())
}

impl TlsOptions {
    /// Returns `None` if the options ask for no TLS. With TLS, the server's certificate and name
    /// are always checked, so `require` means the same as `verify-full`.
    fn connector(&self) -> Result<Option<MakeRustlsConnect>> {
        let uses_tls = match self.mode.as_deref() {
            None => self.root_certificates.is_some(),
            Some("disable") => false,
            Some("require" | "verify-full") => true,
            Some(mode) => {
                let message = format!("sslmode is {mode}; use verify-full or disable");
                return Err(Error::Failed(message));
            }
        };
        if !uses_tls {
            return Ok(None);
        }

        let config = ClientConfig::builder_with_provider(cryptography())
            .with_safe_default_protocol_versions()
            .map_err(|error| Error::Failed(error.to_string()))?
            .with_root_certificates(self.trusted_roots()?)
            .with_no_client_auth();
        Ok(Some(MakeRustlsConnect::new(config)))
    }

    /// Loads the certificate authorities from the named file, or else from the operating system.
    fn trusted_roots(&self) -> Result<RootCertStore> {
        let certificates = match self.root_certificates.as_deref() {
            None | Some("system") => rustls_native_certs::load_native_certs().certs,
            Some(file) => CertificateDer::pem_file_iter(file)
                .and_then(Iterator::collect)
                .map_err(|error| {
                    Error::Failed(format!("sslrootcert {file} can't be read: {error}"))
                })?,
        };

        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(certificates);
        Ok(roots)
    }
}

/// Returns the cryptography provider that all of Dueline's TLS uses. The first call also installs
/// it as the default of the process, for the libraries that ask rustls for one.
#[expect(
    deprecated,
    reason = "ring lacks post-quantum key exchange, but builds with a plain C compiler in seconds"
)]
pub fn cryptography() -> Arc<CryptoProvider> {
    // This fails only if a default is installed already.
    let _ = rustls::crypto::ring::default_provider().install_default();
    Arc::new(rustls::crypto::ring::default_provider())
}
