//! What must hold after every run of the balancer, in seeded random offices where people, items
//! and the clock all change between runs.

use std::collections::BTreeMap;

use dueline_domain::{
    Id, Key,
    balancing::{Cause, Move, Place, Presence, Target},
    office::Office,
    release::Signer,
    worklist::{Assignment, Item, State},
};
use jiff::SignedDuration;
use proptest::{prelude::*, test_runner::RngSeed};
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};
use serde_json::{Value, json};

use crate::{fixture::Fixture, harbour, key, monday};

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 120,
        rng_seed: RngSeed::Fixed(7),
        ..ProptestConfig::default()
    })]

    #[test]
    fn every_run_leaves_the_office_fair(
        seed: u64,
        target in prop::sample::select(vec!["user", "user", "team"]),
    ) {
        let rng = &mut StdRng::seed_from_u64(seed);
        let mut fixture = Fixture::new(random_office(rng, target), monday("08:00"));

        for _ in 0..8 {
            advance_time_and_change_the_office(&mut fixture, rng, target);
            add_random_items(&mut fixture, rng);
            work_on_random_items(&mut fixture, rng);
            take_back_signatures_above_limits(&mut fixture);

            let items_before = fixture.items.clone();
            let workloads_before = workloads(&fixture);
            let moves = fixture.balance();

            only_movable_items_moved_and_only_to_people_who_can(&fixture, &items_before, &moves);
            nothing_waits_that_somebody_present_could_take(&fixture);
            nobody_overloaded_has_an_item_that_a_colleague_should_take(&fixture);
            nothing_was_taken_from_the_present_unless_overloaded(
                &fixture,
                &workloads_before,
                &moves,
            );
            prop_assert_eq!(
                fixture.balance(),
                [],
                "a second run at the same instant changed something"
            );
        }
    }
}

fn pick<'a>(rng: &mut StdRng, choices: &[&'a str]) -> &'a str {
    choices.choose(rng).unwrap()
}

fn random_user(rng: &mut StdRng) -> Key {
    key(&format!("u{}", rng.random_range(0..6)))
}

fn random_clerk(rng: &mut StdRng) -> Value {
    let entities = pick(
        rng,
        &["hamburg", "hamburg", "hamburg cairo", "cairo hamburg"],
    );
    let team = pick(rng, &["credits", "guarantees", "collections"]);
    let action = pick(rng, &["*", "*", "enquiry", "credit-open"]);
    let days = pick(rng, &["mon-thu", "mon-thu", "tue"]);
    let hours = pick(rng, &["08:00-11:00", "09:00-17:00", "13:00-15:00"]);

    json!({
        "roles": ["clerk"],
        "entities": entities.split(' ').collect::<Value>(),
        "team": team,
        "actions": [action],
        "hours": { days: [hours] },
        "plannable_percent": rng.random_range(50..=100),
        "enabled": rng.random_bool(0.9),
        "release": {
            "level": pick(rng, &["A", "B", "C", "C"]),
            "limit": pick(rng, &["400000", "900000"]),
        },
    })
}

/// Returns an office with the clerks `u0` to `u5`, which deals items to `target`.
fn random_office(rng: &mut StdRng, target: &str) -> Office {
    harbour(|office| {
        office["teams"]["collections"] = json!({});
        office["users"] = (0..6)
            .map(|number| (format!("u{number}"), random_clerk(rng)))
            .collect();
        office["balancing"]["target"] = json!(target);
        office["balancing"]["overload_percent"] = json!(rng.random_range(0..50));
    })
}

fn advance_time_and_change_the_office(fixture: &mut Fixture, rng: &mut StdRng, target: &str) {
    fixture.now += SignedDuration::from_mins(rng.random_range(0..300));
    let today = fixture.now.strftime("%Y-%m-%d").to_string();

    match rng.random_range(0..6) {
        0 => fixture.add_absence(&random_user(rng), &today, &today),
        1 => fixture.absences.clear(),
        2 => fixture.office = random_office(rng, target),
        _ => {}
    }
}

fn add_random_items(fixture: &mut Fixture, rng: &mut StdRng) {
    for _ in 0..rng.random_range(0..25) {
        fixture.add(json!({
            "entity": pick(rng, &["hamburg", "hamburg", "cairo"]),
            "action": pick(rng, &["enquiry", "credit-open"]),
            "sla": pick(rng, &["gold", "standard", "Z"]),
            "takes": format!("{}m", rng.random_range(1..90)),
            "team": rng.random_bool(0.15).then_some("credits"),
        }));
    }

    for _ in 0..rng.random_range(0..6) {
        let amount = rng.random_range(20_000..1_000_000).to_string();
        let maker = random_user(rng);
        let work = json!({ "action": "credit-open", "amount": amount, "currency": "EUR" });
        fixture.add_signature(&maker, work);
    }
}

/// Tries to assign, claim or complete items. Whatever the rules refuse simply doesn't happen.
fn work_on_random_items(fixture: &mut Fixture, rng: &mut StdRng) {
    let credential = Id(1);
    for item in &mut fixture.items {
        let person = item.assignee.clone().unwrap_or_else(|| random_user(rng));
        match rng.random_range(0..20) {
            0 => {
                let _ = item.name_assignee("assignee", &person, &fixture.office);
            }
            1..=3 => {
                let _ = item.claim(&person, &[], credential, &fixture.office, fixture.now);
            }
            4..=14 => {
                let _ = item.complete(&person, None, fixture.now);
            }
            _ => {}
        }
        item.recompute(&fixture.office, fixture.now);
    }
}

/// Does what upkeep does before the planner runs, because a lane doesn't show this.
fn take_back_signatures_above_limits(fixture: &mut Fixture) {
    for item in &mut fixture.items {
        if item.exceeds_assignees_limit_within_band(&fixture.office) {
            item.take_back(Cause::Ineligible);
            item.recompute(&fixture.office, fixture.now);
        }
    }
}

/// The capacity and the load of a person or a team, in seconds.
#[derive(Clone, Copy)]
struct Workload {
    capacity: i64,
    load: i64,
}

impl Workload {
    fn free(self) -> i64 {
        self.capacity - self.load
    }
}

/// Returns the workload of each person and team. It is added up from the items themselves, and so
/// doesn't rest on the tallies that are under test.
fn workloads(fixture: &Fixture) -> BTreeMap<Place, Workload> {
    let mut workloads = BTreeMap::new();
    for team in fixture.office.teams.keys() {
        let place = Place::Team(team.clone());
        let load = load_in(fixture, &place);
        workloads.insert(place, Workload { capacity: 0, load });
    }

    for ((key, user), capacity) in fixture.office.users.iter().zip(fixture.capacities()) {
        let place = Place::User(key.clone());
        let own = Workload {
            capacity: capacity.seconds,
            load: load_in(fixture, &place),
        };
        workloads.insert(place, own);

        if user.enabled {
            let team = workloads
                .get_mut(&Place::Team(user.team.clone().unwrap()))
                .unwrap();
            team.capacity += own.capacity;
            team.load += own.load;
        }
    }
    workloads
}

fn load_in(fixture: &Fixture, place: &Place) -> i64 {
    fixture
        .items
        .iter()
        .filter(|item| item.place().as_ref() == Some(place))
        .map(|item| item.terms.takes.seconds())
        .sum()
}

/// Returns the people who are eligible for an item, and whose presence is at least `least`.
fn eligible_people<'a>(fixture: &'a Fixture, item: &Item, least: Presence) -> Vec<&'a Key> {
    let mut people = Vec::new();
    for (key, capacity) in fixture.office.users.keys().zip(fixture.capacities()) {
        if capacity.presence >= least && item.admits(key, &fixture.office).is_ok() {
            people.push(key);
        }
    }
    people
}

/// Returns where an item could be dealt to reach each of [`eligible_people`]: to the person, or to
/// their team.
fn takers(fixture: &Fixture, item: &Item, least: Presence) -> Vec<Place> {
    let office = &fixture.office;
    eligible_people(fixture, item, least)
        .into_iter()
        .map(|key| match office.balancing.target {
            Target::Team => Place::Team(office.users[key].team.clone().unwrap()),
            Target::User | Target::None => Place::User(key.clone()),
        })
        .collect()
}

/// Returns the one person who could give the signature after this item's, if only one of those who
/// work today could.
fn only_signer_for_next(fixture: &Fixture, item: &Item) -> Option<Key> {
    let mut next_signature = item.clone();
    let slot = next_signature.slot.as_mut()?;
    slot.signer = Signer::Level(*slot.later.first()?);

    match eligible_people(fixture, &next_signature, Presence::DayEnded)[..] {
        [only] => Some(only.clone()),
        _ => None,
    }
}

fn only_movable_items_moved_and_only_to_people_who_can(
    fixture: &Fixture,
    before: &[Item],
    moves: &[Move],
) {
    for moved in moves {
        let item = &before[moved.item.0 as usize];
        assert!(
            item.state == State::Open && !item.assignment.is_by_hand(),
            "{moved:?}"
        );

        let takers = takers(fixture, item, Presence::DayEnded);
        assert!(
            moved.to == Place::Waiting || takers.contains(&moved.to),
            "{moved:?}"
        );

        // Someone who is needed for the next signature gets this one only if nobody else can.
        if let Some(needed) = only_signer_for_next(fixture, item)
            && moved.to == Place::User(needed)
        {
            assert_eq!(takers.len(), 1, "{moved:?}");
        }
    }
}

fn nothing_waits_that_somebody_present_could_take(fixture: &Fixture) {
    for item in fixture.items.iter().filter(|item| item.standing.movable) {
        let place = item.place().unwrap();
        let present = takers(fixture, item, Presence::DayEnded);

        if present.is_empty() {
            let is_with_absent_assignee = takers(fixture, item, Presence::Away).contains(&place);
            assert!(
                is_with_absent_assignee || place == Place::Waiting,
                "{item:?}"
            );
        } else {
            assert!(present.contains(&place), "{item:?}");
        }
    }
}

fn nobody_overloaded_has_an_item_that_a_colleague_should_take(fixture: &Fixture) {
    let workloads = workloads(fixture);
    for item in &fixture.items {
        if item.state != State::Open || item.assignment != Assignment::Automatic {
            continue;
        }
        let own = workloads[&item.place().unwrap()];
        let is_overloaded = fixture
            .office
            .balancing
            .is_overloaded(own.load, own.capacity);
        if !is_overloaded || only_signer_for_next(fixture, item).is_some() {
            continue;
        }

        if is_too_soon_for_someone(fixture, item) {
            continue;
        }

        for colleague in takers(fixture, item, Presence::Working) {
            let free_afterwards = workloads[&colleague].free() - item.terms.takes.seconds();
            assert!(
                free_afterwards <= own.free(),
                "{colleague} should have taken {item:?}"
            );
        }
    }
}

/// Returns whether somebody comes in later today, after the item has to be begun.
fn is_too_soon_for_someone(fixture: &Fixture, item: &Item) -> bool {
    let capacities = fixture.capacities();
    let last_arrival = capacities
        .iter()
        .filter_map(|capacity| capacity.back_at)
        .max();
    item.terms.start_by.is_some() && item.terms.start_by < last_arrival
}

fn nothing_was_taken_from_the_present_unless_overloaded(
    fixture: &Fixture,
    before: &BTreeMap<Place, Workload>,
    moves: &[Move],
) {
    for moved in moves.iter().filter(|moved| moved.from != Place::Waiting) {
        let item = &fixture.items[moved.item.0 as usize];
        let could_have_stayed = takers(fixture, item, Presence::DayEnded).contains(&moved.from);
        if !could_have_stayed {
            continue;
        }

        // What someone is dealt in a run can itself push them over the threshold.
        let received: i64 = moves
            .iter()
            .filter(|other| other.to == moved.from)
            .map(|other| other.seconds)
            .sum();
        let Workload { capacity, load } = before[&moved.from];
        assert!(
            fixture
                .office
                .balancing
                .is_overloaded(load + received, capacity),
            "{moved:?}"
        );
    }
}
