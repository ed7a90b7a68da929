//! Checking a file whole, and staging its rows.

use std::{
    fs::File,
    io::{BufRead, BufReader, Seek},
    ops::ControlFlow,
};

use dueline_domain::{
    Id, Key, Problem, Refusal, decode,
    office::{Office, Role},
    worklist::NewItem,
};
use dueline_store::{
    Access, Tx,
    imports::{self, Import, Progress, Stage},
};
use dueline_table::Source;
use jiff::Timestamp;
use serde_json::Value;
use sha2::{Digest, Sha256};
use tokio::sync::mpsc;

use super::{
    CHUNK_BYTES, ImportOptions, ImportView, Importable, Imported, MOST_PROBLEMS, read_file,
    reader::{Reader, Upload},
};
use crate::{
    CHUNK, Caller, Context, Engine, Error, Result,
    runtime::{Wake, caller::Hash},
    worklist::{Draft, Orders},
};

type Rows = Vec<(u64, NewItem)>;

impl Engine {
    /// Answers once the file is accepted. A refused one changes nothing.
    pub async fn import_items(
        &self,
        caller: &Caller,
        file: File,
        options: ImportOptions,
    ) -> Result<ImportView> {
        let (file, hash) = hashed(file, &options).await?;
        if let Some(earlier) = self.read(caller, move |cx| earlier(cx, &hash)).await? {
            return Ok(earlier);
        }
        let (import, office) = self.write(caller, move |cx| begin(cx, &hash)).await?;
        let accepted = match self.stage(&import, office, file, options).await {
            Ok(progress) => self.set_stage(import.id, Stage::Staged, progress).await,
            Err(error) => Err(error),
        };
        if accepted.is_err() {
            self.set_stage(import.id, Stage::Discarded, Progress::default())
                .await?;
        }
        self.node.signals.wake(Wake::Importer);
        let view = match accepted {
            // The same file was accepted while this one was being checked.
            Err(Error::Duplicate) => self.read(caller, move |cx| earlier(cx, &hash)).await?,
            accepted => ImportView::of(accepted?),
        };
        view.ok_or(Error::Collision)
    }

    pub(super) async fn preview_items(
        &self,
        caller: &Caller,
        file: File,
        options: ImportOptions,
    ) -> Result<Imported> {
        let (file, hash) = hashed(file, &options).await?;
        let setting = move |cx: &mut Context| {
            Ok((
                earlier(cx, &hash)?.is_some(),
                cx.entity.clone(),
                cx.office.clone(),
                cx.now,
            ))
        };
        let (is_repeated, entity, office, now) = self.read(caller, setting).await?;
        let outcome =
            read_file(move || check(&file, &entity, &office, now, &options, |_, _| true)).await??;
        Ok(if is_repeated {
            Imported {
                added: 0,
                unchanged: outcome.added,
                ..outcome
            }
        } else {
            outcome
        })
    }

    async fn stage(
        &self,
        import: &Import,
        office: Office,
        file: File,
        options: ImportOptions,
    ) -> Result<Progress> {
        let (sender, mut chunks) = mpsc::channel::<Rows>(2);
        let (id, import) = (import.id, import.clone());
        let reading = read_file(move || {
            read(&file, &import, &office, &options, |rows| {
                sender.blocking_send(rows).is_ok()
            })
        });
        let storing = async move {
            while let Some(rows) = chunks.recv().await {
                let now = self.node.clock.now();
                let store = move |tx: &mut Tx| {
                    let import = still_checking(tx, id)?;
                    imports::save(
                        tx,
                        &Import {
                            touched_at: now,
                            ..import
                        },
                    )?;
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
        let set = move |tx: &mut Tx| {
            let import = Import {
                stage,
                progress: progress.clone(),
                ..still_checking(tx, id)?
            };
            imports::save(tx, &import).map(|()| import)
        };
        self.database.run(Access::Write, set).await
    }
}

async fn hashed(file: File, options: &ImportOptions) -> Result<(File, Hash)> {
    let sheet = options.sheet.clone();
    read_file(|| hash(file, sheet))
        .await?
        .map_err(|error| Error::Failed(error.to_string()))
}

/// Each sheet of a workbook counts as a file.
fn hash(mut file: File, sheet: Option<String>) -> std::io::Result<(File, Hash)> {
    let sheet = match Source::open(&file, Some("utf-8")) {
        Ok(book @ Source::Workbook(_)) => book
            .read_table(sheet.as_deref(), &|_| false, |table| {
                Ok::<_, dueline_domain::Problem>(table.sheet.clone())
            })
            .unwrap_or(sheet),
        _ => None,
    };
    file.rewind()?;
    let (mut reader, mut sum) = (
        BufReader::new(&file),
        Sha256::new_with_prefix(sheet.unwrap_or_default()),
    );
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
    Ok(import.and_then(ImportView::of).map(|view| ImportView {
        repeated: true,
        ..view
    }))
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
    Ok((
        Import {
            id: imports::add(&mut cx.tx, &import, hash)?,
            ..import
        },
        cx.office.clone(),
    ))
}

fn still_checking(tx: &mut Tx, id: Id) -> Result<Import> {
    let import = imports::lock(tx, id)?.filter(|import| import.stage == Stage::Checking);
    import.ok_or_else(|| {
        Error::Unavailable("the import stalled and was given up; send it again".into())
    })
}

/// Checks every row, and hands on the good ones in chunks for as long as `stage` takes them and the file can pass.
fn read(
    file: &File,
    import: &Import,
    office: &Office,
    options: &ImportOptions,
    stage: impl Fn(Rows) -> bool,
) -> Result<Progress, Refusal> {
    let mut rows = Rows::new();
    let mut chunk_bytes = 0;
    let outcome = check(
        file,
        &import.entity,
        office,
        import.created_at,
        options,
        |outcome, row| {
            if let Some((line, item)) =
                row.filter(|_| options.skip_bad_rows || outcome.skipped == 0)
            {
                chunk_bytes += item.data.as_ref().map_or(0, |data| data.as_str().len());
                rows.push((line, item));
            }
            if !options.skip_bad_rows && outcome.errors.len() == MOST_PROBLEMS {
                return false;
            }
            if rows.len() < CHUNK && chunk_bytes < CHUNK_BYTES {
                return true;
            }
            chunk_bytes = 0;
            stage(std::mem::take(&mut rows))
        },
    )?;
    // A file of which nothing can be imported must not count as imported.
    if !outcome.errors.is_empty() && (!options.skip_bad_rows || outcome.added == 0) {
        return Err(outcome.errors.into());
    }
    stage(rows);
    Ok(Progress {
        rows: outcome.rows,
        skipped: outcome.skipped,
        problems: outcome.errors,
        ..Progress::default()
    })
}

/// `goes_on` is given each row, or nothing for a bad one.
fn check(
    file: &File,
    entity: &Key,
    office: &Office,
    now: Timestamp,
    options: &ImportOptions,
    mut goes_on: impl FnMut(&Imported, Option<(u64, NewItem)>) -> bool,
) -> Result<Imported, Refusal> {
    let reader = Reader::open(
        Upload {
            file,
            what: Importable::Items,
            options,
        },
        &office.time_of_entity(entity).zone,
    )?;
    let (mut outcome, no_orders) = (Imported::of(&reader), Orders::none(entity));
    if reader.problems.is_empty() {
        reader.for_each(|line, record| {
            let checked = |record| {
                item(record).and_then(|item| {
                    Draft::new(Id(0), &item, &no_orders, office, now)
                        .map(drop)
                        .map(|()| item)
                })
            };
            let item = outcome.count(line, record).and_then(|record| {
                checked(record)
                    .map_err(|refusal| outcome.refuse(line, refusal))
                    .ok()
            });
            outcome.added += u64::from(item.is_some());
            if goes_on(&outcome, item.map(|item| (line, item))) {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        })?;
    }
    Ok(outcome)
}

fn item(mut record: Value) -> Result<NewItem, Refusal> {
    let data = record
        .as_object_mut()
        .and_then(|fields| fields.remove("data"));
    let data = data
        .as_ref()
        .and_then(Value::as_str)
        .map(serde_json::from_str)
        .transpose();
    let item = NewItem {
        data: data.map_err(|error| Problem::new("data", format!("is not JSON: {error}")))?,
        ..decode(record)?
    };
    let places = item
        .amount
        .map(|amount| amount.decimal_places())
        .zip(item.currency.and_then(|unit| unit.decimal_places()));
    if places.is_some_and(|(written, most)| written > most.max(2)) {
        return Err(Refusal::invalid(
            "amount",
            "has more decimal places than its currency; round it, or check its thousands separator",
        ));
    }
    Ok(item)
}
