//! Who may sign a release, and whom the balancer assigns its signatures to.

use serde_json::json;

use super::{at_step, complete, from_host};
use crate::{
    pages::Browser,
    support::{Site, assert_contains, assert_has, at, at_once, column},
};

#[test]
fn nobody_signs_their_own_work_or_signs_twice() {
    // The maker has every role that could help, and stands in for the only other signer.
    let site =
        Site::with(|office| office["users"]["lead-1"]["roles"] = json!(["clerk", "lead", "admin"]));
    let maker = site.user("lead-1");
    let release = site.credit_by("lead-1", "600000 EUR", json!({}));
    let item = site.step_of(&release);
    let absence = json!({
        "user": "lead-2",
        "from": "2027-02-01",
        "until": "2027-02-01",
        "substitute": "lead-1",
    });
    maker.post("/absences", absence).is(201);

    // The balancer assigns the signature to nobody, and says why.
    assert_has!(site.balance(), { "dealt": 0, "unassigned": 1 });
    let board = maker.get("/board").ok();
    let reason = board["stuck"][0]["reason"].as_str().unwrap();
    assert_contains(reason, "made the work");
    let why = maker.get(&at(&item, "/why")).ok();
    let exclusion = json!({ "user": "lead-1", "reason": "made or corrected this work" });
    assert!(why["excluded"].as_array().unwrap().contains(&exclusion));

    // The maker can't act on it in any way, whether it is free or assigned to the absent signer.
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
            for verb in ["/return", "/reject"] {
                client
                    .post(&at(&item, verb), json!({ "reason": "r" }))
                    .refused(403, "not-eligible");
            }
        }
        browser.submit(&at(&item, ""), "do=sign").is(403);
        maker
            .call(&at(&item, "/claim"))
            .refused(403, "not-eligible");
        maker.call("/items/next").is(204);
        assert_eq!(maker.all("/worklist?limit=9"), json!([]));
    }

    // Nor can they assign it to themselves, or turn it into ordinary work.
    let to_maker = json!({ "assignee": "lead-1", "urgent": true });
    maker
        .post(&at(&item, "/assign"), to_maker)
        .refused(422, "not-eligible");
    maker
        .patch(&at(&item, ""), json!({ "kind": "incoming" }))
        .refused(409, "release-pending");
    assert_eq!(site.events(&item), ["created", "freed", "assigned"]);

    // The second signature is open to neither the first signer nor the maker.
    site.sign("lead-2", &release).ok();
    let problem = site.sign("lead-2", &release).is(403);
    assert_has!(problem, { "detail": "lead-2 has already signed this release" });
    site.sign("lead-1", &release).is(403);

    // Naming another as the maker doesn't help either.
    let request = from_host("1", "20000", "clerk-1");
    let requested = maker.post("/releases", request).is(201);
    site.sign("lead-1", &requested).is(403);
}

#[test]
fn whoever_entered_or_began_the_work_is_a_maker_too() {
    let site = Site::new();
    let fields = json!({
        "kind": "registered",
        "title": "t",
        "action": "credit-open",
        "amount": "20000",
        "currency": "EUR",
    });
    let work = site.user("lead-2").post("/items", fields).is(201);

    // Pausing keeps what someone has done, and unclaiming doesn't.
    for (clerk, verb) in [("clerk-2", "/pause"), ("lead-1", "/unclaim")] {
        site.user(clerk).call(&at(&work, "/claim")).ok();
        site.user(clerk).call(&at(&work, verb)).ok();
        site.user("lead-1")
            .post(&at(&work, "/assign"), json!({ "free": true }))
            .ok();
    }
    let release = complete(&site, "clerk-1", &work, json!({}));

    assert_has!(release, { "maker": "clerk-1", "makers": ["clerk-1", "clerk-2", "lead-2"] });
}

#[test]
fn of_several_signatures_at_once_one_counts() {
    let site = Site::new();
    let signers = ["lead-1", "lead-2", "lead-1", "lead-2"].map(|signer| site.user(signer));

    for _ in 0..10 {
        let release = site.credit_by("clerk-1", "600000 EUR", json!({}));
        let sign = at_step(&site, &release, "/sign");

        let mut statuses = at_once(&signers, |signer| signer.call(&sign).status);

        statuses.sort_unstable();
        assert_eq!(statuses, [200, 409, 409, 409]);
        assert_eq!(column(&site.release(&release)["signatures"], "by").len(), 1);
    }
}

#[test]
fn a_limit_lowered_after_assignment_holds_at_signing() {
    let site = Site::new();
    let named = site.credit_by("lead-1", "300000 EUR", json!({ "releaser": "lead-2" }));
    let claimed = site.credit_by("lead-1", "300000 EUR", json!({}));
    let balanced = site.credit_by("lead-1", "300000 EUR", json!({}));
    site.balance();
    let claim = at_step(&site, &claimed, "/claim");
    site.user("lead-2").call(&claim).ok();
    assert_has!(site.step_of(&named), { "assignee": "lead-2", "assignment": "manual" });
    assert_has!(site.step_of(&balanced), { "assignee": "lead-2", "assignment": "automatic" });

    let too_low = json!({ "level": "A", "limit": "299999.99" });
    site.revise("/users/lead-2", json!({ "release": too_low }));
    for release in [&named, &claimed, &balanced] {
        let before = site.step_of(release);
        site.sign("lead-2", release).refused(403, "not-eligible");
        assert_eq!(site.step_of(release), before);
    }

    // The balancer moves its own assignment once someone else may sign.
    let high_enough = json!({ "level": "C", "limit": "300000" });
    site.revise("/users/clerk-2", json!({ "release": high_enough }));
    site.balance();
    assert_has!(site.step_of(&balanced), { "assignee": "clerk-2" });
}

#[test]
fn an_early_slot_spares_the_only_person_for_a_later_one() {
    // Both clerk-2 and lead-2 could sign at C, but only lead-2 can sign at A afterwards.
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
