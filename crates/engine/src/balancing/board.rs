//! The Board is a lead's view of the day: each person's load, and the work that nobody can take.
//! It is read from the tallies (running totals), so it costs the same however many items are open.

use std::collections::BTreeMap;

use dueline_domain::{
    Id, Key,
    balancing::{Attendance, Capacity, Place, Presence},
    office::{Absence, Role},
    report::Grouping,
};
use dueline_store::{balancing::tallies, worklist::items};
use serde::Serialize;
use utoipa::ToSchema;

use super::stuck::{self, Stuck};
use crate::{Context, Permission, Result, report};

/// Held items beyond this many are not listed.
const MAX_HELD_ITEMS: usize = 10_000;

/// Today's work in the caller's entities.
#[derive(Debug, Clone, Default, Serialize, ToSchema)]
pub struct Board {
    /// The number of open and held items, without those that are waiting.
    pub items: i64,
    /// How many of them are assigned to no person or team.
    pub unassigned: i64,
    pub completed_today: i64,
    pub people: Vec<PersonLoad>,
    /// The teams that have items assigned to them.
    pub teams: Vec<TeamLoad>,
    /// The work that nobody can take today, or in time.
    pub stuck: Vec<Stuck>,
}

/// One person's capacity and work today.
#[derive(Debug, Clone, Serialize, ToSchema)]
#[schema(as = Desk)]
pub struct PersonLoad {
    pub user: Key,
    pub presence: Presence,
    pub capacity_seconds: i64,
    /// All their work, in every entity, which is what the balancer goes by.
    pub load_seconds: i64,
    pub overloaded: bool,
    pub items: i64,
    /// Their items in each entity that has any.
    pub items_by_entity: BTreeMap<Key, i64>,
    /// How many of their items the balancer won't move.
    pub fixed: i64,
    /// The items that they have claimed.
    pub in_hand: Vec<Id>,
    pub completed_today: i64,
    /// The absence that they are in now.
    pub absence: Option<Absence>,
}

impl PersonLoad {
    fn without_work(user: Key, capacity: &Capacity) -> Self {
        Self {
            user,
            presence: capacity.presence,
            capacity_seconds: capacity.seconds,
            load_seconds: 0,
            overloaded: false,
            items: 0,
            items_by_entity: BTreeMap::new(),
            fixed: 0,
            in_hand: Vec::new(),
            completed_today: 0,
            absence: None,
        }
    }
}

/// The work that is assigned to a team, and that no member has claimed yet.
#[derive(Debug, Clone, Serialize, ToSchema)]
#[schema(as = TeamDesk)]
pub struct TeamLoad {
    pub team: Key,
    pub items: i64,
    /// The team's items in each entity that has any.
    pub items_by_entity: BTreeMap<Key, i64>,
    pub load_seconds: i64,
}

/// Returns the Board for the caller's entities.
pub fn board(cx: &mut Context) -> Result<Board> {
    cx.require(Permission::Oversee.roles())?;
    let absences = cx.absences()?;
    let attendance = Attendance::new(cx.office, &absences, cx.now);

    let mut totals = Totals::default();
    totals.add_people(cx, &attendance.capacities, &absences);
    totals.add_personal_lists(cx)?;
    totals.add_teams_and_unassigned(cx)?;
    totals.add_held_items(cx)?;
    totals.add_completed_today(cx)?;

    let stuck = stuck::find(cx, &attendance)?;

    // Someone who isn't an enabled clerk is shown only while they have items.
    let mut people: Vec<_> = totals.people.into_values().collect();
    people.retain(|person| {
        person.items > 0 || cx.office.users[&person.user].is_enabled_as(Role::Clerk)
    });
    for person in &mut people {
        person.overloaded = cx
            .office
            .balancing
            .is_overloaded(person.load_seconds, person.capacity_seconds);
    }

    Ok(Board {
        items: totals.items,
        unassigned: totals.unassigned,
        completed_today: totals.completed_today,
        people,
        teams: totals.teams.into_values().collect(),
        stuck,
    })
}

/// The figures of a Board while they are being added up.
#[derive(Default)]
struct Totals {
    items: i64,
    completed_today: i64,
    people: BTreeMap<Key, PersonLoad>,
    teams: BTreeMap<Key, TeamLoad>,
    unassigned: i64,
}

impl Totals {
    /// Adds everyone who shares an entity with the caller, as yet without their work.
    fn add_people(&mut self, cx: &Context, capacities: &[Capacity], absences: &[Absence]) {
        for (user, capacity) in cx.office.users.keys().zip(capacities) {
            if cx.works_with(user) {
                self.people.insert(
                    user.clone(),
                    PersonLoad::without_work(user.clone(), capacity),
                );
            }
        }

        for absence in absences {
            if absence.is_current(cx.office, cx.now)
                && let Some(person) = self.people.get_mut(&absence.user)
            {
                person.absence = Some(absence.clone());
            }
        }
    }

    fn add_personal_lists(&mut self, cx: &mut Context) -> Result<()> {
        for list in tallies::lists(&mut cx.tx, cx.org, cx.entities)? {
            self.items += list.items;
            if let Some(user) = list.place.user()
                && let Some(person) = self.people.get_mut(user)
            {
                person.load_seconds = list.seconds;
                person.items = list.items;
                person.fixed = list.items - list.movable;
                for (entity, items) in cx.entities.iter().zip(list.items_by_entity) {
                    if items > 0 {
                        person.items_by_entity.insert(entity.clone(), items);
                    }
                }
            }
        }
        Ok(())
    }

    fn add_teams_and_unassigned(&mut self, cx: &mut Context) -> Result<()> {
        for tally in tallies::outside_personal_lists(&mut cx.tx, cx.org)? {
            if !cx.entities.contains(&tally.lane.entity) {
                continue;
            }

            self.items += tally.count.items;
            if let Place::Team(team) = tally.place {
                let load = self.teams.entry(team.clone()).or_insert(TeamLoad {
                    team,
                    items: 0,
                    items_by_entity: BTreeMap::new(),
                    load_seconds: 0,
                });
                *load.items_by_entity.entry(tally.lane.entity).or_default() += tally.count.items;
                load.items += tally.count.items;
                load.load_seconds += tally.count.seconds;
            } else {
                self.unassigned += tally.count.items;
            }
        }
        Ok(())
    }

    fn add_held_items(&mut self, cx: &mut Context) -> Result<()> {
        for item in items::held(&mut cx.tx, cx.org, Id::BEFORE_FIRST, MAX_HELD_ITEMS)? {
            if cx.entities.contains(&item.entity)
                && let Some(holder) = item.holder()
                && let Some(person) = self.people.get_mut(holder)
            {
                person.in_hand.push(item.id);
            }
        }
        Ok(())
    }

    /// Adds what each person has completed today, by the date in each entity's own time zone.
    fn add_completed_today(&mut self, cx: &mut Context) -> Result<()> {
        let unarchived = report::unarchived(cx)?;
        for entity in cx.entities {
            let today = cx.office.time_of_entity(entity).zone.date(cx.now);
            let sums = report::sums(cx, &unarchived, entity, Grouping::User, &(today..=today))?;

            for (_, user, figures) in sums {
                let Some(user) = user else { continue };
                self.completed_today += figures.done;
                if let Some(person) = self.people.get_mut(&user) {
                    person.completed_today += figures.done;
                }
            }
        }
        Ok(())
    }
}
