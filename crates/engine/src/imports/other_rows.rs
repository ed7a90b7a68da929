//! Recognises the rows that stand for no record, or for no open work.

use dueline_domain::{Currency, Key, office::Office, worklist::kinds};
use dueline_table::{Row, plain_name, read_duration};

use super::{
    Importable,
    cells::{amount_readings, is_empty_mark},
    columns::{self, Usage},
    currency, headers,
    upload::Upload,
};

/// The labels of a row that sums up others, as plain names.
const TOTAL_LABELS: [&str; 9] = [
    "total",
    "totals",
    "subtotal",
    "grandtotal",
    "sum",
    "summe",
    "gesamt",
    "gesamtsumme",
    "totaal",
];

const LONGEST_LABEL_BYTES: usize = 40;

/// What trackers and help desks call work that is over, as plain names.
const FINISHED_STATES: [&str; 10] = [
    "done",
    "closed",
    "resolved",
    "solved",
    "complete",
    "completed",
    "finished",
    "cancelled",
    "canceled",
    "rejected",
];

/// Why a row is left out although nothing is wrong with it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
pub(super) enum Omission {
    #[strum(to_string = "it repeats the header")]
    Header,
    #[strum(to_string = "it is a total")]
    Total,
    #[strum(to_string = "its work is finished")]
    Finished,
    #[strum(to_string = "it is a step of a release")]
    OfRelease,
    #[strum(to_string = "it belongs to another entity")]
    OfOtherEntity,
}

pub(super) struct RowFilter<'a> {
    header: Row,
    is_of_items: bool,
    skips_finished: bool,
    /// The columns that have these meanings, if the file has them.
    amount: Option<usize>,
    reference: Option<usize>,
    state: Option<usize>,
    kept_columns: Vec<usize>,
    export: Option<ExportColumns>,
    office: &'a Office,
    entity: &'a Key,
}

#[derive(Clone, Copy)]
struct ExportColumns {
    kind: Option<usize>,
    entity: Option<usize>,
}

impl<'a> RowFilter<'a> {
    pub fn new(upload: Upload<'a>, header: &Row, usages: &[Usage]) -> Self {
        let is_of_items = upload.what == Importable::Items;
        let export = (is_of_items && headers::is_of_export(header)).then(|| ExportColumns {
            kind: columns::position_of(usages, "kind"),
            entity: headers::position_of(header, &["entity"]),
        });
        let state = headers::position_of(header, &["status", "state", "ticketstatus"]);

        Self {
            header: header.clone(),
            is_of_items,
            skips_finished: upload.options.skip_finished || export.is_some(),
            amount: columns::position_of(usages, "amount"),
            reference: columns::position_of(usages, "reference"),
            state: state.filter(|_| is_of_items),
            kept_columns: (0..usages.len())
                .filter(|column| usages[*column] == Usage::Kept)
                .collect(),
            export,
            office: upload.office,
            entity: upload.entity,
        }
    }

    pub fn is_of_export(&self) -> bool {
        self.export.is_some()
    }

    pub fn omission(&self, row: &Row) -> Option<Omission> {
        if self.repeats_header(row) {
            return Some(Omission::Header);
        }
        if self.is_of_items && self.is_total(row) {
            return Some(Omission::Total);
        }
        if self.skips_finished && self.is_finished(row) {
            return Some(Omission::Finished);
        }

        let export = self.export?;
        let entity = cell_at(row, export.entity);
        if kinds::OF_RELEASES
            .iter()
            .any(|kind| kind.as_str() == cell_at(row, export.kind))
        {
            Some(Omission::OfRelease)
        } else if entity != self.entity.as_str() && self.office.entities.contains_key(entity) {
            Some(Omission::OfOtherEntity)
        } else {
            None
        }
    }

    /// Goes by the first word of the status, as in "Closed Complete".
    pub fn is_finished(&self, row: &Row) -> bool {
        let first_word = words_of(cell_at(row, self.state)).next();
        first_word.is_some_and(|word| FINISHED_STATES.contains(&word.as_str()))
    }

    fn repeats_header(&self, row: &Row) -> bool {
        let mut names = self.header.cells.iter().enumerate();
        names.all(|(column, name)| name.eq_ignore_ascii_case(cell_at(row, Some(column))))
    }

    /// A total has no reference, and only figures beside one label such as "Total". Without a label,
    /// it has only an amount. Beside a plain label, the columns that are only kept may hold anything.
    fn is_total(&self, row: &Row) -> bool {
        let mut has_plain_label = false;
        let mut has_group_label = false;
        let mut has_other_figures = false;
        let mut has_remarks = false;

        for (column, cell) in row.cells.iter().enumerate() {
            if cell.is_empty() || is_empty_mark(cell) {
                continue;
            }
            if is_total_label(cell) {
                has_plain_label = true;
            } else if is_label_of_group_total(cell) {
                has_group_label = true;
            } else if Some(column) != self.reference && is_figure(cell) {
                has_other_figures |= Some(column) != self.amount;
            } else if self.kept_columns.contains(&column) {
                has_remarks = true;
            } else {
                return false;
            }
        }

        let has_amount = !cell_at(row, self.amount).is_empty();
        if has_plain_label {
            true
        } else if has_remarks {
            false
        } else if has_group_label {
            has_amount || has_other_figures
        } else {
            has_amount && !has_other_figures
        }
    }
}

fn cell_at(row: &Row, column: Option<usize>) -> &str {
    column
        .and_then(|column| row.cells.get(column))
        .map_or("", String::as_str)
}

fn words_of(cell: &str) -> impl Iterator<Item = String> {
    let words = cell.split(|letter: char| !letter.is_alphanumeric());
    words.filter(|word| !word.is_empty()).map(str::to_lowercase)
}

/// Returns whether a cell is like "Total" or "Total (2 items)".
fn is_total_label(cell: &str) -> bool {
    let (name, _remark) = cell.split_once(['(', ':']).unwrap_or((cell, ""));
    cell.len() <= LONGEST_LABEL_BYTES && TOTAL_LABELS.contains(&plain_name(name).as_str())
}

/// Returns whether a cell is like "Claims total".
fn is_label_of_group_total(cell: &str) -> bool {
    if cell.len() > LONGEST_LABEL_BYTES {
        return false;
    }
    let words: Vec<_> = words_of(cell).collect();
    words.len() == 2
        && words
            .iter()
            .any(|word| word == "total" || word == "subtotal")
}

fn is_figure(cell: &str) -> bool {
    amount_readings(cell) != [None, None]
        || read_duration(cell).is_some()
        || currency::read(cell, Currency::EUR).is_some()
}
