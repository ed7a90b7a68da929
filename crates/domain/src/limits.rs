//! The bounds on what a caller may send.

const MIB: usize = 1 << 20;

pub const DATA_BYTES: usize = MIB;
pub const DATA_DEPTH: usize = 64;
/// What is kept of a step's output: its end.
pub const OUTPUT_BYTES: usize = MIB;
pub const BULK_ENTRIES: usize = 10_000;
pub const BULK_BYTES: usize = 32 * MIB;
/// The fields and list entries of one body or office file. See [`crate::JsonSize`].
pub const JSON_VALUES: usize = 500_000;
/// The records of an office, and the tables in them.
pub const JSON_OBJECTS: usize = 50_000;
/// The entries of all lists of one call, nested ones included.
pub const JSON_LIST_ENTRIES: usize = 100_000;
pub const PAGE_ROWS: usize = 1_000;
pub const FORECAST_ITEMS: usize = 30_000;
pub const FILE_BYTES: u64 = 2 << 30;

/// References, identifiers in the host, outcomes and names.
pub const LABEL_CHARS: usize = 200;
pub const TITLE_CHARS: usize = 500;
/// Descriptions, notes and reasons.
pub const TEXT_CHARS: usize = 10_000;

/// What one check-out hands over, unless that is one request.
pub const CHECKOUT_BYTES: usize = 8 * MIB;
pub const CHECKOUT_WAIT_SECONDS: i64 = 60;
/// How many triggers and tasks may follow from one another.
pub const CHAIN_DEPTH: i64 = 8;
/// How many follow-on batches may follow from one another.
pub const BATCH_DEPTH: i64 = 16;
pub const GROUP_BATCHES: i64 = 10_000;
