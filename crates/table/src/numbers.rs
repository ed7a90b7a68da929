//! Reads numbers as people write them.

use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};

/// The signs that can group the digits of a number, whichever its decimal sign is.
const SPACES_AND_APOSTROPHES: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '’'];

/// The sign between a number's whole part and its fraction.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    utoipa::ToSchema,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum DecimalSign {
    Point,
    Comma,
}

/// Reads a number that is not negative, and returns it in plain notation, such as `1234.50`.
///
/// A text like `1,234` is ambiguous, so there are two readings: the first with a decimal point, and
/// the second with a decimal comma. A reading that makes no sense is `None`.
pub fn read_number(text: &str) -> [Option<String>; 2] {
    [
        read_with(text, DecimalSign::Point),
        read_with(text, DecimalSign::Comma),
    ]
}

/// Does what [`read_number`] does, and also reads `1.25E+3`. Such a number groups no digits, so both
/// of its readings are the same.
pub fn read_number_with_exponent(text: &str) -> [Option<String>; 2] {
    if !text.contains(['e', 'E']) {
        return read_number(text);
    }
    let number = Decimal::from_scientific(&text.replace(',', "."))
        .ok()
        .filter(Decimal::is_sign_positive)
        .map(|number| number.normalize().to_string());
    [number.clone(), number]
}

/// Splits an amount such as `$1,250.00` or `99,50 EUR` into its number and whatever stands before or
/// after that, which should be its currency.
pub fn split_off_currency(text: &str) -> (&str, Option<&str>) {
    let is_of_currency = |sign: char| !sign.is_ascii() || sign.is_ascii_alphabetic() || sign == '$';

    let after_prefix = text.trim_start_matches(is_of_currency);
    let before_suffix = text.trim_end_matches(is_of_currency);
    if after_prefix.len() < text.len() {
        let prefix = &text[..text.len() - after_prefix.len()];
        (after_prefix.trim(), Some(prefix.trim()))
    } else if before_suffix.len() < text.len() {
        (
            before_suffix.trim(),
            Some(text[before_suffix.len()..].trim()),
        )
    } else {
        (text, None)
    }
}

fn read_with(text: &str, sign: DecimalSign) -> Option<String> {
    let (decimal, grouping) = match sign {
        DecimalSign::Point => ('.', ','),
        DecimalSign::Comma => (',', '.'),
    };
    let (grouped, fraction) = text.split_once(decimal).unwrap_or((text, ""));

    let is_separator = |sign: char| sign == grouping || SPACES_AND_APOSTROPHES.contains(&sign);
    let groups: Vec<_> = grouped.split(is_separator).collect();
    if !is_grouped_well(&groups) {
        return None;
    }

    let whole = groups.concat();
    if !has_only_digits(&whole) || !has_only_digits(fraction) {
        return None;
    }
    match (whole.as_str(), fraction) {
        ("", "") => None,
        (_, "") => Some(whole),
        ("", _) => Some(format!("0.{fraction}")),
        _ => Some(format!("{whole}.{fraction}")),
    }
}

/// Returns whether the groups of a whole number have the usual lengths. One group may have any.
fn is_grouped_well(groups: &[&str]) -> bool {
    let [first, middle @ .., last] = groups else {
        return true;
    };
    // In India the groups in the middle have two digits.
    (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && middle.iter().all(|group| matches!(group.len(), 2 | 3))
        && last.len() == 3
}

fn has_only_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

#[test]
fn a_number_has_only_the_readings_that_make_sense() {
    let cases = [
        ("1,234", [Some("1234"), Some("1.234")]),
        ("1.234,50", [None, Some("1234.50")]),
        ("12,34,567.5", [Some("1234567.5"), None]),
        ("1 234", [Some("1234"), Some("1234")]),
        ("0,125", [None, Some("0.125")]),
        ("1'234.50", [Some("1234.50"), None]),
        ("1.2.3", [None, None]),
        ("1.2E+5", [None, None]),
        ("-5", [None, None]),
    ];
    for (text, expected) in cases {
        let readings = read_number(text);
        assert_eq!(
            readings.each_ref().map(Option::as_deref),
            expected,
            "{text}"
        );
    }
}
