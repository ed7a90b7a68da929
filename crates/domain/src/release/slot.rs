use serde::{Deserialize, Serialize};

use crate::{Key, balancing::Exclusion, office::Level};

/// The signature that an item asks for. It is fixed when the item is made.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Slot {
    pub signer: Signer,
    /// The levels of the signatures that follow.
    pub later: Vec<Level>,
    pub makers: Vec<Key>,
    pub signed: Vec<Key>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Signer {
    /// Someone of at least this level, within their limit.
    Level(Level),
    /// Anyone else who could do the work.
    Colleague,
    /// Nobody yet. Without a rate it isn't known which band holds the amount.
    Undecided,
}

impl Signer {
    pub fn level(self) -> Option<Level> {
        if let Self::Level(level) = self {
            Some(level)
        } else {
            None
        }
    }
}

impl Slot {
    /// Nobody signs their own work, or signs twice.
    pub fn admits(&self, user: &Key) -> Result<(), Exclusion> {
        if self.makers.contains(user) {
            return Err(Exclusion::Maker);
        }
        if self.signed.contains(user) {
            Err(Exclusion::Signed)
        } else {
            Ok(())
        }
    }

    /// The highest level that can be spent on this signature and still leave people for the later ones. Where none
    /// can, it is the lowest at hand. `signers` has the level of everyone who could give any of the release's
    /// signatures, and `candidates` those of the people who could be given this one.
    pub fn highest_to_spare(&self, signers: &[Level], candidates: &[Level]) -> Level {
        let reaching = |levels: &[Level], needed: Level| {
            levels.iter().filter(|level| level.reaches(needed)).count()
        };
        let is_scarce = |level: &Level| reaching(signers, *level) <= reaching(&self.later, *level);
        let Some(scarce) = self.later.iter().copied().filter(is_scarce).max() else {
            return Level::A;
        };
        let spare = candidates
            .iter()
            .filter(|level| !level.reaches(scarce))
            .min();
        *spare.or(candidates.iter().max()).unwrap_or(&Level::A)
    }
}
