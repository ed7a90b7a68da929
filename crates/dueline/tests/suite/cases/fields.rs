//! The fields that an office defines for an action.

use serde_json::{Value, json};

use super::{add_actions, current_step, finish_step, payment};
use crate::{
    pages::Browser,
    support::{Reply, Site, assert_contains, assert_has, at, column},
};

fn set_fields(site: &Site, user: &str, item: &Value, fields: Value) -> Reply {
    site.user(user)
        .patch(&at(item, ""), json!({ "fields": fields }))
}

#[test]
fn each_route_checks_the_values_against_their_types() {
    let site = Site::with(add_actions);
    let gateway = site.user("gateway");
    let item = payment(&site);
    let wrong = json!({
        "colour": "red", "insured": "perhaps", "port": "Atlantis",
        "shipped": "2027-02-30", "tons": "1,5", "vessel": "x".repeat(2_001),
    });
    let names = [
        "fields.colour",
        "fields.insured",
        "fields.port",
        "fields.shipped",
        "fields.tons",
        "fields.vessel",
    ];

    let new = json!({ "kind": "incoming", "title": "t", "action": "screen", "fields": wrong });
    gateway.post("/items", new.clone()).invalid(&names);
    gateway
        .put("/subjects/payment/1", new.clone())
        .invalid(&names);
    gateway
        .post("/items/bulk", json!({ "items": [new] }))
        .refused(422, "invalid");
    set_fields(&site, "gateway", &item, wrong.clone()).invalid(&names);

    let release = json!({
        "subject": { "type": "payment", "id": "2" }, "action": "screen", "title": "t",
        "maker": "clerk-1", "fields": wrong,
    });
    gateway.post("/releases", release).invalid(&names);

    let clerk = site.user("clerk-1");
    clerk.call(&at(&item, "/claim")).ok();
    let completion = json!({ "outcome": "clear", "fields": wrong });
    clerk
        .post(&at(&item, "/complete"), completion)
        .invalid(&names);

    let right =
        json!({ "insured": "yes", "port": "Santos", "shipped": "2027-01-30", "tons": -1.5 });
    assert_has!(set_fields(&site, "clerk-1", &item, right).ok()["fields"], {
        "insured": true, "port": "Santos", "shipped": "2027-01-30", "tons": -1.5, "vessel": "Aurora",
    });
}

#[test]
fn a_required_value_must_be_there_at_completion() {
    let site = Site::with(add_actions);
    let item = site.item("t", json!({ "action": "screen" }));
    let clerk = site.user("clerk-1");
    clerk.call(&at(&item, "/claim")).ok();

    let blank = json!({ "outcome": "clear", "fields": { "vessel": " ", "tons": 3 } });
    clerk
        .post(&at(&item, "/complete"), blank)
        .invalid(&["fields.vessel"]);
    assert_has!(site.reread(&item), { "state": "held", "fields": {} });

    let filled = json!({ "outcome": "clear", "fields": { "vessel": "Aurora" } });
    clerk.post(&at(&item, "/complete"), filled).ok();
}

#[test]
fn whoever_changes_a_value_is_a_maker_and_a_signature_freezes_it() {
    let site = Site::with(|office| {
        add_actions(office);
        office["actions"]["pay"]["fields"] = json!({ "vessel": { "type": "text" } });
    });
    let first = payment(&site);
    set_fields(&site, "lead-1", &first, json!({ "vessel": "Borealis" })).ok();
    finish_step(&site, "clerk-1", "clear");
    let release = finish_step(&site, "clerk-1", "paid")["release"].take();

    assert_has!(release, { "makers": ["clerk-1", "lead-1"] });
    let signature = current_step(&site);
    let cleared = set_fields(&site, "gateway", &signature, json!({ "vessel": null }));
    cleared.refused(409, "release-pending");
}

#[test]
fn a_colleague_does_not_change_the_values_of_an_item_in_hand() {
    let site = Site::with(add_actions);
    let item = payment(&site);
    site.user("clerk-1").call(&at(&item, "/claim")).ok();

    set_fields(&site, "clerk-2", &item, json!({ "tons": 1 })).is(403);
}

#[test]
fn changing_the_definitions_loses_no_value() {
    let site = Site::with(add_actions);
    let item = payment(&site);
    let values = json!({ "vessel": "Aurora", "port": "Santos", "tons": "12" });
    set_fields(&site, "gateway", &item, values.clone()).ok();

    let definitions = json!({
        "port": { "type": "choice", "choices": ["Hamburg"] }, "tons": { "type": "date" },
    });
    site.revise("/actions/screen", json!({ "fields": definitions }));
    site.user("gateway")
        .patch(&at(&item, ""), json!({ "title": "Other" }))
        .ok();
    finish_step(&site, "clerk-1", "clear");

    let next = current_step(&site);
    assert_has!(next, { "fields": values });
    assert_contains(
        &Browser::sign_in(&site, "clerk-1").words(&at(&next, "")),
        "vessel Aurora",
    );
}

#[test]
fn saving_the_settings_page_keeps_the_order_and_a_choice_with_a_comma() {
    let site = Site::with(add_actions);
    let admin = Browser::sign_in(&site, "admin");
    let form = "do=save&version=1\
        &fields%23entry=fields[0]&fields[0]%23key=z&fields[0].type=choice\
        &fields[0].choices=Korea,+Republic+of%0D%0AJapan\
        &fields%23entry=fields[1]&fields[1]%23key=a&fields[1].type=text";

    admin.submit("/settings/actions/advise", form).is(303);

    let fields = &site.user("admin").get("/actions/advise").ok()["fields"];
    assert_eq!(
        Vec::from_iter(fields.as_object().unwrap().keys()),
        ["z", "a"]
    );
    assert_has!(fields["z"], { "choices": ["Korea, Republic of", "Japan"] });
}

#[test]
fn values_are_imported_searched_and_exported() {
    let site = Site::with(add_actions);
    let gateway = site.user("gateway");
    let file = "kind;title;action;Vessel;fields.tons;Shipped on;insured\n\
                incoming;Cotton;screen;=Röder Bay;-1.234,50;30.1.2027;yes\n";
    gateway.upload("/imports/items", file).is(201);
    site.finish_imports();

    let item = current_step(&site);
    assert_has!(item["fields"], {
        "vessel": "=Röder Bay", "tons": "-1234.50", "shipped": "2027-01-30", "insured": true,
    });

    let export = gateway.get("/items/export?format=csv").text;
    assert_contains(
        &export,
        "fields.insured,fields.port,fields.shipped,fields.tons,fields.vessel",
    );
    assert_contains(&export, "yes,,2027-01-30,-1234.50,'=Röder Bay");

    let found = |text: &str| column(&gateway.get(&format!("/search?text={text}")).ok(), "title");
    assert_eq!(found("roeder"), ["Cotton"]);
    set_fields(&site, "gateway", &item, json!({ "vessel": "Aurora" })).ok();
    assert_eq!(found("aurora"), ["Cotton"]);
    assert_eq!(found("roeder"), [""; 0]);

    let wrong = "kind,title,action,port\nincoming,t,screen,Atlantis\n";
    gateway
        .upload("/imports/items", wrong)
        .invalid(&["fields.port"]);
}

#[test]
fn a_later_step_can_neither_change_nor_clear_an_earlier_ones_value() {
    let site = Site::with(add_actions);
    payment(&site);
    finish_step(&site, "clerk-1", "clear");

    for value in [json!("Borealis"), Value::Null] {
        let reply = set_fields(
            &site,
            "clerk-1",
            &current_step(&site),
            json!({ "vessel": value }),
        );
        reply.invalid(&["fields.vessel"]);
    }
}

#[test]
fn a_number_is_never_rounded() {
    let site = Site::with(add_actions);
    let path = at(&payment(&site), "");

    let body = r#"{"fields": {"tons": 12345678901234567890123}}"#;
    let reply = site.user("gateway").send("PATCH", &path, body);

    reply.invalid(&["fields.tons"]);
}
