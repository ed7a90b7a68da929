//! The secret headers of a webhook. Their values are read from the operator's files for each call,
//! and are taken out of whatever the host sends back.

use std::fs;

use aho_corasick::{AhoCorasick, MatchKind};
use dueline_domain::{Refusal, step::Step};
use reqwest::header::HeaderValue;
use url::Url;

use crate::Config;

/// What stands in a response in place of a secret.
const MASK: &[u8] = b"[secret]";

/// Returns the names and values of a step's secret headers.
pub(super) fn read_headers<'a>(
    config: &Config,
    url: &Url,
    step: &'a Step,
) -> Result<Vec<(&'a str, HeaderValue)>, Refusal> {
    let mut headers = Vec::new();
    for (name, secret) in step.secret_headers.iter().flatten() {
        let unusable = |cause: String| Refusal::invalid(format!("secret_headers.{name}"), cause);

        let path = config.secret_file(url, name, secret)?;
        let text = fs::read_to_string(path)
            .map_err(|error| unusable(format!("its file can't be read: {error}")))?;
        let value = HeaderValue::from_str(text.trim()).ok();
        let Some(mut value) = value.filter(|value| !value.is_empty()) else {
            return Err(unusable("its file must have one line of text".to_owned()));
        };

        value.set_sensitive(true);
        headers.push((name.as_str(), value));
    }
    Ok(headers)
}

/// Masks secrets in a response that arrives in pieces, because some hosts repeat a key that they
/// refuse.
pub(super) struct Masker {
    secrets: AhoCorasick,
    /// The end of what has arrived, in which a secret may have begun.
    pending: Vec<u8>,
}

impl Masker {
    /// A value such as `Bearer abc` is also masked without its first word.
    pub fn new<'a>(values: impl Iterator<Item = &'a HeaderValue>) -> Self {
        let mut patterns = Vec::new();
        for value in values.map(HeaderValue::as_bytes) {
            patterns.push(value);
            patterns.extend(value.splitn(2, |byte| *byte == b' ').nth(1));
        }
        let secrets = AhoCorasick::builder()
            .match_kind(MatchKind::LeftmostLongest)
            .build(patterns)
            .expect("a few short patterns fit");
        Self {
            secrets,
            pending: Vec::new(),
        }
    }

    /// Takes the next piece, and returns what is safe to pass on.
    pub fn push(&mut self, piece: &[u8]) -> Vec<u8> {
        self.pending.extend(piece);
        let undecided = self.secrets.max_pattern_len();
        self.take_masked(self.pending.len().saturating_sub(undecided))
    }

    /// Returns the rest, once the response has ended.
    pub fn finish(&mut self) -> Vec<u8> {
        self.take_masked(self.pending.len())
    }

    /// Takes the first `decided` bytes that are pending, and all of a secret that begins in them.
    fn take_masked(&mut self, decided: usize) -> Vec<u8> {
        let mut passed = Vec::with_capacity(self.pending.len());
        let mut position = 0;
        for found in self.secrets.find_iter(&self.pending) {
            if found.start() >= decided {
                break;
            }
            passed.extend(&self.pending[position..found.start()]);
            passed.extend(MASK);
            position = found.end();
        }

        let end = position.max(decided);
        passed.extend(&self.pending[position..end]);
        self.pending.drain(..end);
        passed
    }
}

#[cfg(test)]
mod tests {
    use super::{HeaderValue, Masker};

    #[test]
    fn a_secret_is_masked_wherever_the_response_is_split() {
        let response = b"Bearer s3cret: the key s3cret is wrong";
        for size in 1..response.len() {
            let mut masker = Masker::new([HeaderValue::from_static("Bearer s3cret")].iter());
            let mut passed = Vec::new();
            for piece in response.chunks(size) {
                passed.extend(masker.push(piece));
            }
            passed.extend(masker.finish());

            assert_eq!(passed, b"[secret]: the key [secret] is wrong");
        }
    }
}
