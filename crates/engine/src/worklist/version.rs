//! Guards against acting on an outdated view of an item. A guard runs first in the transaction of
//! the use case that it protects, and keeps the item locked until that ends.
//!
//! What callers see as an item's `version` is its `revision` in the domain.

use dueline_domain::{ErrorKind, Id, Refusal, worklist::Subject};
use dueline_store::worklist::items::{self, Lock};

use crate::{Context, Result};

/// Refuses to go on if the item's content has changed since the version that the caller saw. It
/// does nothing if they name no version.
pub fn expect_version(cx: &mut Context, id: Id, seen: Option<i64>) -> Result<()> {
    let Some(seen) = seen else { return Ok(()) };
    let item = cx.item(id, Lock::Wait)?;
    item.must_be_unfinished()?;
    Ok(item.must_have_revision(seen)?)
}

/// Does what [`expect_version`] does, for a use case that only adds to an item, which may be
/// finished. Such a one overwrites nothing, and so needs no lock.
pub fn expect_version_without_lock(cx: &mut Context, id: Id, seen: Option<i64>) -> Result<()> {
    let Some(seen) = seen else { return Ok(()) };
    let item = cx.item(id, Lock::None)?;
    Ok(item.must_have_revision(seen)?)
}

/// Does what [`expect_version`] does, for the unfinished item of a subject.
pub fn expect_subject_version(
    cx: &mut Context,
    subject: &Subject,
    seen: Option<i64>,
) -> Result<()> {
    let Some(seen) = seen else { return Ok(()) };
    let Some(item) = items::with_subject(&mut cx.tx, cx.org, cx.entity, subject, Lock::Wait)?
    else {
        let message = "the subject has no unfinished item any more";
        return Err(Refusal::new(ErrorKind::Outdated, "outdated", message).into());
    };
    Ok(item.must_have_revision(seen)?)
}
