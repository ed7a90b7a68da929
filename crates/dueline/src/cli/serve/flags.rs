//! The flags of `dueline serve`.
//!
//! A flag overrides its environment variable, which overrides the `--config` file. Every field is
//! an `Option` with no default in clap, so that the file can fill in what was not given.

use std::{
    num::{NonZeroU16, NonZeroU32},
    path::{Path, PathBuf},
};

use anyhow::Context;
use clap::Args;
use dueline_calendar::Duration;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use url::Url;

use crate::web::ClientAuth;

#[skip_serializing_none]
#[derive(Args, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Flags {
    /// An SQLite file, or a PostgreSQL URL or connection string [default: dueline.db]
    #[arg(long, env = "DUELINE_DATABASE", hide_env_values = true)]
    pub database: Option<String>,
    /// The address to serve on [default: 127.0.0.1:8420]
    #[arg(long, env = "DUELINE_LISTEN", value_name = "ADDR")]
    pub listen: Option<String>,
    /// The address at which people reach the pages
    #[arg(long, env = "DUELINE_PUBLIC_URL", value_name = "URL")]
    pub public_url: Option<Url>,
    /// Mark cookies Secure, even if no proxy sends X-Forwarded-Proto
    #[arg(
        long,
        env = "DUELINE_SECURE_COOKIES",
        num_args = 0..=1,
        default_missing_value = "true",
        value_name = "BOOL"
    )]
    pub(super) secure_cookies: Option<bool>,
    /// Take callers' addresses from X-Forwarded-For
    #[arg(
        long,
        env = "DUELINE_BEHIND_PROXY",
        num_args = 0..=1,
        default_missing_value = "true",
        value_name = "BOOL"
    )]
    pub(super) behind_proxy: Option<bool>,
    /// Serve HTTPS with this certificate chain, in PEM
    #[arg(long, env = "DUELINE_TLS_CERT", value_name = "FILE")]
    pub(super) tls_cert: Option<PathBuf>,
    /// The certificate's private key [default: in the same file]
    #[arg(long, env = "DUELINE_TLS_KEY", value_name = "FILE")]
    pub(super) tls_key: Option<PathBuf>,
    /// How long a caller may take over its headers, or pause in a body [default: 30s]
    #[arg(long, env = "DUELINE_TIMEOUT", value_name = "DURATION")]
    pub(super) timeout: Option<Duration>,
    /// How long a connection may stay idle [default: --timeout if given, 11m behind a proxy, else 2m]
    #[arg(long, env = "DUELINE_IDLE_TIMEOUT", value_name = "DURATION")]
    pub(super) idle_timeout: Option<Duration>,
    /// The proxy for calls to other servers, or none [default: from HTTPS_PROXY and HTTP_PROXY]
    #[arg(
        long,
        env = "DUELINE_PROXY",
        hide_env_values = true,
        value_name = "URL"
    )]
    pub(super) proxy: Option<String>,
    /// This node's name [default: the machine's]
    #[arg(long, env = "DUELINE_NODE", value_name = "NAME")]
    pub(super) node: Option<String>,
    /// What to log: error, warn, info or debug [default: info]
    #[arg(long, env = "DUELINE_LOG", value_name = "LEVEL")]
    pub log: Option<String>,
    /// How to format the log [default: text]
    #[arg(long, env = "DUELINE_LOG_FORMAT", value_name = "FORMAT")]
    pub log_format: Option<LogFormat>,
    /// A TOML file with any of these flags, as in listen = "0.0.0.0:8420"
    #[arg(long, env = "DUELINE_CONFIG", value_name = "FILE")]
    #[serde(skip)]
    config: Option<PathBuf>,

    /// The folder of the programs that steps may run [default: none may]
    #[arg(
        long,
        env = "DUELINE_COMMANDS",
        value_name = "FOLDER",
        help_heading = "Steps"
    )]
    pub(super) commands: Option<PathBuf>,
    /// A host, or host:port, that steps may post to
    #[arg(
        long,
        env = "DUELINE_ALLOW_HOST",
        value_name = "HOST",
        value_delimiter = ',',
        help_heading = "Steps"
    )]
    pub(super) allow_host: Option<Vec<String>>,
    /// Where the backup task writes
    #[arg(
        long,
        env = "DUELINE_BACKUPS",
        value_name = "FOLDER",
        help_heading = "Steps"
    )]
    pub(super) backups: Option<PathBuf>,
    /// The folder of the secrets that steps may send as headers, each in a file HOST/NAME
    #[arg(
        long,
        env = "DUELINE_SECRETS",
        value_name = "FOLDER",
        help_heading = "Steps"
    )]
    pub(super) secrets: Option<PathBuf>,
    /// The time limit of a step that has none of its own [default: 1h]
    #[arg(
        long,
        env = "DUELINE_MAX_RUNTIME",
        value_name = "DURATION",
        help_heading = "Steps"
    )]
    pub(super) max_runtime: Option<Duration>,
    /// How many jobs this node runs at once [default: 8]
    #[arg(
        long,
        env = "DUELINE_MAX_JOBS",
        value_name = "N",
        help_heading = "Steps"
    )]
    pub(super) max_jobs: Option<NonZeroU16>,
    /// How many batches run at once, on all nodes together [default: 32]
    #[arg(
        long,
        env = "DUELINE_MAX_BATCHES",
        value_name = "N",
        help_heading = "Steps"
    )]
    pub(super) max_batches: Option<NonZeroU16>,

    /// The mail server, as smtps://USER:PASSWORD@HOST or smtp://USER:PASSWORD@HOST:587
    #[arg(
        long,
        env = "DUELINE_SMTP",
        hide_env_values = true,
        value_name = "URL",
        help_heading = "Mail"
    )]
    pub(super) smtp: Option<String>,
    /// The sender [default: dueline@localhost]
    #[arg(
        long,
        env = "DUELINE_MAIL_FROM",
        value_name = "ADDRESS",
        help_heading = "Mail"
    )]
    pub(super) mail_from: Option<String>,

    /// How many sign-ins one address may try in a minute [default: 120]
    #[arg(
        long,
        env = "DUELINE_SIGN_INS_PER_MINUTE",
        value_name = "N",
        help_heading = "Sign-in"
    )]
    pub(super) sign_ins_per_minute: Option<NonZeroU32>,
    /// Let people sign in only through the OpenID Connect provider
    #[arg(
        long,
        env = "DUELINE_NO_PASSWORDS",
        num_args = 0..=1,
        default_missing_value = "true",
        value_name = "BOOL",
        help_heading = "Sign-in"
    )]
    pub(super) no_passwords: Option<bool>,
    /// The OpenID Connect provider
    #[arg(
        long,
        env = "DUELINE_OIDC_ISSUER",
        value_name = "URL",
        help_heading = "Sign-in"
    )]
    pub(super) oidc_issuer: Option<String>,
    /// Dueline's client id at the provider
    #[arg(
        long,
        env = "DUELINE_OIDC_CLIENT_ID",
        value_name = "ID",
        help_heading = "Sign-in"
    )]
    pub(super) oidc_client_id: Option<String>,
    /// Dueline's client secret at the provider
    #[arg(
        long,
        env = "DUELINE_OIDC_CLIENT_SECRET",
        hide_env_values = true,
        value_name = "SECRET",
        help_heading = "Sign-in"
    )]
    pub(super) oidc_client_secret: Option<String>,
    /// How to send the client secret [default: as the provider's configuration says]
    #[arg(
        long,
        env = "DUELINE_OIDC_CLIENT_AUTH",
        value_name = "METHOD",
        help_heading = "Sign-in"
    )]
    pub(super) oidc_client_auth: Option<ClientAuth>,
    /// A scope to ask for besides openid [default: profile,email]
    #[arg(
        long,
        env = "DUELINE_OIDC_SCOPE",
        value_name = "SCOPE",
        value_delimiter = ',',
        help_heading = "Sign-in"
    )]
    pub(super) oidc_scope: Option<Vec<String>>,
    /// The claim that holds the user's identity or key [default: sub]
    #[arg(
        long,
        env = "DUELINE_OIDC_USER_CLAIM",
        value_name = "NAME",
        help_heading = "Sign-in"
    )]
    pub(super) oidc_user_claim: Option<String>,
    /// The claim that lists the user's groups, or a path like realm_access.roles [default: groups]
    #[arg(
        long,
        env = "DUELINE_OIDC_GROUPS_CLAIM",
        value_name = "NAME",
        help_heading = "Sign-in"
    )]
    pub(super) oidc_groups_claim: Option<String>,
    /// Give a role to the members of a group
    #[arg(
        long,
        env = "DUELINE_OIDC_ROLE",
        value_name = "ROLE=GROUP",
        value_delimiter = ';',
        help_heading = "Sign-in"
    )]
    pub(super) oidc_role: Option<Vec<String>>,
}

#[derive(Clone, Copy, Default, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LogFormat {
    #[default]
    Text,
    Json,
}

impl Flags {
    /// Fills in from the `--config` file what no flag or variable has set.
    pub fn merge_config_file(self) -> anyhow::Result<Self> {
        let Some(path) = &self.config else {
            return Ok(self);
        };
        let from_file =
            read_config_file(path).with_context(|| format!("{} can't be read", path.display()))?;

        // A field that is `None` is left out of its table, so it overrides nothing.
        let mut merged = toml::Table::try_from(from_file)?;
        merged.extend(toml::Table::try_from(&self)?);
        Ok(merged.try_into()?)
    }
}

fn read_config_file(path: &Path) -> anyhow::Result<Flags> {
    let text = std::fs::read_to_string(path)?;
    Ok(toml::from_str(&text)?)
}
