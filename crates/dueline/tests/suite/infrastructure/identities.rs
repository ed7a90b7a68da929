//! Which user an identity provider's name stands for.

use serde_json::json;

use crate::support::{Client, OFFICE, Site};

/// Returns the user whom the provider signs in under this name, if any.
fn user_for(site: &Site, name: &str) -> Option<String> {
    site.runtime
        .block_on(site.engine.sign_in_vouched(name, None))
        .ok()?;
    let sql = "SELECT account FROM credentials ORDER BY id DESC";
    Some(site.database.query(sql).remove(0))
}

#[test]
fn an_identity_is_any_text_and_only_a_mail_address_is_compared_without_case() {
    let site = Site::with(|office| {
        let users = &mut office["users"];
        users["clerk-1"]["identity"] = json!("auth0|5F7c/Ü=");
        users["clerk-2"]["identity"] = json!("Zoe.Muller@Bank.example");
        users["ann@bank.example"] = json!({ "roles": ["clerk"], "entities": ["hamburg"] });
    });

    for (name, user) in [
        ("auth0|5F7c/Ü=", Some("clerk-1")),
        ("auth0|5f7c/Ü=", None),
        ("clerk-1", None),
        ("zoe.muller@bank.example", Some("clerk-2")),
        ("Ann@Bank.Example", Some("ann@bank.example")),
        ("lead-1", Some("lead-1")),
        ("LEAD-1", None),
    ] {
        assert_eq!(user_for(&site, name).as_deref(), user, "{name}");
    }
}

#[test]
fn nobody_gets_the_identity_of_another_in_any_organisation() {
    let site = Site::new();
    let mut other: serde_json::Value = toml::from_str(OFFICE).unwrap();
    other["organisation"]["key"] = json!("other");
    other["users"] = json!({
        "bob": { "roles": ["clerk"], "entities": ["hamburg"], "identity": "bob@bank.example" },
    });
    site.found(other, "other-admin");

    for taken in ["lead-1", "other-admin", "Bob@bank.example"] {
        site.change_field("/users/clerk-1", "identity", taken)
            .refused(409, "identity-taken");
    }
    let user = json!({ "roles": ["clerk"], "entities": ["hamburg"] });
    site.user("admin")
        .put("/users/bob@bank.example", user)
        .refused(409, "identity-taken");
}

#[test]
fn under_four_eyes_one_admin_cannot_become_the_other() {
    let site = Site::under_four_eyes(json!(["actions"]));
    let release = site
        .change_field("/users/second", "identity", "my-other-account")
        .proposed();
    assert_eq!(user_for(&site, "my-other-account"), None);

    site.sign("second", &release).ok();
    assert_eq!(user_for(&site, "my-other-account").unwrap(), "second");
}

#[test]
fn with_passwords_turned_off_none_is_accepted_or_set() {
    let site = Site::configured(|config, _| config.allows_passwords = false, |_| {});
    let clerk = "clerk-1".parse().unwrap();
    let setting = site
        .engine
        .set_password_as_operator(&clerk, "a-long-password", false);
    site.runtime.block_on(setting).unwrap();

    let visitor = Client::new(site.url.clone());
    crate::serving::sign_in(&visitor, "clerk-1", "a-long-password").is(403);
    let new = json!({ "password": "another-long-password" });
    site.user("admin")
        .put("/users/clerk-1/password", new)
        .refused(403, "passwords-off");
    assert_eq!(user_for(&site, "clerk-1").unwrap(), "clerk-1");
}
