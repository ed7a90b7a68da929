//! Who may sign how much.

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
    /// Without one, they sign only the actions that give a level of their own.
    pub level: Option<Level>,
    /// The largest amount that they may sign. Without one, any.
    pub limit: Option<Amount>,
    /// The currency of the limit. The organisation's, unless given.
    pub currency: Option<Currency>,
    /// Another level or limit for some actions.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub actions: BTreeMap<Key, AuthorityOverride>,
}

/// A person's right to sign one action. What it leaves out, it takes from their general right.
#[skip_serializing_none]
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct AuthorityOverride {
    pub level: Option<Level>,
    pub limit: Option<Amount>,
    pub currency: Option<Currency>,
}

impl Level {
    /// Whether it is at least as high as `needed`.
    pub fn reaches(self, needed: Self) -> bool {
        self <= needed
    }
}

impl Authority {
    fn for_action(&self, action: Option<&Key>) -> AuthorityOverride {
        let own = action
            .and_then(|action| self.actions.get(action))
            .copied()
            .unwrap_or_default();
        AuthorityOverride {
            level: own.level.or(self.level),
            limit: own.limit.or(self.limit),
            currency: own.currency.or(self.currency),
        }
    }
}

impl User {
    pub fn level_for(&self, action: Option<&Key>) -> Option<Level> {
        self.release.as_ref()?.for_action(action).level
    }

    /// Their limit as it was given, if they have one.
    pub fn limit_for(
        &self,
        action: Option<&Key>,
        organisation: &Organisation,
    ) -> Option<(Amount, Currency)> {
        let AuthorityOverride {
            limit, currency, ..
        } = self.release.as_ref()?.for_action(action);
        Some((limit?, currency.unwrap_or(organisation.currency)))
    }
}

impl Organisation {
    /// An amount in the organisation's currency, if there is a rate.
    pub fn base_amount(&self, amount: Amount, currency: Currency) -> Option<Amount> {
        if currency == self.currency {
            Some(amount)
        } else {
            self.rates.get(&currency).map(|rate| amount.at(*rate))
        }
    }

    /// Limits are compared in the organisation's currency, because that takes no division and so is exact.
    pub(crate) fn base_limit(&self, (limit, currency): (Amount, Currency)) -> Amount {
        self.base_amount(limit, currency)
            .unwrap_or(Amount::ZERO)
            .normalized()
    }
}

/// Every limit that anyone has, in the organisation's currency.
pub(super) fn limits(
    Settings {
        organisation,
        users,
        ..
    }: &Settings,
) -> BTreeSet<Amount> {
    let limits = users.values().flat_map(|user| {
        let actions = user
            .release
            .iter()
            .flat_map(|authority| authority.actions.keys());
        actions
            .map(Some)
            .chain([None])
            .filter_map(|action| user.limit_for(action, organisation))
    });
    limits.map(|limit| organisation.base_limit(limit)).collect()
}
