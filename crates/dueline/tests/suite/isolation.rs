//! What belongs to another entity or organisation answers 404, and shows in no list or count.
//!
//! Cairo gets a real record of every sort. Each route of the OpenAPI document is then called on those records, so a new
//! route is covered by being there. An outsider must read exactly what they read before Cairo had any.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::{
    pages::Browser,
    support::{Client, OFFICE, SECRET, Site, assert_has, column},
};

/// The name of each setting `x`. Other entities may read it, and other organisations may not.
const SETTING_NAME: &str = "Harbour only";

/// Records under these paths belong to the organisation. Any other path with a parameter names an entity's record.
const OF_THE_ORGANISATION: [&str; 15] = [
    "/actions/",
    "/calendars/",
    "/customers/",
    "/entities/",
    "/imports/previews/",
    "/kinds/",
    "/managers/",
    "/queues/",
    "/requestors/",
    "/settings/",
    "/slas/",
    "/teams/",
    "/tokens/",
    "/triggers/",
    "/users/",
];

/// Lists that the routes' bare paths leave out.
const SEARCHES: [&str; 9] = [
    "/items?text=conf",
    "/items?state=cancelled",
    "/items?contract=1",
    "/items?assignee=x",
    "/items?kind=alert",
    "/executions?group=1",
    "/queues/x/requests?state=checked-out",
    "/queues/x/requests?state=processed",
    "/queues/x/requests?state=dead",
];

/// An office in which whatever has a key has `x`, and whatever Cairo gets has the id 1.
struct Office {
    site: Site,
    /// The id of Cairo's first request.
    request: String,
}

fn with_every_role(entities: &[&str]) -> Value {
    json!({ "roles": ["clerk", "lead", "service", "auditor", "admin"], "entities": entities, "actions": ["*"] })
}

fn is_of_an_entity(route: &str) -> bool {
    let is_shared = OF_THE_ORGANISATION
        .iter()
        .any(|start| route.starts_with(start));
    route.ends_with("/requests/{id}") || (route.contains('{') && !is_shared)
}

impl Office {
    fn new() -> Self {
        let site = Site::with_steps(|office| {
            for table in ["teams", "actions", "slas", "customers", "kinds", "entities"] {
                office[table]["x"] = json!({ "name": SETTING_NAME });
            }
            office["calendars"]["x"] = json!({});
            office["queues"]["x"] = json!({ "name": SETTING_NAME, "max_attempts": 1 });
            office["queues"]["other"] = json!({});
            office["requestors"]["x"] = json!({ "name": SETTING_NAME, "queue": "other" });
            office["triggers"]["x"] =
                json!({ "on": "item-created", "entity": "cairo", "queue": "x" });
            office["users"]["x"] =
                json!({ "name": SETTING_NAME, "roles": ["clerk"], "entities": ["cairo"] });
            office["users"]["admin"] =
                json!({ "roles": ["admin"], "entities": ["hamburg", "cairo", "hub"] });
            office["users"]["owner"] = with_every_role(&["cairo"]);
            office["users"]["local"] = with_every_role(&["hamburg"]);
            office["users"]["both"] = with_every_role(&["hamburg", "cairo"]);
        });
        for user in ["owner", "gateway", "lead-1"] {
            site.token(user);
        }

        site.script("fail", &format!("echo {SECRET}; echo {SECRET} >&2; exit 1"));
        let admin = site.user("admin");
        let step = json!({ "command": ["fail"] });
        admin
            .put("/managers/x", json!({ "name": SETTING_NAME, "step": step }))
            .is(201);

        // An open request, which is discarded again, tells which id comes next.
        let probe = admin
            .post("/queues/x/requests", json!({ "payload": 0 }))
            .is(201)["id"]
            .take();
        admin
            .post("/queues/x/discard", json!({ "ids": [probe] }))
            .ok();
        let request = (probe.as_str().unwrap().parse::<i64>().unwrap() + 1).to_string();
        Self { site, request }
    }

    /// Returns the lease of Cairo's request that is still checked out.
    fn work_in_cairo(&self) -> String {
        let cairo = self.site.user("owner");
        let rows = format!(
            "kind,title,subject.type,subject.id,contract.type,contract.id\n\
             incoming,{SECRET},c,1,c,1\nincoming,{SECRET},c,2,c,1"
        );
        cairo.send("POST", "/imports/items", &rows).is(201);
        self.site.finish_imports();
        cairo.delete("/subjects/c/2").ok();
        cairo.put("/orders/1", json!({ "title": SECRET })).is(201);
        cairo
            .post(
                "/items",
                json!({ "kind": "diary", "title": SECRET, "not_before": "2028-01-03" }),
            )
            .is(201);
        let done = cairo
            .post("/items", json!({ "kind": "incoming", "title": SECRET }))
            .is(201);
        self.site.work("owner", &done, json!({}));
        let subject = json!({ "type": "r", "id": "1" });
        cairo
            .post(
                "/releases",
                json!({ "subject": subject, "action": "enquiry", "title": SECRET, "maker": "x" }),
            )
            .is(201);
        cairo
            .post(
                "/absences",
                json!({ "user": "x", "from": "2027-03-01", "until": "2027-03-05" }),
            )
            .is(201);

        let job = json!({ "name": SECRET, "schedule": { "every": "day" }, "step": { "command": ["fail"] } });
        cairo.put("/jobs/x", job).is(201);
        cairo.call("/jobs/x/run").is(201);
        self.site.run_jobs();
        let batch = json!({ "manager": "x", "executions": [{ "step_transaction": SECRET }] });
        cairo
            .post(
                "/event-groups",
                json!({ "batches": [batch], "dispatch": true }),
            )
            .is(201);
        self.site.process();

        let leases = column(
            &cairo.post("/queues/x/checkout", json!({ "max": 3 })).ok()["requests"],
            "lease",
        );
        cairo
            .post(
                "/queues/x/complete",
                json!({ "leases": [leases[1]], "result": SECRET }),
            )
            .ok();
        cairo
            .post(
                "/queues/x/fail",
                json!({ "leases": [leases[2]], "error": SECRET }),
            )
            .ok();
        leases[0].clone()
    }

    fn fill(&self, route: &str) -> String {
        let route = route.replace("/requests/{id}", &format!("/requests/{}", self.request));
        let parameters = [
            ("{id}", "1"),
            ("{key}", "x"),
            ("{type}", "c"),
            ("{what}", "users"),
            ("{collection}", "jobs"),
        ];
        parameters
            .iter()
            .fold(route, |path, (name, value)| path.replace(name, value))
    }

    /// Returns the status and the text of everything that a caller can read, by route.
    fn read_all(&self, user: &str, entity: &str) -> BTreeMap<String, (u16, String)> {
        let client = self.site.user(user).in_entity(entity);
        let routes = self
            .site
            .routes()
            .into_iter()
            .filter(|(method, _)| method == "GET")
            .map(|(_, route)| route);
        let mut replies = BTreeMap::new();
        for route in routes.chain(SEARCHES.map(String::from)) {
            let reply = client.get(&self.fill(&route));
            replies.insert(route, (reply.status, reply.text));
        }

        // This tells how the server itself is doing, which changes with every call.
        replies.remove("/nodes");
        // When a person runs out of work depends on all their entities.
        let (_, forecast) = replies.get_mut("/forecast").unwrap();
        let mut without_people: Value = serde_json::from_str(forecast).unwrap();
        without_people["people"].take();
        *forecast = without_people.to_string();

        let scraper = Client::new(self.site.url.clone()).in_entity(entity);
        let metrics = scraper
            .with(
                "Authorization",
                &format!("Bearer {}", self.site.token(user)),
            )
            .get("/metrics");
        let mut figures: Vec<_> = metrics
            .text
            .lines()
            .filter(|line| !line.contains("http_request"))
            .collect();
        figures.sort_unstable();
        replies.insert("/metrics".to_owned(), (metrics.status, figures.join("\n")));
        replies
    }

    /// Gives Cairo its records, and asserts that the outsider can neither notice them nor change them.
    fn assert_blind(&self, user: &str, is_hidden: impl Fn(&str) -> bool) {
        self.assert_blind_after(user, is_hidden, || {});
    }

    fn assert_blind_after(
        &self,
        user: &str,
        is_hidden: impl Fn(&str) -> bool,
        damage: impl FnOnce(),
    ) {
        // The first reading may make what it reads, such as the secret for webhooks.
        self.read_all(user, "hamburg");
        let before = self.read_all(user, "hamburg");
        let lease = self.work_in_cairo();

        let owned = self.read_all("owner", "cairo");
        for (route, (status, text)) in &owned {
            assert_eq!(
                *status, 200,
                "the owner can't read {route}, so the test would prove nothing: {text}"
            );
        }
        for route in SEARCHES.iter().filter(|route| !route.contains("assignee")) {
            assert!(
                !owned[*route].1.contains(r#""data":[]"#),
                "{route} is empty for the owner"
            );
        }

        damage();
        for (route, reply) in self.read_all(user, "hamburg") {
            assert_eq!(
                reply, before[&route],
                "{user} notices Cairo's records at {route}"
            );
            assert!(reply.0 == 404 || !is_hidden(&route), "{route}: {reply:?}");
        }
        self.try_changes(
            &self.site.user(user).in_entity("hamburg"),
            &lease,
            is_hidden,
        );

        for (route, reply) in self.read_all("owner", "cairo") {
            if is_of_an_entity(&route) || route.starts_with("/queues/") || route == "/absences" {
                assert_eq!(reply, owned[&route], "{user} has changed {route}");
            }
        }
    }

    fn try_changes(&self, outsider: &Client, lease: &str, is_hidden: impl Fn(&str) -> bool) {
        let mut routes = self.site.routes();
        routes
            .retain(|(method, route)| method != "GET" && !route.starts_with("/imports/previews/"));
        // A PUT may make a record of the outsider's own under the same key, so those come last.
        routes.sort_by_key(|(method, _)| method == "PUT");

        for (method, route) in routes {
            let verb = route.rsplit('/').next().unwrap();
            let works_a_queue = route.starts_with("/queues/")
                && [
                    "checkout", "complete", "fail", "extend", "requeue", "discard",
                ]
                .contains(&verb);
            if !is_hidden(&route) && !works_a_queue {
                continue;
            }
            let body = if method == "DELETE" {
                String::new()
            } else {
                self.body(&route, lease).to_string()
            };
            let reply =
                outsider
                    .with("Connection", "close")
                    .send(&method, &self.fill(&route), &body);
            assert!(
                reply.status < 500 && !reply.text.contains(SECRET),
                "{method} {route}: {}",
                reply.text
            );
            if is_hidden(&route) && method != "PUT" {
                assert_eq!(reply.status, 404, "{method} {route}: {}", reply.text);
            }
        }
        assert_eq!(outsider.call("/items/next").status, 204);
        assert_has!(outsider.call("/balance?dry_run=true").ok(), { "moves": [] });
    }

    /// Returns a body that passes the check of its form, so that the reply tells of the caller's rights.
    fn body(&self, route: &str, lease: &str) -> Value {
        match route.split('/').skip(1).collect::<Vec<_>>()[..] {
            ["queues", _, "checkout"] => json!({ "max": 9, "complete": [lease] }),
            ["queues", _, "complete" | "fail" | "extend"] => json!({ "leases": [lease] }),
            ["queues", _, "requeue" | "discard"] => json!({ "ids": [self.request] }),
            ["queues", _, "requests"] => json!({ "payload": 1 }),
            ["queues", _, _, "bulk"] => json!({ "requests": [{ "payload": 1 }] }),
            ["jobs", _] => {
                json!({ "schedule": { "every": "hour" }, "step": { "task": "nothing" } })
            }
            ["subjects", ..] => {
                json!({ "kind": "diary", "title": "t", "not_before": "2028-01-03" })
            }
            ["orders" | "items", _] => json!({ "title": "t" }),
            [.., "assign"] => json!({ "free": true }),
            [.., "return" | "reject"] => json!({ "reason": "r" }),
            [.., "put-off"] => json!({ "until": "2027-03-01" }),
            [.., "password"] => json!({ "password": "long enough!" }),
            _ => json!({}),
        }
    }

    /// Asserts that no page shows the user any of these words, and that the pages of Cairo's records are not found.
    fn assert_pages_hide(&self, user: &str, words: &[&str]) {
        let routes = include_str!("../../src/web/mod.rs")
            .split(".route(")
            .skip(1);
        let routes = routes.filter(|route| route.split(')').next().unwrap().contains("get("));
        let mut pages: Vec<_> = routes
            .map(|route| route.split('"').nth(1).unwrap().to_owned())
            .collect();
        pages.retain(|page| {
            !["/sign-in", "/assets", "/live"]
                .iter()
                .any(|start| page.starts_with(start))
        });
        pages.extend(
            [
                "/work?assignee=x",
                "/handling?entity=cairo",
                "/queues/x?state=dead",
            ]
            .map(String::from),
        );
        pages.push(format!("/queues/x?request={}", self.request));

        let owner = Browser::sign_in(&self.site, "owner");
        let outsider = Browser::sign_in(&self.site, user);
        for page in pages {
            let path = self.fill(&page);
            let reply = outsider.get(&path);
            assert!(
                reply.status < 500 && !words.iter().any(|word| reply.text.contains(word)),
                "{path}"
            );
            if is_of_an_entity(&page) || page.contains("?request=") {
                assert!(owner.get(&path).status < 400, "the owner can't open {path}");
                assert_eq!(reply.status, 404, "{path}");
            }
        }
    }

    fn with_stranger() -> Self {
        let office = Self::new();
        let mut other: Value = toml::from_str(OFFICE).unwrap();
        other["organisation"]["key"] = "other".into();
        other["users"] = json!({ "stranger": with_every_role(&["cairo", "hamburg"]) });
        office.site.found(other, "unused");
        office
    }
}

#[test]
fn no_route_shows_or_changes_another_entitys_records() {
    let office = Office::new();
    office.assert_blind("local", is_of_an_entity);
    office
        .site
        .user("local")
        .in_entity("cairo")
        .get("/items")
        .refused(404, "not-found");
}

#[test]
#[should_panic(expected = "local notices Cairo's records at /queues/{key}/requests/{id}")]
fn the_sweep_fails_when_a_request_loses_its_entity() {
    let office = Office::new();
    let damage = || {
        office
            .site
            .database
            .run("UPDATE requests SET private_to = NULL")
    };
    office.assert_blind_after("local", is_of_an_entity, damage);
}

#[test]
fn a_call_that_names_one_entity_leaves_out_the_callers_others() {
    Office::new().assert_blind("both", is_of_an_entity);
}

#[test]
fn no_route_shows_or_changes_another_organisations_records() {
    let office = Office::with_stranger();
    office.assert_blind("stranger", |route| route.contains('{'));
    // The stranger's organisation has a Cairo too.
    for (route, (_, text)) in office.read_all("stranger", "cairo") {
        assert!(
            !text.contains(SECRET) && !text.contains(SETTING_NAME),
            "{route}: {text}"
        );
    }

    let stranger = office.site.user("stranger");
    stranger
        .put("/users/clerk-1", with_every_role(&["cairo"]))
        .refused(409, "key-taken");
    stranger
        .post("/tokens", json!({ "user": "clerk-1" }))
        .invalid(&["user"]);
    stranger
        .put(
            "/users/clerk-1/password",
            json!({ "password": "long enough!" }),
        )
        .is(404);
}

#[test]
fn no_page_shows_another_entitys_or_organisations_records() {
    let office = Office::with_stranger();
    office.work_in_cairo();
    office.assert_pages_hide("local", &[SECRET]);
    office.assert_pages_hide("stranger", &[SECRET, SETTING_NAME]);
}
