//! Amounts, currencies and exchange rates. All arithmetic is decimal, and no float is accepted.

use std::{collections::BTreeSet, fmt, str::FromStr};

use dueline_calendar::ParseError;
use rust_decimal::{Decimal, prelude::ToPrimitive};
use serde::{Deserialize, Deserializer, Serialize, de};
use serde_with::{DeserializeFromStr, SerializeDisplay};

/// An amount of money, which is never negative. It keeps the decimal places that it was written
/// with.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, SerializeDisplay)]
pub struct Amount(Decimal);

dueline_calendar::string_schema!(
    Amount,
    "A decimal number that is not negative.",
    "250000.00"
);

/// An exchange rate: what one unit of a currency is worth in the organisation's currency.
#[derive(Debug, Clone, Copy, PartialEq, Eq, SerializeDisplay, Deserialize)]
#[serde(try_from = "Amount")]
pub struct Rate(Decimal);

dueline_calendar::string_schema!(Rate, "One unit, in the organisation's currency.", "0.90");

/// An ISO 4217 currency, or one of the few others that banks deal in.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, SerializeDisplay, DeserializeFromStr,
)]
pub struct Currency {
    /// The currency itself, or else the one whose minor unit and symbol it shares.
    listed: iso_currency::Currency,
    /// The position in [`UNLISTED`], if it is one of those.
    unlisted: Option<u8>,
}

/// The codes in use that the current ISO 4217 lacks, each with the listed currency that it resembles:
/// the yuan as it is traded outside China, the guilder that XCG replaced, and the local pounds.
const UNLISTED: [(&str, iso_currency::Currency); 5] = [
    ("CNH", iso_currency::Currency::CNY),
    ("ANG", iso_currency::Currency::XCG),
    ("GGP", iso_currency::Currency::GBP),
    ("IMP", iso_currency::Currency::GBP),
    ("JEP", iso_currency::Currency::GBP),
];

dueline_calendar::string_schema!(
    Currency,
    "An ISO 4217 code, or CNH, ANG, GGP, IMP or JEP.",
    "EUR"
);

/// An amount together with its currency.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Money {
    pub amount: Amount,
    pub currency: Currency,
}

impl Money {
    /// Returns `None` unless both parts are given.
    pub fn of(amount: Option<Amount>, currency: Option<Currency>) -> Option<Self> {
        Some(Self {
            amount: amount?,
            currency: currency?,
        })
    }
}

impl Amount {
    /// A caller must give less than this, so that no product with a rate can overflow.
    const CEILING: i64 = 10_i64.pow(18);

    pub const ZERO: Self = Self(Decimal::ZERO);

    /// Returns the amount without trailing zeros, so that equal amounts are written alike.
    pub fn normalized(self) -> Self {
        Self(self.0.normalize())
    }

    /// Converts the amount at an exchange rate. The result is not rounded to the currency's minor
    /// unit, so that a comparison with a limit is exact.
    pub fn at(self, rate: Rate) -> Self {
        Self(self.0.saturating_mul(rate.0).normalize())
    }

    /// Returns zero, and 1, 2.5, 5 and 7.5 times each power of ten from 100 to 10^18.
    pub(crate) fn round_amounts() -> BTreeSet<Self> {
        let mut amounts = BTreeSet::from([Self::ZERO]);
        for exponent in 0..=16 {
            for first in [100, 250, 500, 750] {
                amounts.insert(Self(Decimal::from(first * 10_i64.pow(exponent))));
            }
        }
        amounts
    }

    /// Returns how many decimal places the amount was written with.
    pub fn decimal_places(self) -> u32 {
        self.0.scale()
    }

    /// Returns the amount in whole hundredths, capped at `u64::MAX`, which is enough for sorting.
    pub(crate) fn sort_value(self) -> u64 {
        self.0
            .saturating_mul(Decimal::ONE_HUNDRED)
            .to_u64()
            .unwrap_or(u64::MAX)
    }
}

impl FromStr for Amount {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        // `Decimal` would also accept a sign and underscores.
        let has_only_digits = text
            .bytes()
            .all(|byte| byte.is_ascii_digit() || byte == b'.');
        if has_only_digits && let Ok(amount) = Decimal::from_str_exact(text) {
            return Ok(Self(amount));
        }

        Err(ParseError(format!(
            "{text:?} is not an amount; write it like 1234.50, with no sign or thousands separator"
        )))
    }
}

impl<'de> Deserialize<'de> for Amount {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(AmountVisitor)
    }
}

/// Reads an amount from a string or a whole number. A float is refused, because it may have lost
/// digits before it gets here.
struct AmountVisitor;

impl de::Visitor<'_> for AmountVisitor {
    type Value = Amount;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an amount in quotes, like \"1234.50\"")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Amount, E> {
        let amount: Amount = text.parse().map_err(E::custom)?;
        if amount.0 >= Decimal::from(Amount::CEILING) {
            return Err(E::custom(format!(
                "{text} has more than 18 digits before the point"
            )));
        }
        Ok(amount)
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<Amount, E> {
        self.visit_str(&number.to_string())
    }
}

impl TryFrom<Amount> for Rate {
    type Error = &'static str;

    fn try_from(amount: Amount) -> Result<Self, Self::Error> {
        let rate = amount.0;
        if rate.is_zero() || rate > Decimal::from(1_000_000_000) {
            return Err("a rate must be above zero, and at most 1000000000");
        }
        Ok(Self(rate))
    }
}

impl Currency {
    pub const EUR: Self = Self {
        listed: iso_currency::Currency::EUR,
        unlisted: None,
    };

    /// Returns how many decimal places the currency's minor unit has, such as 2 for cents. Returns
    /// `None` for gold and the like, which have no such unit.
    pub fn decimal_places(self) -> Option<u32> {
        self.listed.exponent().map(u32::from)
    }

    /// Returns whether the currency's usual symbol has this sign, as that of each dollar has `$`.
    pub fn has_sign(self, sign: &str) -> bool {
        self.listed.symbol().symbol.contains(sign)
    }
}

impl FromStr for Currency {
    type Err = ParseError;

    fn from_str(code: &str) -> Result<Self, ParseError> {
        let capitals = code.to_ascii_uppercase();
        for (position, (known, listed)) in (0..).zip(UNLISTED) {
            if capitals == known {
                let unlisted = Some(position);
                return Ok(Self { listed, unlisted });
            }
        }

        match iso_currency::Currency::from_code(&capitals) {
            Some(listed) => Ok(Self {
                listed,
                unlisted: None,
            }),
            None => Err(ParseError(format!(
                "unknown currency code {code:?}; use one like EUR"
            ))),
        }
    }
}

impl fmt::Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Display for Rate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Display for Currency {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let code = match self.unlisted {
            Some(position) => UNLISTED[usize::from(position)].0,
            None => self.listed.code(),
        };
        f.write_str(code)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(json: &str) -> Result<Amount, serde_json::Error> {
        serde_json::from_str(json)
    }

    #[test]
    fn amounts_are_exact() {
        assert_eq!(read("\"1234.50\"").unwrap().to_string(), "1234.50");
        assert_eq!(read("20000").unwrap().to_string(), "20000");
        let rate = read("\"0.006\"").unwrap().try_into().unwrap();
        assert_eq!(
            read("\"1666667\"").unwrap().at(rate).to_string(),
            "10000.002"
        );
    }

    #[test]
    fn currencies_outside_the_standard_are_currencies_of_their_own() {
        for (code, similar) in [("CNH", "CNY"), ("ANG", "XCG")] {
            let currency: Currency = code.to_lowercase().parse().unwrap();
            assert_eq!(currency.to_string(), code);
            assert_eq!(currency.decimal_places(), Some(2));
            assert_ne!(currency, similar.parse().unwrap());
        }
    }

    #[test]
    fn what_could_be_misread_is_refused() {
        for json in [
            "0.1",
            "-5",
            "\"-5\"",
            "\"1,234\"",
            "\"1e3\"",
            "\"1_000\"",
            "\"\"",
            "\"1000000000000000000\"",
        ] {
            assert!(read(json).is_err(), "{json}");
        }
    }
}
