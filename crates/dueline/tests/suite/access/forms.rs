//! The forms outside the item pages, when they are sent twice or from a page that is out of date.

use serde_json::json;

use crate::{
    pages::Browser,
    support::{Client, Reply, Site, assert_contains, assert_has, at_once, column},
};

/// Returns the value of a page's first control with this name, or nothing if it has none.
fn value_of<'a>(page: &'a str, name: &str) -> &'a str {
    match page.split_once(&format!("name=\"{name}\" value=\"")) {
        Some((_, rest)) => rest.split('"').next().unwrap(),
        None => "",
    }
}

/// Opens a page, and returns what its form sends when it is filled in with `fields`.
fn fill_in(browser: &Browser, path: &str, fields: &str) -> String {
    let page = browser.get(path);
    let once = value_of(&page.text, "once");
    format!("once={once}&{fields}")
}

/// A form, and the event that it writes to the history.
struct Form {
    path: &'static str,
    fields: &'static str,
    event: &'static str,
}

const FORMS: [Form; 9] = [
    Form {
        path: "/settings/access",
        fields: "do=token&user=clerk-1",
        event: "token-created",
    },
    Form {
        path: "/settings/access",
        fields: "do=password&person=clerk-1",
        event: "password-set",
    },
    Form {
        path: "/settings/access",
        fields: "do=replace-secret",
        event: "webhook-secret-changed",
    },
    Form {
        path: "/settings/teams/-new",
        fields: "do=save&key=night",
        event: "setting-changed",
    },
    Form {
        path: "/settings/teams/night",
        fields: "do=save&version=1&name=Night",
        event: "setting-changed",
    },
    Form {
        path: "/settings/teams/night",
        fields: "do=remove&version=2",
        event: "setting-changed",
    },
    Form {
        path: "/absences",
        fields: "user=clerk-1&from=2027-03-01",
        event: "absence-recorded",
    },
    Form {
        path: "/absences",
        fields: "remove=1",
        event: "absence-removed",
    },
    Form {
        path: "/password",
        fields: "current=a-long-password&password=another-password&again=another-password",
        event: "password-set",
    },
];

/// Returns how often `admin` has caused an event.
fn count_events(admin: &Client, event: &str) -> usize {
    let history = admin
        .get(&format!("/history?event={event}&actor=admin"))
        .ok();
    column(&history, "event").len()
}

#[test]
fn a_form_that_is_sent_twice_acts_once() {
    let site = Site::new();
    let browser = Browser::sign_in(&site, "admin");
    let admin = site.user("admin");

    for Form {
        path,
        fields,
        event,
    } in FORMS
    {
        let before = count_events(&admin, event);
        let form = fill_in(&browser, path, fields);

        // The person clicks twice, and later reloads the page.
        let replies = at_once(&[(); 2], |()| browser.submit(path, &form));
        let reloaded = browser.submit(path, &form);

        assert_eq!(count_events(&admin, event), before + 1, "{fields}");
        for reply in replies {
            assert!(reply.status < 400, "{fields}: {reply:?}");
        }
        let page = browser.get(reloaded.header("location")).text;
        assert!(page.contains("was already sent"), "{fields}: {page}");
    }
}

#[test]
fn a_form_acts_again_if_it_was_drawn_anew_or_filled_in_differently() {
    let site = Site::new();
    let browser = Browser::sign_in(&site, "admin");
    let first = fill_in(&browser, "/settings/access", "do=token&user=clerk-1");
    let drawn_anew = fill_in(&browser, "/settings/access", "do=token&user=clerk-1");
    let filled_in_differently = first.replace("clerk-1", "clerk-2");

    for form in [filled_in_differently, first, drawn_anew] {
        let page = browser.submit("/settings/access", &form);
        assert_contains(&page.text, "dl_");
    }
}

#[test]
fn a_stale_record_shows_what_changed_and_keeps_both_changes() {
    let site = Site::new();
    let browser = Browser::sign_in(&site, "admin");
    let their_change = json!({ "plannable_percent": 55, "name": "Their name" });
    site.revise("/users/clerk-1", their_change);
    site.user("admin").call("/users/clerk-1/suspend").ok();

    let stale =
        "version=1&name=My+name&roles=clerk&entities=hamburg&plannable_percent=100&enabled=on";
    let reply = browser.submit("/settings/users/clerk-1", &format!("do=save&{stale}"));

    reply.is(412);
    let stored = site.user("admin").get("/users/clerk-1").ok();
    assert_has!(stored, { "name": "Their name", "enabled": false });

    let page = &reply.text;
    let (_, after_heading) = page.split_once("Changed since you opened it").unwrap();
    let changes = after_heading.split("</section>").next().unwrap();
    assert_contains(changes, "Their name");

    assert_eq!(value_of(page, "name"), "My name");
    assert_eq!(value_of(page, "plannable_percent"), "55");
    assert_eq!(value_of(page, "version"), "3");
    assert!(!page.contains("name=\"enabled\" checked"));
}

#[test]
fn a_record_that_was_removed_meanwhile_keeps_what_was_typed() {
    let site = Site::new();
    let browser = Browser::sign_in(&site, "admin");
    site.user("admin").delete("/customers/acme").is(204);

    let reply = browser.submit("/settings/customers/acme", "do=save&version=1&name=Typed");
    reply.is(412);
    assert_contains(&reply.text, "has been removed");
    assert_eq!(value_of(&reply.text, "name"), "Typed");

    let version = value_of(&reply.text, "version");
    let again = format!("do=save&version={version}&name=Typed");
    browser.submit("/settings/customers/acme", &again).is(303);
    browser.submit("/settings/customers/acme", &again).is(412);

    let duplicate = browser.submit("/settings/customers/-new", "do=save&key=acme");
    assert_contains(&duplicate.text, "is taken");
    assert_has!(site.user("admin").get("/customers/acme").ok(), { "name": "Typed" });

    let removal = browser.submit("/absences", "remove=7");
    assert_contains(&removal.text, "has already been removed");
}

fn save_user_with_limit(browser: &Browser, limit: &str) -> Reply {
    let user = "do=save&key=new&roles=clerk&entities=hamburg&release.level=A";
    let form = format!("{user}&release.limit={limit}");
    browser.submit("/settings/users/-new", &form)
}

#[test]
fn an_ambiguous_limit_or_band_is_asked_about_and_a_rate_is_not() {
    let site = Site::new();
    let browser = Browser::sign_in(&site, "admin");
    let admin = site.user("admin");
    let bands = "do=save&key=new\
        &signatures%23entry=signatures[0]&signatures[0].up_to=260.000&signatures[0].levels=B\
        &signatures%23entry=signatures[1]&signatures[1].levels=A";

    for reply in [
        save_user_with_limit(&browser, "260.000"),
        save_user_with_limit(&browser, "260,000"),
        browser.submit("/settings/actions/-new", bands),
    ] {
        reply.is(422);
        let (_, at_control) = reply.text.split_once("aria-invalid").unwrap();
        assert_contains(at_control, "could mean 260\u{202f}000 or 260");
    }

    save_user_with_limit(&browser, "260.000,50").is(303);
    assert_has!(admin.get("/users/new").ok()["release"], { "limit": "260000.50" });

    let rates = "do=save&key=harbour&currency=EUR&time_zone=UTC\
        &rates%23entry=rates[0]&rates[0]%23key=USD&rates[0]=1.085\
        &rates%23entry=rates[1]&rates[1]%23key=JPY&rates[1]=0.006";
    browser.submit("/settings/organisation", rates).is(303);
    assert_has!(admin.get("/organisation").ok(), { "rates": { "USD": "1.085", "JPY": "0.006" } });
}
