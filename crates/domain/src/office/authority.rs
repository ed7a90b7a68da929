//! A user's signing authority: at which level, and up to which amount, they may sign a release.
//!
//! A user has one general level and limit, and may have others for single actions.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use super::{Organisation, Settings, User};
use crate::{Amount, Currency, Key};

/// A signing level. `A` is the highest, and sorts first.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    ToSchema,
    strum::Display,
    strum::EnumString,
)]
pub enum Level {
    A,
    B,
    C,
    D,
    E,
}

/// A person's right to sign.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Authority {
    /// Their signing level. Without one, they sign only the actions for which `actions` gives one.
    pub level: Option<Level>,
    /// The largest amount that they may sign. Without a limit, they may sign any amount.
    pub limit: Option<Amount>,
    /// The currency of the limit. The default is the organisation's.
    pub currency: Option<Currency>,
    /// Another level or limit for some actions.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub actions: BTreeMap<Key, AuthorityOverride>,
}

/// A person's right to sign one action. A field that is left out is taken from their general right.
#[skip_serializing_none]
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct AuthorityOverride {
    pub level: Option<Level>,
    pub limit: Option<Amount>,
    pub currency: Option<Currency>,
}

impl Level {
    /// Returns whether this level is at least as high as `needed`.
    pub fn reaches(self, needed: Self) -> bool {
        self <= needed
    }
}

impl Authority {
    /// Returns what applies to an action: its override, with the general right filling the gaps.
    fn for_action(&self, action: Option<&Key>) -> AuthorityOverride {
        let special = action
            .and_then(|key| self.actions.get(key))
            .copied()
            .unwrap_or_default();
        AuthorityOverride {
            level: special.level.or(self.level),
            limit: special.limit.or(self.limit),
            currency: special.currency.or(self.currency),
        }
    }
}

impl User {
    /// Returns the level at which the user signs an action, or `None` if they may not sign it.
    pub fn level_for(&self, action: Option<&Key>) -> Option<Level> {
        let authority = self.release.as_ref()?;
        authority.for_action(action).level
    }

    /// Returns the user's signing limit for an action, in the currency in which it was given.
    /// Returns `None` if no limit is set, so ask [`Self::level_for`] whether they may sign at all.
    pub fn limit_for(
        &self,
        action: Option<&Key>,
        organisation: &Organisation,
    ) -> Option<(Amount, Currency)> {
        let authority = self.release.as_ref()?.for_action(action);
        let limit = authority.limit?;
        let currency = authority.currency.unwrap_or(organisation.currency);
        Some((limit, currency))
    }
}

impl Organisation {
    /// Converts an amount to the organisation's currency. Returns `None` if there is no rate.
    pub fn base_amount(&self, amount: Amount, currency: Currency) -> Option<Amount> {
        if currency == self.currency {
            return Some(amount);
        }
        let rate = self.rates.get(&currency)?;
        Some(amount.at(*rate))
    }

    /// Converts a signing limit to the organisation's currency. Without a rate, it counts as zero.
    ///
    /// Limits and amounts are compared in that currency, because converting to it takes no division
    /// and so is exact.
    pub(crate) fn base_limit(&self, (limit, currency): (Amount, Currency)) -> Amount {
        self.base_amount(limit, currency)
            .unwrap_or(Amount::ZERO)
            .normalized()
    }
}

/// Returns every signing limit that anyone has, in the organisation's currency.
pub(super) fn all_limits(settings: &Settings) -> BTreeSet<Amount> {
    let organisation = &settings.organisation;
    let mut limits = BTreeSet::new();

    for user in settings.users.values() {
        let Some(authority) = &user.release else {
            continue;
        };
        // `None` stands for all the actions that have no override.
        for action in authority.actions.keys().map(Some).chain([None]) {
            if let Some(limit) = user.limit_for(action, organisation) {
                limits.insert(organisation.base_limit(limit));
            }
        }
    }
    limits
}
