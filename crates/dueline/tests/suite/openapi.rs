//! Tests of the OpenAPI document and of the page that is made from it. `.ci/clients` validates the
//! document and its examples, and generates types from it.

use crate::support::{Client, Site, assert_contains};

#[test]
fn the_openapi_document_is_as_published() {
    let site = Site::new();
    let document = Client::new(site.url.clone())
        .get("/api/v1/openapi.json")
        .ok();

    insta::assert_snapshot!("openapi", format!("{document:#}"));
}

#[test]
fn the_reference_has_every_route_and_its_links_lead_somewhere_on_it() {
    let site = Site::new();
    let visitor = Client::new(site.url.clone());
    let document = visitor.get("/api/v1/openapi.json").ok();
    let page = visitor.get("/api/v1/reference");

    for (path, methods) in document["paths"].as_object().unwrap() {
        for method in methods.as_object().unwrap().keys() {
            assert_contains(&page.text, &format!("{} {path}<", method.to_uppercase()));
        }
    }
    for after_link in page.text.split("href=\"").skip(1) {
        let (target, _) = after_link.split_once('"').unwrap();
        match target.strip_prefix('#') {
            Some(id) => assert!(page.text.contains(&format!("id=\"{id}\"")), "{id}"),
            None => assert_eq!(target, "openapi.json"),
        }
    }
    assert!(!page.text.contains("<script"));
}
