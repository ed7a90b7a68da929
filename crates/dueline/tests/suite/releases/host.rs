//! The releases that a host asks for, and what a host may do with them.

use serde_json::{Value, json};

use super::{from_host, listed};
use crate::support::{Site, assert_has, at};

/// Has the host ask for the release of credit 1, and returns the item for its one signature.
fn request_signature(site: &Site) -> Value {
    let request = from_host("1", "20000", "clerk-1");
    let release = site.user("gateway").post("/releases", request).is(201);
    site.step_of(&release)
}

#[test]
fn what_is_being_signed_can_not_be_changed_or_completed() {
    let site = Site::new();
    let gateway = site.user("gateway");
    let signer = site.user("lead-1");
    let item = request_signature(&site);

    // The host can't patch the item, replace it, or ask for its release again.
    for patch in [
        json!({ "amount": "1" }),
        json!({ "currency": "JPY" }),
        json!({ "action": "enquiry" }),
        json!({ "data": 1 }),
        json!({ "reference": "other" }),
    ] {
        gateway
            .patch(&at(&item, ""), patch)
            .refused(409, "release-pending");
    }
    let replacement = json!({ "kind": "incoming", "title": "t" });
    gateway
        .put("/subjects/credit/1?sub_id=signature-1", replacement)
        .refused(409, "release-pending");
    gateway
        .post("/releases", from_host("1", "5", "clerk-1"))
        .refused(409, "release-pending");

    // Nor can it turn another item into a signature.
    let ordinary = site.item("t", json!({}));
    gateway
        .patch(&at(&ordinary, ""), json!({ "kind": "release" }))
        .invalid(&["kind"]);

    // The signer can't complete the item or save data in it, before a pause or after one.
    for _ in 0..2 {
        signer.call(&at(&item, "/claim")).ok();
        signer
            .call(&at(&item, "/complete"))
            .refused(409, "needs-signature");
        signer
            .post(&at(&item, "/pause"), json!({ "data": 1 }))
            .refused(409, "release-pending");
        signer.call(&at(&item, "/pause")).ok();
    }

    let ordinary = site.item("t", json!({}));
    signer
        .call(&at(&ordinary, "/sign"))
        .refused(409, "not-a-release");
    signer.call(&at(&item, "/sign")).ok();
}

#[test]
fn signing_for_a_clerk_takes_a_grant_of_its_own() {
    let site = Site::new();
    let item = request_signature(&site);
    let sign_for_lead = |grant| {
        site.granted("gateway", &[grant])
            .with("Dueline-On-Behalf-Of", "lead-1")
            .call(&at(&item, "/sign"))
    };

    sign_for_lead("on-behalf").refused(403, "not-granted");

    let signed = sign_for_lead("sign").ok();
    assert_has!(signed["release"]["signatures"][0], { "by": "lead-1", "via": "gateway" });
}

#[test]
fn a_host_has_its_master_data_signed_by_any_colleague() {
    let site = Site::new();
    let change = json!({
        "kind": "change-release",
        "subject": { "type": "party", "id": "1" },
        "title": "New address",
        "maker": "clerk-2",
    });
    let release = site.user("gateway").post("/releases", change).is(201);

    site.sign("clerk-2", &release).is(403);
    let signed = site.sign("clerk-1", &release).ok();

    assert_has!(signed, { "kind": "change-release" });
    assert_has!(site.release(&release), { "state": "released" });
}

#[test]
fn many_releases_begin_together_or_not_at_all() {
    let site = Site::new();
    let gateway = site.user("gateway");
    let good = from_host("1", "20000", "clerk-1");

    let faulty = json!({ "releases": [good, from_host("2", "1", "nobody"), good] });
    gateway
        .post("/releases/bulk", faulty)
        .invalid(&["releases[1].maker", "releases[2].subject"]);

    let valid = json!({ "releases": [good, from_host("2", "1", "clerk-1")] });
    gateway.post("/releases/bulk", valid).is(201);
    assert_eq!(listed(&site, "/releases", "state"), ["released", "pending"]);

    site.user("clerk-1")
        .post("/releases", good)
        .refused(403, "role-required");
}
