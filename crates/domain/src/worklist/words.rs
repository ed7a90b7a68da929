//! What a search goes by.

use std::collections::BTreeSet;

use unicode_segmentation::UnicodeSegmentation;

use super::Details;

/// Only the start of a longer word counts.
const WORD_CHARS: usize = 40;
/// Words past this many narrow a search no further.
const MOST_SOUGHT: usize = 16;

/// Whether it is other than a soft hyphen, a joiner, or a mark of direction or of style.
fn is_seen(letter: &char) -> bool {
    let unseen = [
        '\u{200c}'..='\u{200f}',
        '\u{202a}'..='\u{202e}',
        '\u{2060}'..='\u{206f}',
    ];
    !"\u{ad}\u{fe0f}\u{feff}".contains(*letter)
        && !unseen.iter().any(|range| range.contains(letter))
}

/// In lower case, and without the signs between them or the marks that can't be seen. Each Chinese character is a word.
fn of(text: &str) -> impl Iterator<Item = String> {
    let is_gap = |letter: char| {
        letter.is_whitespace()
            || letter.is_control()
            || "-–_.,:;!?/()[]'’\"\u{200b}".contains(letter)
    };
    let words = text.split(is_gap).flat_map(str::split_word_bounds);
    words
        .map(move |word| {
            String::from_iter(
                word.chars()
                    .filter(is_seen)
                    .flat_map(char::to_lowercase)
                    .take(WORD_CHARS),
            )
        })
        .filter(|word| !word.is_empty())
}

/// The words of a search, the longest first, because those are likely the rarest.
pub fn sought(text: &str) -> Vec<String> {
    let mut words: Vec<_> = of(text).take(MOST_SOUGHT).collect();
    words.sort_by_key(|word| std::cmp::Reverse(word.len()));
    words
}

impl Details {
    pub fn searched_texts(&self) -> [Option<&str>; 3] {
        [
            Some(&self.title),
            self.reference.as_deref(),
            self.description.as_deref(),
        ]
    }

    /// `MT700` is found by `700` too.
    pub fn words(&self) -> BTreeSet<String> {
        let with_number = |word: String| {
            [
                word.find(char::is_numeric)
                    .map(|start| word[start..].to_owned()),
                Some(word),
            ]
        };
        self.searched_texts()
            .into_iter()
            .flatten()
            .flat_map(of)
            .flat_map(with_number)
            .flatten()
            .collect()
    }
}
