//! Many people at once, doing whatever occurs to them. The test keeps its own account of what the server granted, and
//! holds the server's state against that after each step.

use std::collections::{BTreeMap, BTreeSet};

use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};
use serde_json::{Value, json};

use crate::support::{Site, at, column};

const PEOPLE: [&str; 8] = ["lead-1", "lead-2", "p0", "p1", "p2", "p3", "p4", "p5"];
const STEPS: usize = 700;

#[derive(Default)]
struct Account {
    /// By item.
    holders: BTreeMap<String, String>,
    /// By reference, which all items of one piece of work share.
    makers: BTreeMap<String, BTreeSet<String>>,
    signers: BTreeMap<String, Vec<String>>,
    granted: BTreeMap<&'static str, usize>,
}

#[test]
fn an_item_has_at_most_one_holder_and_nobody_signs_their_own_work_or_signs_twice() {
    let site = Site::with(|office| {
        office["actions"]["credit-open"]["signatures"][2]["levels"] = json!(["C", "B", "A"]);
        for (person, level) in PEOPLE[2..].iter().zip(["A", "B", "B", "C", "C", "E"]) {
            let release = json!({ "level": level, "limit": "900000", "currency": "USD" });
            office["users"][person] =
                json!({ "roles": ["clerk", "admin"], "entities": ["hamburg"], "actions": ["*"], "release": release });
        }
        office["users"]["admin"] = json!({ "roles": ["admin"], "entities": ["hamburg"] });
    });
    let (dice, mut account, mut items) = (&mut StdRng::seed_from_u64(3), Account::default(), Vec::new());
    for step in 0..STEPS {
        match (dice.random_range(0..20), items.choose(dice)) {
            (0, _) => stir(&site, dice, &mut account),
            (1 | 2, _) | (_, None) => {
                let amount = dice.random_range(1..900_000).to_string();
                site.item(
                    "t",
                    json!({
                        "action": "credit-open", "reference": step.to_string(), "amount": amount, "currency": "EUR",
                    }),
                );
            }
            (_, Some(item)) => act(&site, dice, item, &mut account),
        }
        items = site.user("gateway").all("/items?limit=1000").as_array().unwrap().clone();
        account.check(&items);
    }
    for verb in ["claim", "next", "pause", "complete", "sign", "return"] {
        assert!(account.granted.get(verb) > Some(&3), "too few of {verb}: {:?}", account.granted);
    }
    assert!(!column(&site.user("gateway").get("/releases?state=released").ok(), "id").is_empty());
}

/// The clock, absences and limits move, and the manager runs.
fn stir(site: &Site, dice: &mut StdRng, account: &mut Account) {
    site.pass(&format!("{}m", dice.random_range(1..240)));
    let [away, substitute] = PEOPLE.sample_array(dice).unwrap();
    let until = site.clock.now() + jiff::SignedDuration::from_hours(dice.random_range(1..20));
    let absence = json!({ "user": away, "from": site.clock.now(), "until": until, "substitute": substitute });
    site.user("lead-1").post("/absences", absence).is(201);
    let limit = dice.random_range(400_000..2_000_000).to_string();
    site.revise("/users/lead-2", json!({ "release": { "level": "A", "limit": limit } }));
    site.balance();
    let expired = site.user("admin").all(&format!("/history?event=hold-expired&from={}", site.clock.now()));
    column(&expired, "item").iter().for_each(|item| drop(account.holders.remove(item)));
}

fn act(site: &Site, dice: &mut StdRng, item: &Value, account: &mut Account) {
    let likely = item["assignee"].as_str().filter(|_| dice.random_bool(0.6));
    let person =
        likely.filter(|person| PEOPLE.contains(person)).unwrap_or_else(|| PEOPLE.choose(dice).unwrap()).to_owned();
    let verbs: &[_] = match item["kind"] == "release" {
        true => &["sign", "sign", "sign", "sign", "return", "claim", "next", "pause", "complete"],
        false => &["claim", "claim", "complete", "complete", "complete", "next", "pause", "unclaim", "sign"],
    };
    let verb = *verbs.choose(dice).unwrap();
    let body = match verb {
        "return" => json!({ "reason": "r" }),
        "pause" if item["kind"] != "release" => json!({ "data": dice.random::<u32>() }),
        _ => json!({}),
    };
    let path = if verb == "next" { "/items/next".to_owned() } else { at(item, &format!("/{verb}")) };
    let reply = site.user(&person).post(&path, body);
    assert!([200, 204, 403, 409].contains(&reply.status), "{verb}: {}", reply.text);
    if reply.status == 200 {
        account.grant(verb, person, &reply.ok());
    }
}

fn text(value: &Value) -> String {
    value.as_str().unwrap().to_owned()
}

impl Account {
    fn grant(&mut self, verb: &'static str, person: String, item: &Value) {
        *self.granted.entry(verb).or_default() += 1;
        let (id, work) = (text(&item["id"]), text(&item["reference"]));
        let holder = self.holders.remove(&id);
        let takes = matches!(verb, "claim" | "next" | "sign" | "return") && holder.is_none();
        let breaks = verb == "unclaim" && person.starts_with("lead");
        assert!(takes || breaks || holder.as_ref() == Some(&person), "{person} could {verb} what {holder:?} held");
        let (makers, signers) = (self.makers.entry(work.clone()).or_default(), self.signers.entry(work).or_default());
        if item["kind"] == "release" && !breaks {
            assert!(!makers.contains(&person) && !signers.contains(&person), "{person} could {verb} {item}");
        }
        match verb {
            "claim" | "next" => drop(self.holders.insert(id, person)),
            "pause" | "complete" if item["kind"] != "release" => drop(makers.insert(person)),
            "sign" => signers.push(person),
            "return" => signers.clear(),
            _ => {}
        }
        if !item["release"].is_null() {
            assert_eq!(column(&item["release"]["signatures"], "by"), *signers);
            assert_eq!(
                item["release"]["state"] == "released",
                signers.len() == item["release"]["levels"].as_array().unwrap().len()
            );
        }
    }

    fn check(&self, items: &[Value]) {
        let held = items.iter().filter(|item| !item["holder"].is_null());
        assert_eq!(
            held.map(|item| (text(&item["id"]), text(&item["holder"]))).collect::<BTreeMap<_, _>>(),
            self.holders
        );
        assert_eq!(items.iter().map(|item| text(&item["reference"])).collect::<BTreeSet<_>>().len(), items.len());
        for item in items.iter().filter(|item| item["kind"] == "release" && !item["assignee"].is_null()) {
            let (work, person) = (text(&item["reference"]), text(&item["assignee"]));
            assert!(!self.makers[&work].contains(&person) && !self.signers[&work].contains(&person), "{item}");
        }
    }
}
