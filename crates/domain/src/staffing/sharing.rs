//! Shares one day's work among the people who can do it, to find out whether it fits.
//!
//! Comparing an action's work with the time of all who may do it would count a person once for each
//! of their actions. So each lane's work is divided among its people, and is then shifted, round by
//! round, from the busier to the less busy. What still exceeds a person's time is missing.

/// The shares converge, and after this many rounds they are within about a percent of the best.
const ROUNDS: usize = 100;

/// One lane's work on one day, and who does it.
pub(super) struct SharedWork {
    pub seconds: f64,
    /// It is empty if nobody who can do the work has any time that day.
    pub shares: Vec<Share>,
}

pub(super) struct Share {
    pub person: usize,
    /// The part of the lane's work that the person does, from 0 to 1.
    pub part: f64,
}

impl SharedWork {
    /// Divides work among `people` by their time. `times` has everyone's seconds for the day.
    pub fn new(seconds: f64, people: &[usize], times: &[f64]) -> Self {
        let shares = people
            .iter()
            .filter(|person| times[**person] > 0.0)
            .map(|&person| Share {
                person,
                part: times[person],
            })
            .collect();

        let mut work = Self { seconds, shares };
        work.make_parts_add_up();
        work
    }

    fn make_parts_add_up(&mut self) {
        let sum: f64 = self.shares.iter().map(|share| share.part).sum();
        for share in &mut self.shares {
            share.part /= sum;
        }
    }
}

/// Evens out the people's loads, and returns each one's work as a multiple of their time.
pub(super) fn even_out(work: &mut [SharedWork], times: &[f64]) -> Vec<f64> {
    let mut loads = loads(work, times);
    for _ in 0..ROUNDS {
        if loads.iter().all(|load| *load <= 1.0) {
            break;
        }
        for lane in work.iter_mut() {
            for share in &mut lane.shares {
                share.part /= loads[share.person];
            }
            lane.make_parts_add_up();
        }
        loads = self::loads(work, times);
    }
    loads
}

fn loads(work: &[SharedWork], times: &[f64]) -> Vec<f64> {
    // Starting just above zero keeps a division by a load defined.
    let mut loads = vec![f64::EPSILON; times.len()];
    for lane in work {
        for share in &lane.shares {
            loads[share.person] += lane.seconds * share.part / times[share.person];
        }
    }
    loads
}
