//! Where an item is in its life.
//!
//! An item stores this in five fields: `state`, `paused`, `waiting`, `hold` and `finish`. Only
//! this file combines them or moves an item from one phase to another. A rule asks for
//! [`Item::phase`] and matches on it without a `_` arm, so that the compiler points to every rule
//! that must decide about a new phase.

use dueline_calendar::Period;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Item, Waiting};
use crate::{Id, Key, Refusal};

/// The stage of an item's life, which decides what may be done to it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Phase<'a> {
    /// Its `not_before` has yet to come, so it is on nobody's list. It is `paused` if it was
    /// postponed during a pause, and then returns to [`Self::Paused`] when it opens.
    Scheduled {
        paused: bool,
    },
    /// It can be claimed.
    Open,
    /// Someone began it and set it aside. It can be claimed like an open item.
    Paused,
    /// It waits for someone outside the office, and can't be claimed until it is resumed.
    Waiting,
    /// Someone has claimed it, and is working on it.
    Held {
        holder: &'a Key,
    },
    Done,
    Cancelled,
}

impl<'a> Phase<'a> {
    /// Combines the fields in which the phase is stored, and in which the API shows it.
    pub fn of(state: State, paused: bool, waiting: bool, holder: Option<&'a Key>) -> Self {
        match (state, holder) {
            (State::Done, _) => Self::Done,
            (State::Cancelled, _) => Self::Cancelled,
            (_, Some(holder)) => Self::Held { holder },
            (State::Scheduled, None) => Self::Scheduled { paused },
            (State::Open | State::Held, None) if waiting => Self::Waiting,
            (State::Open | State::Held, None) if paused => Self::Paused,
            (State::Open | State::Held, None) => Self::Open,
        }
    }

    /// Returns whether the item can be claimed now: it is open, and neither held nor waiting.
    pub fn is_claimable(self) -> bool {
        match self {
            Self::Open | Self::Paused => true,
            Self::Scheduled { .. }
            | Self::Waiting
            | Self::Held { .. }
            | Self::Done
            | Self::Cancelled => false,
        }
    }

    pub fn is_scheduled(self) -> bool {
        match self {
            Self::Scheduled { .. } => true,
            Self::Open
            | Self::Paused
            | Self::Waiting
            | Self::Held { .. }
            | Self::Done
            | Self::Cancelled => false,
        }
    }

    pub fn is_paused(self) -> bool {
        match self {
            Self::Scheduled { paused } => paused,
            Self::Paused => true,
            Self::Open | Self::Waiting | Self::Held { .. } | Self::Done | Self::Cancelled => false,
        }
    }

    pub fn is_waiting(self) -> bool {
        self == Self::Waiting
    }

    pub fn is_finished(self) -> bool {
        match self {
            Self::Done | Self::Cancelled => true,
            Self::Scheduled { .. }
            | Self::Open
            | Self::Paused
            | Self::Waiting
            | Self::Held { .. } => false,
        }
    }
}

/// The stage of an item's life, as it is stored and filtered by. A paused or waiting item is
/// `open`.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    ToSchema,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum State {
    Scheduled,
    Open,
    Held,
    Done,
    Cancelled,
}

impl State {
    pub fn is_finished(self) -> bool {
        match self {
            Self::Done | Self::Cancelled => true,
            Self::Scheduled | Self::Open | Self::Held => false,
        }
    }
}

/// One person's claim on an item. While it lasts, nobody else can work on the item.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Hold {
    pub holder: Key,
    /// The sign-in or token that last claimed the item or sent a heartbeat. The hold ends with it.
    pub credential: Id,
    pub held_at: Timestamp,
    pub heartbeat_at: Timestamp,
}

/// When and by whom an item was completed or cancelled.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Finish {
    pub at: Timestamp,
    /// This is `None` if Dueline itself finished the item.
    pub by: Option<Key>,
    pub outcome: Option<String>,
}

impl Item {
    pub fn phase(&self) -> Phase<'_> {
        Phase::of(
            self.state,
            self.paused,
            self.waiting.is_some(),
            self.holder(),
        )
    }

    pub fn holder(&self) -> Option<&Key> {
        self.hold.as_ref().map(|hold| &hold.holder)
    }

    pub fn finished_at(&self) -> Option<Timestamp> {
        self.finish.as_ref().map(|finish| finish.at)
    }

    pub fn must_be_unfinished(&self) -> Result<(), Refusal> {
        if self.phase().is_finished() {
            return Err(self.already_finished());
        }
        Ok(())
    }

    /// Returns the refusal of anything that is asked of a finished item.
    pub(super) fn already_finished(&self) -> Refusal {
        Refusal::conflict("finished", format!("the item is already {}", self.state))
    }

    /// Returns the seconds for which the item has been held, over all its holds.
    pub fn worked_until(&self, now: Timestamp) -> i64 {
        let Some(hold) = &self.hold else {
            return self.worked_seconds;
        };
        self.worked_seconds + now.duration_since(hold.held_at).as_secs().max(0)
    }

    /// Opens a scheduled item whose time has come, and schedules an open one that was postponed.
    pub(super) fn follow_schedule(&mut self, now: Timestamp) {
        match self.phase() {
            Phase::Scheduled { .. } | Phase::Open | Phase::Paused => {
                let opens_later = self.terms.opens_at.is_some_and(|opens_at| opens_at > now);
                self.state = if opens_later {
                    State::Scheduled
                } else {
                    State::Open
                };
            }
            Phase::Waiting | Phase::Held { .. } | Phase::Done | Phase::Cancelled => {}
        }
    }

    pub(super) fn set_held(&mut self, hold: Hold) {
        self.state = State::Held;
        self.clear_pause();
        self.hold = Some(hold);
    }

    pub(super) fn set_open(&mut self, now: Timestamp) {
        self.clear_hold(now);
        self.state = State::Open;
    }

    pub(super) fn set_paused(&mut self, by: Key, now: Timestamp) {
        self.set_open(now);
        self.paused = true;
        self.paused_by = Some(by);
    }

    pub(super) fn set_waiting(&mut self, waiting: Waiting) {
        self.set_open(waiting.since);
        self.clear_pause();
        self.waiting = Some(Box::new(waiting));
    }

    pub(crate) fn set_done(&mut self, finish: Finish) {
        self.set_finished(State::Done, finish);
    }

    pub(super) fn set_cancelled(&mut self, finish: Finish) {
        self.set_finished(State::Cancelled, finish);
    }

    fn set_finished(&mut self, state: State, finish: Finish) {
        self.clear_hold(finish.at);
        self.clear_wait(finish.at);
        self.state = state;
        self.clear_pause();
        self.finish = Some(finish);
    }

    fn clear_pause(&mut self) {
        self.paused = false;
        self.paused_by = None;
    }

    /// Ends the wait, if there is one, and adds it to the earlier ones.
    pub(super) fn clear_wait(&mut self, end: Timestamp) {
        if let Some(waiting) = self.waiting.take() {
            let start = waiting.since;
            self.details.adjustments.waits.push(Period { start, end });
        }
    }

    /// Ends the hold, if there is one, and adds its length to the time worked.
    fn clear_hold(&mut self, now: Timestamp) {
        self.worked_seconds = self.worked_until(now);
        self.hold = None;
    }
}
