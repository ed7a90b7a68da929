//! One of the servers that a connection string names, and how a connection to it is opened.

use std::{error::Error as _, io, time::Duration};

use postgres::{
    Client, Config, NoTls,
    config::{SslMode, TargetSessionAttrs},
    error::SqlState,
};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::{connection_string::write_pair, parameters::Parameters, password_file, tls::Mode};
use crate::{Error, Result};

pub(super) const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

/// A connection is given up once its other end has not responded for this long.
const DEAD_PEER_TIMEOUT: Duration = Duration::from_secs(10);

/// Where Debian's and Red Hat's builds of PostgreSQL have their socket.
const DEFAULT_HOST: &str = "/var/run/postgresql";
const DEFAULT_PORT: &str = "5432";

/// A server, with all that the client library needs to connect to it.
#[derive(Clone)]
pub(super) struct Server {
    config: Config,
    host: String,
    port: String,
}

impl Server {
    /// Returns the servers that the lists in `host`, `hostaddr` and `port` name.
    pub fn all_of(parameters: &Parameters) -> Result<Vec<Self>> {
        let list = |keyword| match parameters.get(keyword) {
            Some(values) => values.split(',').collect(),
            None => Vec::new(),
        };
        let hosts = list("host");
        let addresses = list("hostaddr");
        let ports = list("port");

        let count = hosts.len().max(addresses.len()).max(1);
        let fits = |list: &[&str]| list.is_empty() || list.len() == count;
        if !fits(&hosts) || !fits(&addresses) || (ports.len() > 1 && !fits(&ports)) {
            let message = "host, hostaddr and port list different numbers of servers";
            return Err(Error::Failed(message.into()));
        }

        let mut servers = Vec::new();
        for index in 0..count {
            let address = entry(&addresses, index);
            let host = entry(&hosts, index).or(address).unwrap_or(DEFAULT_HOST);
            let port_index = if ports.len() == 1 { 0 } else { index };
            let port = entry(&ports, port_index).unwrap_or(DEFAULT_PORT);
            servers.push(Self::new(parameters, host, address, port)?);
        }
        Ok(servers)
    }

    fn new(parameters: &Parameters, host: &str, address: Option<&str>, port: &str) -> Result<Self> {
        // What the parameters give comes later, and so wins.
        let mut text = format!(
            "application_name=dueline connect_timeout={} tcp_user_timeout={} \
             keepalives_idle={} keepalives_interval=1 ",
            CONNECT_TIMEOUT.as_secs(),
            DEAD_PEER_TIMEOUT.as_millis(),
            DEAD_PEER_TIMEOUT.as_secs() / 2,
        );
        if let Some(name) = parameters.get("fallback_application_name") {
            text += &write_pair("application_name", name);
        }
        text += &parameters.for_library();
        text += &write_pair("host", host);
        text += &write_pair("port", port);
        if let Some(address) = address {
            text += &write_pair("hostaddr", address);
        }

        Ok(Self {
            config: text.parse()?,
            host: host.to_owned(),
            port: port.to_owned(),
        })
    }

    /// Opens a connection. Only the modes `allow` and `prefer` ever try a second way.
    pub fn connect(
        &self,
        parameters: &Parameters,
        mode: Mode,
        tls: Option<&MakeRustlsConnect>,
        wanted: TargetSessionAttrs,
    ) -> Result<Client> {
        let mut config = self.config.clone();
        config.target_session_attrs(wanted);

        // The file is read each time, so that a changed password needs no restart. As with libpq,
        // one that can't be used matters only if the server wants a password.
        let mut unusable_file = None;
        match self.password_from_file(parameters) {
            Ok(Some(password)) => {
                config.password(password);
            }
            Ok(None) => {}
            Err(error) => unusable_file = Some(error),
        }

        // PostgreSQL has no TLS on a Unix socket, which never leaves the machine.
        let is_socket = self.host.starts_with('/') && config.get_hostaddrs().is_empty();
        let outcome = match tls.filter(|_| !is_socket) {
            Some(tls) => connect_in_mode(config, mode, tls),
            None => config.ssl_mode(SslMode::Disable).connect(NoTls),
        };
        outcome.map_err(|error| match (Error::from(error), unusable_file) {
            (Error::Failed(cause), Some(file)) => Error::Failed(format!("{cause}; {file}")),
            (error, _) => error,
        })
    }

    fn password_from_file(&self, parameters: &Parameters) -> Result<Option<String>> {
        let path = parameters.file("passfile", ".pgpass");
        let (Some(path), None) = (path, self.config.get_password()) else {
            return Ok(None);
        };

        let user = match self.config.get_user() {
            Some(user) => user.to_owned(),
            None => whoami::username().unwrap_or_default(),
        };
        let database = self.config.get_dbname().unwrap_or(&user);
        let host = if self.host == DEFAULT_HOST {
            "localhost"
        } else {
            &self.host
        };
        password_file::find(&path, [host, &self.port, database, &user])
    }
}

/// Returns an entry of a list, unless it is empty, which stands for the default.
fn entry<'a>(list: &[&'a str], index: usize) -> Option<&'a str> {
    list.get(index).copied().filter(|entry| !entry.is_empty())
}

fn connect_in_mode(
    mut config: Config,
    mode: Mode,
    tls: &MakeRustlsConnect,
) -> Result<Client, postgres::Error> {
    let (first, second) = match mode {
        Mode::Disable => (SslMode::Disable, None),
        Mode::Allow => (SslMode::Disable, Some(SslMode::Require)),
        Mode::Prefer => (SslMode::Prefer, Some(SslMode::Disable)),
        Mode::Require | Mode::VerifyCa | Mode::VerifyFull => (SslMode::Require, None),
    };

    let outcome = config.ssl_mode(first).connect(tls.clone());
    match (outcome, second) {
        (Err(error), Some(second)) if may_depend_on_tls(&error) => {
            let second_outcome = config.ssl_mode(second).connect(tls.clone());
            second_outcome.map_err(|_| error)
        }
        (outcome, _) => outcome,
    }
}

/// Returns whether the handshake failed, or `pg_hba.conf` has no line for such a connection.
fn may_depend_on_tls(error: &postgres::Error) -> bool {
    let io_error = error.source().and_then(|source| source.downcast_ref());
    let is_handshake = io_error.map(io::Error::kind) == Some(io::ErrorKind::InvalidData);
    is_handshake || error.code() == Some(&SqlState::INVALID_AUTHORIZATION_SPECIFICATION)
}
