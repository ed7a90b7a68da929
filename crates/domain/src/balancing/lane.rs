//! A lane groups the items that the same people are eligible for.
//!
//! Items are indexed by lane, so a person's search reads only the lanes that they may take from,
//! and the balancer works out eligibility once for each lane, not once for each item.
//!
//! [`Lane::of`] settles exactly who may do an item. The lists use [`Lane::listing`], which is coarser
//! for signatures, so that lanes stay few.

use std::{fmt, str::FromStr};

use dueline_calendar::ParseError;

use super::AmountToSign;
use crate::{
    Amount, Currency, Key,
    office::{Level, Office, Role},
    release::{Signer, Slot},
    worklist::Item,
};

/// All that decides who may do an item, except for who made or has signed that particular item.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Lane {
    pub entity: Key,
    pub action: Option<Key>,
    /// The team that the items are restricted to, if any.
    pub team: Option<Key>,
    pub need: SignatureNeed,
}

/// Whether a lane's items are signatures, and if so, what a person needs in order to give them.
/// This comes on top of the lane's entity, action and team.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum SignatureNeed {
    /// The item is ordinary work, and no signature.
    Nothing,
    /// The item is a signature that takes no signing authority.
    Colleague,
    /// The item is a step in a change of Dueline's own settings, which takes an admin.
    Admin,
    /// Nobody can sign before there is an exchange rate for this currency.
    Rate(Currency),
    /// The signer needs at least this level and this limit, in the organisation's currency. If
    /// `limit` is `None`, the amount is above all limits, and it takes someone who has no limit.
    Authority { level: Level, limit: Option<Amount> },
    /// The signer needs at least this level, and a limit above this amount. Whether the limit is
    /// enough depends on each item's [`AmountToSign`].
    Band { level: Level, above: Amount },
}

impl SignatureNeed {
    /// Returns the need of a signature at a level, for an amount that any limit covers.
    pub fn of_level(level: Level) -> Self {
        Self::Authority {
            level,
            limit: Some(Amount::ZERO),
        }
    }

    fn of(item: &Item, office: &Office) -> Self {
        if item.for_admins {
            return Self::Admin;
        }
        let Some(slot) = &item.slot else {
            return Self::Nothing;
        };

        match (slot.signer, item.highest_amount(office)) {
            (Signer::Colleague, _) => Self::Colleague,
            (Signer::Undecided, highest) => {
                Self::Rate(highest.map_or(office.organisation.currency, |money| money.currency))
            }
            (Signer::Level(level), None) => Self::of_level(level),
            (Signer::Level(level), Some(highest)) => {
                match office.base_amount(highest.amount, highest.currency) {
                    Some(base_amount) => Self::Authority {
                        level,
                        limit: office.limit_covering(base_amount),
                    },
                    None => Self::Rate(highest.currency),
                }
            }
        }
    }

    /// Reads the last part of a stored lane. `lane` is the whole of it, for the message.
    fn parse(text: &str, lane: &str) -> Result<Self, ParseError> {
        let (word, value) = match text.split_once(':') {
            Some((word, value)) => (word, Some(value)),
            None => (text, None),
        };

        match (word, value) {
            ("", None) => Ok(Self::Nothing),
            ("colleague", None) => Ok(Self::Colleague),
            ("admin", None) => Ok(Self::Admin),
            ("rate", Some(currency)) => Ok(Self::Rate(currency.parse()?)),
            (level, limit) => {
                let level = level
                    .parse()
                    .map_err(|_| ParseError(format!("{lane:?} is not a lane")))?;
                if let Some(above) = limit.and_then(|limit| limit.strip_prefix('>')) {
                    return Ok(Self::Band {
                        level,
                        above: above.parse()?,
                    });
                }
                let limit = limit.map(str::parse).transpose()?;
                Ok(Self::Authority { level, limit })
            }
        }
    }
}

impl Lane {
    pub fn of(item: &Item, office: &Office) -> Self {
        Self {
            entity: item.entity.clone(),
            action: item.details.action.clone(),
            team: item.details.team.clone(),
            need: SignatureNeed::of(item, office),
        }
    }

    /// Returns the lane in which an item is listed. For a signature, that admits everyone whose limit
    /// reaches into the band of its amount.
    pub fn listing(item: &Item, office: &Office) -> Self {
        let mut lane = Self::of(item, office);
        if let SignatureNeed::Authority { level, .. } = lane.need
            && let Some(AmountToSign(amount)) = item.amount_to_sign(office)
        {
            lane.need = match office.band_edges().below(amount) {
                Some(above) => SignatureNeed::Band { level, above },
                None => SignatureNeed::of_level(level),
            };
        }
        lane
    }

    /// Returns the lane by which work is planned for the weeks ahead. It has a signature's level,
    /// and leaves out the limit, because the amounts of future work aren't known.
    pub fn for_staffing(self, slot: Option<&Slot>) -> Self {
        let need = match (self.need, slot.map(|slot| slot.signer)) {
            (SignatureNeed::Admin, _) => SignatureNeed::Admin,
            (_, None) => SignatureNeed::Nothing,
            (_, Some(Signer::Colleague | Signer::Undecided)) => SignatureNeed::Colleague,
            (_, Some(Signer::Level(level))) => SignatureNeed::of_level(level),
        };
        Self { need, ..self }
    }

    /// Returns the role that a person must have to do this lane's items.
    pub fn role(&self) -> Role {
        if self.need == SignatureNeed::Admin {
            Role::Admin
        } else {
            Role::Clerk
        }
    }

    /// Returns the lane of all who could give some signature of the same release: it asks for the
    /// same limit, but for the lowest level and for no team.
    pub(crate) fn for_any_signature(&self) -> Self {
        let need = match self.need {
            SignatureNeed::Authority { limit, .. } => SignatureNeed::Authority {
                level: Level::E,
                limit,
            },
            SignatureNeed::Band { above, .. } => SignatureNeed::Band {
                level: Level::E,
                above,
            },
            other => other,
        };
        Self {
            team: None,
            need,
            ..self.clone()
        }
    }
}

/// Writes the stored form, `entity/action/team/need`, in which an entity's lanes sort together.
/// Absent parts are empty, as in `hamburg/enquiry//` or `hamburg/credit-open//B:>250000`.
impl fmt::Display for Lane {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let action = self.action.as_deref().unwrap_or("");
        let team = self.team.as_deref().unwrap_or("");
        write!(f, "{}/{action}/{team}/", self.entity)?;

        match self.need {
            SignatureNeed::Nothing => Ok(()),
            SignatureNeed::Colleague => f.write_str("colleague"),
            SignatureNeed::Admin => f.write_str("admin"),
            SignatureNeed::Rate(currency) => write!(f, "rate:{currency}"),
            SignatureNeed::Authority { level, limit: None } => write!(f, "{level}"),
            SignatureNeed::Authority {
                level,
                limit: Some(limit),
            } => write!(f, "{level}:{limit}"),
            SignatureNeed::Band { level, above } => write!(f, "{level}:>{above}"),
        }
    }
}

impl FromStr for Lane {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let mut parts = text.split('/');
        let entity = parts.next().unwrap_or_default().parse()?;
        let action = parse_optional_key(parts.next())?;
        let team = parse_optional_key(parts.next())?;
        let need = SignatureNeed::parse(parts.next().unwrap_or_default(), text)?;
        Ok(Self {
            entity,
            action,
            team,
            need,
        })
    }
}

fn parse_optional_key(part: Option<&str>) -> Result<Option<Key>, ParseError> {
    match part {
        None | Some("") => Ok(None),
        Some(key) => Ok(Some(key.parse()?)),
    }
}
