//! Many people at once, doing whatever occurs to them. The test keeps its own account of what the server granted, and
//! holds the server's state against that after each step.

mod account;
mod work;

use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};
use serde_json::{Value, json};

use self::account::Account;
use crate::support::{Site, at, column};

/// The first two are leads. The others are clerks who are admins too, and so have a host's rights.
const PEOPLE: [&str; 8] = ["lead-1", "lead-2", "p0", "p1", "p2", "p3", "p4", "p5"];
const ACTIONS: [&str; 3] = ["credit-open", "guarantee", "enquiry"];
const STEPS: usize = 800;

#[test]
fn an_item_has_at_most_one_holder_and_nobody_signs_their_own_work_or_signs_twice_or_lowers_its_signatures()
 {
    let mut simulation = Simulation::new();
    for step in 0..STEPS {
        simulation.step(step);
    }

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
    for deed in verbs.into_iter().chain(changes) {
        assert!(
            granted.get(deed) > Some(&3),
            "too few of {deed}: {granted:?}"
        );
    }
    let released = simulation
        .site
        .user("gateway")
        .get("/releases?state=released")
        .ok();
    assert!(!column(&released, "id").is_empty());
}

struct Simulation {
    site: Site,
    dice: StdRng,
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
            dice: StdRng::seed_from_u64(3),
            account: Account::default(),
            items: Vec::new(),
        }
    }

    fn step(&mut self, step: usize) {
        // People act on the newest items, so that a piece of work gets through its signatures.
        self.items
            .sort_by_key(|item| item["id"].as_str().unwrap().parse::<i64>().unwrap());
        let newest = &self.items[self.items.len().saturating_sub(5)..];
        let item = newest.choose(&mut self.dice).cloned();
        match (self.dice.random_range(0..24), item) {
            (0, _) => self.stir(),
            (1, _) | (_, None) => self.create(&step.to_string()),
            (2..=5, Some(item)) => self.edit(&item),
            (_, Some(item)) => self.act(&item),
        }

        let host = self.site.user("gateway");
        self.items = host.all("/items?limit=1000").as_array().unwrap().clone();
        self.account.check_items(&self.items);
        self.account
            .check_releases(host.all("/releases?limit=1000").as_array().unwrap());
    }

    /// Moves the clock, records an absence, changes a limit, and runs the balancer.
    fn stir(&mut self) {
        let site = &self.site;
        site.pass(&format!("{}m", self.dice.random_range(1..240)));

        let [away, substitute] = PEOPLE.sample_array(&mut self.dice).unwrap();
        let until =
            site.clock.now() + jiff::SignedDuration::from_hours(self.dice.random_range(1..20));
        let absence = json!({ "user": away, "from": site.clock.now(), "until": until, "substitute": substitute });
        site.user("lead-1").post("/absences", absence).is(201);

        let limit = self.dice.random_range(400_000..2_000_000);
        site.revise(
            "/users/lead-2",
            json!({ "release": { "level": "A", "limit": limit.to_string() } }),
        );
        self.account.second_leads_limit = Some(f64::from(limit));

        site.balance();
        let expired = site.user("admin").all(&format!(
            "/history?event=hold-expired&from={}",
            site.clock.now()
        ));
        for item in column(&expired, "item") {
            self.account.holders.remove(&item);
        }
    }

    /// The name is the title, the reference and the subject's id, by which all items of the work are recognised.
    fn create(&mut self, name: &str) {
        let fields = json!({
            "action": "credit-open",
            "reference": name,
            "subject": { "type": "credit", "id": name },
            "amount": self.dice.random_range(1..900_000).to_string(),
            "currency": "EUR",
        });
        let item = self.site.item(name, fields);
        self.account.note_created(&item);
    }

    /// Has the host or a person try to change an item's amount, currency or action.
    fn edit(&mut self, item: &Value) {
        let editor = if self.dice.random_bool(0.3) {
            "gateway"
        } else {
            PEOPLE.choose(&mut self.dice).unwrap()
        };
        let change = if self.dice.random_bool(0.3) {
            json!({ "action": ACTIONS.choose(&mut self.dice) })
        } else {
            self.new_money()
        };

        let client = self.site.user(editor);
        let by_subject = item["kind"] == "incoming" && self.dice.random_bool(0.4);
        let reply = if by_subject {
            let mut whole = json!({});
            for field in ["kind", "title", "reference", "action", "amount", "currency"] {
                whole[field] = change.get(field).unwrap_or(&item[field]).clone();
            }
            client.put(
                &format!("/subjects/credit/{}", item["reference"].as_str().unwrap()),
                whole,
            )
        } else {
            client.patch(&at(item, ""), change.clone())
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

    /// Has someone try something on an item, whether or not they may.
    fn act(&mut self, item: &Value) {
        let likely = item["holder"].as_str().or(item["assignee"].as_str());
        let person = match likely {
            Some(person) if PEOPLE.contains(&person) && self.dice.random_bool(0.8) => person,
            _ => PEOPLE.choose(&mut self.dice).unwrap(),
        };
        let verbs: &[_] = if item["kind"] == "release" {
            &[
                "sign", "sign", "sign", "sign", "return", "return", "claim", "next", "pause",
                "complete",
            ]
        } else {
            &[
                "claim", "claim", "complete", "complete", "complete", "next", "pause", "unclaim",
                "sign",
            ]
        };
        let verb = *verbs.choose(&mut self.dice).unwrap();
        let body = match verb {
            "return" => json!({ "reason": "r" }),
            "pause" if item["kind"] != "release" => json!({ "data": self.dice.random::<u32>() }),
            "complete" if self.dice.random_bool(0.5) => self.new_money(),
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
            .choose(&mut self.dice)
            .unwrap();
        let amount = self.dice.random_range(1..ceiling).to_string();
        let currency = ["EUR", "USD", "JPY"].choose(&mut self.dice);
        match self.dice.random_range(0..3) {
            0 => json!({ "amount": amount }),
            1 => json!({ "currency": currency }),
            _ => json!({ "amount": amount, "currency": currency }),
        }
    }
}
