//! Free-form JSON that Dueline stores for others and doesn't interpret. Most of it comes from the
//! *host*, which is the application whose work Dueline manages.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use utoipa::ToSchema;

use crate::{
    Refusal,
    limits::{DATA_BYTES, DATA_DEPTH},
};

/// The host's own JSON. It is kept as it was written, so that no number is rounded and no key is
/// moved.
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

    /// Converts a program's output or a host's response. JSON that is within the limits is kept as
    /// it is, and any other text becomes a JSON string. Returns `None` for blank text.
    pub fn of_answer(text: &str) -> Option<Self> {
        if let Ok(data) = serde_json::from_str::<Self>(text)
            && data.check().is_ok()
        {
            return Some(data);
        }

        let text = text.trim();
        if text.is_empty() {
            None
        } else {
            Some(Self::of(text))
        }
    }

    /// Returns this object with the members of a newer one laid over it, or `None` unless both are
    /// objects. If that changes no member, it stays as it was written.
    pub fn merged_with(&self, newer: &Self) -> Option<Self> {
        let mut members: IndexMap<String, Self> = serde_json::from_str(self.as_str()).ok()?;
        let newer: IndexMap<String, Self> = serde_json::from_str(newer.as_str()).ok()?;
        if newer
            .iter()
            .all(|(name, value)| members.get(name) == Some(value))
        {
            return Some(self.clone());
        }

        members.extend(newer);
        Some(Self::of(&members))
    }

    /// Refuses data that is too large or nested too deeply.
    pub fn check(&self) -> Result<(), Refusal> {
        self.check_as("data")
    }

    /// Does what [`Self::check`] does, for data that came in a field of another name.
    pub fn check_as(&self, field: &str) -> Result<(), Refusal> {
        if self.as_str().len() > DATA_BYTES {
            return Err(Refusal::too_large(
                field,
                "is larger than the limit of 1 MiB",
            ));
        }
        if depth(self.as_str()) > DATA_DEPTH {
            let message = format!("is nested deeper than the limit of {DATA_DEPTH}");
            return Err(Refusal::invalid(field, message));
        }
        Ok(())
    }
}

impl PartialEq for Data {
    fn eq(&self, other: &Self) -> bool {
        self.as_str() == other.as_str()
    }
}

/// Returns how deeply the arrays and objects of well-formed JSON are nested, without parsing it.
fn depth(json: &str) -> usize {
    let mut level = 0;
    let mut deepest = 0;
    let mut in_string = false;

    let mut bytes = json.bytes();
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' => in_string = !in_string,
            b'\\' if in_string => {
                // Skip the escaped character, which may be a quote.
                bytes.next();
            }
            b'[' | b'{' if !in_string => level += 1,
            b']' | b'}' if !in_string => level -= 1,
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
