//! Tests of what the pages promise at the level of HTTP. How they look and behave is tested in a
//! real browser.

mod browser;

use std::time::Duration;

use dueline_engine::{Caller, Changes, Engine};
use serde_json::json;

use self::browser::cookie_set_by;
pub use self::browser::{Browser, PASSWORD};
use crate::support::{Client, Site, assert_contains, assert_has, at, id_of};

#[test]
fn the_cookie_is_guarded_and_sign_in_leads_only_to_this_site() {
    let site = Site::new();
    // This gives the clerk a password.
    Browser::sign_in(&site, "clerk-1");
    let visitor = Client::new(site.url.clone());
    let form = format!("user=clerk-1&password={PASSWORD}");
    let sign_in =
        |client: &Client, next: &str| client.send("POST", &format!("/sign-in?next={next}"), &form);

    let redirect = visitor.get("/items/7");
    assert_eq!(redirect.header("location"), "/sign-in?next=%2Fitems%2F7");
    for (next, expected) in [
        ("/items/7", "/items/7"),
        ("//other.example", "/"),
        ("/%5Cother.example", "/"),
        ("/%09/other.example", "/"),
    ] {
        assert_eq!(sign_in(&visitor, next).header("location"), expected);
    }

    let reply = sign_in(&visitor.with("X-Forwarded-Proto", "https"), "/");
    let cookie = reply.header("set-cookie");
    assert!(
        cookie.contains("; HttpOnly; SameSite=Lax; Secure"),
        "{reply:?}"
    );
    let policy = reply.header("content-security-policy");
    assert!(policy.starts_with("default-src 'self'"));

    // The cookie's secret is no token for the API.
    let secret = cookie.split(['=', ';']).nth(1).unwrap();
    Client::api(&site.url, secret).get("/items").is(401);

    sign_in(&visitor.with("Sec-Fetch-Site", "cross-site"), "/").is(403);
}

#[test]
fn a_form_without_its_token_does_nothing() {
    let site = Site::new();
    let item = site.item("t", json!({}));
    let page = at(&item, "");
    let browser = Browser::sign_in(&site, "clerk-1");

    browser.client.send("POST", &page, "do=claim").is(403);
    assert_has!(site.reread(&item), { "state": "open" });

    browser.submit(&page, "do=claim").is(303);
    assert_has!(site.reread(&item), { "holder": "clerk-1" });

    // After the clerk signs out, the balancer frees what they had claimed.
    browser.submit("/sign-out", "").is(303);
    assert_has!(site.balance(), { "holds_freed": 1 });
    browser.get("/work").is(303);
}

#[test]
fn a_one_time_password_opens_only_the_page_that_replaces_it() {
    let site = Site::new();
    let browser = Browser::sign_in_with_one_time_password(&site, "clerk-1");
    let replace_password = |current: &str| {
        let form = format!("current={current}&password=my-own-password&again=my-own-password");
        browser.submit("/password", &form)
    };

    assert_eq!(browser.get("/work").header("location"), "/password");

    replace_password("wrong").is(422);
    replace_password(PASSWORD).is(303);
    browser.get("/work").ok();
}

#[test]
fn a_refused_selection_changes_none_of_its_items() {
    let site = Site::new();
    let credit = site.item("c", json!({ "action": "credit-open" }));
    let enquiry = site.item("e", json!({ "action": "enquiry" }));
    let lead = Browser::sign_in(&site, "lead-1");

    let ids = format!("id={}&id={}", id_of(&credit), id_of(&enquiry));
    let reply = lead.submit("/handling", &format!("{ids}&do=assign&to=user/lead-2"));

    reply.is(422);
    let cause = "is not allowed the action Answer an enquiry";
    assert_contains(&reply.text, cause);
    assert_has!(site.reread(&credit), { "assignee": null });
}

#[test]
fn a_saved_filter_opens_the_list_until_another_is_asked_for() {
    let site = Site::new();
    site.item("An enquiry", json!({ "action": "enquiry" }));
    let browser = Browser::sign_in(&site, "clerk-1");

    browser
        .submit("/work?text=&action=credit-open", "do=save-filter")
        .is(303);

    assert!(!browser.get("/work").text.contains("An enquiry"));
    assert_contains(&browser.get("/work?text=").text, "An enquiry");
}

#[test]
fn the_entity_switch_holds_until_a_link_leads_out_of_it() {
    let site = Site::new();
    let item = site.item("In Hamburg", json!({}));
    let browser = Browser::sign_in(&site, "clerk-1");

    let switched = browser.submit("/preferences", "entity=cairo&back=//other.example");
    assert_eq!(switched.header("location"), "/");
    let in_cairo = browser.client.with("Cookie", cookie_set_by(&switched));
    assert_contains(&browser.get("/work").text, "In Hamburg");
    assert!(!in_cairo.get("/work").text.contains("In Hamburg"));

    // A cookie that names an unknown entity does no harm.
    let stale = browser.client.with("Cookie", "dueline-entity=gone");
    stale.get("/").is(303);
    stale.get("/work").is(200);

    // A link to an item in Hamburg works, and clears the switch.
    let followed = in_cairo.get(&at(&item, ""));
    assert_contains(&followed.text, "In Hamburg");
    let cookie = followed.header("set-cookie");
    assert!(cookie.starts_with("dueline-entity=;"));
}

/// Joins a node to the others, and starts its background loops.
fn start_loops(site: &Site, engine: &Engine) {
    site.runtime.block_on(engine.join()).unwrap();
    let loops = engine.clone().run_background(Default::default());
    site.runtime.spawn(loops);
}

/// Subscribes to changes as an open page does, and takes the first notice, which comes at once.
fn listen(site: &Site, token: &str) -> Changes {
    let subscription = site.engine.changes(Caller::with_token(token));
    let changes = site.runtime.block_on(subscription).unwrap();
    next_change(site, changes, Duration::from_secs(30)).unwrap()
}

/// Waits for a change, and returns the subscription. Returns `None` if no change comes in time.
fn next_change(site: &Site, changes: Changes, timeout: Duration) -> Option<Changes> {
    let waiting = async { tokio::time::timeout(timeout, changes.wait()).await };
    site.runtime.block_on(waiting).ok().flatten()
}

#[test]
fn an_open_page_hears_of_its_own_entities_from_any_node() {
    let site = Site::new();
    let writer = site.second_engine_if_shared();
    let gateway = Client::api(&site.serve(&writer), &site.token("gateway"));
    let token_for_everywhere = site.token("clerk-1");
    let token_for_hamburg = site.token("clerk-2");
    start_loops(&site, &site.engine);
    if site.database.is_shared() {
        start_loops(&site, &writer);
    }
    let everywhere = listen(&site, &token_for_everywhere);
    let in_hamburg = listen(&site, &token_for_hamburg);

    let item = json!({ "kind": "incoming", "title": "t" });
    gateway.in_entity("cairo").post("/items", item).is(201);

    assert!(next_change(&site, everywhere, Duration::from_secs(30)).is_some());
    assert!(next_change(&site, in_hamburg, Duration::from_millis(300)).is_none());
}

#[test]
fn among_many_open_pages_a_person_hears_of_their_own_list_first() {
    let site = Site::new();
    let token = site.token("clerk-1");
    let subscribe = |_| {
        site.runtime
            .block_on(site.engine.changes(Caller::with_token(&token)))
            .unwrap()
    };
    // With these open, news of other people's lists is held back for 20 seconds.
    let _crowd: Vec<_> = (0..5_000).map(subscribe).collect();
    let concerned = listen(&site, &site.token("clerk-2"));
    let bystander = listen(&site, &site.token("lead-2"));

    site.item("t", json!({ "assignee": "clerk-2" }));

    assert!(next_change(&site, concerned, Duration::from_secs(10)).is_some());
    assert!(next_change(&site, bystander, Duration::from_millis(300)).is_none());
}

#[test]
fn a_refused_setting_is_named_by_its_label() {
    let site = Site::new();
    let admin = Browser::sign_in(&site, "admin");

    let both = "do=save&version=1&within=2h&within_days=1";
    let reply = admin.submit("/settings/slas/gold", both);
    assert_contains(
        &reply.words(),
        "Due within working days: give either within or within days, not both.",
    );
}
