use super::*;

#[test]
fn what_is_being_signed_can_not_be_changed_or_completed() {
    let site = Site::new();
    let (gateway, signer) = (site.user("gateway"), site.user("lead-1"));
    let item = site.step_of(
        &gateway
            .post("/releases", from_host("1", "20000", "clerk-1"))
            .is(201),
    );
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
    gateway
        .patch(
            &at(&site.item("t", json!({})), ""),
            json!({ "kind": "release" }),
        )
        .invalid(&["kind"]);
    for _paused in [false, true] {
        signer.call(&at(&item, "/claim")).ok();
        signer
            .call(&at(&item, "/complete"))
            .refused(409, "needs-signature");
        signer
            .post(&at(&item, "/pause"), json!({ "data": 1 }))
            .refused(409, "release-pending");
        signer.call(&at(&item, "/pause")).ok();
    }
    signer
        .call(&at(&site.item("t", json!({})), "/sign"))
        .refused(409, "not-a-release");
    signer.call(&at(&item, "/sign")).ok();
}

#[test]
fn signing_for_a_clerk_takes_a_grant_of_its_own() {
    let site = Site::new();
    let sign = at(
        &site.step_of(
            &site
                .user("gateway")
                .post("/releases", from_host("1", "20000", "clerk-1"))
                .is(201),
        ),
        "/sign",
    );
    let for_lead = |grant| {
        site.granted("gateway", &[grant])
            .with("Dueline-On-Behalf-Of", "lead-1")
    };
    for_lead("on-behalf")
        .call(&sign)
        .refused(403, "not-granted");
    assert_has!(for_lead("sign").call(&sign).ok()["release"]["signatures"][0], { "by": "lead-1", "via": "gateway" });
}

#[test]
fn a_host_has_its_master_data_signed_by_any_colleague() {
    let site = Site::new();
    let change = json!({
        "kind": "change-release", "subject": { "type": "party", "id": "1" }, "title": "New address", "maker": "clerk-2",
    });
    let release = site.user("gateway").post("/releases", change).is(201);
    site.sign("clerk-2", &release).is(403);
    assert_has!(site.sign("clerk-1", &release).ok(), { "kind": "change-release" });
    assert_has!(site.release(&release), { "state": "released" });
}

#[test]
fn many_releases_begin_together_or_not_at_all() {
    let site = Site::new();
    let bulk = |releases: Value| {
        site.user("gateway")
            .post("/releases/bulk", json!({ "releases": releases }))
    };
    let good = from_host("1", "20000", "clerk-1");
    bulk(json!([good, from_host("2", "1", "nobody"), good]))
        .invalid(&["releases[1].maker", "releases[2].subject"]);
    bulk(json!([good, from_host("2", "1", "clerk-1")])).is(201);
    assert_eq!(
        column(&site.user("gateway").get("/releases").ok(), "state"),
        ["released", "pending"]
    );
    site.user("clerk-1")
        .post("/releases", good)
        .refused(403, "role-required");
}
