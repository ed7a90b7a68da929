//! The steps of a case give nobody a way around its signatures.

use serde_json::{Value, json};

use super::{add_actions, assert_case_has_ended, current_step, finish_step, payment};
use crate::support::{Site, assert_has, at};

#[test]
fn lowering_the_amount_in_one_step_saves_no_signature_in_a_later_one() {
    let site = Site::with(add_actions);
    let first = payment(&site);
    site.work(
        "lead-1",
        &first,
        json!({ "outcome": "clear", "amount": "50" }),
    );

    let release = finish_step(&site, "clerk-1", "paid")["release"].take();

    assert_has!(release, { "levels": ["C"], "makers": ["clerk-1", "lead-1"] });
    site.sign("lead-1", &release).refused(403, "not-eligible");
}

#[test]
fn a_returned_step_goes_on_by_the_outcome_of_its_correction() {
    let site = Site::with(add_actions);
    payment(&site);
    finish_step(&site, "clerk-1", "clear");
    let release = finish_step(&site, "clerk-1", "paid")["release"].take();
    let send_back = || {
        let path = at(&site.step_of(&release), "/return");
        site.user("lead-1")
            .post(&path, json!({ "reason": "r" }))
            .ok();
    };

    send_back();
    finish_step(&site, "clerk-1", "paid");
    assert_has!(site.release(&release), { "state": "pending", "next_action": "advise" });

    send_back();
    finish_step(&site, "clerk-1", "dropped");
    assert_has!(site.release(&release), { "state": "cancelled" });
    assert_case_has_ended(&site);
}

#[test]
fn a_rejected_step_ends_its_case() {
    let site = Site::with(add_actions);
    payment(&site);
    finish_step(&site, "clerk-1", "clear");
    finish_step(&site, "clerk-1", "paid");

    let path = at(&current_step(&site), "/reject");
    site.user("lead-1")
        .post(&path, json!({ "reason": "r" }))
        .ok();

    assert_case_has_ended(&site);
}

/// Has a clerk enter a payment whose subject is always the same.
fn enter(site: &Site, amount: &str) {
    let item = json!({
        "kind": "registered", "title": "t", "action": "screen", "amount": amount, "currency": "EUR",
        "subject": { "type": "payment", "id": "1" }, "fields": { "vessel": "Aurora" },
    });
    site.user("clerk-1").post("/items", item).is(201);
}

/// Takes a case through its first two steps, and returns the release of the second.
fn screen_and_pay(site: &Site) -> Value {
    finish_step(site, "clerk-1", "clear");
    finish_step(site, "clerk-1", "paid")["release"].take()
}

#[test]
fn a_case_that_is_entered_again_keeps_the_amount_that_was_never_released() {
    let endings: [fn(&Site); 3] = [
        |site| {
            finish_step(site, "clerk-1", "withdrawn");
        },
        |site| {
            finish_step(site, "clerk-1", "clear");
            finish_step(site, "clerk-1", "dropped");
        },
        |site| {
            screen_and_pay(site);
            let path = at(&current_step(site), "/reject");
            site.user("lead-1")
                .post(&path, json!({ "reason": "r" }))
                .ok();
        },
    ];

    for end in endings {
        let site = Site::with(add_actions);
        enter(&site, "900000");
        end(&site);

        enter(&site, "900");
        assert_has!(screen_and_pay(&site), { "levels": ["C"] });
    }
}

#[test]
fn a_case_that_was_released_leaves_the_next_one_its_own_amount() {
    let site = Site::with(add_actions);
    enter(&site, "900000");
    site.sign("lead-1", &screen_and_pay(&site)).ok();
    site.pass("1m");
    finish_step(&site, "clerk-1", "Advised");

    enter(&site, "900");

    assert_has!(screen_and_pay(&site), { "levels": [] });
}

#[test]
fn an_amount_counts_again_if_the_lead_who_lowered_it_completes_the_step() {
    let site = Site::with(add_actions);
    let first = payment(&site);
    site.user("lead-1")
        .patch(&at(&first, ""), json!({ "amount": "5" }))
        .ok();
    finish_step(&site, "lead-1", "clear");

    let release = finish_step(&site, "clerk-1", "paid")["release"].take();

    assert_has!(release, { "levels": ["C"], "makers": ["clerk-1", "lead-1"] });
}

#[test]
fn whoever_set_a_value_stays_a_maker_when_a_correction_leads_to_another_step() {
    let site = Site::with(|office| {
        add_actions(office);
        office["actions"]["screen"]["signatures"] = json!([{ "levels": ["C"] }]);
    });
    let first = payment(&site);
    let values = json!({ "fields": { "vessel": "Borealis" } });
    site.user("lead-2").patch(&at(&first, ""), values).ok();
    let release = finish_step(&site, "clerk-1", "withdrawn")["release"].take();
    let path = at(&current_step(&site), "/return");
    site.user("lead-1")
        .post(&path, json!({ "reason": "r" }))
        .ok();

    finish_step(&site, "clerk-1", "clear");
    site.sign("lead-1", &release).ok();

    let release = finish_step(&site, "clerk-1", "paid")["release"].take();
    assert_has!(release, { "makers": ["clerk-1", "lead-2"] });
}
