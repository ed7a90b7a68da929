//! The record of a release: its state, its makers, and the signatures that it takes and has.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{HighestAmount, PastValues, levels};
use crate::{
    Amount, Currency, Id, Key, Money,
    office::{Level, Office, Role},
    worklist::{Details, Subject, kinds},
};

/// One piece of work on its way through its signatures.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Release {
    pub id: Id,
    pub entity: Key,
    /// The kind of its signatures' items: `release` or `change-release`.
    pub kind: Key,
    /// Whether it changes Dueline's own settings, passwords or tokens, and so is for admins.
    pub of_settings: bool,
    pub state: ReleaseState,
    /// The item of the open signature or correction.
    #[schema(required)]
    pub item: Option<Id>,
    /// The item whose completion began it.
    pub work: Option<Id>,
    pub subject: Option<Subject>,
    pub action: Option<Key>,
    /// The outcome with which the work, or its last correction, was completed.
    pub outcome: Option<String>,
    /// The action of the step that the last signature creates.
    pub next_action: Option<Key>,
    pub title: String,
    pub amount: Option<Amount>,
    pub currency: Option<Currency>,
    /// The earlier amount that the levels and the signers' limits go by. It is empty if they go by
    /// `amount` itself.
    pub highest: Option<HighestAmount>,
    #[serde(skip)]
    pub past: PastValues,
    /// Who last made or corrected the work. A return goes to them.
    pub maker: Key,
    /// Everyone who had a hand in the work.
    pub makers: Vec<Key>,
    /// The level of each signature that it takes, in order.
    pub levels: Vec<Level>,
    /// The signatures given so far. A return voids them.
    pub signatures: Vec<Signature>,
    /// Why it is waiting, or was returned, rejected or cancelled.
    pub reason: Option<String>,
    pub created_at: Timestamp,
    pub finished_at: Option<Timestamp>,
    /// Whether it was rejected or cancelled, and its maker has yet to acknowledge that.
    #[serde(default)]
    pub unacknowledged: bool,
}

/// The stage that a release has reached.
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
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum ReleaseState {
    /// Its currency has no rate, so its levels aren't known yet.
    WaitingForRate,
    /// It waits for a signature.
    Pending,
    /// It is with its maker, for correction.
    Returned,
    Released,
    Rejected,
    /// Its open item was cancelled.
    Cancelled,
}

/// A signature that has been given.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Signature {
    pub by: Key,
    /// The service that signed on their behalf.
    pub via: Option<Key>,
    pub at: Timestamp,
    pub item: Id,
}

impl Release {
    /// Makes a release that is not stored yet, and whose signing hasn't started.
    pub fn new(entity: Key, work: &Details, maker: Key, now: Timestamp) -> Self {
        Self {
            id: Id::UNSAVED,
            entity,
            kind: if work.kind == kinds::CHANGE_RELEASE {
                kinds::CHANGE_RELEASE
            } else {
                kinds::RELEASE
            },
            of_settings: false,
            state: ReleaseState::Pending,
            item: None,
            work: None,
            subject: work.subject.clone(),
            action: work.action.clone(),
            outcome: None,
            next_action: None,
            title: work.title.clone(),
            amount: work.amount,
            currency: work.currency,
            highest: None,
            past: PastValues::default(),
            makers: vec![maker.clone()],
            maker,
            levels: Vec::new(),
            signatures: Vec::new(),
            reason: None,
            created_at: now,
            finished_at: None,
            unacknowledged: false,
        }
    }

    pub fn add_makers(&mut self, makers: impl IntoIterator<Item = Key>) {
        self.makers.extend(makers);
        self.makers.sort_unstable();
        self.makers.dedup();
    }

    /// Takes over what a correction changed. Signing must then be started again.
    pub fn correct(&mut self, work: &Details, maker: &Key) {
        self.title.clone_from(&work.title);
        self.amount = work.amount;
        self.currency = work.currency;
        self.maker = maker.clone();
        self.add_makers([maker.clone()]);
    }

    /// Fixes the levels, by the band that holds the highest amount that the work has had. After a
    /// return, `levels` still has those of the returned round, and the new round takes at least
    /// those. Work that takes no signature is released at once.
    pub fn start_signing(&mut self, office: &Office, now: Timestamp) {
        let money = Money::of(self.amount, self.currency);
        self.highest = self.past.higher_than(money, office);

        match self.past.levels(money, self.action.as_ref(), office) {
            Ok(required) => {
                self.state = ReleaseState::Pending;
                self.reason = None;
                self.levels = levels::covering(&required, &self.levels);
                self.release_if_signed(now);
            }
            Err(currency) => {
                self.state = ReleaseState::WaitingForRate;
                self.reason = Some(format!("there is no rate for {currency}"));
            }
        }
    }

    /// Returns whether this person is to be told that the release failed. That is its maker or,
    /// once the maker is disabled or has left the entity, any lead.
    pub fn is_reported_to(&self, user: &Key, office: &Office) -> bool {
        let maker = office.users.get(&self.maker);
        if maker.is_some_and(|maker| maker.enabled && maker.entities.contains(&self.entity)) {
            return *user == self.maker;
        }
        office
            .users
            .get(user)
            .is_some_and(|user| user.has(Role::Lead))
    }

    /// Returns whether the release waits for this person to correct the work.
    pub fn is_returned_to(&self, user: &Key) -> bool {
        self.state == ReleaseState::Returned && self.maker == *user
    }

    /// Returns how many signatures the release takes.
    pub fn required(&self) -> usize {
        if self.kind == kinds::CHANGE_RELEASE {
            self.levels.len().max(1)
        } else {
            self.levels.len()
        }
    }

    pub(super) fn release_if_signed(&mut self, now: Timestamp) {
        if self.signatures.len() >= self.required() {
            self.end(ReleaseState::Released, None, now);
        }
    }

    /// Finishes the release as released, rejected or cancelled.
    pub fn end(&mut self, state: ReleaseState, reason: Option<&str>, now: Timestamp) {
        self.state = state;
        self.item = None;
        self.reason = reason.map(str::to_owned);
        self.finished_at = Some(now);
    }
}
