//! Items that wait for someone outside the office, and what that does to their deadlines.

mod clock;

use serde_json::{Value, json};

use crate::support::{Site, assert_has, at, column};

/// Returns the test office, in which the class `patient` allows three hours and stops the clock.
fn site() -> Site {
    Site::with(|office| office["slas"]["patient"] = json!({ "within": "3h", "stops_clock": true }))
}

/// Has `clerk-1` claim a new item and let it wait.
#[track_caller]
fn waiting_item(site: &Site, fields: Value, until: Option<&str>) -> Value {
    let item = site.item("t", fields);
    let clerk = site.user("clerk-1");
    clerk.call(&at(&item, "/claim")).ok();
    let wait = json!({ "reason": "Their answer", "until": until });
    clerk.post(&at(&item, "/wait"), wait).ok()
}

#[track_caller]
fn resume(site: &Site, item: &Value) -> Value {
    site.user("clerk-1").call(&at(item, "/resume")).ok()
}

#[test]
fn the_manuals_worked_case() {
    let site = site();
    let item = waiting_item(&site, json!({ "sla": "patient" }), None);
    assert_has!(item, {
        "state": "open", "holder": null, "assignee": "clerk-1", "due_at": "2027-02-01T12:00:00Z",
    });
    assert_has!(item["waiting"], {
        "reason": "Their answer", "since": "2027-02-01T09:00:00Z", "until": "2027-02-08T09:00:00Z",
    });

    site.pass("25h");
    site.balance();
    assert_has!(site.reread(&item), { "urgency": "green" });
    assert_has!(resume(&site, &item), {
        "waiting": null,
        "due_at": "2027-02-02T13:00:00Z",
        "start_by": "2027-02-02T12:45:00Z",
        "waited_for_others_seconds": 9 * 3_600,
    });
    assert_eq!(
        site.events(&item),
        ["created", "claimed", "waiting", "resumed"]
    );
}

#[test]
fn a_waiting_item_is_out_of_next_and_of_the_load_but_stays_on_the_list() {
    let site = site();
    let item = waiting_item(&site, json!({ "sla": "patient" }), None);
    let clerk = site.user("clerk-1");
    site.balance();

    for user in ["clerk-1", "clerk-2"] {
        site.user(user).call("/items/next").is(204);
        site.user(user)
            .call(&at(&item, "/claim"))
            .refused(409, "waiting");
    }
    let board = site.user("lead-1").get("/board").ok();
    assert_eq!(column(&board["people"], "load_seconds"), ["0"; 4]);

    site.item("other", json!({ "assignee": "clerk-1" }));
    let titles = |path: &str| column(&clerk.get(path).ok(), "title");
    assert_eq!(titles("/worklist"), ["other", "t"]);
    for list in ["/worklist", "/items", "/search"] {
        assert_eq!(titles(&format!("{list}?waiting=true")), ["t"]);
        assert_eq!(titles(&format!("{list}?waiting=false")), ["other"]);
    }

    resume(&site, &item);
    assert_has!(clerk.call("/items/next").ok(), { "id": item["id"] });
}

#[test]
fn only_the_holder_a_lead_or_the_host_lets_an_item_wait() {
    let site = site();
    let item = site.item("t", json!({ "assignee": "clerk-1" }));
    let wait = |user: &str| {
        site.user(user)
            .post(&at(&item, "/wait"), json!({ "reason": "r" }))
    };
    let resume = |user: &str| site.user(user).call(&at(&item, "/resume"));

    wait("clerk-1").refused(409, "not-held");
    resume("clerk-1").refused(409, "not-waiting");
    for user in ["lead-1", "gateway"] {
        wait(user).ok();
        wait(user).refused(409, "waiting");
        resume("clerk-2").refused(403, "not-yours");
        resume(user).ok();
    }

    site.user("clerk-1").call(&at(&item, "/claim")).ok();
    wait("clerk-2").refused(409, "held");
    assert_has!(wait("lead-1").ok(), { "holder": null, "assignee": "clerk-1" });
}

#[test]
fn a_wait_needs_a_reason_and_an_end_within_a_year() {
    let site = site();
    let item = site.item("t", json!({}));
    let wait = |body| site.user("lead-1").post(&at(&item, "/wait"), body);

    wait(json!({})).invalid(&["reason"]);
    wait(json!({ "reason": " ", "until": "2027-01-29" })).invalid(&["reason"]);
    wait(json!({ "reason": "r", "until": "2027-01-29" })).invalid(&["until"]);
    wait(json!({ "reason": "r", "until": "2028-03-01" })).invalid(&["until"]);
    assert_has!(site.reread(&item), { "waiting": null, "version": item["version"] });
}

#[test]
fn a_signature_cannot_wait() {
    let site = site();
    let release = site.credit_by("clerk-1", "20000 EUR", json!({}));
    site.user("lead-1")
        .post(
            &at(&site.step_of(&release), "/wait"),
            json!({ "reason": "r" }),
        )
        .refused(409, "needs-signature");
}

#[test]
fn an_item_comes_back_by_itself_after_the_offices_days() {
    let site = site();
    site.revise("/organisation", json!({ "wait_days": 2 }));
    let item = waiting_item(&site, json!({ "sla": "patient" }), None);

    site.pass("47h 59m");
    site.balance();
    assert_has!(site.reread(&item)["waiting"], { "until": "2027-02-03T09:00:00Z" });

    // The balancer is an hour late, which gives the item no more time.
    site.pass("61m");
    site.balance();
    assert_has!(site.reread(&item), { "waiting": null, "due_at": "2027-02-03T12:00:00Z" });
}

#[test]
fn a_running_clock_brings_the_item_back_when_it_must_be_started() {
    let site = site();
    let given_deadline = json!({ "sla": "patient", "due_at": "2027-02-01T11:00:00Z" });
    for fields in [json!({ "sla": "gold" }), given_deadline] {
        site.clock.set("2027-02-01T09:00:00Z".parse().unwrap());
        let item = waiting_item(&site, fields, Some("2027-02-05"));
        assert_has!(item["waiting"], { "until": item["start_by"], "stops_clock": false });

        site.pass("105m");
        site.balance();
        assert_has!(site.reread(&item), { "waiting": null, "due_at": "2027-02-01T11:00:00Z" });
    }
}

#[test]
fn an_item_that_was_late_stays_late() {
    let site = site();
    let fields = json!({ "sla": "patient", "received_at": "2027-01-29T09:00:00Z" });
    let item = waiting_item(&site, fields, None);
    assert_has!(item["waiting"], { "stops_clock": false });
    site.pass("48h");
    assert_has!(resume(&site, &item), { "urgency": "red", "due_at": "2027-01-29T12:00:00Z" });
}

#[test]
fn waits_are_counted_again_when_the_holidays_or_the_class_change() {
    let site = site();
    let item = waiting_item(&site, json!({ "sla": "patient" }), None);
    site.pass("49h");
    assert_has!(resume(&site, &item), { "due_at": "2027-02-03T13:00:00Z" });
    let due_after = |path: &str, change: Value| {
        site.revise(path, change);
        site.balance();
        site.reread(&item)["due_at"].clone()
    };

    // A holiday within the wait shortens it, but three hours are left after it all the same.
    let holidays = json!({ "holidays": ["2027-02-02", "2099-01-01"] });
    assert_eq!(due_after("/calendars/de", holidays), "2027-02-03T13:00:00Z");
    assert_has!(site.reread(&item), { "waited_for_others_seconds": 9 * 3_600 });

    let longer = json!({ "within": "5h" });
    assert_eq!(due_after("/slas/patient", longer), "2027-02-03T15:00:00Z");
    let running = json!({ "stops_clock": false });
    assert_eq!(due_after("/slas/patient", running), "2027-02-01T14:00:00Z");
}

#[test]
fn the_signature_has_the_deadline_that_the_wait_moved() {
    let site = site();
    let fields = json!({
        "sla": "patient", "action": "credit-open", "amount": "20000", "currency": "EUR",
    });
    let item = waiting_item(&site, fields, None);
    site.pass("25h");
    let resumed = resume(&site, &item);

    let release = site.work("clerk-1", &item, json!({}))["release"].take();
    assert_has!(site.step_of(&release), {
        "due_at": resumed["due_at"], "waited_for_others_seconds": 0,
    });
}

#[test]
fn orders_and_reports_show_the_wait_apart() {
    let site = site();
    let gateway = site.user("gateway");
    gateway.put("/orders/o", json!({ "title": "o" })).is(201);
    let item = waiting_item(&site, json!({ "sla": "patient", "order": "o" }), None);
    site.pass("4h");
    resume(&site, &item);
    site.pass("1h");
    site.work("clerk-1", &item, json!({}));

    assert_has!(gateway.get("/orders/o").ok(), {
        "office_waiting_seconds": 5 * 3_600, "waited_for_others_seconds": 4 * 3_600,
    });
    for _ in ["before it is archived", "afterwards"] {
        assert_has!(site.user("lead-1").get("/report").ok()["total"], {
            "done": 1, "late": 0, "waited_for_others": 1, "waited_for_others_seconds": 4 * 3_600,
        });
        site.step_housekeeping();
    }
}

#[test]
fn triggers_fire_when_a_wait_begins_and_when_it_ends_by_itself() {
    let site = Site::with(|office| {
        office["queues"]["host"] = json!({});
        for event in ["item-waiting", "item-resumed"] {
            office["triggers"][event] = json!({ "on": event, "queue": "host" });
        }
    });
    waiting_item(&site, json!({}), Some("2027-02-01T10:00:00Z"));
    site.pass("1h");
    site.balance();

    let gateway = site.user("gateway");
    let taken = gateway
        .post("/queues/host/checkout", json!({ "max": 9 }))
        .ok();
    let requests = taken["requests"].as_array().unwrap();
    let events: Vec<_> = requests
        .iter()
        .map(|request| &request["payload"]["type"])
        .collect();
    assert_eq!(events, ["item-waiting", "item-resumed"]);
}

#[test]
fn next_gives_a_paused_item_only_when_there_is_nothing_else() {
    let site = site();
    let urgent = site.item("urgent", json!({ "sla": "gold" }));
    site.item("own", json!({ "assignee": "clerk-1" }));
    site.item("nobody's", json!({}));
    let clerk = site.user("clerk-1");
    clerk.call(&at(&urgent, "/claim")).ok();
    clerk.call(&at(&urgent, "/pause")).ok();

    for title in ["own", "nobody's", "urgent"] {
        let next = clerk.call("/items/next").ok();
        assert_has!(next, { "title": title });
        clerk.call(&at(&next, "/complete")).ok();
    }
}

#[test]
fn a_late_item_whose_deadline_is_moved_comes_back_in_time_for_the_new_one() {
    let site = site();
    let item = waiting_item(
        &site,
        json!({ "received_at": "2027-01-04T09:00:00Z" }),
        None,
    );

    let later = json!({ "due_at": "2027-02-02T12:00:00Z", "reason": "r" });
    let moved = site
        .user("lead-1")
        .post(&at(&item, "/deadline"), later)
        .ok();
    assert_has!(moved["waiting"], { "until": "2027-02-02T11:45:00Z" });
}

#[test]
fn cancelling_a_waiting_item_ends_its_wait_first() {
    let site = site();
    let item = waiting_item(&site, json!({ "sla": "patient" }), None);
    site.pass("25h");

    let cancelled = site.user("lead-1").call(&at(&item, "/cancel")).ok();
    assert_has!(cancelled, { "urgency": "green", "waiting": null });
    assert_eq!(site.events(&item)[3..], ["resumed", "cancelled"]);
}

#[test]
fn a_substitute_sees_and_resumes_the_waiting_items() {
    let site = site();
    let item = waiting_item(&site, json!({ "reference": "rare" }), None);
    let absence = json!({
        "user": "clerk-1", "from": "2027-02-01", "until": "2027-02-05", "substitute": "clerk-2",
    });
    site.user("lead-1").post("/absences", absence).is(201);

    let substitute = site.user("clerk-2");
    for query in ["waiting=true", "waiting=true&text=rare"] {
        let page = substitute.get(&format!("/worklist?{query}")).ok();
        assert_eq!(column(&page, "title"), ["t"]);
    }
    substitute.call(&at(&item, "/resume")).ok();
}
