use serde_json::json;

use crate::support::{Site, assert_has, at, column};

#[test]
fn history_is_searched_by_person_event_and_time() {
    let site = Site::new();
    let release = site.credit_by("clerk-1", "20000 EUR", json!({}));
    site.pass("24h");
    site.sign("lead-1", &release).ok();
    let events = |user: &str, query: &str| {
        column(
            &site.user(user).all(&format!("/history?limit=2&{query}")),
            "event",
        )
    };
    assert_eq!(
        events("admin", "actor=lead-1"),
        ["released", "signed", "claimed"]
    );
    assert_eq!(events("admin", "actor=lead-1&until=2027-02-01"), [""; 0]);
    assert_eq!(
        events("lead-2", "from=2027-02-02"),
        ["released", "signed", "claimed"]
    );
    assert_eq!(events("lead-2", "event=setting-changed"), [""; 0]);
    assert_has!(site.user("admin").get("/history?event=token-created").ok()["data"][0], { "actor": null });
    site.user("clerk-1")
        .get("/history")
        .refused(403, "role-required");
}

#[test]
fn an_export_holds_every_entry_and_no_formula() {
    let site = Site::new();
    site.items(1_100, json!({}));
    site.user("lead-1")
        .post(
            &at(&site.item("t", json!({})), "/cancel"),
            json!({ "reason": "=cmd(),\n\"x\"" }),
        )
        .ok();
    let export = site.user("lead-1").get("/history/export");
    let rows: Vec<_> = csv::Reader::from_reader(export.text.as_bytes())
        .into_records()
        .map(Result::unwrap)
        .collect();
    assert_eq!(rows.len(), 1_102);
    assert_eq!(
        (&rows[0][2], &rows[0][5], &rows[0][8]),
        ("cancelled", "lead-1", r#"{"reason":"=cmd(),\n\"x\""}"#)
    );
    site.user("clerk-1")
        .get("/history/export")
        .refused(403, "role-required");
}
