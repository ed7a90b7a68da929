//! A seeded simulation in which people try calls at random, whether or not they may. The test keeps
//! its own account of what the server granted, and checks the server's state against that after
//! each step.

mod account;
mod work;

use jiff::SignedDuration;
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};
use serde_json::{Value, json};

use self::account::Account;
use crate::support::{Reply, Site, at, column, id_of};

/// The first two are leads. The others are clerks who are admins too, and so have a host's rights.
const PEOPLE: [&str; 8] = ["lead-1", "lead-2", "p0", "p1", "p2", "p3", "p4", "p5"];
const ACTIONS: [&str; 3] = ["credit-open", "guarantee", "enquiry"];
const STEPS: usize = 800;

/// What people try on a signature, and on other items. A verb is repeated to make it more likely.
const VERBS_FOR_SIGNATURES: &[&str] = &[
    "sign", "sign", "sign", "sign", "return", "return", "claim", "next", "pause", "complete",
];
const VERBS_FOR_WORK: &[&str] = &[
    "claim", "claim", "complete", "complete", "complete", "next", "pause", "unclaim", "sign",
];

/// The account also checks that nobody lowers the signatures that their work takes.
#[test]
fn an_item_has_at_most_one_holder_and_nobody_signs_their_own_work_or_signs_twice() {
    let mut simulation = Simulation::new();
    for step in 0..STEPS {
        simulation.step(step);
    }

    // The run proves little unless each sort of call was granted several times.
    let granted = &simulation.account.granted;
    let verbs = ["claim", "next", "pause", "complete", "sign", "return"];
    let changes = [
        "lowered by its maker",
        "lowered by the host",
        "lowered by a person",
        "new action",
        "put",
        "patch",
    ];
    for call in verbs.into_iter().chain(changes) {
        let count = granted.get(call).copied().unwrap_or(0);
        assert!(count > 3, "too few of {call}: {granted:?}");
    }
    let host = simulation.site.user("gateway");
    let released = host.get("/releases?state=released").ok();
    assert!(!column(&released, "id").is_empty());
}

struct Simulation {
    site: Site,
    rng: StdRng,
    account: Account,
    /// The unfinished items, as they were after the last step.
    items: Vec<Value>,
}

impl Simulation {
    fn new() -> Self {
        let site = Site::with(|office| {
            office["actions"]["credit-open"]["signatures"][2]["levels"] = json!(["C", "B", "A"]);
            let bands = json!([{ "up_to": "1000", "levels": [] }, { "levels": ["B"] }]);
            office["actions"]["guarantee"] = json!({ "signatures": bands });
            for (person, level) in PEOPLE[2..].iter().zip(["A", "B", "B", "C", "C", "E"]) {
                office["users"][person] = json!({
                    "roles": ["clerk", "admin"],
                    "entities": ["hamburg"],
                    "actions": ["*"],
                    "release": { "level": level, "limit": "900000", "currency": "USD" },
                });
            }
            office["users"]["admin"] = json!({ "roles": ["admin"], "entities": ["hamburg"] });
        });
        Self {
            site,
            rng: StdRng::seed_from_u64(3),
            account: Account::default(),
            items: Vec::new(),
        }
    }

    /// Makes one random call, and checks the server against the account.
    fn step(&mut self, step: usize) {
        // People act on the newest items, so that a piece of work gets through its signatures.
        self.items
            .sort_by_key(|item| id_of(item).parse::<i64>().unwrap());
        let newest = &self.items[self.items.len().saturating_sub(5)..];
        let item = newest.choose(&mut self.rng).cloned();

        match (self.rng.random_range(0..24), item) {
            (0, _) => self.change_circumstances(),
            (1, _) | (_, None) => self.create(&step.to_string()),
            (2..=5, Some(item)) => self.edit(&item),
            (_, Some(item)) => self.act(&item),
        }

        let host = self.site.user("gateway");
        self.items = host.all("/items?limit=1000").as_array().unwrap().clone();
        self.account.check_items(&self.items);
        let releases = host.all("/releases?limit=1000");
        self.account.check_releases(releases.as_array().unwrap());
    }

    /// Moves the clock, records an absence, changes a limit, and runs the balancer.
    fn change_circumstances(&mut self) {
        let site = &self.site;
        site.pass(&format!("{}m", self.rng.random_range(1..240)));

        let now = site.clock.now();
        let [away, substitute] = PEOPLE.sample_array(&mut self.rng).unwrap();
        let length = SignedDuration::from_hours(self.rng.random_range(1..20));
        let absence = json!({
            "user": away,
            "from": now,
            "until": now + length,
            "substitute": substitute,
        });
        site.user("lead-1").post("/absences", absence).is(201);

        let limit = self.rng.random_range(400_000..2_000_000);
        let rights = json!({ "level": "A", "limit": limit.to_string() });
        site.revise("/users/lead-2", json!({ "release": rights }));
        self.account.second_leads_limit = Some(f64::from(limit));

        site.balance();
        let path = format!("/history?event=hold-expired&from={now}");
        let expired = site.user("admin").all(&path);
        for item in column(&expired, "item") {
            self.account.holders.remove(&item);
        }
    }

    /// Creates a piece of work. The name is its title, its reference and its subject's id, by which
    /// all of its items are recognised.
    fn create(&mut self, name: &str) {
        let fields = json!({
            "action": "credit-open",
            "reference": name,
            "subject": { "type": "credit", "id": name },
            "amount": self.rng.random_range(1..900_000).to_string(),
            "currency": "EUR",
        });
        let item = self.site.item(name, fields);
        self.account.note_created(&item);
    }

    /// Has the host or a person try to change an item's amount, currency or action.
    fn edit(&mut self, item: &Value) {
        let editor = if self.rng.random_bool(0.3) {
            "gateway"
        } else {
            PEOPLE.choose(&mut self.rng).unwrap()
        };
        let change = if self.rng.random_bool(0.3) {
            json!({ "action": ACTIONS.choose(&mut self.rng) })
        } else {
            self.new_money()
        };

        let by_subject = item["kind"] == "incoming" && self.rng.random_bool(0.4);
        let reply = if by_subject {
            self.put_by_subject(editor, item, &change)
        } else {
            self.site.user(editor).patch(&at(item, ""), change.clone())
        };

        assert!(
            [200, 403, 409, 422].contains(&reply.status),
            "{change}: {}",
            reply.text
        );
        if reply.status == 200 {
            self.account.count(if by_subject { "put" } else { "patch" });
            let names_money = !by_subject && change.get("action").is_none();
            self.account.note_edit(editor, &reply.ok(), names_money);
        }
    }

    /// Makes a change by putting the whole item under its subject.
    fn put_by_subject(&self, editor: &str, item: &Value, change: &Value) -> Reply {
        let mut whole = json!({});
        for field in ["kind", "title", "reference", "action", "amount", "currency"] {
            whole[field] = change.get(field).unwrap_or(&item[field]).clone();
        }
        let path = format!("/subjects/credit/{}", item["reference"].as_str().unwrap());
        self.site.user(editor).put(&path, whole)
    }

    /// Has someone try something on an item, whether or not they may.
    fn act(&mut self, item: &Value) {
        let likely = item["holder"].as_str().or(item["assignee"].as_str());
        let person = match likely {
            Some(person) if PEOPLE.contains(&person) && self.rng.random_bool(0.8) => person,
            _ => PEOPLE.choose(&mut self.rng).unwrap(),
        };

        let verbs = if item["kind"] == "release" {
            VERBS_FOR_SIGNATURES
        } else {
            VERBS_FOR_WORK
        };
        let verb = *verbs.choose(&mut self.rng).unwrap();
        let body = match verb {
            "return" => json!({ "reason": "r" }),
            "pause" if item["kind"] != "release" => json!({ "data": self.rng.random::<u32>() }),
            "complete" if self.rng.random_bool(0.5) => self.new_money(),
            _ => json!({}),
        };

        let path = if verb == "next" {
            "/items/next".to_owned()
        } else {
            at(item, &format!("/{verb}"))
        };
        let reply = self.site.user(person).post(&path, body);
        assert!(
            [200, 204, 403, 409].contains(&reply.status),
            "{verb}: {}",
            reply.text
        );
        if reply.status == 200 {
            self.account.note_granted(verb, person, &reply.ok());
        }
    }

    /// Returns a new amount, a new currency, or both. Small amounts are as likely as large ones.
    fn new_money(&mut self) -> Value {
        let ceiling = *[1_000, 10_000, 500_000, 900_000]
            .choose(&mut self.rng)
            .unwrap();
        let amount = self.rng.random_range(1..ceiling).to_string();
        let currency = ["EUR", "USD", "JPY"].choose(&mut self.rng);
        match self.rng.random_range(0..3) {
            0 => json!({ "amount": amount }),
            1 => json!({ "currency": currency }),
            _ => json!({ "amount": amount, "currency": currency }),
        }
    }
}
