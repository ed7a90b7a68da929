//! Tests of reading, checking and storing an office's settings.

use dueline_domain::office::Settings;
use serde_json::{Value, json};

use crate::{harbour, harbour_document, item, monday, read_office};

#[test]
fn settings_survive_being_stored() {
    let office = harbour(|_| {});
    assert_eq!(
        Settings::from_records(&office.to_records()).unwrap(),
        *office
    );
}

/// Sets the value at a dotted path in the test office, and asserts that the office is refused for
/// that path, with a message that contains `cause`.
#[track_caller]
fn assert_refused(path: &str, value: Value, cause: &str) {
    assert_refused_within(path, value, "", cause);
}

/// Is like [`assert_refused`], but expects the problem at `path` followed by `suffix`.
#[track_caller]
fn assert_refused_within(path: &str, value: Value, suffix: &str, cause: &str) {
    let mut document = harbour_document();
    let mut target = &mut document;
    for name in path.split('.') {
        target = &mut target[name];
    }
    *target = value;

    let problems = read_office(document).unwrap_err().problems;
    assert_eq!(problems[0].field, format!("{path}{suffix}"));
    assert!(problems[0].message.contains(cause), "{}", problems[0]);
}

/// Returns an action's signature bands, with the given upper ends.
fn bands(ends: &[Option<&str>]) -> Value {
    ends.iter()
        .map(|end| json!({"up_to": end, "levels": []}))
        .collect()
}

#[test]
fn a_fault_is_refused_with_its_field_and_cause() {
    assert_refused(
        "organisation.time_zone",
        json!("Europe/Berlyn"),
        "unknown time zone",
    );
    assert_refused("organisation.currency", json!("EUX"), "unknown currency");
    assert_refused("organisation.rates.USD", json!(0.9), "in quotes");
    assert_refused(
        "organisation.hours",
        json!({"sat-sun": ["09:00-17:00"]}),
        "never open",
    );
    assert_refused(
        "entities.cairo.hours",
        json!({"fri": ["09:00-17:00"]}),
        "never open",
    );
    assert_refused("users.clerk-2.hours", json!({}), "never open");
    assert_refused(
        "users.clerk-2.tema",
        json!("credits"),
        "unknown field `tema`",
    );
    assert_refused(
        "users.clerk-2.actions",
        json!(["enqiry"]),
        "unknown action \"enqiry\"",
    );
    assert_refused(
        "users.clerk-2.release.level",
        json!("F"),
        "unknown variant `F`",
    );
    assert_refused_within(
        "users.new",
        json!({"roles": ["clerk"]}),
        ".entities",
        "is required",
    );
    assert_refused_within(
        "calendars.de.holidays",
        json!(["2027-01-01", "24.12.2027"]),
        "[1]",
        "not a date",
    );
    assert_refused("customers.acme.sla", json!("glod"), "unknown service class");
    assert_refused("slas.gold.within_days", json!(1), "not both");
    assert_refused(
        "actions.enquiry.url",
        json!("javascript:alert(1)"),
        "must start with",
    );
    assert_refused(
        "actions.enquiry.url",
        json!("https://{reference}/x"),
        "without a placeholder",
    );
    assert_refused_within(
        "actions.enquiry.signatures",
        bands(&[Some("9"), Some("5"), None]),
        "[1].up_to",
        "rising order",
    );
    assert_refused_within(
        "actions.enquiry.signatures",
        bands(&[Some("5"), Some("5"), None]),
        "[1].up_to",
        "overlap",
    );
    assert_refused_within(
        "actions.enquiry.signatures",
        bands(&[None, None]),
        "[0].up_to",
        "overlaps",
    );
    assert_refused_within(
        "actions.enquiry.signatures",
        bands(&[Some("5")]),
        "[0].up_to",
        "no band holds",
    );
    assert_refused_within(
        "balancing.rules",
        json!([{"priority": 1}, {"priority": 1, "sort": "amount"}]),
        "[1].sort",
        "share a sort",
    );
    assert_refused("usres", json!({}), "unknown table");
}

#[test]
fn an_items_text_stays_text_in_the_host_link() {
    let office = harbour(|_| {});
    let item = item(
        1,
        &office,
        monday("10:00"),
        json!({"action": "credit-open", "reference": "a/b?c={id}&é"}),
    );
    assert_eq!(
        item.link(&office).unwrap(),
        "https://trade.example/credits/a%2Fb%3Fc%3D%7Bid%7D%26%C3%A9"
    );
}
