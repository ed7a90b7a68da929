//! Taking an item in hand, and the ways of letting it go.

use jiff::Timestamp;

use super::{Assignment, Change, Event, Finish, Hold, Item, State};
use crate::{Id, Key, Refusal, office::Office};

impl Item {
    /// Takes it in hand. The holder's repeated claim is no change. `covered` are those for whom the person stands in.
    pub fn claim(
        &mut self,
        by: &Key,
        covered: &[Key],
        credential: Id,
        office: &Office,
        now: Timestamp,
    ) -> Result<Option<Change>, Refusal> {
        self.must_be_unfinished()?;
        match self.holder() {
            Some(holder) if holder == by => return Ok(None),
            Some(holder) => return Err(held_by(holder)),
            None => {}
        }
        self.admits(by, office)
            .map_err(|exclusion| exclusion.forbids(by))?;
        if self.state == State::Scheduled {
            return Err(Refusal::conflict(
                "scheduled",
                "the item is scheduled for later",
            ));
        }
        if !office.is_interactive(&self.details.kind) {
            return Err(Refusal::conflict(
                "not-interactive",
                format!("{} items are not for people", self.details.kind),
            ));
        }

        let own_team = office.users.get(by).and_then(|user| user.team.as_ref());
        let colleague = match (&self.assignee, &self.assigned_team) {
            (Some(assignee), _) => Some(assignee).filter(|assignee| *assignee != by),
            (None, team) => team.as_ref().filter(|team| Some(*team) != own_team),
        };
        let change = match colleague {
            None => Change::new(Event::Claimed),
            Some(colleague) if self.assignee.is_some() && covered.contains(colleague) => {
                Change::new(Event::TakenOver)
                    .with("from", colleague)
                    .with("as_substitute", true)
            }
            Some(colleague)
                if office.balancing.help && self.assignment == Assignment::Automatic =>
            {
                let change = Change::new(Event::TakenOver).with("from", colleague);
                self.assigned_team = self.assigned_team.as_ref().and(own_team).cloned();
                change
            }
            Some(colleague) => {
                return Err(Refusal::conflict(
                    "assigned",
                    format!("the item lies with {colleague}"),
                ));
            }
        };
        self.assignee = Some(by.clone());
        self.hold = Some(Hold {
            holder: by.clone(),
            credential,
            held_at: now,
            heartbeat_at: now,
        });
        (self.state, self.paused) = (State::Held, false);
        Ok(Some(change))
    }

    /// Keeps the hold alive. It then hangs on the sign-in or token that showed this sign of life.
    pub fn heartbeat(&mut self, by: &Key, credential: Id, now: Timestamp) -> Result<(), Refusal> {
        self.must_be_held_by(by)?;
        self.hold = self.hold.take().map(|hold| Hold {
            credential,
            heartbeat_at: now,
            ..hold
        });
        Ok(())
    }

    pub fn unclaim(&mut self, by: &Key, now: Timestamp) -> Result<Change, Refusal> {
        self.must_be_held_by(by)?;
        self.put_back(now);
        Ok(Change::new(Event::Unclaimed))
    }

    /// Ends the hold without its holder, as a lead or the manager does.
    pub fn end_hold(&mut self, event: Event, now: Timestamp) -> Result<Change, Refusal> {
        self.must_be_unfinished()?;
        let change = Change::new(event).with("holder", self.holder().ok_or_else(not_held)?);
        self.put_back(now);
        Ok(change)
    }

    /// Whether the holder has been silent for longer than the work takes and the time-out allows.
    pub fn hold_timed_out(&self, office: &Office, now: Timestamp) -> bool {
        let allowed = self.terms.takes.signed() + office.balancing.hold_timeout.signed();
        self.hold
            .as_ref()
            .is_some_and(|hold| now.duration_since(hold.heartbeat_at) >= allowed)
    }

    /// Lays it aside, to stay with this person. A lead's pin outlasts the pause.
    pub fn pause(
        &mut self,
        by: &Key,
        note: Option<&str>,
        now: Timestamp,
    ) -> Result<Change, Refusal> {
        self.must_be_held_by(by)?;
        self.let_go(now);
        (self.assignee, self.assigned_team) = (Some(by.clone()), None);
        if self.assignment != Assignment::Urgent {
            self.assignment = Assignment::Manual;
        }
        (self.state, self.paused) = (State::Open, true);
        Ok(Change::new(Event::Paused).with("note", note))
    }

    pub fn complete(
        &mut self,
        by: &Key,
        outcome: Option<&str>,
        now: Timestamp,
    ) -> Result<Change, Refusal> {
        self.must_be_completable_by(by)?;
        self.end(
            State::Done,
            Finish {
                at: now,
                by: Some(by.clone()),
                outcome: outcome.map(str::to_owned),
            },
        );
        Ok(Change::new(Event::Completed).with("outcome", outcome))
    }

    pub fn must_be_completable_by(&self, user: &Key) -> Result<(), Refusal> {
        match self.slot {
            Some(_) => Err(Refusal::conflict(
                "needs-signature",
                "a release is signed, returned or rejected, not completed",
            )),
            None => self.must_be_held_by(user),
        }
    }

    pub fn must_be_held_by(&self, user: &Key) -> Result<(), Refusal> {
        self.must_be_unfinished()?;
        match self.holder() {
            Some(holder) if holder == user => Ok(()),
            Some(holder) => Err(held_by(holder)),
            None => Err(not_held()),
        }
    }

    /// What came from the pool or from a team's list returns there.
    fn put_back(&mut self, now: Timestamp) {
        self.let_go(now);
        self.state = State::Open;
        if self.assigned_team.is_some()
            || matches!(self.assignment, Assignment::Creation | Assignment::Free)
        {
            self.assignee = None;
        }
    }

    /// The seconds in hand, over all holds.
    pub fn worked_until(&self, now: Timestamp) -> i64 {
        self.worked_seconds
            + self
                .hold
                .as_ref()
                .map_or(0, |hold| now.duration_since(hold.held_at).as_secs().max(0))
    }

    pub(super) fn let_go(&mut self, now: Timestamp) {
        (self.worked_seconds, self.hold) = (self.worked_until(now), None);
    }
}

pub(super) fn held_by(holder: &Key) -> Refusal {
    Refusal::conflict("held", format!("{holder} has the item in hand"))
}

fn not_held() -> Refusal {
    Refusal::conflict("not-held", "nobody has the item in hand")
}
