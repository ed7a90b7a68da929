//! Adds imported holidays to a calendar, for the pages and the command line alike.

use std::collections::BTreeSet;

use dueline_table::Holiday;
use serde_json::Value;

/// Adds days to a calendar's record, and returns how many of them are new to it.
pub(crate) fn add(calendar: &mut Value, days: &[Holiday]) -> usize {
    let mut dates = BTreeSet::new();
    if let Some(known) = calendar["holidays"].as_array() {
        dates.extend(known.iter().filter_map(Value::as_str).map(str::to_owned));
    }
    let count_before = dates.len();

    dates.extend(days.iter().map(|day| day.date.to_string()));
    let added = dates.len() - count_before;

    calendar["holidays"] = dates.into_iter().collect();
    added
}
