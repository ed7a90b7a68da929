//! What other rules would make of today's items.

use dueline_domain::{
    balancing::{Balancing, Rank, Standing},
    office::{Office, Role, Settings},
    worklist::{Filter, State},
};
use dueline_store::worklist::lists;

use crate::{Context, Result, worklist::ItemView};

/// How many of an entity's items are tried, from the top.
const TRIED: usize = 2_000;
const SHOWN: usize = 10;

pub struct RulesPreview {
    /// How many items each rule would rank, and last how many none would.
    pub matches: Vec<usize>,
    /// How many would have another priority.
    pub changed: usize,
    /// The first in the new order, each with its position in the old, from 1.
    pub first: Vec<(usize, ItemView)>,
    pub truncated: bool,
}

/// In the active entity.
pub fn preview(cx: &mut Context, balancing: Balancing) -> Result<RulesPreview> {
    cx.require(&[Role::Admin, Role::Auditor])?;
    let office = Office::new(Settings { balancing, ..Settings::clone(cx.office) });
    office.check()?;
    let open = Filter { state: Some(State::Open), ..Filter::default() };
    let items = lists::unfinished(&mut cx.tx, cx.org, cx.entity, &open, cx.now, Rank::FIRST, TRIED)?;
    let (mut matches, mut changed, truncated) = (vec![0; office.balancing.rules.len() + 1], 0, items.len() == TRIED);
    let mut ranked = Vec::new();
    for (position, mut item) in (1..).zip(items) {
        let before = item.standing.priority;
        item.standing = Standing::of(&item, &office, cx.now);
        matches[Standing::rule(&item, &office, cx.now).unwrap_or(office.balancing.rules.len())] += 1;
        changed += usize::from(before != item.standing.priority);
        ranked.push((position, item));
    }
    ranked.sort_by_key(|(_, item)| item.standing.rank);
    let first = ranked.into_iter().take(SHOWN).map(|(position, item)| (position, cx.brief(item))).collect();
    Ok(RulesPreview { matches, changed, first, truncated })
}
