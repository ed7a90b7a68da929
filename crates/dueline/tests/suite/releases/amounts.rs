//! Signatures go by the highest amount that the work has had, and the pages show how it changed.

use serde_json::{Value, json};

use super::{add_rate_for_chf, at_step, complete, credit, edit, stop_requiring_signatures};
use crate::{
    pages::Browser,
    support::{Site, assert_contains, assert_has, at, column, id_of},
};

/// Has a signer return a release, and returns the item for its correction.
fn send_back(site: &Site, signer: &str, release: &Value) -> Value {
    let path = at_step(site, release, "/return");
    site.user(signer)
        .post(&path, json!({ "reason": "Wrong amount" }))
        .ok();
    site.step_of(release)
}

#[test]
fn a_maker_can_not_lower_the_signatures_by_amount_or_currency() {
    let site = Site::new();
    let highest = json!({ "amount": "900000", "currency": "EUR", "changed_by": "clerk-1" });

    for completion in [
        json!({ "amount": "9000" }),
        json!({ "currency": "JPY" }),
        json!({ "amount": "0" }),
    ] {
        let release = site.credit_by("clerk-1", "900000 EUR", completion);
        assert_has!(release, { "state": "pending", "levels": ["C", "A"], "highest": highest });
        assert_has!(site.step_of(&release), { "highest": highest });
        let problem = site.sign("clerk-2", &release).is(403);
        assert_has!(problem, { "detail": "clerk-2 may sign only up to 250000 USD" });
    }

    let raised = site.credit_by("clerk-1", "5 EUR", json!({ "amount": "20000" }));
    assert_has!(raised, { "levels": ["C"], "highest": null });
}

#[test]
fn work_that_came_without_an_amount_stays_in_the_last_band_unless_the_host_gives_one() {
    let site = Site::new();
    let amount = json!({ "amount": "5", "currency": "EUR" });

    let by_maker = site.item("t", json!({ "action": "credit-open" }));
    let release = complete(&site, "clerk-1", &by_maker, amount.clone());
    assert_has!(release, { "levels": ["C", "A"] });

    let by_host = site.item("t", json!({ "action": "credit-open" }));
    edit(&site, "gateway", &by_host, amount);
    let release = complete(&site, "clerk-1", &by_host, json!({}));
    assert_has!(release, { "state": "released" });
}

#[test]
fn an_earlier_amount_without_a_rate_is_waited_for() {
    let site = Site::new();
    let completion = json!({ "amount": "5", "currency": "EUR" });

    let release = site.credit_by("clerk-1", "900000 CHF", completion);
    assert_has!(release, { "state": "waiting-for-rate", "reason": "there is no rate for CHF" });
    site.sign("lead-1", &release).is(403);

    add_rate_for_chf(&site);
    assert_has!(site.release(&release), { "state": "pending", "levels": ["C", "A"] });
    site.sign("clerk-2", &release).is(403);
    site.sign("lead-1", &release).ok();
}

#[test]
fn the_host_can_lower_the_amount_that_counts() {
    let site = Site::new();

    let patched = credit(&site, "900000");
    edit(&site, "gateway", &patched, json!({ "amount": "9000" }));
    let release = complete(&site, "clerk-1", &patched, json!({}));
    assert_has!(release, { "state": "released", "highest": null });

    let put_credit = |euros| {
        let item = json!({
            "kind": "incoming",
            "title": "t",
            "action": "credit-open",
            "amount": euros,
            "currency": "EUR",
        });
        site.user("gateway").put("/subjects/credit/1", item)
    };
    put_credit("900000").is(201);
    let replaced = put_credit("20000").ok();
    let release = complete(&site, "clerk-1", &replaced, json!({}));
    assert_has!(release, { "levels": ["C"] });
}

/// Creates a credit that takes two signatures, and has someone lower it to an amount that takes
/// one.
fn credit_lowered_by(site: &Site, editor: &str) -> Value {
    let work = credit(site, "900000");
    edit(site, editor, &work, json!({ "amount": "20000" }))
}

#[test]
fn a_lead_can_lower_it_only_for_others_to_complete_and_sign() {
    let site =
        Site::with(|office| office["users"]["lead-1"]["roles"] = json!(["clerk", "lead", "admin"]));

    // A clerk may not change the amount, and a lead may not change the action.
    for (editor, change) in [
        ("clerk-1", json!({ "amount": "1" })),
        ("lead-2", json!({ "action": "enquiry" })),
    ] {
        let work = credit(&site, "900000");
        site.user(editor).patch(&at(&work, ""), change).is(403);
    }

    // The lower amount counts when another completes the work. The lead is then a maker too.
    let work = credit_lowered_by(&site, "lead-2");
    let release = complete(&site, "clerk-1", &work, json!({}));
    assert_has!(release, { "levels": ["C"], "makers": ["clerk-1", "lead-2"] });
    site.sign("lead-2", &release).is(403);
    site.sign("clerk-2", &release).ok();

    // It doesn't count when the same lead completes the work.
    for lead in ["lead-1", "lead-2"] {
        let work = credit_lowered_by(&site, lead);
        let release = complete(&site, lead, &work, json!({}));
        assert_has!(release, { "levels": ["C", "A"] });
    }

    // An admin has a service's rights, and gets no further by completing in a clerk's name.
    let work = credit_lowered_by(&site, "lead-1");
    let as_clerk = site
        .granted("lead-1", &["on-behalf"])
        .with("Dueline-On-Behalf-Of", "clerk-1");
    as_clerk.call(&at(&work, "/claim")).ok();
    let completed = as_clerk.call(&at(&work, "/complete")).ok();
    assert_has!(completed["release"], { "levels": ["C", "A"] });
}

#[test]
fn the_limit_of_an_open_signature_can_not_be_lowered() {
    let site = Site::new();
    let release = site.credit_by("clerk-1", "900000 EUR", json!({ "amount": "9000" }));

    let signature = site.step_of(&release);
    edit(&site, "lead-1", &signature, json!({ "amount": "9000" }));

    site.sign("clerk-2", &release).is(403);
}

#[test]
fn a_change_of_action_never_lowers_the_signatures() {
    let site = Site::new();

    for action in [json!("enquiry"), json!(null)] {
        let work = credit(&site, "5000");
        edit(&site, "gateway", &work, json!({ "action": action }));

        let release = complete(&site, "clerk-1", &work, json!({ "amount": "900000" }));
        assert_has!(release, { "levels": ["C", "A"] });
    }
}

#[test]
fn a_new_round_takes_at_least_the_signatures_of_the_returned_one() {
    let site = Site::new();
    let release = site.credit_by("clerk-1", "900000 EUR", json!({}));

    let correction = send_back(&site, "lead-1", &release);
    site.work("clerk-1", &correction, json!({ "amount": "9000" }));
    site.sign("clerk-2", &release).is(403);

    // A new amount from the host lowers the limit that signers need, but neither it nor new bands
    // take a signature away.
    let correction = send_back(&site, "lead-1", &release);
    edit(&site, "gateway", &correction, json!({ "amount": "8000" }));
    stop_requiring_signatures(&site);
    let corrected = complete(&site, "clerk-1", &correction, json!({}));
    assert_has!(corrected, { "levels": ["C", "A"], "highest": null });
    site.sign("clerk-2", &release).ok();
}

#[test]
fn every_page_of_a_release_tells_the_whole_story() {
    let site = Site::new();
    let work = credit(&site, "300000");
    let release = complete(&site, "clerk-1", &work, json!({}));
    let correction = send_back(&site, "lead-1", &release);
    site.work("clerk-1", &correction, json!({ "amount": "30000" }));
    let signer = Browser::sign_in(&site, "lead-2");

    let page = signer.words(&at_step(&site, &release, ""));
    let warning = "The work had 300 000 EUR until clerk-1 changed it, and now has 30 000 EUR";
    assert_contains(&page, warning);

    site.sign("lead-2", &release).ok();
    site.balance();
    let page = signer.words(&at(&work, ""));
    for part in [
        "30 000 EUR (corrected from 300 000 EUR)",
        "lead-1 returned it for correction Wrong amount",
        "clerk-1 changed its amount from 300 000 EUR to 30 000 EUR",
        "lead-2 released it",
    ] {
        assert_contains(&page, part);
    }
}

/// Returns the states of the failed releases that a user has yet to acknowledge.
fn unacknowledged(site: &Site, user: &str) -> Vec<String> {
    let releases = site.user(user).get("/releases/unacknowledged").ok();
    column(&releases, "state")
}

#[test]
fn a_failed_release_is_shown_to_its_maker_until_it_is_acknowledged() {
    let site = Site::new();
    let lead = site.user("lead-1");
    let rejected = site.credit_by("clerk-1", "20000 EUR", json!({}));
    let cancelled = site.credit_by("clerk-1", "20000 EUR", json!({}));
    let reason = json!({ "reason": "Sanctioned port" });
    lead.post(&at_step(&site, &rejected, "/reject"), reason)
        .ok();
    let cancel = at_step(&site, &cancelled, "/cancel");
    site.user("gateway").call(&cancel).ok();

    assert_eq!(unacknowledged(&site, "clerk-1"), ["cancelled", "rejected"]);
    assert_eq!(unacknowledged(&site, "lead-1"), [""; 0]);
    let maker = Browser::sign_in(&site, "clerk-1");
    assert_contains(&maker.words("/work"), "Sanctioned port");

    // Only the maker can acknowledge it, and sending the form twice does no harm.
    let id = id_of(&rejected);
    lead.call(&format!("/releases/{id}/acknowledge"))
        .refused(403, "not-the-maker");
    let form = format!("do=acknowledge&release={id}");
    maker.submit("/work", &form).is(303);
    maker.submit("/work", &form).is(303);
    assert!(!maker.words("/work").contains("Sanctioned port"));

    // A lead is shown what a disabled maker has left.
    site.revise("/users/clerk-1", json!({ "enabled": false }));
    assert_eq!(unacknowledged(&site, "lead-1"), ["cancelled"]);
}

#[test]
fn a_page_asks_about_an_amount_that_can_be_read_in_two_ways() {
    let site = Site::new();
    let clerk = Browser::sign_in(&site, "clerk-1");
    let new_item = |amount: &str| {
        let form = format!("kind=registered&title=t&currency=EUR&amount={amount}");
        clerk.submit("/new", &form)
    };

    for typed in ["260.000", "260,000", "260.000&amount_meant=26"] {
        let reply = new_item(typed);
        reply.is(422);
        let page = reply.text;
        assert_contains(&page, "Which amount do you mean");
    }
    new_item("1000000000000000000").is(422);

    for (typed, shown) in [
        ("260.000&amount_meant=260000", "260 000 EUR"),
        ("260.000&amount_meant=260", "260 EUR"),
        ("260.000,50", "260 000.50 EUR"),
        ("260+000", "260 000 EUR"),
        ("0.125", "0.125 EUR"),
    ] {
        let created = new_item(typed);
        let page = clerk.words(created.header("location"));
        assert_contains(&page, &format!("Its amount is {shown}"));
    }

    // The form that completes an item asks too.
    let work = credit(&site, "5000");
    let path = at(&work, "");
    clerk.submit(&path, "do=claim").is(303);
    clerk.submit(&path, "do=complete&amount=260.000").is(422);
    assert_has!(site.reread(&work), { "state": "held", "amount": "5000" });
}
