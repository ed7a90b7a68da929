//! Numbers as people write them.

use serde::{Deserialize, Serialize};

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

/// A number that is not negative, as in `1234.50`, for each [`DecimalSign`] with which it can be read.
pub fn read_number(text: &str) -> [Option<String>; 2] {
    [('.', ','), (',', '.')].map(|(decimal, grouping)| {
        let (whole, fraction) = text.split_at(text.find(decimal).unwrap_or(text.len()));
        let groups: Vec<_> = whole
            .split([grouping, ' ', '\u{a0}', '\u{202f}', '\'', '’'])
            .collect();
        let is_grouped_well = match groups[..] {
            // In India the groups in the middle have two digits.
            [first, ref middle @ .., last] => {
                (1..=3).contains(&first.len())
                    && !first.starts_with('0')
                    && last.len() == 3
                    && middle.iter().all(|group| matches!(group.len(), 2 | 3))
            }
            _ => true,
        };
        let (whole, fraction) = (groups.concat(), fraction.get(1..).unwrap_or_default());
        let has_only_digits = whole
            .bytes()
            .chain(fraction.bytes())
            .all(|byte| byte.is_ascii_digit())
            && whole.len() + fraction.len() > 0;
        (is_grouped_well && has_only_digits).then(|| {
            if fraction.is_empty() {
                whole
            } else {
                format!("{whole:0>1}.{fraction}")
            }
        })
    })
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
    cases.iter().for_each(|(text, readings)| {
        assert_eq!(
            read_number(text).each_ref().map(Option::as_deref),
            *readings,
            "{text}"
        )
    });
}
