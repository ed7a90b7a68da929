pub(super) mod flags;

use std::io::IsTerminal;

use anyhow::{Context, anyhow};
use dueline_engine::Engine;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use tracing_subscriber::{EnvFilter, filter::LevelFilter};

use self::flags::LogFormat;
use super::operator::{DEFAULT_DATABASE, open};
use crate::server::{self, Options};

pub(super) const DEFAULT_ADDRESS: &str = "127.0.0.1:8420";

pub(super) async fn run(flags: flags::Flags) -> anyhow::Result<()> {
    let flags = flags.with_file()?;
    start_log(
        flags.log.as_deref().unwrap_or("info"),
        flags.log_format.unwrap_or_default(),
    )?;
    let options = flags.server()?;
    let listener = listen(flags.listen.as_deref().unwrap_or(DEFAULT_ADDRESS)).await?;
    let engine = open(
        flags.database.as_deref().unwrap_or(DEFAULT_DATABASE),
        flags.engine()?,
    )
    .await?;
    engine.join().await?;
    if engine.is_empty().await? {
        tracing::warn!("the database has no organisation; `dueline init` creates one");
    }
    println!(
        "Listening on http{}://{}",
        if options.tls.is_some() { "s" } else { "" },
        listener.local_addr()?
    );
    until_signal(listener, engine, options).await
}

/// Libraries tell only of trouble, because at lower levels they print queries with their values.
pub(super) fn start_log(level: &str, format: LogFormat) -> anyhow::Result<()> {
    let log = tracing_subscriber::fmt()
        .with_writer(std::io::stderr)
        .with_ansi(std::io::stderr().is_terminal());
    let level: LevelFilter = level
        .parse()
        .map_err(|_| anyhow!("--log takes error, warn, info or debug, not {level}"))?;
    let log = log.with_env_filter(EnvFilter::try_new(format!(
        "{},dueline={level}",
        level.min(LevelFilter::WARN)
    ))?);
    match format {
        LogFormat::Text => log.try_init(),
        LogFormat::Json => log
            .json()
            .flatten_event(true)
            .with_span_list(false)
            .try_init(),
    }
    .map_err(|error| anyhow!(error))
}

pub(super) async fn listen(address: &str) -> anyhow::Result<TcpListener> {
    TcpListener::bind(address)
        .await
        .with_context(|| format!("can't listen on {address}"))
}

pub(super) async fn until_signal(
    listener: TcpListener,
    engine: Engine,
    options: Options,
) -> anyhow::Result<()> {
    let stop = CancellationToken::new();
    let background = tokio::spawn(engine.clone().run_background(stop.clone()));
    tokio::spawn(cancel_on_signal(stop.clone()));
    server::serve(listener, engine, options, stop).await;
    Ok(background.await?)
}

pub(super) async fn cancel_on_signal(stop: CancellationToken) {
    use tokio::signal::unix::{SignalKind, signal};
    let mut terminate = signal(SignalKind::terminate()).expect("SIGTERM can be handled");
    tokio::select! {
    _ = tokio::signal::ctrl_c() => {}
    _ = terminate.recv() => {} }
    stop.cancel();
}
