//! How other task lists hand out work.

use std::{cmp::Reverse, collections::BinaryHeap};

use dueline_domain::balancing::Presence;
use jiff::Timestamp;

use super::{Policy, Staff};
use crate::model::Model;

/// Tasks by an instant, the earliest first.
type Queue = BinaryHeap<Reverse<(Timestamp, usize)>>;

/// Everyone takes the first that they can do from one shared list.
pub(crate) struct Pool<'a> {
    model: &'a Model,
    by_deadline: bool,
    /// For each activity.
    queues: Vec<Queue>,
}

impl<'a> Pool<'a> {
    pub fn new(model: &'a Model, by_deadline: bool) -> Self {
        Self { model, by_deadline, queues: vec![Queue::new(); model.able.len()] }
    }
}

impl Policy for Pool<'_> {
    fn arrive(&mut self, task: usize, now: Timestamp) {
        let own = &self.model.tasks[task];
        self.queues[own.activity].push(Reverse((if self.by_deadline { own.due_or_never() } else { now }, task)));
    }

    fn manage(&mut self, _: &mut Staff, _: Timestamp) -> bool {
        false
    }

    fn next(&mut self, person: usize, _: Timestamp) -> Option<usize> {
        let activities = self.model.skills[person].iter().copied();
        let best = activities.max_by_key(|activity| self.queues[*activity].peek())?;
        self.queues[best].pop().map(|Reverse((_, task))| task)
    }
}

/// Whose list gets a task.
#[derive(Clone, Copy)]
pub(crate) enum Turn {
    RoundRobin,
    FewestItems,
}

/// Each task goes on one person's list, and stays there unless they are absent for a day.
pub(crate) struct Lists<'a> {
    model: &'a Model,
    turn: Turn,
    /// For each person, with how many tasks had been dealt when they last got one.
    lists: Vec<(Queue, usize)>,
    /// For each activity, those that nobody could be given.
    waiting: Vec<Vec<usize>>,
    dealt: usize,
    /// For each person. It is still on their list.
    in_hand: Vec<Option<usize>>,
}

impl<'a> Lists<'a> {
    pub fn new(model: &'a Model, turn: Turn) -> Self {
        let (lists, waiting) = (vec![Default::default(); model.skills.len()], vec![Vec::new(); model.able.len()]);
        Self { model, turn, lists, waiting, dealt: 0, in_hand: vec![None; model.skills.len()] }
    }
}

impl Policy for Lists<'_> {
    fn arrive(&mut self, task: usize, _: Timestamp) {
        self.waiting[self.model.tasks[task].activity].push(task);
    }

    fn manage(&mut self, staff: &mut Staff, now: Timestamp) -> bool {
        let (model, capacities) = (self.model, staff.capacities(now));
        for ((list, _), _) in
            self.lists.iter_mut().zip(capacities).filter(|(_, capacity)| capacity.presence == Presence::Away)
        {
            list.drain().for_each(|Reverse((_, task))| self.waiting[model.tasks[task].activity].push(task));
        }
        let takers = |activity: usize| {
            model.able[activity].iter().copied().filter(|person| capacities[*person].presence == Presence::Working)
        };
        let dealable = self
            .waiting
            .iter_mut()
            .enumerate()
            .filter(|(activity, tasks)| !tasks.is_empty() && takers(*activity).next().is_some());
        let mut tasks: Vec<_> = dealable
            .flat_map(|(_, tasks)| tasks.drain(..))
            .map(|task| (model.tasks[task].due_or_never(), task))
            .collect();
        tasks.sort_unstable();
        let is_yet_to_come = |person: usize| model.rosters[person].next_present(now) != Some(now);
        for &(due, task) in &tasks {
            let merit = |person: &usize| match (self.turn, &self.lists[*person]) {
                (Turn::RoundRobin, (_, last_turn)) => (*last_turn, false),
                (Turn::FewestItems, (list, _)) => {
                    (list.len() + usize::from(self.in_hand[*person].is_some()), is_yet_to_come(*person))
                }
            };
            let person = takers(model.tasks[task].activity).min_by_key(merit).expect("it has a taker");
            self.dealt += 1;
            self.lists[person].0.push(Reverse((due, task)));
            self.lists[person].1 = self.dealt;
        }
        !tasks.is_empty()
    }

    fn next(&mut self, person: usize, _: Timestamp) -> Option<usize> {
        self.in_hand[person] = self.lists[person].0.pop().map(|Reverse((_, task))| task);
        self.in_hand[person]
    }

    fn finish(&mut self, task: usize) {
        self.in_hand.iter_mut().for_each(|in_hand| _ = in_hand.take_if(|own| *own == task));
    }
}
