use dueline_domain::office::Settings;
use serde_json::{Value, json};

use crate::{harbour, harbour_document, item, monday, read_office};

#[test]
fn settings_survive_being_stored() {
    let office = harbour(|_| {});
    assert_eq!(Settings::from_records(&office.to_records()).unwrap(), *office);
}

#[test]
fn a_fault_is_refused_with_its_field_and_cause() {
    let bands = |ends: &[Option<&str>]| ends.iter().map(|end| json!({"up_to": end, "levels": []})).collect::<Value>();
    for (path, value, field, cause) in [
        ("organisation.time_zone", json!("Europe/Berlyn"), "", "unknown time zone"),
        ("organisation.currency", json!("EUX"), "", "unknown currency"),
        ("organisation.rates.USD", json!(0.9), "", "in quotes"),
        ("organisation.hours", json!({"sat-sun": ["09:00-17:00"]}), "", "never open"),
        ("entities.cairo.hours", json!({"fri": ["09:00-17:00"]}), "", "never open"),
        ("users.clerk-2.hours", json!({}), "", "never open"),
        ("users.clerk-2.tema", json!("credits"), "", "unknown field `tema`"),
        ("users.clerk-2.actions", json!(["enqiry"]), "", "unknown action \"enqiry\""),
        ("users.clerk-2.release.level", json!("F"), "", "unknown variant `F`"),
        ("users.new", json!({"roles": ["clerk"]}), ".entities", "is required"),
        ("calendars.de.holidays", json!(["2027-01-01", "24.12.2027"]), "[1]", "not a date"),
        ("customers.acme.sla", json!("glod"), "", "unknown service class"),
        ("slas.gold.within_days", json!(1), "", "not both"),
        ("actions.enquiry.url", json!("javascript:alert(1)"), "", "must start with"),
        ("actions.enquiry.url", json!("https://{reference}/x"), "", "without a placeholder"),
        ("actions.enquiry.signatures", bands(&[Some("9"), Some("5"), None]), "[1].up_to", "rising order"),
        ("actions.enquiry.signatures", bands(&[Some("5"), Some("5"), None]), "[1].up_to", "overlap"),
        ("actions.enquiry.signatures", bands(&[None, None]), "[0].up_to", "overlaps"),
        ("actions.enquiry.signatures", bands(&[Some("5")]), "[0].up_to", "no band holds"),
        ("balancing.rules", json!([{"priority": 1}, {"priority": 1, "sort": "amount"}]), "[1].sort", "share a sort"),
        ("usres", json!({}), "", "unknown table"),
    ] {
        let mut document = harbour_document();
        *path.split('.').fold(&mut document, |table, name| &mut table[name]) = value;
        let problems = read_office(document).unwrap_err().problems;
        assert_eq!(problems[0].field, format!("{path}{field}"));
        assert!(problems[0].message.contains(cause), "{}", problems[0]);
    }
}

#[test]
fn an_items_text_stays_text_in_the_host_link() {
    let office = harbour(|_| {});
    let item = item(1, &office, monday("10:00"), json!({"action": "credit-open", "reference": "a/b?c={id}&é"}));
    assert_eq!(item.link(&office).unwrap(), "https://trade.example/credits/a%2Fb%3Fc%3D%7Bid%7D%26%C3%A9");
}
