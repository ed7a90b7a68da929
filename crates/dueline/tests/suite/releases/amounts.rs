//! Signatures go by the highest amount that the work has had, and the pages tell its story.

use serde_json::{Value, json};

use crate::{
    pages::Browser,
    support::{Site, assert_has, at, column},
};

pub(super) fn credit(site: &Site, euros: &str) -> Value {
    site.item(
        "Credit",
        json!({ "action": "credit-open", "amount": euros, "currency": "EUR" }),
    )
}

fn send_back(site: &Site, signer: &str, release: &Value) -> Value {
    let path = at(&site.step_of(release), "/return");
    site.user(signer)
        .post(&path, json!({ "reason": "Wrong amount" }))
        .ok();
    site.step_of(release)
}

#[test]
fn a_maker_can_not_lower_the_signatures_by_amount_or_currency() {
    let site = Site::new();
    for completion in [
        json!({ "amount": "9000" }),
        json!({ "currency": "JPY" }),
        json!({ "amount": "0" }),
    ] {
        let release = site.credit_by("clerk-1", "900000 EUR", completion);
        let highest = json!({ "amount": "900000", "currency": "EUR", "changed_by": "clerk-1" });
        assert_has!(release, { "state": "pending", "levels": ["C", "A"], "highest": highest });
        assert_has!(site.step_of(&release), { "highest": highest });
        assert_has!(site.sign("clerk-2", &release).is(403), { "detail": "clerk-2 may sign only up to 250000 USD" });
    }
    let raised = site.credit_by("clerk-1", "5 EUR", json!({ "amount": "20000" }));
    assert_has!(raised, { "levels": ["C"], "highest": null });
}

#[test]
fn work_that_came_without_an_amount_stays_in_the_last_band_unless_the_host_gives_one() {
    let site = Site::new();
    let amount = json!({ "amount": "5", "currency": "EUR" });
    let by_maker = site.item("t", json!({ "action": "credit-open" }));
    assert_has!(site.work("clerk-1", &by_maker, amount.clone())["release"], { "levels": ["C", "A"] });

    let by_host = site.item("t", json!({ "action": "credit-open" }));
    site.user("gateway").patch(&at(&by_host, ""), amount).ok();
    assert_has!(site.work("clerk-1", &by_host, json!({}))["release"], { "state": "released" });
}

#[test]
fn an_earlier_amount_without_a_rate_is_waited_for() {
    let site = Site::new();
    let release = site.credit_by(
        "clerk-1",
        "900000 CHF",
        json!({ "amount": "5", "currency": "EUR" }),
    );
    assert_has!(release, { "state": "waiting-for-rate", "reason": "there is no rate for CHF" });
    site.sign("lead-1", &release).is(403);
    site.revise(
        "/organisation",
        json!({ "rates": { "USD": "0.90", "CHF": "1.05" } }),
    );
    assert_has!(site.release(&release), { "state": "pending", "levels": ["C", "A"] });
    site.sign("clerk-2", &release).is(403);
    site.sign("lead-1", &release).ok();
}

#[test]
fn the_host_can_lower_the_amount_that_counts() {
    let site = Site::new();
    let patched = credit(&site, "900000");
    site.user("gateway")
        .patch(&at(&patched, ""), json!({ "amount": "9000" }))
        .ok();
    assert_has!(site.work("clerk-1", &patched, json!({}))["release"], { "state": "released", "highest": null });

    let put = |euros| {
        let item = json!({ "kind": "incoming", "title": "t", "action": "credit-open", "amount": euros, "currency": "EUR" });
        site.user("gateway").put("/subjects/credit/1", item)
    };
    put("900000").is(201);
    assert_has!(site.work("clerk-1", &put("20000").ok(), json!({}))["release"], { "levels": ["C"] });
}

#[test]
fn a_lead_can_lower_it_only_for_others_to_complete_and_sign() {
    let site =
        Site::with(|office| office["users"]["lead-1"]["roles"] = json!(["clerk", "lead", "admin"]));
    let lowered_by = |user: &str| {
        let work = credit(&site, "900000");
        site.user(user)
            .patch(&at(&work, ""), json!({ "amount": "20000" }))
            .ok()
    };
    site.user("clerk-1")
        .patch(&at(&credit(&site, "900000"), ""), json!({ "amount": "1" }))
        .is(403);
    site.user("lead-2")
        .patch(
            &at(&credit(&site, "900000"), ""),
            json!({ "action": "enquiry" }),
        )
        .is(403);

    let release = site.work("clerk-1", &lowered_by("lead-2"), json!({}))["release"].clone();
    assert_has!(release, { "levels": ["C"], "makers": ["clerk-1", "lead-2"] });
    site.sign("lead-2", &release).is(403);
    site.sign("clerk-2", &release).ok();

    for lead in ["lead-1", "lead-2"] {
        assert_has!(site.work(lead, &lowered_by(lead), json!({}))["release"], { "levels": ["C", "A"] });
    }

    // An admin has a service's rights, and gets no further by completing in a clerk's name.
    let work = lowered_by("lead-1");
    let as_clerk = site
        .granted("lead-1", &["on-behalf"])
        .with("Dueline-On-Behalf-Of", "clerk-1");
    as_clerk.call(&at(&work, "/claim")).ok();
    assert_has!(as_clerk.call(&at(&work, "/complete")).ok()["release"], { "levels": ["C", "A"] });
}

#[test]
fn the_limit_of_an_open_signature_can_not_be_lowered() {
    let site = Site::new();
    let release = site.credit_by("clerk-1", "900000 EUR", json!({ "amount": "9000" }));
    site.user("lead-1")
        .patch(
            &at(&site.step_of(&release), ""),
            json!({ "amount": "9000" }),
        )
        .ok();
    site.sign("clerk-2", &release).is(403);
}

#[test]
fn a_change_of_action_never_lowers_the_signatures() {
    let site = Site::new();
    for action in [json!("enquiry"), json!(null)] {
        let work = credit(&site, "5000");
        site.user("gateway")
            .patch(&at(&work, ""), json!({ "action": action }))
            .ok();
        assert_has!(site.work("clerk-1", &work, json!({ "amount": "900000" }))["release"], { "levels": ["C", "A"] });
    }
}

#[test]
fn a_new_round_takes_at_least_the_signatures_of_the_returned_one() {
    let site = Site::new();
    let release = site.credit_by("clerk-1", "900000 EUR", json!({}));
    let correction = send_back(&site, "lead-1", &release);
    site.work("clerk-1", &correction, json!({ "amount": "9000" }));
    site.sign("clerk-2", &release).is(403);

    // The host's word lowers the limit that signers need, but neither it nor new bands take a signature away.
    let correction = send_back(&site, "lead-1", &release);
    site.user("gateway")
        .patch(&at(&correction, ""), json!({ "amount": "9000" }))
        .ok();
    site.revise(
        "/actions/credit-open",
        json!({ "signatures": [{ "levels": [] }] }),
    );
    assert_has!(site.work("clerk-1", &correction, json!({}))["release"], { "levels": ["C", "A"], "highest": null });
    site.sign("clerk-2", &release).ok();
}

#[test]
fn every_page_of_a_release_tells_the_whole_story() {
    let site = Site::new();
    let work = credit(&site, "300000");
    let release = site.work("clerk-1", &work, json!({}))["release"].clone();
    let correction = send_back(&site, "lead-1", &release);
    site.work("clerk-1", &correction, json!({ "amount": "30000" }));

    let signer = Browser::sign_in(&site, "lead-2");
    let page = signer.words(&at(&site.step_of(&release), ""));
    assert!(
        page.contains("The work had 300 000 EUR until clerk-1 changed it, and now has 30 000 EUR"),
        "{page}"
    );

    site.sign("lead-2", &release).ok();
    site.balance();
    let page = signer.words(&at(&work, ""));
    for part in [
        "30 000 EUR (corrected from 300 000 EUR)",
        "lead-1 returned it for correction Wrong amount",
        "clerk-1 changed its amount from 300 000 EUR to 30 000 EUR",
        "lead-2 released it",
    ] {
        assert!(page.contains(part), "{part} is not in {page}");
    }
}

#[test]
fn a_failed_release_is_shown_to_its_maker_until_it_is_acknowledged() {
    let site = Site::new();
    let [rejected, cancelled] = [(); 2].map(|()| site.credit_by("clerk-1", "20000 EUR", json!({})));
    site.user("lead-1")
        .post(
            &at(&site.step_of(&rejected), "/reject"),
            json!({ "reason": "Sanctioned port" }),
        )
        .ok();
    site.user("gateway")
        .call(&at(&site.step_of(&cancelled), "/cancel"))
        .ok();
    let states = |user| {
        column(
            &site.user(user).get("/releases/unacknowledged").ok(),
            "state",
        )
    };
    assert_eq!(states("clerk-1"), ["cancelled", "rejected"]);
    assert_eq!(states("lead-1"), [""; 0]);

    let maker = Browser::sign_in(&site, "clerk-1");
    assert!(maker.words("/work").contains("Sanctioned port"));
    let id = rejected["id"].as_str().unwrap();
    site.user("lead-1")
        .call(&format!("/releases/{id}/acknowledge"))
        .refused(403, "not-the-maker");
    for _twice in 0..2 {
        maker
            .submit("/work", &format!("do=acknowledge&release={id}"))
            .is(303);
    }
    assert!(!maker.words("/work").contains("Sanctioned port"));

    site.revise("/users/clerk-1", json!({ "enabled": false }));
    assert_eq!(states("lead-1"), ["cancelled"]);
}

#[test]
fn a_page_asks_about_an_amount_that_can_be_read_in_two_ways() {
    let site = Site::new();
    let clerk = Browser::sign_in(&site, "clerk-1");
    let new_item = |amount: &str| {
        clerk.submit(
            "/new",
            &format!("kind=registered&title=t&currency=EUR&amount={amount}"),
        )
    };
    for typed in ["260.000", "260,000", "260.000&amount_meant=26"] {
        let reply = new_item(typed);
        assert!(
            reply.status == 422 && reply.text.contains("Which amount do you mean"),
            "{}",
            reply.text
        );
    }
    new_item("1000000000000000000").is(422);
    for (typed, shown) in [
        ("260.000&amount_meant=260000", "260 000 EUR"),
        ("260.000&amount_meant=260", "260 EUR"),
        ("260.000,50", "260 000.50 EUR"),
        ("260+000", "260 000 EUR"),
        ("0.125", "0.125 EUR"),
    ] {
        let page = clerk.words(new_item(typed).header("location"));
        assert!(page.contains(&format!("Its amount is {shown}")), "{page}");
    }

    let work = credit(&site, "5000");
    clerk.submit(&at(&work, ""), "do=claim").is(303);
    clerk
        .submit(&at(&work, ""), "do=complete&amount=260.000")
        .is(422);
    assert_has!(site.reread(&work), { "state": "held", "amount": "5000" });
}
