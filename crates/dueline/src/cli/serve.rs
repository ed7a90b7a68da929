use std::{io::IsTerminal, path::PathBuf};

use anyhow::{Context, anyhow};
use clap::Args;
use dueline_engine::Engine;
use serde::Deserialize;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use tracing_subscriber::EnvFilter;

use super::operator::{DEFAULT_DATABASE, open};
use crate::server::{self, Options};

pub(super) const DEFAULT_ADDRESS: &str = "127.0.0.1:8420";

/// A flag wins over its variable, and that over the file.
#[derive(Args, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Serve {
    /// An SQLite file, or a postgres:// URL [default: dueline.db]
    #[arg(long, env = "DUELINE_DATABASE", hide_env_values = true)]
    database: Option<String>,
    /// The address to serve on [default: 127.0.0.1:8420]
    #[arg(long, env = "DUELINE_LISTEN", value_name = "ADDR")]
    listen: Option<String>,
    /// Mark cookies Secure, also where no proxy sends X-Forwarded-Proto
    #[arg(long, env = "DUELINE_SECURE_COOKIES", num_args = 0..=1, default_missing_value = "true", value_name = "BOOL")]
    secure_cookies: Option<bool>,
    /// What to log: error, warn, info or debug [default: info]
    #[arg(long, env = "DUELINE_LOG", value_name = "LEVEL")]
    log: Option<String>,
    /// A TOML file with any of the above, as in listen = "0.0.0.0:8420"
    #[arg(long, env = "DUELINE_CONFIG", value_name = "FILE")]
    #[serde(skip)]
    config: Option<PathBuf>,
}

impl Serve {
    pub async fn run(self) -> anyhow::Result<()> {
        let read = |path: &PathBuf| anyhow::Ok(toml::from_str::<Self>(&std::fs::read_to_string(path)?)?);
        let file =
            self.config.as_ref().map(|path| read(path).with_context(|| format!("{} can't be read", path.display())));
        let file = file.transpose()?.unwrap_or_default();
        start_log(self.log.or(file.log).as_deref().unwrap_or("info"))?;
        let listener = listen(self.listen.or(file.listen).as_deref().unwrap_or(DEFAULT_ADDRESS)).await?;
        let engine = open(self.database.or(file.database).as_deref().unwrap_or(DEFAULT_DATABASE)).await?;
        if engine.is_empty().await? {
            tracing::warn!("the database has no organisation; `dueline init` creates one");
        }
        println!("Listening on http://{}", listener.local_addr()?);
        let options = Options { secure_cookies: self.secure_cookies.or(file.secure_cookies).unwrap_or(false) };
        until_signal(listener, engine, options).await
    }
}

pub(super) fn start_log(filter: &str) -> anyhow::Result<()> {
    let log = tracing_subscriber::fmt().with_writer(std::io::stderr).with_ansi(std::io::stderr().is_terminal());
    log.with_env_filter(EnvFilter::try_new(filter)?).try_init().map_err(|error| anyhow!(error))
}

pub(super) async fn listen(address: &str) -> anyhow::Result<TcpListener> {
    TcpListener::bind(address).await.with_context(|| format!("can't listen on {address}"))
}

pub(super) async fn until_signal(listener: TcpListener, engine: Engine, options: Options) -> anyhow::Result<()> {
    let stop = CancellationToken::new();
    let background = tokio::spawn(engine.clone().run_background(stop.clone()));
    let on_signal = stop.clone().drop_guard();
    tokio::spawn(async move {
        signal().await;
        drop(on_signal);
    });
    server::serve(listener, engine, options, stop).await?;
    Ok(background.await?)
}

#[cfg(unix)]
async fn signal() {
    use tokio::signal::unix::{SignalKind, signal};
    let mut terminate = signal(SignalKind::terminate()).expect("SIGTERM can be handled");
    tokio::select! {
        _ = tokio::signal::ctrl_c() => {}
        _ = terminate.recv() => {}
    }
}

#[cfg(not(unix))]
async fn signal() {
    tokio::signal::ctrl_c().await.expect("Ctrl-C can be handled");
}
