//! Remembers how a file was read, for the next file with the same headers.

use dueline_store::imports;
use dueline_table::plain_name;
use sha2::{Digest, Sha256};

use super::{Column, ImportOptions, Importable};
use crate::{Context, Result, runtime::caller::Hash};

/// Remembers options that map every column which has a name, as those of the page do.
pub fn remember_mapping(cx: &mut Context, what: Importable, options: &ImportOptions) -> Result<()> {
    cx.require(what.roles())?;
    let pairs = options
        .column
        .iter()
        .filter_map(|pair| pair.rsplit_once('='));
    let headers = hash_of(what, pairs.map(|(header, _field)| header));

    // The other options are about one file.
    let lasting = ImportOptions {
        column: options.column.clone(),
        value: options.value.clone(),
        dates: options.dates,
        decimal: options.decimal,
        skip_finished: options.skip_finished,
        ..ImportOptions::default()
    };
    imports::save_mapping(&mut cx.tx, cx.org, cx.entity, &headers, &lasting)
}

/// Returns how the active entity last read a file with these columns.
pub fn remembered_mapping(
    cx: &mut Context,
    what: Importable,
    columns: &[Column],
) -> Result<Option<ImportOptions>> {
    cx.require(what.roles())?;
    let names = columns.iter().map(|column| column.name.as_str());
    let headers = hash_of(what, names.filter(|name| !name.is_empty()));
    imports::mapping(&mut cx.tx, cx.org, cx.entity, &headers)
}

/// Neither the order of the headers matters, nor their case and spacing.
fn hash_of<'a>(what: Importable, headers: impl Iterator<Item = &'a str>) -> Hash {
    let mut names: Vec<_> = headers.map(plain_name).collect();
    names.sort_unstable();
    Sha256::digest(format!("{what}:{}", names.join(","))).into()
}
