//! Tests of the plan for the weeks ahead, and of the remedies for late work.
//!
//! It is Monday, 1 February, at 10:00. Ann does enquiries and credits, and Bob only credits. Both
//! work from 9 to 17.

use jiff::{ToSpan, civil::date};
use serde_json::{Value, json};

use crate::{
    pages::Browser,
    support::{Site, assert_contains, assert_has, at, column},
};

const HOUR: i64 = 3600;

fn small_office() -> Site {
    Site::with(|office| {
        let clerk = |team: &str, actions: Value, level: &str| {
            json!({
                "roles": ["clerk"], "entities": ["hamburg"], "team": team, "actions": actions,
                "release": { "level": level },
            })
        };
        office["users"] = json!({
            "ann": clerk("credits", json!(["enquiry", "credit-open"]), "C"),
            "bob": clerk("guarantees", json!(["credit-open"]), "A"),
            "lead-1": { "roles": ["lead"], "entities": ["hamburg"] },
            "gateway": { "roles": ["service"], "entities": ["hamburg", "cairo"] },
        });
    })
}

/// Has enquiries of some hours arrive on each of the past Wednesdays, the latest first.
fn past_wednesdays(site: &Site, hours: &[i64]) {
    for (weeks_ago, hours) in (0..).zip(hours) {
        let wednesday = date(2027, 1, 27) - i64::weeks(weeks_ago);
        let fields = json!({
            "action": "enquiry",
            "takes": format!("{hours}h"),
            "received_at": format!("{wednesday}T23:30:00+01:00"),
        });
        site.work("ann", &site.item("Past", fields), json!({}));
    }
}

fn plan(site: &Site, query: &str) -> Value {
    site.user("lead-1").get(&format!("/plan?{query}")).ok()
}

fn group(plan: &Value, day: usize, key: &str) -> Value {
    let mut groups = plan["days"][day]["groups"].as_array().unwrap().iter();
    groups
        .find(|group| group["key"] == key)
        .cloned()
        .unwrap_or_default()
}

#[test]
fn new_work_is_expected_as_it_usually_came_on_that_weekday_archived_or_not() {
    let site = small_office();
    assert_has!(plan(&site, ""), { "history_weeks": 0, "too_little_history": true });
    past_wednesdays(&site, &[4, 100, 4, 3]);

    for _ in 0..2 {
        let plan = plan(&site, "weeks=6");
        assert_has!(plan, { "history_weeks": 4, "too_little_history": false });
        assert_eq!(plan["days"].as_array().unwrap().len(), 42);
        assert_has!(plan["days"][1], { "work_seconds": 0, "time_seconds": (16 * HOUR) });
        assert_has!(group(&plan, 9, "enquiry"), { "work_seconds": (4 * HOUR), "time_seconds": (8 * HOUR) });
        site.balance();
    }
    site.user("lead-1")
        .get("/plan?weeks=27")
        .invalid(&["weeks"]);
}

#[test]
fn expected_work_follows_its_actions_time_and_leaves_out_what_is_for_machines() {
    let site = small_office();
    let admin = site.user("admin");
    admin.put("/kinds/posting", json!({})).is(201);
    for kind in ["incoming", "posting"] {
        let new = json!({
            "kind": kind, "title": "Past", "action": "enquiry", "received_at": "2027-01-27T10:00:00Z",
        });
        site.work("ann", &admin.post("/items", new).is(201), json!({}));
    }
    site.revise("/kinds/posting", json!({ "interactive": false }));
    site.balance();

    site.revise("/actions/enquiry", json!({ "takes": "2h" }));
    assert_has!(plan(&site, "")["days"][2], { "work_seconds": (2 * HOUR) });
}

#[test]
fn the_backlog_is_spread_to_its_deadline_and_known_work_comes_on_its_next_working_day() {
    let site = small_office();
    let enquiry = |fields: Value| {
        site.item(
            "Enquiry",
            crate::support::with_fields(json!({ "action": "enquiry" }), &fields),
        )
    };
    enquiry(json!({ "takes": "23h", "due_at": "2027-02-03T17:00:00+01:00" }));
    enquiry(json!({ "takes": "1h", "not_before": "2027-02-06" }));
    let waiting = enquiry(json!({ "takes": "3h", "due_at": "2027-03-01T17:00:00+01:00" }));
    let wait = json!({ "reason": "Asked", "until": "2027-02-04" });
    site.user("lead-1").post(&at(&waiting, "/wait"), wait).ok();
    let elsewhere = json!({ "kind": "incoming", "title": "In Cairo", "action": "enquiry" });
    site.user("gateway")
        .in_entity("cairo")
        .post("/items", elsewhere)
        .is(201);

    let plan = plan(&site, "weeks=2");
    let hours: Vec<_> = (0..8)
        .map(|day| plan["days"][day]["work_seconds"].as_i64().unwrap() / HOUR)
        .collect();
    assert_eq!(hours, [7, 8, 8, 3, 0, 0, 0, 1]);
    assert_has!(plan["days"][0], { "time_seconds": (14 * HOUR) });
    assert_has!(group(&plan, 7, "enquiry")["sources"], { "diary": 3600.0, "backlog": 0.0 });
}

#[test]
fn a_person_who_may_do_two_actions_has_their_time_only_once() {
    let site = small_office();
    let on_tuesday = |action: &str, takes: &str| {
        site.item(
            "Known",
            json!({ "action": action, "takes": takes, "not_before": "2027-02-02" }),
        );
    };

    // Ann does the enquiries and one hour of credits.
    on_tuesday("enquiry", "6h");
    on_tuesday("credit-open", "9h");
    assert_has!(plan(&site, "")["days"][1], { "missing_seconds": 0 });

    // Each action alone would still fit.
    on_tuesday("credit-open", "5h");
    for query in ["by=action", "by=team"] {
        let missing = plan(&site, query)["days"][1]["missing_seconds"]
            .as_i64()
            .unwrap();
        assert!(missing.abs_diff(4 * HOUR) < 60, "{missing}");
    }
    assert_contains(
        &Browser::sign_in(&site, "lead-1").words("/plan?by=team"),
        "20.0 of 16.0 4.0 short",
    );
}

#[test]
fn leave_shows_the_days_that_it_leaves_short_and_what_it_leaves_with_nobody() {
    let site = small_office();
    past_wednesdays(&site, &[4, 4, 4]);
    let preview = |user: &str| {
        let leave = json!({ "from": "2027-03-01", "until": "2027-03-07" });
        site.user(user).post("/absences/preview", leave).ok()
    };

    let of_ann = preview("ann");
    assert_has!(of_ann, { "short_days": [{ "date": "2027-03-03", "missing_seconds": (4 * HOUR) }] });
    assert_eq!(column(&of_ann["uncovered"], "action"), ["enquiry"]);

    let of_bob = preview("bob");
    assert_has!(of_bob, { "short_days": [] });
    assert_eq!(column(&of_bob["uncovered"], "level"), ["A"]);

    let next_year = json!({ "from": "2028-03-06", "until": "2028-03-10" });
    let far_ahead = site.user("bob").post("/absences/preview", next_year).ok();
    assert_eq!(column(&far_ahead["uncovered"], "level"), ["A"]);

    let page =
        Browser::sign_in(&site, "bob").submit("/absences", "from=2027-03-01&until=2027-03-07");
    assert_contains(&page.words(), "signed at level A");
    assert_contains(&page.words(), "on 5 days from Mon 1 Mar to Fri 5 Mar");
}

#[test]
fn the_remedies_that_save_most_come_first_with_their_items() {
    let site = small_office();
    let remedies = || site.user("lead-1").get("/forecast/remedies").ok();
    assert_has!(remedies(), { "late": 0, "remedies": [] });

    // Ann has time for seven of these.
    site.items(
        12,
        json!({ "action": "enquiry", "takes": "1h", "due_at": "2027-02-01T20:00:00+01:00" }),
    );
    let found = remedies();
    assert_has!(found, { "late": 5 });
    assert_eq!(
        column(&found["remedies"], "remedy"),
        ["allow", "stay-longer"]
    );
    assert_has!(found["remedies"][0], { "user": "bob", "action": "enquiry", "saves": 5, "costs": 0 });
    assert_has!(found["remedies"][1], { "user": "ann", "longer": "2h", "saves": 2 });
    assert_eq!(
        column(&found["remedies"][1]["saved_items"], "title"),
        ["7", "8"]
    );

    let page = Browser::sign_in(&site, "lead-1").words("/forecast/remedies");
    assert_contains(&page, "Allow bob the action Answer an enquiry");
}
