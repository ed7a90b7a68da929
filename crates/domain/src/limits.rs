//! The limits on the size and number of things that a caller may send or ask for. Each constant is
//! the largest value that is allowed.

const MIB: usize = 1 << 20;

/// The size of one piece of free JSON, such as an item's data or a request's payload.
pub const DATA_BYTES: usize = MIB;
/// How deeply such JSON may be nested.
pub const DATA_DEPTH: usize = 64;
/// How much of a step's output is kept. Of a longer output, it is the end.
pub const OUTPUT_BYTES: usize = MIB;

/// The number of entries in one bulk call.
pub const BULK_ENTRIES: usize = 10_000;
/// The size of a bulk call's body.
pub const BULK_BYTES: usize = 32 * MIB;
/// The fields and list entries of one body or office file. See [`crate::JsonSize`].
pub const JSON_VALUES: usize = 500_000;
/// The records of an office, and the tables in them.
pub const JSON_OBJECTS: usize = 50_000;
/// The entries of all lists of one call, nested ones included.
pub const JSON_LIST_ENTRIES: usize = 100_000;

/// The number of rows on one page of a list.
pub const PAGE_ROWS: usize = 1_000;
/// The number of items that a forecast takes into account.
pub const FORECAST_ITEMS: usize = 30_000;
/// The size of an uploaded file: 2 GiB.
pub const FILE_BYTES: u64 = 2 << 30;

/// The length of references, identifiers in the host application, outcomes and names.
pub const LABEL_CHARS: usize = 200;
pub const TITLE_CHARS: usize = 500;
/// The length of descriptions, notes and reasons.
pub const TEXT_CHARS: usize = 10_000;

/// The number of notes on one item.
pub const NOTES: usize = 500;
/// How often one piece of work may wait.
pub const WAITS: usize = 100;
/// How many days one wait may last.
pub const WAIT_DAYS: i64 = 366;

/// The number of fields of one action, and the number of its outcomes.
pub const ACTION_ENTRIES: usize = 50;
/// The number of field values on one item, which has those of its case's earlier steps too.
pub const FIELD_VALUES: usize = 200;
/// The length of a field's text.
pub const FIELD_CHARS: usize = 2_000;

/// The size of a document, and so of a mail, which is kept as one.
pub const DOCUMENT_BYTES: u64 = 50 << 20;
/// [`DOCUMENT_BYTES`], as messages state it.
pub const DOCUMENT_SIZE: &str = "50 MiB";
/// The number of documents that people may add to one case.
pub const DOCUMENTS: usize = 1_000;
/// The most cases that one erasure covers.
pub const ERASED_CASES: usize = 1_000;
/// The number of files that are taken out of one mail.
pub const MAIL_FILES: usize = 100;

/// The size of all payloads of one check-out from a queue. A single request may be larger.
pub const CHECKOUT_BYTES: usize = 8 * MIB;
/// How long a check-out may wait for a request to arrive.
pub const CHECKOUT_WAIT_SECONDS: i64 = 60;
/// How many triggers and tasks may follow from one another.
pub const CHAIN_DEPTH: i64 = 8;
/// How many follow-on batches may follow from one another.
pub const BATCH_DEPTH: i64 = 16;
/// The number of batches in one event group.
pub const GROUP_BATCHES: i64 = 10_000;
/// How long a worker or a host may have the next attempt at a request wait.
pub const RETRY_AFTER_DAYS: i64 = 7;
