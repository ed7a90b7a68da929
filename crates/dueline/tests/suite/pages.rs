//! What the pages promise at the level of HTTP. How they look and behave is tested in a browser.

use serde_json::json;

use crate::support::{Client, Reply, Site, assert_has, at};

const PASSWORD: &str = "a-long-password";

pub struct Browser(pub Client);

impl Browser {
    pub fn sign_in(site: &Site, user: &str) -> Self {
        Self::sign_in_with(site, user, false)
    }

    fn sign_in_with(site: &Site, user: &str, one_time: bool) -> Self {
        site.runtime
            .block_on(site.engine.set_password_as_operator(
                &user.parse().unwrap(),
                PASSWORD,
                one_time,
            ))
            .unwrap();
        let client = Client::new(site.url.clone());
        let reply = client.send(
            "POST",
            "/sign-in",
            &format!("user={user}&password={PASSWORD}"),
        );
        Self(client.with(
            "Cookie",
            reply.header("set-cookie").split(';').next().unwrap(),
        ))
    }

    pub fn get(&self, path: &str) -> Reply {
        self.0.get(path)
    }

    /// Returns the text that a page shows.
    pub fn words(&self, path: &str) -> String {
        self.get(path).words()
    }

    /// Returns the hidden fields of a page's forms, encoded as a browser would send them.
    pub fn hidden_fields(&self, path: &str) -> String {
        let page = self.get(path).text;
        let fields = page
            .split(r#"<input type="hidden" name=""#)
            .skip(1)
            .map(|rest| {
                let (name, rest) = rest.split_once(r#"" value=""#).unwrap();
                (name, rest.split('"').next().unwrap())
            });
        form_urlencoded::Serializer::new(String::new())
            .extend_pairs(fields)
            .finish()
    }

    pub fn submit(&self, path: &str, fields: &str) -> Reply {
        let page = self.get("/password").text;
        let token = page
            .split("name=\"csrf\" value=\"")
            .nth(1)
            .unwrap()
            .split('"')
            .next()
            .unwrap();
        self.0.send("POST", path, &format!("csrf={token}&{fields}"))
    }
}

#[test]
fn the_cookie_is_guarded_and_sign_in_leads_only_to_this_site() {
    let site = Site::new();
    Browser::sign_in(&site, "clerk-1");
    let visitor = Client::new(site.url.clone());
    assert_eq!(
        visitor.get("/items/7").header("location"),
        "/sign-in?next=%2Fitems%2F7"
    );
    let sign_in = |client: &Client, next| {
        client.send(
            "POST",
            &format!("/sign-in?next={next}"),
            &format!("user=clerk-1&password={PASSWORD}"),
        )
    };
    for (next, expected) in [
        ("/items/7", "/items/7"),
        ("//other.example", "/"),
        ("/%5Cother.example", "/"),
        ("/%09/other.example", "/"),
    ] {
        assert_eq!(sign_in(&visitor, next).header("location"), expected);
    }
    let reply = sign_in(&visitor.with("X-Forwarded-Proto", "https"), "/");
    assert!(
        reply
            .header("set-cookie")
            .contains("; HttpOnly; SameSite=Lax; Secure"),
        "{reply:?}"
    );
    assert!(
        reply
            .header("content-security-policy")
            .starts_with("default-src 'self'")
    );
    let secret = reply.header("set-cookie").split(['=', ';']).nth(1).unwrap();
    Client::api(&site.url, secret).get("/items").is(401);
    sign_in(&visitor.with("Sec-Fetch-Site", "cross-site"), "/").is(403);
}

#[test]
fn a_form_without_its_token_does_nothing() {
    let site = Site::new();
    let (item, browser) = (
        site.item("t", json!({})),
        Browser::sign_in(&site, "clerk-1"),
    );
    browser.0.send("POST", &at(&item, ""), "do=claim").is(403);
    assert_has!(site.reread(&item), { "state": "open" });
    browser.submit(&at(&item, ""), "do=claim").is(303);
    assert_has!(site.reread(&item), { "holder": "clerk-1" });
    browser.submit("/sign-out", "").is(303);
    assert_has!(site.balance(), { "holds_freed": 1 });
    browser.get("/work").is(303);
}

#[test]
fn a_one_time_password_opens_only_the_page_that_replaces_it() {
    let site = Site::new();
    let browser = Browser::sign_in_with(&site, "clerk-1", true);
    assert_eq!(browser.get("/work").header("location"), "/password");
    browser
        .submit(
            "/password",
            "current=wrong&password=my-own-password&again=my-own-password",
        )
        .is(422);
    browser
        .submit(
            "/password",
            &format!("current={PASSWORD}&password=my-own-password&again=my-own-password"),
        )
        .is(303);
    browser.get("/work").ok();
}

#[test]
fn a_refused_selection_changes_none_of_its_items() {
    let site = Site::new();
    let (credit, enquiry) = (
        site.item("c", json!({ "action": "credit-open" })),
        site.item("e", json!({ "action": "enquiry" })),
    );
    let ids = format!(
        "id={}&id={}",
        credit["id"].as_str().unwrap(),
        enquiry["id"].as_str().unwrap()
    );
    let reply = Browser::sign_in(&site, "lead-1")
        .submit("/handling", &format!("{ids}&do=assign&to=user/lead-2"));
    assert!(
        reply.status == 422 && reply.text.contains("is not allowed the action enquiry"),
        "{}",
        reply.text
    );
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
    assert!(browser.get("/work?text=").text.contains("An enquiry"));
}

#[test]
fn the_entity_switch_holds_until_a_link_leads_out_of_it() {
    let site = Site::new();
    let (item, browser) = (
        site.item("In Hamburg", json!({})),
        Browser::sign_in(&site, "clerk-1"),
    );
    let switched = browser.submit("/preferences", "entity=cairo&back=//other.example");
    assert_eq!(switched.header("location"), "/");
    let in_cairo = browser.0.with(
        "Cookie",
        switched.header("set-cookie").split(';').next().unwrap(),
    );
    assert!(
        browser.get("/work").text.contains("In Hamburg")
            && !in_cairo.get("/work").text.contains("In Hamburg")
    );
    let stale = browser.0.with("Cookie", "dueline-entity=gone");
    assert_eq!(
        (stale.get("/").status, stale.get("/work").status),
        (303, 200)
    );
    let followed = in_cairo.get(&at(&item, ""));
    assert!(
        followed.text.contains("In Hamburg")
            && followed
                .header("set-cookie")
                .starts_with("dueline-entity=;")
    );
}

#[test]
fn an_open_page_hears_of_its_own_entities_from_any_node() {
    use std::time::Duration;

    let site = Site::new();
    let writer = if site.database.is_shared() {
        site.second_engine()
    } else {
        site.engine.clone()
    };
    let client = Client::api(&site.serve(&writer), &site.token("gateway"));
    ["clerk-1", "clerk-2"]
        .iter()
        .for_each(|user| drop(site.token(user)));
    let listen = |user| {
        site.runtime
            .block_on(
                site.engine
                    .changes(dueline_engine::Caller::with_token(&site.token(user))),
            )
            .unwrap()
    };
    let hears = |changes: dueline_engine::Changes, patience| {
        site.runtime.block_on(async {
            tokio::time::timeout(patience, changes.wait())
                .await
                .ok()
                .flatten()
        })
    };
    site.runtime.block_on(site.engine.join()).unwrap();
    site.runtime
        .spawn(site.engine.clone().run_background(Default::default()));
    if site.database.is_shared() {
        site.runtime.block_on(writer.join()).unwrap();
        site.runtime
            .spawn(writer.run_background(Default::default()));
    }
    let [everywhere, in_hamburg] =
        ["clerk-1", "clerk-2"].map(|user| hears(listen(user), Duration::from_secs(30)).unwrap());
    client
        .in_entity("cairo")
        .post("/items", json!({ "kind": "incoming", "title": "t" }))
        .is(201);
    assert!(hears(everywhere, Duration::from_secs(30)).is_some());
    assert!(hears(in_hamburg, Duration::from_millis(300)).is_none());
}
