use std::{borrow::Borrow, collections::BTreeSet, fmt, ops::Deref, str::FromStr};

use dueline_calendar::ParseError;
use serde::{Deserialize, Serialize};
use serde_with::{DeserializeFromStr, SerializeDisplay};
use smol_str::SmolStr;
use utoipa::ToSchema;

/// The name that an office gives to a setting: a user, an action, a team. It is safe in a path and in a header.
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
    /// A key that is written in the source.
    pub const fn fixed(key: &'static str) -> Self {
        Self(SmolStr::new_static(key))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for Key {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let well_formed = text.len() <= 64
            && text.starts_with(|first: char| first.is_ascii_alphanumeric())
            && text
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || b"-_.@+".contains(&byte));
        if !well_formed {
            let text: String = text.chars().take(70).collect();
            return Err(ParseError(format!(
                "{text:?} is not a key; use up to 64 ASCII letters, digits and -_.@+, starting with a letter or a digit"
            )));
        }
        Ok(Self(text.into()))
    }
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

/// A list of keys, in which `"*"` stands for all.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(try_from = "Vec<String>", into = "Vec<String>")]
#[schema(value_type = Vec<String>)]
pub struct Selection(Members);

#[derive(Debug, Clone, Default, PartialEq, Eq)]
struct Members {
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

    pub fn is_empty(&self) -> bool {
        !self.0.all && self.0.named.is_empty()
    }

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
        let named = entries
            .iter()
            .filter(|entry| *entry != "*")
            .map(|entry| entry.parse())
            .collect::<Result<_, _>>()?;
        Ok(Self(Members {
            all: entries.iter().any(|entry| entry == "*"),
            named,
        }))
    }
}

impl From<Selection> for Vec<String> {
    fn from(selection: Selection) -> Self {
        selection
            .0
            .all
            .then(|| "*".to_owned())
            .into_iter()
            .chain(selection.named().map(Key::to_string))
            .collect()
    }
}
