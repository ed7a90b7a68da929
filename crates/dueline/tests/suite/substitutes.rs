use serde_json::json;

use crate::support::{Site, assert_has, at, column};

fn away(site: &Site, user: &str, until: &str, substitute: &str) {
    site.user("lead-1")
        .post(
            "/absences",
            json!({ "user": user, "from": "2027-02-01", "until": until, "substitute": substitute }),
        )
        .is(201);
}

fn list(site: &Site, user: &str) -> Vec<String> {
    column(&site.user(user).get("/worklist").ok(), "title")
}

#[test]
fn a_substitute_sees_and_takes_what_stays_with_an_absent_colleague() {
    let site = Site::new();
    let [first, second] =
        ["First", "Second"].map(|title| site.item(title, json!({ "assignee": "clerk-1" })));
    site.user("clerk-2")
        .call(&at(&first, "/claim"))
        .refused(409, "assigned");
    site.user("clerk-1")
        .post(
            "/absences",
            json!({ "from": "2027-02-01", "until": "2027-02-01", "substitute": "gateway" }),
        )
        .invalid(&["substitute"]);
    away(&site, "clerk-1", "2027-02-01T12:00:00+01:00", "clerk-2");
    assert_eq!(list(&site, "clerk-2"), ["First", "Second"]);
    site.user("lead-2")
        .call(&at(&first, "/claim"))
        .refused(409, "assigned");
    assert_has!(site.user("clerk-2").call("/items/next").ok(), { "title": "First", "holder": "clerk-2" });
    assert_eq!(site.events(&first), ["created", "taken-over"]);
    site.pass("2h");
    assert_eq!(list(&site, "clerk-2"), ["First"]);
    site.user("clerk-2")
        .call(&at(&second, "/claim"))
        .refused(409, "assigned");
}

#[test]
fn substitutes_chain_a_circle_ends_and_covering_grants_nothing() {
    let site = Site::new();
    site.item(
        "Credit",
        json!({ "assignee": "clerk-1", "action": "credit-open" }),
    );
    let enquiry = site.item(
        "Enquiry",
        json!({ "assignee": "clerk-1", "action": "enquiry" }),
    );
    away(&site, "clerk-1", "2027-02-01", "clerk-2");
    away(&site, "clerk-2", "2027-02-01", "lead-2");
    assert_eq!(list(&site, "lead-2"), ["Credit"]);
    site.user("lead-2")
        .call(&at(&enquiry, "/claim"))
        .refused(403, "not-eligible");
    away(&site, "lead-2", "2027-02-01", "clerk-1");
    assert_eq!(
        (list(&site, "clerk-1").len(), list(&site, "lead-1").len()),
        (2, 0)
    );

    let release = site.credit_by("clerk-1", "300000 EUR", json!({ "releaser": "lead-1" }));
    away(&site, "lead-1", "2027-02-01", "clerk-2");
    site.sign("clerk-2", &release).refused(403, "not-eligible");
    site.sign("lead-2", &release).ok();
}
