//! Dueline itself, as a policy of the simulation.
//!
//! This file only keeps the items in memory, in place of the server's database. Every choice is
//! made by the functions of `dueline-domain` that the server calls too.

use std::{cmp::Reverse, collections::BinaryHeap, convert::Infallible};

use dueline_domain::{
    Id, Key,
    balancing::{Attendance, Balancer, Capacity, Lane, Presence, Standing, WorkSource},
    office::{Absence, Office, User, covered_by},
    worklist::Item,
};
use foldhash::HashMap;
use jiff::Timestamp;

use super::{
    Policy, Staff,
    item_index::{ItemIndex, TaskItem},
};

/// A claim must name its sign-in or token. The simulation has none, and never looks at it again.
const NO_CREDENTIAL: Id = Id::UNSAVED;

/// The policy that hands out work as the server does. The simulation's people are the office's
/// users, in their order.
pub struct DuelinePolicy<'a> {
    office: &'a Office,
    /// Makes the item of a task.
    item_of: &'a dyn Fn(usize) -> Item,
    absences: &'a [Absence],
    /// The absences that name a substitute, by that substitute.
    absences_by_substitute: HashMap<&'a Key, Vec<Absence>>,
    people: Vec<Person<'a>>,
    balancer: Balancer<'a>,
    items: ItemIndex,
    /// The item of each task that has arrived.
    item_ids: Vec<Id>,
    /// When each item must next be opened or ranked anew. The earliest is on top.
    reviews: BinaryHeap<Reverse<(Timestamp, Id)>>,
    /// The capacities that the balancer last ran with, or `None` if an item has changed since.
    /// Another run with the same capacities and items would change nothing.
    balanced_with: Option<Vec<Capacity>>,
    take_overs: usize,
    /// The items that arrived on someone's list, and that the balancer doesn't move.
    fixed: Vec<Id>,
    /// Whether each person was away when items were last taken back. It is `None` if they have to be
    /// looked through again.
    away_at_last_check: Option<Vec<bool>>,
}

struct Person<'a> {
    key: &'a Key,
    user: &'a User,
    /// The tasks that they had claimed before the simulation began, and so do first.
    already_held: Vec<usize>,
    /// The lanes that they may take from, as indexes into [`ItemIndex::lanes`].
    lanes: Vec<usize>,
    /// How many of the index's lanes have been checked for that. New ones appear over time.
    lanes_checked: usize,
}

impl<'a> Person<'a> {
    fn new(key: &'a Key, user: &'a User) -> Self {
        Self {
            key,
            user,
            already_held: Vec::new(),
            lanes: Vec::new(),
            lanes_checked: 0,
        }
    }

    fn check_new_lanes(&mut self, all_lanes: &[Lane], office: &Office) {
        for (index, lane) in all_lanes.iter().enumerate().skip(self.lanes_checked) {
            if lane.admits(self.user, office).is_ok() {
                self.lanes.push(index);
            }
        }
        self.lanes_checked = all_lanes.len();
    }
}

impl<'a> DuelinePolicy<'a> {
    /// `item_of` makes a task's item, as it is when the task arrives.
    pub fn new(
        office: &'a Office,
        absences: &'a [Absence],
        item_of: &'a dyn Fn(usize) -> Item,
    ) -> Self {
        let mut absences_by_substitute: HashMap<_, Vec<_>> = HashMap::default();
        for absence in absences {
            if let Some(substitute) = &absence.substitute {
                absences_by_substitute
                    .entry(substitute)
                    .or_default()
                    .push(absence.clone());
            }
        }

        Self {
            office,
            item_of,
            absences,
            absences_by_substitute,
            people: office
                .users
                .iter()
                .map(|(key, user)| Person::new(key, user))
                .collect(),
            balancer: Balancer::new(office, &[]),
            items: ItemIndex::default(),
            item_ids: Vec::new(),
            reviews: BinaryHeap::new(),
            balanced_with: None,
            take_overs: 0,
            fixed: Vec::new(),
            away_at_last_check: None,
        }
    }

    /// Adds an item to the index and to the balancer's tallies.
    fn insert(&mut self, entry: TaskItem) {
        self.balancer.add(&entry.item);
        self.items.insert(entry);
        self.balanced_with = None;
    }

    /// Reverses [`Self::insert`]. To change an item, remove it first and insert it again after.
    fn remove(&mut self, id: Id) -> Option<TaskItem> {
        let entry = self.items.remove(id)?;
        self.balancer.remove(&entry.item);
        self.balanced_with = None;
        Some(entry)
    }

    fn schedule_review(&mut self, item: &Item) {
        if let Some(at) = item.standing.review_at {
            self.reviews.push(Reverse((at, item.id)));
        }
    }

    /// Opens scheduled items, and ranks anew those that time has moved. Returns whether there
    /// were any.
    fn review_due_items(&mut self, now: Timestamp) -> bool {
        let mut reviewed_any = false;
        while let Some(&Reverse((at, id))) = self.reviews.peek()
            && at <= now
        {
            self.reviews.pop();
            // The item may have been finished since.
            let Some(mut entry) = self.remove(id) else {
                continue;
            };

            if entry.item.phase().is_scheduled() {
                entry.item.recompute(self.office, now);
                self.away_at_last_check = None;
            } else {
                entry.item.standing = Standing::of(&entry.item, self.office, now);
            }
            self.schedule_review(&entry.item);
            self.insert(entry);
            reviewed_any = true;
        }
        reviewed_any
    }

    /// Takes items back from the people who can't do them, whenever someone has left or come back.
    /// Returns whether there were any.
    fn take_back(&mut self, capacities: &[Capacity], now: Timestamp) -> bool {
        let who_is_away = capacities
            .iter()
            .map(|capacity| capacity.presence != Presence::Working || capacity.back_at.is_some());
        if let Some(last) = &self.away_at_last_check
            && who_is_away.clone().eq(last.iter().copied())
        {
            return false;
        }
        self.away_at_last_check = Some(who_is_away.collect());

        let attendance = Attendance::new(self.office, self.absences, now);
        let mut ids = self.fixed.clone();
        for (user, _) in attendance.away_too_long() {
            // The planner moves the items of someone who is away for the rest of the day.
            if attendance.presence(user) != Presence::Away {
                ids.extend(self.items.open_items_of(user));
            }
        }

        let mut took_any = false;
        for id in ids {
            // The item may have been finished since.
            let item = self.items.get(id);
            let Some(cause) = item.and_then(|item| item.cause_to_take_back(&attendance)) else {
                continue;
            };
            let mut entry = self.remove(id).expect("it was just found");
            entry.item.take_back(cause);
            entry.item.standing = Standing::of(&entry.item, self.office, now);
            self.schedule_review(&entry.item);
            self.insert(entry);
            took_any = true;
        }
        took_any
    }

    /// Runs the balancer and applies its moves. Returns whether there were any.
    fn balance(&mut self, capacities: &[Capacity]) -> bool {
        if self.balanced_with.as_deref() == Some(capacities) {
            return false;
        }

        let Ok(plan) = self.balancer.plan(capacities, &mut self.items);
        for item_move in plan.moves() {
            let mut entry = self
                .remove(item_move.item)
                .expect("the plan was made from these items");
            item_move.apply(&mut entry.item);
            self.insert(entry);
        }
        self.balanced_with = Some(capacities.to_vec());
        !plan.is_empty()
    }

    /// Returns the absent colleagues for whom a person stands in now.
    fn covered_by(&self, person: &Key, now: Timestamp) -> Vec<Key> {
        let Ok(covered) = covered_by(person, self.office, now, |substitute| {
            let absences = self.absences_by_substitute.get(substitute);
            Ok::<_, Infallible>(absences.cloned().unwrap_or_default())
        });
        covered
    }

    /// Returns the item that the server would offer a person next.
    fn find_next(&self, person: &Person, covered: &[Key]) -> Option<Id> {
        // Only a signature asks anything of a person beyond its lane.
        let suits =
            |item: &Item| item.slot.is_none() || item.suits(person.key, person.user, self.office);

        let groups = WorkSource::for_next(person.key, person.user, covered, &self.office.balancing);
        groups.iter().find_map(|sources| {
            // The index doesn't know who has paused an item, so the sources are asked about those.
            let is_offered = |item: &Item| {
                item.paused_by.is_none() || sources.iter().any(|source| source.offers(item))
            };
            let accepts = |item: &Item| suits(item) && is_offered(item);
            self.items.best(sources, &person.lanes, accepts)
        })
    }
}

impl Policy for DuelinePolicy<'_> {
    fn arrive(&mut self, task: usize, _: Timestamp) {
        let item = Box::new((self.item_of)(task));
        if let Some(holder) = item.holder()
            && let Some(person) = self.people.iter_mut().find(|person| person.key == holder)
        {
            person.already_held.push(task);
        }

        let is_fixed = item.assignee.is_some() && !item.standing.movable;
        if is_fixed || item.exceeds_assignees_limit_within_band(self.office) {
            self.fixed.push(item.id);
        }

        if self.item_ids.len() <= task {
            self.item_ids.resize(task + 1, Id::UNSAVED);
        }
        self.item_ids[task] = item.id;
        self.schedule_review(&item);
        self.insert(TaskItem { task, item });
    }

    fn manage(&mut self, staff: &mut Staff, now: Timestamp) -> bool {
        let reviewed_any = self.review_due_items(now);
        let capacities = staff.capacities(now);
        let took_any = self.take_back(capacities, now);
        let moved_any = self.balance(capacities);

        // When an absence begins, its substitute may find work although no item has changed.
        let has_substitutes = !self.absences_by_substitute.is_empty();
        reviewed_any || took_any || moved_any || has_substitutes
    }

    fn next(&mut self, person: usize, now: Timestamp) -> Option<usize> {
        if let Some(task) = self.people[person].already_held.pop() {
            return Some(task);
        }

        self.people[person].check_new_lanes(self.items.lanes(), self.office);
        let key = self.people[person].key;
        let covered = self.covered_by(key, now);
        let id = self.find_next(&self.people[person], &covered)?;

        let TaskItem { task, mut item } = self.remove(id)?;
        if item.assignee.as_ref().is_some_and(|owner| owner != key) {
            self.take_overs += 1;
        }
        item.claim(key, &covered, NO_CREDENTIAL, self.office, now)
            .expect("what is offered can be claimed");
        item.standing = Standing::of(&item, self.office, now);
        self.insert(TaskItem { task, item });
        Some(task)
    }

    fn take_overs(&self) -> usize {
        self.take_overs
    }

    fn finish(&mut self, task: usize) {
        self.remove(self.item_ids[task]);
    }
}
