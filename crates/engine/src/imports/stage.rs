//! Checking a file whole, and staging its rows.

use std::{
    fs::File,
    io::{BufRead, BufReader, Seek},
};

use dueline_domain::{
    Id, Problem, Refusal,
    office::{Office, Role},
    worklist::NewItem,
};
use dueline_store::{
    Access,
    imports::{self, Import, Progress, Stage},
};
use dueline_table::Table;
use sha2::{Digest, Sha256};
use tokio::sync::mpsc;

use super::{ImportOptions, ImportView, MOST_PROBLEMS, columns::Columns, note};
use crate::{
    CHUNK, Caller, Context, Engine, Error, Result,
    background::Wake,
    caller::Hash,
    engine::blocking,
    worklist::{Draft, Orders},
};

type Rows = Vec<(u64, NewItem)>;

impl Engine {
    /// Answers once the file is accepted. A refused one changes nothing.
    pub async fn import_items(&self, caller: &Caller, file: File, options: ImportOptions) -> Result<ImportView> {
        let (file, hash) = blocking(|| hash(file)).await?.map_err(|error| Error::Failed(error.to_string()))?;
        if let Some(earlier) = self.read(caller, move |cx| earlier(cx, &hash)).await? {
            return Ok(earlier);
        }
        let (import, office) = self.write(caller, move |cx| begin(cx, &hash)).await?;
        let accepted = match self.stage(&import, office, file, options).await {
            Ok(progress) => self.set_stage(import.id, Stage::Staged, progress).await,
            Err(error) => Err(error),
        };
        if accepted.is_err() {
            self.set_stage(import.id, Stage::Discarded, Progress::default()).await?;
        }
        self.node.signals.wake(Wake::Importer);
        let view = match accepted {
            // The same file was accepted while this one was being checked.
            Err(Error::Duplicate) => self.read(caller, move |cx| earlier(cx, &hash)).await?,
            accepted => ImportView::of(accepted?),
        };
        view.ok_or(Error::Collision)
    }

    async fn stage(&self, import: &Import, office: Office, file: File, options: ImportOptions) -> Result<Progress> {
        let (sender, mut chunks) = mpsc::channel::<Rows>(2);
        let (id, import) = (import.id, import.clone());
        let reading =
            blocking(move || read(file, &import, &office, options, |rows| sender.blocking_send(rows).is_ok()));
        let storing = async move {
            while let Some(rows) = chunks.recv().await {
                let now = self.node.clock.now();
                let store = move |tx: &mut dueline_store::Tx| {
                    let import = still_checking(tx, id)?;
                    imports::save(tx, &Import { touched_at: now, ..import })?;
                    imports::stage_rows(tx, id, &rows)
                };
                self.database.run(Access::Write, store).await?;
            }
            Ok::<_, Error>(())
        };
        let (read, stored) = tokio::join!(reading, storing);
        Ok(stored.and(read)??)
    }

    async fn set_stage(&self, id: Id, stage: Stage, progress: Progress) -> Result<Import> {
        let set = move |tx: &mut dueline_store::Tx| {
            let import = Import { stage, progress: progress.clone(), ..still_checking(tx, id)? };
            imports::save(tx, &import).map(|()| import)
        };
        self.database.run(Access::Write, set).await
    }
}

fn hash(mut file: File) -> std::io::Result<(File, Hash)> {
    file.rewind()?;
    let (mut reader, mut sum) = (BufReader::new(&file), Sha256::new());
    while let bytes @ [_, ..] = reader.fill_buf()? {
        sum.update(bytes);
        let length = bytes.len();
        reader.consume(length);
    }
    file.rewind().map(|()| (file, sum.finalize().into()))
}

fn earlier(cx: &mut Context, hash: &Hash) -> Result<Option<ImportView>> {
    cx.require(&[Role::Service])?;
    let import = imports::accepted_with_hash(&mut cx.tx, cx.org, cx.entity, hash)?;
    Ok(import.and_then(ImportView::of).map(|view| ImportView { repeated: true, ..view }))
}

fn begin(cx: &mut Context, hash: &Hash) -> Result<(Import, Office)> {
    cx.require(&[Role::Service])?;
    let import = Import {
        id: Id(0),
        org: cx.org,
        entity: cx.entity.clone(),
        stage: Stage::Checking,
        actor: cx.key.clone(),
        credential: cx.credential,
        created_at: cx.now,
        touched_at: cx.now,
        progress: Progress::default(),
    };
    Ok((Import { id: imports::add(&mut cx.tx, &import, hash)?, ..import }, cx.office.clone()))
}

fn still_checking(tx: &mut dueline_store::Tx, id: Id) -> Result<Import> {
    let import = imports::lock(tx, id)?.filter(|import| import.stage == Stage::Checking);
    import.ok_or_else(|| Error::Unavailable("the import stalled and was given up; send it again".into()))
}

/// Checks every row, and hands on the good ones in chunks for as long as `stage` takes them and the file can pass.
fn read(
    file: File,
    import: &Import,
    office: &Office,
    options: ImportOptions,
    stage: impl Fn(Rows) -> bool,
) -> Result<Progress, Refusal> {
    let whole = |problem: Problem| Refusal::from(vec![problem]);
    let mut table = Table::open(file).map_err(whole)?;
    let (columns, zone) = (Columns::of(&table.header)?, &office.time_of_entity(&import.entity).zone);
    let (mut progress, mut rows) = (Progress::default(), Rows::new());
    let no_orders = Orders::none(&import.entity);
    while let Some(row) = table.next_row().map_err(whole)? {
        progress.rows += 1;
        let item = row.check_width(&table.header).and_then(|()| columns.item(&row, zone)).map_err(whole);
        let checked =
            |item: NewItem| Draft::new(Id(0), &item, &no_orders, office, import.created_at).map(drop).map(|()| item);
        match item.and_then(checked) {
            Ok(item) if options.skip_bad_rows || progress.skipped == 0 => rows.push((row.line, item)),
            Ok(_) => {}
            Err(refusal) => {
                progress.skipped += 1;
                note(&mut progress, row.line, refusal);
            }
        }
        let hopeless = !options.skip_bad_rows && progress.problems.len() == MOST_PROBLEMS;
        if hopeless || (rows.len() == CHUNK && !stage(std::mem::take(&mut rows))) {
            break;
        }
    }
    // A file of which nothing can be imported must not count as imported.
    if progress.skipped > 0 && (!options.skip_bad_rows || progress.skipped == progress.rows) {
        return Err(progress.problems.into());
    }
    stage(rows);
    Ok(progress)
}
