//! Splits text into words for the full-text search. An item's texts and a search query are split
//! in the same way. The store keeps the index.

use std::{cmp::Reverse, collections::BTreeSet};

use unicode_segmentation::UnicodeSegmentation;

use super::Details;
#[allow(deprecated)]
pub use crate::compat::sought;

/// A longer word is cut to this many characters.
const MAX_WORD_CHARS: usize = 40;

/// A query's words beyond this many are ignored.
const MAX_QUERY_WORDS: usize = 16;

/// The punctuation that separates words. The last character is the zero-width space.
const SEPARATORS: &str = "-–_.,:;!?/()[]'’\"\u{200b}";

/// Returns the words of a search query. The longest come first, as they are likely the rarest.
pub fn of_query(query: &str) -> Vec<String> {
    let mut words: Vec<_> = split(query).take(MAX_QUERY_WORDS).collect();
    words.sort_by_key(|word| Reverse(word.len()));
    words
}

impl Details {
    /// Returns the texts that a search looks in.
    pub fn searched_texts(&self) -> [Option<&str>; 3] {
        [
            Some(&self.title),
            self.reference.as_deref(),
            self.description.as_deref(),
        ]
    }

    /// Returns the words under which the item is indexed. A word with a number in it is also
    /// indexed from its first digit on, so that `700` finds `MT700`.
    pub fn words(&self) -> BTreeSet<String> {
        let mut words = BTreeSet::new();
        for word in self.searched_texts().into_iter().flatten().flat_map(split) {
            if let Some(first_digit) = word.find(char::is_numeric) {
                words.insert(word[first_digit..].to_owned());
            }
            words.insert(word);
        }
        words
    }
}

/// Splits text at separators and at Unicode's word boundaries, by which each Chinese character is
/// a word.
fn split(text: &str) -> impl Iterator<Item = String> {
    text.split(is_separator)
        .flat_map(str::split_word_bounds)
        .map(normalize)
        .filter(|word| !word.is_empty())
}

fn is_separator(character: char) -> bool {
    character.is_whitespace() || character.is_control() || SEPARATORS.contains(character)
}

/// Returns the start of a word in lower case, without its invisible characters.
fn normalize(word: &str) -> String {
    word.chars()
        .filter(|character| !is_invisible(*character))
        .flat_map(char::to_lowercase)
        .take(MAX_WORD_CHARS)
        .collect()
}

/// Returns whether a character is a soft hyphen, a joiner, or a mark of direction or of style.
fn is_invisible(character: char) -> bool {
    matches!(
        character,
        '\u{ad}'
            | '\u{200c}'..='\u{200f}'
            | '\u{202a}'..='\u{202e}'
            | '\u{2060}'..='\u{206f}'
            | '\u{fe0f}'
            | '\u{feff}'
    )
}
