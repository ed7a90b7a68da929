//! Tests of searching, reports and downloads.

use std::fs::File;

use dueline_table::Source;
mod figures;

use serde_json::json;

use crate::support::{Installation, OFFICE, Site, assert_has, at, column};

#[test]
fn a_search_finds_the_same_by_rare_and_by_common_words() {
    let site = Site::new();
    site.items(2_100, json!({ "description": "Documents presented" }));
    let fields = json!({
        "reference": "LC-4200/7",
        "description": "Documents missing  \u{202a}+49 \u{200e}Re:scan.pdf",
    });
    let rare = site.item("Zoë's MT700, 上海港", fields);
    let clerk = site.user("clerk-1");
    let found = |list: &str, text: &str| {
        let page = clerk.get(&format!("{list}limit=3&text={text}")).ok();
        column(&page, "title")
    };

    for list in ["/items?", "/worklist?"] {
        for text in [
            "lc-4200",
            "ZO%C3%8B",
            "mt7",
            "700+miss",
            "%E4%B8%8A%E6%B5%B7",
            "documents+4200",
            "pdf+49",
        ] {
            assert_eq!(found(list, text), ["Zoë's MT700, 上海港"], "{list} {text}");
        }
        assert_eq!(found(list, "docu+pres"), ["0", "1", "2"]);
        assert_eq!(found(list, "ocuments"), [""; 0]);
        assert_eq!(found(list, "missing+presented"), [""; 0]);
    }

    // An item that was renamed and archived is found by its new title, among the finished ones.
    let gateway = site.user("gateway");
    gateway
        .patch(&at(&rare, ""), json!({ "title": "Renamed" }))
        .ok();
    gateway.call(&at(&rare, "/cancel")).ok();
    site.balance();
    assert_eq!(found("/items?", "renamed"), [""; 0]);
    assert_eq!(found("/items?state=cancelled&", "mt700"), [""; 0]);
    assert_eq!(found("/items?state=cancelled&", "renamed"), ["Renamed"]);
}

/// Records today's backlog for the reports.
fn take_census(site: &Site) {
    site.runtime.block_on(site.engine.step_census()).unwrap();
}

#[test]
fn a_report_sums_up_each_day_before_and_after_its_items_are_archived() {
    let site = Site::new();
    let enquiry = |sla: &str| site.item("t", json!({ "action": "enquiry", "sla": sla }));
    let late = enquiry("gold");
    let timely = enquiry("Z");
    let _left_open = enquiry("Z");
    take_census(&site);

    site.pass("24h");
    for (clerk, item, takes) in [("clerk-1", &late, "45m"), ("lead-1", &timely, "5m")] {
        site.user(clerk).call(&at(item, "/claim")).ok();
        site.pass(takes);
        site.user(clerk).call(&at(item, "/complete")).ok();
    }
    take_census(&site);

    // The balancer archives the finished items after the first round.
    let lead = site.user("lead-1");
    let report = |by: &str| lead.get(&format!("/report?by={by}&from=2027-02-01")).ok();
    for _round in ["live", "archived"] {
        assert_has!(report("action")["total"], {
            "done": 2,
            "late": 1,
            "worked_seconds": 3_000,
            "expected_seconds": 3_600,
            "backlog": 1,
        });

        let days = &report("sla")["days"];
        assert_eq!(column(days, "backlog"), ["3", "1"]);
        assert_eq!(column(days, "done"), ["0", "2"]);

        let teams = &report("team")["groups"];
        assert_eq!(column(teams, "key"), ["credits", "guarantees", "null"]);
        assert_eq!(column(teams, "late"), ["1", "0", "0"]);

        site.balance();
    }

    let export = lead.get("/report/export?from=2027-02-02").text;
    let figures = "2,1,0,2,3000,3600,1,1,0,0,50,0,0,,";
    assert!(
        export.contains(&format!("2027-02-02,enquiry,Answer an enquiry,{figures}")),
        "{export}"
    );
    assert!(
        export.contains(&format!("\r\n,,Total,{figures}")),
        "{export}"
    );
    lead.get("/report?from=2026-01-01").invalid(&["from"]);
}

/// Returns the title, the amount and the time of receipt of the first item in an exported file.
fn first_item_in(installation: &Installation, file_name: &str) -> [String; 3] {
    let file = File::open(installation.database.folder.path().join(file_name)).unwrap();
    let source = Source::open(file, None).unwrap();
    let row = source
        .read_table(None, &|_| false, |table| table.next_row())
        .unwrap()
        .unwrap();
    [3, 7, 13].map(|index| row.cells[index].clone())
}

#[test]
fn a_title_that_starts_like_a_formula_stays_text_in_both_sorts_of_file() {
    let installation = Installation::with_office(OFFICE);
    let server = installation.serve();
    let item = json!({
        "kind": "incoming",
        "title": "=1+1",
        "amount": "12.50",
        "currency": "EUR",
        "received_at": "2027-02-01T08:30:00Z",
    });
    let gateway = installation.client(&server, "gateway");
    gateway.post("/items", item).is(201);

    for (file_name, cells) in [
        ("items.csv", ["'=1+1", "12.50", "2027-02-01T08:30:00Z"]),
        ("items.xlsx", ["=1+1", "12.5", "2027-02-01 09:30:00"]),
    ] {
        let export = ["export", "items", "--output", file_name];
        installation.run_as(&server, "gateway", &export).unwrap();
        assert_eq!(first_item_in(&installation, file_name), cells);
    }
}
