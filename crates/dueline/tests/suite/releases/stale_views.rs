//! A call or a form that was made for an earlier version of an item is refused.

use serde_json::json;

use super::{credit, edit, listed};
use crate::{
    pages::Browser,
    support::{Site, assert_contains, assert_has, at, id_of},
};

#[test]
fn the_version_moves_with_the_content_alone() {
    let site = Site::new();
    let item = credit(&site, "5000");
    let clerk = site.user("clerk-1");
    let etag = || clerk.get(&at(&item, "")).header("etag").to_owned();

    // None of this changes the content. The patch sets the title that the item already has.
    site.pass("30h");
    site.balance();
    let assignment = json!({ "assignee": "clerk-1", "urgent": true });
    site.user("lead-1")
        .post(&at(&item, "/assign"), assignment)
        .ok();
    clerk.call(&at(&item, "/claim")).ok();
    site.pass("1m");
    clerk.call(&at(&item, "/heartbeat")).ok();
    edit(&site, "gateway", &item, json!({ "title": "Credit" }));
    assert_eq!(etag(), "\"1\"");

    let renamed = edit(&site, "gateway", &item, json!({ "title": "Other" }));
    assert_has!(renamed, { "version": 2 });
    let with_data = edit(&site, "gateway", &item, json!({ "data": 1 }));
    assert_has!(with_data, { "version": 3 });
    let paused = clerk.post(&at(&item, "/pause"), json!({ "data": 2 })).ok();
    assert_has!(paused, { "version": 4 });
    assert_eq!(etag(), "\"4\"");
}

#[test]
fn every_call_that_changes_an_item_honours_if_match() {
    let site = Site::new();
    let item = site.item("t", json!({ "subject": { "type": "credit", "id": "1" } }));
    edit(&site, "gateway", &item, json!({ "title": "Newer" }));
    let before = site.reread(&item);
    let stale = site.user("admin").with("If-Match", "\"1\"");

    let mut changing_routes = site.routes();
    changing_routes.retain(|(method, route)| method != "GET" && route.starts_with("/items/{id}"));
    assert!(changing_routes.len() >= 11);
    for (method, route) in changing_routes {
        let body = match route.rsplit('/').next().unwrap() {
            "return" | "reject" | "wait" | "withdraw" => r#"{"reason": "r"}"#,
            "deadline" => r#"{"due_at": null, "reason": "r"}"#,
            "notes" | "mails" => r#"{"text": "t"}"#,
            "hand-over" => r#"{"to": "clerk-2"}"#,
            _ => "{}",
        };
        let path = route
            .replace("{id}", id_of(&item))
            .replace("{attachment}", "1");
        stale.send(&method, &path, body).refused(412, "outdated");
    }

    // So do the calls by subject, even where the subject has no item.
    let replacement = json!({ "kind": "incoming", "title": "Older" });
    for path in ["/subjects/credit/1", "/subjects/credit/2"] {
        let reply = stale.put(path, replacement.clone());
        reply.refused(412, "outdated");
    }
    stale.delete("/subjects/credit/1").refused(412, "outdated");
    assert_eq!(site.reread(&item), before);

    let current = site.user("gateway").with("If-Match", "\"2\"");
    let replaced = current.put("/subjects/credit/1", replacement);
    assert_eq!(replaced.header("etag"), "\"3\"");
}

#[test]
fn a_page_shows_the_change_first_and_keeps_what_was_typed() {
    let site = Site::new();
    let work = credit(&site, "5000");
    let page = at(&work, "");
    let clerk = Browser::sign_in(&site, "clerk-1");
    clerk.submit(&page, "do=claim").is(303);
    let stale = clerk.hidden_fields(&page);

    edit(&site, "gateway", &work, json!({ "amount": "900000" }));
    let refused = clerk.submit(&page, &format!("{stale}&do=complete&outcome=Checked+twice"));
    assert_eq!(refused.status, 412);
    assert_contains(&refused.text, r#"value="Checked twice""#);
    let change =
        "What changed Today 10:00 gateway changed its amount from 5 000 EUR to 900 000 EUR";
    assert_contains(&refused.words(), change);

    let fresh = clerk.hidden_fields(&page);
    clerk.submit(&page, &format!("{fresh}&do=complete")).is(303);
    assert_has!(site.reread(&work)["release"], { "amount": "900000", "levels": ["C", "A"] });
}

#[test]
fn a_signer_the_diary_and_a_leads_list_refuse_a_stale_form_too() {
    let site = Site::new();
    let lead = Browser::sign_in(&site, "lead-1");
    let release = site.credit_by("clerk-1", "20000 EUR", json!({}));
    let signature = site.step_of(&release);
    let diary_entry = site.item("t", json!({ "kind": "diary", "not_before": "2027-03-01" }));
    let in_list = site.item("t", json!({}));

    for (item, page, fields) in [
        (&signature, at(&signature, ""), "do=sign"),
        (&diary_entry, "/diary".to_owned(), "do=cancel"),
        (&in_list, "/handling".to_owned(), "do=cancel"),
    ] {
        let id = id_of(item);
        let load_form = || format!("id={id}&{fields}&{}", lead.hidden_fields(&page));
        let stale_form = load_form();

        edit(&site, "gateway", item, json!({ "title": "Changed" }));
        lead.submit(&page, &stale_form).is(412);
        assert_has!(site.reread(item), { "finished_at": null });

        lead.submit(&page, &load_form()).is(303);
    }
}

#[test]
fn a_lead_does_not_undo_an_assignment_that_their_list_did_not_show() {
    let site = Site::new();
    let item = site.item("t", json!({}));
    let id = id_of(&item);
    let lead = Browser::sign_in(&site, "lead-1");
    let stale = lead.hidden_fields("/handling");

    site.user("lead-2")
        .post(&at(&item, "/assign"), json!({ "assignee": "clerk-2" }))
        .ok();
    let form = format!("{stale}&id={id}&do=assign&to=user/clerk-1");
    lead.submit("/handling", &form).is(412);

    assert_has!(site.reread(&item), { "assignee": "clerk-2" });
}

#[test]
fn a_new_item_that_is_sent_twice_is_created_once() {
    let site = Site::new();
    let clerk = Browser::sign_in(&site, "clerk-1");
    let form = format!("{}&kind=registered&title=Once", clerk.hidden_fields("/new"));

    clerk.submit("/new", &form).is(303);
    clerk.submit("/new", &form).is(303);

    assert_eq!(listed(&site, "/items", "title"), ["Once"]);
}

#[test]
fn taking_pausing_and_putting_back_are_refused_on_an_outdated_page() {
    let site = Site::new();
    let item = credit(&site, "5000");
    let path = at(&item, "");
    let clerk = Browser::sign_in(&site, "clerk-1");

    for verb in ["claim", "pause", "claim", "put-back"] {
        let version = site.reread(&item)["version"].clone();
        assert_contains(&clerk.hidden_fields(&path), &format!("version={version}"));
        let title = format!("After version {version}");
        let changed = edit(&site, "gateway", &item, json!({ "title": title }));

        clerk
            .submit(&path, &format!("do={verb}&version={version}"))
            .is(412);
        let current = &changed["version"];
        clerk
            .submit(&path, &format!("do={verb}&version={current}"))
            .is(303);
    }
}

#[test]
fn a_clerk_who_has_lost_the_item_is_shown_what_they_typed() {
    let site = Site::new();
    let item = credit(&site, "5000");
    let path = at(&item, "");
    let clerk = Browser::sign_in(&site, "clerk-1");
    clerk.submit(&path, "do=claim").is(303);
    site.user("lead-1").call(&at(&item, "/cancel")).ok();

    let reply = clerk.submit(&path, "do=complete&outcome=Paid+in+full");

    reply.is(409);
    assert_contains(&reply.words(), "What you typed Paid in full");
}
