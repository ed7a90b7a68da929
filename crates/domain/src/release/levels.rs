//! The levels of a release's signatures: which levels an amount takes, and how two requirements
//! are combined. Level A is the highest and sorts first. A signer of one level may also give the
//! signatures of all lower levels.

use crate::{
    Amount,
    office::{Band, Level},
};

/// Returns the levels of the first band that holds an amount. Work without an amount is in the
/// last band, which has no upper limit.
pub(super) fn of_band(bands: &[Band], base_amount: Option<Amount>) -> &[Level] {
    let holds_amount = |band: &&Band| match band.up_to {
        Some(up_to) => base_amount.is_some_and(|amount| amount <= up_to),
        None => true,
    };
    bands
        .iter()
        .find(holds_amount)
        .map_or(&[], |band| &band.levels)
}

/// Returns the fewest and lowest signatures that meet both requirements. If one of the two already
/// does, it is returned in its own order. Otherwise the lowest level signs first.
pub(super) fn covering(first: &[Level], second: &[Level]) -> Vec<Level> {
    let first_sorted = highest_first(first);
    let second_sorted = highest_first(second);

    let mut combined = first_sorted.clone();
    for (position, &needed) in second_sorted.iter().enumerate() {
        match combined.get_mut(position) {
            Some(level) if level.reaches(needed) => {}
            Some(level) => *level = needed,
            None => combined.push(needed),
        }
    }

    if combined == first_sorted {
        return first.to_vec();
    }
    if combined == second_sorted {
        return second.to_vec();
    }
    combined.reverse();
    combined
}

fn highest_first(levels: &[Level]) -> Vec<Level> {
    let mut sorted = levels.to_vec();
    sorted.sort_unstable();
    sorted
}

#[cfg(test)]
mod tests {
    use super::covering;
    use crate::office::Level::{A, B, C, E};

    #[test]
    fn two_requirements_combine_into_the_least_that_meets_both() {
        assert_eq!(covering(&[], &[C, A]), [C, A]);
        assert_eq!(covering(&[A, C], &[C]), [A, C]);
        assert_eq!(covering(&[C], &[B]), [B]);
        assert_eq!(covering(&[A], &[C, C]), [C, A]);
        assert_eq!(covering(&[E, A], &[B, B, E]), [E, B, A]);
    }
}
