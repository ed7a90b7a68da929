//! Works out which of two conventions a file follows.
//!
//! `03/04/2027` has the day or the month first, and `1,234` has a decimal point or a decimal comma.
//! A file writes all its dates in one way, and all its numbers, so a cell that can be read in only
//! one way, such as `13/04/2027`, settles the others.

use dueline_domain::Problem;

/// A cell's value under each of the two conventions, or `None` where it doesn't fit one. They are
/// in the order of the variants of `DateOrder` or `DecimalSign`.
pub(super) type Readings<T> = [Option<T>; 2];

/// What is known about how a file writes its dates, or its numbers.
#[derive(Default)]
pub(super) struct Convention {
    choice: Option<Choice>,
    /// Whether the caller made the choice, so that the file need not show it.
    is_given: bool,
    /// For each convention, whether some cell fits only that one.
    has_evidence: [bool; 2],
    /// The first cell that has a different value under each convention.
    first_ambiguity: Option<Problem>,
}

struct Choice {
    /// The chosen index into [`Readings`].
    index: usize,
    /// The option or the line that settled it, for messages.
    source: String,
}

impl Convention {
    /// Starts from the index into [`Readings`] that the caller chose with `option`, if they did.
    pub fn new(given: Option<usize>, option: &str) -> Self {
        let choice = given.map(|index| Choice {
            index,
            source: option.to_owned(),
        });
        Self {
            is_given: choice.is_some(),
            choice,
            ..Self::default()
        }
    }

    /// Learns from one cell. `ambiguity` describes the cell in case it can be read in both ways.
    pub fn learn<T: PartialEq>(
        &mut self,
        readings: Readings<T>,
        line: u64,
        ambiguity: impl FnOnce() -> Problem,
    ) {
        match readings {
            [Some(_), None] => self.note_evidence(0, line),
            [None, Some(_)] => self.note_evidence(1, line),
            [Some(first), Some(second)] => {
                if first != second && self.first_ambiguity.is_none() {
                    self.first_ambiguity = Some(ambiguity().on_line(line));
                }
            }
            [None, None] => {}
        }
    }

    fn note_evidence(&mut self, index: usize, line: u64) {
        self.has_evidence[index] = true;
        if self.choice.is_none() {
            let source = format!("line {line}");
            self.choice = Some(Choice { index, source });
        }
    }

    /// Returns the first ambiguous cell if nothing settles it, because the file has evidence for
    /// neither convention or for both.
    pub fn unsettled_ambiguity(&self) -> Option<Problem> {
        let [for_first, for_second] = self.has_evidence;
        if self.is_given || for_first != for_second {
            return None;
        }
        self.first_ambiguity.clone()
    }

    /// Returns a cell's value under the file's convention. Fails if it fits only the other one.
    pub fn choose<T>(&self, mut readings: Readings<T>, cell: &str) -> Result<T, String> {
        let (index, source) = match &self.choice {
            Some(choice) => (choice.index, choice.source.as_str()),
            // No cell has shown a difference between the conventions, so either will do.
            None => (0, ""),
        };
        readings[index]
            .take()
            .ok_or_else(|| format!("{cell:?} is not written in the way that {source} set"))
    }
}
