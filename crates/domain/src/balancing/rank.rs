use std::{fmt, num::NonZeroU16, str::FromStr};

use dueline_calendar::ParseError;
use jiff::Timestamp;

use super::Sort;
use crate::{Id, worklist::Item};

/// An item's sort values, packed so that comparing the bytes compares the items: priority, pinned position, deadline
/// and amount in the order of the rule's sort, arrival, and last the id. One index column then orders any list, and a
/// rank is its own cursor. The smaller rank comes first.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Rank(pub [u8; Self::LEN]);

/// Instants and ids take six bytes, which hold the milliseconds of some 4,000 years either side of 1970.
const SHORT: usize = 6;

impl Rank {
    const LEN: usize = 30;
    /// Before every item.
    pub const FIRST: Self = Self([0; Self::LEN]);
    /// After every item.
    pub const LAST: Self = Self([u8::MAX; Self::LEN]);

    pub(super) fn new(item: &Item, priority: Option<NonZeroU16>, sort: Sort, due: Option<Timestamp>) -> Self {
        let ordinal = |number: Option<NonZeroU16>| number.map_or(u16::MAX, |number| number.get() - 1).to_be_bytes();
        let due = due.map_or([u8::MAX; SHORT], instant);
        let amount = item.terms.base_amount.map_or(0, |amount| amount.sort_value().saturating_add(1));
        let amount = (!amount).to_be_bytes();
        let (first, second): (&[u8], &[u8]) = if sort == Sort::Due { (&due, &amount) } else { (&amount, &due) };
        let position = ordinal(item.pin.map(|pin| pin.position));
        let parts =
            [&ordinal(priority), &position, first, second, &instant(item.details.received_at), &short(item.id.0)];
        let mut rank = Self::FIRST;
        rank.0.iter_mut().zip(parts.into_iter().flatten()).for_each(|(slot, byte)| *slot = *byte);
        rank
    }

    pub fn item(&self) -> Id {
        Id(self.0[Self::LEN - SHORT..].iter().fold(0, |id, byte| id << 8 | i64::from(*byte)))
    }
}

fn instant(at: Timestamp) -> [u8; SHORT] {
    short(at.as_millisecond() + (1 << (8 * SHORT - 1)))
}

fn short(number: i64) -> [u8; SHORT] {
    let [_, _, low @ ..] = number.to_be_bytes();
    low
}

impl fmt::Display for Rank {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}

impl FromStr for Rank {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let mut rank = Self::default();
        hex::decode_to_slice(text, &mut rank.0).map_err(|_| ParseError("is not a cursor of this list".into()))?;
        Ok(rank)
    }
}
