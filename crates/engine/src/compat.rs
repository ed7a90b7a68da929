//! What earlier releases exported, and has since been replaced. Each item is exported where it used to be.

use dueline_domain::{Id, Key};

use crate::Context;

/// Returns whether the caller may requeue and discard a queue's requests.
#[deprecated(note = "returns false when the database fails; use `queue::allows_handling`")]
pub fn may_handle(cx: &mut Context, key: &Key) -> bool {
    crate::queue::allows_handling(cx, key).unwrap_or(false)
}

/// Returns whether the caller may retry, cancel, put off and bypass a group's executions.
#[deprecated(note = "returns false when the database fails; use `dispatch::allows_remedies`")]
pub fn may_remedy(cx: &mut Context, id: Id) -> bool {
    crate::dispatch::allows_remedies(cx, id).unwrap_or(false)
}
