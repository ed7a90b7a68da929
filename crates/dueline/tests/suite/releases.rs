//! In the test office a credit takes no signature up to 10,000 EUR, one of level C up to 500,000, and then C and A.
//! clerk-2 signs at C up to 250,000 USD, lead-2 at A up to 5,000,000 EUR, and lead-1 at A without a limit.

mod amounts;
mod stale_views;

use serde_json::{Value, json};

use crate::{
    pages::Browser,
    support::{Site, assert_has, at, at_once, column},
};

fn from_host(id: &str, amount: &str, maker: &str) -> Value {
    let subject = json!({ "type": "credit", "id": id });
    json!({
        "subject": subject, "action": "credit-open", "title": "t", "amount": amount, "currency": "EUR", "maker": maker,
    })
}

#[test]
fn the_band_that_holds_the_amount_gives_the_levels() {
    let site = Site::new();
    for (amount, levels) in [
        ("10000.00 EUR", json!([])),
        ("10000.01 EUR", json!(["C"])),
        ("500000 EUR", json!(["C"])),
        ("500000.01 EUR", json!(["C", "A"])),
        ("11111.11 USD", json!([])),
        ("11111.12 USD", json!(["C"])),
        // 10,000.002 EUR, which rounding to cents would let through.
        ("1666667 JPY", json!(["C"])),
    ] {
        let release = site.credit_by("clerk-1", amount, json!({}));
        let state = if levels == json!([]) {
            "released"
        } else {
            "pending"
        };
        assert_has!(release, { "levels": levels, "state": state });
        assert_eq!(release["item"].is_null(), state == "released");
    }
    let without_amount = site.item("t", json!({ "action": "credit-open" }));
    assert_has!(site.work("clerk-1", &without_amount, json!({}))["release"], { "levels": ["C", "A"] });
    assert_has!(site.credit_by("clerk-1", "5 EUR", json!({ "amount": "20000" })), { "levels": ["C"], "amount": "20000" });
    assert_has!(site.work("clerk-1", &site.item("t", json!({ "action": "enquiry" })), json!({})), { "release": null });
}

#[test]
fn a_limit_holds_across_currencies_and_per_action() {
    let site = Site::new();
    for (amount, status) in [
        ("225000 EUR", 200),
        ("225000.01 EUR", 403),
        ("250000 USD", 200),
        ("250000.01 USD", 403),
        ("37500001 JPY", 403),
    ] {
        site.sign("clerk-2", &site.credit_by("clerk-1", amount, json!({})))
            .is(status);
    }
    let large = site.credit_by("clerk-1", "600000 EUR", json!({}));
    assert_has!(site.sign("clerk-2", &large).is(403), { "detail": "clerk-2 may sign only up to 250000 USD" });
    let own = json!({ "credit-open": { "limit": "600000", "currency": "EUR" } });
    site.revise(
        "/users/clerk-2",
        json!({ "release": { "level": "D", "limit": "1", "actions": own } }),
    );
    assert_has!(site.sign("clerk-2", &large).is(403), { "detail": "clerk-2 does not have the signing level C" });
    site.revise(
        "/users/clerk-2",
        json!({ "release": { "level": "B", "limit": "1", "actions": own } }),
    );
    site.sign("clerk-2", &large).ok();
}

#[test]
fn each_signature_is_an_item_with_the_deadline_and_data_of_the_work() {
    let site = Site::new();
    let fields = json!({
        "action": "credit-open", "amount": "600000", "currency": "EUR", "customer": "acme", "team": "credits",
        "subject": { "type": "credit", "id": "7" }, "data": { "draft": 1 },
    });
    let work = site.item("Credit", fields);
    site.pass("1h");
    let release = site.work("clerk-1", &work, json!({}))["release"].clone();
    site.revise(
        "/actions/credit-open",
        json!({ "signatures": [{ "levels": [] }] }),
    );
    for (number, level, signer) in [(1, "C", "lead-1"), (2, "A", "lead-2")] {
        let subject =
            json!({ "type": "credit", "id": "7", "sub_id": format!("signature-{number}") });
        assert_eq!(
            column(&site.user("gateway").get("/items").ok(), "level"),
            [level]
        );
        assert_has!(site.step_of(&release), {
            "kind": "release", "takes": "10m", "due_at": work["due_at"], "data": { "draft": 1 }, "subject": subject, "priority": 1,
        });
        assert_has!(site.sign(signer, &release).ok(), { "state": "done", "outcome": "signed" });
    }
    site.balance();
    let release = &site.reread(&work)["release"];
    assert_has!(release, { "state": "released", "item": null });
    assert_eq!(column(&release["signatures"], "by"), ["lead-1", "lead-2"]);
    assert_eq!(
        site.events(&work),
        [
            "created",
            "claimed",
            "completed",
            "release-started",
            "released"
        ]
    );
}

#[test]
fn nobody_signs_their_own_work_or_signs_twice() {
    let site =
        Site::with(|office| office["users"]["lead-1"]["roles"] = json!(["clerk", "lead", "admin"]));
    let (maker, release) = (
        site.user("lead-1"),
        site.credit_by("lead-1", "600000 EUR", json!({})),
    );
    let item = site.step_of(&release);
    maker
        .post(
            "/absences",
            json!({ "user": "lead-2", "from": "2027-02-01", "until": "2027-02-01", "substitute": "lead-1" }),
        )
        .is(201);
    assert_has!(site.balance(), { "dealt": 0, "unassigned": 1 });
    assert!(
        maker.get("/board").ok()["stuck"][0]["reason"]
            .as_str()
            .unwrap()
            .contains("made the work")
    );
    let why = maker.get(&at(&item, "/why")).ok();
    assert!(
        why["excluded"]
            .as_array()
            .unwrap()
            .contains(&json!({ "user": "lead-1", "reason": "made or corrected this work" }))
    );

    let through_gateway = site
        .granted("gateway", &["sign"])
        .with("Dueline-On-Behalf-Of", "lead-1");
    let in_anothers_name = site
        .granted("lead-1", &["sign"])
        .with("Dueline-On-Behalf-Of", "lead-2");
    let browser = Browser::sign_in(&site, "lead-1");
    for assignment in [json!({ "free": true }), json!({ "assignee": "lead-2" })] {
        maker.post(&at(&item, "/assign"), assignment).ok();
        for client in [&maker, &through_gateway, &in_anothers_name] {
            client
                .call(&at(&item, "/sign"))
                .refused(403, "not-eligible");
            client
                .post(&at(&item, "/return"), json!({ "reason": "r" }))
                .refused(403, "not-eligible");
            client
                .post(&at(&item, "/reject"), json!({ "reason": "r" }))
                .refused(403, "not-eligible");
        }
        browser.submit(&at(&item, ""), "do=sign").is(403);
        maker
            .call(&at(&item, "/claim"))
            .refused(403, "not-eligible");
        maker.call("/items/next").is(204);
        assert_eq!(maker.all("/worklist?limit=9"), json!([]));
    }
    maker
        .post(
            &at(&item, "/assign"),
            json!({ "assignee": "lead-1", "urgent": true }),
        )
        .refused(422, "not-eligible");
    maker
        .patch(&at(&item, ""), json!({ "kind": "incoming" }))
        .refused(409, "release-pending");
    assert_eq!(site.events(&item), ["created", "freed", "assigned"]);

    site.sign("lead-2", &release).ok();
    assert_has!(site.sign("lead-2", &release).is(403), { "detail": "lead-2 has already signed this release" });
    site.sign("lead-1", &release).is(403);
    // Naming another as the maker doesn't help either.
    site.sign(
        "lead-1",
        &maker
            .post("/releases", from_host("1", "20000", "clerk-1"))
            .is(201),
    )
    .is(403);
}

#[test]
fn whoever_entered_or_began_the_work_is_a_maker_too() {
    let site = Site::new();
    let new = json!({ "kind": "registered", "title": "t", "action": "credit-open", "amount": "20000", "currency": "EUR" });
    let work = site.user("lead-2").post("/items", new).is(201);
    for (clerk, verb) in [("clerk-2", "/pause"), ("lead-1", "/unclaim")] {
        site.user(clerk).call(&at(&work, "/claim")).ok();
        site.user(clerk).call(&at(&work, verb)).ok();
        site.user("lead-1")
            .post(&at(&work, "/assign"), json!({ "free": true }))
            .ok();
    }
    assert_has!(site.work("clerk-1", &work, json!({}))["release"], {
        "maker": "clerk-1", "makers": ["clerk-1", "clerk-2", "lead-2"],
    });
}

#[test]
fn of_several_signatures_at_once_one_counts() {
    let site = Site::new();
    let signers = ["lead-1", "lead-2", "lead-1", "lead-2"].map(|signer| site.user(signer));
    for _ in 0..10 {
        let release = site.credit_by("clerk-1", "600000 EUR", json!({}));
        let sign = at(&site.step_of(&release), "/sign");
        let mut statuses = at_once(&signers, |signer| signer.call(&sign).status);
        statuses.sort_unstable();
        assert_eq!(
            (
                statuses,
                column(&site.release(&release)["signatures"], "by").len()
            ),
            (vec![200, 409, 409, 409], 1)
        );
    }
}

#[test]
fn a_limit_lowered_after_assignment_holds_at_signing() {
    let site = Site::new();
    let [named, held, dealt] = [json!({ "releaser": "lead-2" }), json!({}), json!({})]
        .map(|completion| site.credit_by("lead-1", "300000 EUR", completion));
    site.balance();
    site.user("lead-2")
        .call(&at(&site.step_of(&held), "/claim"))
        .ok();
    assert_has!(site.step_of(&named), { "assignee": "lead-2", "assignment": "manual" });
    assert_has!(site.step_of(&dealt), { "assignee": "lead-2", "assignment": "automatic" });
    site.revise(
        "/users/lead-2",
        json!({ "release": { "level": "A", "limit": "299999.99" } }),
    );
    for release in [&named, &held, &dealt] {
        let before = site.step_of(release);
        site.sign("lead-2", release).refused(403, "not-eligible");
        assert_eq!(site.step_of(release), before);
    }
    site.revise(
        "/users/clerk-2",
        json!({ "release": { "level": "C", "limit": "300000" } }),
    );
    site.balance();
    assert_has!(site.step_of(&dealt), { "assignee": "clerk-2" });
}

#[test]
fn an_early_slot_spares_the_only_person_for_a_later_one() {
    let site = Site::with(|office| office["users"]["clerk-2"]["release"] = json!({ "level": "C" }));
    let release = site.credit_by("lead-1", "600000 EUR", json!({}));
    site.user("lead-2").call("/items/next").is(204);
    // clerk-2 has far less time left than lead-2, and is soon overloaded.
    site.items(30, json!({ "action": "enquiry", "assignee": "clerk-2" }));
    site.balance();
    assert_has!(site.step_of(&release), { "assignee": "clerk-2" });
    site.user("lead-2").call("/items/next").is(204);
    site.sign("clerk-2", &release).ok();
    site.balance();
    assert_has!(site.step_of(&release), { "assignee": "lead-2", "level": "A" });
}

#[test]
fn a_return_voids_the_signatures_and_the_correction_starts_them_again() {
    let site = Site::new();
    let release = site.credit_by("clerk-1", "600000 EUR", json!({}));
    site.sign("lead-2", &release).ok();
    let send_back = at(&site.step_of(&release), "/return");
    site.user("lead-1")
        .post(&send_back, json!({ "reason": " " }))
        .invalid(&["reason"]);
    let returned = site
        .user("lead-1")
        .post(&send_back, json!({ "reason": "Wrong amount" }))
        .ok();
    assert_has!(returned["release"], { "state": "returned", "signatures": [], "reason": "Wrong amount" });
    let correction = site.step_of(&release);
    assert_has!(correction, { "kind": "correction", "assignee": "clerk-1", "assignment": "manual", "takes": "45m" });
    site.user("gateway")
        .patch(&at(&correction, ""), json!({ "action": "enquiry" }))
        .refused(409, "release-pending");

    site.user("lead-1")
        .post(
            &at(&correction, "/assign"),
            json!({ "assignee": "clerk-2" }),
        )
        .ok();
    let corrected = site.work("clerk-2", &correction, json!({ "amount": "60000" }));
    assert_has!(corrected["release"], { "id": release["id"], "state": "pending", "levels": ["C", "A"], "amount": "60000" });
    site.sign("clerk-2", &release).is(403);
    site.sign("lead-2", &release).ok();
    assert_has!(site.sign("lead-1", &release).ok()["release"], { "state": "released" });
}

#[test]
fn follow_ups_wait_for_the_release_and_go_with_its_failure() {
    let site = Site::new();
    let subject = json!({ "type": "fee", "id": "1" });
    let follow_ups = json!({
        "follow_ups": [{ "kind": "diary", "title": "Fee", "subject": subject }, { "kind": "generated", "title": "Advise" }],
    });
    let [signed, rejected, cancelled] =
        [(); 3].map(|()| site.credit_by("clerk-1", "20000 EUR", follow_ups.clone()));
    let titles = || column(&site.user("gateway").get("/items").ok(), "title");
    site.user("lead-1")
        .post(
            &at(&site.step_of(&rejected), "/reject"),
            json!({ "reason": "No" }),
        )
        .ok();
    site.user("lead-1")
        .call(&at(&site.step_of(&cancelled), "/cancel"))
        .ok();
    assert_eq!(titles(), ["Credit"]);
    assert_eq!(
        column(&site.user("gateway").get("/releases").ok(), "state"),
        ["cancelled", "rejected", "pending"]
    );
    site.item("Took its subject", json!({ "subject": subject }));
    site.sign("lead-1", &signed).ok();
    assert_eq!(titles(), ["Took its subject", "Fee", "Advise"]);
    assert_eq!(site.database.query("SELECT item FROM follow_ups"), [""; 0]);
}

#[test]
fn a_refused_completion_begins_nothing() {
    let site = Site::new();
    let work = site.item(
        "t",
        json!({ "action": "credit-open", "amount": "300000", "currency": "EUR" }),
    );
    let (clerk, complete) = (site.user("clerk-1"), at(&work, "/complete"));
    clerk.call(&at(&work, "/claim")).ok();
    for releaser in ["clerk-1", "clerk-2"] {
        assert_has!(clerk.post(&complete, json!({ "releaser": releaser })).refused(422, "not-eligible"), {
            "field": "releaser",
        });
    }
    clerk
        .post(
            &complete,
            json!({ "follow_ups": [{ "kind": "release", "title": "t" }] }),
        )
        .invalid(&["follow_ups[0].kind"]);
    assert_has!(site.reread(&work), { "state": "held", "release": null });
    assert_eq!(clerk.all("/releases?limit=9"), json!([]));
}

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
fn a_release_waits_for_its_rate_and_says_so() {
    let site = Site::new();
    let [large, small] =
        ["600000 CHF", "9000 CHF"].map(|amount| site.credit_by("clerk-1", amount, json!({})));
    assert_has!(large, { "state": "waiting-for-rate", "reason": "there is no rate for CHF" });
    assert_has!(site.balance(), { "unassigned": 2 });
    assert_eq!(site.alerts(), ["There is no rate for CHF"]);
    let why = site
        .user("lead-1")
        .get(&at(&site.step_of(&large), "/why"))
        .ok();
    assert_has!(why, { "assignment": "Nobody is eligible: the release waits for a rate for CHF." });
    site.sign("lead-1", &large).refused(403, "not-eligible");
    site.revise(
        "/organisation",
        json!({ "rates": { "USD": "0.90", "CHF": "1.05" } }),
    );
    assert_has!(site.release(&small), { "state": "released", "item": null });
    assert_has!(site.release(&large), { "state": "pending", "levels": ["C", "A"], "reason": null });
    site.sign("clerk-2", &large).is(403);
    site.sign("lead-1", &large).ok();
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
