//! Recognises the enqueues that repeat an earlier one, by their idempotency keys. It does for all
//! calls of one of the hub's transactions what [`crate::Context::once`] does for a single call.

use std::collections::HashMap;

use dueline_domain::Id;
use dueline_store::{Tx, access::idempotency};
use jiff::Timestamp;

use super::{
    Enqueued,
    merge::AuthorizedCall,
    operation::{NotServed, Outcome, Reply},
};
use crate::{Error, Result, runtime::context::take_key};

/// Takes the keys of the calls that have one. Returns the outcomes of those whose key has been used
/// before, by their positions. The other calls are to be served.
pub(super) fn take_keys(
    tx: &mut Tx,
    calls: &[AuthorizedCall],
    now: Timestamp,
) -> Result<HashMap<usize, Outcome>> {
    let mut keyed = Vec::new();
    for call in calls {
        if let Some(given) = call.idempotency {
            keyed.push((&call.principal.user, given, call.position));
        }
    }
    // All nodes take keys in the same order, and so can't deadlock over them.
    keyed.sort_by_key(|&(user, given, _)| (user, &given.key));

    let mut outcomes = HashMap::new();
    let mut last_taken = None;
    for (user, given, position) in keyed {
        if last_taken == Some((user, &given.key)) {
            outcomes.insert(position, Err(NotServed::Postponed));
            continue;
        }

        match take_key(tx, user, &given.key, &given.fingerprint, now) {
            Ok(None) => last_taken = Some((user, &given.key)),
            Ok(Some(ids)) => {
                outcomes.insert(position, Ok(reply_to_repeat(ids)));
            }
            Err(Error::Refused(refusal)) => {
                outcomes.insert(position, Err(NotServed::Refused(refusal)));
            }
            Err(error) => return Err(error),
        }
    }
    Ok(outcomes)
}

/// Stores the ids of the requests that a call has added under its key, if it has one.
pub(super) fn record(tx: &mut Tx, served: &AuthorizedCall) -> Result<()> {
    let Some(given) = served.idempotency else {
        return Ok(());
    };
    let enqueued = &served.reply.enqueued;
    let ids: Vec<_> = enqueued.iter().map(|request| request.id).collect();
    idempotency::record(tx, &served.principal.user, &given.key, &ids)
}

/// Only the ids of the first call were recorded, and not which of its requests were duplicates.
fn reply_to_repeat(ids: Vec<Id>) -> Reply {
    let enqueued = ids.into_iter().map(|id| Enqueued {
        id,
        duplicate: false,
    });
    Reply {
        enqueued: enqueued.collect(),
        ..Reply::default()
    }
}
