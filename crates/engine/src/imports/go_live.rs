//! Turns the staged rows of imports into items, and clears away the imports that were discarded.
//!
//! A chunk of rows becomes items in the same transaction that removes it from the staging table. So
//! after a crash the import goes on where it was, and creates nothing twice.

use dueline_domain::{Id, Refusal, worklist::ItemOrigin};
use dueline_store::{
    Access,
    history::Actor,
    imports::{self, Import, Stage},
    worklist::items::{self, Lock},
};
use jiff::SignedDuration;

use super::{
    CHUNK_BYTES,
    item_rows::ItemRow,
    matching::{Matcher, RowMatch},
    outcome::note_problems,
    undo::MOST_ROWS_TO_UNDO,
};
use crate::{
    CHUNK, Context, Engine, Result,
    ledger::subject_taken,
    worklist::{Draft, store_drafts},
};

/// An upload that has staged nothing for this long is taken to have died with its node.
const STALLED_AFTER: SignedDuration = SignedDuration::from_hours(1);

impl Engine {
    /// Does one transaction's worth of the oldest import's work. Returns false if no import has
    /// any.
    pub async fn step_imports(&self) -> Result<bool> {
        let stalled_before = self.node.clock.now() - STALLED_AFTER;
        let next = self
            .database
            .run(Access::Read, move |tx| {
                imports::next_with_work(tx, stalled_before)
            })
            .await?;
        let Some(Import { id, org, .. }) = next else {
            return Ok(false);
        };

        self.as_system(Access::Write, org, move |cx| advance(cx, id))
            .await?;
        Ok(true)
    }
}

/// Does what an import's stage calls for. Another node may have moved it on since it was picked.
fn advance(cx: &mut Context, id: Id) -> Result<()> {
    let Some(mut import) = imports::lock(&mut cx.tx, id)? else {
        return Ok(());
    };
    match import.stage {
        Stage::Checking => {
            if import.touched_at < cx.now - STALLED_AFTER {
                import.stage = Stage::Discarded;
                imports::save(&mut cx.tx, &import)?;
            }
        }
        Stage::Staged => {
            cx.in_chunks(|cx| make_chunk_live(cx, &mut import))?;
            imports::save(&mut cx.tx, &import)?;
        }
        Stage::Discarded => {
            let removed = take_chunk(cx, id)?;
            if removed.rows.is_empty() {
                imports::remove(&mut cx.tx, id)?;
            }
        }
        Stage::Live => {}
    }
    Ok(())
}

/// The staged rows that go live together.
struct Chunk {
    rows: Vec<ItemRow>,
    is_last: bool,
}

/// Removes the next staged rows: a full chunk, or fewer if they are large.
fn take_chunk(cx: &mut Context, import: Id) -> Result<Chunk> {
    let sizes = imports::row_sizes(&mut cx.tx, import, CHUNK)?;
    let mut count = 0;
    let mut bytes = 0;
    while count < sizes.len() && bytes < CHUNK_BYTES {
        bytes += sizes[count];
        count += 1;
    }

    let rows = imports::take_rows(&mut cx.tx, import, count)?;
    Ok(Chunk {
        rows,
        is_last: count == sizes.len() && count < CHUNK,
    })
}

/// Turns the next chunk into items, and updates `import`. Returns whether rows are left.
fn make_chunk_live(cx: &mut Context, import: &mut Import) -> Result<bool> {
    // The items' history names whoever uploaded the file.
    cx.actor = Actor {
        user: Some(import.actor.clone()),
        via: None,
        credential: Some(import.credential),
    };

    let chunk = take_chunk(cx, import.id)?;
    let mut new_rows = update_known_items(cx, import, chunk.rows)?;
    let drafted = draft_items(cx, import, &mut new_rows)?;
    store_items(cx, import, &drafted)?;

    if chunk.is_last {
        import.stage = Stage::Live;
    }
    // The balancer is woken only at the end, so that it deals the whole file in rank order.
    cx.wakes_balancer = chunk.is_last;
    Ok(!chunk.is_last)
}

/// Applies the rows that stand for items which are there, and returns the others.
fn update_known_items(
    cx: &mut Context,
    import: &mut Import,
    rows: Vec<ItemRow>,
) -> Result<Vec<ItemRow>> {
    let matcher = Matcher {
        entity: &import.entity,
        sender: &import.actor,
        terms: import.terms,
    };
    let matches = matcher.match_rows(cx, &rows, Lock::Wait)?;

    let mut new_rows = Vec::with_capacity(rows.len());
    for ((line, row), found) in rows.into_iter().zip(matches) {
        match found {
            RowMatch::New => new_rows.push((line, row)),
            RowMatch::Known | RowMatch::MovedSince => import.progress.unchanged += 1,
            RowMatch::Changed(correction) => {
                correction.apply(cx, &import.actor)?;
                import.progress.changed += 1;
            }
            RowMatch::Refused(refusal) => skip_row(cx, import, line, refusal)?,
        }
    }
    Ok(new_rows)
}

fn skip_row(cx: &mut Context, import: &mut Import, line: u64, refusal: Refusal) -> Result<()> {
    import.progress.skipped += 1;
    note_problems(&mut import.progress.problems, line, refusal);
    imports::add_skips(&mut cx.tx, import.id, &[line])
}

/// The drafts of a chunk's items.
#[derive(Default)]
struct Drafted<'a> {
    drafts: Vec<Draft<'a>>,
    /// The line in the file of each draft.
    lines: Vec<u64>,
}

/// Drafts an item for each row. A row is skipped if the settings have changed since it was checked,
/// and no longer allow it.
fn draft_items<'a>(
    cx: &mut Context,
    import: &mut Import,
    rows: &'a mut [ItemRow],
) -> Result<Drafted<'a>> {
    let named_orders = rows.iter().map(|(_, new)| new.order.as_deref());
    let orders = cx.orders(&import.entity, named_orders)?;
    let ids = items::reserve_ids(&mut cx.tx, rows.len())?;

    let mut drafted = Drafted::default();
    for (id, (line, new)) in ids.into_iter().zip(rows) {
        if new.received_at.is_none() {
            new.received_at = Some(orders.received_at(new.order.as_deref(), import.created_at));
        }
        match Draft::new(id, new, &orders, cx.office, cx.now) {
            Ok(mut draft) => {
                if import.terms.is_by_lead {
                    draft.inherit_past(cx)?;
                }
                drafted.drafts.push(draft);
                drafted.lines.push(*line);
            }
            Err(refusal) => skip_row(cx, import, *line, refusal)?,
        }
    }
    Ok(drafted)
}

/// Stores the drafts, except those whose subject an unfinished item already has.
fn store_items(cx: &mut Context, import: &mut Import, drafted: &Drafted) -> Result<()> {
    let origin = ItemOrigin {
        import: Some(import.id),
        ..ItemOrigin::default()
    };
    let duplicates = store_drafts(cx, &drafted.drafts, &origin)?;

    let progress = &mut import.progress;
    progress.created += (drafted.drafts.len() - duplicates.len()) as u64;
    progress.duplicates += duplicates.len() as u64;
    if progress.rows <= MOST_ROWS_TO_UNDO {
        let numbered = drafted.drafts.iter().enumerate();
        let stored = numbered.filter(|(index, _)| !duplicates.contains(index));
        progress
            .created_items
            .extend(stored.map(|(_, draft)| draft.item.id));
    }

    for index in duplicates {
        note_problems(
            &mut progress.problems,
            drafted.lines[index],
            subject_taken(),
        );
    }
    Ok(())
}
