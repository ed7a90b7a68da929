//! Checks the flags of `dueline serve`, and turns them into the settings of the server and the engine.

use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use dueline_calendar::Duration;
use dueline_domain::office::Role;
use dueline_engine::{Config, MailServer, Proxies};
use openidconnect::IssuerUrl;

use super::{Flags, tls};
use crate::{
    server::{Options, PublicUrl},
    web::Provider,
};

/// A load balancer answers 502 if it sends a request on a connection that is just being closed. So
/// this outlasts the common ones, of which Google's keeps a connection longest, for ten minutes.
const IDLE_TIMEOUT_BEHIND_PROXY: Duration = Duration::minutes(11);

impl Flags {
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
        options.public_url = self.checked_public_url()?;

        let behind_proxy = options.behind_proxy.then_some(IDLE_TIMEOUT_BEHIND_PROXY);
        if let Some(timeout) = self.idle_timeout.or(self.timeout).or(behind_proxy) {
            ensure!(!timeout.is_zero(), "--idle-timeout must be at least 1s");
            options.idle_timeout = timeout.unsigned();
        }

        if let Some(limit) = self.sign_ins_per_minute {
            options.sign_ins_per_minute = limit;
        }
        if let Some(issuer) = &self.oidc_issuer {
            options.provider = Some(self.oidc_provider(issuer)?);
        }
        options.allows_passwords = self.allows_passwords();
        ensure!(
            options.allows_passwords || options.provider.is_some(),
            "--no-passwords needs --oidc-issuer, or nobody could sign in"
        );
        Ok(options)
    }

    fn checked_public_url(&self) -> anyhow::Result<Option<PublicUrl>> {
        self.public_url.clone().map(PublicUrl::new).transpose()
    }

    fn allows_passwords(&self) -> bool {
        self.no_passwords != Some(true)
    }

    fn proxies(&self) -> anyhow::Result<Proxies> {
        let proxies = match self.proxy.as_deref() {
            None => Proxies::from_environment(),
            Some("none") => Proxies::default(),
            Some(url) => Proxies::only(url)?,
        };
        Ok(proxies)
    }

    fn oidc_provider(&self, issuer: &str) -> anyhow::Result<Provider> {
        let issuer = IssuerUrl::new(issuer.to_owned()).context("--oidc-issuer is not a URL")?;
        let client_id = self
            .oidc_client_id
            .clone()
            .context("--oidc-issuer needs --oidc-client-id")?;
        let public_url = self
            .checked_public_url()?
            .context("--oidc-issuer needs --public-url")?;

        let default_scopes = vec!["profile".into(), "email".into()];
        let role_flags = self.oidc_role.as_deref().unwrap_or_default();
        Ok(Provider {
            issuer,
            client_id,
            client_secret: self.oidc_client_secret.clone(),
            client_auth: self.oidc_client_auth,
            proxies: self.proxies()?,
            return_to: public_url.url().join("sign-in/return")?,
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
            public_url: self
                .checked_public_url()?
                .map(|public| public.url().clone()),
            proxies: self.proxies()?,
            allows_passwords: self.allows_passwords(),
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
