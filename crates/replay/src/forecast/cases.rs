//! Adds the steps and signatures that are ahead in a case to the forecast. Each is a task that
//! becomes available when the one before it is finished.

use std::{cell::RefCell, ops::Range};

use dueline_domain::{
    Id, Key,
    case::StepAhead,
    office::Office,
    release::{Signer, Slot},
    worklist::{Item, kinds},
};
use jiff::Timestamp;

use crate::simulation::{Policy, Staff};

/// The items of a forecast, each followed by the items that are expected after it. The index of an
/// item is its task in the simulation.
pub(super) struct Tasks {
    pub items: Vec<Item>,
    /// The tasks of each case, of which the first is a real item.
    pub cases: Vec<Range<usize>>,
    /// Whether each task has to wait for the one before it.
    follows: Vec<bool>,
    /// Who has begun each task so far.
    begun_by: RefCell<Vec<Option<Key>>>,
}

impl Tasks {
    pub fn new(real_items: Vec<Item>, office: &Office, now: Timestamp) -> Self {
        let mut last_id = real_items.iter().map(|item| item.id.0).max().unwrap_or(0);
        let mut items = Vec::new();
        let mut cases = Vec::new();
        let mut follows = Vec::new();

        for real in real_items {
            let ahead = real.steps_ahead(office);
            let mut expected = Vec::new();
            for index in 0..ahead.len() {
                last_id += 1;
                expected.extend(expected_item(
                    Id(last_id),
                    &real,
                    &ahead[index..],
                    office,
                    now,
                ));
            }

            let start = items.len();
            items.push(real);
            follows.push(false);
            items.append(&mut expected);
            follows.resize(items.len(), true);
            cases.push(start..items.len());
        }

        Self {
            begun_by: RefCell::new(vec![None; items.len()]),
            items,
            cases,
            follows,
        }
    }

    /// Returns a task's item as it is when it becomes available. Those who did the work and its
    /// earlier signatures may not give a signature.
    pub fn item_of(&self, task: usize) -> Item {
        let mut item = self.items[task].clone();
        let Some(slot) = &mut item.slot else {
            return item;
        };

        let begun_by = self.begun_by.borrow();
        let mut earlier = task;
        while self.follows[earlier] {
            earlier -= 1;
            slot.makers.extend(begun_by[earlier].clone());

            let Some(earlier_slot) = &self.items[earlier].slot else {
                break;
            };
            slot.makers.extend_from_slice(&earlier_slot.makers);
            slot.signed.extend_from_slice(&earlier_slot.signed);
        }
        item
    }
}

/// Makes the item that is expected for the first of the steps that are `ahead` of a real item.
fn expected_item(
    id: Id,
    real: &Item,
    ahead: &[StepAhead],
    office: &Office,
    now: Timestamp,
) -> Option<Item> {
    let (step, rest) = ahead.split_first()?;
    let mut details = real
        .details
        .next_step(&step.action, &real.entity, office, now);
    details.case.first_action = details.case.first_action.or(real.details.action.clone());
    if step.level.is_some() {
        details.kind = kinds::RELEASE;
    }

    let mut item = Item::new(id, real.entity.clone(), details, office, now).ok()?;
    item.past = real.past.for_next_step();
    if let Some(level) = step.level {
        let next_step = rest.iter().find(|step| step.level.is_none());
        item.slot = Some(Box::new(Slot {
            signer: Signer::Level(level),
            later: rest.iter().map_while(|step| step.level).collect(),
            makers: Vec::new(),
            completed_by: None,
            signed: Vec::new(),
            next_action: next_step.map(|step| step.action.clone()),
        }));
    }
    item.recompute(office, now);
    Some(item)
}

/// A policy that holds each later task of a case back from `inner`, until the one before it is done.
pub(super) struct SequentialSteps<'a, P> {
    inner: P,
    tasks: &'a Tasks,
    users: Vec<&'a Key>,
    /// When someone last asked for work.
    now: Timestamp,
    has_new_work: bool,
}

impl<'a, P> SequentialSteps<'a, P> {
    pub fn new(inner: P, tasks: &'a Tasks, office: &'a Office, start: Timestamp) -> Self {
        Self {
            inner,
            tasks,
            users: office.users.keys().collect(),
            now: start,
            has_new_work: false,
        }
    }
}

impl<P: Policy> Policy for SequentialSteps<'_, P> {
    fn arrive(&mut self, task: usize, now: Timestamp) {
        if !self.tasks.follows[task] {
            self.inner.arrive(task, now);
        }
    }

    fn manage(&mut self, staff: &mut Staff, now: Timestamp) -> bool {
        self.inner.manage(staff, now)
    }

    fn next(&mut self, person: usize, now: Timestamp) -> Option<usize> {
        self.now = now;
        let task = self.inner.next(person, now)?;
        self.tasks.begun_by.borrow_mut()[task] = Some(self.users[person].clone());
        Some(task)
    }

    fn finish(&mut self, task: usize) {
        self.inner.finish(task);
        if self.tasks.follows.get(task + 1) == Some(&true) {
            self.inner.arrive(task + 1, self.now);
            self.has_new_work = true;
        }
    }

    fn take_new_work(&mut self) -> bool {
        std::mem::take(&mut self.has_new_work)
    }
}
