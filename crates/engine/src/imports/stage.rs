//! Accepts a file of items, and stores its rows in the staging table.
//!
//! The rows are staged while the file is still being checked, in many small transactions. They
//! count only once the import has moved from [`Stage::Checking`] to [`Stage::Staged`]. If the file
//! is refused, the import is discarded, and the importer loop removes them.

use std::fs::File;

use dueline_domain::{Id, Refusal};
use dueline_store::{
    Access, Tx,
    imports::{self, Import, ImportTerms, Progress, Stage},
};
use tokio::sync::mpsc;

use super::{
    ImportOptions, ImportView, Importable, Imported, WAITING_CHUNKS, copy_of,
    item_rows::{CheckedChunk, ItemChecker},
    read_file,
    records::Mode,
    repeats::{self, hash_upload},
};
use crate::{
    Caller, Context, Engine, Error, Result,
    runtime::{Wake, caller::Hash},
};

impl Engine {
    /// Imports a file of items, and returns once it is accepted. The items then appear in the
    /// background. A file that is refused changes nothing. Of one that was accepted before, only the
    /// rows that were skipped then are imported.
    pub async fn import_items(
        &self,
        caller: &Caller,
        file: File,
        options: ImportOptions,
    ) -> Result<ImportView> {
        let (file, hash) = hash_upload(file, &options).await?;
        let (earlier, checker) = self
            .read(caller, move |cx| {
                cx.require(Importable::Items.roles())?;
                let earlier = repeats::find(cx, &hash)?;
                let mut checker = ItemChecker::new(cx, &options);
                checker.only_lines = earlier.lines_to_read(cx, &options)?;
                Ok((earlier, checker))
            })
            .await?;
        if !self.is_worth_staging(caller, &checker, &file).await? {
            return earlier.into_repeat().ok_or(Error::Collision);
        }

        let terms = checker.terms;
        let begin = move |cx: &mut Context| begin_import(cx, &earlier.next_hash, terms);
        let id = self.write(caller, begin).await?;
        let accepted = self.check_and_accept(id, checker, file).await;
        if accepted.is_err() {
            self.end_checking(id, Stage::Discarded, Progress::default())
                .await?;
        }
        self.node.signals.wake(Wake::Importer);

        let view = match accepted {
            Ok(import) => ImportView::of(import),
            // The same file was accepted while this copy was being checked.
            Err(Error::Duplicate) => {
                let earlier = self
                    .read(caller, move |cx| repeats::find(cx, &hash))
                    .await?;
                earlier.into_repeat()
            }
            Err(error) => return Err(error),
        };
        view.ok_or(Error::Collision)
    }

    /// Compares a file with the stored items, where those decide about it. Returns false for a repeat
    /// that adds nothing, and refuses a file with rows that can't update their items.
    async fn is_worth_staging(
        &self,
        caller: &Caller,
        checker: &ItemChecker,
        file: &File,
    ) -> Result<bool> {
        let is_repeat = match &checker.only_lines {
            Some(lines) if lines.is_empty() => return Ok(false),
            Some(_) => true,
            None if checker.terms.matches_references => false,
            None => return Ok(true),
        };

        let outcome = self
            .preview_with(caller, checker.clone(), copy_of(file)?)
            .await?;
        if is_repeat {
            return Ok(outcome.added > 0);
        }
        require_acceptable(&outcome, &checker.options)?;
        Ok(true)
    }

    /// Checks the file on another thread while this task stages its rows, and then accepts it.
    async fn check_and_accept(&self, id: Id, checker: ItemChecker, file: File) -> Result<Import> {
        let options = checker.options.clone();
        let (sender, chunks) = mpsc::channel(WAITING_CHUNKS);
        let checking = read_file(move || {
            checker.read_in_chunks(&file, Mode::Store, |chunk| {
                sender.blocking_send(chunk).is_ok()
            })
        });
        let (checked, staged) = tokio::join!(checking, self.stage_chunks(id, chunks));

        // A failure to stage cuts the check short, so it is looked at first.
        staged?;
        let outcome = checked??;
        require_acceptable(&outcome, &options)?;

        let progress = Progress {
            rows: outcome.rows,
            unchanged: outcome.unchanged,
            skipped: outcome.skipped,
            problems: outcome.errors,
            notes: outcome.notes,
            ..Progress::default()
        };
        self.end_checking(id, Stage::Staged, progress).await
    }

    /// Stores each chunk in a transaction of its own, and notes that the upload is still alive.
    async fn stage_chunks(&self, id: Id, mut chunks: mpsc::Receiver<CheckedChunk>) -> Result<()> {
        while let Some(chunk) = chunks.recv().await {
            let now = self.node.clock.now();
            let store = move |tx: &mut Tx| {
                let mut import = lock_while_checking(tx, id)?;
                import.touched_at = now;
                imports::save(tx, &import)?;
                imports::add_skips(tx, id, &chunk.bad_lines)?;
                imports::stage_rows(tx, id, &chunk.rows)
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

/// Refuses a file with bad rows, unless those are to be skipped. A file of which nothing can be
/// imported must not count as imported either.
pub(super) fn require_acceptable(
    outcome: &Imported,
    options: &ImportOptions,
) -> Result<(), Refusal> {
    let may_skip_errors = options.skip_bad_rows && outcome.rows > outcome.skipped;
    if outcome.errors.is_empty() || may_skip_errors {
        return Ok(());
    }
    Err(outcome.errors.clone().into())
}

fn begin_import(cx: &mut Context, hash: &Hash, terms: ImportTerms) -> Result<Id> {
    cx.require(Importable::Items.roles())?;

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
        terms,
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
