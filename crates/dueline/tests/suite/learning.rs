//! Tests of learning how long work takes. An enquiry is set to take 30 minutes.

use serde_json::{Value, json};

use crate::{
    pages::Browser,
    support::{Site, assert_contains, assert_has, at, column},
};

/// Has a clerk work on one enquiry for each of these numbers of minutes.
fn work_for(site: &Site, minutes: impl IntoIterator<Item = u32>, fields: Value) {
    let clerk = site.user("clerk-1");
    for minutes in minutes {
        let mut fields = fields.clone();
        fields["action"] = json!("enquiry");
        let item = site.item("Enquiry", fields);
        clerk.call(&at(&item, "/claim")).ok();
        site.pass(&format!("{minutes}m"));
        clerk.call(&at(&item, "/complete")).ok();
    }
    site.balance();
}

/// Returns twenty times whose mean is ten minutes.
fn usual_minutes() -> impl Iterator<Item = u32> {
    [6, 8, 10, 12, 14].into_iter().cycle().take(20)
}

fn learned(site: &Site) -> Value {
    site.user("lead-1").get("/report/takes").ok()["data"][0].clone()
}

fn takes(site: &Site) -> Value {
    site.user("admin").get("/actions/enquiry").ok()["takes"].clone()
}

#[test]
fn items_that_were_left_open_or_had_a_time_of_their_own_are_not_learned_from() {
    let site = Site::new();
    work_for(&site, usual_minutes().chain([70, 75, 960]), json!({}));
    work_for(&site, [20], json!({ "takes": "20m" }));

    let learned = learned(&site);
    assert_has!(learned, { "action": "enquiry", "signature": false, "configured": "30m" });
    assert_has!(learned["learned"], { "takes": "10m", "cases": 20, "left_out": 3 });
    assert_has!(learned["learned"], { "low_seconds": 480, "high_seconds": 720 });
    assert_eq!(takes(&site), "30m");
}

#[test]
fn an_admin_accepts_the_time_that_they_saw_and_open_items_follow() {
    let site = Site::new();
    let admin = site.user("admin");
    work_for(&site, [10; 9], json!({}));
    admin
        .call("/actions/enquiry/accept-takes")
        .refused(409, "too-few-cases");

    work_for(&site, [10], json!({}));
    let open = site.item("Open", json!({ "action": "enquiry" }));
    admin
        .post("/actions/enquiry/accept-takes", json!({ "takes": "12m" }))
        .refused(412, "outdated");
    admin
        .post(
            "/actions/enquiry/accept-takes",
            json!({ "configured": "20m" }),
        )
        .refused(412, "outdated");

    let browser = Browser::sign_in(&site, "admin");
    assert_contains(
        &browser.words("/reports"),
        "Answer an enquiry 30 min 10 min",
    );
    browser
        .submit("/reports", "action=enquiry&signature=false&takes=10m")
        .is(303);
    assert_has!(site.reread(&open), { "takes": "10m" });
    let versions = admin.get("/actions/enquiry/versions").ok();
    assert_has!(versions["data"][0], { "version": 2, "by": "admin" });
}

#[test]
fn learn_takes_makes_a_version_of_a_real_difference_at_most_once_a_day() {
    let site = Site::with(|office| office["balancing"]["learn_takes"] = json!(true));
    work_for(&site, usual_minutes().take(19), json!({}));
    assert_eq!(takes(&site), "30m");
    work_for(&site, [14], json!({}));
    assert_eq!(takes(&site), "10m");

    work_for(&site, [18; 20], json!({}));
    assert_eq!(takes(&site), "10m");
    site.pass("24h");
    site.balance();
    assert_eq!(takes(&site), "14m");

    site.pass("24h");
    work_for(&site, [18; 2], json!({}));
    let versions = site.user("admin").get("/actions/enquiry/versions").ok();
    assert_eq!(column(&versions, "version"), ["3", "2", "1"]);

    site.revise("/actions/enquiry", json!({ "takes": "60m" }));
    site.balance();
    assert_eq!(takes(&site), "60m");
}

#[test]
fn under_four_eyes_a_learned_time_waits_for_a_second_admin() {
    let site = Site::under_four_eyes(json!(["actions"]));
    site.revise("/balancing", json!({ "learn_takes": true }));
    work_for(&site, usual_minutes(), json!({}));
    assert_eq!(takes(&site), "30m");

    site.user("admin")
        .call("/actions/enquiry/accept-takes")
        .is(202);
    assert_eq!(takes(&site), "30m");
}
