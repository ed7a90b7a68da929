//! Collects what a plan starts from: the work that has arrived, and the work that is known to come.
//!
//! It keeps sums for each day and lane, and no items, so its size doesn't follow the backlog's.

use std::collections::BTreeMap;

use jiff::{Timestamp, civil::Date};

use super::ArrivalHistory;
use crate::{
    Key,
    balancing::{Lane, SignatureNeed},
    office::Office,
    worklist::Item,
};

/// What a plan needs to know of one item.
#[derive(Debug, Clone)]
pub struct StoredWork {
    /// See [`Lane::for_staffing`].
    pub lane: Lane,
    pub seconds: i64,
    /// When it reached the office. It is `None` for work that was in the diary first, because the
    /// diary tells of such work itself.
    pub arrived_at: Option<Timestamp>,
    pub stage: WorkStage,
}

/// Whether an item's work is still to be done, and when.
#[derive(Debug, Clone, Copy)]
pub enum WorkStage {
    Open { due_at: Option<Timestamp> },
    Scheduled { opens_at: Timestamp },
    Waiting { returns_at: Timestamp },
    Finished,
}

impl StoredWork {
    /// Describes a finished item. It needs no settings, so that a migration can call it.
    pub fn of_finished(item: &Item) -> Self {
        let lane = Lane {
            entity: item.entity.clone(),
            action: item.details.action.clone(),
            team: item.details.team.clone(),
            need: if item.for_admins {
                SignatureNeed::Admin
            } else {
                SignatureNeed::Nothing
            },
        };

        // A later step of a case has the case's time of receipt, but reaches a list when it is made.
        let arrived_at = match item.details.case.first_item {
            Some(_) => item.created_at,
            None => item.details.received_at,
        };
        Self {
            lane: lane.for_staffing(item.slot.as_deref()),
            seconds: item.terms.takes.seconds(),
            arrived_at: item.terms.opens_at.is_none().then_some(arrived_at),
            stage: WorkStage::Finished,
        }
    }
}

/// Seconds of work for each lane and day.
pub(super) type ByLaneAndDay = BTreeMap<(Lane, Date), i64>;

/// An organisation's past arrivals and its known work. Each day is in its entity's time zone.
#[derive(Debug, Clone, Default)]
pub struct Demand {
    pub(super) arrivals: BTreeMap<Key, ArrivalHistory>,
    /// The open work, by the day on which it is due.
    pub(super) backlog: ByLaneAndDay,
    /// The scheduled work, by the day on which it opens.
    pub(super) diary: ByLaneAndDay,
    /// The waiting work, by the day on which it comes back.
    pub(super) waiting: ByLaneAndDay,
}

impl Demand {
    /// Adds some work. Open work without a deadline counts as due in a week.
    pub fn add(&mut self, work: StoredWork, office: &Office, now: Timestamp) {
        let StoredWork {
            mut lane,
            seconds,
            arrived_at,
            stage,
        } = work;
        let has_removed_action =
            lane.action.is_some() && office.action(lane.action.as_ref()).is_none();
        if lane.need == SignatureNeed::Admin || has_removed_action {
            return;
        }
        // The work of a team that has been removed goes on arriving, for anyone.
        lane.team.take_if(|team| !office.teams.contains_key(team));

        let zone = &office.time_of_entity(&lane.entity).zone;
        if let Some(arrived_at) = arrived_at {
            let history = self.arrivals.entry(lane.entity.clone()).or_default();
            history.add(zone.date(arrived_at), &lane, seconds);
        }

        let in_a_week = now + jiff::SignedDuration::from_hours(7 * 24);
        let (sums, at) = match stage {
            WorkStage::Open { due_at } => (&mut self.backlog, due_at.unwrap_or(in_a_week)),
            WorkStage::Scheduled { opens_at } => (&mut self.diary, opens_at),
            WorkStage::Waiting { returns_at } => (&mut self.waiting, returns_at),
            WorkStage::Finished => return,
        };
        *sums.entry((lane, zone.date(at.max(now)))).or_default() += seconds;
    }
}
