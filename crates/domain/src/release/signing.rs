//! What a signer does, and what can't be done to a release's items in any other way.

use jiff::Timestamp;

use super::{Release, ReleaseState, Signature, Slot};
use crate::{
    Key, Problems, Refusal,
    balancing::{Lane, eligible},
    limits::TEXT_CHARS,
    office::{Level, Office, User},
    worklist::{Change, Details, Event, Finish, Item, State},
};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Verdict {
    Sign,
    /// With the reason.
    Return(String),
    Reject(String),
}

impl Verdict {
    pub fn reason(&self) -> Option<&str> {
        match self {
            Self::Sign => None,
            Self::Return(reason) | Self::Reject(reason) => Some(reason),
        }
    }

    pub fn check(&self) -> Result<(), Refusal> {
        let mut problems = Problems::default();
        problems.filled("reason", self.reason(), TEXT_CHARS);
        problems.finish()
    }
}

impl Item {
    /// Whether a person may give this item's verdict, in person or through a service.
    pub fn admits_signer(
        &self,
        by: &Key,
        via: Option<&Key>,
        office: &Office,
    ) -> Result<(), Refusal> {
        let slot = self
            .slot
            .as_ref()
            .ok_or_else(|| Refusal::conflict("not-a-release", "the item asks for no signature"))?;
        self.must_be_unfinished()?;
        self.admits(by, office)
            .map_err(|exclusion| exclusion.forbids(by))?;
        // An admin has a service's rights, and must not get round the rules by calling in another's name.
        match via {
            Some(via) if office.is_person(via) => {
                slot.admits(via).map_err(|exclusion| exclusion.forbids(via))
            }
            _ => Ok(()),
        }
    }

    /// Finishes a signature's item, which the signer has in hand, and moves its release on.
    pub fn decide(
        &mut self,
        release: &mut Release,
        verdict: &Verdict,
        signature: Signature,
        office: &Office,
    ) -> Result<Change, Refusal> {
        self.admits_signer(&signature.by, signature.via.as_ref(), office)?;
        self.must_be_held_by(&signature.by)?;
        let (by, now) = (Some(signature.by.clone()), signature.at);
        let change = match verdict {
            Verdict::Sign => {
                let change = Change::new(Event::Signed)
                    .with("level", release.levels.get(release.signatures.len()));
                release.signatures.push(signature);
                release.release_if_signed(now);
                change
            }
            Verdict::Return(reason) => {
                (release.state, release.reason) = (ReleaseState::Returned, Some(reason.clone()));
                let voided: Vec<_> = release
                    .signatures
                    .drain(..)
                    .map(|signature| signature.by)
                    .collect();
                Change::new(Event::Returned).with("voided", voided)
            }
            Verdict::Reject(reason) => {
                release.end(ReleaseState::Rejected, Some(reason), now);
                release.unacknowledged = true;
                Change::new(Event::Rejected)
            }
        };
        self.end(
            State::Done,
            Finish {
                at: now,
                by,
                outcome: Some(change.event.to_string()),
            },
        );
        Ok(change
            .with("release", release.id)
            .with("reason", verdict.reason()))
    }

    /// A rate has come for the release that this item was waiting in. It then asks for `slot`, or for nothing at all.
    pub fn resume(&mut self, slot: Option<Slot>, now: Timestamp) -> Change {
        match slot {
            Some(slot) => self.slot = Some(slot.into()),
            None => self.end(
                State::Done,
                Finish {
                    at: now,
                    by: None,
                    outcome: Some("released".into()),
                },
            ),
        }
        Change::new(Event::RateArrived)
    }

    /// Finishes a correction that its maker has made by sending the change again.
    pub fn supersede(&mut self, by: &Key, now: Timestamp) -> Result<Change, Refusal> {
        self.must_be_unfinished()?;
        self.end(
            State::Done,
            Finish {
                at: now,
                by: Some(by.clone()),
                outcome: None,
            },
        );
        Ok(Change::new(Event::Completed))
    }

    /// Whether this signature should be left to a colleague, because a later one can't do without this person.
    pub fn needs_later(&self, person: &User, office: &Office) -> bool {
        let Some(slot) = self.slot.as_ref().filter(|slot| !slot.later.is_empty()) else {
            return false;
        };
        let level = |user: &User| user.level_for(self.details.action.as_ref());
        let levels = |lane: &Lane| -> Vec<Level> {
            let able = office
                .users
                .iter()
                .filter(|(key, _)| eligible(office, key, lane, Some(slot)).is_ok());
            able.filter_map(|(_, user)| level(user)).collect()
        };
        let lane = Lane::of(self, office);
        let highest = slot.highest_to_spare(&levels(&lane.for_any_signature()), &levels(&lane));
        level(person).is_some_and(|level| !highest.reaches(level))
    }

    /// Signers must see what the maker made, and a correction must come back to the same signers.
    pub(crate) fn must_allow(&self, new: &Details) -> Result<(), Refusal> {
        let (old, signing) = (&self.details, self.slot.is_some());
        let changed = [
            ("kind", new.kind != old.kind),
            ("action", new.action != old.action),
            ("subject", new.subject != old.subject),
            ("reference", signing && new.reference != old.reference),
            ("contract", signing && new.contract != old.contract),
            ("amount", signing && new.amount != old.amount),
            ("currency", signing && new.currency != old.currency),
            ("", self.for_admins && new != old),
        ];
        let changed = changed
            .into_iter()
            .find(|(_, changed)| *changed && self.release.is_some());
        changed.map_or(Ok(()), |(field, _)| Err(frozen(field)))
    }

    pub fn must_allow_new_data(&self) -> Result<(), Refusal> {
        if self.slot.is_some() || self.for_admins {
            Err(frozen("data"))
        } else {
            Ok(())
        }
    }
}

fn frozen(field: &str) -> Refusal {
    let subject = if field.is_empty() { "the item " } else { "" };
    Refusal::invalid(
        field,
        format!("{subject}can't change while its release is pending"),
    )
    .in_conflict("release-pending")
}
