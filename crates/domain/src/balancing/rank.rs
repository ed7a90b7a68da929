//! An item's position in the order of work, encoded as bytes that a database index can sort.

use std::{fmt, num::NonZeroU16, str::FromStr};

use dueline_calendar::ParseError;
use jiff::Timestamp;

use super::Sort;
use crate::{Id, worklist::Item};

/// An item's sort values, packed so that comparing the bytes compares the items. The smaller rank
/// comes first. One index column then orders any list, and a rank also serves as a page's cursor.
///
/// | Bytes | Value |
/// | --- | --- |
/// | 2 | priority |
/// | 2 | pinned position |
/// | 6 + 8 | deadline and amount, or the reverse, as the rule's [`Sort`] says |
/// | 6 | arrival |
/// | 6 | the item's id |
///
/// Waiting items come after all others. See [`Self::of_waiting`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Rank(pub [u8; Self::LEN]);

/// The bytes of an instant or an id. Six hold the milliseconds of some 4,000 years either side of
/// 1970.
const NUMBER_BYTES: usize = 6;

/// Is added to an instant's milliseconds, so that those before 1970 sort as unsigned numbers too.
const INSTANT_OFFSET: i64 = 1 << (8 * NUMBER_BYTES - 1);

/// The first byte of a waiting item's return, which stands in place of the arrival. The first byte
/// of a real instant is smaller until far beyond the year 2999, the last that Dueline accepts.
const WAITING_MARK: u8 = 0xc0;

impl Rank {
    const LEN: usize = 30;
    /// Where the arrival begins.
    const ARRIVAL: usize = Self::LEN - 2 * NUMBER_BYTES;
    /// A rank that comes before that of every item.
    pub const FIRST: Self = Self([0; Self::LEN]);
    /// A rank that comes after that of every item.
    pub const LAST: Self = Self([u8::MAX; Self::LEN]);
    /// A rank that comes before those of the waiting items, and after those of all others.
    pub const BEFORE_WAITING: Self = {
        let mut bytes = [u8::MAX; Self::LEN];
        bytes[Self::ARRIVAL] = WAITING_MARK - 1;
        Self(bytes)
    };

    /// Packs the rank of a waiting item, by when it comes back.
    ///
    /// As these ranks come last, a search for work never has to skip waiting items, however many
    /// there are. They are also one range of every index that is in rank order.
    pub(super) fn of_waiting(id: Id, returns_at: Timestamp) -> Self {
        let mut returns_at = encode_instant(returns_at);
        returns_at[0] |= WAITING_MARK;

        let mut bytes = [u8::MAX; Self::LEN];
        let (arrival, item) = bytes[Self::ARRIVAL..].split_at_mut(NUMBER_BYTES);
        arrival.copy_from_slice(&returns_at);
        item.copy_from_slice(&encode_number(id.0));
        Self(bytes)
    }

    /// Packs an item's rank. `due` is the deadline to sort by, which triage may have postponed.
    pub(super) fn new(
        item: &Item,
        priority: Option<NonZeroU16>,
        sort: Sort,
        due: Option<Timestamp>,
    ) -> Self {
        let priority = encode_ordinal(priority);
        let position = encode_ordinal(item.pin.map(|pin| pin.position));
        let due = due.map_or([u8::MAX; NUMBER_BYTES], encode_instant);
        let amount = encode_amount(item);
        let arrival = encode_instant(item.details.received_at);
        let id = encode_number(item.id.0);

        let parts: [&[u8]; 6] = match sort {
            Sort::Due => [&priority, &position, &due, &amount, &arrival, &id],
            Sort::Amount => [&priority, &position, &amount, &due, &arrival, &id],
        };
        let mut bytes = [0; Self::LEN];
        for (target, byte) in bytes.iter_mut().zip(parts.into_iter().flatten()) {
            *target = *byte;
        }
        Self(bytes)
    }

    /// Returns the id of the item that has this rank.
    pub fn item(&self) -> Id {
        let mut id = [0; 8];
        id[8 - NUMBER_BYTES..].copy_from_slice(&self.0[Self::LEN - NUMBER_BYTES..]);
        Id(i64::from_be_bytes(id))
    }
}

/// Encodes a priority or a position, so that 1 sorts first and `None` last.
fn encode_ordinal(number: Option<NonZeroU16>) -> [u8; 2] {
    number
        .map_or(u16::MAX, |number| number.get() - 1)
        .to_be_bytes()
}

/// Encodes an item's amount, so that the largest sorts first, and no amount comes after zero.
fn encode_amount(item: &Item) -> [u8; 8] {
    let ascending = match item.terms.base_amount {
        Some(amount) => amount.sort_value().saturating_add(1),
        None => 0,
    };
    let descending = !ascending;
    descending.to_be_bytes()
}

fn encode_instant(at: Timestamp) -> [u8; NUMBER_BYTES] {
    encode_number(at.as_millisecond() + INSTANT_OFFSET)
}

/// Returns the low bytes of a number, the most significant first.
fn encode_number(number: i64) -> [u8; NUMBER_BYTES] {
    let [_, _, low_bytes @ ..] = number.to_be_bytes();
    low_bytes
}

/// Writes the rank in hexadecimal, which is how the API shows a cursor.
impl fmt::Display for Rank {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}

impl FromStr for Rank {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let mut bytes = [0; Self::LEN];
        hex::decode_to_slice(text, &mut bytes)
            .map_err(|_| ParseError("is not a cursor of this list".into()))?;
        Ok(Self(bytes))
    }
}
