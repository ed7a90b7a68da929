//! The link from an item to the page of the host application on which the work is done.
//!
//! An action's `url` setting is a template such as `https://host.example/lc/{subject.id}`.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::Item;

/// The characters to percent-encode: all but those that RFC 3986 calls unreserved.
const ENCODED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'~');

/// Reads the value that replaces a placeholder.
type ReadValue = fn(&Item) -> Option<String>;

const PLACEHOLDERS: [(&str, ReadValue); 11] = [
    ("{id}", |item| Some(item.id.to_string())),
    ("{entity}", |item| Some(item.entity.to_string())),
    ("{reference}", |item| item.details.reference.clone()),
    ("{title}", |item| Some(item.details.title.clone())),
    ("{order}", |item| item.details.order.clone()),
    ("{customer}", |item| item.details.customer.clone()),
    ("{subject.type}", |item| {
        Some(item.details.subject.as_ref()?.r#type.clone())
    }),
    ("{subject.id}", |item| {
        Some(item.details.subject.as_ref()?.id.clone())
    }),
    ("{subject.sub_id}", |item| {
        item.details.subject.as_ref()?.sub_id.clone()
    }),
    ("{contract.type}", |item| {
        Some(item.details.contract.as_ref()?.r#type.clone())
    }),
    ("{contract.id}", |item| {
        Some(item.details.contract.as_ref()?.id.clone())
    }),
];

/// Refuses a template that could run script, or that would let an item's text choose the server
/// that the link leads to.
pub(crate) fn check(template: &str) -> Result<(), String> {
    let Some(after_scheme) = template
        .strip_prefix("https://")
        .or(template.strip_prefix("http://"))
    else {
        return Err("must start with https:// or http://".into());
    };

    let host = after_scheme
        .split(['/', '?', '#'])
        .next()
        .unwrap_or_default();
    if host.is_empty() || host.contains('{') {
        return Err("must name its host, without a placeholder".into());
    }

    let known = PLACEHOLDERS.map(|(placeholder, _)| placeholder);
    let mut without_known = template.to_owned();
    for placeholder in known {
        without_known = without_known.replace(placeholder, "");
    }
    if without_known.contains(['{', '}']) {
        return Err(format!(
            "has an unknown placeholder; use {}",
            known.join(", ")
        ));
    }
    Ok(())
}

/// Replaces each placeholder with the item's value, or with nothing if the item has none.
pub(super) fn fill(template: &str, item: &Item) -> String {
    let mut link = template.to_owned();
    for (placeholder, read_value) in PLACEHOLDERS {
        if template.contains(placeholder) {
            let value = read_value(item).unwrap_or_default();
            link = link.replace(placeholder, &escaped(&value));
        }
    }
    link
}

/// Percent-encodes text, so that it can be one segment of a path or one value of a query.
pub fn escaped(text: &str) -> String {
    utf8_percent_encode(text, ENCODED).to_string()
}
