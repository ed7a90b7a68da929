//! Lanes stay few whatever the limits and rates are, and each limit still counts to the cent.

use serde_json::{Value, json};

use super::count;
use crate::support::{Site, TestDatabase, assert_has, at, column};

/// Creates the test office with these limits in dollars. Their signers, `p0` and so on, are the only
/// people who can sign. The rate is 0.90.
fn site_with_limits(limits: &[u32]) -> Site {
    Site::with(|office| {
        for user in ["clerk-2", "lead-1", "lead-2"] {
            office["users"][user]["release"] = json!({ "level": "E" });
        }
        for (number, limit) in limits.iter().enumerate() {
            office["users"][format!("p{number}")] = json!({
                "roles": ["clerk"], "entities": ["hamburg"], "actions": ["*"],
                "release": { "level": "C", "limit": limit.to_string(), "currency": "USD" },
            });
        }
    })
}

/// Begins a release for each amount in euros, with the amount as its title.
fn releases_of(site: &Site, amounts: impl IntoIterator<Item = impl ToString>) {
    let mut releases = Vec::new();
    for amount in amounts {
        let amount = amount.to_string();
        releases.push(json!({
            "title": amount, "action": "credit-open", "maker": "clerk-1",
            "subject": { "type": "credit", "id": amount }, "amount": amount, "currency": "EUR",
        }));
    }
    site.user("gateway")
        .post("/releases/bulk", json!({ "releases": releases }))
        .is(201);
}

fn worklist_of(site: &Site, user: &str, query: &str) -> Vec<String> {
    column(
        &site.user(user).get(&format!("/worklist?{query}")).ok(),
        "title",
    )
}

fn only_release(site: &Site) -> Value {
    site.user("gateway").get("/items?kind=release").ok()["data"][0].take()
}

#[test]
fn lanes_multiply_neither_with_limits_nor_with_rates() {
    let limits: Vec<_> = (1..=40).map(|number| number * 12_000).collect();
    let site = site_with_limits(&limits);
    releases_of(&site, (1..=40).map(|number| 100 + number * 10_000));

    for rate in 85..100 {
        site.revise(
            "/organisation",
            json!({ "rates": { "USD": format!("0.{rate}") } }),
        );
        site.balance();
    }

    // The bands begin at 10,000, 25,000, 50,000, 75,000, 100,000 and 250,000.
    assert_eq!(count(&site, "lanes"), 6);
}

#[test]
fn empty_lanes_and_tallies_are_removed_and_dealt_work_is_still_found() {
    let site = Site::with(|office| {
        for number in 0..60 {
            office["actions"][format!("a{number}")] = json!({});
        }
    });
    let items: Vec<_> = (0..60)
        .map(|number| site.item("t", json!({ "action": format!("a{number}") })))
        .collect();
    site.balance();
    for item in &items[1..] {
        site.user("gateway")
            .post(&at(item, "/cancel"), json!({}))
            .ok();
    }

    site.balance();

    assert_eq!([count(&site, "lanes"), count(&site, "tallies")], [1, 1]);
    assert_eq!(
        site.user("clerk-2").call("/items/next").ok()["id"],
        items[0]["id"]
    );
}

#[test]
fn the_tallies_that_dealing_empties_are_removed_even_if_they_are_a_small_share() {
    const ACTIONS: usize = 250;
    const CLERKS: usize = 8;
    let site = Site::with(|office| {
        for number in 0..ACTIONS {
            office["actions"][format!("a{number}")] = json!({});
        }
        for number in 0..CLERKS {
            office["users"][format!("p{number}")] =
                json!({ "roles": ["clerk"], "entities": ["hamburg"], "actions": ["*"] });
        }
    });
    let mut items = Vec::new();
    for number in 0..ACTIONS * CLERKS {
        let action = format!("a{}", number / CLERKS);
        items.push(json!({ "kind": "incoming", "title": "t", "action": action }));
    }
    site.user("gateway")
        .post("/items/bulk", json!({ "items": items }))
        .is(201);

    site.balance();

    assert!(count(&site, "tallies WHERE items > 0") > 4 * ACTIONS);
    assert_eq!(count(&site, "tallies WHERE items = 0"), 0);
}

#[test]
fn within_a_band_a_limit_counts_to_the_cent() {
    let site = site_with_limits(&[200_000, 210_000]);
    releases_of(&site, ["180000", "180000.01", "189000.01"]);

    for query in ["", "text=180000"] {
        assert_eq!(worklist_of(&site, "p0", query), ["180000"]);
        assert_eq!(worklist_of(&site, "p1", query), ["180000.01", "180000"]);
    }

    site.balance();
    let items = site.user("gateway").get("/items?kind=release").ok();
    assert_eq!(column(&items, "assignee"), ["null", "p1", "p0"]);
    let board = site.user("lead-1").get("/board").ok();
    assert_eq!(column(&board["stuck"], "cause"), ["nobody-eligible"]);
    assert_has!(board["stuck"][0], { "items": 1 });
}

#[test]
fn a_signature_leaves_someone_whose_limit_sinks_within_its_band() {
    let lower_limit = json!({ "release": { "level": "C", "limit": "190000", "currency": "USD" } });
    let lower_rate = json!({ "rates": { "USD": "0.88" } });

    for (path, change, is_held) in [
        ("/users/p0", &lower_limit, false),
        ("/users/p0", &lower_limit, true),
        ("/organisation", &lower_rate, false),
    ] {
        let site = site_with_limits(&[200_000, 210_000]);
        releases_of(&site, ["180000"]);
        site.balance();
        let item = only_release(&site);
        assert_has!(item, { "assignee": "p0" });
        if is_held {
            site.user("p0").call(&at(&item, "/claim")).ok();
        }

        site.revise(path, change.clone());
        site.balance();

        assert_has!(site.reread(&item), { "assignee": "p1", "holder": null });
    }
}

#[test]
fn a_persons_waiting_items_are_reviewed_for_new_rights_and_not_for_a_new_limit() {
    let site = site_with_limits(&[200_000]);
    let item = site.item("t", json!({}));
    let signer = site.user("p0");
    signer.call(&at(&item, "/claim")).ok();
    signer
        .post(&at(&item, "/wait"), json!({ "reason": "r" }))
        .ok();
    let due_for_review = "items WHERE review_at <= created_at";

    let lower_limit = json!({ "release": { "level": "C", "limit": "190000", "currency": "USD" } });
    site.revise("/users/p0", lower_limit);
    assert_eq!(count(&site, due_for_review), 0);

    site.revise("/users/p0", json!({ "actions": ["credit-open"] }));
    assert_eq!(count(&site, due_for_review), 1);
}

#[test]
fn an_upgrade_moves_signatures_out_of_the_lanes_of_earlier_formats() {
    let site = Site::on(TestDatabase::in_format("4"), |_, _| {});
    let signatures = "items WHERE slot LIKE '%level%' AND finished_at IS NULL";
    assert!(count(&site, signatures) > 0);

    site.balance();

    assert_eq!(
        count(&site, &format!("{signatures} AND amount_to_sign IS NULL")),
        0
    );
}

#[test]
fn freeing_a_teams_signature_is_proposed_only_if_a_limit_outside_covers_it() {
    for (amount, remedy) in [("180000", "any-team"), ("180000.01", "rights")] {
        let site = site_with_limits(&[200_000]);
        releases_of(&site, [amount]);
        site.revise("/users/clerk-2", json!({ "release": { "level": "C" } }));
        let lead = site.user("lead-1");
        lead.post(
            &at(&only_release(&site), "/assign"),
            json!({ "team": "credits" }),
        )
        .ok();

        site.revise("/users/clerk-2", json!({ "enabled": false }));
        site.balance();

        assert_has!(lead.get("/board").ok()["stuck"][0], { "remedy": remedy });
    }
}
