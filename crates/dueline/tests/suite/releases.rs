//! Tests of releases, in which others sign completed work. This file tests which signatures a
//! release takes, and how it ends.
//!
//! In the test office a credit takes no signature up to 10,000 EUR, one of level C up to 500,000,
//! and then C and A. clerk-2 signs at C up to 250,000 USD, lead-2 at A up to 5,000,000 EUR, and
//! lead-1 at A without a limit.

mod amounts;
mod entered_again;
mod host;
mod signers;
mod stale_views;

use serde_json::{Value, json};

use crate::support::{Site, assert_has, at, column};

/// Creates a credit over this amount, which nobody has worked on yet.
fn credit(site: &Site, euros: &str) -> Value {
    let fields = json!({ "action": "credit-open", "amount": euros, "currency": "EUR" });
    site.item("Credit", fields)
}

/// Returns the body with which a host asks for the release of a credit that was made in the host.
fn from_host(id: &str, euros: &str, maker: &str) -> Value {
    json!({
        "subject": { "type": "credit", "id": id },
        "action": "credit-open",
        "title": "t",
        "amount": euros,
        "currency": "EUR",
        "maker": maker,
    })
}

/// Has someone claim and complete an item, and returns its release.
#[track_caller]
fn complete(site: &Site, maker: &str, item: &Value, completion: Value) -> Value {
    site.work(maker, item, completion)["release"].clone()
}

/// Has someone patch an item, and returns it as it then is.
#[track_caller]
fn edit(site: &Site, editor: &str, item: &Value, fields: Value) -> Value {
    site.user(editor).patch(&at(item, ""), fields).ok()
}

/// Returns the path of something that can be done to a release's open item.
#[track_caller]
fn at_step(site: &Site, release: &Value, rest: &str) -> String {
    at(&site.step_of(release), rest)
}

/// Returns one field of each row of a list, as the host sees it.
#[track_caller]
fn listed(site: &Site, path: &str, field: &str) -> Vec<String> {
    column(&site.user("gateway").get(path).ok(), field)
}

fn add_rate_for_chf(site: &Site) {
    let rates = json!({ "USD": "0.90", "CHF": "1.05" });
    site.revise("/organisation", json!({ "rates": rates }));
}

/// Changes the settings so that a credit of any amount takes no signature.
fn stop_requiring_signatures(site: &Site) {
    let bands = json!([{ "levels": [] }]);
    site.revise("/actions/credit-open", json!({ "signatures": bands }));
}

#[test]
fn the_band_that_holds_the_amount_gives_the_levels() {
    let site = Site::new();

    for (amount, levels, state) in [
        ("10000.00 EUR", json!([]), "released"),
        ("10000.01 EUR", json!(["C"]), "pending"),
        ("500000 EUR", json!(["C"]), "pending"),
        ("500000.01 EUR", json!(["C", "A"]), "pending"),
        ("11111.11 USD", json!([]), "released"),
        ("11111.12 USD", json!(["C"]), "pending"),
        // This is 10,000.002 EUR, which rounding to cents would let through.
        ("1666667 JPY", json!(["C"]), "pending"),
    ] {
        let release = site.credit_by("clerk-1", amount, json!({}));
        assert_has!(release, { "levels": levels, "state": state });
        assert_eq!(release["item"].is_null(), state == "released");
    }

    let without_amount = site.item("t", json!({ "action": "credit-open" }));
    let release = complete(&site, "clerk-1", &without_amount, json!({}));
    assert_has!(release, { "levels": ["C", "A"] });

    let raised = site.credit_by("clerk-1", "5 EUR", json!({ "amount": "20000" }));
    assert_has!(raised, { "levels": ["C"], "amount": "20000" });

    let without_bands = site.item("t", json!({ "action": "enquiry" }));
    assert_has!(site.work("clerk-1", &without_bands, json!({})), { "release": null });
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
        let release = site.credit_by("clerk-1", amount, json!({}));
        site.sign("clerk-2", &release).is(status);
    }

    let large = site.credit_by("clerk-1", "600000 EUR", json!({}));
    let problem = site.sign("clerk-2", &large).is(403);
    assert_has!(problem, { "detail": "clerk-2 may sign only up to 250000 USD" });

    // A limit for the action replaces the general one, but the level must be high enough too.
    let give_level = |level: &str| {
        let actions = json!({ "credit-open": { "limit": "600000", "currency": "EUR" } });
        let rights = json!({ "level": level, "limit": "1", "actions": actions });
        site.revise("/users/clerk-2", json!({ "release": rights }));
    };
    give_level("D");
    let problem = site.sign("clerk-2", &large).is(403);
    assert_has!(problem, { "detail": "clerk-2 does not have the signing level C" });
    give_level("B");
    site.sign("clerk-2", &large).ok();
}

#[test]
fn each_signature_is_an_item_with_the_deadline_and_data_of_the_work() {
    let site = Site::new();
    let fields = json!({
        "action": "credit-open",
        "amount": "600000",
        "currency": "EUR",
        "customer": "acme",
        "team": "credits",
        "subject": { "type": "credit", "id": "7" },
        "data": { "draft": 1 },
    });
    let work = site.item("Credit", fields);
    site.pass("1h");
    let release = complete(&site, "clerk-1", &work, json!({}));
    // New bands don't change a release that has begun.
    stop_requiring_signatures(&site);

    for (number, level, signer) in [(1, "C", "lead-1"), (2, "A", "lead-2")] {
        assert_eq!(listed(&site, "/items", "level"), [level]);
        assert_has!(site.step_of(&release), {
            "kind": "release",
            "takes": "10m",
            "due_at": work["due_at"],
            "data": { "draft": 1 },
            "subject": { "type": "credit", "id": "7", "sub_id": format!("signature-{number}") },
            "priority": 1,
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
    let lead = site.user("lead-1");
    let release = site.credit_by("clerk-1", "600000 EUR", json!({}));
    site.sign("lead-2", &release).ok();

    // The second signer returns the work, which takes a reason.
    let path = at_step(&site, &release, "/return");
    let without_reason = lead.post(&path, json!({ "reason": " " }));
    without_reason.invalid(&["reason"]);
    let returned = lead.post(&path, json!({ "reason": "Wrong amount" })).ok();
    assert_has!(returned["release"], {
        "state": "returned",
        "signatures": [],
        "reason": "Wrong amount",
    });

    // The maker gets a correction, whose action can't be changed.
    let correction = site.step_of(&release);
    assert_has!(correction, {
        "kind": "correction",
        "assignee": "clerk-1",
        "assignment": "manual",
        "takes": "45m",
    });
    site.user("gateway")
        .patch(&at(&correction, ""), json!({ "action": "enquiry" }))
        .refused(409, "release-pending");

    // Another clerk makes the correction, and so may not sign. The first signer may sign again.
    let assignment = json!({ "assignee": "clerk-2" });
    lead.post(&at(&correction, "/assign"), assignment).ok();
    let corrected = complete(&site, "clerk-2", &correction, json!({ "amount": "60000" }));
    assert_has!(corrected, {
        "id": release["id"],
        "state": "pending",
        "levels": ["C", "A"],
        "amount": "60000",
    });
    site.sign("clerk-2", &release).is(403);
    site.sign("lead-2", &release).ok();
    assert_has!(site.sign("lead-1", &release).ok()["release"], { "state": "released" });
}

#[test]
fn follow_ups_wait_for_the_release_and_go_with_its_failure() {
    let site = Site::new();
    let lead = site.user("lead-1");
    let subject = json!({ "type": "fee", "id": "1" });
    let completion = json!({
        "follow_ups": [
            { "kind": "diary", "title": "Fee", "subject": subject },
            { "kind": "generated", "title": "Advise" },
        ],
    });
    let signed = site.credit_by("clerk-1", "20000 EUR", completion.clone());
    let rejected = site.credit_by("clerk-1", "20000 EUR", completion.clone());
    let cancelled = site.credit_by("clerk-1", "20000 EUR", completion);

    let reject = at_step(&site, &rejected, "/reject");
    lead.post(&reject, json!({ "reason": "No" })).ok();
    lead.call(&at_step(&site, &cancelled, "/cancel")).ok();
    assert_eq!(listed(&site, "/items", "title"), ["Credit"]);
    let states = listed(&site, "/releases", "state");
    assert_eq!(states, ["cancelled", "rejected", "pending"]);

    // A follow-up is created even if another item has taken its subject meanwhile.
    site.item("Took its subject", json!({ "subject": subject }));
    site.sign("lead-1", &signed).ok();
    let titles = listed(&site, "/items", "title");
    assert_eq!(titles, ["Took its subject", "Fee", "Advise"]);
    assert_eq!(site.database.query("SELECT item FROM follow_ups"), [""; 0]);
}

#[test]
fn a_refused_completion_begins_nothing() {
    let site = Site::new();
    let work = credit(&site, "300000");
    let clerk = site.user("clerk-1");
    clerk.call(&at(&work, "/claim")).ok();
    let path = at(&work, "/complete");

    for releaser in ["clerk-1", "clerk-2"] {
        let reply = clerk.post(&path, json!({ "releaser": releaser }));
        assert_has!(reply.refused(422, "not-eligible"), { "field": "releaser" });
    }
    let completion = json!({ "follow_ups": [{ "kind": "release", "title": "t" }] });
    let reply = clerk.post(&path, completion);
    reply.invalid(&["follow_ups[0].kind"]);

    assert_has!(site.reread(&work), { "state": "held", "release": null });
    assert_eq!(clerk.all("/releases?limit=9"), json!([]));
}

#[test]
fn a_release_waits_for_its_rate_and_says_so() {
    let site = Site::new();
    let large = site.credit_by("clerk-1", "600000 CHF", json!({}));
    let small = site.credit_by("clerk-1", "9000 CHF", json!({}));

    assert_has!(large, { "state": "waiting-for-rate", "reason": "there is no rate for CHF" });
    assert_has!(site.balance(), { "unassigned": 2 });
    assert_eq!(site.alerts(), ["There is no rate for CHF"]);
    let why = site.user("lead-1").get(&at_step(&site, &large, "/why"));
    assert_has!(why.ok(), {
        "assignment": "Nobody is eligible: the release waits for a rate for CHF.",
    });
    site.sign("lead-1", &large).refused(403, "not-eligible");

    add_rate_for_chf(&site);
    assert_has!(site.release(&small), { "state": "released", "item": null });
    assert_has!(site.release(&large), { "state": "pending", "levels": ["C", "A"], "reason": null });
    site.sign("clerk-2", &large).is(403);
    site.sign("lead-1", &large).ok();
}
