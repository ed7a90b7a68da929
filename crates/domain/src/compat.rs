//! What earlier releases exported, and has since been renamed. Each item is exported where it used
//! to be.

use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Map, json};

/// The former name of [`crate::balancing::MovableItems`].
pub use crate::balancing::MovableItems as Lists;
use crate::{
    Key, Refusal,
    balancing::{Balancer, Candidate, ForecastInput, Lane, MoveReason, Place, Tallies, WorkSource},
    office::{Difference, Level, Office, Settings},
    release::{Release, Slot},
    trigger::{TriggerEvent, TriggerEventType},
    worklist::{Change, Details, Event, FieldChanges, Item, words},
};

#[deprecated(note = "use `balancing::Candidate`")]
pub type Card = Candidate;

#[deprecated(note = "use `balancing::MoveReason`")]
pub type Grounds = MoveReason;

#[deprecated(note = "use `balancing::ForecastInput`")]
pub type Outlook = ForecastInput;

#[deprecated(note = "use `balancing::WorkSource`")]
pub type Shelf = WorkSource;

impl Balancer<'_> {
    #[deprecated(note = "use `Balancer::add` or `Balancer::remove`")]
    pub fn count(&mut self, item: &Item, sign: i64) {
        self.book_item(item, sign);
    }
}

impl Tallies {
    #[deprecated(note = "use `Tallies::record_move`")]
    pub fn shift(&mut self, lane: &Lane, seconds: i64, from: &Place, to: &Place) {
        self.record_move(lane, seconds, from, to);
    }
}

impl Item {
    #[deprecated(note = "use `Item::recompute`")]
    pub fn reckon(&mut self, office: &Office, now: Timestamp) {
        self.recompute(office, now);
    }

    #[deprecated(note = "use `Item::break_hold` or `Item::expire_hold`")]
    pub fn end_hold(&mut self, event: Event, now: Timestamp) -> Result<Change, Refusal> {
        let change = self.break_hold(now)?;
        Ok(Change { event, ..change })
    }

    #[deprecated(note = "use `Item::resume_signing`")]
    pub fn resume(&mut self, slot: Option<Slot>, now: Timestamp) -> Change {
        self.replace_slot(slot, now);
        Change {
            event: Event::RateArrived,
            detail: Map::new(),
        }
    }
}

#[deprecated(note = "use `ErrorKind`")]
pub type Ground = crate::ErrorKind;

#[deprecated(note = "use `queue::QueueRef`")]
pub type Line = crate::queue::QueueRef;

#[deprecated(note = "use `queue::QueueCounters`")]
pub type Stock = crate::queue::QueueCounters;

#[deprecated(note = "use `queue::Delivery`")]
pub type Turn = crate::queue::Delivery;

impl crate::queue::Delivery {
    #[deprecated(note = "use `Delivery::apply`")]
    pub fn take(
        &mut self,
        report: &crate::queue::Report,
        queue: &crate::queue::Queue,
        now: Timestamp,
        jitter: impl FnOnce() -> f64,
    ) {
        self.apply(report, queue, now, jitter);
    }
}

#[deprecated(note = "use `report::DailyGroup`")]
pub type Heading = crate::report::DailyGroup;

#[deprecated(note = "use `report::Dimensions`")]
pub type Traits = crate::report::Dimensions;

impl Office {
    #[deprecated(note = "use `Office::has_trigger_for`")]
    pub fn awaits(&self, occasion: TriggerEventType) -> bool {
        self.has_trigger_for(occasion)
    }

    #[deprecated(note = "use `Office::needs_second_admin`")]
    pub fn governs(&self, wanted: &Self, differences: &[Difference]) -> bool {
        self.needs_second_admin(wanted, differences)
    }

    #[deprecated(note = "use `Office::requires_recompute`")]
    pub fn reckons_differently(&self, earlier: &Self) -> bool {
        self.requires_recompute(earlier)
    }
}

impl Settings {
    #[deprecated(note = "use `Settings::fill_job_entities`")]
    pub fn stamp_jobs(&mut self, earlier: Option<&Self>, active: Option<&Key>) {
        self.fill_job_entities(earlier, active);
    }
}

#[deprecated(note = "use `worklist::words::of_query`")]
pub fn sought(text: &str) -> Vec<String> {
    words::of_query(text)
}

impl crate::trigger::Trigger {
    #[deprecated(note = "use `Trigger::matches`")]
    pub fn answers(&self, event: &TriggerEvent) -> bool {
        self.matches(event)
    }
}

/// These build an entry field by field, so nothing checks that it has the fields of its event.
#[allow(deprecated, reason = "they call each other")]
impl Change {
    #[deprecated(note = "convert a `worklist::HistoryEvent`")]
    pub fn new(event: Event) -> Self {
        Self {
            event,
            detail: Map::new(),
        }
    }

    /// Adds a field, unless its value is `null`.
    #[deprecated(note = "convert a `worklist::HistoryEvent`")]
    pub fn with(mut self, name: &str, value: impl Serialize) -> Self {
        let value = json!(value);
        if !value.is_null() {
            self.detail.insert(name.to_owned(), value);
        }
        self
    }

    /// Adds the release by which a second admin approved the change, if it took one.
    #[deprecated(note = "convert a `worklist::HistoryEvent`")]
    pub fn under(self, release: Option<&Release>) -> Self {
        match release {
            Some(release) => self
                .with("release", release.id)
                .with("maker", &release.maker),
            None => self,
        }
    }

    /// Adds the fields in which two objects differ, as `before` and `after`.
    #[deprecated(note = "convert a `worklist::HistoryEvent`")]
    pub fn between(self, before: impl Serialize, after: impl Serialize) -> Self {
        let fields = FieldChanges::between(before, after);
        self.with("before", fields.before)
            .with("after", fields.after)
    }
}

#[deprecated(note = "use `balancing::SignatureNeed`")]
pub type Need = crate::balancing::SignatureNeed;

#[deprecated(note = "use `trigger::TriggerEventType`")]
pub type Occasion = TriggerEventType;

#[deprecated(note = "use `trigger::TriggerEvent`")]
pub type Happening = TriggerEvent;

impl Details {
    #[deprecated(note = "use `Details::check_not_reserved`")]
    pub fn check_is_free(&self) -> Result<(), Refusal> {
        self.check_not_reserved()
    }

    #[deprecated(note = "use `Details::all_searched_texts`")]
    pub fn searched_texts(&self) -> [Option<&str>; 3] {
        let [title, reference, description, ..] = self.all_searched_texts();
        [title, reference, description]
    }
}

impl Slot {
    #[deprecated(note = "use `Slot::highest_assignable_level`")]
    pub fn highest_to_spare(&self, signers: &[Level], candidates: &[Level]) -> Level {
        self.highest_assignable_level(signers, candidates)
    }
}
