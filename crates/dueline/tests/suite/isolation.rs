//! What belongs to another entity or organisation returns 404, and shows in no list or count.
//!
//! Cairo gets a real record of every sort. Each route of the OpenAPI document is then called on
//! those records, so a new route is covered by being there. An outsider must read exactly what they
//! read before Cairo had any.

mod office;
mod sweep;

use serde_json::json;

use self::{
    office::{Office, SETTING_NAME, with_every_role},
    sweep::{assert_blind, assert_blind_after, assert_pages_hide, is_of_an_entity, read_all},
};
use crate::support::SECRET;

#[test]
fn no_route_shows_or_changes_another_entitys_records() {
    let office = Office::new();

    assert_blind(&office, "local", is_of_an_entity);

    let naming_cairo = office.site.user("local").in_entity("cairo");
    naming_cairo.get("/items").refused(404, "not-found");
}

#[test]
#[should_panic(expected = "local notices Cairo's records at /queues/{key}/requests/{id}")]
fn the_sweep_fails_when_a_request_loses_its_entity() {
    let office = Office::new();
    let database = &office.site.database;
    let damage = || database.run("UPDATE requests SET private_to = NULL");

    assert_blind_after(&office, "local", is_of_an_entity, damage);
}

#[test]
fn a_call_that_names_one_entity_leaves_out_the_callers_others() {
    assert_blind(&Office::new(), "both", is_of_an_entity);
}

#[test]
fn no_route_shows_or_changes_another_organisations_records() {
    let office = Office::with_stranger();

    assert_blind(&office, "stranger", |route| route.contains('{'));

    // The stranger's organisation has a Cairo too.
    for (route, reading) in read_all(&office, "stranger", "cairo") {
        let text = reading.text;
        assert!(!text.contains(SECRET), "{route}: {text}");
        assert!(!text.contains(SETTING_NAME), "{route}: {text}");
    }

    // The stranger can't take over a user of the first organisation.
    let stranger = office.site.user("stranger");
    stranger
        .put("/users/clerk-1", with_every_role(&["cairo"]))
        .refused(409, "key-taken");
    stranger
        .post("/tokens", json!({ "user": "clerk-1" }))
        .invalid(&["user"]);
    let password = json!({ "password": "long enough!" });
    stranger.put("/users/clerk-1/password", password).is(404);
}

#[test]
fn no_page_shows_another_entitys_or_organisations_records() {
    let office = Office::with_stranger();
    office.add_cairos_records();

    assert_pages_hide(&office, "local", &[SECRET]);
    assert_pages_hide(&office, "stranger", &[SECRET, SETTING_NAME]);
}
