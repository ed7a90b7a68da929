//! Help and triage, and that the simulator chooses as the server does.

use dueline_domain::{
    Id, Key,
    worklist::{Item, NewItem},
};
use dueline_engine::Caller;
use dueline_replay::simulation::{DuelinePolicy, Policy, Roster, Simulation, Staff};
use jiff::{SignedDuration, Timestamp};
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};
use serde_json::{Value, json};

use crate::support::{Site, assert_has, at};

/// An office without rules, in which items are given to `busy`, because `idle` has little time left.
fn busy_and_idle(balancing: Value) -> Site {
    Site::with(|office| {
        let clerk = |hours| {
            json!({
                "roles": ["clerk"], "entities": ["hamburg"], "actions": ["enquiry"], "hours": { "mon-fri": [hours] },
            })
        };
        office["users"]["busy"] = clerk("09:00-17:00");
        office["users"]["busy"]["actions"] = json!(["*"]);
        office["users"]["idle"] = clerk("09:00-10:30");
        office["users"]["lead-1"]["roles"] = json!(["lead"]);
        ["clerk-1", "clerk-2", "lead-2"]
            .into_iter()
            .for_each(|user| office["users"][user]["enabled"] = false.into());
        office["balancing"] = balancing;
    })
}

fn due(time: &str) -> Value {
    json!({ "due_at": format!("2027-02-01T{time}:00+01:00"), "takes": "30m" })
}

fn titles_taken_by(site: &Site, clerk: &str) -> Vec<String> {
    let next = || Some(site.user(clerk).call("/items/next")).filter(|reply| reply.status != 204);
    std::iter::from_fn(next)
        .map(|reply| reply.ok()["title"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn a_colleagues_endangered_item_ranks_with_ones_own_and_the_rest_come_last() {
    let site = busy_and_idle(json!({}));
    let endangered = site.item("endangered", due("12:00"));
    site.item("safe", due("12:01"));
    site.item(
        "own",
        json!({ "assignee": "idle", "due_at": "2027-02-01T15:00:00Z" }),
    );
    site.item(
        "named",
        json!({ "assignee": "busy", "due_at": "2027-02-01T09:10:00Z" }),
    );
    site.item(
        "not allowed",
        json!({ "action": "credit-open", "due_at": "2027-02-01T09:10:00Z" }),
    );
    site.balance();
    assert_has!(site.reread(&endangered), { "assignee": "busy" });

    assert_eq!(
        titles_taken_by(&site, "idle"),
        ["endangered", "own", "safe"]
    );
    let history = site.user("idle").get(&at(&endangered, "/history")).ok();
    assert_has!(history["data"][2], { "event": "taken-over", "actor": "idle", "detail": { "from": "busy" } });
}

#[test]
fn without_help_everyone_keeps_to_their_own_list() {
    let site = busy_and_idle(json!({ "help": false }));
    let item = site.item("endangered", due("10:45"));
    site.balance();
    site.user("idle").call("/items/next").is(204);
    site.user("idle")
        .call(&at(&item, "/claim"))
        .refused(409, "assigned");
}

#[test]
fn triage_lets_what_can_still_be_on_time_go_first_until_patience_ends() {
    let site = busy_and_idle(json!({ "patience": "4h" }));
    let lost = site.item("lost", due("10:30"));
    site.item("savable", due("14:29"));
    site.item("later", due("14:31"));
    site.balance();
    assert_has!(site.user("busy").get("/worklist").ok()["data"][0], { "title": "lost" });

    site.pass("1m");
    site.balance();
    assert_has!(site.reread(&lost), { "due_at": "2027-02-01T09:30:00Z", "urgency": "yellow" });
    assert!(
        site.user("busy")
            .get(&at(&lost, "/why"))
            .text
            .contains("as if due 4h later")
    );
    assert_eq!(titles_taken_by(&site, "busy"), ["savable", "lost", "later"]);
}

/// The real engine, on a real database, as a policy of the simulator.
struct Server<'a> {
    site: &'a Site,
    people: Vec<&'a Key>,
    new: &'a [Value],
    /// For each task that has arrived, its item and who took it.
    items: Vec<(Value, usize)>,
}

impl Policy for Server<'_> {
    fn arrive(&mut self, task: usize, now: Timestamp) {
        self.site.clock.set(now);
        self.items.push((
            self.site
                .user("gateway")
                .post("/items", self.new[task].clone())
                .is(201),
            0,
        ));
    }

    fn manage(&mut self, _: &mut Staff, now: Timestamp) -> bool {
        self.site.clock.set(now);
        self.site.balance();
        true
    }

    fn next(&mut self, person: usize, now: Timestamp) -> Option<usize> {
        self.site.clock.set(now);
        let reply = Some(self.site.user(self.people[person]).call("/items/next"))
            .filter(|reply| reply.status != 204)?;
        let task: usize = reply.ok()["title"].as_str()?.parse().ok()?;
        self.items[task].1 = person;
        Some(task)
    }

    fn finish(&mut self, task: usize) {
        let (item, person) = &self.items[task];
        self.site
            .user(self.people[*person])
            .call(&at(item, "/complete"))
            .ok();
    }
}

/// Answers what the history tells of the day: how many items were taken over, and how many the balancer moved.
fn assert_same_choices(seed: u64, help: bool, patience: &str) -> [usize; 2] {
    let site = Site::with(|office| {
        let clerk = |actions, hours| {
            json!({
                "roles": ["clerk"], "entities": ["hamburg"], "actions": actions, "hours": { "mon-fri": hours },
            })
        };
        office["actions"] = json!({ "a": { "takes": "10m" }, "b": { "takes": "20m" }, "credit-open": { "takes": "35m" } });
        office["users"] = json!({
            "all-day": clerk(json!(["*"]), json!(["10:00-13:00", "13:30-17:00"])),
            "early": clerk(json!(["a", "b"]), json!(["10:00-14:00"])),
            "late": clerk(json!(["b", "credit-open"]), json!(["12:00-17:00"])),
            "narrow": clerk(json!(["a"]), json!(["10:00-16:00"])),
            "lead-1": { "roles": ["lead"], "entities": ["hamburg"] },
            "gateway": office["users"]["gateway"],
        });
        (office["balancing"]["help"], office["balancing"]["patience"]) =
            (help.into(), patience.into());
    });
    let caller = Caller::with_token(&site.token("gateway"));
    let office = site
        .runtime
        .block_on(site.engine.read(&caller, |cx| Ok(cx.office.clone())))
        .unwrap();
    let (start, mut dice) = (site.clock.now(), StdRng::seed_from_u64(seed));
    let roster = |(key, user)| {
        let time = office.time_of_user(user);
        let periods = time
            .periods(time.zone.date(start))
            .filter(|_| office.is_clerk(key))
            .collect();
        Roster {
            zone: time.zone,
            periods,
            plannable_percent: 100,
        }
    };
    let rosters: Vec<_> = office.users.iter().map(roster).collect();

    let mut arrivals: Vec<_> = (0..80)
        .map(|_| start + SignedDuration::from_secs(dice.random_range(0..18_000)))
        .collect();
    arrivals.sort();
    let new_item = |task: usize| {
        let (action, class) = (
            ["a", "a", "b", "credit-open"].choose(&mut dice),
            ["gold", "gold", "Z"].choose(&mut dice),
        );
        json!({ "kind": "incoming", "title": task.to_string(), "action": action, "sla": class })
    };
    let new: Vec<_> = (0..arrivals.len()).map(new_item).collect();
    let work: Vec<_> = new
        .iter()
        .map(|_| SignedDuration::from_secs(dice.random_range(120..2_100)))
        .collect();

    let item_of = |task: usize| {
        let details = serde_json::from_value::<NewItem>(new[task].clone())
            .unwrap()
            .details(arrivals[task]);
        Item::new(
            Id(task as i64),
            Key::fixed("hamburg"),
            details,
            &office,
            arrivals[task],
        )
        .unwrap()
    };
    let end_of = |task: usize, _, start| Some(start + work[task]);
    let day = Simulation {
        rosters: &rosters,
        start,
        arrivals: &arrivals,
        end_of: &end_of,
        progress: &|_| {},
    };
    let served = day.run(&mut Server {
        site: &site,
        people: office.users.keys().collect(),
        new: &new,
        items: Vec::new(),
    });
    assert_eq!(
        day.run(&mut DuelinePolicy::new(&office, &[], &item_of))
            .done,
        served.done
    );
    assert!(served.done.iter().flatten().count() > 50);

    [
        "event = 'taken-over'",
        "event = 'dealt' AND detail LIKE '%overloaded%'",
    ]
    .map(|only| {
        site.database
            .query(&format!("SELECT event FROM history WHERE {only}"))
            .len()
    })
}

#[test]
fn the_simulator_and_the_server_make_the_same_choices() {
    for (seed, help, patience) in [(1, false, "0h"), (2, true, "0h"), (3, true, "50h")] {
        assert_eq!(
            assert_same_choices(seed, help, patience).map(|count| count > 0),
            [help, true]
        );
    }
}
