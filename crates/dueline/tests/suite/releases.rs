//! In the test office a credit takes no signature up to 10,000 EUR, one of level C up to 500,000, and then C and A.
//! clerk-2 signs at C up to 250,000 USD, lead-2 at A up to 5,000,000 EUR, and lead-1 at A without a limit.

mod amounts;
mod host;
mod signers;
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
