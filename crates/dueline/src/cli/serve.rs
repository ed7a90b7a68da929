//! `dueline serve`, which runs the HTTP server and the background loops until a signal stops them.
//! The demo starts its server with the same functions.

mod flags;
mod options;
mod tls;

use std::io::{IsTerminal, Write};

use anyhow::{Context, anyhow};
use dueline_engine::Engine;
use tokio::{
    net::TcpListener,
    signal::unix::{SignalKind, signal},
};
use tokio_util::sync::CancellationToken;
use tracing_subscriber::{EnvFilter, filter::LevelFilter};

pub(super) use self::flags::{Flags, LogFormat};
use super::operator::{DEFAULT_DATABASE, open_engine};
use crate::server::{self, Options};

pub(super) const DEFAULT_ADDRESS: &str = "127.0.0.1:8420";

pub(super) async fn run(flags: Flags) -> anyhow::Result<()> {
    let flags = flags.merge_config_file()?;
    let log_level = flags.log.as_deref().unwrap_or("info");
    start_logging(log_level, flags.log_format.unwrap_or_default())?;

    let mut options = flags.server_options()?;
    let address = flags.listen.as_deref().unwrap_or(DEFAULT_ADDRESS);
    let listener = listen(address).await?;

    let database = flags.database.as_deref().unwrap_or(DEFAULT_DATABASE);
    let engine = open_engine(database, flags.engine_config()?).await?;
    engine.join().await?;

    let scheme = if options.tls.is_some() {
        "https"
    } else {
        "http"
    };
    let own_url = format!("{scheme}://{}", listener.local_addr()?);
    let mut announcement = format!("Listening on {own_url}\n");

    let is_empty = engine.is_empty().await?;
    if is_empty && !options.allows_passwords {
        announcement += "There is no office yet. Without passwords, `dueline init` creates one.\n";
    } else if is_empty {
        let secret = hex::encode(rand::random::<[u8; 16]>());
        let url = flags
            .public_url
            .as_ref()
            .map_or(own_url.as_str(), |url| url.as_str());
        let link = format!("{}/setup?key={secret}", url.trim_end_matches('/'));
        announcement += &format!("Set up your office at this link, which works once: {link}\n");
        options.setup_secret = Some(secret);
    }

    // It is one write, because a script may close the pipe once it has read the first line.
    std::io::stdout().write_all(announcement.as_bytes())?;
    serve_until_signal(listener, engine, options).await
}

/// Sends the log to standard error.
pub(super) fn start_logging(level: &str, format: LogFormat) -> anyhow::Result<()> {
    let level: LevelFilter = level
        .parse()
        .map_err(|_| anyhow!("--log takes error, warn, info or debug, not {level}"))?;

    // Libraries log only warnings and errors, because at lower levels they print queries with
    // their values.
    let library_level = level.min(LevelFilter::WARN);
    let filter = EnvFilter::try_new(format!("{library_level},dueline={level}"))?;

    let subscriber = tracing_subscriber::fmt()
        .with_writer(std::io::stderr)
        .with_ansi(std::io::stderr().is_terminal())
        .with_env_filter(filter);
    let started = match format {
        LogFormat::Text => subscriber.try_init(),
        LogFormat::Json => subscriber
            .json()
            .flatten_event(true)
            .with_span_list(false)
            .try_init(),
    };
    started.map_err(|error| anyhow!(error))
}

pub(super) async fn listen(address: &str) -> anyhow::Result<TcpListener> {
    TcpListener::bind(address)
        .await
        .with_context(|| format!("can't listen on {address}"))
}

/// Runs the server and the background loops. After a signal, it waits for both to stop.
pub(super) async fn serve_until_signal(
    listener: TcpListener,
    engine: Engine,
    options: Options,
) -> anyhow::Result<()> {
    let stop = CancellationToken::new();
    let background = tokio::spawn(engine.clone().run_background(stop.clone()));
    tokio::spawn(cancel_on_signal(stop.clone()));

    server::serve(listener, engine.clone(), options, stop).await;
    background.await?;

    // The last calls may have ended after the loops did.
    if let Err(error) = engine.step_seal().await {
        tracing::warn!(%error, "the latest history was left for the next start to seal");
    }
    Ok(())
}

/// Waits for Ctrl-C or SIGTERM, and then cancels `stop`.
pub(super) async fn cancel_on_signal(stop: CancellationToken) {
    let mut terminate = signal(SignalKind::terminate()).expect("SIGTERM can be handled");
    tokio::select! {
        _ = tokio::signal::ctrl_c() => {}
        _ = terminate.recv() => {}
    }
    stop.cancel();
}
