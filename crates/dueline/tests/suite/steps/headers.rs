//! Tests of the headers that an `http` step sends.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Receiver, Site, assert_contains, assert_has};

/// Returns a site whose operator has the secret `token` for this machine, and `other` for another.
fn site_with_secrets() -> Site {
    let configure = |config: &mut dueline_engine::Config, folder: &std::path::Path| {
        for (host, name) in [("127.0.0.1", "token"), ("trade.example", "other")] {
            fs::create_dir(folder.join(host)).unwrap();
            fs::write(folder.join(host).join(name), "Bearer s3cret\n").unwrap();
        }
        config.secrets = Some(folder.into());
        config.allowed_hosts = vec!["127.0.0.1".into()];
    };
    Site::configured(configure, |_| {})
}

#[test]
fn a_secret_header_reaches_its_host_and_is_never_stored_even_if_the_host_repeats_it() {
    let site = site_with_secrets();
    let admin = site.user("admin");
    let receiver = Receiver::on(&site.runtime);

    for status in [200, 401] {
        let step = json!({
            "http": format!("{}/{status}", receiver.url),
            "headers": { "X-Version": "2" },
            "secret_headers": { "Authorization": "token" },
        });
        let queue = format!("/queues/q{status}");
        admin.put(&queue, json!({ "processor": step })).is(201);
        // The receiver repeats this payload, as a host might repeat a key that it refuses.
        let sent = admin
            .post(&format!("{queue}/requests"), json!({ "payload": "s3cret" }))
            .is(201);
        site.process();

        let (headers, _) = receiver.posts.recv().unwrap();
        assert_eq!(headers["authorization"], "Bearer s3cret");
        assert_eq!(headers["x-version"], "2");
        let request = admin
            .get(&format!(
                "{queue}/requests/{}",
                sent["id"].as_str().unwrap()
            ))
            .ok();
        if status == 200 {
            assert_has!(request, { "result": "[secret]" });
        } else {
            assert_contains(
                request["errors"][0]["error"].as_str().unwrap(),
                "\"[secret]\"",
            );
        }
    }
    assert!(!site.database.rows().concat().contains("Bearer"));
}

#[test]
fn headers_that_cant_be_sent_are_refused_when_they_are_saved() {
    let site = site_with_secrets();
    let cases: [(&str, Value, &str); 6] = [
        (
            "secret_headers",
            json!({ "A": "other" }),
            "no file of that name for 127.0.0.1",
        ),
        (
            "secret_headers",
            json!({ "A": "../trade.example/other" }),
            "name of a secret's file",
        ),
        (
            "secret_headers",
            json!({ "A": "Bearer s3cret" }),
            "not its value",
        ),
        ("headers", json!({ "Webhook-Id": "1" }), "sets itself"),
        ("headers", json!({ "A B": "1" }), "needs a name"),
        ("headers", json!({ "A": "1\r\nB: 2" }), "one line"),
    ];

    for (field, headers, cause) in cases {
        let queue = json!({ "processor": { "http": "http://127.0.0.1:1/", field: headers } });
        let problem = site
            .user("admin")
            .put("/queues/q", queue)
            .refused(422, "invalid");
        assert_contains(problem["detail"].as_str().unwrap(), cause);
    }
}
