//! Changes of the settings that are probably a mistake are refused, or pointed out.

use serde_json::{Value, json};

use crate::{
    pages::Browser,
    support::{OFFICE, Site, assert_contains, assert_has, at, id_of},
};

#[test]
fn the_fallback_class_and_a_customer_with_open_items_cannot_be_removed() {
    let site = Site::new();
    let admin = site.user("admin");
    let item = site.item("Acme's credit", json!({ "customer": "acme" }));

    admin.delete("/slas/Z").refused(409, "in-use");
    let refusal = admin.delete("/customers/acme").refused(409, "in-use");
    assert_contains(refusal["detail"].as_str().unwrap(), "Acme's credit");

    site.work("clerk-1", &item, json!({}));
    admin.delete("/customers/acme").is(204);
}

#[test]
fn two_rows_for_one_day_or_one_currency_are_refused_and_both_come_back() {
    let site = Site::new();
    let admin = Browser::sign_in(&site, "admin");
    let organisation = "do=save&version=1&key=harbour&currency=EUR&time_zone=Europe/Berlin";

    for (map, first_key, second_key, [first, second]) in [
        ("rates", "USD", "usd", ["0.91", "0.92"]),
        ("hours", "mon", "mon", ["08:00-11:00", "13:00-14:00"]),
    ] {
        let rows = format!(
            "{map}%23entry={map}[0]&{map}[0]%23key={first_key}&{map}[0]={first}&\
             {map}%23entry={map}[1]&{map}[1]%23key={second_key}&{map}[1]={second}"
        );
        let reply = admin.submit("/settings/organisation", &format!("{organisation}&{rows}"));

        reply.is(422);
        for part in ["in an earlier row too", first, second] {
            assert_contains(&reply.text, part);
        }
    }
    assert_has!(site.user("admin").get("/organisation").ok(), { "version": 1 });
}

#[test]
fn a_returned_proposal_opens_as_it_was_proposed_and_can_be_withdrawn() {
    let site = Site::under_four_eyes(json!(["teams"]));
    let admin = site.user("admin");
    let browser = Browser::sign_in(&site, "admin");

    for key in ["credits", "new"] {
        let path = format!("/teams/{key}");
        let release = admin.put(&path, json!({ "name": "Nihgt desk" })).proposed();
        let returning = at(&site.step_of(&release), "/return");
        site.user("second")
            .post(&returning, json!({ "reason": "A typo" }))
            .ok();

        let page = browser.get(&format!("/settings{path}")).text;
        assert_contains(&page, r#"value="Nihgt desk""#);
        assert_contains(&page, "A typo");

        let withdrawal = format!("do=withdraw&release={}", id_of(&release));
        browser.submit("/settings", &withdrawal).is(303);
        assert_has!(site.release(&release), { "state": "cancelled" });
    }

    let team = admin.get("/teams/credits").ok();
    assert_eq!(
        team,
        json!({ "key": "credits", "version": 1, "name": "Documentary credits" })
    );
    admin.get("/teams/new").is(404);
}

#[test]
fn an_admin_is_asked_before_they_disable_themself() {
    let site = Site::under_four_eyes(json!([]));
    let browser = Browser::sign_in(&site, "admin");

    // The form lacks the checkbox `enabled`.
    let form = "do=save&version=1&roles=admin&entities=hamburg";
    let reply = browser.submit("/settings/users/admin", form);

    assert_contains(&reply.words(), "This is your own account.");
    assert_has!(site.user("second").get("/users/admin").ok(), { "enabled": true });
}

#[test]
fn what_should_be_mended_is_listed_in_settings_and_by_apply() {
    let site = Site::new();
    let mut office: Value = toml::from_str(OFFICE).unwrap();
    office["actions"]["advise"] = json!({ "name": "Advise" });
    office["users"]["clerk-1"]["actions"] = json!([]);
    for user in ["clerk-2", "lead-1", "lead-2"] {
        office["users"][user]["actions"] = json!(["credit-open", "enquiry"]);
    }
    for user in ["lead-1", "lead-2"] {
        office["users"][user]["release"] = json!({ "level": "C" });
    }

    let applied = site.user("admin").post("/apply", office).ok();

    let page = Browser::sign_in(&site, "admin").words("/settings");
    for warning in [
        "clerk-1 is a clerk, but may do none of the actions.",
        "No enabled clerk may do the action Advise.",
        "Open a letter of credit above 500000 EUR can't be released",
    ] {
        assert_contains(&applied["warnings"].to_string(), warning);
        assert_contains(&page, warning);
    }
}
