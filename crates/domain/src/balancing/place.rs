//! Whose list an item is on. Tallies are kept for each place, and the balancer moves items from
//! one place to another.

use std::{fmt, str::FromStr};

use dueline_calendar::ParseError;

use crate::Key;

/// Whom an open or held item is assigned to.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Place {
    /// The item is unassigned until the balancer finds someone for it. This is only a part of the
    /// unassigned work: the rest is in [`Self::Pool`].
    Waiting,
    /// The item is unassigned, and of a kind that the balancer leaves alone.
    Pool,
    Team(Key),
    User(Key),
}

impl Place {
    /// Returns the key of the team or the user, or `None` for an unassigned item.
    pub fn key(&self) -> Option<&Key> {
        match self {
            Self::Team(key) | Self::User(key) => Some(key),
            Self::Waiting | Self::Pool => None,
        }
    }

    pub fn user(&self) -> Option<&Key> {
        match self {
            Self::User(key) => Some(key),
            Self::Waiting | Self::Pool | Self::Team(_) => None,
        }
    }

    pub fn team(&self) -> Option<&Key> {
        match self {
            Self::Team(key) => Some(key),
            Self::Waiting | Self::Pool | Self::User(_) => None,
        }
    }
}

/// Writes the form in which a place is stored in the database.
impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Waiting => f.write_str("waiting"),
            Self::Pool => f.write_str("pool"),
            Self::Team(key) => write!(f, "team/{key}"),
            Self::User(key) => write!(f, "user/{key}"),
        }
    }
}

impl FromStr for Place {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        match text.split_once('/').unwrap_or((text, "")) {
            ("waiting", "") => Ok(Self::Waiting),
            ("pool", "") => Ok(Self::Pool),
            ("team", key) => key.parse().map(Self::Team),
            ("user", key) => key.parse().map(Self::User),
            _ => Err(ParseError(format!("{text:?} is not a place"))),
        }
    }
}
