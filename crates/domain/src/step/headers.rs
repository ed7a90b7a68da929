//! Checks the headers that an `http` step sends besides Dueline's own.

use std::collections::BTreeSet;

use super::Step;
use crate::{Key, Problems, Refusal};

const MOST_HEADERS: usize = 20;
const NAME_CHARS: usize = 100;
const VALUE_CHARS: usize = 2_000;

/// The headers that HTTP itself or Dueline sets, and the beginnings of more of them.
const RESERVED: [&str; 5] = [
    "host",
    "connection",
    "content-length",
    "content-type",
    "transfer-encoding",
];
const RESERVED_PREFIXES: [&str; 2] = ["webhook-", "dueline-"];

impl Step {
    pub(super) fn check_headers(&self) -> Result<(), Refusal> {
        let mut problems = Problems::default();
        let mut names = BTreeSet::new();

        for (name, value) in self.headers.iter().flatten() {
            let field = format!("headers.{name}");
            self.check_header_name(&field, name, &mut names, &mut problems);
            problems.text(&field, Some(value), VALUE_CHARS);
            if !value.chars().all(|letter| matches!(letter, ' '..='~')) {
                problems.add(field, "must be one line of plain ASCII text");
            }
        }

        for (name, secret) in self.secret_headers.iter().flatten() {
            let field = format!("secret_headers.{name}");
            self.check_header_name(&field, name, &mut names, &mut problems);
            // The message doesn't quote it, in case it is the secret itself.
            if secret.parse::<Key>().is_err() || secret.starts_with('.') {
                problems.add(
                    field,
                    "must be the name of a secret's file, and not its value",
                );
            }
        }

        if names.len() > MOST_HEADERS {
            problems.add("headers", format!("a step has at most {MOST_HEADERS}"));
        }
        problems.finish()
    }

    /// Checks a header's name, and adds it to those that have been `seen`.
    fn check_header_name(
        &self,
        field: &str,
        name: &str,
        seen: &mut BTreeSet<String>,
        problems: &mut Problems,
    ) {
        let name = name.to_ascii_lowercase();
        let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "-_.".contains(letter);
        let is_reserved = RESERVED.contains(&name.as_str())
            || RESERVED_PREFIXES
                .iter()
                .any(|prefix| name.starts_with(prefix));

        if self.http.is_none() {
            problems.add(field, "is only for a step that calls a host");
        } else if !(1..=NAME_CHARS).contains(&name.len()) || !name.chars().all(is_plain) {
            problems.add(
                field,
                "needs a name of letters, digits and hyphens, such as X-Api-Key",
            );
        } else if is_reserved {
            problems.add(field, "is a header that Dueline sets itself");
        } else if !seen.insert(name) {
            problems.add(field, "is given twice");
        }
    }
}
