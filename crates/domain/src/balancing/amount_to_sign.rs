//! The amounts of signatures, as the lists have them.
//!
//! A lane for each signing limit would make lanes as many as signers, and new ones with each exchange
//! rate. So a signature is listed in a *band* between two round amounts, and within a band each
//! item's [`AmountToSign`] is compared with the person's limit.

use std::{collections::BTreeSet, fmt, str::FromStr};

use dueline_calendar::ParseError;

use crate::{
    Amount, Key,
    office::{Office, User},
};

/// The amounts at which one band ends and the next begins.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct BandEdges(BTreeSet<Amount>);

impl BandEdges {
    /// Takes the round amounts just below and just above each limit. An office with few limits so has
    /// few bands, and a limit that is round itself divides no band.
    pub fn around(limits: &BTreeSet<Amount>) -> Self {
        let round = Amount::round_amounts();
        let mut edges = BTreeSet::new();
        for limit in limits {
            edges.extend(round.range(..=limit).next_back());
            edges.extend(round.range(limit..).next());
        }
        Self(edges)
    }

    /// Returns the amount above which the band of `amount` begins, unless that is the lowest band.
    pub fn below(&self, amount: Amount) -> Option<Amount> {
        self.0.range(..amount).next_back().copied()
    }
}

/// An amount that a signature is for, or that a person may sign, in the organisation's currency.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AmountToSign(pub Amount);

impl AmountToSign {
    /// Returns the most that a user may sign of an action, or `None` if they have no limit.
    pub fn limit_of(user: &User, action: Option<&Key>, office: &Office) -> Option<Self> {
        let limit = user.limit_for(action, &office.organisation)?;
        Some(Self(office.organisation.base_limit(limit)))
    }

    /// Returns whether a limit covers an item's amount. Either may be missing.
    pub fn is_within(amount: Option<Self>, limit: Option<Self>) -> bool {
        limit.is_none() || amount <= limit
    }
}

/// Writes the stored form, which sorts as the amounts do. It starts with the number of digits before
/// the point, as in `06:250000.5`.
impl fmt::Display for AmountToSign {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let amount = self.0.normalized().to_string();
        let whole_digits = amount.find('.').unwrap_or(amount.len());
        write!(f, "{whole_digits:02}:{amount}")
    }
}

impl FromStr for AmountToSign {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let (_digits, amount) = text.split_once(':').unwrap_or_default();
        Ok(Self(amount.parse()?))
    }
}

#[test]
fn stored_amounts_sort_as_numbers_do() {
    let amounts = [
        "0",
        "0.05",
        "0.5",
        "9",
        "9.99",
        "10",
        "10.001",
        "250000.00",
        "1000000",
    ];
    let stored = amounts.map(|text| AmountToSign(text.parse().unwrap()).to_string());

    assert!(
        stored.is_sorted_by(|lower, higher| lower < higher),
        "{stored:?}"
    );
    assert_eq!(
        stored[7].parse(),
        Ok(AmountToSign("250000".parse().unwrap()))
    );
}
