//! Splits text into words, and spells them so that case and accents make no difference to a search.

use unicode_normalization::UnicodeNormalization;
use unicode_segmentation::UnicodeSegmentation;

/// The punctuation that separates words. The last character is the zero-width space.
const SEPARATORS: &str = "-‐‒–—_.,:;!?/()[]'’\"\u{200b}";

const DIAERESIS: char = '\u{308}';

/// Returns a text in lower case, with each accent apart from its letter, and without invisible
/// characters. The other functions here expect text in this form.
pub(super) fn decompose(text: &str) -> String {
    text.nfkd()
        .flat_map(char::to_lowercase)
        .filter(|character| !is_invisible(*character))
        .collect()
}

/// Splits text at separators and at Unicode's word boundaries, by which each Chinese character is
/// a word.
pub(super) fn split(text: &str) -> impl Iterator<Item = &str> {
    text.split(is_separator)
        .flat_map(str::split_word_bounds)
        .filter(|word| !word.chars().all(is_accent))
}

/// Returns the ways in which people type a word on a keyboard without accents. Most words have one.
/// A word with an umlaut has two: `röder` is typed as `roder` or as `roeder`.
pub(super) fn spellings(word: &str) -> Vec<String> {
    let short = without_accents(word);
    if !word.contains([DIAERESIS, 'ø']) {
        return vec![short];
    }

    let written_out = word.replace(DIAERESIS, "e").replace('ø', "oe");
    vec![short, without_accents(&written_out)]
}

/// Returns the words of a name that can be typed in ASCII, in lower case and without accents.
pub(crate) fn ascii_words(name: &str) -> Vec<String> {
    without_accents(&decompose(name))
        .split(|letter: char| !letter.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_owned)
        .collect()
}

fn without_accents(word: &str) -> String {
    let mut plain = String::with_capacity(word.len());
    for character in word.chars() {
        // Unicode doesn't decompose these letters.
        match character {
            'ß' => plain.push_str("ss"),
            'æ' => plain.push_str("ae"),
            'œ' => plain.push_str("oe"),
            'ø' => plain.push('o'),
            'ł' => plain.push('l'),
            'đ' => plain.push('d'),
            'ı' => plain.push('i'),
            'ς' => plain.push('σ'),
            accent if is_accent(accent) => {}
            other => plain.push(other),
        }
    }
    plain
}

fn is_separator(character: char) -> bool {
    character.is_whitespace() || character.is_control() || SEPARATORS.contains(character)
}

/// Returns whether a character is a Latin, Greek or Cyrillic accent, or an Arabic vowel mark. The
/// marks of other scripts are parts of their letters, and stay.
fn is_accent(character: char) -> bool {
    matches!(character, '\u{300}'..='\u{36f}' | '\u{64b}'..='\u{65f}')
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
