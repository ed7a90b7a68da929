//! Searching, reports and downloads.

use serde_json::json;

use crate::support::{Installation, OFFICE, Site, assert_has, at, column};

#[test]
fn a_search_finds_the_same_by_rare_and_by_common_words() {
    let site = Site::new();
    site.items(2_100, json!({ "description": "Documents presented" }));
    let rare = site.item(
        "Zoë's MT700, 上海港",
        json!({ "reference": "LC-4200/7", "description": "Documents missing  \u{202a}+49 \u{200e}Re:scan.pdf" }),
    );
    let found = |list: &str, text: &str| {
        column(
            &site
                .user("clerk-1")
                .get(&format!("{list}limit=3&text={text}"))
                .ok(),
            "title",
        )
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
        assert_eq!(
            (
                found(list, "ocuments").len(),
                found(list, "missing+presented").len()
            ),
            (0, 0)
        );
    }
    site.user("gateway")
        .patch(&at(&rare, ""), json!({ "title": "Renamed" }))
        .ok();
    site.user("gateway").call(&at(&rare, "/cancel")).ok();
    site.balance();
    assert_eq!(
        [
            found("/items?", "renamed"),
            found("/items?state=cancelled&", "mt700"),
            found("/items?state=cancelled&", "renamed")
        ]
        .concat(),
        ["Renamed"]
    );
}

#[test]
fn a_report_sums_up_each_day_before_and_after_its_items_are_archived() {
    let site = Site::new();
    let [late, timely, _open] = ["gold", "Z", "Z"]
        .map(|class| site.item("t", json!({ "action": "enquiry", "sla": class })));
    site.runtime.block_on(site.engine.step_census()).unwrap();
    site.pass("24h");
    for (clerk, item, takes) in [("clerk-1", &late, "45m"), ("lead-1", &timely, "5m")] {
        site.user(clerk).call(&at(item, "/claim")).ok();
        site.pass(takes);
        site.user(clerk).call(&at(item, "/complete")).ok();
    }
    site.runtime.block_on(site.engine.step_census()).unwrap();
    let report = |by: &str| {
        site.user("lead-1")
            .get(&format!("/report?by={by}&from=2027-02-01"))
            .ok()
    };
    for _ in ["live", "archived"] {
        assert_has!(report("action")["total"], {
            "done": 2, "late": 1, "worked_seconds": 3_000, "expected_seconds": 3_600, "backlog": 1,
        });
        assert_eq!(
            [
                column(&report("sla")["days"], "backlog"),
                column(&report("sla")["days"], "done")
            ],
            [["3", "1"], ["0", "2"]]
        );
        assert_eq!(
            [
                column(&report("team")["groups"], "key"),
                column(&report("team")["groups"], "late")
            ],
            [["credits", "guarantees", "null"], ["1", "0", "0"]]
        );
        site.balance();
    }
    assert!(
        site.user("lead-1")
            .get("/report/export?from=2027-02-02")
            .text
            .ends_with("2027-02-02,enquiry,Answer an enquiry,2,1,0,2,3000,3600,1\r\n")
    );
    site.user("lead-1")
        .get("/report?from=2026-01-01")
        .invalid(&["from"]);
}

#[test]
fn a_title_that_starts_like_a_formula_stays_text_in_both_sorts_of_file() {
    let installation = Installation::with_office(OFFICE);
    let server = installation.serve();
    let item = json!({
        "kind": "incoming", "title": "=1+1", "amount": "12.50", "currency": "EUR",
        "received_at": "2027-02-01T08:30:00Z",
    });
    installation
        .client(&server, "gateway")
        .post("/items", item)
        .is(201);
    let export = |name: &str| {
        installation
            .run_as(&server, "gateway", &["export", "items", "--output", name])
            .unwrap();
        let source = dueline_table::Source::open(
            std::fs::File::open(installation.database.folder.path().join(name)).unwrap(),
            None,
        )
        .unwrap();
        let row = source
            .read_table(None, &|_| false, |table| table.next_row())
            .unwrap()
            .unwrap();
        [3, 7, 13].map(|index| row.cells[index].clone())
    };
    assert_eq!(
        export("items.csv"),
        ["'=1+1", "12.50", "2027-02-01T08:30:00Z"]
    );
    assert_eq!(
        export("items.xlsx"),
        ["=1+1", "12.5", "2027-02-01 09:30:00"]
    );
}
