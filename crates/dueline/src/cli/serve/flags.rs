//! What `serve` is told: by a flag, else by its variable, else by the file.

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use clap::Args;
use dueline_calendar::Duration;
use dueline_engine::{Config, MailServer};
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use url::Url;

use crate::server::Options;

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
    /// Mark cookies Secure, also where no proxy sends X-Forwarded-Proto
    #[arg(long, env = "DUELINE_SECURE_COOKIES", num_args = 0..=1, default_missing_value = "true", value_name = "BOOL")]
    secure_cookies: Option<bool>,
    /// Take callers' addresses from X-Forwarded-For
    #[arg(long, env = "DUELINE_BEHIND_PROXY", num_args = 0..=1, default_missing_value = "true", value_name = "BOOL")]
    behind_proxy: Option<bool>,
    /// Serve HTTPS with this certificate chain, in PEM
    #[arg(long, env = "DUELINE_TLS_CERT", value_name = "FILE")]
    tls_cert: Option<PathBuf>,
    /// Its private key [default: in the same file]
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
    /// [default: text]
    #[arg(long, env = "DUELINE_LOG_FORMAT", value_name = "FORMAT")]
    pub log_format: Option<LogFormat>,
    /// A TOML file with any of these, as in listen = "0.0.0.0:8420"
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
    max_jobs: Option<std::num::NonZeroU16>,

    /// How many batches run at once, on all nodes together [default: 32]
    #[arg(
        long,
        env = "DUELINE_MAX_BATCHES",
        value_name = "N",
        help_heading = "Steps"
    )]
    max_batches: Option<std::num::NonZeroU16>,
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
    sign_ins_per_minute: Option<std::num::NonZeroU32>,
    /// The OpenID Connect provider
    #[arg(
        long,
        env = "DUELINE_OIDC_ISSUER",
        value_name = "URL",
        help_heading = "Sign-in"
    )]
    oidc_issuer: Option<String>,
    /// Dueline's name there
    #[arg(
        long,
        env = "DUELINE_OIDC_CLIENT_ID",
        value_name = "ID",
        help_heading = "Sign-in"
    )]
    oidc_client_id: Option<String>,
    /// Its secret there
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
    /// The claim that lists their groups [default: groups]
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
    /// Takes from the file what no flag or variable has said.
    pub fn with_file(self) -> anyhow::Result<Self> {
        let Some(path) = &self.config else {
            return Ok(self);
        };
        let read = || anyhow::Ok(toml::from_str::<Self>(&std::fs::read_to_string(path)?)?);
        let mut all = toml::Table::try_from(
            read().with_context(|| format!("{} can't be read", path.display()))?,
        )?;
        all.extend(toml::Table::try_from(&self)?);
        Ok(all.try_into()?)
    }

    pub fn server(&self) -> anyhow::Result<Options> {
        let usual = Options::default();
        ensure!(
            self.timeout.is_none_or(|limit| !limit.is_zero()),
            "--timeout must be at least 1s"
        );
        ensure!(
            self.tls_key.is_none() || self.tls_cert.is_some(),
            "--tls-key needs --tls-cert"
        );
        Ok(Options {
            timeout: self.timeout.map_or(usual.timeout, |limit| limit.unsigned()),
            tls: self
                .tls_cert
                .as_deref()
                .map(|chain| tls(chain, self.tls_key.as_deref().unwrap_or(chain)))
                .transpose()?,
            behind_proxy: self.behind_proxy.unwrap_or(false),
            secure_cookies: self.secure_cookies.unwrap_or(
                self.public_url
                    .as_ref()
                    .is_some_and(|url| url.scheme() == "https"),
            ),
            sign_ins_per_minute: self
                .sign_ins_per_minute
                .unwrap_or(usual.sign_ins_per_minute),
            provider: self
                .oidc_issuer
                .as_deref()
                .map(|issuer| self.provider(issuer))
                .transpose()?,
            ..usual
        })
    }

    fn provider(&self, issuer: &str) -> anyhow::Result<crate::web::Provider> {
        let role = |pair: &String| {
            let read = pair
                .split_once('=')
                .and_then(|(role, group)| Some((role.parse().ok()?, group.to_owned())));
            read.with_context(|| {
                format!("--oidc-role takes a role and a group, like clerk=trade-desk, not {pair}")
            })
        };
        Ok(crate::web::Provider {
            issuer: openidconnect::IssuerUrl::new(issuer.to_owned())
                .context("--oidc-issuer is not a URL")?,
            client_id: self
                .oidc_client_id
                .clone()
                .context("--oidc-issuer needs --oidc-client-id")?,
            client_secret: self.oidc_client_secret.clone(),
            return_to: self
                .public_url
                .as_ref()
                .context("--oidc-issuer needs --public-url")?
                .join("/sign-in/return")?,
            scopes: self
                .oidc_scope
                .clone()
                .unwrap_or_else(|| vec!["profile".into(), "email".into()]),
            user_claim: self.oidc_user_claim.clone().unwrap_or("sub".into()),
            groups_claim: self.oidc_groups_claim.clone().unwrap_or("groups".into()),
            roles: self
                .oidc_role
                .iter()
                .flatten()
                .map(role)
                .collect::<anyhow::Result<_>>()?,
        })
    }

    pub fn engine(&self) -> anyhow::Result<Config> {
        let usual = Config::default();
        ensure!(
            self.max_runtime.is_none_or(|limit| !limit.is_zero()),
            "--max-runtime must be at least 1s"
        );
        let allowed_hosts = self.allow_host.clone().unwrap_or_default();
        if let Some(host) = allowed_hosts.iter().find(|host| host.contains(['/', '*'])) {
            anyhow::bail!("--allow-host takes a host or host:port, not {host}");
        }
        Ok(Config {
            node: self
                .node
                .clone()
                .unwrap_or_else(|| gethostname::gethostname().to_string_lossy().into_owned()),
            commands: self.commands.as_deref().map(folder).transpose()?,
            allowed_hosts,
            backups: self.backups.as_deref().map(folder).transpose()?,
            max_jobs: self
                .max_jobs
                .map_or(usual.max_jobs, |most| most.get().into()),
            max_batches: self
                .max_batches
                .map_or(usual.max_batches, |most| most.get().into()),
            max_runtime: self.max_runtime.unwrap_or(usual.max_runtime),
            mail: self
                .smtp
                .as_ref()
                .map(|url| {
                    MailServer::new(
                        url,
                        self.mail_from.as_deref().unwrap_or("dueline@localhost"),
                    )
                })
                .transpose()?,
            public_url: self.public_url.clone(),
        })
    }
}

fn tls(chain: &Path, key: &Path) -> anyhow::Result<tokio_rustls::TlsAcceptor> {
    use rustls::pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject};

    let certificates = CertificateDer::pem_file_iter(chain)
        .and_then(Iterator::collect)
        .with_context(|| format!("{} can't be read", chain.display()))?;
    let secret = PrivateKeyDer::from_pem_file(key)
        .with_context(|| format!("no private key can be read from {}", key.display()))?;
    let config = rustls::ServerConfig::builder_with_provider(dueline_engine::cryptography())
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_single_cert(certificates, secret);
    Ok(std::sync::Arc::new(
        config.with_context(|| format!("{} doesn't go with its key", chain.display()))?,
    )
    .into())
}

fn folder(path: &Path) -> anyhow::Result<PathBuf> {
    path.canonicalize()
        .ok()
        .filter(|path| path.is_dir())
        .with_context(|| format!("{} is not a folder", path.display()))
}
