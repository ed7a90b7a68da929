//! People take tasks and finish them, and time jumps from one event to the next.

mod baselines;
mod dueline;
mod item_index;
mod staff;

use std::{
    cmp::Reverse,
    collections::{BTreeSet, BinaryHeap},
};

pub(crate) use baselines::{Lists, Pool, Turn};
pub use dueline::Floor;
use jiff::Timestamp;
pub use staff::{Roster, Staff};

/// How often the manager runs when nothing arrives.
const TICK_MS: i64 = 5 * 60 * 1000;

/// Decides who does what. Tasks and people are known by their positions.
pub trait Policy {
    fn arrive(&mut self, task: usize, now: Timestamp);

    /// Runs after arrivals, and every five minutes. Answers whether someone who found nothing before may find work now.
    fn manage(&mut self, staff: &mut Staff, now: Timestamp) -> bool;

    fn next(&mut self, person: usize, now: Timestamp) -> Option<usize>;

    fn finish(&mut self, _task: usize) {}
}

pub struct Simulation<'a> {
    pub rosters: &'a [Roster],
    pub start: Timestamp,
    /// When each task arrives, in rising order.
    pub arrivals: &'a [Timestamp],
    /// When a task ends that a person starts at some instant, if it ever does.
    pub end_of: &'a dyn Fn(usize, usize, Timestamp) -> Option<Timestamp>,
    /// Is called with the number of tasks that have arrived, now and then.
    pub progress: &'a dyn Fn(usize),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Done {
    pub person: usize,
    pub start: Timestamp,
    pub end: Timestamp,
}

pub struct Played {
    /// For each task.
    pub done: Vec<Option<Done>>,
    /// For each person, when they first asked for work and got none.
    pub ran_dry: Vec<Option<Timestamp>>,
}

impl Simulation<'_> {
    /// Within one instant, work ends first, then tasks arrive, then the manager runs, and then the idle ask in their order.
    /// It goes on until all is done, or nobody will be present again.
    pub fn run(&self, policy: &mut dyn Policy) -> Played {
        let mut played = Played { done: vec![None; self.arrivals.len()], ran_dry: vec![None; self.rosters.len()] };
        let (start, mut staff) = (self.start, Staff::new(self.rosters));
        let closing = self.rosters.iter().filter_map(|roster| Some(roster.periods.last()?.end)).max().unwrap_or(start);
        // When each person next looks for work, and the task that they then finish. The idle are not here.
        let mut busy: BinaryHeap<_> = (0..self.rosters.len()).map(|person| Reverse((start, person, None))).collect();
        let (mut idle, mut asking) = (BTreeSet::new(), Vec::new());
        let (mut now, mut tick, mut arrived, mut finished) = (start, start, 0, 0);
        while now < closing {
            while let Some(&Reverse((_, person, task))) = busy.peek().filter(|Reverse((at, ..))| *at <= now) {
                busy.pop();
                asking.push(person);
                if let Some(task) = task {
                    policy.finish(task);
                    finished += 1;
                }
            }
            let before = arrived;
            while self.arrivals.get(arrived).is_some_and(|at| *at <= now) {
                policy.arrive(arrived, now);
                arrived += 1;
                if arrived % 1024 == 0 {
                    (self.progress)(arrived);
                }
            }
            if arrived > before || now >= tick {
                tick = tick_after(now);
                if policy.manage(&mut staff, now) || arrived > before {
                    asking.extend(std::mem::take(&mut idle));
                }
            }
            asking.sort_unstable();
            for person in asking.drain(..) {
                match self.rosters[person].next_present(now) {
                    None => {}
                    Some(later) if later > now => busy.push(Reverse((later, person, None))),
                    Some(_) => match policy.next(person, now) {
                        Some(task) => {
                            let end = (self.end_of)(task, person, now);
                            played.done[task] = end.map(|end| Done { person, start: now, end });
                            busy.extend(end.map(|end| Reverse((end, person, Some(task)))));
                        }
                        None => {
                            played.ran_dry[person].get_or_insert(now);
                            idle.insert(person);
                        }
                    },
                }
            }
            let events = [
                busy.peek().map(|Reverse((at, ..))| *at),
                self.arrivals.get(arrived).copied(),
                Some(tick).filter(|_| finished < arrived),
            ];
            now = events.into_iter().flatten().min().unwrap_or(closing);
        }
        played
    }
}

fn tick_after(now: Timestamp) -> Timestamp {
    Timestamp::from_millisecond((now.as_millisecond().div_euclid(TICK_MS) + 1) * TICK_MS).unwrap_or(Timestamp::MAX)
}
