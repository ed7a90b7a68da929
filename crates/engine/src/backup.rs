//! The operator's commands on the database as a whole: backup, copy and check.

use std::{
    fs::File,
    io,
    path::{Path, PathBuf},
};

use dueline_store::Access;
use tempfile::NamedTempFile;

use crate::{Database, Engine, Error, Result, runtime::engine::blocking};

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

    /// Copies the database to an empty SQLite file, and closes that.
    async fn copy_to_file(&self, path: &Path) -> Result<u64> {
        let target = Database::open(&path.to_string_lossy()).await?;
        let outcome = self.database.copy_to(&target, false).await;

        // Closing blocks while it checkpoints the WAL, after which the file is complete by itself.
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
        self.database.run(Access::Read, dueline_store::check).await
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
