//! The rules for a release's items: who may sign, what a verdict does, and which fields are frozen
//! while the release is pending.

use jiff::Timestamp;

use super::{Release, ReleaseState, Signature, Slot};
use crate::{
    Key, Problems, Refusal,
    balancing::{Lane, eligible},
    limits::TEXT_CHARS,
    office::{Level, Office, User},
    worklist::{Change, Details, Event, Finish, HistoryEvent, Item},
};

/// A signer's decision.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Verdict {
    Sign,
    /// Sends the work back to its maker for correction, with this reason.
    Return(String),
    /// Ends the release for good, with this reason.
    Reject(String),
}

impl Verdict {
    pub fn reason(&self) -> Option<&str> {
        match self {
            Self::Sign => None,
            Self::Return(reason) | Self::Reject(reason) => Some(reason),
        }
    }

    /// Refuses a reason that is blank or too long.
    pub fn check(&self) -> Result<(), Refusal> {
        let mut problems = Problems::default();
        problems.filled("reason", self.reason(), TEXT_CHARS);
        problems.finish()
    }
}

impl Release {
    /// Applies a signer's verdict, and returns the event to record.
    fn apply_verdict(&mut self, verdict: &Verdict, signature: Signature) -> HistoryEvent {
        let now = signature.at;
        match verdict {
            Verdict::Sign => {
                let level = self.levels.get(self.signatures.len()).copied();
                self.signatures.push(signature);
                self.release_if_signed(now);
                HistoryEvent::Signed {
                    release: self.id,
                    level,
                }
            }
            Verdict::Return(reason) => {
                self.state = ReleaseState::Returned;
                self.reason = Some(reason.clone());
                let voided = self
                    .signatures
                    .drain(..)
                    .map(|earlier| earlier.by)
                    .collect();
                HistoryEvent::Returned {
                    release: self.id,
                    reason: reason.clone(),
                    voided,
                }
            }
            Verdict::Reject(reason) => {
                self.end(ReleaseState::Rejected, Some(reason), now);
                self.unacknowledged = true;
                HistoryEvent::Rejected {
                    release: self.id,
                    reason: reason.clone(),
                }
            }
        }
    }
}

impl Item {
    /// Checks that a person may give this item's verdict. `via` is whoever calls in their name.
    pub fn admits_signer(
        &self,
        by: &Key,
        via: Option<&Key>,
        office: &Office,
    ) -> Result<(), Refusal> {
        let Some(slot) = &self.slot else {
            return Err(Refusal::conflict(
                "not-a-release",
                "the item asks for no signature",
            ));
        };
        self.must_be_unfinished()?;
        self.admits(by, office)
            .map_err(|exclusion| exclusion.forbids(by))?;

        // An admin has a service's rights, and must not get round the rules by calling in
        // another's name.
        if let Some(via) = via
            && office.is_person(via)
        {
            slot.admits(via)
                .map_err(|exclusion| exclusion.forbids(via))?;
        }
        Ok(())
    }

    /// Applies a verdict to the release, and finishes this signature's item, which the signer must
    /// hold. `signature` says who decides and when, whatever the verdict is.
    pub fn decide(
        &mut self,
        release: &mut Release,
        verdict: &Verdict,
        signature: Signature,
        office: &Office,
    ) -> Result<Change, Refusal> {
        self.admits_signer(&signature.by, signature.via.as_ref(), office)?;
        self.must_be_held_by(&signature.by)?;

        let signer = signature.by.clone();
        let now = signature.at;
        let event = release.apply_verdict(verdict, signature);

        // The item's outcome is the event's name: `signed`, `returned` or `rejected`.
        let outcome = Event::from(&event).to_string();
        self.set_done(Finish {
            at: now,
            by: Some(signer),
            outcome: Some(outcome),
        });
        Ok(event.into())
    }

    /// Updates the item of a release that was waiting for an exchange rate, once that has come and
    /// the release's levels are fixed.
    pub fn resume_signing(&mut self, release: &Release, office: &Office, now: Timestamp) -> Change {
        self.replace_slot(release.slot(office), now);
        HistoryEvent::RateArrived {
            levels: release.levels.clone(),
        }
        .into()
    }

    /// Makes the item ask for another signature, or finishes it if the work turns out to need none.
    pub(crate) fn replace_slot(&mut self, slot: Option<Slot>, now: Timestamp) {
        match slot {
            Some(slot) => self.slot = Some(Box::new(slot)),
            None => self.set_done(Finish {
                at: now,
                by: None,
                outcome: Some("released".into()),
            }),
        }
    }

    /// Finishes the correction of a returned proposal, because its maker has proposed it again.
    pub fn supersede(&mut self, by: &Key, now: Timestamp) -> Result<Change, Refusal> {
        self.must_be_unfinished()?;
        self.set_done(Finish {
            at: now,
            by: Some(by.clone()),
            outcome: None,
        });
        Ok(HistoryEvent::Completed { outcome: None }.into())
    }

    /// Returns whether a person should leave this signature to a colleague, because a later one
    /// can't do without them.
    pub fn needs_later(&self, person: &User, office: &Office) -> bool {
        let Some(slot) = &self.slot else { return false };
        if slot.later.is_empty() {
            return false;
        }
        let Some(own_level) = person.level_for(self.details.action.as_ref()) else {
            return false;
        };

        let lane = Lane::of(self, office);
        let signers = self.levels_of_eligible(&lane.for_any_signature(), office);
        let candidates = self.levels_of_eligible(&lane, office);
        !slot
            .highest_assignable_level(&signers, &candidates)
            .reaches(own_level)
    }

    /// Returns the person who may give this item's signature, if there is exactly one.
    pub fn only_eligible_signer<'a>(&self, office: &'a Office) -> Option<&'a Key> {
        let slot = self.slot.as_deref()?;
        let lane = Lane::of(self, office);

        let mut signers = office
            .users
            .iter()
            .filter(|(key, user)| lane.admits(user, office).is_ok() && slot.admits(key).is_ok());
        let (first, _) = signers.next()?;
        signers.next().is_none().then_some(first)
    }

    /// Returns the signing level of each person who could sign this item if it were in `lane`.
    fn levels_of_eligible(&self, lane: &Lane, office: &Office) -> Vec<Level> {
        office
            .users
            .iter()
            .filter(|(key, _)| eligible(office, key, lane, self.slot.as_deref()).is_ok())
            .filter_map(|(_, user)| user.level_for(self.details.action.as_ref()))
            .collect()
    }

    /// Refuses new details that change what is frozen while the item's release is pending.
    pub(crate) fn check_frozen_fields(&self, new: &Details) -> Result<(), Refusal> {
        if self.release.is_none() {
            return Ok(());
        }
        let old = &self.details;

        // A correction must come back to the same signers.
        must_stay("kind", &old.kind, &new.kind)?;
        must_stay("action", &old.action, &new.action)?;
        must_stay("subject", &old.subject, &new.subject)?;

        // Signers must see what the maker made.
        if self.slot.is_some() {
            must_stay("reference", &old.reference, &new.reference)?;
            must_stay("contract", &old.contract, &new.contract)?;
            must_stay("amount", &old.amount, &new.amount)?;
            must_stay("currency", &old.currency, &new.currency)?;
            must_stay("fields", &old.fields, &new.fields)?;
        }

        if self.for_admins && new != old {
            let message = "the item can't change while its release is pending";
            return Err(Refusal::invalid("", message).in_conflict("release-pending"));
        }
        Ok(())
    }

    /// Refuses new data for a signature, and for any item that is for admins.
    pub fn must_allow_new_data(&self) -> Result<(), Refusal> {
        if self.slot.is_some() || self.for_admins {
            return Err(frozen("data"));
        }
        Ok(())
    }
}

fn must_stay<T: PartialEq>(field: &str, old: &T, new: &T) -> Result<(), Refusal> {
    if old == new {
        Ok(())
    } else {
        Err(frozen(field))
    }
}

fn frozen(field: &str) -> Refusal {
    Refusal::invalid(field, "can't change while its release is pending")
        .in_conflict("release-pending")
}
