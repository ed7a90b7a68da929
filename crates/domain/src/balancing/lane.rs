use std::{fmt, str::FromStr};

use dueline_calendar::ParseError;

use crate::{Key, worklist::Item};

/// What decides who may do an item. Items are indexed by lane, so a person's search passes over nothing that they may
/// not take, and eligibility is worked out once per lane, not once per item.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Lane {
    pub entity: Key,
    pub action: Option<Key>,
    pub team: Option<Key>,
}

impl Lane {
    pub fn of(item: &Item) -> Self {
        Self { entity: item.entity.clone(), action: item.details.action.clone(), team: item.details.team.clone() }
    }
}

/// The stored form, `entity/action/team`, in which an entity's lanes sort together.
impl fmt::Display for Lane {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (action, team) = (self.action.as_deref().unwrap_or(""), self.team.as_deref().unwrap_or(""));
        write!(f, "{}/{action}/{team}", self.entity)
    }
}

impl FromStr for Lane {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let mut parts = text.split('/');
        let entity = parts.next().unwrap_or_default().parse()?;
        let mut optional = || parts.next().filter(|part| !part.is_empty()).map(str::parse).transpose();
        Ok(Self { entity, action: optional()?, team: optional()? })
    }
}
