//! Tests of substitutes, who see and take the items that are assigned to an absent colleague.

use serde_json::json;

use crate::support::{Site, assert_has, at, column};

/// Records an absence that starts today.
fn record_absence(site: &Site, user: &str, until: &str, substitute: &str) {
    let absence = json!({
        "user": user,
        "from": "2027-02-01",
        "until": until,
        "substitute": substitute,
    });
    site.user("lead-1").post("/absences", absence).is(201);
}

/// Returns the titles in a user's worklist.
fn worklist(site: &Site, user: &str) -> Vec<String> {
    column(&site.user(user).get("/worklist").ok(), "title")
}

#[test]
fn a_substitute_sees_and_takes_what_stays_with_an_absent_colleague() {
    let site = Site::new();
    let first = site.item("First", json!({ "assignee": "clerk-1" }));
    let second = site.item("Second", json!({ "assignee": "clerk-1" }));
    let claim = |user: &str, item| site.user(user).call(&at(item, "/claim"));
    claim("clerk-2", &first).refused(409, "assigned");

    // A service can't be a substitute.
    let absence = json!({ "from": "2027-02-01", "until": "2027-02-01", "substitute": "gateway" });
    site.user("clerk-1")
        .post("/absences", absence)
        .invalid(&["substitute"]);

    // During the absence the substitute may take the items, and nobody else.
    record_absence(&site, "clerk-1", "2027-02-01T12:00:00+01:00", "clerk-2");
    assert_eq!(worklist(&site, "clerk-2"), ["First", "Second"]);
    claim("lead-2", &first).refused(409, "assigned");
    let next = site.user("clerk-2").call("/items/next").ok();
    assert_has!(next, { "title": "First", "holder": "clerk-2" });
    assert_eq!(site.events(&first), ["created", "taken-over"]);

    // Afterwards the substitute keeps only what they have claimed.
    site.pass("2h");
    assert_eq!(worklist(&site, "clerk-2"), ["First"]);
    claim("clerk-2", &second).refused(409, "assigned");
}

#[test]
fn substitutes_chain_a_circle_ends_and_covering_grants_nothing() {
    let site = Site::new();
    let assign_to_clerk = |title: &str, action: &str| {
        site.item(title, json!({ "assignee": "clerk-1", "action": action }))
    };
    assign_to_clerk("Credit", "credit-open");
    let enquiry = assign_to_clerk("Enquiry", "enquiry");

    // The substitute's substitute gets the items whose action they are allowed.
    record_absence(&site, "clerk-1", "2027-02-01", "clerk-2");
    record_absence(&site, "clerk-2", "2027-02-01", "lead-2");
    assert_eq!(worklist(&site, "lead-2"), ["Credit"]);
    site.user("lead-2")
        .call(&at(&enquiry, "/claim"))
        .refused(403, "not-eligible");

    // This absence closes the circle.
    record_absence(&site, "lead-2", "2027-02-01", "clerk-1");
    assert_eq!(worklist(&site, "clerk-1").len(), 2);
    assert_eq!(worklist(&site, "lead-1").len(), 0);

    // A substitute signs within their own limit, and not within the absent signer's.
    let release = site.credit_by("clerk-1", "300000 EUR", json!({ "releaser": "lead-1" }));
    record_absence(&site, "lead-1", "2027-02-01", "clerk-2");
    site.sign("clerk-2", &release).refused(403, "not-eligible");
    site.sign("lead-2", &release).ok();
}
