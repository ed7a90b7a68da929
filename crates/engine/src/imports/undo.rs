//! Takes back an import of items that nobody has worked on yet.

use std::collections::HashSet;

use dueline_domain::{Id, Refusal, worklist::State};
use dueline_store::{
    history,
    imports::{self, Import, Stage},
    worklist::items::{self, Lock},
};

use super::{ImportView, Importable, view::visible_import};
use crate::{Context, Result};

/// An import is undone in one transaction, which limits its size.
pub(super) const MOST_ROWS_TO_UNDO: u64 = 10_000;

/// Cancels all the items that an import has created. Its file can then be imported again. Undoing
/// it a second time changes nothing.
pub fn undo(cx: &mut Context, id: Id) -> Result<ImportView> {
    imports::lock(&mut cx.tx, id)?;
    let mut import = visible_import(cx, id)?;
    cx.require(Importable::Items.roles())?;
    if import.progress.undone_at.is_some() {
        return super::import(cx, id);
    }
    if let Some(cause) = undo_blocker(&import) {
        return Err(Refusal::conflict("not-undoable", cause).into());
    }

    let ids = std::mem::take(&mut import.progress.created_items);
    let live = items::live(&mut cx.tx, cx.org, ids.iter().copied(), Lock::Wait)?;
    require_untouched(cx, &ids)?;
    for item in live {
        if !item.phase().is_finished() {
            cx.change(item, |item, cx| item.undo_import(id, cx.key, cx.now))?;
        }
    }

    import.progress.undone_at = Some(cx.now);
    imports::save(&mut cx.tx, &import)?;
    imports::forget_file(&mut cx.tx, id)?;
    super::import(cx, id)
}

/// Returns why an import can't be undone, whatever has happened to its items.
pub(super) fn undo_blocker(import: &Import) -> Option<&'static str> {
    let progress = &import.progress;
    if import.stage != Stage::Live {
        Some("the import is still creating its items")
    } else if progress.changed > 0 {
        Some("the import has updated items, which can't be put back; import the earlier file again")
    } else if progress.created == 0 {
        Some("the import has created no item")
    } else if progress.rows > MOST_ROWS_TO_UNDO {
        Some("the import has more than the limit of 10,000 rows")
    } else if progress.created_items.is_empty() {
        Some("the import is from an earlier version of Dueline, which didn't note its items")
    } else {
        None
    }
}

/// Refuses if anyone has worked on one of the items. Those that were cancelled don't count.
fn require_untouched(cx: &mut Context, ids: &[Id]) -> Result<()> {
    let mut touched = items::get_all(&mut cx.tx, cx.org, &ids.iter().copied().collect())?;
    let with_additions: HashSet<_> = history::items_with_additions(&mut cx.tx, ids)?
        .into_iter()
        .collect();
    touched.retain(|item| item.state != State::Cancelled);
    touched.retain(|item| item.has_been_worked_on() || with_additions.contains(&item.id));

    let Some(first) = touched.iter().min_by_key(|item| item.id) else {
        return Ok(());
    };
    let message = format!(
        "work has begun on {} of its items, such as item {}, {:?}; cancel the others one by one",
        touched.len(),
        first.id,
        first.details.title
    );
    Err(Refusal::conflict("worked-on", message).into())
}
