//! Pairs each start in a log with its completion, for logs that record the two separately.

use std::collections::VecDeque;

use dueline_table::DateOrder;
use jiff::Timestamp;

use super::{Omission, Row, times::Readings};

/// A completion looks for its own person among this many of the latest open starts. The limit
/// keeps pairing linear in a log with very many starts that are never completed.
const MAX_STARTS_SEARCHED: usize = 64;

/// A record whose names have been interned and whose times have been parsed. It is a start, a
/// completion, or both at once.
pub(super) struct ParsedRecord {
    pub line: u64,
    pub case: u32,
    pub activity: u32,
    pub person: Option<u32>,
    pub class: Option<u32>,
    pub start: Option<Readings>,
    pub end: Option<Readings>,
}

impl ParsedRecord {
    fn start_time(&self, order: DateOrder) -> Option<Timestamp> {
        self.start?.in_order(order)
    }

    fn end_time(&self, order: DateOrder) -> Option<Timestamp> {
        self.end?.in_order(order)
    }

    /// Returns the start, or the end of a record that is only a completion.
    fn first_time(&self, order: DateOrder) -> Option<Timestamp> {
        self.start.or(self.end)?.in_order(order)
    }
}

/// A piece of work with both of its times.
pub(super) struct PairedRow {
    pub row: Row,
    /// The line of the completion, if that is a record of its own. `row.line` is the start's.
    pub completion_line: Option<u64>,
}

/// Returns the rows that the records make, and adds those without a partner to `left_out`.
///
/// A completion goes with an open start of the same case and activity: the latest one by the same
/// person, or else the latest one by anybody.
pub(super) fn pair(
    mut records: Vec<ParsedRecord>,
    order: DateOrder,
    left_out: &mut Vec<(u64, Omission)>,
) -> Vec<PairedRow> {
    records.sort_by_key(|record| (record.case, record.activity, record.first_time(order)));

    let mut rows = Vec::with_capacity(records.len());
    for group in records.chunk_by(|a, b| a.case == b.case && a.activity == b.activity) {
        // The latest start is at the front.
        let mut open_starts = VecDeque::new();
        for record in group {
            if record.end_time(order).is_none() {
                open_starts.push_front(record);
                continue;
            }
            match complete(record, &mut open_starts, order) {
                Some(row) => rows.push(row),
                None => left_out.push((record.line, Omission::UnpairedCompletion)),
            }
        }

        for start in open_starts {
            left_out.push((start.line, Omission::UnpairedStart));
        }
    }
    rows
}

/// Returns the row that `completion` ends, or `None` if there is no start for it. Unless the
/// record has a start of its own, one is taken out of `open_starts`.
fn complete(
    completion: &ParsedRecord,
    open_starts: &mut VecDeque<&ParsedRecord>,
    order: DateOrder,
) -> Option<PairedRow> {
    let has_own_start = completion.start.is_some();
    let start = if has_own_start {
        completion
    } else {
        let by_same_person = open_starts
            .iter()
            .take(MAX_STARTS_SEARCHED)
            .position(|start| start.person == completion.person);
        open_starts.remove(by_same_person.unwrap_or(0))?
    };

    let row = Row {
        line: start.line,
        case: start.case,
        activity: start.activity,
        person: start.person.or(completion.person),
        class: start.class.or(completion.class),
        start: start.start_time(order)?,
        end: completion.end_time(order)?,
    };
    Some(PairedRow {
        row,
        completion_line: (!has_own_start).then_some(completion.line),
    })
}
