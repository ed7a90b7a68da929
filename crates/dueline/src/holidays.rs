use std::collections::BTreeSet;

use dueline_table::Holiday;
use serde_json::Value;

/// Adds days to a calendar's record, and answers how many it didn't have.
pub(crate) fn add(calendar: &mut Value, days: &[Holiday]) -> usize {
    let known = calendar["holidays"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_str);
    let mut all: BTreeSet<_> = known.map(str::to_owned).collect();
    let added = days
        .iter()
        .filter(|day| all.insert(day.date.to_string()))
        .count();
    calendar["holidays"] = all.into_iter().collect();
    added
}
