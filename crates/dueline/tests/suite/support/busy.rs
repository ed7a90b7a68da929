//! An office in which there is one of everything. Whatever has an id has 1, and whatever has a key has `x`.

use serde_json::json;

use super::Site;

/// It is in all that belongs to Hamburg.
pub const SECRET: &str = "confidential";

impl Site {
    pub fn busy() -> Self {
        let site = Self::with(|office| {
            let nothing = json!({ "task": "nothing" });
            for table in [
                "teams",
                "actions",
                "slas",
                "customers",
                "kinds",
                "calendars",
                "entities",
                "queues",
            ] {
                office[table]["x"] = json!({});
            }
            office["users"]["x"] = json!({ "roles": ["clerk"], "entities": ["hamburg"] });
            office["users"]["admin"] =
                json!({ "roles": ["admin"], "entities": ["hamburg", "cairo", "hub"] });
            office["users"]["auditor"] = json!({ "roles": ["auditor"], "entities": ["hamburg"] });
            office["users"]["lead"] = json!({ "roles": ["lead"], "entities": ["hamburg"] });
            office["users"]["neighbour"] = json!({ "roles": ["clerk", "lead", "auditor", "admin"], "entities": ["cairo"], "actions": ["*"] });
            office["jobs"]["x"] = json!({ "name": SECRET, "entity": "hamburg", "schedule": { "every": "day" }, "step": nothing });
            office["managers"]["x"] = json!({ "step": nothing });
            office["queues"]["other"] = json!({});
            office["requestors"]["x"] = json!({ "queue": "other" });
            office["triggers"]["x"] = json!({ "on": "job-failed", "queue": "x" });
        });
        let admin = site.user("admin");
        admin.put("/orders/1", json!({ "title": SECRET })).is(201);
        let item = json!({
            "kind": "incoming", "title": format!("{SECRET} Zoë 🚢"), "order": "1",
            "contract": { "type": "c", "id": "1" }, "data": { "a": [1] },
        });
        admin.put("/subjects/c/1", item).is(201);
        let release = site.credit_by("clerk-1", "600000.00 EUR", json!({}));
        site.sign("lead-1", &release).ok();
        admin
            .upload(
                "/imports/items",
                format!("kind,title,not_before\ndiary,{SECRET},2028-01-03"),
            )
            .is(201);
        site.finish_imports();
        admin
            .post(
                "/absences",
                json!({ "user": "clerk-2", "from": "2027-03-01", "until": "2027-03-05", "substitute": "clerk-1" }),
            )
            .is(201);
        admin
            .post(
                "/queues/x/requests/bulk",
                json!({ "requests": [{ "payload": 1, "key": "k" }, { "payload": 2 }, { "payload": 3 }] }),
            )
            .is(201);
        let leases = super::column(
            &admin.post("/queues/x/checkout", json!({ "max": 2 })).ok()["requests"],
            "lease",
        );
        admin
            .post(
                "/queues/x/complete",
                json!({ "leases": [leases[0]], "result": "booked" }),
            )
            .ok();
        admin
            .post(
                "/event-groups",
                json!({ "batches": [{ "manager": "x", "executions": [{ "step_transaction": SECRET }] }] }),
            )
            .is(201);
        admin.call("/jobs/x/run");
        site.run_jobs();
        site.balance();
        site.runtime.block_on(site.engine.step_census()).unwrap();
        site
    }

    /// The method and the path of each route of the OpenAPI document.
    pub fn routes(&self) -> Vec<(String, String)> {
        let document = self.user("admin").get("/openapi.json").ok();
        let paths = document["paths"].as_object().unwrap().iter();
        paths
            .flat_map(|(path, methods)| {
                methods
                    .as_object()
                    .unwrap()
                    .keys()
                    .map(|method| (method.to_uppercase(), path.clone()))
            })
            .collect()
    }

    /// A route's path, with what there is in place of its parameters.
    pub fn fill(&self, route: &str) -> String {
        let request = self
            .user("admin")
            .get("/queues/x/requests")
            .text
            .split('"')
            .nth(5)
            .unwrap_or("1")
            .to_owned();
        let parameters = [
            ("requests/{id}", &*format!("requests/{request}")),
            ("{id}", "1"),
            ("{key}", "x"),
            ("{type}", "c"),
            ("{what}", "customers"),
            ("{collection}", "teams"),
        ];
        parameters
            .iter()
            .fold(route.to_owned(), |path, (name, value)| {
                path.replace(name, value)
            })
    }
}
