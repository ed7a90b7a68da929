//! What `serve` is told: by a flag, else by its variable, else by the file.

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use clap::Args;
use dueline_calendar::Duration;
use dueline_engine::{Config, MailServer};
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use url::Url;

#[skip_serializing_none]
#[derive(Args, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Flags {
    /// An SQLite file, or a postgres:// URL [default: dueline.db]
    #[arg(long, env = "DUELINE_DATABASE", hide_env_values = true)]
    pub database: Option<String>,
    /// The address to serve on [default: 127.0.0.1:8420]
    #[arg(long, env = "DUELINE_LISTEN", value_name = "ADDR")]
    pub listen: Option<String>,
    /// The address at which people reach the pages
    #[arg(long, env = "DUELINE_PUBLIC_URL", value_name = "URL")]
    pub public_url: Option<Url>,
    /// Mark cookies Secure, also where no proxy sends X-Forwarded-Proto
    #[arg(long, env = "DUELINE_SECURE_COOKIES", num_args = 0..=1, default_missing_value = "true", value_name = "BOOL")]
    pub secure_cookies: Option<bool>,
    /// This node's name [default: the machine's]
    #[arg(long, env = "DUELINE_NODE", value_name = "NAME")]
    node: Option<String>,
    /// What to log: error, warn, info or debug [default: info]
    #[arg(long, env = "DUELINE_LOG", value_name = "LEVEL")]
    pub log: Option<String>,
    /// A TOML file with any of these, as in listen = "0.0.0.0:8420"
    #[arg(long, env = "DUELINE_CONFIG", value_name = "FILE")]
    #[serde(skip)]
    config: Option<PathBuf>,

    /// The folder of the programs that steps may run [default: none may]
    #[arg(long, env = "DUELINE_COMMANDS", value_name = "FOLDER", help_heading = "Steps")]
    commands: Option<PathBuf>,
    /// A host, or host:port, that steps may post to
    #[arg(long, env = "DUELINE_ALLOW_HOST", value_name = "HOST", value_delimiter = ',', help_heading = "Steps")]
    allow_host: Option<Vec<String>>,
    /// Where the backup task writes
    #[arg(long, env = "DUELINE_BACKUPS", value_name = "FOLDER", help_heading = "Steps")]
    backups: Option<PathBuf>,
    /// The time limit of a step that has none of its own [default: 1h]
    #[arg(long, env = "DUELINE_MAX_RUNTIME", value_name = "DURATION", help_heading = "Steps")]
    max_runtime: Option<Duration>,
    /// How many jobs this node runs at once [default: 8]
    #[arg(long, env = "DUELINE_MAX_JOBS", value_name = "N", help_heading = "Steps")]
    max_jobs: Option<std::num::NonZeroU16>,

    /// How many batches run at once, on all nodes together [default: 32]
    #[arg(long, env = "DUELINE_MAX_BATCHES", value_name = "N", help_heading = "Steps")]
    max_batches: Option<std::num::NonZeroU16>,
    /// The mail server, as smtps://USER:PASSWORD@HOST or smtp://HOST:587?tls=required
    #[arg(long, env = "DUELINE_SMTP", hide_env_values = true, value_name = "URL", help_heading = "Mail")]
    smtp: Option<String>,
    /// The sender [default: dueline@localhost]
    #[arg(long, env = "DUELINE_MAIL_FROM", value_name = "ADDRESS", help_heading = "Mail")]
    mail_from: Option<String>,
}

impl Flags {
    /// Takes from the file what no flag or variable has said.
    pub fn with_file(self) -> anyhow::Result<Self> {
        let Some(path) = &self.config else { return Ok(self) };
        let read = || anyhow::Ok(toml::from_str::<Self>(&std::fs::read_to_string(path)?)?);
        let mut all = toml::Table::try_from(read().with_context(|| format!("{} can't be read", path.display()))?)?;
        all.extend(toml::Table::try_from(&self)?);
        Ok(all.try_into()?)
    }

    pub fn engine(&self) -> anyhow::Result<Config> {
        let usual = Config::default();
        ensure!(self.max_runtime.is_none_or(|limit| !limit.is_zero()), "--max-runtime must be at least 1s");
        let allowed_hosts = self.allow_host.clone().unwrap_or_default();
        if let Some(host) = allowed_hosts.iter().find(|host| host.contains(['/', '*'])) {
            anyhow::bail!("--allow-host takes a host or host:port, not {host}");
        }
        Ok(Config {
            node: self.node.clone().unwrap_or_else(|| gethostname::gethostname().to_string_lossy().into_owned()),
            commands: self.commands.as_deref().map(folder).transpose()?,
            allowed_hosts,
            backups: self.backups.as_deref().map(folder).transpose()?,
            max_jobs: self.max_jobs.map_or(usual.max_jobs, |most| most.get().into()),
            max_batches: self.max_batches.map_or(usual.max_batches, |most| most.get().into()),
            max_runtime: self.max_runtime.unwrap_or(usual.max_runtime),
            mail: self
                .smtp
                .as_ref()
                .map(|url| MailServer::new(url, self.mail_from.as_deref().unwrap_or("dueline@localhost")))
                .transpose()?,
            public_url: self.public_url.clone(),
        })
    }
}

fn folder(path: &Path) -> anyhow::Result<PathBuf> {
    path.canonicalize().ok().filter(|path| path.is_dir()).with_context(|| format!("{} is not a folder", path.display()))
}
