//! Serves the calls that the hub has collected, all in one transaction.
//!
//! Each token is checked once, and each queue takes a few statements however many calls it has. A
//! call that is refused has written nothing, so it disturbs no other.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, hash_map::Entry},
    sync::Arc,
};

use dueline_domain::{
    Id, Key,
    limits::BULK_ENTRIES,
    office::Office,
    queue::{QueueRef, Visibility},
};
use dueline_store::Tx;
use jiff::Timestamp;

use super::{
    LockedQueue,
    operation::{Call, NotServed, Operation, Outcome, Principal, Reply},
    repeats,
};
use crate::{
    Caller, Error, Result,
    runtime::{Wake, caller::Idempotency, engine::Node},
};

/// The settings of the callers' organisations, by id.
type Offices = BTreeMap<Id, Arc<Office>>;

/// A call that its caller may make, with the reply that is being filled in.
pub(super) struct AuthorizedCall<'a> {
    /// The call's index among all calls of the transaction.
    pub position: usize,
    pub principal: &'a Principal,
    queue: &'a Key,
    operation: &'a Operation,
    pub idempotency: Option<&'a Idempotency>,
    pub reply: Reply,
}

/// The workers in one transaction who see the same requests of a queue.
struct WorkerGroup<'g, 'a> {
    visibility: Visibility<'a>,
    calls: Vec<&'g mut AuthorizedCall<'a>>,
}

/// Returns the outcome of each call in their order, and whom to wake after the commit.
pub(super) fn serve(
    node: &Node,
    tx: &mut Tx,
    calls: &[Arc<Call>],
) -> Result<(Vec<Outcome>, BTreeSet<Wake>)> {
    let now = node.clock.now();

    let mut principals = HashMap::new();
    let mut offices = Offices::new();
    for call in calls {
        if let Entry::Vacant(entry) = principals.entry(call.caller.authentication_key()) {
            let principal = authenticate(node, tx, &call.caller, now, &mut offices)?;
            entry.insert(principal);
        }
    }

    let mut outcomes: Vec<Outcome> = calls.iter().map(|_| Ok(Reply::default())).collect();
    let mut authorized = Vec::with_capacity(calls.len());
    for (position, call) in calls.iter().enumerate() {
        let authenticated = &principals[&call.caller.authentication_key()];
        match authorize(authenticated, &offices, call) {
            Ok(principal) => authorized.push(AuthorizedCall {
                position,
                principal,
                queue: &call.queue,
                operation: &call.operation,
                idempotency: call.idempotency(),
                reply: Reply::default(),
            }),
            Err(reason) => outcomes[position] = Err(reason),
        }
    }

    let mut of_repeats = repeats::take_keys(tx, &authorized, now)?;

    // The map is sorted, so all nodes lock the queues in the same order.
    let mut calls_by_queue = BTreeMap::<_, Vec<_>>::new();
    for call in authorized {
        if let Some(outcome) = of_repeats.remove(&call.position) {
            outcomes[call.position] = outcome;
        } else {
            let queue = (call.principal.org, call.queue);
            calls_by_queue.entry(queue).or_default().push(call);
        }
    }

    let mut wakes = BTreeSet::new();
    for ((org, key), mut calls) in calls_by_queue {
        let queue_ref = QueueRef::Queue(key.clone());
        let ((), queue_wakes) = node.run_as_system(tx, org, &offices[&org], now, |cx| {
            cx.with_locked_queue(&queue_ref, |queue| serve_queue(queue, &mut calls))
        })?;

        wakes.extend(queue_wakes);
        for call in calls {
            repeats::record(tx, &call)?;
            outcomes[call.position] = Ok(call.reply);
        }
    }
    Ok((outcomes, wakes))
}

/// Finds out who a caller is, and adds their organisation's settings to `offices`. The inner error
/// concerns only this caller, while the outer one fails the whole transaction.
fn authenticate(
    node: &Node,
    tx: &mut Tx,
    caller: &Caller,
    now: Timestamp,
    offices: &mut Offices,
) -> Result<Result<Principal, NotServed>> {
    match node.admit(tx, caller, now, |cx| Ok(Principal::of(cx))) {
        Ok(((principal, _wakes), office)) => {
            offices.insert(principal.org, office);
            Ok(Ok(principal))
        }
        Err(Error::Refused(refusal)) => Ok(Err(NotServed::Refused(refusal))),
        Err(Error::SettingsAreChanging) => Ok(Err(NotServed::Postponed)),
        Err(error) => Err(error),
    }
}

fn authorize<'a>(
    authenticated: &'a Result<Principal, NotServed>,
    offices: &Offices,
    call: &Call,
) -> Result<&'a Principal, NotServed> {
    let principal = authenticated.as_ref().map_err(NotServed::clone)?;
    principal
        .authorize(&offices[&principal.org], call)
        .map_err(NotServed::Refused)?;
    Ok(principal)
}

/// Serves all calls to one queue. New requests are added first, so that a worker who is waiting
/// gets them in the same commit.
fn serve_queue(queue: &mut LockedQueue, calls: &mut [AuthorizedCall]) -> Result<()> {
    enqueue(queue, calls)?;
    apply_reports(queue, calls)?;
    check_out(queue, calls)
}

fn enqueue(queue: &mut LockedQueue, calls: &mut [AuthorizedCall]) -> Result<()> {
    let mut new = Vec::new();
    for call in calls.iter() {
        if let Operation::Enqueue(requests) = call.operation {
            let origin = &call.principal.origin;
            new.extend(requests.iter().map(|request| (origin, request)));
        }
    }

    let mut enqueued = queue.enqueue(&new)?.into_iter();
    for call in calls {
        if let Operation::Enqueue(requests) = call.operation {
            call.reply.enqueued = enqueued.by_ref().take(requests.len()).collect();
        }
    }
    Ok(())
}

fn apply_reports(queue: &mut LockedQueue, calls: &mut [AuthorizedCall]) -> Result<()> {
    let mut reports = Vec::new();
    for call in calls.iter() {
        if let Operation::Work { leases, report, .. } = call.operation {
            let visibility = call.principal.visibility();
            reports.extend(leases.iter().map(|lease| (*lease, report, visibility)));
        }
    }

    let mut validity = queue.report_visible(&reports)?.into_iter();
    for call in calls {
        let Operation::Work { leases, .. } = call.operation else {
            continue;
        };
        for (lease, was_valid) in leases.iter().zip(validity.by_ref()) {
            if !was_valid {
                call.reply.checkout_result.stale.push(*lease);
            }
        }
    }
    Ok(())
}

/// Makes one check-out for each group of workers, and divides it among them in the order of their
/// calls.
fn check_out(queue: &mut LockedQueue, calls: &mut [AuthorizedCall]) -> Result<()> {
    // How many more requests this transaction may check out of the queue.
    let mut room = BULK_ENTRIES;

    for group in group_workers(queue, calls) {
        let wanted: usize = group.calls.iter().map(|call| call.operation.wanted()).sum();
        let leased = queue.check_out_visible(group.visibility, wanted.min(room), None)?;
        if queue.hit_size_limit {
            room = 0;
        } else {
            room -= leased.len();
        }

        let rate_frees_in = queue
            .rate_frees_at()
            .map(|at| at.duration_since(queue.cx.now).unsigned_abs());

        let mut leased = leased.into_iter();
        for call in group.calls {
            let wanted = call.operation.wanted();
            call.reply.checkout_result.requests = leased.by_ref().take(wanted).collect();
            call.reply.checkout_result.lease_seconds = queue.settings.checkout_limit.seconds();
            call.reply.transaction_was_full = room == 0;
            call.reply.rate_frees_in = rate_frees_in;
        }
    }
    Ok(())
}

/// Groups the calls that want requests by what their callers see. In a queue without private
/// requests, they all form one group.
fn group_workers<'g, 'a>(
    queue: &LockedQueue,
    calls: &'g mut [AuthorizedCall<'a>],
) -> Vec<WorkerGroup<'g, 'a>> {
    let mut groups: Vec<WorkerGroup> = Vec::new();
    for call in calls {
        if call.operation.wanted() == 0 {
            continue;
        }

        let visibility = call.principal.visibility();
        let hidden = queue.counters.hidden_entities(visibility);
        let same_view = groups
            .iter_mut()
            .find(|group| queue.counters.hidden_entities(group.visibility) == hidden);
        match same_view {
            Some(group) => group.calls.push(call),
            None => groups.push(WorkerGroup {
                visibility,
                calls: vec![call],
            }),
        }
    }
    groups
}
