use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use utoipa::ToSchema;

use crate::{
    Refusal,
    limits::{DATA_BYTES, DATA_DEPTH},
};

/// The host's own JSON. It is kept as it was written, so that no number is rounded and no key is moved.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[schema(value_type = Value)]
pub struct Data(Box<RawValue>);

impl Data {
    pub fn of(value: &(impl Serialize + ?Sized)) -> Self {
        Self(serde_json::value::to_raw_value(value).expect("a value is JSON"))
    }

    pub fn as_str(&self) -> &str {
        self.0.get()
    }

    /// What a program printed or a host answered: JSON as it is, and anything else as a string.
    pub fn of_answer(text: &str) -> Option<Self> {
        let json = serde_json::from_str::<Self>(text)
            .ok()
            .filter(|data| data.check().is_ok());
        json.or_else(|| {
            Some(text.trim())
                .filter(|text| !text.is_empty())
                .map(Self::of)
        })
    }

    pub fn check(&self) -> Result<(), Refusal> {
        self.check_as("data")
    }

    pub fn check_as(&self, field: &str) -> Result<(), Refusal> {
        if self.as_str().len() > DATA_BYTES {
            return Err(Refusal::too_large(
                field,
                "is larger than the limit of 1 MiB",
            ));
        }
        if depth(self.as_str()) > DATA_DEPTH {
            return Err(Refusal::invalid(
                field,
                format!("is nested deeper than the limit of {DATA_DEPTH}"),
            ));
        }
        Ok(())
    }
}

impl PartialEq for Data {
    fn eq(&self, other: &Self) -> bool {
        self.as_str() == other.as_str()
    }
}

/// The nesting of JSON that is known to be well formed.
fn depth(json: &str) -> usize {
    let (mut level, mut deepest, mut quoted) = (0, 0, false);
    let mut bytes = json.bytes();
    while let Some(byte) = bytes.next() {
        match (byte, quoted) {
            (b'"', _) => quoted = !quoted,
            (b'\\', true) => drop(bytes.next()),
            (b'[' | b'{', false) => level += 1,
            (b']' | b'}', false) => level -= 1,
            _ => {}
        }
        deepest = deepest.max(level);
    }
    deepest
}

#[cfg(test)]
mod tests {
    #[test]
    fn brackets_in_strings_are_not_nesting() {
        assert_eq!(super::depth(r#"{"a": ["]]\"[[[[", {}], "b": "\\"}"#), 3);
    }
}
