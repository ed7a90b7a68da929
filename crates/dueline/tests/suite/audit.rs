//! Searching and exporting the history.

use serde_json::json;

use crate::{
    pages::Browser,
    support::{Site, assert_contains, assert_has, at, column},
};

/// Returns the events that a user's search finds, read in pages of two.
fn search(site: &Site, user: &str, query: &str) -> Vec<String> {
    let entries = site.user(user).all(&format!("/history?limit=2&{query}"));
    column(&entries, "event")
}

#[test]
fn history_is_searched_by_person_event_and_time() {
    let site = Site::new();
    let release = site.credit_by("clerk-1", "20000 EUR", json!({}));
    site.pass("24h");
    site.sign("lead-1", &release).ok();

    let signing = ["released", "signed", "claimed"];
    assert_eq!(search(&site, "admin", "actor=lead-1"), signing);
    assert_eq!(
        search(&site, "admin", "actor=lead-1&until=2027-02-01"),
        [""; 0]
    );
    assert_eq!(search(&site, "lead-2", "from=2027-02-02"), signing);
    assert_eq!(search(&site, "lead-2", "event=setting-changed"), [""; 0]);

    let tokens = site.user("admin").get("/history?event=token-created").ok();
    assert_has!(tokens["data"][0], { "actor": null });

    site.user("clerk-1")
        .get("/history")
        .refused(403, "role-required");
}

#[test]
fn an_export_holds_every_entry_and_no_formula() {
    let site = Site::new();
    site.items(1_100, json!({}));
    let lead = site.user("lead-1");
    let item = site.item("t", json!({}));
    let formula = json!({ "reason": "=cmd(),\n\"x\"" });
    lead.post(&at(&item, "/cancel"), formula).ok();

    let export = lead.get("/history/export");

    let rows: Vec<_> = csv::Reader::from_reader(export.text.as_bytes())
        .into_records()
        .map(Result::unwrap)
        .collect();
    assert_eq!(rows.len(), 1_102);
    let latest = &rows[0];
    assert_eq!(&latest[2], "cancelled");
    assert_eq!(&latest[5], "lead-1");
    assert_eq!(&latest[8], r#"{"reason":"=cmd(),\n\"x\""}"#);

    site.user("clerk-1")
        .get("/history/export")
        .refused(403, "role-required");
}

#[test]
fn the_audit_and_its_export_say_who_signed_what() {
    let site = Site::new();
    let fields = json!({ "action": "credit-open", "reference": "LC-7", "amount": "20000", "currency": "EUR" });
    let credit = site.item("=Credit for Acme", fields);
    let release = site.work("clerk-1", &credit, json!({}))["release"].clone();
    site.sign("lead-1", &release).ok();
    // The item is archived by now.
    site.balance();

    let lead = site.user("lead-2");
    let signed = &lead.get("/history?event=signed").ok()["data"][0];
    assert_has!(signed, { "actor": "lead-1", "title": "=Credit for Acme", "reference": "LC-7" });
    assert_has!(signed, { "amount": "20000", "currency": "EUR" });

    let export = lead.get("/history/export?event=signed").text;
    assert_contains(&export, ",'=Credit for Acme,LC-7,20000,EUR");
    let page = Browser::sign_in(&site, "lead-2").words("/audit?event=signed");
    assert_contains(&page, "=Credit for Acme LC-7");
}
