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
    /// The one of them who completed it, and to whom it would be returned.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub completed_by: Option<Key>,
    /// The people who gave the release's earlier signatures.
    pub signed: Vec<Key>,
    /// The action of the step that follows the last signature.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub next_action: Option<Key>,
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

    /// Returns the highest level of the people who should be given this signature. Anyone above it
    /// is kept free for the release's later signatures.
    ///
    /// Nobody signs twice. So if a release takes a C and then an A, and the office has one A, that
    /// person must not give the C.
    ///
    /// `signers` has the level of each person who could give any of the release's signatures, and
    /// `candidates` that of each who could be assigned this one.
    pub fn highest_assignable_level(&self, signers: &[Level], candidates: &[Level]) -> Level {
        let Some(lowest_reserved) = self.lowest_reserved_level(signers) else {
            // Nobody has to be kept free, so even the top level may sign.
            return Level::A;
        };

        let unreserved = candidates
            .iter()
            .filter(|level| !level.reaches(lowest_reserved));
        if let Some(level) = highest(unreserved) {
            return level;
        }

        // Every candidate is needed later, but someone has to sign. The lowest is missed least.
        lowest(candidates.iter()).unwrap_or(Level::A)
    }

    /// Returns the lowest level such that the later signatures need every signer of that level or a
    /// higher one. Returns `None` if there are signers to spare at every level.
    fn lowest_reserved_level(&self, signers: &[Level]) -> Option<Level> {
        let reserved = self.later.iter().filter(|level| {
            let available = count_reaching(signers, **level);
            let needed = count_reaching(&self.later, **level);
            available <= needed
        });
        lowest(reserved)
    }
}

/// Returns the level with the most authority. A is the highest level, and sorts first.
fn highest<'a>(levels: impl Iterator<Item = &'a Level>) -> Option<Level> {
    levels.min().copied()
}

/// Returns the level with the least authority.
fn lowest<'a>(levels: impl Iterator<Item = &'a Level>) -> Option<Level> {
    levels.max().copied()
}

/// Counts the levels that are at least as high as `needed`.
fn count_reaching(levels: &[Level], needed: Level) -> usize {
    levels.iter().filter(|level| level.reaches(needed)).count()
}
