//! Lists the pages, for the tests that visit every one of them. The pages have no OpenAPI
//! document, so this reads the source of their router.

const ROUTER_SOURCE: &str = include_str!("../../../src/web/mod.rs");

/// The routes under these paths need no signed-in user, or are not pages.
const LEFT_OUT: [&str; 4] = ["/setup", "/sign-in", "/assets", "/live"];

/// If fewer pages are found, routes have moved or are written in another way, and the tests would
/// pass without visiting them.
const MIN_PAGES: usize = 30;

/// Returns the route of each page for a signed-in user, in the order of the source.
pub fn page_routes() -> Vec<String> {
    let mut routes = Vec::new();
    // Each piece starts like `"/account", get(account::show)`.
    for arguments in ROUTER_SOURCE.split(".route(").skip(1) {
        let route = arguments.split('"').nth(1).unwrap();
        let first_handler = arguments.split(')').next().unwrap();
        let is_left_out = LEFT_OUT.iter().any(|start| route.starts_with(start));
        if first_handler.contains("get(") && !is_left_out {
            routes.push(route.to_owned());
        }
    }

    assert!(
        routes.len() >= MIN_PAGES,
        "web/mod.rs should list at least {MIN_PAGES} pages, but only these were found: {routes:?}"
    );
    routes
}
