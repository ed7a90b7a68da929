//! A proxy in front of Dueline, and one between Dueline and the hosts that it calls.

use serde_json::json;

use crate::{
    serving::{serve_with_log, sign_in},
    support::{Client, Installation, OFFICE, Receiver, Server, assert_contains},
};

#[test]
fn a_form_from_the_public_url_works_whatever_host_the_proxy_sends() {
    let installation = Installation::with_office(OFFICE);
    let password = installation.run(&["password", "set", "clerk-1"]).unwrap();
    let server = serve_with_log(
        &installation,
        &["--public-url", "http://work.bank.example:8080"],
    );
    let sign_in_from = |origin| {
        let visitor = Client::new(server.url.clone()).with("Origin", origin);
        sign_in(&visitor, "clerk-1", &password)
    };

    assert_eq!(sign_in_from("http://work.bank.example:8080").status, 303);

    let refused = sign_in_from("http://other.example");
    assert_eq!(refused.status, 403);
    assert_contains(&refused.text, "--public-url");
}

/// Returns the names of the attributes that have an address outside `/desk`. A form's values are for
/// the server, and a shortcut may be the key `/`.
fn attributes_without_path(page: &str) -> Vec<&str> {
    let mut names = Vec::new();
    for (position, _) in page.match_indices("=\"/") {
        let name = page[..position].rsplit(' ').next().unwrap();
        let has_path = page[position..].starts_with("=\"/desk/");
        if !has_path && !matches!(name, "value" | "data-key") {
            names.push(name);
        }
    }
    names
}

#[test]
fn under_a_path_every_address_has_it_whether_or_not_the_proxy_takes_it_off() {
    let installation = Installation::with_office(OFFICE);
    let password = installation.run(&["password", "set", "lead-1"]).unwrap();
    installation
        .database
        .run("UPDATE accounts SET must_change = FALSE");
    let server = serve_with_log(&installation, &["--public-url", "http://bank.example/desk"]);
    let item = json!({ "kind": "incoming", "title": "A href=\"/x\"" });
    installation
        .client(&server, "gateway")
        .post("/items", item)
        .is(201);

    for base in [format!("{}/desk", server.url), server.url.clone()] {
        let visitor = Client::new(base);
        assert_eq!(
            visitor.get("/board").header("location"),
            "/desk/sign-in?next=%2Fboard"
        );

        let document = visitor.get("/api/v1/openapi.json").ok();
        assert_eq!(document["servers"][0]["url"], "/desk/api/v1");

        let signed_in = sign_in(&visitor, "lead-1", &password);
        let cookie = signed_in.header("set-cookie");
        assert_contains(cookie, "Path=/desk");

        let lead = visitor.with("Cookie", cookie);
        for path in ["/board", "/work", "/items/1", "/forecast", "/reports"] {
            let page = lead.get(path).text;
            assert_contains(&page, "href=\"/desk/work\"");
            assert_eq!(attributes_without_path(&page), [""; 0], "{path}");
        }
        assert_contains(&lead.get("/items/1").text, "A href=&quot;/x&quot;");
    }
}

#[test]
fn a_webhook_goes_through_the_proxy_unless_it_is_for_this_machine() {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let proxy = Receiver::on(&runtime);
    let local_host = Receiver::on(&runtime);
    let installation = Installation::with_office(OFFICE);

    let hosts = "hooks.example,127.0.0.1";
    let mut command =
        installation.command(&["serve", "--listen", "127.0.0.1:0", "--allow-host", hosts]);
    let with_password = proxy.url.replace("://", "://ann:secret@");
    let server = Server::start(command.env("HTTP_PROXY", with_password));
    let admin = installation.client(&server, "admin");
    let post_to = |job: &str, url: &str| {
        let settings =
            json!({ "schedule": { "every": "manual" }, "step": { "http": format!("{url}/200") } });
        admin.put(&format!("/jobs/{job}"), settings).is(201);
        admin.call(&format!("/jobs/{job}/run"));
    };
    let limit = std::time::Duration::from_secs(60);

    post_to("far", "http://hooks.example");
    let (headers, _) = proxy.posts.recv_timeout(limit).unwrap();
    assert_eq!(headers["host"], "hooks.example");
    assert_eq!(headers["proxy-authorization"], "Basic YW5uOnNlY3JldA==");

    post_to("near", &local_host.url);
    local_host.posts.recv_timeout(limit).unwrap();
}
