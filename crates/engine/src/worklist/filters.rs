//! The filters that a person keeps.

use std::collections::BTreeMap;

use dueline_domain::{Problems, worklist::Filter};
use dueline_store::access::accounts;

use crate::{Context, Result};

const MOST: usize = 20;
const NAME_CHARS: usize = 40;

/// The one that the caller's list opens with.
pub fn default_filter(cx: &mut Context) -> Result<Filter> {
    Ok(accounts::default_filter(&mut cx.tx, cx.key)?.unwrap_or_default())
}

pub fn set_default_filter(cx: &mut Context, filter: &Filter) -> Result<()> {
    cx.require_in_person()?;
    accounts::set_default_filter(&mut cx.tx, cx.key, filter)
}

pub fn saved_filters(cx: &mut Context) -> Result<BTreeMap<String, Filter>> {
    accounts::saved_filters(&mut cx.tx, cx.key)
}

/// Keeps a filter under a name or, without a filter, forgets the name.
pub fn save_filter(cx: &mut Context, name: &str, filter: Option<Filter>) -> Result<()> {
    cx.require_in_person()?;
    let (mut saved, mut problems) = (saved_filters(cx)?, Problems::default());
    saved.remove(name);
    saved.extend(filter.map(|filter| (name.to_owned(), filter)));
    if name.chars().count() > NAME_CHARS {
        problems.add("name", format!("must have at most {NAME_CHARS} characters"));
    }
    if saved.len() > MOST {
        problems.add(
            "name",
            format!("you can keep {MOST} filters; forget one first"),
        );
    }
    problems.finish()?;
    accounts::set_saved_filters(&mut cx.tx, cx.key, &saved)
}
