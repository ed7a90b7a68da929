//! Keys, which are the names of records in the settings, and selections of them.

use std::{borrow::Borrow, collections::BTreeSet, fmt, ops::Deref, str::FromStr};

use dueline_calendar::ParseError;
use serde::{Deserialize, Serialize};
use serde_with::{DeserializeFromStr, SerializeDisplay};
use smol_str::SmolStr;
use utoipa::ToSchema;

const MAX_KEY_LENGTH: usize = 64;

/// How much of a text that is not a key is quoted in the error.
const MAX_QUOTED_CHARS: usize = 70;

/// The name that an organisation gives to a record of its settings, such as a user, an action or a
/// team. Its characters are safe in a URL path and in an HTTP header.
#[derive(
    Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, SerializeDisplay, DeserializeFromStr,
)]
pub struct Key(SmolStr);

dueline_calendar::string_schema!(
    Key,
    "Up to 64 ASCII letters, digits and `-_.@+`, starting with a letter or a digit.",
    "credit-open"
);

impl Key {
    /// Returns a key that is written in the source code. Its form is not checked.
    pub const fn fixed(key: &'static str) -> Self {
        Self(SmolStr::new_static(key))
    }

    /// Returns any text as a key. It is for the group of a customer in a report, because an item
    /// may name a customer who has no record, in any words.
    pub fn verbatim(text: &str) -> Self {
        Self(text.into())
    }

    /// Makes a key from a name, such as `zoe-muller` from "Zoë Müller". It leaves room for a number
    /// after it. Returns `None` if the name has no Latin letter and no digit.
    pub fn from_name(name: &str) -> Option<Self> {
        let mut key = crate::worklist::spelling::ascii_words(name).join("-");
        key.truncate(MAX_KEY_LENGTH - 8);
        key.trim_end_matches('-').parse().ok()
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for Key {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        if is_well_formed(text) {
            return Ok(Self(text.into()));
        }

        let quoted: String = text.chars().take(MAX_QUOTED_CHARS).collect();
        Err(ParseError(format!(
            "{quoted:?} is not a key; use up to 64 ASCII letters, digits and -_.@+, \
             starting with a letter or a digit"
        )))
    }
}

fn is_well_formed(key: &str) -> bool {
    key.len() <= MAX_KEY_LENGTH
        && key.starts_with(|first: char| first.is_ascii_alphanumeric())
        && key
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"-_.@+".contains(&byte))
}

impl Deref for Key {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Borrow<str> for Key {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A list of keys, in which `"*"` stands for all keys.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(try_from = "Vec<String>", into = "Vec<String>")]
#[schema(value_type = Vec<String>)]
pub struct Selection(Members);

/// The content of a [`Selection`].
#[derive(Debug, Clone, Default, PartialEq, Eq)]
struct Members {
    /// Whether the list holds `"*"`.
    all: bool,
    named: BTreeSet<Key>,
}

impl Selection {
    pub fn all() -> Self {
        Self(Members {
            all: true,
            named: BTreeSet::new(),
        })
    }

    pub fn includes(&self, key: &str) -> bool {
        self.0.all || self.0.named.contains(key)
    }

    pub fn includes_all(&self) -> bool {
        self.0.all
    }

    pub fn is_empty(&self) -> bool {
        !self.0.all && self.0.named.is_empty()
    }

    /// Returns the keys that are listed by name, whether or not `"*"` is listed too.
    pub fn named(&self) -> impl Iterator<Item = &Key> {
        self.0.named.iter()
    }

    pub fn insert(&mut self, key: Key) {
        self.0.named.insert(key);
    }
}

impl FromIterator<Key> for Selection {
    fn from_iter<I: IntoIterator<Item = Key>>(keys: I) -> Self {
        Self(Members {
            all: false,
            named: keys.into_iter().collect(),
        })
    }
}

impl TryFrom<Vec<String>> for Selection {
    type Error = ParseError;

    fn try_from(entries: Vec<String>) -> Result<Self, ParseError> {
        let mut members = Members::default();
        for entry in entries {
            if entry == "*" {
                members.all = true;
            } else {
                members.named.insert(entry.parse()?);
            }
        }
        Ok(Self(members))
    }
}

impl From<Selection> for Vec<String> {
    fn from(selection: Selection) -> Self {
        let mut entries = Vec::new();
        if selection.0.all {
            entries.push("*".to_owned());
        }
        entries.extend(selection.named().map(Key::to_string));
        entries
    }
}
