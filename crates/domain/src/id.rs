use std::{fmt, str::FromStr};

use dueline_calendar::ParseError;
use serde_with::{DeserializeFromStr, SerializeDisplay};

/// The identifier that Dueline gave to an item, a release or another record. API clients see it as
/// a string, and must not rely on its form.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, SerializeDisplay, DeserializeFromStr,
)]
pub struct Id(pub i64);

dueline_calendar::string_schema!(Id, "An identifier that Dueline gave out.", "1042");

impl Id {
    /// Comes before every identifier, so a list that is read after it starts at its beginning.
    pub const BEFORE_FIRST: Self = Self(0);

    /// Comes after every identifier, so a list that is read backwards from it starts at its end.
    pub const AFTER_LAST: Self = Self(i64::MAX);

    /// The identifier of a record that the database has yet to number.
    pub const UNSAVED: Self = Self(0);
}

impl FromStr for Id {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        text.parse()
            .map(Self)
            .map_err(|_| ParseError(format!("{text:?} is not an identifier")))
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
