//! The policies that Dueline is compared with in a replay. They hand out work as other task lists
//! commonly do: from one shared list, or by putting each task on one person's list.

use std::{cmp::Reverse, collections::BinaryHeap};

use dueline_domain::balancing::{Capacity, Presence};
use jiff::Timestamp;

use super::{Policy, Staff};
use crate::model::Model;

/// Tasks, each with the instant that it is sorted by. The earliest is on top.
type TaskQueue = BinaryHeap<Reverse<(Timestamp, usize)>>;

fn pop_task(queue: &mut TaskQueue) -> Option<usize> {
    let Reverse((_, task)) = queue.pop()?;
    Some(task)
}

/// The order of a [`SharedPool`].
#[derive(Clone, Copy)]
pub(crate) enum PoolOrder {
    OldestFirst,
    EarliestDeadlineFirst,
}

/// A policy in which everyone takes, from one shared list, the first task that they can do.
pub(crate) struct SharedPool<'a> {
    model: &'a Model,
    order: PoolOrder,
    /// The list is kept as one queue for each activity.
    queues: Vec<TaskQueue>,
}

impl<'a> SharedPool<'a> {
    pub fn new(model: &'a Model, order: PoolOrder) -> Self {
        Self {
            model,
            order,
            queues: vec![TaskQueue::new(); model.people_by_activity.len()],
        }
    }
}

impl Policy for SharedPool<'_> {
    fn arrive(&mut self, task: usize, now: Timestamp) {
        let details = &self.model.tasks[task];
        let sort_key = match self.order {
            PoolOrder::OldestFirst => now,
            PoolOrder::EarliestDeadlineFirst => details.due_or_never(),
        };
        self.queues[details.activity].push(Reverse((sort_key, task)));
    }

    fn manage(&mut self, _: &mut Staff, _: Timestamp) -> bool {
        false
    }

    fn next(&mut self, person: usize, _: Timestamp) -> Option<usize> {
        // Because of `Reverse`, the greatest head is the earliest. An empty queue is the least.
        let activities = &self.model.activities_by_person[person];
        let best = activities
            .iter()
            .copied()
            .max_by_key(|&activity| self.queues[activity].peek())?;
        pop_task(&mut self.queues[best])
    }
}

/// How [`PersonalLists`] chooses whose list gets a task.
#[derive(Clone, Copy)]
pub(crate) enum AssignmentRule {
    /// The person who last got a task the longest ago.
    RoundRobin,
    /// The person with the fewest tasks. Someone who is present wins a tie.
    FewestItems,
}

/// A policy in which each task goes on one person's list, and stays there unless they are absent
/// for a day. People work their lists earliest deadline first.
pub(crate) struct PersonalLists<'a> {
    model: &'a Model,
    rule: AssignmentRule,
    /// The list of each person.
    lists: Vec<PersonalList>,
    /// For each activity, the tasks that are on no list yet.
    unassigned: Vec<Vec<usize>>,
    /// How many assignments have been made in all.
    assignments: usize,
}

#[derive(Clone, Default)]
struct PersonalList {
    queue: TaskQueue,
    /// The task that the person is working on.
    in_progress: Option<usize>,
    /// The number of the last assignment to this person, counted from 1, or 0 if there was none.
    last_assignment: usize,
}

impl PersonalList {
    /// Returns the number of tasks, including the one in progress.
    fn task_count(&self) -> usize {
        self.queue.len() + usize::from(self.in_progress.is_some())
    }
}

impl<'a> PersonalLists<'a> {
    pub fn new(model: &'a Model, rule: AssignmentRule) -> Self {
        Self {
            model,
            rule,
            lists: vec![PersonalList::default(); model.activities_by_person.len()],
            unassigned: vec![Vec::new(); model.people_by_activity.len()],
            assignments: 0,
        }
    }

    /// Empties the lists of those who are away today.
    fn take_back_from_absent(&mut self, capacities: &[Capacity]) {
        for (list, capacity) in self.lists.iter_mut().zip(capacities) {
            if capacity.presence != Presence::Away {
                continue;
            }
            for Reverse((_, task)) in list.queue.drain() {
                self.unassigned[self.model.tasks[task].activity].push(task);
            }
        }
    }

    /// Removes and returns the unassigned tasks that someone can be given, earliest deadline first.
    fn take_assignable(&mut self, capacities: &[Capacity]) -> Vec<usize> {
        let mut assignable = Vec::new();
        for (activity, tasks) in self.unassigned.iter_mut().enumerate() {
            if !tasks.is_empty()
                && available_people(self.model, capacities, activity)
                    .next()
                    .is_some()
            {
                assignable.append(tasks);
            }
        }
        assignable.sort_unstable_by_key(|&task| (self.model.tasks[task].due_or_never(), task));
        assignable
    }

    /// Chooses who gets a task. A remaining tie goes to the person who comes first by name.
    fn choose_person(&self, task: usize, capacities: &[Capacity], now: Timestamp) -> Option<usize> {
        let people = available_people(self.model, capacities, self.model.tasks[task].activity);
        match self.rule {
            AssignmentRule::RoundRobin => {
                people.min_by_key(|&person| self.lists[person].last_assignment)
            }
            AssignmentRule::FewestItems => people.min_by_key(|&person| {
                let is_yet_to_come = !self.model.rosters[person].is_present(now);
                (self.lists[person].task_count(), is_yet_to_come)
            }),
        }
    }
}

/// Returns the people who can do an activity, and who have working time left today.
fn available_people(
    model: &Model,
    capacities: &[Capacity],
    activity: usize,
) -> impl Iterator<Item = usize> {
    model.people_by_activity[activity]
        .iter()
        .copied()
        .filter(|&person| capacities[person].presence == Presence::Working)
}

impl Policy for PersonalLists<'_> {
    fn arrive(&mut self, task: usize, _: Timestamp) {
        self.unassigned[self.model.tasks[task].activity].push(task);
    }

    fn manage(&mut self, staff: &mut Staff, now: Timestamp) -> bool {
        let capacities = staff.capacities(now);
        self.take_back_from_absent(capacities);

        let tasks = self.take_assignable(capacities);
        for &task in &tasks {
            let person = self
                .choose_person(task, capacities, now)
                .expect("it has a taker");
            self.assignments += 1;

            let list = &mut self.lists[person];
            list.queue
                .push(Reverse((self.model.tasks[task].due_or_never(), task)));
            list.last_assignment = self.assignments;
        }
        !tasks.is_empty()
    }

    fn next(&mut self, person: usize, _: Timestamp) -> Option<usize> {
        let list = &mut self.lists[person];
        list.in_progress = pop_task(&mut list.queue);
        list.in_progress
    }

    fn finish(&mut self, task: usize) {
        for list in &mut self.lists {
            if list.in_progress == Some(task) {
                list.in_progress = None;
            }
        }
    }
}
