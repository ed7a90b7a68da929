//! Dueline as a policy. This file only keeps items in memory: every choice is made by `dueline-domain`.

use std::{cmp::Reverse, collections::BinaryHeap, convert::Infallible};

use dueline_domain::{
    Id, Key,
    balancing::{Balancer, Capacity, Shelf, Standing},
    office::{Absence, Office, User, covered_by},
    worklist::{Item, State},
};
use foldhash::HashMap;
use jiff::Timestamp;

use super::{Policy, Staff, item_index::Shelves};

/// People are the office's users, in their order.
pub struct Floor<'a> {
    office: &'a Office,
    item_of: &'a dyn Fn(usize) -> Item,
    /// By the substitute that they name.
    absences: HashMap<&'a Key, Vec<Absence>>,
    people: Vec<Person<'a>>,
    balancer: Balancer<'a>,
    shelves: Shelves,
    /// The item of each task that has arrived.
    ids: Vec<Id>,
    reviews: BinaryHeap<Reverse<(Timestamp, Id)>>,
    /// What the last run saw. With the same items too, another would change nothing.
    settled_at: Option<Vec<Capacity>>,
}

struct Person<'a> {
    key: &'a Key,
    user: &'a User,
    /// What they held when it arrived, and so do first.
    in_hand: Vec<usize>,
    /// Those of the first `lanes_seen` lanes that admit them.
    lanes: Vec<usize>,
    lanes_seen: usize,
}

impl<'a> Floor<'a> {
    /// `item_of` makes a task's item, as it is on arrival.
    pub fn new(office: &'a Office, absences: &'a [Absence], item_of: &'a dyn Fn(usize) -> Item) -> Self {
        let person = |(key, user)| Person { key, user, in_hand: Vec::new(), lanes: Vec::new(), lanes_seen: 0 };
        let mut naming: HashMap<_, Vec<_>> = HashMap::default();
        for (substitute, absence) in absences.iter().filter_map(|absence| Some((absence.substitute.as_ref()?, absence)))
        {
            naming.entry(substitute).or_default().push(absence.clone());
        }
        Self {
            office,
            item_of,
            absences: naming,
            people: office.users.iter().map(person).collect(),
            balancer: Balancer::new(office, &[]),
            shelves: Shelves::default(),
            ids: Vec::new(),
            reviews: BinaryHeap::new(),
            settled_at: None,
        }
    }

    fn put(&mut self, task: usize, item: Box<Item>) {
        self.balancer.count(&item, 1);
        self.shelves.file(&item, true);
        self.shelves.items.insert(item.id, (task, item));
        self.settled_at = None;
    }

    fn take(&mut self, id: Id) -> Option<(usize, Box<Item>)> {
        let (task, item) = self.shelves.items.remove(&id)?;
        self.balancer.count(&item, -1);
        self.shelves.file(&item, false);
        self.settled_at = None;
        Some((task, item))
    }

    /// Opens scheduled items, and ranks anew those that time has moved. Answers whether there were any.
    fn review(&mut self, now: Timestamp) -> bool {
        let mut any = false;
        while let Some(&Reverse((_, id))) = self.reviews.peek().filter(|Reverse((at, _))| *at <= now) {
            self.reviews.pop();
            let Some((task, mut item)) = self.take(id) else { continue };
            match item.state {
                State::Scheduled => item.reckon(self.office, now),
                _ => item.standing = Standing::of(&item, self.office, now),
            }
            self.reviews.extend(item.standing.review_at.map(|at| Reverse((at, id))));
            self.put(task, item);
            any = true;
        }
        any
    }
}

impl Policy for Floor<'_> {
    fn arrive(&mut self, task: usize, _: Timestamp) {
        let item = Box::new((self.item_of)(task));
        if let Some(holder) =
            item.holder().and_then(|holder| self.people.iter_mut().find(|person| person.key == holder))
        {
            holder.in_hand.push(task);
        }
        self.ids.push(item.id);
        self.reviews.extend(item.standing.review_at.map(|at| Reverse((at, item.id))));
        self.put(task, item);
    }

    fn manage(&mut self, staff: &mut Staff, now: Timestamp) -> bool {
        let (reviewed, capacities) = (self.review(now), staff.capacities(now));
        if self.settled_at.as_deref() == Some(capacities) {
            return !self.absences.is_empty();
        }
        let Ok(plan) = self.balancer.plan(capacities, &mut self.shelves);
        for step in plan.moves() {
            let (task, mut item) = self.take(step.item).expect("the plan was made from these items");
            step.apply(&mut item);
            self.put(task, item);
        }
        self.settled_at = Some(capacities.to_vec());
        reviewed || !plan.is_empty() || !self.absences.is_empty()
    }

    fn next(&mut self, person: usize, now: Timestamp) -> Option<usize> {
        let (office, lanes, person) = (self.office, &self.shelves.lanes, &mut self.people[person]);
        if let Some(task) = person.in_hand.pop() {
            return Some(task);
        }
        let (key, user) = (person.key, person.user);
        person.lanes.extend((person.lanes_seen..lanes.len()).filter(|lane| lanes[*lane].admits(user, office).is_ok()));
        person.lanes_seen = lanes.len();
        let naming = |substitute: &Key| Ok::<_, Infallible>(self.absences.get(substitute).cloned().unwrap_or_default());
        let Ok(covered) = covered_by(key, office, now, naming);
        // Beyond its lane, only a signature asks anything of a person.
        let suits = |item: &Item| item.slot.is_none() || item.suits(key, user, office);
        let groups = Shelf::for_next(key, user, &covered, &office.balancing);
        let id = groups.iter().find_map(|shelves| self.shelves.best(shelves, &person.lanes, suits))?;
        let (task, mut item) = self.take(id)?;
        item.claim(key, &covered, Id(0), office, now).expect("what is offered can be claimed");
        item.standing = Standing::of(&item, office, now);
        self.put(task, item);
        Some(task)
    }

    fn finish(&mut self, task: usize) {
        self.take(self.ids[task]);
    }
}
