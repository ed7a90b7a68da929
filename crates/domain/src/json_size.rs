//! Measuring JSON before it is parsed. Parsed, two bytes of it can take several hundred, so a limit on its length alone
//! doesn't bound memory.

use std::ops::AddAssign;

use crate::{
    Refusal,
    limits::{JSON_LIST_ENTRIES, JSON_OBJECTS, JSON_VALUES},
};

/// The fields that hold the host's own JSON, which is kept as text.
const DATA_FIELDS: [&[u8]; 3] = [b"data", b"payload", b"result"];

/// How many things a JSON text would be parsed into. For text that is malformed, it covers all up to the fault.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct JsonSize {
    /// The fields of objects and the entries of lists.
    values: usize,
    /// Counted only where they become maps.
    objects: usize,
    /// Counted only where they may become records.
    list_entries: usize,
}

impl JsonSize {
    /// Measures text that becomes a [`serde_json::Value`], as settings do.
    pub fn of_tree(json: &[u8]) -> Self {
        Self {
            list_entries: 0,
            ..measure(json, &[])
        }
    }

    /// Measures text that becomes a call's own types. What is inside `data`, `payload` and `result` doesn't count.
    pub fn of_call(json: &[u8]) -> Self {
        Self {
            objects: 0,
            ..measure(json, &DATA_FIELDS)
        }
    }

    pub fn check(self) -> Result<(), Refusal> {
        let message = if self.list_entries > JSON_LIST_ENTRIES {
            "the input's lists have more than the limit of 100,000 entries together; a bulk call takes 10,000"
        } else if self.objects > JSON_OBJECTS {
            "the input has more than the limit of 50,000 records and tables; send it in parts"
        } else if self.values > JSON_VALUES {
            "the input has more than the limit of 500,000 values; send it in parts"
        } else {
            return Ok(());
        };
        Err(Refusal::too_large("", message))
    }

    /// How much it uses of the limit that it comes nearest to, in whole percent.
    pub fn percent_of_limit(self) -> usize {
        let of_values = 100 * self.values / JSON_VALUES;
        let of_objects = 100 * self.objects / JSON_OBJECTS;
        let of_entries = 100 * self.list_entries / JSON_LIST_ENTRIES;
        of_values.max(of_objects).max(of_entries)
    }
}

impl AddAssign for JsonSize {
    fn add_assign(&mut self, other: Self) {
        self.values += other.values;
        self.objects += other.objects;
        self.list_entries += other.list_entries;
    }
}

/// This scans bytes, because `serde_json` visits no deeper than 128 levels, while it skips and copies any depth.
fn measure(json: &[u8], skipped_fields: &[&[u8]]) -> JsonSize {
    let mut size = JsonSize::default();
    let mut open_brackets = Vec::new();
    let mut last_string: &[u8] = &[];
    let mut previous = b' ';
    // While a field's value is being skipped, how many brackets were open before it.
    let mut skipping_from = None;

    let mut rest = json;
    while let [byte, after @ ..] = rest {
        rest = after;
        if byte.is_ascii_whitespace() {
            continue;
        }
        let starts_entry =
            open_brackets.last() == Some(&b'[') && matches!(previous, b'[' | b',') && *byte != b']';
        if skipping_from.is_none() {
            size.list_entries += usize::from(starts_entry);
            size.values += usize::from(starts_entry || *byte == b':');
            size.objects += usize::from(*byte == b'{');
        }
        match byte {
            b'"' => (last_string, rest) = split_string(rest),
            b'[' | b'{' => {
                if previous == b':'
                    && skipping_from.is_none()
                    && skipped_fields.contains(&last_string)
                {
                    skipping_from = Some(open_brackets.len());
                }
                open_brackets.push(*byte);
            }
            b']' | b'}' => {
                open_brackets.pop();
                skipping_from = skipping_from.filter(|depth| *depth < open_brackets.len());
            }
            _ => {}
        }
        previous = *byte;
    }
    size
}

/// Splits what follows an opening quote into the string, and what follows its closing quote.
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
