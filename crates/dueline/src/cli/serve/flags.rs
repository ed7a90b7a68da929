//! The flags of `dueline serve`, and how they become the settings of the server and the engine.
//!
//! A flag overrides its environment variable, which overrides the `--config` file. Every field is
//! an `Option` with no default in clap, so that the file can fill in what was not given.

use std::{
    num::{NonZeroU16, NonZeroU32},
    path::{Path, PathBuf},
};

use anyhow::{Context, bail, ensure};
use clap::Args;
use dueline_calendar::Duration;
use dueline_domain::office::Role;
use dueline_engine::{Config, MailServer};
use openidconnect::IssuerUrl;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use url::Url;

use super::tls;
use crate::{server::Options, web::Provider};

#[skip_serializing_none]
#[derive(Args, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Flags {
    /// An SQLite file, or a postgres:// URL [default: dueline.db]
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
    secure_cookies: Option<bool>,
    /// Take callers' addresses from X-Forwarded-For
    #[arg(
        long,
        env = "DUELINE_BEHIND_PROXY",
        num_args = 0..=1,
        default_missing_value = "true",
        value_name = "BOOL"
    )]
    behind_proxy: Option<bool>,
    /// Serve HTTPS with this certificate chain, in PEM
    #[arg(long, env = "DUELINE_TLS_CERT", value_name = "FILE")]
    tls_cert: Option<PathBuf>,
    /// The certificate's private key [default: in the same file]
    #[arg(long, env = "DUELINE_TLS_KEY", value_name = "FILE")]
    tls_key: Option<PathBuf>,
    /// How long a caller may take over its headers, pause in a body, or stay idle [default: 30s]
    #[arg(long, env = "DUELINE_TIMEOUT", value_name = "DURATION")]
    timeout: Option<Duration>,
    /// This node's name [default: the machine's]
    #[arg(long, env = "DUELINE_NODE", value_name = "NAME")]
    node: Option<String>,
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
    commands: Option<PathBuf>,
    /// A host, or host:port, that steps may post to
    #[arg(
        long,
        env = "DUELINE_ALLOW_HOST",
        value_name = "HOST",
        value_delimiter = ',',
        help_heading = "Steps"
    )]
    allow_host: Option<Vec<String>>,
    /// Where the backup task writes
    #[arg(
        long,
        env = "DUELINE_BACKUPS",
        value_name = "FOLDER",
        help_heading = "Steps"
    )]
    backups: Option<PathBuf>,
    /// The folder of the secrets that steps may send as headers, each in a file HOST/NAME
    #[arg(
        long,
        env = "DUELINE_SECRETS",
        value_name = "FOLDER",
        help_heading = "Steps"
    )]
    secrets: Option<PathBuf>,
    /// The time limit of a step that has none of its own [default: 1h]
    #[arg(
        long,
        env = "DUELINE_MAX_RUNTIME",
        value_name = "DURATION",
        help_heading = "Steps"
    )]
    max_runtime: Option<Duration>,
    /// How many jobs this node runs at once [default: 8]
    #[arg(
        long,
        env = "DUELINE_MAX_JOBS",
        value_name = "N",
        help_heading = "Steps"
    )]
    max_jobs: Option<NonZeroU16>,
    /// How many batches run at once, on all nodes together [default: 32]
    #[arg(
        long,
        env = "DUELINE_MAX_BATCHES",
        value_name = "N",
        help_heading = "Steps"
    )]
    max_batches: Option<NonZeroU16>,

    /// The mail server, as smtps://USER:PASSWORD@HOST or smtp://HOST:587?tls=required
    #[arg(
        long,
        env = "DUELINE_SMTP",
        hide_env_values = true,
        value_name = "URL",
        help_heading = "Mail"
    )]
    smtp: Option<String>,
    /// The sender [default: dueline@localhost]
    #[arg(
        long,
        env = "DUELINE_MAIL_FROM",
        value_name = "ADDRESS",
        help_heading = "Mail"
    )]
    mail_from: Option<String>,

    /// How many sign-ins one address may try in a minute [default: 120]
    #[arg(
        long,
        env = "DUELINE_SIGN_INS_PER_MINUTE",
        value_name = "N",
        help_heading = "Sign-in"
    )]
    sign_ins_per_minute: Option<NonZeroU32>,
    /// The OpenID Connect provider
    #[arg(
        long,
        env = "DUELINE_OIDC_ISSUER",
        value_name = "URL",
        help_heading = "Sign-in"
    )]
    oidc_issuer: Option<String>,
    /// Dueline's client id at the provider
    #[arg(
        long,
        env = "DUELINE_OIDC_CLIENT_ID",
        value_name = "ID",
        help_heading = "Sign-in"
    )]
    oidc_client_id: Option<String>,
    /// Dueline's client secret at the provider
    #[arg(
        long,
        env = "DUELINE_OIDC_CLIENT_SECRET",
        hide_env_values = true,
        value_name = "SECRET",
        help_heading = "Sign-in"
    )]
    oidc_client_secret: Option<String>,
    /// A scope to ask for besides openid [default: profile,email]
    #[arg(
        long,
        env = "DUELINE_OIDC_SCOPE",
        value_name = "SCOPE",
        value_delimiter = ',',
        help_heading = "Sign-in"
    )]
    oidc_scope: Option<Vec<String>>,
    /// The claim that holds the user's key [default: sub]
    #[arg(
        long,
        env = "DUELINE_OIDC_USER_CLAIM",
        value_name = "NAME",
        help_heading = "Sign-in"
    )]
    oidc_user_claim: Option<String>,
    /// The claim that lists the user's groups [default: groups]
    #[arg(
        long,
        env = "DUELINE_OIDC_GROUPS_CLAIM",
        value_name = "NAME",
        help_heading = "Sign-in"
    )]
    oidc_groups_claim: Option<String>,
    /// Give a role to the members of a group
    #[arg(
        long,
        env = "DUELINE_OIDC_ROLE",
        value_name = "ROLE=GROUP",
        value_delimiter = ';',
        help_heading = "Sign-in"
    )]
    oidc_role: Option<Vec<String>>,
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

    /// Checks the flags of the HTTP server, and returns its options.
    pub fn server_options(&self) -> anyhow::Result<Options> {
        let mut options = Options::default();

        if let Some(timeout) = self.timeout {
            ensure!(!timeout.is_zero(), "--timeout must be at least 1s");
            options.timeout = timeout.unsigned();
        }
        if let Some(chain_file) = &self.tls_cert {
            let key_file = self.tls_key.as_ref().unwrap_or(chain_file);
            options.tls = Some(tls::load_acceptor(chain_file, key_file)?);
        } else {
            ensure!(self.tls_key.is_none(), "--tls-key needs --tls-cert");
        }

        let is_https = self
            .public_url
            .as_ref()
            .is_some_and(|url| url.scheme() == "https");
        options.secure_cookies = self.secure_cookies.unwrap_or(is_https);
        options.behind_proxy = self.behind_proxy.unwrap_or(false);

        if let Some(limit) = self.sign_ins_per_minute {
            options.sign_ins_per_minute = limit;
        }
        if let Some(issuer) = &self.oidc_issuer {
            options.provider = Some(self.oidc_provider(issuer)?);
        }
        Ok(options)
    }

    fn oidc_provider(&self, issuer: &str) -> anyhow::Result<Provider> {
        let issuer = IssuerUrl::new(issuer.to_owned()).context("--oidc-issuer is not a URL")?;
        let client_id = self
            .oidc_client_id
            .clone()
            .context("--oidc-issuer needs --oidc-client-id")?;
        let public_url = self
            .public_url
            .as_ref()
            .context("--oidc-issuer needs --public-url")?;

        let default_scopes = vec!["profile".into(), "email".into()];
        let role_flags = self.oidc_role.as_deref().unwrap_or_default();
        Ok(Provider {
            issuer,
            client_id,
            client_secret: self.oidc_client_secret.clone(),
            return_to: public_url.join("/sign-in/return")?,
            scopes: self.oidc_scope.clone().unwrap_or(default_scopes),
            user_claim: self.oidc_user_claim.clone().unwrap_or("sub".into()),
            groups_claim: self.oidc_groups_claim.clone().unwrap_or("groups".into()),
            roles: role_flags
                .iter()
                .map(|flag| parse_role_and_group(flag))
                .collect::<anyhow::Result<_>>()?,
        })
    }

    /// Checks the flags of the engine, and returns its configuration.
    pub fn engine_config(&self) -> anyhow::Result<Config> {
        let mut config = Config {
            node: self.node.clone().unwrap_or_else(host_name),
            allowed_hosts: self.allow_host.clone().unwrap_or_default(),
            public_url: self.public_url.clone(),
            ..Config::default()
        };

        if let Some(limit) = self.max_runtime {
            ensure!(!limit.is_zero(), "--max-runtime must be at least 1s");
            config.max_runtime = limit;
        }
        if let Some(limit) = self.max_jobs {
            config.max_jobs = limit.get().into();
        }
        if let Some(limit) = self.max_batches {
            config.max_batches = limit.get().into();
        }

        for host in &config.allowed_hosts {
            ensure!(
                !host.contains(['/', '*']),
                "--allow-host takes a host or host:port, not {host}"
            );
        }
        config.commands = self.commands.as_deref().map(existing_folder).transpose()?;
        config.secrets = self.secrets.as_deref().map(existing_folder).transpose()?;
        config.backups = self.backups.as_deref().map(existing_folder).transpose()?;

        if let Some(url) = &self.smtp {
            let sender = self.mail_from.as_deref().unwrap_or("dueline@localhost");
            config.mail = Some(MailServer::new(url, sender)?);
        }
        Ok(config)
    }
}

fn read_config_file(path: &Path) -> anyhow::Result<Flags> {
    let text = std::fs::read_to_string(path)?;
    Ok(toml::from_str(&text)?)
}

fn parse_role_and_group(flag: &str) -> anyhow::Result<(Role, String)> {
    if let Some((role, group)) = flag.split_once('=')
        && let Ok(role) = role.parse()
    {
        return Ok((role, group.to_owned()));
    }
    bail!("--oidc-role takes a role and a group, like clerk=trade-desk, not {flag}")
}

fn host_name() -> String {
    gethostname::gethostname().to_string_lossy().into_owned()
}

/// Returns the absolute path of a folder, which must exist.
fn existing_folder(path: &Path) -> anyhow::Result<PathBuf> {
    match path.canonicalize() {
        Ok(folder) if folder.is_dir() => Ok(folder),
        _ => bail!("{} is not a folder", path.display()),
    }
}
