use serde_json::{Value, json};

use crate::{
    pages::Browser,
    support::{Site, assert_has, column},
};

/// At 10:00, `expert` works until 12:00 and `novice` until 17:00. Only the expert may do three enquiries of an hour each,
/// which are due at 13:00.
fn one_hour_short() -> Site {
    let site = Site::with(|office| {
        let clerk = |actions, hours| {
            json!({
                "roles": ["clerk"], "entities": ["hamburg"], "actions": actions, "hours": { "mon-fri": [hours] },
            })
        };
        office["users"] = json!({
            "expert": clerk(json!(["enquiry"]), "09:00-12:00"),
            "novice": clerk(json!([]), "09:00-17:00"),
            "lead-1": { "roles": ["lead"], "entities": ["hamburg"] },
            "gateway": office["users"]["gateway"],
        });
    });
    site.items(
        3,
        json!({ "action": "enquiry", "takes": "1h", "due_at": "2027-02-01T12:00:00Z" }),
    );
    site.item("other", json!({ "takes": "30m", "assignee": "novice" }));
    site.balance();
    site
}

fn forecast(site: &Site, query: &str) -> Value {
    site.user("lead-1").get(&format!("/forecast?{query}")).ok()
}

#[test]
fn the_forecast_names_what_will_be_late_who_runs_dry_and_the_hours_missing() {
    let forecast = forecast(&one_hour_short(), "");
    assert_has!(forecast, {
        "items": 4, "late": 1, "unfinished": 0, "unchanged": null,
        "actions": [{ "action": "enquiry", "late": 1, "missing_seconds": 3600 }],
    });
    // Tuesday 10:00 is five of the entity's hours after Monday 13:00.
    assert_has!(forecast["late_items"][0], {
        "title": "2", "user": "expert", "finishes_at": "2027-02-02T09:00:00Z", "late_seconds": 18_000,
    });
    assert_eq!(
        column(&forecast["people"], "runs_dry_at"),
        ["2027-02-02T09:00:00Z", "2027-02-01T09:30:00Z"]
    );
}

#[test]
fn what_ifs_change_the_forecast_and_nothing_else() {
    let site = one_hour_short();
    let stored = || {
        ["/items", "/absences", "/users", "/history"].map(|path| site.user("admin").get(path).ok())
    };
    let before = stored();
    for (query, late) in [
        ("absent=expert", 3),
        ("longer=expert:1h", 0),
        ("longer=expert:59m", 1),
        ("allow=novice:enquiry", 0),
    ] {
        let forecast = forecast(&site, query);
        assert_eq!(
            (&forecast["late"], &forecast["unchanged"]["late"]),
            (&json!(late), &json!(1)),
            "{query}"
        );
    }
    let away =
        json!({ "absences": [{ "user": "expert", "from": "2027-02-01", "until": "2027-03-01" }] });
    assert_has!(site.user("lead-1").post("/forecast", away).ok(), {
        "late": 3, "unfinished": 3, "missing_seconds": 10_800,
    });
    assert_eq!(stored(), before);

    site.user("lead-1")
        .get("/forecast?absent=nobody&allow=novice:nothing&days=0")
        .invalid(&["days", "absent", "allow"]);
    site.user("novice")
        .get("/forecast")
        .refused(403, "role-required");
    assert!(
        Browser::sign_in(&site, "lead-1")
            .get("/forecast?absent=expert")
            .text
            .contains("instead of 1")
    );
}

#[test]
fn other_rules_are_tried_and_work_in_hand_counts_for_what_is_left_of_it() {
    let site = one_hour_short();
    site.revise("/balancing", json!({ "rules": [] }));
    site.item("gold", json!({ "action": "enquiry", "takes": "1h", "sla": "gold", "due_at": "2027-02-05T12:00:00Z" }));
    assert_has!(forecast(&site, ""), { "late": 1 });
    let gold_first = json!({ "rules": [{ "sla": "gold", "priority": 1 }] });
    assert_has!(site.user("lead-1").post("/forecast", gold_first).ok(), { "late": 2 });

    site.user("novice").call("/items/next").ok();
    site.pass("20m");
    assert_has!(forecast(&site, "")["people"][1], { "user": "novice", "runs_dry_at": "2027-02-01T09:30:00Z" });
}
