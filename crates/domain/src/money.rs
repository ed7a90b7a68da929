use std::{fmt, str::FromStr};

use dueline_calendar::ParseError;
use rust_decimal::{Decimal, prelude::ToPrimitive};
use serde::{Deserialize, Deserializer, Serialize, de};
use serde_with::{DeserializeFromStr, SerializeDisplay};

/// A sum of money, never negative. It keeps the decimal places that it was written with.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, SerializeDisplay)]
pub struct Amount(Decimal);

dueline_calendar::string_schema!(
    Amount,
    "A decimal number that is not negative.",
    "250000.00"
);

/// What one unit of a currency is worth in the organisation's own.
#[derive(Debug, Clone, Copy, PartialEq, Eq, SerializeDisplay, Deserialize)]
#[serde(try_from = "Amount")]
pub struct Rate(Decimal);

dueline_calendar::string_schema!(Rate, "One unit, in the organisation's currency.", "0.90");

/// An ISO 4217 currency.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, SerializeDisplay, DeserializeFromStr,
)]
pub struct Currency(iso_currency::Currency);

dueline_calendar::string_schema!(Currency, "An ISO 4217 code.", "EUR");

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
    /// The most that a caller may give, so that no product with a rate can overflow.
    const CEILING: i64 = 10_i64.pow(18);

    pub const ZERO: Self = Self(Decimal::ZERO);

    /// Without trailing zeros, so that equal amounts read alike.
    pub fn normalized(self) -> Self {
        Self(self.0.normalize())
    }

    /// Converts without rounding to the currency's minor unit, so that a comparison with a limit is exact.
    pub fn at(self, rate: Rate) -> Self {
        Self(self.0.saturating_mul(rate.0).normalize())
    }

    pub fn decimal_places(self) -> u32 {
        self.0.scale()
    }

    /// The amount in hundredths, as far as 64 bits reach: enough to sort by.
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
        let plain = text
            .bytes()
            .all(|byte| byte.is_ascii_digit() || byte == b'.');
        let amount = Decimal::from_str_exact(text).ok().filter(|_| plain);
        amount.map(Self).ok_or_else(|| {
            ParseError(format!("{text:?} is not an amount; write it like 1234.50, with no sign or thousands separator"))
        })
    }
}

impl<'de> Deserialize<'de> for Amount {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor;

        impl de::Visitor<'_> for Visitor {
            type Value = Amount;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("an amount in quotes, like \"1234.50\"")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Amount, E> {
                match text.parse::<Amount>().map_err(E::custom)? {
                    amount if amount.0 < Amount::CEILING.into() => Ok(amount),
                    _ => Err(E::custom(format!(
                        "{text} has more than 18 digits before the point"
                    ))),
                }
            }

            // A whole number loses nothing on its way here. A float may have, so it is refused.
            fn visit_u64<E: de::Error>(self, number: u64) -> Result<Amount, E> {
                self.visit_str(&number.to_string())
            }
        }

        deserializer.deserialize_any(Visitor)
    }
}

impl TryFrom<Amount> for Rate {
    type Error = &'static str;

    fn try_from(Amount(rate): Amount) -> Result<Self, Self::Error> {
        if rate.is_zero() || rate > Decimal::from(1_000_000_000) {
            return Err("a rate must be above zero, and at most 1000000000");
        }
        Ok(Self(rate))
    }
}

impl Currency {
    pub const EUR: Self = Self(iso_currency::Currency::EUR);

    /// How many decimal places its minor unit has. Gold and the like have no such unit.
    pub fn decimal_places(self) -> Option<u32> {
        self.0.exponent().map(u32::from)
    }
}

impl FromStr for Currency {
    type Err = ParseError;

    fn from_str(code: &str) -> Result<Self, ParseError> {
        let currency = iso_currency::Currency::from_code(&code.to_ascii_uppercase());
        currency
            .map(Self)
            .ok_or_else(|| ParseError(format!("unknown currency code {code:?}; use one like EUR")))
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
        f.write_str(self.0.code())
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
