//! The forms outside the item pages, when they are sent twice or from a page that is out of date.

use serde_json::json;

use crate::{
    pages::Browser,
    support::{Site, assert_has, at_once, column},
};

/// Returns the value of a page's first control with this name, or nothing if it has none.
fn value_of<'a>(page: &'a str, name: &str) -> &'a str {
    let rest = page
        .split_once(&format!("name=\"{name}\" value=\""))
        .map_or("", |(_, rest)| rest);
    rest.split('"').next().unwrap()
}

/// Opens a page, and returns what its form sends when it is filled in with `fields`.
fn fill_in(browser: &Browser, path: &str, fields: &str) -> String {
    format!(
        "once={}&{fields}",
        value_of(&browser.get(path).text, "once")
    )
}

#[test]
fn a_form_that_is_sent_twice_acts_once() {
    let site = Site::new();
    let browser = Browser::sign_in(&site, "admin");
    let admin = site.user("admin");
    let own_password = "current=a-long-password&password=another-password&again=another-password";
    let forms = [
        ("/settings/access", "do=token&user=clerk-1", "token-created"),
        (
            "/settings/access",
            "do=password&person=clerk-1",
            "password-set",
        ),
        (
            "/settings/access",
            "do=replace-secret",
            "webhook-secret-changed",
        ),
        (
            "/settings/teams/-new",
            "do=save&key=night",
            "setting-changed",
        ),
        (
            "/settings/teams/night",
            "do=save&version=1&name=Night",
            "setting-changed",
        ),
        (
            "/settings/teams/night",
            "do=remove&version=2",
            "setting-changed",
        ),
        (
            "/absences",
            "user=clerk-1&from=2027-03-01",
            "absence-recorded",
        ),
        ("/absences", "remove=1", "absence-removed"),
        ("/password", own_password, "password-set"),
    ];
    for (path, fields, event) in forms {
        let count = || {
            column(
                &admin
                    .get(&format!("/history?event={event}&actor=admin"))
                    .ok(),
                "event",
            )
            .len()
        };
        let before = count();
        let form = fill_in(&browser, path, fields);

        // A double click, and later a reload.
        let replies = at_once(&[(); 2], |()| browser.submit(path, &form));
        let reloaded = browser.submit(path, &form);

        assert_eq!(count(), before + 1, "{fields}");
        assert!(
            replies.iter().all(|reply| reply.status < 400),
            "{fields}: {replies:?}"
        );
        let shown = browser.get(reloaded.header("location"));
        assert!(
            shown.text.contains("was already sent"),
            "{fields}: {}",
            shown.text
        );
    }
}

#[test]
fn a_form_acts_again_if_it_was_drawn_anew_or_filled_in_differently() {
    let site = Site::new();
    let browser = Browser::sign_in(&site, "admin");
    let first = fill_in(&browser, "/settings/access", "do=token&user=clerk-1");
    let drawn_anew = fill_in(&browser, "/settings/access", "do=token&user=clerk-1");
    for form in [first.replace("clerk-1", "clerk-2"), first, drawn_anew] {
        assert!(
            browser
                .submit("/settings/access", &form)
                .text
                .contains("dl_")
        );
    }
}

#[test]
fn a_stale_record_shows_what_changed_and_keeps_both_changes() {
    let site = Site::new();
    let browser = Browser::sign_in(&site, "admin");
    site.revise(
        "/users/clerk-1",
        json!({ "plannable_percent": 55, "name": "Their name" }),
    );
    site.user("admin").call("/users/clerk-1/suspend").ok();

    let stale =
        "version=1&name=My+name&roles=clerk&entities=hamburg&plannable_percent=100&enabled=on";
    let reply = browser.submit("/settings/users/clerk-1", &format!("do=save&{stale}"));

    reply.is(412);
    assert_has!(site.user("admin").get("/users/clerk-1").ok(), { "name": "Their name", "enabled": false });
    let (_, changes) = reply
        .text
        .split_once("Changed since you opened it")
        .unwrap();
    assert!(
        changes
            .split("</section>")
            .next()
            .unwrap()
            .contains("Their name")
    );
    let controls = ["name", "plannable_percent", "version"].map(|name| value_of(&reply.text, name));
    assert_eq!(controls, ["My name", "55", "3"]);
    assert!(!reply.text.contains("name=\"enabled\" checked"));
}

#[test]
fn a_record_that_was_removed_meanwhile_keeps_what_was_typed() {
    let site = Site::new();
    let browser = Browser::sign_in(&site, "admin");
    site.user("admin").delete("/customers/acme").is(204);

    let reply = browser.submit("/settings/customers/acme", "do=save&version=1&name=Typed");
    reply.is(412);
    assert!(reply.text.contains("has been removed"));
    assert_eq!(value_of(&reply.text, "name"), "Typed");

    let again = format!(
        "do=save&version={}&name=Typed",
        value_of(&reply.text, "version")
    );
    browser.submit("/settings/customers/acme", &again).is(303);
    browser.submit("/settings/customers/acme", &again).is(412);
    assert!(
        browser
            .submit("/settings/customers/-new", "do=save&key=acme")
            .text
            .contains("is taken")
    );
    assert_has!(site.user("admin").get("/customers/acme").ok(), { "name": "Typed" });

    assert!(
        browser
            .submit("/absences", "remove=7")
            .text
            .contains("has already been removed")
    );
}

#[test]
fn an_ambiguous_limit_or_band_is_asked_about_and_a_rate_is_not() {
    let site = Site::new();
    let browser = Browser::sign_in(&site, "admin");
    let admin = site.user("admin");
    let save_limit = |limit: &str| {
        let user = "do=save&key=new&roles=clerk&entities=hamburg&release.level=A";
        browser.submit(
            "/settings/users/-new",
            &format!("{user}&release.limit={limit}"),
        )
    };
    let bands = "do=save&key=new&signatures%23entry=signatures[0]&signatures[0].up_to=260.000&signatures[0].levels=B\
        &signatures%23entry=signatures[1]&signatures[1].levels=A";

    for reply in [
        save_limit("260.000"),
        save_limit("260,000"),
        browser.submit("/settings/actions/-new", bands),
    ] {
        reply.is(422);
        let (_, at_control) = reply.text.split_once("aria-invalid").unwrap();
        assert!(
            at_control.contains("could mean 260\u{202f}000 or 260"),
            "{}",
            reply.text
        );
    }
    save_limit("260.000,50").is(303);
    assert_has!(admin.get("/users/new").ok()["release"], { "limit": "260000.50" });

    let mut organisation = "do=save&key=harbour&currency=EUR&time_zone=UTC".to_owned();
    for (index, (currency, rate)) in [("USD", "1.085"), ("JPY", "0.006")].iter().enumerate() {
        organisation += &format!(
            "&rates%23entry=rates[{index}]&rates[{index}]%23key={currency}&rates[{index}]={rate}"
        );
    }
    browser
        .submit("/settings/organisation", &organisation)
        .is(303);
    assert_has!(admin.get("/organisation").ok(), { "rates": { "USD": "1.085", "JPY": "0.006" } });
}
