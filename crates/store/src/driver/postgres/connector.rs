//! Opens connections to PostgreSQL: it picks the server that takes writes, and sets up the session.

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering},
};

use postgres::{Client, config::TargetSessionAttrs};
use rand::seq::SliceRandom;
use tokio_postgres_rustls::MakeRustlsConnect;

use super::{
    parameters::Parameters,
    server::Server,
    tls::{self, Mode},
};
use crate::{Error, Result, driver::Purpose};

/// The settings of each new connection.
///
/// Every statement is written for an index, and a table here can grow a thousandfold between two
/// runs of `ANALYZE`. So the planner is kept on the indexes whatever its statistics say, as
/// SQLite's is. The last setting makes the server give up a node that no longer responds.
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
    parameters: Arc<Parameters>,
    servers: Vec<Server>,
    mode: Mode,
    /// This is `None` if connections are never encrypted.
    tls: Option<MakeRustlsConnect>,
    purpose: Purpose,
    /// The schema that has Dueline's tables. Without one, the role's `search_path` decides.
    schema: Option<String>,
    /// Counts the times that the server was found to take no more writes. The connections of an
    /// earlier generation are closed.
    generation: Arc<AtomicU64>,
}

impl Connector {
    pub fn new(connection_string: &str, purpose: Purpose) -> Result<Self> {
        let parameters = Parameters::gather(connection_string)?;
        let mode = Mode::of(&parameters)?;

        let schema = parameters.get("schema").map(str::to_owned);
        if let Some(schema) = &schema {
            check_schema_name(schema)?;
        }

        Ok(Self {
            servers: Server::all_of(&parameters)?,
            tls: tls::connector(&parameters, mode)?,
            parameters: Arc::new(parameters),
            mode,
            purpose,
            schema,
            generation: Arc::default(),
        })
    }

    /// Opens a new connection to the server that takes writes. If it is only for reading, a standby
    /// or a read-only role will do too.
    pub fn client(&self) -> Result<Client> {
        let mut outcome = self.connect_to_first(TargetSessionAttrs::ReadWrite);
        if outcome.is_err() && self.purpose == Purpose::Read {
            outcome = self.connect_to_first(TargetSessionAttrs::Any);
        }

        let mut client = outcome?;
        client.batch_execute(SESSION_SETTINGS)?;
        if let Some(schema) = &self.schema {
            client.batch_execute(&format!("SET search_path = \"{schema}\""))?;
        }
        Ok(client)
    }

    fn connect_to_first(&self, wanted: TargetSessionAttrs) -> Result<Client> {
        let mut servers = Vec::from_iter(&self.servers);
        if self.parameters.get("load_balance_hosts") == Some("random") {
            servers.shuffle(&mut rand::rng());
        }

        let mut last_error = Error::Failed("no server is named".into());
        for server in servers {
            match server.connect(&self.parameters, self.mode, self.tls.as_ref(), wanted) {
                Ok(client) => return Ok(client),
                Err(error) => last_error = error,
            }
        }
        Err(last_error)
    }

    pub fn generation(&self) -> u64 {
        self.generation.load(Ordering::Relaxed)
    }

    /// Has all the connections that are open now replaced before they are used again.
    pub fn begin_new_generation(&self) {
        self.generation.fetch_add(1, Ordering::Relaxed);
    }

    /// Creates the schema that the connection string names, if it isn't there. `IF NOT EXISTS` alone would need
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
