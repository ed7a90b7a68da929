//! The documents of a case.

use serde_json::{Value, json};

use crate::{
    cases::{add_actions, current_step, finish_step, payment},
    pages::Browser,
    support::{Client, Site, assert_contains, assert_has, at, at_once, column, id_of},
};

#[track_caller]
fn attach(site: &Site, user: &str, item: &Value, name: &str, content: &str) -> Value {
    site.user(user)
        .attach(&at(item, "/attachments"), name, content)
        .is(201)
}

fn path_of(item: &Value, document: &Value) -> String {
    at(item, &format!("/attachments/{}", id_of(document)))
}

pub fn documents_of(site: &Site, item: &Value) -> Value {
    site.user("gateway").get(&at(item, "/attachments")).ok()
}

fn count_rows(site: &Site, table: &str) -> String {
    let sql = format!("SELECT '' || count(*) FROM {table}");
    site.database.query(&sql).remove(0)
}

#[test]
fn a_document_is_listed_and_read_back_on_any_node() {
    let site = Site::new();
    let item = site.item("t", json!({}));

    let document = attach(&site, "clerk-1", &item, "Röder 1.pdf", "abc");

    assert_has!(document, {
        "name": "Röder 1.pdf", "size": 3, "content_type": "application/pdf", "added_by": "clerk-1",
        "sha256": "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad",
    });
    assert_has!(documents_of(&site, &item), { "data": [document] });
    assert_eq!(site.events(&item), ["created", "attached"]);

    let elsewhere = Client::api(&site.second_node_if_shared(), &site.token("clerk-2"));
    let reply = elsewhere.get(&path_of(&item, &document));
    assert_eq!(reply.text, "abc");
    assert_contains(reply.header("content-disposition"), "R%C3%B6der%201%2Epdf");

    let other = site.item("Of another case", json!({}));
    elsewhere.get(&path_of(&other, &document)).is(404);
}

#[test]
fn content_is_stored_once_and_goes_with_its_last_case() {
    let site = Site::new();
    let items = [site.item("a", json!({})), site.item("b", json!({}))];
    let content: String = (0..200_000).map(|number| format!("{number},")).collect();
    site.token("clerk-1");

    let twice_each = [&items[0], &items[0], &items[1], &items[1]];
    let documents = at_once(&twice_each, |item| {
        attach(&site, "clerk-1", item, "f.txt", &content)
    });
    assert_eq!(documents[0], documents[1]);
    assert_eq!(count_rows(&site, "attachments"), "2");

    site.revise("/balancing", json!({ "retention": "1h" }));
    let end_and_purge = |item: &Value| {
        site.user("gateway").call(&at(item, "/cancel")).ok();
        site.pass("2h");
        site.balance();
        site.pass("2h");
        site.step_housekeeping();
    };

    end_and_purge(&items[0]);
    assert_eq!(count_rows(&site, "file_pieces"), "3");
    let reply = site.user("clerk-1").get(&path_of(&items[1], &documents[2]));
    assert!(reply.text == content);

    end_and_purge(&items[1]);
    for table in ["attachments", "files", "file_pieces"] {
        assert_eq!(count_rows(&site, table), "0", "{table}");
    }
}

#[test]
fn signers_see_what_the_maker_completed_with_and_what_came_later() {
    let site = Site::with(add_actions);
    let first = payment(&site);
    let invoice = attach(&site, "clerk-1", &first, "invoice.pdf", "1");
    finish_step(&site, "clerk-1", "clear");
    let work = finish_step(&site, "clerk-1", "paid");

    // It makes no difference to which item of the case a document is added.
    attach(&site, "clerk-1", &work, "swapped.pdf", "2");
    let signature = current_step(&site);
    let later = |item: &Value| column(&documents_of(&site, item), "later");
    assert_eq!(later(&signature), ["false", "true"]);

    let withdraw = path_of(&work, &invoice) + "/withdraw";
    let reason = json!({ "reason": "r" });
    let reply = site.user("clerk-1").post(&withdraw, reason.clone());
    reply.refused(409, "release-pending");

    site.user("lead-1")
        .post(&at(&signature, "/return"), reason)
        .ok();
    finish_step(&site, "clerk-1", "paid");
    assert_eq!(later(&current_step(&site)), ["false", "false"]);
    assert_eq!(later(&signature), ["false", "true"]);
}

#[test]
fn a_withdrawn_document_leaves_a_trace_and_only_an_auditor_reads_it() {
    let site = Site::with(|office| {
        office["users"]["auditor"] = json!({ "roles": ["auditor"], "entities": ["hamburg"] });
    });
    let item = site.item("t", json!({}));
    let path = path_of(
        &item,
        &attach(&site, "clerk-1", &item, "wrong.pdf", "private"),
    );
    let withdraw = |user: &str| {
        let reason = json!({ "reason": "Another customer's" });
        site.user(user).post(&format!("{path}/withdraw"), reason)
    };

    withdraw("clerk-2").refused(403, "not-yours");
    withdraw("clerk-1").ok();
    withdraw("lead-1").refused(409, "withdrawn");

    let listed = &documents_of(&site, &item)["data"][0];
    assert_has!(listed["withdrawn"], { "by": "clerk-1", "reason": "Another customer's" });
    assert_eq!(
        site.events(&item),
        ["created", "attached", "attachment-withdrawn"]
    );
    site.user("lead-1").get(&path).refused(403, "withdrawn");
    assert_eq!(site.user("auditor").get(&path).text, "private");

    // The way back is to add it again.
    let again = attach(&site, "clerk-1", &item, "wrong.pdf", "private");
    assert_has!(again, { "withdrawn": null });
}

#[test]
fn only_pdfs_and_raster_images_open_in_the_browser() {
    let site = Site::new();
    let item = site.item("t", json!({}));

    for (name, content_type, disposition) in [
        ("a.html", "application/octet-stream", "attachment;"),
        ("a.svg", "application/octet-stream", "attachment;"),
        ("a.xml", "application/octet-stream", "attachment;"),
        ("a.png", "image/png", "inline;"),
        ("a.pdf", "application/pdf", "inline;"),
    ] {
        let document = attach(&site, "clerk-1", &item, name, "<script>alert(1)</script>");
        let reply = site.user("clerk-1").get(&path_of(&item, &document));

        assert_eq!(reply.header("content-type"), content_type, "{name}");
        assert_contains(reply.header("content-disposition"), disposition);
        assert_eq!(reply.header("x-content-type-options"), "nosniff");
        assert_contains(
            reply.header("content-security-policy"),
            "default-src 'none'",
        );
    }
}

#[test]
fn an_upload_that_is_empty_malformed_or_too_large_stores_nothing() {
    let site = Site::new();
    let path = at(&site.item("t", json!({})), "/attachments");
    let clerk = site.user("clerk-1").with("Connection", "close");

    clerk.attach(&path, "empty.txt", "").invalid(&["file"]);
    clerk.attach(&path, "", "no name").invalid(&["file"]);
    clerk.upload(&path, "not a form").invalid(&["file"]);

    let too_large = vec![b'x'; (50 << 20) + 1];
    let problem = clerk
        .attach(&path, "large.txt", too_large)
        .refused(413, "too-large");
    assert_contains(&problem.to_string(), "50 MiB");
    assert_eq!(count_rows(&site, "files"), "0");
}

#[test]
fn work_is_not_completed_from_a_page_that_lacks_a_colleagues_document() {
    let site = Site::new();
    let item = site.item("t", json!({}));
    let page = at(&item, "");
    let clerk = Browser::sign_in(&site, "clerk-1");
    clerk.submit(&page, "do=claim").is(303);
    let form = format!("{}&do=complete", clerk.hidden_fields(&page));

    attach(&site, "clerk-1", &item, "own.pdf", "1");
    assert_eq!(site.reread(&item)["version"], item["version"]);
    attach(&site, "clerk-2", &item, "other.pdf", "2");

    let reply = clerk.submit(&page, &form);
    reply.is(412);
    let (_, changes) = reply.text.split_once("What changed").unwrap();
    assert_contains(changes.split("</section>").next().unwrap(), "other.pdf");
}

#[test]
fn only_a_lead_withdraws_a_document_that_has_been_signed() {
    let site = Site::with(add_actions);
    let first = payment(&site);
    let document = attach(&site, "clerk-1", &first, "invoice.pdf", "1");
    finish_step(&site, "clerk-1", "clear");
    let release = finish_step(&site, "clerk-1", "paid")["release"].take();
    site.sign("lead-1", &release).ok();

    let path = path_of(&first, &document) + "/withdraw";
    let reason = json!({ "reason": "r" });
    site.user("clerk-1")
        .post(&path, reason.clone())
        .refused(403, "not-yours");
    site.user("lead-1").post(&path, reason).ok();
}
