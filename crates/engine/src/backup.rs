//! The database as a whole: copying it, and checking it.

use std::path::Path;

use dueline_store::Access;

use crate::{Database, Engine, Error, Result, runtime::engine::blocking};

impl Engine {
    /// Writes one snapshot to a new SQLite file, which gets its name only once it is whole. Answers the number of rows.
    pub async fn back_up(&self, path: &Path) -> Result<u64> {
        let failed = |error: std::io::Error| {
            Error::Failed(format!("{} can't be written: {error}", path.display()))
        };
        if path.exists() {
            return Err(failed(std::io::ErrorKind::AlreadyExists.into()));
        }
        let folder = std::path::absolute(path)
            .map_err(failed)?
            .parent()
            .map(Path::to_owned)
            .unwrap_or_default();
        let scratch = tempfile::Builder::new()
            .prefix(".dueline-")
            .tempdir_in(&folder)
            .map_err(failed)?;
        // It holds secrets, and a temporary file is its owner's alone.
        let file = tempfile::NamedTempFile::new_in(&scratch)
            .map_err(failed)?
            .into_temp_path();
        let target = Database::open(&file.to_string_lossy()).await?;
        let rows = self.database.copy_to(&target, false).await;
        blocking(|| drop(target)).await?;
        let rows = rows?;
        file.persist_noclobber(path)
            .map_err(|error| failed(error.error))?;
        std::fs::File::open(folder)
            .and_then(|folder| folder.sync_all())
            .map_err(failed)
            .map(|()| rows)
    }

    /// Fills a database from one snapshot of this one. Answers the number of rows.
    pub async fn copy_to(&self, target: &Self, replaced: bool) -> Result<u64> {
        self.database.copy_to(&target.database, replaced).await
    }

    /// What is wrong with one snapshot of the database.
    pub async fn check(&self) -> Result<Vec<String>> {
        self.database.run(Access::Read, dueline_store::check).await
    }
}
