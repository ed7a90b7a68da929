//! `dueline init`, `token` and `password`. These commands open the database themselves, and whoever
//! can do that needs no token. Each seals the history that it writes, because no server may be running.

use std::{
    io,
    path::{Path, PathBuf},
};

use anyhow::{Context, ensure};
use clap::{Args, Subcommand};
use dueline_calendar::Duration;
use dueline_domain::{Key, office::Grant};
use dueline_engine::{
    Clock, Config, Database, Engine, Error,
    access::{NewToken, one_time_password},
    office::NewOrganisation,
};
use serde_json::json;

use super::{
    office_file::OfficeFile,
    output::{Output, printable},
};

pub(super) const DEFAULT_DATABASE: &str = "dueline.db";

/// The flag that says which database to open.
#[derive(Args)]
pub(super) struct Location {
    /// An SQLite file, or a PostgreSQL URL or connection string
    #[arg(long, env = "DUELINE_DATABASE", hide_env_values = true, default_value = DEFAULT_DATABASE)]
    pub database: String,
}

impl Location {
    /// Opens a database of Dueline's, in which nothing is then created, migrated or written.
    pub async fn open_read_only(&self) -> anyhow::Result<Engine> {
        let location = &self.database;
        let is_file = !Database::is_url(location) && !location.contains("://");
        ensure!(
            !is_file || Path::new(location).exists(),
            "there is no database at {location}; `dueline init` creates one"
        );

        let database = Database::open_read_only(location)
            .await
            .with_context(|| cannot_open(location))?;
        Ok(Engine::on(database, Clock::SYSTEM, Config::default()))
    }

    /// Opens a database of Dueline's for changes. Any other is refused, and gets no tables.
    pub async fn open_existing(&self) -> anyhow::Result<Engine> {
        self.open_read_only().await?;
        open_engine(&self.database, Config::default()).await
    }
}

/// Opens an engine on a database. A missing SQLite file is created.
pub(super) async fn open_engine(database: &str, config: Config) -> anyhow::Result<Engine> {
    Engine::open(database, Clock::SYSTEM, config)
        .await
        .with_context(|| cannot_open(database))
}

/// A connection string may hold a password, so this names only a file.
fn cannot_open(database: &str) -> String {
    if Database::is_url(database) {
        "the PostgreSQL database can't be opened".to_owned()
    } else if database.contains("://") {
        "the database can't be opened".to_owned()
    } else {
        format!("{database} can't be opened")
    }
}

#[derive(Args)]
pub(super) struct Init {
    #[arg(value_name = "OFFICE.toml")]
    file: PathBuf,
    /// The admin to create, if the file has none
    #[arg(long, default_value = "admin", value_name = "KEY")]
    admin: Key,
    #[command(flatten)]
    location: Location,
}

impl Init {
    pub async fn run(self, out: Output) -> anyhow::Result<()> {
        let file = OfficeFile::read(&self.file)?;
        let organisation =
            NewOrganisation::from_document(file.document.clone(), self.admin, &file.entities())
                .map_err(|refusal| file.refused(&refusal.into_problems()))?;

        let engine = open_engine(&self.location.database, Config::default()).await?;
        engine
            .init(&organisation)
            .await
            .map_err(|error| match error {
                Error::Refused(refusal) => file.refused(&refusal.into_problems()),
                other => other.into(),
            })?;
        engine.step_seal().await?;

        for warning in organisation.warnings() {
            eprintln!("Warning: {}", printable(&warning));
        }
        out.print(&organisation, describe_new_organisation)
    }
}

fn describe_new_organisation(new: &NewOrganisation) -> String {
    let next_step = match (&new.admin, &new.password) {
        (Some(admin), Some(password)) => {
            format!("Sign in as {admin} with the one-time password {password}")
        }
        _ => "`dueline password set USER` lets someone sign in.".to_owned(),
    };
    format!(
        "Created the organisation {}.\n{next_step}",
        new.organisation
    )
}

#[derive(Subcommand)]
pub(super) enum Token {
    /// Print a new API token
    Create {
        user: Key,
        /// What the token is for
        #[arg(long)]
        name: Option<String>,
        /// Its lifetime, such as 90d [default: no end]
        #[arg(long, value_name = "DURATION")]
        expires_in: Option<Duration>,
        /// Let a service work for clerks: on-behalf, or sign, which includes that
        #[arg(long)]
        grant: Vec<Grant>,
        /// Make it the token of a queue's requestor, which can do nothing else
        #[arg(long)]
        requestor: Option<Key>,
        #[command(flatten)]
        location: Location,
    },
}

impl Token {
    pub async fn run(self, out: Output) -> anyhow::Result<()> {
        let Self::Create {
            user,
            name,
            expires_in,
            grant,
            requestor,
            location,
        } = self;
        let new_token = NewToken {
            user,
            name,
            expires_in,
            requestor,
            grants: grant.into_iter().collect(),
        };

        let engine = location.open_existing().await?;
        let issued = engine.create_token_as_operator(new_token).await?;
        engine.step_seal().await?;
        out.print(&issued, |issued| issued.token.clone())
    }
}

#[derive(Subcommand)]
pub(super) enum Password {
    /// Print a new one-time password for a user, and end their sign-ins
    Set {
        user: Key,
        /// Read a permanent password from standard input instead
        #[arg(long)]
        stdin: bool,
        #[command(flatten)]
        location: Location,
    },
}

impl Password {
    pub async fn run(self, out: Output) -> anyhow::Result<()> {
        let Self::Set {
            user,
            stdin,
            location,
        } = self;
        let engine = location.open_existing().await?;

        if stdin {
            let password = read_first_line()?;
            engine
                .set_password_as_operator(&user, &password, false)
                .await?;
            return Ok(engine.step_seal().await?);
        }

        let password = one_time_password();
        engine
            .set_password_as_operator(&user, &password, true)
            .await?;
        engine.step_seal().await?;
        out.print_message(&json!({ "user": user, "password": password }), &password)
    }
}

/// Reads the first line of standard input, without its line ending.
fn read_first_line() -> io::Result<String> {
    match io::stdin().lines().next() {
        Some(line) => line,
        None => Ok(String::new()),
    }
}
