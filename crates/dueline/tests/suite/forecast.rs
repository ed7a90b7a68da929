//! The forecast of what will be late, and its what-ifs.

use serde_json::{Value, json};

use crate::{
    pages::Browser,
    support::{Site, assert_contains, assert_has, column},
};

fn clerk(actions: &[&str], hours: &str) -> Value {
    json!({
        "roles": ["clerk"], "entities": ["hamburg"], "actions": actions,
        "hours": { "mon-fri": [hours] },
    })
}

/// Creates an office at 10:00, in which `expert` works until 12:00 and `novice` until 17:00. Three
/// enquiries of an hour each are due at 13:00, and only the expert may do them.
fn one_hour_short() -> Site {
    let site = Site::with(|office| {
        office["users"] = json!({
            "expert": clerk(&["enquiry"], "09:00-12:00"),
            "novice": clerk(&[], "09:00-17:00"),
            "lead-1": { "roles": ["lead"], "entities": ["hamburg"] },
            "gateway": office["users"]["gateway"],
        });
    });

    let enquiry = json!({ "action": "enquiry", "takes": "1h", "due_at": "2027-02-01T12:00:00Z" });
    site.items(3, enquiry);
    site.item("other", json!({ "takes": "30m", "assignee": "novice" }));
    site.balance();
    site
}

fn forecast(site: &Site, query: &str) -> Value {
    site.user("lead-1").get(&format!("/forecast?{query}")).ok()
}

#[test]
fn the_forecast_names_what_will_be_late_who_runs_dry_and_the_hours_missing() {
    let site = one_hour_short();

    let forecast = forecast(&site, "");

    assert_has!(forecast, {
        "items": 4, "late": 1, "unfinished": 0, "unchanged": null,
        "actions": [{ "action": "enquiry", "late": 1, "missing_seconds": 3600 }],
    });
    // Tuesday 10:00 is five of the entity's hours after Monday 13:00.
    assert_has!(forecast["late_items"][0], {
        "title": "2", "user": "expert",
        "finishes_at": "2027-02-02T09:00:00Z", "late_seconds": 18_000,
    });
    assert_eq!(
        column(&forecast["people"], "runs_dry_at"),
        ["2027-02-02T09:00:00Z", "2027-02-01T09:30:00Z"]
    );
}

/// Returns the lists that a what-if could change by mistake.
fn stored_records(site: &Site) -> [Value; 4] {
    let admin = site.user("admin");
    ["/items", "/absences", "/users", "/history"].map(|path| admin.get(path).ok())
}

#[test]
fn what_ifs_change_the_forecast_and_nothing_else() {
    let site = one_hour_short();
    let lead = site.user("lead-1");
    let before = stored_records(&site);

    for (query, late) in [
        ("absent=expert", 3),
        ("longer=expert:1h", 0),
        ("longer=expert:59m", 1),
        ("allow=novice:enquiry", 0),
    ] {
        let forecast = forecast(&site, query);
        assert_eq!(forecast["late"], late, "{query}");
        assert_eq!(forecast["unchanged"]["late"], 1, "{query}");
    }

    let away_for_a_month = json!({
        "absences": [{ "user": "expert", "from": "2027-02-01", "until": "2027-03-01" }],
    });
    assert_has!(lead.post("/forecast", away_for_a_month).ok(), {
        "late": 3, "unfinished": 3, "missing_seconds": 10_800,
    });
    assert_eq!(stored_records(&site), before);

    lead.get("/forecast?absent=nobody&allow=novice:nothing&days=0")
        .invalid(&["days", "absent", "allow"]);
    site.user("novice")
        .get("/forecast")
        .refused(403, "role-required");

    let page = Browser::sign_in(&site, "lead-1").get("/forecast?absent=expert");
    assert_contains(&page.text, "instead of 1");
}

#[test]
fn other_rules_are_tried_and_a_claimed_item_counts_for_what_is_left_of_it() {
    let site = one_hour_short();
    site.revise("/balancing", json!({ "rules": [] }));
    let due_on_friday = json!({
        "action": "enquiry", "takes": "1h", "sla": "gold", "due_at": "2027-02-05T12:00:00Z",
    });
    site.item("gold", due_on_friday);
    assert_has!(forecast(&site, ""), { "late": 1 });

    let gold_first = json!({ "rules": [{ "sla": "gold", "priority": 1 }] });
    assert_has!(site.user("lead-1").post("/forecast", gold_first).ok(), { "late": 2 });

    site.user("novice").call("/items/next").ok();
    site.pass("20m");
    assert_has!(forecast(&site, "")["people"][1], {
        "user": "novice", "runs_dry_at": "2027-02-01T09:30:00Z",
    });
}

#[test]
fn the_night_is_not_counted_among_the_missing_hours() {
    let site = Site::new();
    // It is begun at 10:00, and of its eight hours one is left at 17:00.
    let fields =
        json!({ "assignee": "clerk-1", "takes": "8h", "due_at": "2027-02-01T17:00:00+01:00" });
    site.item("Long", fields);

    let forecast = site.user("lead-1").get("/forecast").ok();
    assert_has!(forecast, { "late": 1, "missing_seconds": 3600 });
}
