//! Nobody lowers the signatures by entering the same work again, or by repeating an amount.

use serde_json::{Value, json};

use super::{at_step, complete, credit, edit, from_host};
use crate::support::{Site, assert_has, at};

/// Has someone enter a credit for the subject `credit 1`, and returns its item.
fn enter(site: &Site, user: &str, euros: &str) -> Value {
    let item = json!({
        "kind": "registered",
        "title": "t",
        "subject": { "type": "credit", "id": "1" },
        "action": "credit-open",
        "amount": euros,
        "currency": "EUR",
    });
    site.user(user).post("/items", item).is(201)
}

#[test]
fn a_host_that_repeats_an_amount_does_not_confirm_it() {
    let site = Site::new();
    let work = credit(&site, "900000");
    edit(&site, "lead-1", &work, json!({ "amount": "9000" }));

    let same_amount = json!({ "amount": "9000", "currency": "EUR" });
    edit(&site, "gateway", &work, same_amount);

    let release = complete(&site, "lead-1", &work, json!({}));
    assert_has!(release, { "levels": ["C", "A"] });
}

#[test]
fn rejected_work_keeps_its_amount_until_it_has_been_released() {
    let site = Site::new();
    let work = enter(&site, "gateway", "900000");
    let rejected = complete(&site, "clerk-1", &work, json!({}));
    let reject = at_step(&site, &rejected, "/reject");
    site.user("lead-2")
        .post(&reject, json!({ "reason": "No" }))
        .ok();

    let again = enter(&site, "clerk-1", "9000");
    assert_has!(again["highest"], { "amount": "900000", "changed_by": "clerk-1" });
    let release = complete(&site, "clerk-1", &again, json!({}));
    assert_has!(release, { "levels": ["C", "A"] });

    site.sign("lead-2", &release).ok();
    site.sign("lead-1", &release).ok();
    assert_has!(enter(&site, "clerk-1", "9000"), { "highest": null });
}

#[test]
fn cancelled_work_keeps_its_amount_unless_the_host_sends_it_again() {
    let site = Site::new();
    let cancel = |item: &Value| site.user("lead-1").call(&at(item, "/cancel")).ok();
    cancel(&enter(&site, "gateway", "900000"));

    // It doesn't matter how often the work is entered, or whether it has been archived since.
    let second = enter(&site, "lead-1", "9000");
    assert_has!(second["highest"], { "amount": "900000" });
    cancel(&second);
    site.balance();
    let third = enter(&site, "lead-1", "9000");
    assert_has!(third["highest"], { "amount": "900000" });
    cancel(&third);

    assert_has!(enter(&site, "gateway", "9000"), { "highest": null });
}

#[test]
fn an_admin_who_begins_a_release_gets_the_signatures_of_the_open_item() {
    let site = Site::new();
    enter(&site, "gateway", "900000");
    let lower = from_host("1", "9000", "clerk-1");

    let release = site.user("admin").post("/releases", lower).is(201);

    assert_has!(release, { "state": "pending", "levels": ["C", "A"] });
}
