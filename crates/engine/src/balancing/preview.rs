//! Shows how other balancing rules would rank today's items, before an admin saves those rules.

use dueline_domain::{
    balancing::{Balancing, Rank, Standing},
    office::{Office, Role, Settings},
    worklist::{Filter, State},
};
use dueline_store::worklist::lists;

use crate::{Context, Result, worklist::ItemView};

/// How many open items are ranked anew, from the top of the present order.
const ITEMS_TRIED: usize = 2_000;
/// How many items of the new order are shown.
const ITEMS_SHOWN: usize = 10;

/// The effect that other rules would have on an entity's open items.
pub struct RulesPreview {
    /// How many items each rule would rank. One more entry, the last, counts those that none would.
    pub matches: Vec<usize>,
    /// How many items would have another priority.
    pub changed: usize,
    /// The first items in the new order, each with its position in the old one, counted from 1.
    pub first: Vec<(usize, ItemView)>,
    /// Whether the entity may have more open items than were tried.
    pub truncated: bool,
}

/// Ranks the open items of the caller's active entity under other settings, and stores nothing.
pub fn preview(cx: &mut Context, balancing: Balancing) -> Result<RulesPreview> {
    cx.require(&[Role::Admin, Role::Auditor])?;
    let office = Office::new(Settings {
        balancing,
        ..Settings::clone(cx.office)
    });
    office.check()?;

    let open = Filter {
        state: Some(State::Open),
        waiting: Some(false),
        ..Filter::default()
    };
    let items = lists::unfinished(
        &mut cx.tx,
        cx.org,
        cx.entity,
        &open,
        cx.now,
        Rank::FIRST,
        ITEMS_TRIED,
    )?;
    let truncated = items.len() == ITEMS_TRIED;

    let no_rule = office.balancing.rules.len();
    let mut matches = vec![0; no_rule + 1];
    let mut changed = 0;
    let mut ranked = Vec::new();
    for (old_position, mut item) in (1..).zip(items) {
        let old_priority = item.standing.priority;
        item.standing = Standing::of(&item, &office, cx.now);
        if item.standing.priority != old_priority {
            changed += 1;
        }

        let rule = Standing::rule(&item, &office, cx.now).unwrap_or(no_rule);
        matches[rule] += 1;
        ranked.push((old_position, item));
    }

    ranked.sort_by_key(|(_, item)| item.standing.rank);
    let first = ranked
        .into_iter()
        .take(ITEMS_SHOWN)
        .map(|(old_position, item)| (old_position, cx.brief(item)))
        .collect();
    Ok(RulesPreview {
        matches,
        changed,
        first,
        truncated,
    })
}
