//! Works out what importing a file of items would do, and changes nothing.

use std::{collections::HashSet, fs::File};

use dueline_domain::{Problem, Refusal};
use dueline_store::{
    imports::ImportTerms,
    worklist::{items::Lock, matching},
};
use serde_json::json;
use tokio::sync::mpsc;

use super::{
    ImportOptions, Importable, Imported, WAITING_CHUNKS,
    first_reading::MAX_NOTES,
    item_rows::{CheckedChunk, ItemChecker, ItemRow, fingerprint},
    matching::{Matcher, RowMatch},
    outcome::note_problems,
    read_file,
    records::Mode,
    repeats::{self, hash_upload},
};
use crate::{Caller, Context, Engine, Result};

/// What would become of a good row.
enum Fate {
    Added,
    /// It changes these fields.
    Changed(Vec<String>),
    Unchanged,
    MovedSince,
    Refused(Refusal),
}

impl Engine {
    pub(super) async fn preview_items(
        &self,
        caller: &Caller,
        file: File,
        options: ImportOptions,
    ) -> Result<Imported> {
        let (file, hash) = hash_upload(file, &options).await?;
        let checker = self
            .read(caller, move |cx| {
                cx.require(Importable::Items.roles())?;
                let mut checker = ItemChecker::new(cx, &options);
                checker.only_lines = repeats::find(cx, &hash)?.lines_to_read(cx, &options)?;
                Ok(checker)
            })
            .await?;
        self.preview_with(caller, checker, file).await
    }

    /// Checks the file on another thread, while this task compares its rows with the stored items.
    pub(super) async fn preview_with(
        &self,
        caller: &Caller,
        checker: ItemChecker,
        file: File,
    ) -> Result<Imported> {
        let terms = checker.terms;
        let (sender, chunks) = mpsc::channel(WAITING_CHUNKS);
        let checking = read_file(move || {
            checker.read_in_chunks(&file, Mode::Preview, |chunk| {
                sender.blocking_send(chunk).is_ok()
            })
        });
        let (checked, compared) =
            tokio::join!(checking, self.compare_chunks(caller, terms, chunks));

        // A failure to compare cuts the check short, so it is looked at first.
        let compared = compared?;
        let mut outcome = checked??;
        outcome.added = compared.added;
        outcome.changed = compared.changed;
        outcome.unchanged += compared.unchanged;
        outcome.skipped += compared.skipped;
        outcome.notes.extend(compared.notes);
        outcome.errors.extend(compared.errors);
        outcome.errors.sort_by_key(|problem| problem.line);
        Ok(outcome)
    }

    /// Counts what would become of the good rows.
    async fn compare_chunks(
        &self,
        caller: &Caller,
        terms: ImportTerms,
        mut chunks: mpsc::Receiver<CheckedChunk>,
    ) -> Result<Imported> {
        let mut counts = Imported::default();
        let mut subjects = HashSet::new();

        while let Some(CheckedChunk { mut rows, .. }) = chunks.recv().await {
            // Of several rows with one subject, only the first becomes an item.
            let count_before = rows.len();
            rows.retain(|(_, row)| match &row.subject {
                Some(subject) => subjects.insert(fingerprint(&json!(subject).to_string())),
                None => true,
            });
            counts.unchanged += (count_before - rows.len()) as u64;

            let lines: Vec<_> = rows.iter().map(|(line, _)| *line).collect();
            let fates = self.read(caller, move |cx| fates(cx, terms, &rows)).await?;
            for (line, fate) in lines.into_iter().zip(fates) {
                match fate {
                    Fate::Added => counts.added += 1,
                    Fate::Changed(fields) => {
                        counts.changed += 1;
                        add_note(
                            &mut counts,
                            line,
                            format!("the row changes its item: {}", fields.join(", ")),
                        );
                    }
                    Fate::MovedSince => {
                        counts.unchanged += 1;
                        add_note(
                            &mut counts,
                            line,
                            "the item has been moved from this person, and stays where it is"
                                .to_owned(),
                        );
                    }
                    Fate::Unchanged => counts.unchanged += 1,
                    Fate::Refused(refusal) => {
                        counts.skipped += 1;
                        note_problems(&mut counts.errors, line, refusal);
                    }
                }
            }
        }
        Ok(counts)
    }
}

fn add_note(counts: &mut Imported, line: u64, message: String) {
    if counts.notes.len() < MAX_NOTES {
        counts.notes.push(Problem::new("", message).on_line(line));
    }
}

fn fates(cx: &mut Context, terms: ImportTerms, rows: &[ItemRow]) -> Result<Vec<Fate>> {
    let matcher = Matcher {
        entity: cx.entity,
        sender: cx.key,
        terms,
    };
    let matches = matcher.match_rows(cx, rows, Lock::None)?;

    let numbered = rows.iter().enumerate();
    let subjects =
        numbered.filter_map(|(position, (_, row))| Some((position, row.subject.as_ref()?)));
    let taken = matching::taken_subjects(&mut cx.tx, cx.org, cx.entity, subjects)?;

    let fates = matches
        .into_iter()
        .enumerate()
        .map(|(position, found)| match found {
            RowMatch::New if taken.contains(&position) => Fate::Unchanged,
            RowMatch::New => Fate::Added,
            RowMatch::Known => Fate::Unchanged,
            RowMatch::MovedSince => Fate::MovedSince,
            RowMatch::Changed(correction) => Fate::Changed(correction.changed_fields()),
            RowMatch::Refused(refusal) => Fate::Refused(refusal),
        });
    Ok(fates.collect())
}
