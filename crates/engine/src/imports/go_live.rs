//! Making staged rows live. A chunk of rows becomes items in the transaction that removes it, so after a crash the
//! import goes on where it was, and makes nothing twice.

use dueline_domain::{
    Id,
    worklist::{Change, Event, NewItem},
};
use dueline_store::{
    Access,
    history::Actor,
    imports::{self, Import, Stage},
    worklist::items,
};
use jiff::SignedDuration;

use super::{CHUNK_BYTES, note};
use crate::{
    CHUNK, Context, Engine, Result,
    ledger::subject_taken,
    worklist::{Draft, store_drafts},
};

/// An upload that has been silent this long has died with its node.
const STALE: SignedDuration = SignedDuration::from_hours(1);

impl Engine {
    /// Does some of the oldest import's work. Answers false if no import has any.
    pub async fn step_imports(&self) -> Result<bool> {
        let stale = self.node.clock.now() - STALE;
        let next = self
            .database
            .run(Access::Read, move |tx| imports::next_with_work(tx, stale))
            .await?;
        let Some(Import { id, org, .. }) = next else {
            return Ok(false);
        };
        self.as_system(Access::Write, org, move |cx| step(cx, id))
            .await
            .map(|()| true)
    }
}

fn step(cx: &mut Context, id: Id) -> Result<()> {
    let Some(mut import) = imports::lock(&mut cx.tx, id)? else {
        return Ok(());
    };
    match import.stage {
        Stage::Staged => _ = cx.in_chunks(|cx| make_live(cx, &mut import))?,
        Stage::Checking if import.touched_at < cx.now - STALE => import.stage = Stage::Discarded,
        Stage::Discarded if take_chunk(cx, id)?.rows.is_empty() => {
            return imports::remove(&mut cx.tx, id);
        }
        _ => return Ok(()),
    }
    imports::save(&mut cx.tx, &import)
}

/// The staged rows that go live together.
struct Chunk {
    /// Each item with its line in the file.
    rows: Vec<(u64, NewItem)>,
    is_last: bool,
}

/// Removes the next staged rows: a full chunk, or fewer where they are large.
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

/// Returns whether rows are left.
fn make_live(cx: &mut Context, import: &mut Import) -> Result<bool> {
    cx.actor = Actor {
        user: Some(import.actor.clone()),
        via: None,
        credential: Some(import.credential),
    };
    let Chunk { mut rows, is_last } = take_chunk(cx, import.id)?;
    let progress = &mut import.progress;
    let orders = cx.orders(
        &import.entity,
        rows.iter().map(|(_, new)| new.order.as_deref()),
    )?;
    for (_, new) in &mut rows {
        new.received_at
            .get_or_insert(orders.received_at(new.order.as_deref(), import.created_at));
    }
    let (mut lines, mut drafts) = (Vec::new(), Vec::new());
    for (id, (line, new)) in items::draw_ids(&mut cx.tx, rows.len())?
        .into_iter()
        .zip(&rows)
    {
        match Draft::new(id, new, &orders, cx.office, cx.now) {
            Ok(draft) => {
                lines.push(*line);
                drafts.push(draft);
            }
            // The settings have changed since the row was checked.
            Err(refusal) => {
                progress.skipped += 1;
                note(&mut progress.problems, *line, refusal);
            }
        }
    }
    let left_out = store_drafts(
        cx,
        &drafts,
        &Change::new(Event::Created).with("import", import.id),
    )?;
    progress.created += (drafts.len() - left_out.len()) as u64;
    progress.duplicates += left_out.len() as u64;
    left_out
        .into_iter()
        .for_each(|index| note(&mut progress.problems, lines[index], subject_taken()));
    if is_last {
        import.stage = Stage::Live;
    }
    // The manager is woken at the end, so that it deals the whole file in rank order.
    cx.wakes_balancer = import.stage == Stage::Live;
    Ok(import.stage == Stage::Staged)
}
