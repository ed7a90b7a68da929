use super::*;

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
