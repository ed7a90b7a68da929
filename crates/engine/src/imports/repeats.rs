//! Recognises a file that was imported before, by its hash.
//!
//! An entity accepts each hash once. A file may still come again, for the rows that were skipped or
//! to be matched by reference. That import gets a hash which is made from the one before, so the
//! imports of one file form a chain, and two at once can't both join it.

use std::{
    collections::HashSet,
    fs::File,
    io::{self, BufRead, BufReader, Seek},
};

use dueline_domain::Problem;
use dueline_store::imports::{self, Import, Stage};
use dueline_table::{Source, Table};
use sha2::{Digest, Sha256};

use super::{ImportOptions, ImportView, read_file};
use crate::{Context, Error, Result, runtime::caller::Hash};

/// The imports of one file into the active entity.
pub(super) struct EarlierImports {
    latest: Option<Import>,
    /// The hash for the file's next import.
    pub next_hash: Hash,
}

pub(super) fn find(cx: &mut Context, hash: &Hash) -> Result<EarlierImports> {
    let mut latest = None;
    let mut next_hash = *hash;
    while let Some(import) = imports::accepted_with_hash(&mut cx.tx, cx.org, cx.entity, &next_hash)?
    {
        let digest = Sha256::new_with_prefix(next_hash).chain_update(import.id.0.to_be_bytes());
        next_hash = digest.finalize().into();
        latest = Some(import);
    }
    Ok(EarlierImports { latest, next_hash })
}

impl EarlierImports {
    /// Returns the lines that are still to be imported, or `None` if all of the file is to be read.
    pub fn lines_to_read(
        &self,
        cx: &mut Context,
        options: &ImportOptions,
    ) -> Result<Option<HashSet<u64>>> {
        let Some(latest) = self.latest.as_ref().filter(|_| options.match_on.is_none()) else {
            return Ok(None);
        };
        if latest.stage != Stage::Live || latest.progress.skipped == 0 {
            return Ok(Some(HashSet::new()));
        }

        let mut lines = HashSet::from_iter(imports::skips(&mut cx.tx, latest.id)?);
        // An import from an earlier format has only its list of problems.
        if lines.is_empty() {
            let problems = latest.progress.problems.iter();
            let of_bad_rows = problems.filter(|problem| problem.field != "subject");
            lines.extend(of_bad_rows.filter_map(|problem| problem.line));
        }
        Ok(Some(lines))
    }

    /// Returns the latest import as the response to an upload that adds nothing to it.
    pub fn into_repeat(self) -> Option<ImportView> {
        let view = ImportView::of(self.latest?)?;
        Some(ImportView {
            repeated: true,
            ..view
        })
    }
}

/// Returns the file, and the hash by which a repeat of it is recognised.
pub(super) async fn hash_upload(file: File, options: &ImportOptions) -> Result<(File, Hash)> {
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
