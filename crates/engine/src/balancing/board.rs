//! The lead's view of the day. It is read from the running totals, so it costs the same however many items are open.

use std::collections::BTreeMap;

use dueline_domain::{
    Id, Key,
    balancing::{Capacity, Lane, Lists, Need, Place, Presence, Rank, Tally},
    office::{Absence, Role},
    report::Grouping,
};
use dueline_store::{
    balancing::{moves::StoredLists, tallies},
    worklist::items,
};
use serde::Serialize;
use utoipa::ToSchema;

use crate::{Context, Result};

/// More items in hand than this are not listed.
const MOST_HELD: usize = 10_000;
/// How many of a lane's waiting signatures are checked for having nobody left to give them.
const MOST_SIGNATURES: usize = 200;

#[derive(Debug, Clone, Default, Serialize, ToSchema)]
pub struct Board {
    /// Open and held items.
    pub items: i64,
    /// Those among them that lie with no person or team.
    pub unassigned: i64,
    pub completed_today: i64,
    pub people: Vec<Desk>,
    /// The teams that items lie with.
    pub teams: Vec<TeamDesk>,
    /// What nobody can take today.
    pub stuck: Vec<Stuck>,
}

/// One person's day.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Desk {
    pub user: Key,
    pub presence: Presence,
    pub capacity_seconds: i64,
    /// All their work, in every entity, which is what the balancer goes by.
    pub load_seconds: i64,
    pub overloaded: bool,
    pub items: i64,
    /// Those of their items that the balancer won't move.
    pub fixed: i64,
    pub in_hand: Vec<Id>,
    pub completed_today: i64,
    /// The absence that they are in now.
    pub absence: Option<Absence>,
}

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct TeamDesk {
    pub team: Key,
    pub items: i64,
    pub load_seconds: i64,
}

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Stuck {
    pub entity: Key,
    pub action: Option<Key>,
    pub team: Option<Key>,
    pub items: i64,
    pub reason: String,
}

pub fn board(cx: &mut Context) -> Result<Board> {
    cx.require(&[Role::Lead, Role::Admin, Role::Auditor])?;
    let absences = cx.absences()?;
    let capacities = Capacity::of_everyone(cx.office, &absences, cx.now);
    let mut people = empty_desks(cx, &capacities);
    for absence in absences {
        if let Some(desk) = people.get_mut(&absence.user).filter(|_| absence.is_current(cx.office, cx.now)) {
            desk.absence = Some(absence);
        }
    }

    let mut board = Board::default();
    let (mut teams, mut unassigned) = (BTreeMap::new(), BTreeMap::<_, i64>::new());
    for list in tallies::lists(&mut cx.tx, cx.org, cx.entities)? {
        board.items += list.items;
        if let Some(desk) = list.place.user().and_then(|user| people.get_mut(user)) {
            (desk.load_seconds, desk.items, desk.fixed) = (list.seconds, list.items, list.items - list.movable);
        }
    }
    let impersonal = tallies::impersonal(&mut cx.tx, cx.org)?.into_iter();
    for Tally { place, lane, count } in impersonal.filter(|tally| cx.entities.contains(&tally.lane.entity)) {
        board.items += count.items;
        if let Place::Team(team) = place {
            let desk = teams.entry(team.clone()).or_insert(TeamDesk { team, items: 0, load_seconds: 0 });
            (desk.items, desk.load_seconds) = (desk.items + count.items, desk.load_seconds + count.seconds);
        } else {
            *unassigned.entry(lane).or_default() += count.items;
        }
    }
    for item in
        items::held(&mut cx.tx, cx.org, Id(0), MOST_HELD)?.iter().filter(|item| cx.entities.contains(&item.entity))
    {
        item.holder().and_then(|holder| people.get_mut(holder)).into_iter().for_each(|desk| desk.in_hand.push(item.id));
    }
    let unarchived = crate::report::unarchived(cx)?;
    for entity in cx.entities {
        let today = cx.office.time_of_entity(entity).zone.date(cx.now);
        let sums = crate::report::sums(cx, &unarchived, entity, Grouping::User, &(today..=today))?;
        for (user, done) in sums.into_iter().filter_map(|(_, user, figures)| Some((user?, figures.done))) {
            board.completed_today += done;
            people.get_mut(&user).into_iter().for_each(|desk| desk.completed_today += done);
        }
    }

    let is_shown = |desk: &Desk| desk.items > 0 || cx.office.users[&desk.user].is_enabled_as(Role::Clerk);
    let judged = |desk: Desk| Desk {
        overloaded: cx.office.balancing.is_overloaded(desk.load_seconds, desk.capacity_seconds),
        ..desk
    };
    board.people = people.into_values().filter(is_shown).map(judged).collect();
    board.teams = teams.into_values().collect();
    board.unassigned = unassigned.values().sum();
    for (lane, items) in unassigned {
        board.stuck.extend(stuck(cx, &capacities, lane, items)?);
    }
    Ok(board)
}

fn empty_desks(cx: &Context, capacities: &[Capacity]) -> BTreeMap<Key, Desk> {
    let desk = |(user, capacity): (&Key, &Capacity)| Desk {
        user: user.clone(),
        presence: capacity.presence,
        capacity_seconds: capacity.seconds,
        load_seconds: 0,
        overloaded: false,
        items: 0,
        fixed: 0,
        in_hand: Vec::new(),
        completed_today: 0,
        absence: None,
    };
    let colleagues = cx.office.users.keys().zip(capacities).filter(|(user, _)| cx.works_with(user));
    colleagues.map(desk).map(|desk| (desk.user.clone(), desk)).collect()
}

fn stuck(cx: &mut Context, capacities: &[Capacity], lane: Lane, items: i64) -> Result<Option<Stuck>> {
    let people = cx.office.users.iter().zip(capacities);
    let eligible: Vec<_> = people.filter(|((_, user), _)| lane.admits(user, cx.office).is_ok()).collect();
    let present =
        || eligible.iter().filter(|(_, capacity)| capacity.presence != Presence::Away).map(|((key, _), _)| *key);
    let (items, reason) = if eligible.is_empty() {
        (items, lane.unmet())
    } else if present().next().is_none() {
        (items, "everyone who is eligible is away today".to_owned())
    } else if lane.need == Need::Nothing {
        return Ok(None);
    } else {
        let cards =
            StoredLists { tx: &mut cx.tx, org: cx.org }.lowest(&Place::Waiting, &lane, Rank::LAST, MOST_SIGNATURES)?;
        let slots = cards.iter().filter_map(|card| card.slot.as_ref());
        let barred = slots.filter(|slot| present().all(|key| slot.admits(key).is_err())).count();
        (barred as i64, "all who could sign today made the work, or have signed already".to_owned())
    };
    Ok((items > 0).then_some(Stuck { entity: lane.entity, action: lane.action, team: lane.team, items, reason }))
}
