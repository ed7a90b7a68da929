//! Makes the item that an unfinished release needs next: a signature or a correction.

use jiff::Timestamp;

use super::{Release, ReleaseState, Signer, Slot};
use crate::{
    Id, Key, Refusal,
    office::Office,
    worklist::{Details, Item, Subject, kinds},
};

impl Release {
    /// Returns the signature that is to be given next, or `None` if the release asks for none now.
    pub fn slot(&self, office: &Office) -> Option<Slot> {
        let mut open_levels = self.levels.iter().copied().skip(self.signatures.len());
        let signer = match self.state {
            ReleaseState::WaitingForRate => Signer::Undecided,
            ReleaseState::Pending => open_levels.next().map_or(Signer::Colleague, Signer::Level),
            ReleaseState::Returned
            | ReleaseState::Released
            | ReleaseState::Rejected
            | ReleaseState::Cancelled => return None,
        };
        Some(Slot {
            signer,
            later: open_levels.collect(),
            makers: self.makers.clone(),
            completed_by: Some(self.maker.clone()),
            signed: self.earlier_signers(office),
            next_action: self.next_action.clone(),
        })
    }

    /// Returns those who have signed. A clerk who signed in another's name counts as well.
    fn earlier_signers(&self, office: &Office) -> Vec<Key> {
        let mut signers = Vec::new();
        for signature in &self.signatures {
            signers.push(signature.by.clone());
            if let Some(via) = &signature.via
                && office.is_clerk(via)
            {
                signers.push(via.clone());
            }
        }
        signers
    }

    /// Makes the next item. `before` are the details of the work, or of the release's last item.
    /// A correction is assigned to the maker, if they may still do it.
    pub fn next_item(
        &self,
        id: Id,
        before: &Details,
        office: &Office,
        now: Timestamp,
    ) -> Result<Item, Refusal> {
        let slot = self.slot(office);
        let (kind, step) = if slot.is_some() {
            (
                self.kind.clone(),
                format!("signature-{}", self.signatures.len() + 1),
            )
        } else {
            (kinds::CORRECTION, "correction".to_owned())
        };

        let details = Details {
            kind,
            subject: self.subject_of_step(step),
            ..before.without_own_terms(&self.entity, office, now)
        };

        let mut item = Item::new(id, self.entity.clone(), details, office, now)?;
        item.release = Some(self.id);
        item.for_admins = self.of_settings;
        item.slot = slot.map(Box::new);
        item.past = self.past.clone();
        if self.state == ReleaseState::Returned && item.admits(&self.maker, office).is_ok() {
            item.name_assignee("maker", &self.maker, office)?;
        }
        item.recompute(office, now);
        Ok(item)
    }

    /// Returns the release's subject, with the step's name appended to its `sub_id`.
    fn subject_of_step(&self, step: String) -> Option<Subject> {
        let mut subject = self.subject.clone()?;
        subject.sub_id = match &subject.sub_id {
            Some(sub_id) => Some(format!("{sub_id}/{step}")),
            None => Some(step),
        };
        Some(subject)
    }
}
