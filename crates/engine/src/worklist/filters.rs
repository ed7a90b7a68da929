//! The filters for lists of items that a person keeps with their account.

use std::collections::BTreeMap;

use dueline_domain::{Problems, worklist::Filter};
use dueline_store::access::accounts;

use crate::{Context, Result};

const MAX_SAVED_FILTERS: usize = 20;
const MAX_NAME_CHARS: usize = 40;

/// Returns the filter that the caller's list opens with.
pub fn default_filter(cx: &mut Context) -> Result<Filter> {
    Ok(accounts::default_filter(&mut cx.tx, cx.key)?.unwrap_or_default())
}

pub fn set_default_filter(cx: &mut Context, filter: &Filter) -> Result<()> {
    cx.require_in_person()?;
    accounts::set_default_filter(&mut cx.tx, cx.key, filter)
}

/// Returns the caller's saved filters, by name.
pub fn saved_filters(cx: &mut Context) -> Result<BTreeMap<String, Filter>> {
    accounts::saved_filters(&mut cx.tx, cx.key)
}

/// Saves a filter under a name. If `filter` is `None`, it removes the filter of that name.
pub fn save_filter(cx: &mut Context, name: &str, filter: Option<Filter>) -> Result<()> {
    cx.require_in_person()?;

    let mut saved = saved_filters(cx)?;
    if let Some(filter) = filter {
        saved.insert(name.to_owned(), filter);
    } else {
        saved.remove(name);
    }

    let mut problems = Problems::default();
    if name.chars().count() > MAX_NAME_CHARS {
        problems.add(
            "name",
            format!("must have at most {MAX_NAME_CHARS} characters"),
        );
    }
    if saved.len() > MAX_SAVED_FILTERS {
        problems.add(
            "name",
            format!("you can keep {MAX_SAVED_FILTERS} filters; forget one first"),
        );
    }
    problems.finish()?;

    accounts::set_saved_filters(&mut cx.tx, cx.key, &saved)
}
