//! Imports items, users, absences, customers and rates from text tables and workbooks.
//!
//! A file is checked whole before anything changes. `columns` decides what its columns are, `reader`
//! turns each of its rows into a JSON record, and from there an import takes one of two ways:
//!
//! - A file of items can be large. `item_rows` checks its rows, `stage` stores them in a staging
//!   table, and `go_live` turns them into items in the background. `matching` finds the rows whose
//!   items are there already, for that and for `preview`.
//! - Any other file is small, and `records` imports it in one transaction.

mod absences;
mod cells;
mod columns;
mod convention;
mod currency;
mod fields;
mod first_reading;
mod go_live;
mod headers;
mod item_rows;
mod mappings;
mod matching;
mod names;
mod other_rows;
mod outcome;
mod preview;
mod reader;
mod records;
mod repeats;
mod settings;
mod stage;
mod tracker;
mod undo;
mod upload;
mod view;

use std::fs::File;

pub use columns::KEEP;
use dueline_domain::Refusal;
use dueline_table::{DateOrder, DecimalSign};
pub use fields::Importable;
pub use mappings::{remember_mapping, remembered_mapping};
pub use outcome::Imported;
pub use reader::Column;
use records::Mode;
use serde::{Deserialize, Serialize};
use tokio::sync::Semaphore;
pub use tracker::{
    AdoptedTracker, Clerk, FoundName, TrackerChoices, TrackerPreview, is_new_office,
};
pub use undo::undo;
use utoipa::{IntoParams, ToSchema};
pub use view::{ImportState, ImportView, import, latest};

use crate::{Caller, Engine, Error, Result, runtime::engine::blocking};

/// A chunk of staged rows ends early once it holds this many bytes.
const CHUNK_BYTES: usize = 4 << 20;

/// How many checked chunks may wait to be taken, before the reading of the file pauses.
const WAITING_CHUNKS: usize = 2;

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
    /// With `keep` in its place, it is kept in the items' `data`.
    pub column: Vec<String>,
    /// Says which record a name stands for, as in `action:Query=enquiry`. Without a key, it stands
    /// for none.
    pub value: Vec<String>,
    /// Lets a row of items update the unfinished item that has its reference.
    pub match_on: Option<MatchOn>,
    /// Leaves out the rows of items whose status is Done, Closed or the like.
    pub skip_finished: bool,
    /// How to read dates like 03/04/2027, if the file itself doesn't show it.
    pub dates: Option<DateOrder>,
    /// How to read numbers like 1,234, if the file itself doesn't show it.
    pub decimal: Option<DecimalSign>,
    /// The file's encoding. It is needed only if that is neither Unicode nor Windows-1252.
    pub encoding: Option<String>,
    /// The sheet of a workbook to read. The default is the first.
    pub sheet: Option<String>,
}

/// The field by which a row is recognised as an item that is there already.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    ToSchema,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum MatchOn {
    Reference,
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

/// Returns a second handle of an uploaded file. Each reading starts by rewinding it.
fn copy_of(file: &File) -> Result<File> {
    file.try_clone()
        .map_err(|error| Error::Failed(error.to_string()))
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
