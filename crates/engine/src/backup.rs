//! The operator's commands on the database as a whole: backup, copy, check and seal. None of them
//! changes the database that it reads.

use std::{
    fs::File,
    io,
    path::{Path, PathBuf},
};

use dueline_store::{Access, Tx, history::seal};
use tempfile::NamedTempFile;

use crate::{Checked, Engine, Error, Head, Result, runtime::engine::blocking};

impl Engine {
    /// Writes one snapshot of the database to a new SQLite file, and returns the number of rows.
    ///
    /// The file is written in a temporary folder beside `path`, and is moved there only once it is
    /// complete. An existing file is never overwritten.
    pub async fn back_up(&self, path: &Path) -> Result<u64> {
        let unwritable = |error: io::Error| {
            Error::Failed(format!("{} can't be written: {error}", path.display()))
        };
        if path.exists() {
            return Err(unwritable(io::ErrorKind::AlreadyExists.into()));
        }

        let folder = folder_of(path).map_err(unwritable)?;
        let scratch_folder = tempfile::Builder::new()
            .prefix(".dueline-")
            .tempdir_in(&folder)
            .map_err(unwritable)?;
        // A backup holds secrets, and a temporary file is created readable by its owner alone.
        let file = NamedTempFile::new_in(&scratch_folder)
            .map_err(unwritable)?
            .into_temp_path();

        let row_count = self.copy_to_file(&file).await?;

        file.persist_noclobber(path)
            .map_err(|failure| unwritable(failure.error))?;
        sync_folder(&folder).map_err(unwritable)?;
        Ok(row_count)
    }

    /// Copies the database to an empty SQLite file in the same format, and closes that.
    async fn copy_to_file(&self, path: &Path) -> Result<u64> {
        let target = self.database.empty_backup(path).await?;
        let outcome = self.database.copy_to(&target, false).await;

        // Closing waits for the database's thread.
        blocking(|| drop(target)).await?;
        outcome
    }

    /// Copies one snapshot of the database to that of `target`, and returns the number of rows. If
    /// `replace` is set, the target's rows are deleted first. Otherwise it must be empty.
    pub async fn copy_to(&self, target: &Self, replace: bool) -> Result<u64> {
        self.database.copy_to(&target.database, replace).await
    }

    /// Checks one snapshot of the database for consistency, and returns a message for each fault.
    pub async fn check(&self) -> Result<Vec<String>> {
        Ok(self.check_with_head(None).await?.faults)
    }

    /// Does what [`Self::check`] does, and also holds the history against a head that was kept.
    pub async fn check_with_head(&self, kept: Option<Head>) -> Result<Checked> {
        let check = move |tx: &mut Tx| dueline_store::check_with_head(tx, kept);
        if self.database.has_current_format() {
            return self.database.run(Access::Read, check).await;
        }

        // The rules are written for the current format, so they are applied to a copy.
        let damage = self
            .database
            .run(Access::Read, dueline_store::damage_in_file)
            .await?;
        if let Some(first) = damage.into_iter().next() {
            return Err(Error::Damaged(first));
        }
        let copy = self.database.upgraded_copy().await?;
        copy.run(Access::Read, check).await
    }

    /// Returns the head of the history's seal, or `None` if nothing is sealed yet.
    pub async fn seal_as_operator(&self) -> Result<Option<Head>> {
        if !self.database.has_current_format() {
            let message = "the database has an older format; `dueline serve` upgrades and seals it";
            return Err(Error::Failed(message.into()));
        }
        self.database.run(Access::Read, seal::head).await
    }
}

fn folder_of(path: &Path) -> io::Result<PathBuf> {
    let mut folder = std::path::absolute(path)?;
    folder.pop();
    Ok(folder)
}

/// Makes a new name in a folder survive a loss of power.
fn sync_folder(folder: &Path) -> io::Result<()> {
    File::open(folder)?.sync_all()
}
