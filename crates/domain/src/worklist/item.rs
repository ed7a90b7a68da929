use std::num::NonZeroU16;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Change, Details, Event, Terms, Urgency, link};
use crate::{
    ErrorKind, Id, Key, Money, Refusal,
    balancing::{Exclusion, Lane, Place, Standing, eligible},
    office::{Office, Role},
    release::{PastValues, Slot},
};

/// One thing that needs a person.
#[derive(Debug, Clone, PartialEq)]
pub struct Item {
    pub id: Id,
    pub entity: Key,
    /// Counts its changes, so that a plan made from an older state is not applied.
    pub version: i64,
    /// Counts the changes of its content alone, so that nobody acts on an outdated view. It is the API's `version`.
    pub revision: i64,
    pub details: Details,
    /// The earlier amounts and actions that still decide its signatures.
    pub past: PastValues,
    pub terms: Terms,
    pub state: State,
    pub paused: bool,
    pub assignment: Assignment,
    pub assignee: Option<Key>,
    pub assigned_team: Option<Key>,
    pub pin: Option<Pin>,
    pub hold: Option<Hold>,
    pub worked_seconds: i64,
    pub created_at: Timestamp,
    pub finish: Option<Finish>,
    pub standing: Standing,
    /// The release that it is a step of, or that its completion began.
    pub release: Option<Id>,
    /// The signature that it asks for.
    pub slot: Option<Box<Slot>>,
    /// Whether admins do it, not clerks: a step in a change of the settings, or an alert.
    pub for_admins: bool,
    /// How many triggers and tasks led to it.
    pub depth: i64,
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

/// Who decided where an item lies, and so what the balancer may do with it.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    ToSchema,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Assignment {
    /// The creator gave a team, or nothing.
    Creation,
    /// The balancer chose, and may choose again.
    Automatic,
    /// A person was named. The balancer only ranks it.
    Manual,
    /// A lead placed it and pinned its rank.
    Urgent,
    /// A lead handed it back to the balancer.
    Free,
}

impl Assignment {
    pub fn is_by_hand(self) -> bool {
        matches!(self, Self::Manual | Self::Urgent)
    }
}

/// A rank that a lead chose. Pinned items come first within their priority, by position.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Pin {
    pub priority: NonZeroU16,
    pub position: NonZeroU16,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Hold {
    pub holder: Key,
    /// The sign-in or token that took it.
    pub credential: Id,
    pub held_at: Timestamp,
    pub heartbeat_at: Timestamp,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Finish {
    pub at: Timestamp,
    pub by: Option<Key>,
    pub outcome: Option<String>,
}

impl Item {
    /// A ranked item that is assigned to nobody. The details must have been checked.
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
            past: PastValues::default(),
            state: if terms.opens_at.is_some_and(|at| at > now) {
                State::Scheduled
            } else {
                State::Open
            },
            details,
            terms,
            paused: false,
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
        item.standing = Standing::of(&item, office, now);
        Ok(item)
    }

    /// Brings everything that is derived up to date. Every change ends with this.
    pub fn recompute(&mut self, office: &Office, now: Timestamp) {
        // Settings under which no deadline can be reached leave the old one standing.
        if self.finish.is_none()
            && let Ok(terms) = Terms::of(&self.details, &self.entity, office)
        {
            self.terms = terms;
        }
        if matches!(self.state, State::Scheduled | State::Open) {
            self.state = if self.terms.opens_at.is_some_and(|at| at > now) {
                State::Scheduled
            } else {
                State::Open
            };
        }
        if self.state == State::Scheduled && self.assignment == Assignment::Automatic {
            self.lay(Assignment::Creation, None, None);
        }
        self.standing = Standing::of(self, office, now);
    }

    /// Replaces the details. Whoever may no longer do the item loses it, unless they have it in hand.
    pub fn change(&mut self, details: Details, office: &Office) -> Result<Change, Refusal> {
        self.change_by(None, details, office)
    }

    /// As [`Self::change`], and remembers who replaced the amount.
    pub fn change_by(
        &mut self,
        by: Option<&Key>,
        details: Details,
        office: &Office,
    ) -> Result<Change, Refusal> {
        self.must_be_unfinished()?;
        self.must_allow(&details)?;
        // A release's subject is Dueline's own, and may be longer than a caller's.
        Details {
            subject: details.subject.clone().filter(|_| self.release.is_none()),
            ..details.clone()
        }
        .check(office)?;
        if details.kind != self.details.kind || details.subject != self.details.subject {
            details.check_is_free()?;
        }
        let mut change = Change::new(Event::Changed).between(&self.details, &details);
        if details.money() != self.details.money() {
            change = change
                .with("old_amount", self.details.money())
                .with("new_amount", details.money());
        }
        let holder_could = self
            .holder()
            .is_some_and(|holder| self.admits(holder, office).is_ok());
        let postponed = details.not_before != self.details.not_before;
        self.terms = Terms::of(&details, &self.entity, office)?;
        self.past
            .record_amount(self.details.money(), details.money(), by);
        if details.action != self.details.action {
            self.past
                .record_bands(office.bands(self.details.action.as_ref()));
        }
        self.details = details;
        if let Some(holder) = self.holder() {
            let hidden = !office.is_interactive(&self.details.kind);
            if postponed || hidden || (holder_could && self.admits(holder, office).is_err()) {
                return Err(Refusal::conflict(
                    "held",
                    format!("{holder} has it in hand, and this would take it away"),
                ));
            }
            return Ok(change);
        }
        let outside_team = self
            .details
            .team
            .as_ref()
            .zip(self.assigned_team.as_ref())
            .is_some_and(|(a, b)| a != b);
        if outside_team
            || self
                .assignee
                .as_ref()
                .is_some_and(|assignee| self.admits(assignee, office).is_err())
        {
            let change = change.with(
                "taken_from",
                self.assignee.as_ref().or(self.assigned_team.as_ref()),
            );
            self.lay(Assignment::Creation, None, None);
            return Ok(change);
        }
        Ok(change)
    }

    /// Lets the signatures go by the present amount, on the word of the host or a lead. Returns whether an earlier
    /// amount counted until now. What is being signed stays as it is.
    pub fn confirm_amount(&mut self, by: &Key, office: &Office) -> bool {
        if self.slot.is_some() {
            return false;
        }
        let lowers = self
            .past
            .higher_than(self.details.money(), office)
            .is_some();
        if office.is_person(by) {
            self.past.waive_amounts(by);
        } else {
            self.past.forget_amounts();
        }
        lowers
    }

    /// Returns the amount that a signer's limit must cover.
    pub fn highest_amount(&self, office: &Office) -> Option<Money> {
        self.past.highest(self.details.money(), office)
    }

    /// Whether what the item says differs from an earlier state of it. Its rank, its assignment and its hold don't
    /// count, and its data is stored apart.
    pub fn content_differs(&self, earlier: &Self) -> bool {
        self.details != earlier.details
            || self.past != earlier.past
            || self.slot != earlier.slot
            || self.finish != earlier.finish
    }

    /// Refuses a caller who last saw another revision.
    pub fn must_have_revision(&self, seen: i64) -> Result<(), Refusal> {
        if seen == self.revision {
            return Ok(());
        }
        let message = format!(
            "the item has changed since version {seen}, and is now at version {}",
            self.revision
        );
        Err(Refusal::new(ErrorKind::Outdated, "outdated", message))
    }

    pub fn cancel(
        &mut self,
        by: Option<&Key>,
        reason: Option<&str>,
        now: Timestamp,
    ) -> Result<Change, Refusal> {
        self.must_be_unfinished()?;
        let change = Change::new(Event::Cancelled)
            .with("reason", reason)
            .with("holder", self.holder());
        self.end(
            State::Cancelled,
            Finish {
                at: now,
                by: by.cloned(),
                outcome: None,
            },
        );
        Ok(change)
    }

    /// Whether a person is eligible for it.
    pub fn admits(&self, user: &Key, office: &Office) -> Result<(), Exclusion> {
        eligible(office, user, &Lane::of(self, office), self.slot.as_deref())
    }

    /// The role of those who work on it.
    pub fn role(&self) -> Role {
        if self.for_admins {
            Role::Admin
        } else {
            Role::Clerk
        }
    }

    pub fn holder(&self) -> Option<&Key> {
        self.hold.as_ref().map(|hold| &hold.holder)
    }

    /// Whose load it counts to. A scheduled, finished or not interactive item is nowhere.
    pub fn place(&self) -> Option<Place> {
        self.standing.lane.as_ref()?;
        Some(
            match (
                self.holder().or(self.assignee.as_ref()),
                &self.assigned_team,
            ) {
                (Some(user), _) => Place::User(user.clone()),
                (None, Some(team)) => Place::Team(team.clone()),
                (None, None) if self.standing.movable => Place::Waiting,
                (None, None) => Place::Pool,
            },
        )
    }

    /// A finished item keeps the urgency that it ended with.
    pub fn urgency(&self, now: Timestamp) -> Urgency {
        self.terms
            .urgency(self.finish.as_ref().map_or(now, |finish| finish.at))
    }

    /// Where the host handles it or, if it is about something of Dueline's own, the path of that page.
    pub fn link(&self, office: &Office) -> Option<String> {
        let template = self
            .details
            .action
            .as_ref()
            .and_then(|action| office.actions.get(action)?.url.as_ref());
        template
            .map(|template| link::fill(template, self))
            .or_else(|| crate::alert::page_of(self.details.subject.as_ref()?))
    }

    pub fn must_be_unfinished(&self) -> Result<(), Refusal> {
        match self.finish {
            Some(_) => Err(Refusal::conflict(
                "finished",
                format!("the item is already {}", self.state),
            )),
            None => Ok(()),
        }
    }

    pub(crate) fn end(&mut self, state: State, finish: Finish) {
        self.let_go(finish.at);
        (self.state, self.paused, self.finish) = (state, false, Some(finish));
    }

    /// Puts it with a person, a team or nobody. Any pin goes.
    pub(crate) fn lay(&mut self, assignment: Assignment, assignee: Option<Key>, team: Option<Key>) {
        (self.assignment, self.assignee, self.assigned_team, self.pin) =
            (assignment, assignee, team, None);
    }
}
