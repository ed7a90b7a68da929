//! Works out the currency of a row's amount, from its own column or from the sign beside the amount.

use dueline_domain::Currency;

/// The currency that each sign stands for, unless the row or the office has another with that sign.
const SIGNS: &[(&str, &str)] = &[
    ("€", "EUR"),
    ("$", "USD"),
    ("£", "GBP"),
    ("¥", "JPY"),
    ("₹", "INR"),
    ("₩", "KRW"),
    ("₺", "TRY"),
    ("zł", "PLN"),
    ("US$", "USD"),
    ("A$", "AUD"),
    ("C$", "CAD"),
    ("CA$", "CAD"),
    ("HK$", "HKD"),
    ("NZ$", "NZD"),
    ("R$", "BRL"),
    ("S$", "SGD"),
];

/// Returns the currency that a code or a sign stands for. `likely` is preferred if it has the sign.
pub(super) fn read(text: &str, likely: Currency) -> Option<Currency> {
    let Some((_, code)) = SIGNS.iter().find(|(sign, _)| *sign == text) else {
        return text.parse().ok();
    };
    if likely.has_sign(text) {
        return Some(likely);
    }
    code.parse().ok()
}

/// Returns the currency of an amount, if the row shows it. `cell` is that of the currency's column,
/// and `sign` stands beside the amount. The error says how those two disagree.
pub(super) fn of_amount(
    cell: Option<&str>,
    sign: Option<&str>,
    of_office: Currency,
) -> Result<Option<Currency>, String> {
    let mut stated = None;
    if let Some(cell) = cell {
        let unknown = || format!("unknown currency code {cell:?}; use one like EUR");
        stated = Some(read(cell, of_office).ok_or_else(unknown)?);
    }

    let signed = sign.and_then(|sign| read(sign, stated.unwrap_or(of_office)));
    match (stated, signed) {
        (Some(stated), Some(signed)) if stated != signed => Err(format!(
            "is {stated}, but the amount is written in {signed}"
        )),
        _ => Ok(stated.or(signed)),
    }
}
