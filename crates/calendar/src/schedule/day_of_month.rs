//! The `day` of a schedule, which is written as a number or as a word.

use std::fmt;

use serde::{
    Deserialize, Deserializer, Serialize,
    de::{Error, Unexpected, Visitor},
};
use utoipa::ToSchema;

/// From 1 to 31, or `"last"`. A day that a month lacks is its last.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, ToSchema)]
#[serde(untagged)]
pub enum DayOfMonth {
    Number(i8),
    Word(String),
}

// The derived code would first copy whatever value it is given into memory, however large that is.
impl<'de> Deserialize<'de> for DayOfMonth {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(NumberOrWord)
    }
}

struct NumberOrWord;

impl Visitor<'_> for NumberOrWord {
    type Value = DayOfMonth;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a number from 1 to 31, or \"last\"")
    }

    fn visit_i64<E: Error>(self, number: i64) -> Result<DayOfMonth, E> {
        number
            .try_into()
            .map(DayOfMonth::Number)
            .map_err(|_| E::invalid_value(Unexpected::Signed(number), &self))
    }

    fn visit_u64<E: Error>(self, number: u64) -> Result<DayOfMonth, E> {
        number
            .try_into()
            .map(DayOfMonth::Number)
            .map_err(|_| E::invalid_value(Unexpected::Unsigned(number), &self))
    }

    fn visit_str<E: Error>(self, word: &str) -> Result<DayOfMonth, E> {
        Ok(DayOfMonth::Word(word.to_owned()))
    }
}
