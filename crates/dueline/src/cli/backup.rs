//! Commands on a whole database. Each reads one snapshot, so a server may go on meanwhile.

use std::path::PathBuf;

use anyhow::{Context, ensure};
use clap::Args;
use dueline_engine::{Clock, Config, Engine};
use serde_json::json;

use super::{
    operator::{Location, open},
    output::{Output, count, spinner},
};

#[derive(Args)]
pub(super) struct Backup {
    /// It becomes an SQLite database, whatever the source is
    file: PathBuf,
    #[command(flatten)]
    location: Location,
}

#[derive(Args)]
pub(super) struct Restore {
    file: PathBuf,
    /// Drop all that the database holds, where otherwise it must be empty
    #[arg(long)]
    replace: bool,
    #[command(flatten)]
    location: Location,
}

#[derive(Args)]
pub(super) struct Copy {
    /// An SQLite file, or a postgres:// URL
    #[arg(long, value_name = "DATABASE")]
    to: String,
    /// Drop all that the target holds, where otherwise it must be empty
    #[arg(long)]
    replace: bool,
    #[command(flatten)]
    location: Location,
}

impl Backup {
    pub async fn run(self, out: Output) -> anyhow::Result<()> {
        let source = self.location.open_existing().await?;
        copied(out, source.back_up(&self.file)).await
    }
}

impl Restore {
    pub async fn run(self, out: Output) -> anyhow::Result<()> {
        // Opening a backup brings it to the current format, and the backup itself must stay as it is.
        let (scratch, name) = (tempfile::tempdir()?, self.file.display());
        let copy = scratch.path().join("backup.db");
        std::io::copy(
            &mut std::fs::File::open(&self.file)
                .with_context(|| format!("{name} can't be opened"))?,
            &mut std::fs::File::create(&copy)?,
        )?;
        let read = async {
            let source =
                Engine::open(&copy.to_string_lossy(), Clock::SYSTEM, Config::default()).await?;
            ensure!(!source.is_empty().await?, "it holds no organisation");
            sound(&source.check().await?).map(|()| source)
        };
        let source = read
            .await
            .with_context(|| format!("{name} can't be restored"))?;
        copied(
            out,
            source.copy_to(
                &open(&self.location.database, Config::default()).await?,
                self.replace,
            ),
        )
        .await
    }
}

impl Copy {
    pub async fn run(self, out: Output) -> anyhow::Result<()> {
        let source = self.location.open_existing().await?;
        copied(
            out,
            source.copy_to(&open(&self.to, Config::default()).await?, self.replace),
        )
        .await
    }
}

async fn copied(
    out: Output,
    copy: impl Future<Output = dueline_engine::Result<u64>>,
) -> anyhow::Result<()> {
    let rows = (spinner("Copying"), copy.await?).1;
    out.print(&json!({ "rows": rows }), |_| {
        format!("Copied {}.", count(rows, "row"))
    })
}

pub(super) async fn check(location: Location, out: Output) -> anyhow::Result<()> {
    let faults = (
        spinner("Checking"),
        location.open_existing().await?.check().await?,
    )
        .1;
    if out.json || faults.is_empty() {
        out.print(&json!({ "faults": faults }), |_| {
            "The database is sound.".to_owned()
        })?;
    }
    sound(&faults)
}

fn sound(faults: &[String]) -> anyhow::Result<()> {
    ensure!(
        faults.is_empty(),
        "the database is not sound\n{}",
        faults.join("\n")
    );
    Ok(())
}
