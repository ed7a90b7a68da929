//! What earlier releases exported, and has since been replaced. Each item is exported where it used to be.

use dueline_domain::Key;

use crate::Context;

/// Returns whether the caller may requeue and discard a queue's requests.
#[deprecated(note = "returns false when the database fails; use `queue::allows_handling`")]
pub fn may_handle(cx: &mut Context, key: &Key) -> bool {
    crate::queue::allows_handling(cx, key).unwrap_or(false)
}
