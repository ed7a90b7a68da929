//! Changes an office at random, and checks after each run of the balancer that no work is stranded
//! unseen. The oracle keeps its own record of people and absences, reads items through the API, and
//! uses none of the product's rules.

use std::{collections::BTreeMap, ops::Range};

use dueline_calendar::Zone;
use jiff::{Timestamp, ToSpan, civil::Weekday};
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};
use serde_json::{Value, json};

use crate::support::{Site, at};

const CLERKS: [&str; 5] = ["ann", "bob", "cem", "dan", "eva"];
const ACTIONS: [&str; 2] = ["enquiry", "credit-open"];
const TEAMS: [&str; 2] = ["credits", "guarantees"];
const ENTITIES: [&str; 2] = ["north", "south"];

const STEPS: usize = 60;

#[test]
fn after_any_changes_each_open_item_can_be_taken_in_time_or_is_counted_as_stuck() {
    let mut stuck_seen = 0;
    for (seed, target) in [(1, "user"), (2, "user"), (3, "team"), (4, "none")] {
        let mut office = RandomOffice::new(seed, target);
        for step in 0..STEPS {
            for _ in 0..3 {
                office.change_something();
            }
            office.site.balance();
            stuck_seen += office.check(&format!("seed {seed}, step {step}"));
        }
    }
    assert!(stuck_seen > 100, "the changes hardly stranded anything");
}

struct Clerk {
    enabled: bool,
    team: &'static str,
    actions: Vec<&'static str>,
    entities: Vec<&'static str>,
    /// The hours of the day in which they work.
    shift: Range<i8>,
}

struct Absence {
    id: String,
    user: &'static str,
    from: Timestamp,
    until: Timestamp,
    substitute: Option<&'static str>,
}

/// An office that is open from 9 to 17 UTC on weekdays, and what the oracle knows of it.
struct RandomOffice {
    site: Site,
    random: StdRng,
    clerks: BTreeMap<&'static str, Clerk>,
    absences: Vec<Absence>,
    /// The maker of each piece of work that waits for a signature, by the signature's item.
    makers: BTreeMap<String, &'static str>,
}

/// Making changes. One that the server refuses, such as an assignment to someone who isn't
/// eligible, is simply left undone.
impl RandomOffice {
    fn new(seed: u64, target: &str) -> Self {
        let site = Site::with(|office| {
            office["organisation"]["time_zone"] = json!("UTC");
            office["calendars"]["de"] = json!({ "weekend": ["sat", "sun"] });
            office["entities"] = json!({ "north": {}, "south": {} });
            office["actions"]["credit-open"]["signatures"] = json!([{ "levels": ["C"] }]);
            office["balancing"]["target"] = json!(target);
            office["balancing"]["hold_timeout"] = json!("1000h");
            office["users"] = json!({
                "lead-1": { "roles": ["lead"], "entities": ENTITIES },
                "gateway": { "roles": ["service"], "entities": ENTITIES },
            });
        });
        let mut office = Self {
            site,
            random: StdRng::seed_from_u64(seed),
            clerks: BTreeMap::new(),
            absences: Vec::new(),
            makers: BTreeMap::new(),
        };
        for clerk in CLERKS {
            office.change_rights(clerk);
        }
        office
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices.choose(&mut self.random).unwrap().clone()
    }

    /// Returns all the choices or one of them.
    fn some_of(&mut self, choices: &[&'static str]) -> Vec<&'static str> {
        if self.random.random_bool(0.6) {
            choices.to_vec()
        } else {
            vec![self.pick(choices)]
        }
    }

    fn hours_from_now(&mut self, least: i64, most: i64) -> Timestamp {
        self.site.clock.now() + self.random.random_range(least..=most).hours()
    }

    fn change_something(&mut self) {
        let clerk = self.pick(&CLERKS);
        match self.random.random_range(0..12) {
            0 => self.change_rights(clerk),
            1 | 2 => self.record_absence(clerk),
            3 => self.remove_absence(),
            4 => {
                let later = self.hours_from_now(1, 20);
                self.site.clock.set(later);
            }
            5..=7 => self.assign(clerk),
            8 | 9 => self.work(clerk),
            _ => self.create_item(),
        }
    }

    fn change_rights(&mut self, key: &'static str) {
        let clerk = Clerk {
            enabled: self.random.random_bool(0.8),
            team: self.pick(&TEAMS),
            actions: self.some_of(&ACTIONS),
            entities: self.some_of(&ENTITIES),
            shift: self.pick(&[9..17, 9..17, 9..12, 13..17]),
        };
        let hours = format!("{:02}:00-{:02}:00", clerk.shift.start, clerk.shift.end);
        let record = json!({
            "roles": ["clerk"],
            "enabled": clerk.enabled,
            "team": clerk.team,
            "actions": clerk.actions,
            "entities": clerk.entities,
            "hours": { "mon-fri": [hours] },
            "release": { "level": "C" },
        });
        let reply = self
            .site
            .user("admin")
            .put(&format!("/users/{key}"), record);
        assert!(reply.status < 300, "{}", reply.text);
        self.clerks.insert(key, clerk);
    }

    fn record_absence(&mut self, user: &'static str) {
        let from = self.hours_from_now(-2, 4);
        let until = from + self.pick(&[3, 8, 30, 100]).hours();
        let substitute = Some(self.pick(&CLERKS)).filter(|_| self.random.random_bool(0.5));

        let absence =
            json!({ "user": user, "from": from, "until": until, "substitute": substitute });
        let reply = self.site.user("lead-1").post("/absences", absence);
        if reply.status == 201 {
            let id = reply.is(201)["id"].as_str().unwrap().to_owned();
            self.absences.push(Absence {
                id,
                user,
                from,
                until,
                substitute,
            });
        }
    }

    fn remove_absence(&mut self) {
        if let Some(absence) = self.absences.pop() {
            let path = format!("/absences/{}", absence.id);
            assert_eq!(self.site.user("lead-1").delete(&path).status, 204);
        }
    }

    fn create_item(&mut self) {
        let item = json!({
            "kind": "incoming",
            "title": "Work",
            "action": self.pick(&ACTIONS),
            "amount": "100",
            "currency": "EUR",
            "due_at": self.hours_from_now(1, 150),
        });
        let entity = self.pick(&ENTITIES);
        self.site
            .user("gateway")
            .in_entity(entity)
            .post("/items", item)
            .is(201);
    }

    fn assign(&mut self, clerk: &str) {
        let Some(item) = self.open_items().choose(&mut self.random).cloned() else {
            return;
        };
        let urgent = self.random.random_bool(0.4);
        let team = self.pick(&TEAMS);
        let request = self.pick(&[
            json!({ "assignee": clerk, "urgent": urgent }),
            json!({ "assignee": clerk }),
            json!({ "team": team, "urgent": urgent }),
            json!({ "free": true }),
        ]);
        self.site
            .user("lead-1")
            .post(&at(&item, "/assign"), request);
    }

    /// Has a clerk who is at work take their next item, and then keep, pause or complete it.
    fn work(&mut self, key: &'static str) {
        if !self.clerks[key].enabled || self.is_away(key) {
            return;
        }
        // Disabling a clerk revokes their tokens, so each call gets a new one.
        let clerk = self.site.granted(key, &[]);
        let reply = clerk.call("/items/next");
        if reply.status != 200 {
            return;
        }

        let item = reply.ok();
        let verb = self.pick(&["/heartbeat", "/pause", "/complete", "/complete"]);
        let reply = clerk.call(&at(&item, verb));
        if verb == "/complete"
            && reply.status == 200
            && let Some(signature) = reply.ok()["release"]["item"].as_str()
        {
            self.makers.insert(signature.to_owned(), key);
        }
    }

    fn open_items(&self) -> Vec<Value> {
        let mut items = Vec::new();
        for entity in ENTITIES {
            let page = self
                .site
                .user("lead-1")
                .in_entity(entity)
                .get("/items?limit=1000")
                .ok();
            items.extend(page["data"].as_array().unwrap().iter().cloned());
        }
        items
    }
}

/// The oracle. All times fall on full hours, so it can look at one hour after another.
impl RandomOffice {
    /// Compares the Board and the metric with the oracle, and returns the number of stuck items.
    fn check(&self, moment: &str) -> i64 {
        let mut expected: BTreeMap<String, i64> = BTreeMap::new();
        for item in self.open_items() {
            if let Some(person) = item["assignee"].as_str() {
                assert!(self.may_do(person, &item), "{moment}: {person} kept {item}");
            }
            if let Some(holder) = item["holder"].as_str() {
                assert!(
                    self.absence_of(holder, self.site.clock.now()).is_none(),
                    "{moment}: {item}"
                );
                continue;
            }
            if self.can_be_taken(&item) {
                continue;
            }

            // What is on one person's list may stay stuck only if no colleague could take it.
            let colleague = CLERKS.iter().find(|clerk| {
                self.may_do(clerk, &item) && self.is_at_work(clerk, self.site.clock.now())
            });
            if item["assignee"].is_string() {
                assert_eq!(colleague, None, "{moment}: {item}");
            }
            *expected
                .entry(format!("{} {}", item["entity"], item["action"]))
                .or_default() += 1;
        }

        let board = self.site.user("lead-1").get("/board").ok();
        let mut shown: BTreeMap<String, i64> = BTreeMap::new();
        for group in board["stuck"].as_array().unwrap() {
            let count = shown
                .entry(format!("{} {}", group["entity"], group["action"]))
                .or_default();
            *count += group["items"].as_i64().unwrap();
        }
        assert_eq!(shown, expected, "{moment}: {}", board["stuck"]);

        let total = expected.values().sum();
        let metrics = self.site.scraper("admin").get("/metrics").text;
        assert!(
            metrics.contains(&format!("dueline_items_stuck {total}.0\n")),
            "{moment}"
        );
        total
    }

    fn can_be_taken(&self, item: &Value) -> bool {
        let start_by: Timestamp = item["start_by"].as_str().unwrap().parse().unwrap();
        let needed_by = start_by.max(self.return_deadline());
        let now = self.site.clock.now();
        let due_at: Timestamp = item["due_at"].as_str().unwrap().parse().unwrap();
        let has_closed = !hours_of_day(now).any(|hour| hour >= now && is_open(hour));
        let is_in_time = |clerk: &str| {
            let is_excused = !self.is_away(clerk) && (has_closed || due_at <= now);
            self.may_do(clerk, item) && (is_excused || self.next_at_work(clerk) <= needed_by)
        };

        if let Some(owner) = item["assignee"].as_str() {
            return self.with_substitutes(owner).into_iter().any(is_in_time);
        }
        let is_weekend = !hours_of_day(self.site.clock.now()).any(is_open);
        CLERKS.into_iter().any(|clerk| {
            let is_in_reach = item["assigned_team"]
                .as_str()
                .is_none_or(|team| team == self.clerks[clerk].team);
            is_in_reach && (is_weekend || !self.is_gone_for_today(clerk)) && is_in_time(clerk)
        })
    }

    fn may_do(&self, key: &str, item: &Value) -> bool {
        let clerk = &self.clerks[key];
        clerk.enabled
            && clerk
                .entities
                .iter()
                .any(|entity| item["entity"] == *entity)
            && clerk.actions.iter().any(|action| item["action"] == *action)
            && item["team"].as_str().is_none_or(|team| team == clerk.team)
            && self.makers.get(item["id"].as_str().unwrap()) != Some(&key)
    }

    fn with_substitutes<'a>(&self, owner: &'a str) -> Vec<&'a str> {
        let now = self.site.clock.now();
        let mut people = vec![owner];
        for _ in CLERKS {
            for absence in &self.absences {
                if people.contains(&absence.user) && (absence.from..absence.until).contains(&now) {
                    people.extend(absence.substitute);
                }
            }
        }
        people
    }

    fn absence_of(&self, clerk: &str, at: Timestamp) -> Option<&Absence> {
        let mut absences = self.absences.iter();
        absences
            .find(|absence| absence.user == clerk && (absence.from..absence.until).contains(&at))
    }

    fn is_at_work(&self, clerk: &str, at: Timestamp) -> bool {
        let is_in_shift = self.clerks[clerk]
            .shift
            .contains(&Zone::UTC.local(at).hour());
        is_open(at) && is_in_shift && self.absence_of(clerk, at).is_none()
    }

    fn next_at_work(&self, clerk: &str) -> Timestamp {
        let mut hours = self.site.clock.now().series(1.hour());
        hours.find(|hour| self.is_at_work(clerk, *hour)).unwrap()
    }

    fn is_away(&self, clerk: &str) -> bool {
        self.is_gone_for_today(clerk) || self.absence_of(clerk, self.site.clock.now()).is_some()
    }

    /// Returns whether a clerk has no hours at all today, or is absent and won't be back today.
    fn is_gone_for_today(&self, clerk: &str) -> bool {
        let now = self.site.clock.now();
        let is_absent = self.absence_of(clerk, now).is_some();
        let mut hours = hours_of_day(now).filter(|hour| !is_absent || *hour >= now);
        !hours.any(|hour| self.is_at_work(clerk, hour))
    }

    /// Returns the next opening, or on a weekend the end of Monday.
    fn return_deadline(&self) -> Timestamp {
        let now = self.site.clock.now();
        let opening = now.series(1.hour()).find(|hour| is_open(*hour)).unwrap();
        if hours_of_day(now).any(is_open) {
            opening
        } else {
            opening + 15.hours()
        }
    }
}

fn is_open(at: Timestamp) -> bool {
    let local = Zone::UTC.local(at);
    let is_weekend = matches!(local.weekday(), Weekday::Saturday | Weekday::Sunday);
    !is_weekend && (9..17).contains(&local.hour())
}

fn hours_of_day(at: Timestamp) -> impl Iterator<Item = Timestamp> {
    let midnight = Zone::UTC.start_of(Zone::UTC.date(at));
    midnight.series(1.hour()).take(24)
}
