//! Imports of a team's own tracker, and of the exports of help desks.

use serde_json::{Value, json};

use super::{messages, preview, utf_16, windows_1252};
use crate::support::{Installation, OFFICE, Site, assert_contains, assert_has, at, column};

const TRACKER: &str = include_str!("../../../../../testdata/imports/tracker.csv");

/// Imports a file as a lead, and returns the open items, each with its data.
pub(super) fn import(site: &Site, query: &str, file: impl AsRef<[u8]>) -> Vec<Value> {
    let lead = site.user("lead-1");
    lead.upload(&format!("/imports/items?{query}"), file)
        .is(201);
    site.finish_imports();

    let listed = lead.all("/items?limit=100");
    let listed = listed.as_array().unwrap().iter();
    listed.map(|item| lead.get(&at(item, "")).ok()).collect()
}

fn notes(preview: &Value) -> String {
    column(&preview["notes"], "message").join("\n")
}

#[test]
fn a_tracker_is_imported_with_no_option() {
    let site = Site::new();

    let items = import(&site, "", TRACKER);

    assert_eq!(items.len(), 3);
    assert_has!(items[0], {
        "kind": "incoming", "reference": "LC-0071", "title": "Import credit for steel coils",
        "action": "credit-open", "team": "credits", "customer": "acme", "sla": "gold",
        "amount": "1250.00", "currency": "USD", "takes": "90m", "due_at": "2027-01-05T23:00:00Z",
        "data": { "Vessel": "Aurora", "Remarks": "Call first" },
    });
    assert_has!(items[1], {
        "action": "enquiry", "team": null, "customer": "acme", "sla": "gold",
        "amount": "99.50", "currency": "EUR", "takes": "45m", "due_at": "2027-01-06T23:00:00Z",
    });
    assert_has!(items[2], {
        "action": "enquiry", "sla": "Z", "amount": null, "takes": "90m",
        "due_at": "2027-01-07T23:00:00Z",
    });

    let import = site.user("lead-1").get("/imports/1").ok();
    assert_eq!(
        notes(&import),
        "these columns are kept with each item: Vessel, Remarks\n\
         \"New Harbour Ltd\" is a new customer, and has no service class yet\n\
         the row is left out, because it is a total"
    );
}

#[test]
fn a_tracker_gives_the_same_items_however_it_was_kept() {
    let site = Site::new();
    let sample_of = |file: &[u8]| preview(&site, "items", file)["sample"].take();
    let expected = sample_of(TRACKER.as_bytes());
    assert_eq!(expected.as_array().unwrap().len(), 3);

    let header = TRACKER.lines().nth(2).unwrap();
    let with_repeated_header = TRACKER.replace("EQ-0073", &format!("{header}\nEQ-0073"));
    let with_short_rows: Vec<_> = TRACKER
        .lines()
        .map(|line| line.trim_end_matches(','))
        .collect();

    for file in [
        utf_16(TRACKER),
        windows_1252(&TRACKER.replace('\n', "\r\n")),
        with_repeated_header.into(),
        with_short_rows.join("\n").into(),
        TRACKER.replace("Acme Shipping", " ACME  shipping").into(),
        TRACKER.replace("n/a", "-").into(),
        TRACKER.replace(r#""1,349.50",,,,,"#, ",,,,,checked").into(),
        TRACKER.replace("1.5h", "1h 30m").into(),
        TRACKER.replace("7 January 2027", "07-Jan-2027").into(),
    ] {
        assert_eq!(
            sample_of(&file),
            expected,
            "{}",
            String::from_utf8_lossy(&file)
        );
    }
}

#[test]
fn totals_are_told_from_work_that_only_sounds_like_one() {
    let site = Site::new();
    let file = "Ref,Task,Amount\n8,Sum,5\n,Check the invoice total,5\n,Total recall,\n\
        ,Claims total,10\n,Total (2 items),10\nGrand total,,10\n,,10\n";

    let previewed = preview(&site, "items", file);

    assert_has!(previewed, { "left_out": 4, "errors": [] });
    assert_eq!(
        column(&previewed["sample"], "title"),
        ["Sum", "Check the invoice total", "Total recall"]
    );
}

#[test]
fn amounts_are_read_with_their_signs_and_exponents() {
    let site = Site::new();
    let file = "Title;Amount\na;£12.50\nb;1.5E+3\nc;USD 7\nd;8 €\ne;9\n";

    let sample = preview(&site, "items", file)["sample"].take();

    assert_eq!(column(&sample, "amount"), ["12.50", "1500", "7", "8", "9"]);
    assert_eq!(
        column(&sample, "currency"),
        ["GBP", "EUR", "USD", "EUR", "EUR"]
    );

    let contradicting = preview(&site, "items", "Title;Amount;Currency\na;€5;USD\n");
    assert_has!(contradicting, { "added": 0, "skipped": 1 });
}

#[test]
fn a_column_that_looks_like_a_misspelt_field_is_asked_about() {
    let site = Site::new();
    let file = "title,amuont\nt,5\n";

    assert_contains(&messages(&preview(&site, "items", file)), "misspelt amount");

    let items = import(&site, "column=amuont%3Dkeep", file);
    assert_has!(items[0], { "amount": null, "data": { "amuont": "5" } });
}

#[test]
fn a_name_that_fits_no_record_or_two_is_refused_until_it_is_settled() {
    let site = Site::with(|office| {
        office["users"]["clerk-1"]["name"] = json!("Ana Sousa");
        office["users"]["clerk-2"]["name"] = json!("Ana Sousa");
    });
    let file = "Subject,Type,Owner\na,enquiry,\nb,Query,\nc,,ana sousa\n";

    let refused = preview(&site, "items", file);
    assert_eq!(column(&refused["errors"], "field"), ["action", "assignee"]);

    let settled = "value=action:Query%3Denquiry&value=assignee:Ana+Sousa%3Dclerk-2";
    let items = import(&site, settled, file);
    assert_has!(items[1], { "action": "enquiry" });
    assert_has!(items[2], { "assignee": "clerk-2" });
}

#[test]
fn a_help_desks_export_keeps_what_does_not_fit_and_can_leave_out_what_is_closed() {
    let site = Site::new();
    let file = "Ticket ID,Ticket Subject,Ticket Type,Ticket Status,Ticket Priority\n\
        1,Printer,Technical issue,Open,Critical\n\
        2,Refund,Billing,Closed Complete,Low\n";

    let previewed = preview(&site, "items", file);
    assert_has!(previewed, { "added": 2, "finished": 1, "errors": [] });
    assert_contains(&notes(&previewed), "--skip-finished");

    let items = import(&site, "skip_finished=true", file);
    assert_eq!(items.len(), 1);
    assert_has!(items[0], { "reference": "1", "title": "Printer", "action": null });
    assert_has!(items[0]["data"], { "Ticket Type": "Technical issue" });
}

#[test]
fn an_export_of_items_can_be_imported_again() {
    const FIELDS: [&str; 10] = [
        "title",
        "reference",
        "action",
        "customer",
        "sla",
        "team",
        "amount",
        "currency",
        "takes",
        "due_at",
    ];
    let installation = Installation::with_office(OFFICE);
    let server = installation.serve();
    let run = |arguments: &[&str]| installation.run_as(&server, "admin", arguments).unwrap();
    // A workbook's numbers have no trailing zeros, so these amounts have none either.
    let tracker = TRACKER
        .replace("250.00", "250.25")
        .replace("99.50", "99.55");
    installation.write("tracker.csv", tracker.replace("Copy of", "=Copy of"));
    run(&["import", "items", "tracker.csv"]);
    let exported = installation.client(&server, "admin").get("/items").ok();

    for file in ["items.csv", "items.xlsx"] {
        run(&["export", "items", "--output", file]);

        let other = Site::new();
        let bytes = std::fs::read(installation.database.folder.path().join(file)).unwrap();
        let imported = Value::from(import(&other, "", bytes));
        for field in FIELDS {
            let [before, after] = [&exported, &imported].map(|items| column(items, field));
            assert_eq!(after, before, "{field} in {file}");
        }

        let matched = run(&[
            "import",
            "items",
            file,
            "--match-on",
            "reference",
            "--dry-run",
        ]);
        assert_contains(&matched, "0 new, 0 changed, 3 unchanged");
    }
}
