//! The clock of a [`Simulation`]. It handles all that happens at one instant, and then jumps to
//! the next instant at which anything does.

use std::{
    cmp::Reverse,
    collections::{BTreeSet, BinaryHeap},
};

use jiff::Timestamp;

use super::{Completion, Policy, Simulation, SimulationResult, Staff};

/// How often [`Policy::manage`] runs when nothing arrives.
const TICK_MILLISECONDS: i64 = 5 * 60 * 1000;
/// Progress is reported once for this many arrivals.
const ARRIVALS_PER_REPORT: usize = 1024;

/// The instant at which a person next looks for work, because they finish a task or come in.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct WakeUp {
    at: Timestamp,
    person: usize,
    /// The task that they finish then.
    finishes: Option<usize>,
}

/// The state of one run. Each person is in at most one of `wake_ups`, `asking` and `idle`. Someone
/// who is in none has left for good.
pub(super) struct EventLoop<'a> {
    simulation: &'a Simulation<'a>,
    policy: &'a mut dyn Policy,
    staff: Staff<'a>,
    now: Timestamp,
    next_tick: Timestamp,
    /// Those who are busy or not at work. The earliest to wake is on top.
    wake_ups: BinaryHeap<Reverse<WakeUp>>,
    /// Those who ask for a task at this instant.
    asking: Vec<usize>,
    /// Those who asked and got nothing. They ask again when there may be new work.
    idle: BTreeSet<usize>,
    tasks_arrived: usize,
    tasks_finished: usize,
    result: SimulationResult,
}

impl<'a> EventLoop<'a> {
    pub fn new(simulation: &'a Simulation<'a>, policy: &'a mut dyn Policy) -> Self {
        let start = simulation.start;
        let people = simulation.rosters.len();
        Self {
            simulation,
            policy,
            staff: Staff::new(simulation.rosters),
            now: start,
            next_tick: start,
            wake_ups: (0..people)
                .map(|person| {
                    Reverse(WakeUp {
                        at: start,
                        person,
                        finishes: None,
                    })
                })
                .collect(),
            asking: Vec::new(),
            idle: BTreeSet::new(),
            tasks_arrived: 0,
            tasks_finished: 0,
            result: SimulationResult {
                done: vec![None; simulation.arrivals.len()],
                ran_dry: vec![None; people],
                take_overs: 0,
            },
        }
    }

    pub fn run(mut self) -> SimulationResult {
        let closing_time = self.closing_time();
        while self.now < closing_time {
            self.wake_people();
            let has_follow_on_work = self.policy.take_new_work();
            let any_arrived = self.deliver_arrivals() || has_follow_on_work;
            if any_arrived || self.now >= self.next_tick {
                self.manage(any_arrived);
            }
            self.hand_out_tasks();

            self.now = self.next_event().unwrap_or(closing_time);
        }
        self.result.take_overs = self.policy.take_overs();
        self.result
    }

    /// Returns when the last person leaves for the last time.
    fn closing_time(&self) -> Timestamp {
        let last_periods = self
            .simulation
            .rosters
            .iter()
            .filter_map(|roster| roster.periods.last());
        last_periods
            .map(|period| period.end)
            .max()
            .unwrap_or(self.simulation.start)
    }

    /// Finishes the tasks that end now, and lets those who are free or have come in ask for work.
    fn wake_people(&mut self) {
        while let Some(&Reverse(wake_up)) = self.wake_ups.peek()
            && wake_up.at <= self.now
        {
            self.wake_ups.pop();
            self.asking.push(wake_up.person);
            if let Some(task) = wake_up.finishes {
                self.policy.finish(task);
                self.tasks_finished += 1;
            }
        }
    }

    /// Tells the policy of the tasks that arrive now. Returns whether there were any.
    fn deliver_arrivals(&mut self) -> bool {
        let arrived_before = self.tasks_arrived;
        while self.next_arrival().is_some_and(|at| at <= self.now) {
            self.policy.arrive(self.tasks_arrived, self.now);
            self.tasks_arrived += 1;
            if self.tasks_arrived.is_multiple_of(ARRIVALS_PER_REPORT) {
                (self.simulation.progress)(self.tasks_arrived);
            }
        }
        self.tasks_arrived > arrived_before
    }

    fn next_arrival(&self) -> Option<Timestamp> {
        self.simulation.arrivals.get(self.tasks_arrived).copied()
    }

    /// Lets the policy assign tasks. The idle then ask again if there may be work for them.
    fn manage(&mut self, any_arrived: bool) {
        self.next_tick = tick_after(self.now);
        let may_have_new_work = self.policy.manage(&mut self.staff, self.now);
        if may_have_new_work || any_arrived {
            self.asking.extend(&self.idle);
            self.idle.clear();
        }
    }

    /// Serves those who are asking, in their order. Whoever isn't at work asks when they come in.
    fn hand_out_tasks(&mut self) {
        self.asking.sort_unstable();
        for position in 0..self.asking.len() {
            let person = self.asking[position];
            let Some(present_at) = self.simulation.rosters[person].next_present(self.now) else {
                continue;
            };

            if present_at > self.now {
                self.wake_ups.push(Reverse(WakeUp {
                    at: present_at,
                    person,
                    finishes: None,
                }));
            } else if let Some(task) = self.policy.next(person, self.now) {
                self.start_task(task, person);
            } else {
                self.result.ran_dry[person].get_or_insert(self.now);
                self.idle.insert(person);
            }
        }
        self.asking.clear();
    }

    fn start_task(&mut self, task: usize, person: usize) {
        let end = (self.simulation.end_of)(task, person, self.now);
        self.result.done[task] = end.map(|end| Completion {
            person,
            start: self.now,
            end,
        });
        if let Some(end) = end {
            self.wake_ups.push(Reverse(WakeUp {
                at: end,
                person,
                finishes: Some(task),
            }));
        }
    }

    /// Returns the next instant at which anything happens. Ticks count only while there is work.
    fn next_event(&self) -> Option<Timestamp> {
        let wake_up = self.wake_ups.peek().map(|Reverse(wake_up)| wake_up.at);
        let tick = (self.tasks_finished < self.tasks_arrived).then_some(self.next_tick);
        [wake_up, self.next_arrival(), tick]
            .into_iter()
            .flatten()
            .min()
    }
}

/// Returns the first full five minutes of the clock after `now`.
fn tick_after(now: Timestamp) -> Timestamp {
    let ticks = now.as_millisecond().div_euclid(TICK_MILLISECONDS) + 1;
    Timestamp::from_millisecond(ticks * TICK_MILLISECONDS).unwrap_or(Timestamp::MAX)
}
