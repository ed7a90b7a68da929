//! Nobody acts on an item as it was a moment ago.

use serde_json::json;

use super::amounts::credit;
use crate::{
    pages::Browser,
    support::{Site, assert_has, at, column},
};

#[test]
fn the_version_moves_with_the_content_alone() {
    let site = Site::new();
    let item = credit(&site, "5000");
    let clerk = site.user("clerk-1");
    let etag = || clerk.get(&at(&item, "")).header("etag").to_owned();

    site.pass("30h");
    site.balance();
    site.user("lead-1")
        .post(
            &at(&item, "/assign"),
            json!({ "assignee": "clerk-1", "urgent": true }),
        )
        .ok();
    clerk.call(&at(&item, "/claim")).ok();
    site.pass("1m");
    clerk.call(&at(&item, "/heartbeat")).ok();
    site.user("gateway")
        .patch(&at(&item, ""), json!({ "title": "Credit" }))
        .ok();
    assert_eq!(etag(), "\"1\"");

    assert_has!(site.user("gateway").patch(&at(&item, ""), json!({ "title": "Other" })).ok(), { "version": 2 });
    assert_has!(site.user("gateway").patch(&at(&item, ""), json!({ "data": 1 })).ok(), { "version": 3 });
    assert_has!(clerk.post(&at(&item, "/pause"), json!({ "data": 2 })).ok(), { "version": 4 });
    assert_eq!(etag(), "\"4\"");
}

#[test]
fn every_call_that_changes_an_item_honours_if_match() {
    let site = Site::new();
    let item = site.item("t", json!({ "subject": { "type": "credit", "id": "1" } }));
    site.user("gateway")
        .patch(&at(&item, ""), json!({ "title": "Newer" }))
        .ok();
    let before = site.reread(&item);

    let stale = site.user("admin").with("If-Match", "\"1\"");
    let routes = site.routes();
    let changing = routes
        .iter()
        .filter(|(method, route)| method != "GET" && route.starts_with("/items/{id}"));
    assert!(changing.clone().count() >= 11);
    for (method, route) in changing {
        let body = if route.ends_with("/return") || route.ends_with("/reject") {
            r#"{"reason": "r"}"#
        } else {
            "{}"
        };
        let path = route.replace("{id}", item["id"].as_str().unwrap());
        stale.send(method, &path, body).refused(412, "outdated");
    }
    let replacement = json!({ "kind": "incoming", "title": "Older" });
    stale
        .put("/subjects/credit/1", replacement.clone())
        .refused(412, "outdated");
    stale
        .put("/subjects/credit/2", replacement.clone())
        .refused(412, "outdated");
    stale.delete("/subjects/credit/1").refused(412, "outdated");
    assert_eq!(site.reread(&item), before);

    let current = site.user("gateway").with("If-Match", "\"2\"");
    assert_eq!(
        current
            .put("/subjects/credit/1", replacement)
            .header("etag"),
        "\"3\""
    );
}

#[test]
fn a_page_shows_the_change_first_and_keeps_what_was_typed() {
    let site = Site::new();
    let work = credit(&site, "5000");
    let page = at(&work, "");
    let clerk = Browser::sign_in(&site, "clerk-1");
    clerk.submit(&page, "do=claim").is(303);
    let drawn = clerk.hidden_fields(&page);

    site.user("gateway")
        .patch(&page, json!({ "amount": "900000" }))
        .ok();
    let refused = clerk.submit(&page, &format!("{drawn}&do=complete&outcome=Checked+twice"));
    assert_eq!(refused.status, 412);
    assert!(refused.text.contains(r#"value="Checked twice""#));
    assert!(refused.words().contains(
        "What changed Today 10:00 gateway changed its amount from 5 000 EUR to 900 000 EUR"
    ));

    clerk
        .submit(
            &page,
            &format!("{}&do=complete", clerk.hidden_fields(&page)),
        )
        .is(303);
    assert_has!(site.reread(&work)["release"], { "amount": "900000", "levels": ["C", "A"] });
}

#[test]
fn a_signer_the_diary_and_a_leads_list_refuse_a_stale_form_too() {
    let site = Site::new();
    let lead = Browser::sign_in(&site, "lead-1");
    let signature = site.step_of(&site.credit_by("clerk-1", "20000 EUR", json!({})));
    let entry = site.item("t", json!({ "kind": "diary", "not_before": "2027-03-01" }));
    let listed = site.item("t", json!({}));
    for (item, page, fields) in [
        (&signature, at(&signature, ""), "do=sign"),
        (&entry, "/diary".to_owned(), "do=cancel"),
        (&listed, "/handling".to_owned(), "do=cancel"),
    ] {
        let form = || {
            format!(
                "id={}&{fields}&{}",
                item["id"].as_str().unwrap(),
                lead.hidden_fields(&page)
            )
        };
        let drawn = form();
        site.user("gateway")
            .patch(&at(item, ""), json!({ "title": "Changed" }))
            .ok();
        lead.submit(&page, &drawn).is(412);
        assert_has!(site.reread(item), { "finished_at": null });
        lead.submit(&page, &form()).is(303);
    }
}

#[test]
fn a_lead_does_not_undo_an_assignment_that_their_list_did_not_show() {
    let site = Site::new();
    let item = site.item("t", json!({}));
    let lead = Browser::sign_in(&site, "lead-1");
    let drawn = lead.hidden_fields("/handling");
    site.user("lead-2")
        .post(&at(&item, "/assign"), json!({ "assignee": "clerk-2" }))
        .ok();
    lead.submit(
        "/handling",
        &format!(
            "{drawn}&id={}&do=assign&to=user/clerk-1",
            item["id"].as_str().unwrap()
        ),
    )
    .is(412);
    assert_has!(site.reread(&item), { "assignee": "clerk-2" });
}

#[test]
fn a_new_item_that_is_sent_twice_is_created_once() {
    let site = Site::new();
    let clerk = Browser::sign_in(&site, "clerk-1");
    let form = format!("{}&kind=registered&title=Once", clerk.hidden_fields("/new"));
    for _twice in 0..2 {
        clerk.submit("/new", &form).is(303);
    }
    assert_eq!(
        column(&site.user("gateway").get("/items").ok(), "title"),
        ["Once"]
    );
}
