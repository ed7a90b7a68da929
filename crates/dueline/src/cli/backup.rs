//! `dueline backup`, `restore`, `copy` and `check`, which work on a whole database. Each reads one
//! snapshot, so a server may keep running meanwhile.

use std::{
    fs::File,
    path::{Path, PathBuf},
};

use anyhow::{Context, ensure};
use clap::Args;
use dueline_engine::{Clock, Config, Engine};
use serde_json::json;

use super::{
    operator::{Location, open_engine},
    output::{Output, count, spinner},
};

#[derive(Args)]
pub(super) struct Backup {
    /// The file to write, which is an SQLite database whatever the source is
    file: PathBuf,
    #[command(flatten)]
    location: Location,
}

#[derive(Args)]
pub(super) struct Restore {
    file: PathBuf,
    /// Drop the database's data first. Without this, it must be empty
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
    /// Drop the target's data first. Without this, it must be empty
    #[arg(long)]
    replace: bool,
    #[command(flatten)]
    location: Location,
}

impl Backup {
    pub async fn run(self, out: Output) -> anyhow::Result<()> {
        let source = self.location.open_existing().await?;
        run_copy(out, source.back_up(&self.file)).await
    }
}

impl Restore {
    pub async fn run(self, out: Output) -> anyhow::Result<()> {
        let name = self.file.display();

        // Opening a backup migrates it to the current format. The backup itself must stay as it is,
        // so a temporary copy is opened.
        let folder = tempfile::tempdir()?;
        let copy_path = folder.path().join("backup.db");
        let mut backup =
            File::open(&self.file).with_context(|| format!("{name} can't be opened"))?;
        std::io::copy(&mut backup, &mut File::create(&copy_path)?)?;

        let source = open_checked_backup(&copy_path)
            .await
            .with_context(|| format!("{name} can't be restored"))?;
        let target = open_engine(&self.location.database, Config::default()).await?;
        run_copy(out, source.copy_to(&target, self.replace)).await
    }
}

/// Opens a backup, and fails if it is empty or inconsistent.
async fn open_checked_backup(path: &Path) -> anyhow::Result<Engine> {
    let backup = Engine::open(&path.to_string_lossy(), Clock::SYSTEM, Config::default()).await?;
    ensure!(!backup.is_empty().await?, "it holds no organisation");

    let faults = backup.check().await?;
    ensure_no_faults(&faults)?;
    Ok(backup)
}

impl Copy {
    pub async fn run(self, out: Output) -> anyhow::Result<()> {
        let source = self.location.open_existing().await?;
        let target = open_engine(&self.to, Config::default()).await?;
        run_copy(out, source.copy_to(&target, self.replace)).await
    }
}

/// Shows a spinner while `copy` runs, and then prints the number of rows that it returned.
async fn run_copy(
    out: Output,
    copy: impl Future<Output = dueline_engine::Result<u64>>,
) -> anyhow::Result<()> {
    let spinner = spinner("Copying");
    let rows = copy.await?;
    spinner.finish_and_clear();

    let message = format!("Copied {}.", count(rows, "row"));
    out.print_message(&json!({ "rows": rows }), &message)
}

pub(super) async fn check(location: Location, out: Output) -> anyhow::Result<()> {
    let spinner = spinner("Checking");
    let engine = location.open_existing().await?;
    let faults = engine.check().await?;
    spinner.finish_and_clear();

    // Without `--json`, the faults appear only in the error.
    if out.json || faults.is_empty() {
        out.print_message(&json!({ "faults": faults }), "The database is sound.")?;
    }
    ensure_no_faults(&faults)
}

fn ensure_no_faults(faults: &[String]) -> anyhow::Result<()> {
    ensure!(
        faults.is_empty(),
        "the database is not sound\n{}",
        faults.join("\n")
    );
    Ok(())
}
