//! Accepts a file of items, and stores its rows in the staging table.
//!
//! The rows are staged while the file is still being checked, in many small transactions. They
//! count only once the import has moved from [`Stage::Checking`] to [`Stage::Staged`]. If the file
//! is refused, the import is discarded, and the importer loop removes them.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Seek},
};

use dueline_domain::{Id, Problem, office::Role};
use dueline_store::{
    Access, Tx,
    imports::{self, Import, Progress, Stage},
};
use dueline_table::{Source, Table};
use sha2::{Digest, Sha256};
use tokio::sync::mpsc;

use super::{
    ImportOptions, ImportView, Imported,
    item_rows::{ItemChecker, ItemRow},
    read_file,
};
use crate::{
    Caller, Context, Engine, Error, Result,
    runtime::{Wake, caller::Hash},
};

/// How many checked chunks may wait to be stored, before the reading of the file pauses.
const WAITING_CHUNKS: usize = 2;

impl Engine {
    /// Imports a file of items, and returns once it is accepted. The items then appear in the
    /// background. A file that is refused, or was accepted before, changes nothing.
    pub async fn import_items(
        &self,
        caller: &Caller,
        file: File,
        options: ImportOptions,
    ) -> Result<ImportView> {
        let (file, hash) = hash_upload(file, &options).await?;
        let find_earlier = move |cx: &mut Context| earlier_import(cx, &hash);
        if let Some(earlier) = self.read(caller, find_earlier).await? {
            return Ok(earlier);
        }

        let (id, checker) = self
            .write(caller, move |cx| {
                let id = begin_import(cx, &hash)?;
                Ok((id, ItemChecker::new(cx)))
            })
            .await?;
        let accepted = self.check_and_accept(id, checker, file, options).await;
        if accepted.is_err() {
            self.end_checking(id, Stage::Discarded, Progress::default())
                .await?;
        }
        self.node.signals.wake(Wake::Importer);

        let view = match accepted {
            Ok(import) => ImportView::of(import),
            // The same file was accepted while this copy was being checked.
            Err(Error::Duplicate) => self.read(caller, find_earlier).await?,
            Err(error) => return Err(error),
        };
        view.ok_or(Error::Collision)
    }

    pub(super) async fn preview_items(
        &self,
        caller: &Caller,
        file: File,
        options: ImportOptions,
    ) -> Result<Imported> {
        let (file, hash) = hash_upload(file, &options).await?;
        let (is_repeated, checker) = self
            .read(caller, move |cx| {
                let is_repeated = earlier_import(cx, &hash)?.is_some();
                Ok((is_repeated, ItemChecker::new(cx)))
            })
            .await?;

        let mut outcome = read_file(move || checker.preview(&file, &options)).await??;
        if is_repeated {
            outcome.unchanged = outcome.added;
            outcome.added = 0;
        }
        Ok(outcome)
    }

    /// Checks the file on another thread while this task stages its rows, and then accepts it.
    async fn check_and_accept(
        &self,
        id: Id,
        checker: ItemChecker,
        file: File,
        options: ImportOptions,
    ) -> Result<Import> {
        let (sender, chunks) = mpsc::channel(WAITING_CHUNKS);
        let checking = read_file(move || {
            checker.read_in_chunks(&file, &options, |rows| sender.blocking_send(rows).is_ok())
        });
        let (checked, staged) = tokio::join!(checking, self.stage_chunks(id, chunks));

        // A failure to stage cuts the check short, so it is looked at first.
        staged?;
        let progress = checked??;
        self.end_checking(id, Stage::Staged, progress).await
    }

    /// Stores each chunk in a transaction of its own, and notes that the upload is still alive.
    async fn stage_chunks(&self, id: Id, mut chunks: mpsc::Receiver<Vec<ItemRow>>) -> Result<()> {
        while let Some(rows) = chunks.recv().await {
            let now = self.node.clock.now();
            let store = move |tx: &mut Tx| {
                let mut import = lock_while_checking(tx, id)?;
                import.touched_at = now;
                imports::save(tx, &import)?;
                imports::stage_rows(tx, id, &rows)
            };
            self.database.run(Access::Write, store).await?;
        }
        Ok(())
    }

    /// Moves an import on from [`Stage::Checking`].
    async fn end_checking(&self, id: Id, stage: Stage, progress: Progress) -> Result<Import> {
        let store = move |tx: &mut Tx| {
            let mut import = lock_while_checking(tx, id)?;
            import.stage = stage;
            import.progress = progress.clone();
            imports::save(tx, &import)?;
            Ok(import)
        };
        self.database.run(Access::Write, store).await
    }
}

/// Returns the accepted import of the same file in the active entity, if there is one.
fn earlier_import(cx: &mut Context, hash: &Hash) -> Result<Option<ImportView>> {
    cx.require(&[Role::Service])?;

    let import = imports::accepted_with_hash(&mut cx.tx, cx.org, cx.entity, hash)?;
    Ok(import.and_then(ImportView::of).map(|view| ImportView {
        repeated: true,
        ..view
    }))
}

fn begin_import(cx: &mut Context, hash: &Hash) -> Result<Id> {
    cx.require(&[Role::Service])?;

    let import = Import {
        id: Id::UNSAVED,
        org: cx.org,
        entity: cx.entity.clone(),
        stage: Stage::Checking,
        actor: cx.key.clone(),
        credential: cx.credential,
        created_at: cx.now,
        touched_at: cx.now,
        progress: Progress::default(),
    };
    imports::add(&mut cx.tx, &import, hash)
}

/// Locks an import. Fails if the importer loop has discarded it, because it was silent for too
/// long.
fn lock_while_checking(tx: &mut Tx, id: Id) -> Result<Import> {
    match imports::lock(tx, id)? {
        Some(import) if import.stage == Stage::Checking => Ok(import),
        _ => {
            let message = "the import stalled and was given up; send it again";
            Err(Error::Unavailable(message.into()))
        }
    }
}

/// Returns the file, and the hash by which a repeat of it is recognised.
async fn hash_upload(file: File, options: &ImportOptions) -> Result<(File, Hash)> {
    let wanted_sheet = options.sheet.clone();
    read_file(move || match hash_file(&file, wanted_sheet) {
        Ok(hash) => Ok((file, hash)),
        Err(error) => Err(Error::Failed(error.to_string())),
    })
    .await?
}

/// Hashes a file together with the name of its sheet, so that each sheet of a workbook can be
/// imported once.
fn hash_file(mut file: &File, wanted_sheet: Option<String>) -> io::Result<Hash> {
    let sheet = sheet_name(file, wanted_sheet);
    let mut digest = Sha256::new_with_prefix(sheet.unwrap_or_default());

    file.rewind()?;
    let mut reader = BufReader::new(file);
    loop {
        let bytes = reader.fill_buf()?;
        if bytes.is_empty() {
            break;
        }
        digest.update(bytes);
        let length = bytes.len();
        reader.consume(length);
    }
    file.rewind()?;
    Ok(digest.finalize().into())
}

/// Returns a workbook's own name for the sheet that will be read, or `None` for a text file.
fn sheet_name(file: &File, wanted: Option<String>) -> Option<String> {
    let Ok(workbook @ Source::Workbook(_)) = Source::open(file, Some("utf-8")) else {
        return None;
    };
    let name_of = |table: &mut Table| Ok::<_, Problem>(table.sheet.clone());
    // A sheet that can't be read is refused later, when the file is checked.
    workbook
        .read_table(wanted.as_deref(), &|_| false, name_of)
        .unwrap_or(wanted)
}
