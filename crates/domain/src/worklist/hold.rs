//! Claiming an item, and the ways in which a hold ends.
//!
//! A person claims an item before working on it, and then *holds* it. Messages to users call this
//! having the item "in hand". The hold ends when they complete, pause or unclaim the item, let it
//! wait or hand it over. It also ends when a lead breaks it, or when it expires.

use jiff::Timestamp;

use super::{Assignment, Change, Finish, HistoryEvent, Hold, Item, Phase};
use crate::{
    Id, Key, Refusal,
    office::{Collection, Office},
};

impl Item {
    /// Makes a person the holder. Returns `None` if they already are.
    ///
    /// `covered` are the absent colleagues for whom the person stands in, and `credential` is the
    /// sign-in or token that they are using.
    pub fn claim(
        &mut self,
        by: &Key,
        covered: &[Key],
        credential: Id,
        office: &Office,
        now: Timestamp,
    ) -> Result<Option<Change>, Refusal> {
        let is_scheduled = match self.phase() {
            Phase::Open | Phase::Paused => false,
            Phase::Scheduled { .. } => true,
            Phase::Waiting => {
                let message = "the item is waiting, and must be resumed first";
                return Err(Refusal::conflict("waiting", message));
            }
            Phase::Held { holder } if holder == by => return Ok(None),
            Phase::Held { holder } => return Err(held_by(holder)),
            Phase::Done | Phase::Cancelled => return Err(self.already_finished()),
        };

        // Eligibility comes first, so that nobody waits for an item that they could never claim.
        self.admits(by, office)
            .map_err(|exclusion| exclusion.forbids(by))?;
        if is_scheduled {
            return Err(Refusal::conflict(
                "scheduled",
                "the item is scheduled for later",
            ));
        }
        if !office.is_interactive(&self.details.kind) {
            let message = format!("{} items are not for people", self.details.kind);
            return Err(Refusal::conflict("not-interactive", message));
        }

        let event = self.move_to_claimant(by, covered, office)?;
        self.set_held(Hold {
            holder: by.clone(),
            credential,
            held_at: now,
            heartbeat_at: now,
        });
        Ok(Some(event.into()))
    }

    /// Assigns the item to the person who is claiming it, and returns the event to record.
    ///
    /// An item on someone else's list can be taken only by their substitute or, if the setting
    /// `help` is on and the balancer put it there, by any eligible colleague.
    fn move_to_claimant(
        &mut self,
        claimant: &Key,
        covered: &[Key],
        office: &Office,
    ) -> Result<HistoryEvent, Refusal> {
        let own_team = office
            .users
            .get(claimant)
            .and_then(|user| user.team.as_ref());
        let other_owner = match &self.assignee {
            Some(assignee) if assignee == claimant => None,
            Some(assignee) => Some(assignee.clone()),
            None if self.assigned_team.as_ref() == own_team => None,
            None => self.assigned_team.clone(),
        };

        let event = match other_owner {
            None => HistoryEvent::Claimed,
            Some(from) if self.assignee.is_some() && covered.contains(&from) => {
                HistoryEvent::TakenOver {
                    from,
                    as_substitute: true,
                }
            }
            Some(from) if office.balancing.help && self.assignment == Assignment::Automatic => {
                if self.assigned_team.is_some() {
                    self.assigned_team = own_team.cloned();
                }
                HistoryEvent::TakenOver {
                    from,
                    as_substitute: false,
                }
            }
            Some(owner) => {
                let refusal =
                    Refusal::conflict("assigned", format!("the item is assigned to {owner}"));
                let collection = match self.assignee {
                    Some(_) => Collection::Users,
                    None => Collection::Teams,
                };
                return Err(refusal.mentioning(collection, &owner));
            }
        };
        self.assignee = Some(claimant.clone());
        Ok(event)
    }

    /// Keeps the hold from timing out. From now on it lasts as long as this sign-in or token.
    pub fn heartbeat(&mut self, by: &Key, credential: Id, now: Timestamp) -> Result<(), Refusal> {
        self.must_be_held_by(by)?;

        if let Some(hold) = &mut self.hold {
            hold.credential = credential;
            hold.heartbeat_at = now;
        }
        Ok(())
    }

    /// Ends the hold at the holder's own wish.
    pub fn unclaim(&mut self, by: &Key, now: Timestamp) -> Result<Change, Refusal> {
        self.must_be_held_by(by)?;
        self.put_back(now);
        Ok(HistoryEvent::Unclaimed.into())
    }

    /// Ends someone's hold at a lead's wish.
    pub fn break_hold(&mut self, now: Timestamp) -> Result<Change, Refusal> {
        let holder = self.require_holder()?.clone();
        self.put_back(now);
        Ok(HistoryEvent::HoldBroken { holder }.into())
    }

    /// Ends a hold that has timed out, or that its holder can no longer keep.
    pub fn expire_hold(&mut self, now: Timestamp) -> Result<Change, Refusal> {
        let holder = self.require_holder()?.clone();
        self.put_back(now);
        Ok(HistoryEvent::HoldExpired { holder }.into())
    }

    /// Returns whether the last heartbeat is older than the work takes, plus `hold_timeout`.
    pub fn hold_timed_out(&self, office: &Office, now: Timestamp) -> bool {
        let Some(hold) = &self.hold else { return false };
        let allowed = self.terms.takes.signed() + office.balancing.hold_timeout.signed();
        now.duration_since(hold.heartbeat_at) >= allowed
    }

    /// Ends the hold, and keeps the item on this person's list.
    pub fn pause(
        &mut self,
        by: &Key,
        note: Option<&str>,
        now: Timestamp,
    ) -> Result<Change, Refusal> {
        self.pause_with_data(by, note, false, now)
    }

    /// Does what [`Self::pause`] does, and records whether the caller saved new data with it.
    pub fn pause_with_data(
        &mut self,
        by: &Key,
        note: Option<&str>,
        data_changed: bool,
        now: Timestamp,
    ) -> Result<Change, Refusal> {
        self.must_be_held_by(by)?;

        self.set_paused(by.clone(), now);
        self.keep_with(by.clone());

        let note = note.map(str::to_owned);
        Ok(HistoryEvent::Paused { note, data_changed }.into())
    }

    /// Keeps an item with the person who began it, so that the balancer doesn't move it. A lead's
    /// pin stays.
    pub(super) fn keep_with(&mut self, person: Key) {
        self.assignee = Some(person);
        self.assigned_team = None;
        self.assignment = match self.pin {
            Some(_) => Assignment::Urgent,
            None => Assignment::Manual,
        };
    }

    pub fn complete(
        &mut self,
        by: &Key,
        outcome: Option<&str>,
        now: Timestamp,
    ) -> Result<Change, Refusal> {
        self.must_be_completable_by(by)?;

        let outcome = outcome.map(str::to_owned);
        self.set_done(Finish {
            at: now,
            by: Some(by.clone()),
            outcome: outcome.clone(),
        });
        Ok(HistoryEvent::Completed { outcome }.into())
    }

    pub fn must_be_completable_by(&self, user: &Key) -> Result<(), Refusal> {
        if self.slot.is_some() {
            let message = "a release is signed, returned or rejected, not completed";
            return Err(Refusal::conflict("needs-signature", message));
        }
        self.must_be_held_by(user)
    }

    pub fn must_be_held_by(&self, user: &Key) -> Result<(), Refusal> {
        let holder = self.require_holder()?;
        if holder != user {
            return Err(held_by(holder));
        }
        Ok(())
    }

    /// Returns the holder, or the refusal to give if nobody holds the item.
    fn require_holder(&self) -> Result<&Key, Refusal> {
        match self.phase() {
            Phase::Held { holder } => Ok(holder),
            Phase::Scheduled { .. } | Phase::Open | Phase::Paused | Phase::Waiting => {
                Err(Refusal::conflict("not-held", "nobody has the item in hand"))
            }
            Phase::Done | Phase::Cancelled => Err(self.already_finished()),
        }
    }

    /// Opens the item again. If it came from the pool or from a team's list, it returns there.
    /// Otherwise it stays on the list of the person who held it.
    fn put_back(&mut self, now: Timestamp) {
        self.set_open(now);

        let came_from_pool = matches!(self.assignment, Assignment::Creation | Assignment::Free);
        if came_from_pool || self.assigned_team.is_some() {
            self.assignee = None;
        }
    }
}

/// Returns the refusal of something that can't be done while another person holds the item.
pub(super) fn held_by(holder: &Key) -> Refusal {
    Refusal::conflict("held", format!("{holder} has the item in hand"))
        .mentioning(Collection::Users, holder)
}
