//! The simulation's own account of what the server granted, and the checks against it.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::work::{Money, Work, euros};
use crate::support::column;

#[derive(Default)]
pub struct Account {
    /// Who has claimed each item, by its id.
    pub holders: BTreeMap<String, String>,
    /// Each piece of work by its reference, which all its items share.
    works: BTreeMap<String, Work>,
    /// The signing limit of lead-2 in euros, once the simulation has changed it.
    pub second_leads_limit: Option<f64>,
    /// How often each sort of call was granted.
    pub granted: BTreeMap<&'static str, usize>,
}

impl Account {
    pub fn count(&mut self, call: &'static str) {
        *self.granted.entry(call).or_default() += 1;
    }

    pub fn note_created(&mut self, item: &Value) {
        self.works.insert(text(&item["reference"]), Work::new(item));
    }

    /// Notes a `PATCH` or a `PUT`. One that `names_money` confirms the amount, even if it leaves
    /// the amount as it is.
    pub fn note_edit(&mut self, editor: &str, item: &Value, names_money: bool) {
        let work = self.work(item);
        let changes_action = work.action != item["action"];
        let changes_money = work.money != Money::of(item);
        if item["kind"] == "release" {
            assert!(
                !changes_action && !changes_money,
                "{editor} could change what is being signed: {item}"
            );
            return;
        }

        let lowers = euros(item) < work.highest();
        work.update(item);
        if changes_action || changes_money {
            work.makers.insert(editor.to_owned());
        }
        if changes_money || names_money {
            work.confirm_amount(editor);
        }

        if changes_action {
            self.count("new action");
        }
        if changes_money && lowers {
            if editor == "gateway" {
                self.count("lowered by the host");
            } else {
                self.count("lowered by a person");
            }
        }
    }

    /// Notes a call that the server granted, and asserts that it was right to. `item` is the reply.
    pub fn note_granted(&mut self, verb: &'static str, person: &str, item: &Value) {
        self.count(verb);
        self.note_claim(verb, person, item);

        let limit = self.limit_of(person);
        let work = self.work(item);
        let is_signature = item["kind"] == "release";
        let lowers = euros(item) < work.highest();
        if is_signature && verb != "unclaim" {
            assert!(work.is_open_to(person), "{person} could {verb} {item}");
            assert!(
                work.highest() <= limit,
                "{person} could {verb} beyond their limit: {item}"
            );
        }

        match verb {
            "pause" if !is_signature => {
                work.makers.insert(person.to_owned());
            }
            "complete" => work.complete(person, item),
            "sign" => work.signers.push(person.to_owned()),
            "return" => work.send_back(&levels_of(&item["release"])),
            _ => {}
        }

        let release = &item["release"];
        if !release.is_null() {
            assert_eq!(column(&release["signatures"], "by"), work.signers);
            let is_fully_signed = work.signers.len() == levels_of(release).len();
            assert_eq!(release["state"] == "released", is_fully_signed);
        } else if verb == "complete" {
            work.check_levels(&[], item);
        }
        if verb == "complete" && lowers {
            self.count("lowered by its maker");
        }
    }

    /// Notes who has claimed an item after a call, and asserts that the call respected any earlier
    /// claim.
    fn note_claim(&mut self, verb: &str, person: &str, item: &Value) {
        let id = text(&item["id"]);
        let holder = self.holders.remove(&id);

        let takes_unclaimed_item =
            matches!(verb, "claim" | "next" | "sign" | "return") && holder.is_none();
        let lead_ends_claim = verb == "unclaim" && person.starts_with("lead");
        let is_holder = holder.as_deref() == Some(person);
        assert!(
            takes_unclaimed_item || lead_ends_claim || is_holder,
            "{person} could {verb} what {holder:?} held"
        );

        if matches!(verb, "claim" | "next") {
            self.holders.insert(id, person.to_owned());
        }
    }

    /// Checks the unfinished items: who has claimed them, and whom signatures are assigned to.
    pub fn check_items(&self, items: &[Value]) {
        let holders: BTreeMap<_, _> = items
            .iter()
            .filter(|item| !item["holder"].is_null())
            .map(|item| (text(&item["id"]), text(&item["holder"])))
            .collect();
        assert_eq!(holders, self.holders);

        let references: BTreeSet<_> = items.iter().map(|item| text(&item["reference"])).collect();
        assert_eq!(
            references.len(),
            items.len(),
            "a piece of work has two unfinished items"
        );

        for item in items {
            if item["kind"] == "release" && !item["assignee"].is_null() {
                let work = &self.works[&text(&item["reference"])];
                assert!(work.is_open_to(&text(&item["assignee"])), "{item}");
            }
        }
    }

    /// Checks that every release that is being signed, or was released, has the signatures that its
    /// work takes.
    pub fn check_releases(&self, releases: &[Value]) {
        for release in releases {
            if release["state"] != "returned" {
                let work = &self.works[&text(&release["title"])];
                work.check_levels(&levels_of(release), release);
            }
        }
    }

    fn work(&mut self, item: &Value) -> &mut Work {
        self.works.get_mut(&text(&item["reference"])).unwrap()
    }

    /// Returns the most that a person may sign, in euros.
    fn limit_of(&self, person: &str) -> f64 {
        match person {
            "lead-1" => f64::INFINITY,
            "lead-2" => self.second_leads_limit.unwrap_or(5_000_000.0),
            // The clerks may sign 900,000 USD, at 0.90 EUR each.
            _ => 810_000.0,
        }
    }
}

fn levels_of(release: &Value) -> Vec<String> {
    release["levels"]
        .as_array()
        .unwrap()
        .iter()
        .map(text)
        .collect()
}

fn text(value: &Value) -> String {
    value.as_str().unwrap().to_owned()
}
