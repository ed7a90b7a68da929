//! The description of one signature: who may give it, and who may not.

use serde::{Deserialize, Serialize};

use crate::{Key, balancing::Exclusion, office::Level};

/// The signature that an item asks for. It is copied from the release when the item is made, so
/// that eligibility can be checked from the item alone.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Slot {
    pub signer: Signer,
    /// The levels of the signatures that follow this one.
    pub later: Vec<Level>,
    /// The people who had a hand in the work.
    pub makers: Vec<Key>,
    /// The people who gave the release's earlier signatures.
    pub signed: Vec<Key>,
}

/// The authority that a signature needs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Signer {
    /// Someone of at least this level, whose limit covers the amount.
    Level(Level),
    /// Anyone else who could do the work.
    Colleague,
    /// Nobody yet. Without an exchange rate it isn't known which band holds the amount.
    Undecided,
}

impl Signer {
    pub fn level(self) -> Option<Level> {
        match self {
            Self::Level(level) => Some(level),
            Self::Colleague | Self::Undecided => None,
        }
    }
}

impl Slot {
    /// Checks that a person would neither sign their own work nor sign twice.
    pub fn admits(&self, user: &Key) -> Result<(), Exclusion> {
        if self.makers.contains(user) {
            return Err(Exclusion::Maker);
        }
        if self.signed.contains(user) {
            return Err(Exclusion::Signed);
        }
        Ok(())
    }

    /// Returns the highest level whose people can give this signature and still leave enough
    /// signers for the later ones. If no candidate can be spared, it returns the lowest level that
    /// a candidate has.
    ///
    /// Nobody signs twice. So if a release takes a C and then an A, and the office has one A, that
    /// person must not give the C.
    ///
    /// `signers` has the level of each person who could give any of the release's signatures, and
    /// `candidates` that of each who could be assigned this one.
    pub fn highest_to_spare(&self, signers: &[Level], candidates: &[Level]) -> Level {
        // A is the highest level and sorts first, so `min` is the highest and `max` the lowest.
        let lowest_scarce = self
            .later
            .iter()
            .copied()
            .filter(|level| self.is_scarce(*level, signers))
            .max();
        let Some(lowest_scarce) = lowest_scarce else {
            return Level::A;
        };

        let highest_spare = candidates
            .iter()
            .copied()
            .filter(|level| !level.reaches(lowest_scarce))
            .min();
        let lowest_candidate = candidates.iter().copied().max();
        highest_spare.or(lowest_candidate).unwrap_or(Level::A)
    }

    /// Returns whether the later signatures need every signer of this level or a higher one.
    fn is_scarce(&self, level: Level, signers: &[Level]) -> bool {
        count_reaching(signers, level) <= count_reaching(&self.later, level)
    }
}

fn count_reaching(levels: &[Level], needed: Level) -> usize {
    levels.iter().filter(|level| level.reaches(needed)).count()
}
