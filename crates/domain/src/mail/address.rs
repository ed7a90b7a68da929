//! Mail addresses, and the patterns that match senders. A pattern is an address or a domain.

use std::collections::HashMap;

use email_address::{EmailAddress, Options};

use crate::{Key, Problems, office::Office};

/// Returns whether a text is a bare mail address, without a name.
pub fn is_address(text: &str) -> bool {
    let options = Options::default().without_display_text();
    EmailAddress::parse_with_options(text, options).is_ok()
}

pub(super) fn check_pattern(problems: &mut Problems, field: &str, pattern: &str) {
    let as_address = format!("anyone@{}", without_at(pattern));
    if !is_address(pattern) && !is_address(&as_address) {
        problems.add(
            field,
            format!("{pattern:?} is neither a mail address nor a domain"),
        );
    }
}

/// Returns whether a sender has the pattern's address, or is in its domain. Case is ignored.
pub(super) fn matches(pattern: &str, sender: &str) -> bool {
    let domain = sender.rsplit_once('@').map(|(_, domain)| domain);
    pattern.eq_ignore_ascii_case(sender)
        || domain.is_some_and(|domain| without_at(pattern).eq_ignore_ascii_case(domain))
}

/// A domain may be written with an `@` before it.
fn without_at(pattern: &str) -> &str {
    pattern.strip_prefix('@').unwrap_or(pattern)
}

/// Checks each customer's `mail_from`. No two customers may have the same pattern.
pub(crate) fn check_customers(office: &Office, problems: &mut Problems) {
    let mut owners = HashMap::new();
    for (key, customer) in &office.customers {
        for pattern in &customer.mail_from {
            let field = format!("customers.{key}.mail_from");
            check_pattern(problems, &field, pattern);

            let owner = owners
                .entry(without_at(pattern).to_lowercase())
                .or_insert(key);
            if *owner != key {
                problems.add(
                    field,
                    format!("the customer \"{owner}\" has {pattern:?} too"),
                );
            }
        }
    }
}

impl Office {
    /// Returns the customer who has a sender's address, or else the one who has its domain.
    pub fn customer_of_sender(&self, sender: &str) -> Option<&Key> {
        let mut by_domain = None;
        for (key, customer) in &self.customers {
            for pattern in &customer.mail_from {
                if pattern.eq_ignore_ascii_case(sender) {
                    return Some(key);
                }
                if matches(pattern, sender) {
                    by_domain = Some(key);
                }
            }
        }
        by_domain
    }
}
