//! The simulator chooses as the server does.
//!
//! One random day is simulated twice: with the real server making each choice, and with the
//! simulator's own policy. The same people must do the same tasks at the same times.

use dueline_domain::{
    Id, Key,
    office::Office,
    worklist::{Item, NewItem},
};
use dueline_engine::Caller;
use dueline_replay::simulation::{DuelinePolicy, Policy, Roster, Simulation, Staff};
use jiff::{SignedDuration, Timestamp};
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};
use serde_json::{Value, json};

use super::{claim_next, clerk};
use crate::support::{Site, at};

const TASKS: usize = 80;

/// The tasks of a day. Each list has one entry for each task.
struct Workload {
    arrivals: Vec<Timestamp>,
    /// The body that creates each task's item. Its title is the task's number.
    new_items: Vec<Value>,
    durations: Vec<SignedDuration>,
}

impl Workload {
    fn random(seed: u64, start: Timestamp) -> Self {
        let mut random = StdRng::seed_from_u64(seed);

        let mut arrivals: Vec<_> = (0..TASKS)
            .map(|_| start + SignedDuration::from_secs(random.random_range(0..18_000)))
            .collect();
        arrivals.sort();

        let mut new_items = Vec::new();
        for task in 0..TASKS {
            let action = ["a", "a", "b", "credit-open"].choose(&mut random);
            let class = ["gold", "gold", "Z"].choose(&mut random);
            new_items.push(json!({
                "kind": "incoming", "title": task.to_string(), "action": action, "sla": class,
            }));
        }

        let durations = (0..TASKS)
            .map(|_| SignedDuration::from_secs(random.random_range(120..2_100)))
            .collect();

        Self {
            arrivals,
            new_items,
            durations,
        }
    }

    /// Returns a task as the item that the server would make of it.
    fn item(&self, task: usize, office: &Office) -> Item {
        let arrival = self.arrivals[task];
        let new: NewItem = serde_json::from_value(self.new_items[task].clone()).unwrap();
        let details = new.details(arrival);
        let id = Id(task as i64);
        Item::new(id, Key::fixed("hamburg"), details, office, arrival).unwrap()
    }
}

/// A policy of the simulator that leaves each choice to the real server, on a real database.
struct ServerPolicy<'a> {
    site: &'a Site,
    people: Vec<&'a Key>,
    workload: &'a Workload,
    /// The tasks that have arrived so far.
    tasks: Vec<ArrivedTask>,
}

struct ArrivedTask {
    item: Value,
    claimed_by: Option<usize>,
}

impl Policy for ServerPolicy<'_> {
    fn arrive(&mut self, task: usize, now: Timestamp) {
        self.site.clock.set(now);
        let new = self.workload.new_items[task].clone();
        let item = self.site.user("gateway").post("/items", new).is(201);
        self.tasks.push(ArrivedTask {
            item,
            claimed_by: None,
        });
    }

    fn manage(&mut self, _: &mut Staff, now: Timestamp) -> bool {
        self.site.clock.set(now);
        self.site.balance();
        true
    }

    fn next(&mut self, person: usize, now: Timestamp) -> Option<usize> {
        self.site.clock.set(now);
        let title = claim_next(self.site, self.people[person])?;
        let task: usize = title.parse().ok()?;
        self.tasks[task].claimed_by = Some(person);
        Some(task)
    }

    fn finish(&mut self, task: usize) {
        let task = &self.tasks[task];
        let clerk = self.site.user(self.people[task.claimed_by.unwrap()]);
        clerk.call(&at(&task.item, "/complete")).ok();
    }
}

/// Creates an office of four clerks, who differ in their actions and their hours.
fn four_clerks(help: bool, patience: &str, triage: &str) -> Site {
    Site::with(|office| {
        office["actions"] = json!({
            "a": { "takes": "10m" },
            "b": { "takes": "20m" },
            "credit-open": { "takes": "35m" },
        });
        office["users"] = json!({
            "all-day": clerk(&["*"], &["10:00-13:00", "13:30-17:00"]),
            "early": clerk(&["a", "b"], &["10:00-14:00"]),
            "late": clerk(&["b", "credit-open"], &["12:00-17:00"]),
            "narrow": clerk(&["a"], &["10:00-16:00"]),
            "lead-1": { "roles": ["lead"], "entities": ["hamburg"] },
            "gateway": office["users"]["gateway"],
        });
        office["balancing"]["help"] = help.into();
        office["balancing"]["patience"] = patience.into();
        office["balancing"]["triage"] = triage.into();
    })
}

fn office_of(site: &Site) -> Office {
    let caller = Caller::with_token(&site.token("gateway"));
    let reading = site.engine.read(&caller, |cx| Ok(cx.office.clone()));
    site.runtime.block_on(reading).unwrap()
}

/// Returns a roster for each user. Those who aren't clerks are never at work.
fn rosters(office: &Office, start: Timestamp) -> Vec<Roster> {
    let mut rosters = Vec::new();
    for (key, user) in &office.users {
        let time = office.time_of_user(user);
        let periods = if office.is_clerk(key) {
            time.periods(time.zone.date(start)).collect()
        } else {
            Vec::new()
        };
        rosters.push(Roster {
            absences: Vec::new(),
            zone: time.zone,
            periods,
            plannable_percent: 100,
        });
    }
    rosters
}

/// Runs a random day on the site and under the simulator's policy, and asserts that they agree.
fn assert_same_choices(site: &Site, seed: u64) {
    let office = office_of(site);
    let start = site.clock.now();
    let rosters = rosters(&office, start);
    let workload = Workload::random(seed, start);
    let day = Simulation {
        rosters: &rosters,
        start,
        arrivals: &workload.arrivals,
        end_of: &|task, _person, started| Some(started + workload.durations[task]),
        progress: &|_| {},
    };

    let served = day.run(&mut ServerPolicy {
        site,
        people: office.users.keys().collect(),
        workload: &workload,
        tasks: Vec::new(),
    });
    let item_of = |task: usize| workload.item(task, &office);
    let simulated = day.run(&mut DuelinePolicy::new(&office, &[], &item_of));

    for (task, (simulated, served)) in simulated.done.iter().zip(&served.done).enumerate() {
        assert_eq!(simulated, served, "task {task} of seed {seed}");
    }
    assert!(served.done.iter().flatten().count() > 50);
}

/// Returns whether an entry of the history meets an SQL condition.
fn history_has(site: &Site, condition: &str) -> bool {
    let sql = format!("SELECT event FROM history WHERE {condition}");
    !site.database.query(&sql).is_empty()
}

#[test]
fn the_simulator_and_the_server_make_the_same_choices() {
    let cases = [
        (1, false, "0h", "by-patience"),
        (2, true, "0h", "by-patience"),
        (3, true, "50h", "by-patience"),
        // Here an item is taken back from a clerk whose shift has ended.
        (8, true, "0h", "by-size"),
    ];
    for (seed, help, patience, triage) in cases {
        let site = four_clerks(help, patience, triage);

        assert_same_choices(&site, seed);

        // The day was busy enough for help, where it is on, and for the balancer to move items.
        assert_eq!(history_has(&site, "event = 'taken-over'"), help);
        let moved = "event = 'dealt' AND detail LIKE '%overloaded%'";
        assert!(history_has(&site, moved));
    }
}
