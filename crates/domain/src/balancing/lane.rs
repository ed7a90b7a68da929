use std::{fmt, str::FromStr};

use dueline_calendar::ParseError;

use crate::{
    Amount, Currency, Key,
    office::{Level, Office, Role},
    release::Signer,
    worklist::Item,
};

/// What decides who may do an item, but for who has already had a hand in it. Items are indexed by lane, so a person's
/// search passes over nothing that they may not take, and eligibility is worked out once per lane, not once per item.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Lane {
    pub entity: Key,
    pub action: Option<Key>,
    pub team: Option<Key>,
    pub need: Need,
}

/// What a release asks of a person.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Need {
    /// Ordinary work.
    Nothing,
    /// A signature that takes no authority.
    Colleague,
    Admin,
    /// Nobody can sign before there is a rate.
    Rate(Currency),
    /// At least this level and this limit, in the organisation's currency. Empty, it takes someone with no limit.
    Authority {
        level: Level,
        limit: Option<Amount>,
    },
}

impl Need {
    fn of(item: &Item, office: &Office) -> Self {
        if item.for_admins {
            return Self::Admin;
        }
        let Some(slot) = &item.slot else { return Self::Nothing };

        match (slot.signer, item.highest_amount(office)) {
            (Signer::Colleague, _) => Self::Colleague,
            (Signer::Undecided, highest) => {
                Self::Rate(highest.map_or(office.organisation.currency, |money| money.currency))
            }
            (Signer::Level(level), None) => Self::Authority { level, limit: Some(Amount::ZERO) },
            (Signer::Level(level), Some(highest)) => match office.base_amount(highest.amount, highest.currency) {
                Some(base_amount) => Self::Authority { level, limit: office.limit_covering(base_amount) },
                None => Self::Rate(highest.currency),
            },
        }
    }
}

impl Lane {
    pub fn of(item: &Item, office: &Office) -> Self {
        Self {
            entity: item.entity.clone(),
            action: item.details.action.clone(),
            team: item.details.team.clone(),
            need: Need::of(item, office),
        }
    }

    pub fn role(&self) -> Role {
        if self.need == Need::Admin { Role::Admin } else { Role::Clerk }
    }

    /// The lane of all who could give some signature of the same release.
    pub(crate) fn for_any_signature(&self) -> Self {
        let need = match self.need {
            Need::Authority { limit, .. } => Need::Authority { level: Level::E, limit },
            other => other,
        };
        Self { team: None, need, ..self.clone() }
    }
}

/// The stored form, `entity/action/team/need`, in which an entity's lanes sort together.
impl fmt::Display for Lane {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (action, team) = (self.action.as_deref().unwrap_or(""), self.team.as_deref().unwrap_or(""));
        write!(f, "{}/{action}/{team}/", self.entity)?;
        match self.need {
            Need::Nothing => Ok(()),
            Need::Colleague => f.write_str("colleague"),
            Need::Admin => f.write_str("admin"),
            Need::Rate(currency) => write!(f, "rate:{currency}"),
            Need::Authority { level, limit: None } => write!(f, "{level}"),
            Need::Authority { level, limit: Some(limit) } => write!(f, "{level}:{limit}"),
        }
    }
}

impl FromStr for Lane {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let mut parts = text.split('/');
        let entity = parts.next().unwrap_or_default().parse()?;
        let mut optional = || parts.next().filter(|part| !part.is_empty()).map(str::parse).transpose();
        let (action, team) = (optional()?, optional()?);
        let need = parts.next().unwrap_or_default();
        let need = match need.split_once(':').map_or((need, None), |(word, value)| (word, Some(value))) {
            ("", None) => Need::Nothing,
            ("colleague", None) => Need::Colleague,
            ("admin", None) => Need::Admin,
            ("rate", Some(currency)) => Need::Rate(currency.parse()?),
            (level, limit) => Need::Authority {
                level: level.parse().map_err(|_| ParseError(format!("{text:?} is not a lane")))?,
                limit: limit.map(str::parse).transpose()?,
            },
        };
        Ok(Self { entity, action, team, need })
    }
}
