//! The words of the full-text search: those under which a text is indexed, and those that a query
//! looks for. The store keeps the index, which can only be searched by the starts of words.
//!
//! A change to the indexed words needs a migration that builds the index again.

use std::{cmp::Reverse, collections::BTreeSet};

use serde_json::Value;

use super::{
    Details,
    spelling::{decompose, spellings, split},
};
#[allow(deprecated)]
pub use crate::compat::sought;

/// A longer word is cut to this many characters.
const MAX_WORD_CHARS: usize = 40;

/// A query's words beyond this many are ignored.
const MAX_QUERY_WORDS: usize = 16;

/// A query needs this many digits to find a number by its end.
const MIN_TAIL_DIGITS: usize = 3;

/// How many words of a mail's subject are searched for a reference.
const MAX_SUBJECT_PARTS: usize = 120;

/// The most words that such a reference may have. `LC 27 0042` has three.
const MAX_REFERENCE_PARTS: usize = 6;

/// One word of a query. A text matches it if any of its words starts with any of the prefixes.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Term {
    pub prefixes: Vec<String>,
}

/// Returns the terms of a search query, which must all match. The longest words come first, as they
/// are likely the rarest.
pub fn terms_of_query(query: &str) -> Vec<Term> {
    let query = decompose(query);
    let mut words: Vec<&str> = split(&query).take(MAX_QUERY_WORDS).collect();

    // `XX12 3456` must find `XX123456`, in which the second word starts nowhere.
    let as_one_word = joined_if_number(&words);
    words.sort_by_key(|word| Reverse(word.len()));

    let mut terms = Vec::new();
    for word in words {
        let mut prefixes = prefixes_for(word);
        if let Some(joined) = &as_one_word {
            prefixes.extend(prefixes_for(joined));
        }
        terms.push(Term { prefixes });
    }
    terms
}

/// Returns the words of a search query in their plainest spelling, the longest first.
pub fn of_query(query: &str) -> Vec<String> {
    let terms = terms_of_query(query).into_iter();
    terms.map(|mut term| term.prefixes.swap_remove(0)).collect()
}

fn prefixes_for(word: &str) -> Vec<String> {
    let mut prefixes: Vec<String> = spellings(word).iter().map(|word| cut(word)).collect();
    if word.len() >= MIN_TAIL_DIGITS && word.bytes().all(|byte| byte.is_ascii_digit()) {
        prefixes.push(backwards(word));
    }
    prefixes
}

/// Returns a reference as one word, which is among those that its item is indexed under.
pub fn of_reference(reference: &str) -> String {
    let joined: String = split(&decompose(reference)).collect();
    cut(&spellings(&joined).swap_remove(0))
}

/// Returns what [`of_reference`] gives for each reference that a mail's subject may have in it.
pub fn possible_references(subject: &str) -> BTreeSet<String> {
    // Dashes and slashes don't end a reference, because LC-1/2 is not LC-1.
    let ends_word = |letter: char| letter.is_whitespace() || ":;,#()[]<>".contains(letter);
    let words = subject.split(ends_word).filter(|word| !word.is_empty());
    let parts: Vec<&str> = words.take(MAX_SUBJECT_PARTS).collect();

    let mut references = BTreeSet::new();
    for length in 1..=MAX_REFERENCE_PARTS {
        for run in parts.windows(length) {
            references.insert(of_reference(&run.concat()));
        }
    }
    references
}

/// Returns the words under which a text is indexed.
pub fn of_text(text: &str) -> BTreeSet<String> {
    let mut words = BTreeSet::new();
    add_text(&mut words, text);
    words
}

impl Details {
    /// Returns the texts that a search looks in. It also looks in the values of the item's fields,
    /// in its notes, and in the name of its customer.
    pub fn all_searched_texts(&self) -> [Option<&str>; 8] {
        let message = self.message.as_ref();
        [
            Some(&self.title),
            self.reference.as_deref(),
            self.description.as_deref(),
            self.customer.as_deref(),
            self.order.as_deref(),
            self.contract.as_ref().map(|contract| contract.id.as_str()),
            message.and_then(|message| message.r#type.as_deref()),
            message.and_then(|message| message.sender.as_deref()),
        ]
    }

    /// Returns the words under which the item's details are indexed.
    pub fn words(&self) -> BTreeSet<String> {
        let mut words = BTreeSet::new();
        for text in self.all_searched_texts().into_iter().flatten() {
            add_text(&mut words, text);
        }

        for value in self.fields.values() {
            match value {
                Value::String(text) => add_text(&mut words, text),
                Value::Number(number) => add_text(&mut words, &number.to_string()),
                _ => {}
            }
        }

        // A reference is one identifier, even if it is written with spaces.
        if let Some(reference) = &self.reference {
            let joined: String = split(&decompose(reference)).collect();
            add_word(&mut words, &joined);
        }
        words
    }
}

/// Adds each word of a text. A number with dashes, such as `LC-4711`, is also added without them.
fn add_text(words: &mut BTreeSet<String>, text: &str) {
    for between_spaces in decompose(text).split_whitespace() {
        let parts: Vec<&str> = split(between_spaces).collect();
        for part in &parts {
            add_word(words, part);
        }
        if let Some(joined) = joined_if_number(&parts) {
            add_word(words, &joined);
        }
    }
}

/// Adds a word in each of its spellings. A word with a number in it is also added from its first
/// digit on, so that `700` finds `MT700`, and each number is added [`backwards`].
fn add_word(words: &mut BTreeSet<String>, word: &str) {
    for spelling in spellings(word) {
        if let Some(first_digit) = spelling.find(char::is_numeric) {
            words.insert(cut(&spelling[first_digit..]));
        }
        if !spelling.is_empty() {
            words.insert(cut(&spelling));
        }
    }

    for number in word.split(|character: char| !character.is_ascii_digit()) {
        if number.len() > MIN_TAIL_DIGITS {
            words.insert(backwards(number));
        }
    }
}

/// Returns several words as one, if they have a digit and so may be parts of one identifier.
fn joined_if_number(words: &[&str]) -> Option<String> {
    let has_digit = words.iter().any(|word| word.contains(char::is_numeric));
    (words.len() > 1 && has_digit).then(|| words.concat())
}

/// Returns a number with its last digit first, so that its end is the start of a word. The slash
/// sets it apart from real words, which never have one.
fn backwards(number: &str) -> String {
    let digits: String = number.chars().rev().take(MAX_WORD_CHARS).collect();
    format!("/{digits}")
}

fn cut(word: &str) -> String {
    word.chars().take(MAX_WORD_CHARS).collect()
}
