//! Measures JSON before it is parsed, so that input which would take too much memory is refused.
//!
//! Two bytes of JSON, such as `{}`, can take several hundred once they are parsed. So a limit on
//! the length of the text doesn't bound memory by itself.

use std::ops::AddAssign;

use crate::{
    Refusal,
    limits::{JSON_LIST_ENTRIES, JSON_OBJECTS, JSON_VALUES},
};

/// The fields that hold the host application's own JSON, which is kept as text and never parsed.
const DATA_FIELDS: [&[u8]; 3] = [b"data", b"payload", b"result"];

/// The number of values that a JSON text would be parsed into. If the text is malformed, the counts
/// cover at least all that comes before the fault.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct JsonSize {
    /// The number of fields in objects, plus the number of entries in lists.
    values: usize,
    /// The number of objects. It is counted only for text whose objects become maps.
    objects: usize,
    /// The number of entries in lists. It is counted only for text whose entries may become
    /// records, such as items.
    list_entries: usize,
}

impl JsonSize {
    /// Measures text that will be parsed into a [`serde_json::Value`], as settings are.
    pub fn of_tree(json: &[u8]) -> Self {
        Self {
            list_entries: 0,
            ..measure(json, &[])
        }
    }

    /// Measures text that will be parsed into the request type of an API call. What is inside the
    /// fields `data`, `payload` and `result` doesn't count.
    pub fn of_call(json: &[u8]) -> Self {
        Self {
            objects: 0,
            ..measure(json, &DATA_FIELDS)
        }
    }

    /// Refuses a size that exceeds one of the limits.
    pub fn check(self) -> Result<(), Refusal> {
        let message = if self.list_entries > JSON_LIST_ENTRIES {
            "the input's lists have more than the limit of 100,000 entries together; \
             a bulk call takes 10,000"
        } else if self.objects > JSON_OBJECTS {
            "the input has more than the limit of 50,000 records and tables; send it in parts"
        } else if self.values > JSON_VALUES {
            "the input has more than the limit of 500,000 values; send it in parts"
        } else {
            return Ok(());
        };
        Err(Refusal::too_large("", message))
    }

    /// Returns how much the text uses of the limit that it comes nearest to, in whole percent.
    pub fn percent_of_limit(self) -> usize {
        let of_values = 100 * self.values / JSON_VALUES;
        let of_objects = 100 * self.objects / JSON_OBJECTS;
        let of_entries = 100 * self.list_entries / JSON_LIST_ENTRIES;
        of_values.max(of_objects).max(of_entries)
    }

    /// Counts the token that begins with `byte`. Each field of an object is counted at its colon.
    fn count(&mut self, byte: u8, starts_list_entry: bool) {
        if starts_list_entry {
            self.list_entries += 1;
        }
        if starts_list_entry || byte == b':' {
            self.values += 1;
        }
        if byte == b'{' {
            self.objects += 1;
        }
    }
}

impl AddAssign for JsonSize {
    fn add_assign(&mut self, other: Self) {
        self.values += other.values;
        self.objects += other.objects;
        self.list_entries += other.list_entries;
    }
}

/// Counts all that is in `json`, except what is inside the fields named in `skipped_fields`.
///
/// It scans the bytes itself, because `serde_json` visits no deeper than 128 levels, although it
/// skips and copies values of any depth.
fn measure(json: &[u8], skipped_fields: &[&[u8]]) -> JsonSize {
    let mut size = JsonSize::default();
    let mut open_brackets = Vec::new();
    // After a colon, this is the name of the field.
    let mut last_string: &[u8] = &[];
    // The last byte that was neither whitespace nor inside a string.
    let mut previous = b' ';
    // While a field's value is being skipped, this is how many brackets were open before it.
    let mut skipped_at_depth = None;

    let mut rest = json;
    while let Some((&byte, after)) = rest.split_first() {
        rest = after;
        if byte.is_ascii_whitespace() {
            continue;
        }

        let is_skipping = skipped_at_depth.is_some();
        if !is_skipping {
            let is_in_list = open_brackets.last() == Some(&b'[');
            let starts_list_entry = is_in_list && matches!(previous, b'[' | b',') && byte != b']';
            size.count(byte, starts_list_entry);
        }

        match byte {
            b'"' => (last_string, rest) = split_string(rest),
            b'[' | b'{' => {
                if !is_skipping && previous == b':' && skipped_fields.contains(&last_string) {
                    skipped_at_depth = Some(open_brackets.len());
                }
                open_brackets.push(byte);
            }
            b']' | b'}' => {
                open_brackets.pop();
                if skipped_at_depth.is_some_and(|depth| open_brackets.len() <= depth) {
                    skipped_at_depth = None;
                }
            }
            _ => {}
        }
        previous = byte;
    }
    size
}

/// Takes the text after an opening quote. Returns the content of the string, and the text after its
/// closing quote.
fn split_string(text: &[u8]) -> (&[u8], &[u8]) {
    let mut position = 0;
    while position < text.len() {
        match text[position] {
            b'"' => return (&text[..position], &text[position + 1..]),
            b'\\' => position += 2,
            _ => position += 1,
        }
    }
    (text, &[])
}

#[cfg(test)]
mod tests {
    use super::JsonSize;

    #[test]
    fn strings_and_the_hosts_own_json_count_as_one_value() {
        let json =
            br#"{"items": [{"title": "[\",:{", "data": {"a": [1, 2]}}, "data", [3]], "none": [ ]}"#;
        assert_eq!(
            JsonSize::of_call(json),
            JsonSize {
                values: 8,
                objects: 0,
                list_entries: 4
            }
        );
        assert_eq!(
            JsonSize::of_tree(json),
            JsonSize {
                values: 11,
                objects: 3,
                list_entries: 0
            }
        );
    }
}
