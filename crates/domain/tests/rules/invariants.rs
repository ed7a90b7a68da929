//! What must hold after every run, in seeded offices where people, items and the clock all move.

use std::collections::BTreeMap;

use dueline_domain::{
    Id, Key,
    balancing::{Move, Place, Presence, Target},
    office::Office,
    release::Signer,
    worklist::{Assignment, Item, State},
};
use jiff::SignedDuration;
use proptest::{prelude::*, test_runner::RngSeed};
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};
use serde_json::{Value, json};

use crate::{fixture::Floor, harbour, monday};

proptest! {
    #![proptest_config(ProptestConfig { cases: 120, rng_seed: RngSeed::Fixed(7), ..ProptestConfig::default() })]

    #[test]
    fn every_run_leaves_the_office_fair(seed: u64, target in prop::sample::select(vec!["user", "user", "team"])) {
        let rng = &mut StdRng::seed_from_u64(seed);
        let mut floor = Floor::new(random_office(rng, target), monday("08:00"));
        for _ in 0..8 {
            stir(&mut floor, rng, target);
            let (items, desks) = (floor.items.clone(), desks(&floor));
            let moves = floor.balance();
            only_movable_items_moved_and_only_to_people_who_can(&floor, &items, &moves);
            nothing_waits_that_somebody_present_could_take(&floor);
            no_overloaded_desk_has_an_item_that_a_colleague_should_take(&floor);
            nothing_was_taken_from_a_present_desk_within_the_threshold(&floor, &desks, &moves);
            prop_assert_eq!(floor.balance(), [], "a second run at the same instant changed something");
        }
    }
}

fn pick<'a>(rng: &mut StdRng, choices: &[&'a str]) -> &'a str {
    choices.choose(rng).unwrap()
}

fn random_office(rng: &mut StdRng, target: &str) -> Office {
    let clerk = |rng: &mut StdRng| {
        json!({
            "roles": ["clerk"],
            "entities": pick(rng, &["hamburg", "hamburg", "hamburg cairo", "cairo hamburg"]).split(' ').collect::<Value>(),
            "team": pick(rng, &["credits", "guarantees", "collections"]),
            "actions": [pick(rng, &["*", "*", "enquiry", "credit-open"])],
            "hours": {pick(rng, &["mon-thu", "mon-thu", "tue"]): [pick(rng, &["08:00-11:00", "09:00-17:00", "13:00-15:00"])]},
            "plannable_percent": rng.random_range(50..=100),
            "enabled": rng.random_bool(0.9),
            "release": { "level": pick(rng, &["A", "B", "C", "C"]), "limit": pick(rng, &["400000", "900000"]) },
        })
    };
    harbour(|office| {
        office["teams"]["collections"] = json!({});
        office["users"] = (0..6).map(|number| (format!("u{number}"), clerk(rng))).collect();
        office["balancing"]["target"] = json!(target);
        office["balancing"]["overload_percent"] = json!(rng.random_range(0..50));
    })
}

fn stir(floor: &mut Floor, rng: &mut StdRng, target: &str) {
    floor.now += SignedDuration::from_mins(rng.random_range(0..300));
    let today = floor.now.to_string()[..10].to_owned();
    let user = |rng: &mut StdRng| crate::key(&format!("u{}", rng.random_range(0..6)));
    match rng.random_range(0..6) {
        0 => floor.absent(&user(rng), &today, &today),
        1 => floor.absences.clear(),
        2 => floor.office = random_office(rng, target),
        _ => {}
    }
    for _ in 0..rng.random_range(0..25) {
        floor.add(json!({
            "entity": pick(rng, &["hamburg", "hamburg", "cairo"]),
            "action": pick(rng, &["enquiry", "credit-open"]),
            "sla": pick(rng, &["gold", "standard", "Z"]),
            "takes": format!("{}m", rng.random_range(1..90)),
            "team": rng.random_bool(0.15).then_some("credits"),
        }));
    }
    for _ in 0..rng.random_range(0..6) {
        let amount = rng.random_range(20_000..1_000_000).to_string();
        floor.add_signature(&user(rng), json!({ "action": "credit-open", "amount": amount, "currency": "EUR" }));
    }
    // Whatever the rules refuse simply doesn't happen.
    for item in &mut floor.items {
        let person = item.assignee.clone().unwrap_or_else(|| user(rng));
        match rng.random_range(0..20) {
            0 => drop(item.name_assignee("assignee", &person, &floor.office)),
            1..=3 => drop(item.claim(&person, &[], Id(1), &floor.office, floor.now)),
            4..=14 => drop(item.complete(&person, None, floor.now)),
            _ => {}
        }
        item.reckon(&floor.office, floor.now);
    }
}

/// The capacity and load of each person and team, added up from the items themselves.
fn desks(floor: &Floor) -> BTreeMap<Place, (i64, i64)> {
    let load = |place: &Place| -> i64 {
        let here = floor.items.iter().filter(|item| item.place().as_ref() == Some(place));
        here.map(|item| item.terms.takes.seconds()).sum()
    };
    let teams = floor.office.teams.keys().cloned().map(Place::Team);
    let mut desks: BTreeMap<_, _> = teams.map(|team| (team.clone(), (0, load(&team)))).collect();
    for ((key, user), capacity) in floor.office.users.iter().zip(floor.capacities()) {
        let own = (capacity.seconds, load(&Place::User(key.clone())));
        desks.insert(Place::User(key.clone()), own);
        let team = desks.get_mut(&Place::Team(user.team.clone().unwrap())).unwrap();
        *team = if user.enabled { (team.0 + own.0, team.1 + own.1) } else { *team };
    }
    desks
}

/// The desks through which an item could go to someone eligible who is at least this present.
fn takers(floor: &Floor, item: &Item, least: Presence) -> Vec<Place> {
    let desk = |key: &Key| match floor.office.balancing.target {
        Target::Team => Place::Team(floor.office.users[key].team.clone().unwrap()),
        _ => Place::User(key.clone()),
    };
    let people = floor.office.users.keys().zip(floor.capacities());
    let able = people.filter(|(key, capacity)| capacity.presence >= least && item.admits(key, &floor.office).is_ok());
    able.map(|(key, _)| desk(key)).collect()
}

/// Whether one person alone, of those present, could give the second signature of two.
fn rests_on_one(floor: &Floor, item: &Item) -> Option<Key> {
    let (mut second, slot) = (item.clone(), item.slot.as_ref()?);
    second.slot.as_mut()?.signer = Signer::Level(*slot.later.first()?);
    let people = floor.office.users.keys().zip(floor.capacities());
    let mut able = people
        .filter(|(key, capacity)| capacity.presence != Presence::Away && second.admits(key, &floor.office).is_ok());
    able.next().filter(|_| able.next().is_none()).map(|(key, _)| key.clone())
}

fn only_movable_items_moved_and_only_to_people_who_can(floor: &Floor, before: &[Item], moves: &[Move]) {
    for step in moves {
        let item = &before[step.item.0 as usize];
        assert!(item.state == State::Open && !item.assignment.is_by_hand(), "{step:?}");
        assert!(step.to == Place::Waiting || takers(floor, item, Presence::DayEnded).contains(&step.to), "{step:?}");
        if rests_on_one(floor, item).is_some_and(|needed| step.to == Place::User(needed)) {
            assert_eq!(takers(floor, item, Presence::DayEnded).len(), 1, "{step:?}");
        }
    }
}

fn nothing_waits_that_somebody_present_could_take(floor: &Floor) {
    for item in floor.items.iter().filter(|item| item.standing.movable) {
        let (place, present) = (item.place().unwrap(), takers(floor, item, Presence::DayEnded));
        let with_away_owner = present.is_empty() && takers(floor, item, Presence::Away).contains(&place);
        assert!(
            present.contains(&place) || with_away_owner || (present.is_empty() && place == Place::Waiting),
            "{item:?}"
        );
    }
}

fn no_overloaded_desk_has_an_item_that_a_colleague_should_take(floor: &Floor) {
    let desks = desks(floor);
    for item in floor.items.iter().filter(|item| item.state == State::Open && item.assignment == Assignment::Automatic)
    {
        let (capacity, load) = desks[&item.place().unwrap()];
        if floor.office.balancing.is_overloaded(load, capacity) && rests_on_one(floor, item).is_none() {
            for colleague in takers(floor, item, Presence::Working) {
                let left = desks[&colleague].0 - desks[&colleague].1 - item.terms.takes.seconds();
                assert!(left <= capacity - load, "{colleague} should have taken {item:?}");
            }
        }
    }
}

fn nothing_was_taken_from_a_present_desk_within_the_threshold(
    floor: &Floor,
    before: &BTreeMap<Place, (i64, i64)>,
    moves: &[Move],
) {
    for step in moves.iter().filter(|step| step.from != Place::Waiting) {
        if takers(floor, &floor.items[step.item.0 as usize], Presence::DayEnded).contains(&step.from) {
            // What a desk is dealt in a run can itself push it over the threshold.
            let received: i64 = moves.iter().filter(|other| other.to == step.from).map(|other| other.seconds).sum();
            let (capacity, load) = before[&step.from];
            assert!(floor.office.balancing.is_overloaded(load + received, capacity), "{step:?}");
        }
    }
}
