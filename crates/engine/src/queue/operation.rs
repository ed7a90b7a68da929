//! A call to a queue in the one form that the hub handles, its reply, and who may make it.

use std::time::Duration;

use dueline_domain::{
    Id, Key, Refusal,
    limits::BULK_ENTRIES,
    office::{Office, Role},
    queue::{Lease, NewRequest, Queue, Report, Visibility},
};
use dueline_store::queue::requests::Origin;

use super::{CheckoutResult, Enqueued};
use crate::{Caller, Context, runtime::caller::Idempotency};

/// This many bytes of payload weigh as much as one more row.
const BYTES_PER_ROW: usize = 1_000;

/// A call whose input has been checked, but whose caller has not.
pub(super) struct Call {
    pub caller: Caller,
    pub queue: Key,
    pub operation: Operation,
}

/// What a call does to its queue.
pub(super) enum Operation {
    /// A sender adds requests.
    Enqueue(Vec<NewRequest>),
    /// A worker makes one report on some leases, and then checks out up to `wanted` requests.
    /// Either part may be empty.
    Work {
        leases: Vec<Lease>,
        report: Report,
        wanted: usize,
    },
}

/// What a call came to. The part for the other kind of [`Operation`] stays empty.
#[derive(Default)]
pub(super) struct Reply {
    pub enqueued: Vec<Enqueued>,
    pub checkout_result: CheckoutResult,
    /// Whether the transaction had checked out as much as one may. A worker who got nothing from it
    /// is then tried again in the next.
    pub transaction_was_full: bool,
    /// How long it is until the queue's rate lets more requests go, if it holds any back.
    pub rate_frees_in: Option<Duration>,
}

/// Why a transaction has not served a call. Such a call has written nothing.
#[derive(Clone)]
pub(super) enum NotServed {
    Refused(Refusal),
    /// The call must wait for a later transaction: its organisation's settings are being changed, or
    /// another call in this one has its idempotency key.
    Postponed,
}

pub(super) type Outcome = Result<Reply, NotServed>;

/// An authenticated caller, reduced to what the queues need to know about them.
pub(super) struct Principal {
    pub org: Id,
    pub user: Key,
    pub origin: Origin,
    entities: Vec<Key>,
    /// The refusal to give if the caller lacks the role `service`.
    role_check: Result<(), Refusal>,
}

impl Call {
    /// Returns the idempotency key of an enqueue. A worker's calls need none.
    pub fn idempotency(&self) -> Option<&Idempotency> {
        match self.operation {
            Operation::Enqueue(_) => self.caller.idempotency.as_ref(),
            Operation::Work { .. } => None,
        }
    }

    /// Returns a worker's call from the same caller to the same queue.
    pub fn follow_up(&self, leases: Vec<Lease>, report: Report, wanted: usize) -> Self {
        Self {
            caller: self.caller.clone(),
            queue: self.queue.clone(),
            operation: Operation::Work {
                leases,
                report,
                wanted,
            },
        }
    }
}

impl Operation {
    /// Returns an [`Operation::Work`], or refuses too many leases. `field` names them in the
    /// refusal.
    pub fn work(
        field: &str,
        leases: Vec<Lease>,
        report: Report,
        wanted: usize,
    ) -> Result<Self, Refusal> {
        check_bulk_limit(field, leases.len())?;
        Ok(Self::Work {
            leases,
            report,
            wanted,
        })
    }

    /// Returns how many requests the operation wants to check out.
    pub fn wanted(&self) -> usize {
        match self {
            Self::Enqueue(_) => 0,
            Self::Work { wanted, .. } => *wanted,
        }
    }

    /// Estimates how many rows the operation writes, so that the hub can bound a transaction.
    pub fn weight(&self) -> usize {
        match self {
            Self::Enqueue(requests) => requests
                .iter()
                .map(|request| 1 + request.payload.as_str().len() / BYTES_PER_ROW)
                .sum(),
            Self::Work { leases, wanted, .. } => leases.len() + wanted,
        }
    }
}

impl Principal {
    pub fn of(cx: &Context) -> Self {
        Self {
            org: cx.org,
            user: cx.key.clone(),
            origin: Origin {
                entity: cx.entity.clone(),
                requestor: cx.requestor.cloned(),
                depth: 0,
                is_private: false,
            },
            entities: cx.entities.to_vec(),
            role_check: cx.require(&[Role::Service]),
        }
    }

    pub fn visibility(&self) -> Visibility<'_> {
        Visibility::Entities(&self.entities)
    }

    pub fn authorize(&self, office: &Office, call: &Call) -> Result<(), Refusal> {
        match call.operation {
            Operation::Enqueue(_) => self.authorize_enqueue(office, &call.queue),
            Operation::Work { wanted, .. } => self.authorize_work(office, &call.queue, wanted),
        }
    }

    fn authorize_enqueue(&self, office: &Office, key: &Key) -> Result<(), Refusal> {
        self.usable_queue(office, key)?;
        office.admits_requests(key, self.origin.requestor.as_ref())
    }

    fn authorize_work(&self, office: &Office, key: &Key, wanted: usize) -> Result<(), Refusal> {
        let queue = self.usable_queue(office, key)?;
        if wanted > 0 && queue.processor.is_some() {
            let message = format!("the queue {key} is worked by its own processor");
            return Err(Refusal::conflict("has-processor", message));
        }
        Ok(())
    }

    /// Returns a queue's settings, if it exists and the caller has the role to use queues.
    fn usable_queue<'o>(&self, office: &'o Office, key: &Key) -> Result<&'o Queue, Refusal> {
        let Some(queue) = office.queues.get(key) else {
            return Err(Refusal::not_found(format!("queue {key}")));
        };
        self.role_check.clone()?;
        Ok(queue)
    }
}

/// Refuses a list that is too long for one call.
pub(super) fn check_bulk_limit(field: &str, entries: usize) -> Result<(), Refusal> {
    if entries > BULK_ENTRIES {
        let message = "has more than the limit of 10,000 entries";
        return Err(Refusal::too_large(field, message));
    }
    Ok(())
}
