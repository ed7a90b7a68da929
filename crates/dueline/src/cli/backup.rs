//! `dueline backup`, `restore` and `copy`, which work on a whole database. Each reads one snapshot,
//! so a server may keep running meanwhile.

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use clap::Args;
use dueline_engine::{Clock, Config, Database, Engine};
use serde_json::json;

use super::{
    check::ensure_no_faults,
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
    /// An SQLite file, or a PostgreSQL URL or connection string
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
        let source = self.location.open_read_only().await?;
        run_copy(out, source.back_up(&self.file)).await
    }
}

impl Restore {
    pub async fn run(self, out: Output) -> anyhow::Result<()> {
        let name = self.file.display();
        std::fs::File::open(&self.file).with_context(|| format!("{name} can't be opened"))?;

        let source = open_checked_backup(&self.file)
            .await
            .with_context(|| format!("{name} can't be restored"))?;
        let target = open_engine(&self.location.database, Config::default()).await?;
        run_copy(out, source.copy_to(&target, self.replace)).await
    }
}

/// Opens a backup, and fails if it is empty or inconsistent.
async fn open_checked_backup(path: &Path) -> anyhow::Result<Engine> {
    let mut database = Database::open_backup(path).await?;
    if !database.has_current_format() {
        database = database.upgraded_copy().await?;
    }

    let backup = Engine::on(database, Clock::SYSTEM, Config::default());
    ensure!(!backup.is_empty().await?, "it holds no organisation");
    ensure_no_faults(&backup.check().await?)?;
    Ok(backup)
}

impl Copy {
    pub async fn run(self, out: Output) -> anyhow::Result<()> {
        let source = self.location.open_read_only().await?;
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
