//! The item itself, and what is derived from it. Its other methods are in the files for their
//! topics, such as `phase`, `hold`, `wait` and `edit` here, and `signing` under `release`.

use jiff::Timestamp;

use super::{Assignment, Details, Finish, Hold, Pin, State, Terms, Urgency, Waiting, link};
use crate::{
    Id, Key, Money, Refusal, alert,
    balancing::{AmountToSign, Exclusion, Lane, Place, Standing, eligible},
    office::{Office, Role},
    release::{PastValues, Slot},
};

/// One piece of work that needs a person.
///
/// `state`, `paused`, `waiting`, `hold` and `finish` are the stored form of its
/// [`Phase`](super::Phase). Rules read them through [`Self::phase`].
#[derive(Debug, Clone, PartialEq)]
pub struct Item {
    pub id: Id,
    /// The part of the organisation, such as a branch, whose work it is.
    pub entity: Key,
    /// Goes up with every stored change, such as a claim or a move by the balancer. It keeps a
    /// balancer's plan that was made from an older state from being applied. Callers never see it.
    pub version: i64,
    /// Goes up only when the item's content changes, so that nobody acts on an outdated view of it.
    /// This, and not the field above, is what the API and the pages call `version`.
    pub revision: i64,
    pub details: Details,
    /// The earlier amounts and actions that still decide its signatures.
    pub past: PastValues,
    pub terms: Terms,
    pub state: State,
    pub paused: bool,
    /// Who paused it. It is their next item only when they have no other.
    pub paused_by: Option<Key>,
    pub waiting: Option<Box<Waiting>>,
    pub assignment: Assignment,
    pub assignee: Option<Key>,
    /// The team on whose list it is. `details.team` is different: it restricts who may do it.
    pub assigned_team: Option<Key>,
    pub pin: Option<Pin>,
    pub hold: Option<Hold>,
    /// The length of its past holds. [`Self::worked_until`] adds the present one.
    pub worked_seconds: i64,
    pub created_at: Timestamp,
    pub finish: Option<Finish>,
    /// Its rank, and what else the balancer derives for it.
    pub standing: Standing,
    /// The release that it is a step of, or that its completion began.
    pub release: Option<Id>,
    /// The signature that it asks for, if it is a release's signature step.
    pub slot: Option<Box<Slot>>,
    /// Whether admins do it, not clerks: a step in a change of the settings, or an alert.
    pub for_admins: bool,
    /// How many triggers and tasks led to it. Chains of those are cut off at a limit.
    pub depth: i64,
}

impl Item {
    /// Makes a ranked item that is assigned to nobody. The details must have been checked.
    pub fn new(
        id: Id,
        entity: Key,
        details: Details,
        office: &Office,
        now: Timestamp,
    ) -> Result<Self, Refusal> {
        let terms = Terms::of(&details, &entity, office)?;
        let mut item = Self {
            id,
            entity,
            version: 1,
            revision: 1,
            details,
            past: PastValues::default(),
            terms,
            state: State::Open,
            paused: false,
            paused_by: None,
            waiting: None,
            assignment: Assignment::Creation,
            assignee: None,
            assigned_team: None,
            pin: None,
            hold: None,
            worked_seconds: 0,
            created_at: now,
            finish: None,
            standing: Standing::default(),
            release: None,
            slot: None,
            for_admins: false,
            depth: 0,
        };
        item.allow_for_steps_ahead(office);
        item.follow_schedule(now);
        item.standing = Standing::of(&item, office, now);
        Ok(item)
    }

    /// Brings everything that is derived up to date: the terms, whether the item is scheduled, and
    /// its standing. Every change of an item ends with this.
    pub fn recompute(&mut self, office: &Office, now: Timestamp) {
        // Under settings with which no deadline can be reached, the old terms stay.
        if !self.phase().is_finished()
            && let Ok(terms) = Terms::of(&self.details, &self.entity, office)
        {
            self.terms = terms;
            self.allow_for_steps_ahead(office);
        }

        self.follow_schedule(now);

        // The balancer will deal a postponed item again when it opens.
        if self.phase().is_scheduled() && self.assignment == Assignment::Automatic {
            self.move_with_pin(Assignment::Creation, None, None);
        }

        self.standing = Standing::of(self, office, now);
    }

    /// Brings `start_by` forward by the work that is expected to follow the item.
    fn allow_for_steps_ahead(&mut self, office: &Office) {
        let ahead = self.steps_ahead(office);
        if ahead.is_empty() {
            return;
        }

        let work = ahead.iter().map(|step| step.takes.signed()).sum();
        if let Ok(terms) = Terms::with_work_ahead(&self.details, work, &self.entity, office) {
            self.terms = terms;
        }
    }

    /// Checks that a person is eligible for this item, and returns the reason if they are not.
    pub fn admits(&self, user: &Key, office: &Office) -> Result<(), Exclusion> {
        eligible(office, user, &Lane::of(self, office), self.slot.as_deref())
    }

    /// Returns the role that a person needs in order to work on this item.
    pub fn role(&self) -> Role {
        if self.for_admins {
            Role::Admin
        } else {
            Role::Clerk
        }
    }

    /// Returns whose load this item counts towards. An item that is on no list has no place,
    /// because it is scheduled, waiting, finished, or of a kind that is not for people.
    pub fn place(&self) -> Option<Place> {
        let is_listed = self.standing.lane.is_some();
        if !is_listed {
            None
        } else if let Some(user) = self.holder().or(self.assignee.as_ref()) {
            Some(Place::User(user.clone()))
        } else if let Some(team) = &self.assigned_team {
            Some(Place::Team(team.clone()))
        } else if self.standing.movable {
            Some(Place::Waiting)
        } else {
            Some(Place::Pool)
        }
    }

    /// Returns the item's urgency. It doesn't change once the item is finished, or while its clock
    /// is stopped.
    pub fn urgency(&self, now: Timestamp) -> Urgency {
        let frozen_at = self.finished_at().or(self.clock_stopped_at());
        self.terms.urgency(frozen_at.unwrap_or(now))
    }

    /// Returns the amount that a signer's limit must cover.
    pub fn highest_amount(&self, office: &Office) -> Option<Money> {
        self.past.highest(self.details.money(), office)
    }

    /// Returns [`Self::highest_amount`] in the organisation's currency, if the item is a signature
    /// that takes a level.
    pub fn amount_to_sign(&self, office: &Office) -> Option<AmountToSign> {
        self.slot.as_ref()?.signer.level()?;
        let highest = self.highest_amount(office)?;
        office
            .base_amount(highest.amount, highest.currency)
            .map(AmountToSign)
    }

    /// Returns the URL at which the host handles this item. For an item about something of
    /// Dueline's own, such as a failed job, it returns the path of that page.
    pub fn link(&self, office: &Office) -> Option<String> {
        let action = self
            .details
            .action
            .as_ref()
            .and_then(|key| office.actions.get(key));
        match action.and_then(|action| action.url.as_ref()) {
            Some(template) => Some(link::fill(template, self)),
            None => alert::page_of(self.details.subject.as_ref()?),
        }
    }
}
