//! Imports items, users, absences, customers and rates from text tables and workbooks.
//!
//! A file is checked whole before anything changes. `reader` turns each of its rows into a JSON
//! record, and from there an import takes one of two ways:
//!
//! - A file of items can be large. `item_rows` checks its rows, `stage` stores them in a staging
//!   table, and `go_live` turns them into items in the background.
//! - Any other file is small, and `records` imports it in one transaction.

mod absences;
mod cells;
mod convention;
mod fields;
mod go_live;
mod item_rows;
mod outcome;
mod reader;
mod records;
mod settings;
mod stage;
mod upload;
mod view;

use std::fs::File;

use dueline_domain::Refusal;
use dueline_table::{DateOrder, DecimalSign};
pub use fields::Importable;
pub use outcome::Imported;
pub use reader::Column;
use records::Mode;
use serde::{Deserialize, Serialize};
use tokio::sync::Semaphore;
use utoipa::IntoParams;
pub use view::{ImportState, ImportView, import};

use crate::{Caller, Engine, Result, runtime::engine::blocking};

/// A chunk of staged rows ends early once it holds this many bytes.
const CHUNK_BYTES: usize = 4 << 20;

/// Each file that the process is reading holds a permit. Together with the limits on one file, this
/// bounds the memory that imports take.
static READERS: Semaphore = Semaphore::const_new(2);

/// How a file is to be read.
#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ImportOptions {
    /// Leaves out the rows that are refused. Otherwise one bad row refuses the whole file.
    pub skip_bad_rows: bool,
    /// Maps a column to a field, as in `Betrag=amount`. Without a field, the column is left out.
    pub column: Vec<String>,
    /// How to read dates like 03/04/2027, if the file itself doesn't show it.
    pub dates: Option<DateOrder>,
    /// How to read numbers like 1,234, if the file itself doesn't show it.
    pub decimal: Option<DecimalSign>,
    /// The file's encoding. It is needed only if that is neither Unicode nor Windows-1252.
    pub encoding: Option<String>,
    /// The sheet of a workbook to read. The default is the first.
    pub sheet: Option<String>,
}

impl Engine {
    /// Returns what importing a file would do, and changes nothing. Problems with its columns or
    /// rows are returned in [`Imported::errors`].
    pub async fn preview_import(
        &self,
        caller: &Caller,
        what: Importable,
        file: File,
        options: ImportOptions,
    ) -> Result<Imported> {
        if what == Importable::Items {
            return self.preview_items(caller, file, options).await;
        }
        self.import_records(caller, what, file, options, Mode::Preview)
            .await
    }

    /// Imports a file of anything but items. For those, use [`Self::import_items`].
    pub async fn import(
        &self,
        caller: &Caller,
        what: Importable,
        file: File,
        options: ImportOptions,
    ) -> Result<Imported> {
        if what == Importable::Items {
            let cause = "items are staged, and have an import of their own";
            return Err(Refusal::invalid("what", cause).into());
        }
        self.import_records(caller, what, file, options, Mode::Store)
            .await
    }
}

/// Runs `work` on a thread of its own, once one of the [`READERS`] is free.
async fn read_file<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    let permit = READERS
        .acquire()
        .await
        .expect("the semaphore is never closed");
    blocking(move || {
        // The thread keeps the permit, because it goes on even if the caller hangs up.
        let _permit = permit;
        work()
    })
    .await
}
