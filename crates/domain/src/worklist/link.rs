//! The link from an item into the host.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::Item;

const UNRESERVED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'~');

type Field = fn(&Item) -> Option<String>;

const PLACEHOLDERS: [(&str, Field); 11] = [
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

/// Refuses a template that could run script, or that would let an item's text choose the host.
pub(crate) fn check(template: &str) -> Result<(), String> {
    let rest = template
        .strip_prefix("https://")
        .or_else(|| template.strip_prefix("http://"));
    let host = rest
        .ok_or("must start with https:// or http://")?
        .split(['/', '?', '#'])
        .next()
        .unwrap_or_default();
    if host.is_empty() || host.contains('{') {
        return Err("must name its host, without a placeholder".into());
    }
    if PLACEHOLDERS
        .iter()
        .fold(template.to_owned(), |rest, (name, _)| {
            rest.replace(name, "")
        })
        .contains(['{', '}'])
    {
        return Err(format!(
            "has an unknown placeholder; use {}",
            PLACEHOLDERS.map(|(name, _)| name).join(", ")
        ));
    }
    Ok(())
}

pub(super) fn fill(template: &str, item: &Item) -> String {
    PLACEHOLDERS
        .iter()
        .filter(|(name, _)| template.contains(name))
        .fold(template.to_owned(), |link, (name, field)| {
            link.replace(name, &escaped(&field(item).unwrap_or_default()))
        })
}

/// Any text as one segment of a path, or one value of a query.
pub fn escaped(text: &str) -> String {
    utf8_percent_encode(text, UNRESERVED).to_string()
}
