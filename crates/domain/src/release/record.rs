use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{HighestAmount, PastValues, Signer, Slot, levels};
use crate::{
    Amount, Currency, Id, Key, Money, Refusal,
    office::{Level, Office, Role},
    worklist::{Contract, Data, Details, Item, Subject, kinds},
};

/// Work that was done in the host, and is to be signed here.
#[derive(Debug, Clone, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewRelease {
    /// `release`, unless given. A `change-release` always takes at least one signature.
    pub kind: Option<Key>,
    /// An entity has at most one unfinished release for each.
    pub subject: Subject,
    /// Its bands say who must sign. Only a `change-release` may leave it out.
    pub action: Option<Key>,
    /// The order's, unless given.
    #[serde(default)]
    pub title: String,
    pub amount: Option<Amount>,
    pub currency: Option<Currency>,
    /// Who did the work, and so can't sign it.
    pub maker: Key,
    /// Who is to give the first signature.
    pub releaser: Option<Key>,
    pub reference: Option<String>,
    pub description: Option<String>,
    pub contract: Option<Contract>,
    pub order: Option<String>,
    pub customer: Option<String>,
    pub sla: Option<Key>,
    #[serde(default, deserialize_with = "crate::worklist::optional_instant")]
    pub due_at: Option<Timestamp>,
    pub data: Option<Data>,
}

impl NewRelease {
    /// The details that its items start from. They have yet to be checked.
    pub fn details(&self, received_at: Timestamp) -> Result<Details, Refusal> {
        let kind = self.kind.clone().unwrap_or(kinds::RELEASE);
        if kind != kinds::RELEASE && kind != kinds::CHANGE_RELEASE {
            return Err(Refusal::invalid(
                "kind",
                "must be release or change-release",
            ));
        }
        if kind == kinds::RELEASE && self.action.is_none() {
            return Err(Refusal::invalid("action", "is required"));
        }
        Ok(Details {
            reference: self.reference.clone(),
            description: self.description.clone(),
            subject: Some(self.subject.clone()),
            contract: self.contract.clone(),
            order: self.order.clone(),
            customer: self.customer.clone(),
            action: self.action.clone(),
            amount: self.amount,
            currency: self.currency,
            sla: self.sla.clone(),
            due_at: self.due_at,
            ..Details::new(kind, self.title.clone(), received_at)
        })
    }
}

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
    /// The open signature or correction.
    #[schema(required)]
    pub item: Option<Id>,
    /// The item whose completion began it.
    pub work: Option<Id>,
    pub subject: Option<Subject>,
    pub action: Option<Key>,
    pub title: String,
    pub amount: Option<Amount>,
    pub currency: Option<Currency>,
    /// The earlier amount that the levels and the signers' limits go by. Empty where that is `amount` itself.
    pub highest: Option<HighestAmount>,
    #[serde(skip)]
    pub past: PastValues,
    /// Who last made or corrected the work. A return goes to them.
    pub maker: Key,
    /// Everyone who had a hand in the work.
    pub makers: Vec<Key>,
    /// One for each signature that it takes, in order.
    pub levels: Vec<Level>,
    /// Those given so far. A return voids them.
    pub signatures: Vec<Signature>,
    /// Why it is waiting, or was returned, rejected or cancelled.
    pub reason: Option<String>,
    pub created_at: Timestamp,
    pub finished_at: Option<Timestamp>,
    /// Whether it was rejected or cancelled, and its maker has yet to acknowledge that.
    #[serde(default)]
    pub unacknowledged: bool,
}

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
    Pending,
    /// It is with its maker, for correction.
    Returned,
    Released,
    Rejected,
    /// Its open item was cancelled.
    Cancelled,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Signature {
    pub by: Key,
    /// The service that signed on their behalf.
    pub via: Option<Key>,
    pub at: Timestamp,
    pub item: Id,
}

impl Release {
    /// One that has no id yet, and whose signing hasn't started.
    pub fn new(entity: Key, work: &Details, maker: Key, now: Timestamp) -> Self {
        Self {
            id: Id(0),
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
        (self.title, self.amount, self.currency) = (work.title.clone(), work.amount, work.currency);
        self.maker = maker.clone();
        self.add_makers([maker.clone()]);
    }

    /// Fixes the levels, by the band that holds the highest amount that the work has had. After a return, `levels`
    /// still has those of the returned round, and the new round takes at least those.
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

    /// Whether this person is the one to be told that it failed: its maker or, once the maker has left, any lead.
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

    pub fn is_returned_to(&self, user: &Key) -> bool {
        self.state == ReleaseState::Returned && self.maker == *user
    }

    /// How many signatures it takes.
    pub fn required(&self) -> usize {
        self.levels
            .len()
            .max(usize::from(self.kind == kinds::CHANGE_RELEASE))
    }

    pub(super) fn release_if_signed(&mut self, now: Timestamp) {
        if self.signatures.len() >= self.required() {
            self.end(ReleaseState::Released, None, now);
        }
    }

    pub fn end(&mut self, state: ReleaseState, reason: Option<&str>, now: Timestamp) {
        (self.state, self.item, self.reason, self.finished_at) =
            (state, None, reason.map(str::to_owned), Some(now));
    }

    /// The signature that is to be given next.
    pub fn slot(&self, office: &Office) -> Option<Slot> {
        let mut open = self.levels.iter().copied().skip(self.signatures.len());
        let signer = match self.state {
            ReleaseState::WaitingForRate => Signer::Undecided,
            ReleaseState::Pending => open.next().map_or(Signer::Colleague, Signer::Level),
            _ => return None,
        };
        let hands = self.signatures.iter().flat_map(|signature| {
            std::iter::once(&signature.by)
                .chain(signature.via.as_ref().filter(|via| office.is_clerk(via)))
        });
        Some(Slot {
            signer,
            later: open.collect(),
            makers: self.makers.clone(),
            signed: hands.cloned().collect(),
        })
    }

    /// The item that an unfinished release needs next. It follows the work, or the item before it, and keeps all that
    /// their deadline was counted from. A correction is the maker's, if they may still do it.
    pub fn next_item(
        &self,
        id: Id,
        before: &Details,
        office: &Office,
        now: Timestamp,
    ) -> Result<Item, Refusal> {
        let slot = self.slot(office);
        let (kind, step) = match slot {
            Some(_) => (
                self.kind.clone(),
                format!("signature-{}", self.signatures.len() + 1),
            ),
            None => (kinds::CORRECTION, "correction".to_owned()),
        };
        let subject = self.subject.clone().map(|subject| Subject {
            sub_id: Some(
                subject
                    .sub_id
                    .as_ref()
                    .map_or(step.clone(), |own| format!("{own}/{step}")),
            ),
            ..subject
        });
        let opened_at = before
            .opens_at(office.time_of_entity(&self.entity))
            .map(|at| at.min(now));
        let received_at = before
            .received_at
            .max(opened_at.unwrap_or(before.received_at));
        let details = Details {
            kind,
            subject,
            received_at,
            takes: None,
            team: None,
            not_before: None,
            ..before.clone()
        };
        let mut item = Item::new(id, self.entity.clone(), details, office, now)?;
        (item.release, item.for_admins, item.slot) =
            (Some(self.id), self.of_settings, slot.map(Box::new));
        item.past = self.past.clone();
        if self.state == ReleaseState::Returned && item.admits(&self.maker, office).is_ok() {
            item.name_assignee("maker", &self.maker, office)?;
        }
        item.recompute(office, now);
        Ok(item)
    }
}
