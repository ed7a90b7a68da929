//! Tests of what a report's figures count, and of the items behind them.

use serde_json::{Value, json};

use crate::{
    pages::Browser,
    support::{Site, assert_contains, assert_has, at, column},
};

const PAST: &str = "2027-02-01T09:00:00+01:00";

fn group(site: &Site, by: &str, key: &str) -> Value {
    let report = site.user("lead-1").get(&format!("/report?by={by}")).ok();
    let mut groups = report["groups"].as_array().unwrap().iter();
    groups
        .find(|group| group["key"] == key)
        .cloned()
        .unwrap_or_default()
}

fn count_backlog(site: &Site) {
    site.runtime.block_on(site.engine.step_census()).unwrap();
}

/// Returns an office in which each figure has something to count.
fn office_with_a_day_of_work() -> Site {
    let site = Site::new();
    let lead = site.user("lead-1");
    for (title, customer) in [("Late", "acme"), ("Late too", "Müller & Söhne")] {
        let item = site.item(title, json!({ "customer": customer, "due_at": PAST }));
        site.work("clerk-1", &item, json!({}));
    }

    let returned = site.credit_by("clerk-1", "20000 EUR", json!({}));
    lead.post(
        &at(&site.step_of(&returned), "/return"),
        json!({ "reason": "Wrong" }),
    )
    .ok();
    let twice_signed = site.credit_by("clerk-1", "600000 EUR", json!({}));
    site.sign("lead-2", &twice_signed).ok();
    site.sign("lead-1", &twice_signed).ok();
    site.balance();

    let cancelled = site.item("Cancelled", json!({ "assignee": "clerk-2" }));
    lead.call(&at(&cancelled, "/cancel")).ok();
    site.item(
        "Old",
        json!({ "customer": "acme", "received_at": "2027-01-29T10:00:00+01:00" }),
    );
    site.item(
        "New",
        json!({ "customer": "acme", "received_at": "2027-01-31T10:00:00+01:00" }),
    );
    count_backlog(&site);
    site
}

#[test]
fn a_report_has_customers_returns_and_ages_and_counts_a_cancelled_item_for_whoever_had_it() {
    let site = office_with_a_day_of_work();
    let day = 86_400;

    let acme = group(&site, "customer", "acme");
    assert_has!(acme, { "done": 1, "late": 1, "backlog": 2 });
    assert_has!(acme, { "backlog_age_seconds": (4 * day), "oldest_seconds": (3 * day) });
    assert_has!(group(&site, "customer", "Müller & Söhne"), { "done": 1 });

    assert_has!(group(&site, "user", "clerk-1"), { "reviewed": 2, "returned": 1 });
    assert_has!(group(&site, "user", "lead-1"), { "reviewed": 0, "cancelled": 0 });
    assert_has!(group(&site, "team", "credits"), { "cancelled": 1 });
    assert_has!(group(&site, "team", "guarantees"), { "cancelled": 0 });
}

#[test]
fn each_figure_of_each_group_leads_to_as_many_items_as_it_counts() {
    let site = office_with_a_day_of_work();
    let lead = site.user("lead-1");

    for by in ["action", "sla", "team", "user", "customer"] {
        let report = lead.get(&format!("/report?by={by}")).ok();
        for group in report["groups"].as_array().unwrap() {
            let key = group["key"].as_str().unwrap_or("-");
            let key: String = form_urlencoded::byte_serialize(key.as_bytes()).collect();
            for figure in ["done", "late", "cancelled", "returned", "backlog"] {
                let path = format!("/report/items?by={by}&key={key}&figure={figure}&limit=2");
                let items = column(&lead.all(&path), "id");
                assert_eq!(group[figure], items.len(), "{path}");
            }
        }
    }

    let yesterday = lead.get("/report/items?figure=done&until=2027-01-31").ok();
    assert_has!(yesterday, { "data": [] });
    let page =
        Browser::sign_in(&site, "lead-1").words("/reports/items?by=customer&key=acme&figure=late");
    assert_contains(&page, "Done late Acme Shipping");
}

#[test]
fn nearly_all_is_never_shown_as_all_and_the_download_ends_with_the_total() {
    let site = Site::new();
    let clerk = site.user("clerk-1");
    site.item("Late", json!({ "due_at": PAST }));
    site.items(249, json!({}));
    for _ in 0..250 {
        let item = clerk.call("/items/next").ok();
        clerk.call(&at(&item, "/complete")).ok();
    }

    let page = Browser::sign_in(&site, "lead-1").words("/reports");
    assert_contains(&page, "On time 99.6%");
    assert_contains(&page, "Total 250 99.6% 1");

    let export = site.user("lead-1").get("/report/export").text;
    let total = export.lines().last().unwrap();
    assert!(
        total.starts_with(",,Total,250,1,") && total.contains(",99.6,"),
        "{total}"
    );
}

#[test]
fn the_boards_links_name_the_entity_whose_items_were_counted() {
    let site = Site::new();
    let in_cairo = json!({ "kind": "incoming", "title": "In Cairo", "assignee": "clerk-1" });
    site.user("gateway")
        .in_entity("cairo")
        .post("/items", in_cairo)
        .is(201);

    let lead = Browser::sign_in(&site, "lead-1");
    let board = lead.get("/board").text;
    assert_contains(&board, "/handling?assignee=clerk-1&amp;entity=cairo");
    for page in ["/audit", "/jobs", "/queues", "/executions"] {
        assert_contains(&board, &format!("href=\"{page}\""));
    }

    site.item("In Hamburg", json!({ "assignee": "clerk-1" }));
    assert_contains(&lead.words("/board"), "1 in Cairo 1 in Hamburg");
}

#[test]
fn cancelling_items_in_queue_handling_takes_a_reason() {
    let site = Site::new();
    let item = site.item("Doubled", json!({}));
    let lead = Browser::sign_in(&site, "lead-2");
    let form = format!("do=cancel&id={}", item["id"].as_str().unwrap());

    assert_eq!(
        lead.submit("/handling", &format!("{form}&reason=+")).status,
        422
    );
    assert_eq!(
        lead.submit("/handling", &format!("{form}&reason=Sent+twice"))
            .status,
        303
    );
    let history = site.user("lead-2").get(&at(&item, "/history")).ok();
    assert_has!(history["data"][1]["detail"], { "reason": "Sent twice" });
}
