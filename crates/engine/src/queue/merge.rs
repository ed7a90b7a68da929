//! Many calls in one transaction. Each token is checked once, and each queue takes a few statements however many calls
//! it has. A call that is refused has written nothing, so it disturbs no other.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::Arc,
};

use dueline_domain::{
    Id, Key, Refusal,
    limits::BULK_ENTRIES,
    office::{Office, Role},
    queue::{Lease, NewRequest, QueueRef, Report, Visibility},
};
use dueline_store::{Tx, queue::requests::Origin};

use super::{Enqueued, Handout, LockedQueue};
use crate::{
    Caller, Context, Error, Result,
    runtime::{Wake, engine::Node},
};

pub(super) struct Call {
    pub caller: Caller,
    pub queue: Key,
    pub ask: Ask,
}

pub(super) enum Ask {
    Send(Vec<NewRequest>),
    /// Reports on some leases, and then checks out.
    Work {
        leases: Vec<Lease>,
        report: Report,
        wanted: usize,
    },
}

#[derive(Default)]
pub(super) struct Reply {
    pub enqueued: Vec<Enqueued>,
    pub handout: Handout,
    /// Whether it got nothing only because the others had filled the transaction.
    pub crowded_out: bool,
}

/// Who a call comes from.
pub(super) struct Pass {
    org: Id,
    pub origin: Origin,
    entities: Vec<Key>,
    is_service: Result<(), Refusal>,
}

impl Ask {
    pub fn work(
        field: &str,
        leases: Vec<Lease>,
        report: Report,
        wanted: usize,
    ) -> Result<Self, Refusal> {
        if leases.len() > BULK_ENTRIES {
            return Err(Refusal::too_large(
                field,
                "has more than the limit of 10,000 entries",
            ));
        }
        Ok(Self::Work {
            leases,
            report,
            wanted,
        })
    }

    pub fn wanted(&self) -> usize {
        if let Self::Work { wanted, .. } = self {
            *wanted
        } else {
            0
        }
    }

    /// About how many rows it takes.
    pub fn weight(&self) -> usize {
        match self {
            Self::Send(new) => new
                .iter()
                .map(|new| 1 + new.payload.as_str().len() / 1_000)
                .sum(),
            Self::Work { leases, wanted, .. } => leases.len() + wanted,
        }
    }
}

impl Pass {
    pub fn of(cx: &Context) -> Self {
        Self {
            org: cx.org,
            origin: Origin {
                entity: cx.entity.clone(),
                requestor: cx.requestor.cloned(),
                depth: 0,
                is_private: false,
            },
            entities: cx.entities.to_vec(),
            is_service: cx.require(&[Role::Service]),
        }
    }

    fn visibility(&self) -> Visibility<'_> {
        Visibility::Entities(&self.entities)
    }

    pub fn may_send(&self, office: &Office, queue: &Key) -> Result<(), Refusal> {
        self.may_work(office, queue, 0)?;
        office.admits_requests(queue, self.origin.requestor.as_ref())
    }

    fn may_work(&self, office: &Office, queue: &Key, wanted: usize) -> Result<(), Refusal> {
        let settings = office
            .queues
            .get(queue)
            .ok_or_else(|| Refusal::not_found(format!("queue {queue}")))?;
        self.is_service.clone()?;
        if wanted > 0 && settings.processor.is_some() {
            return Err(Refusal::conflict(
                "has-processor",
                format!("the queue {queue} is worked by its own processor"),
            ));
        }
        Ok(())
    }
}

pub(super) fn serve(
    node: &Node,
    tx: &mut Tx,
    calls: &[Arc<Call>],
) -> Result<(Vec<Result<Reply>>, BTreeSet<Wake>)> {
    let (now, mut passes, mut offices) = (node.clock.now(), HashMap::new(), BTreeMap::new());
    for Call { caller, .. } in calls.iter().map(|call| &**call) {
        if let std::collections::hash_map::Entry::Vacant(place) = passes.entry(caller.likeness()) {
            match node.admit(tx, caller, now, |cx| Ok(Pass::of(cx))) {
                Ok(((pass, _), office)) => {
                    offices.insert(pass.org, office);
                    place.insert(Ok(pass));
                }
                Err(Error::Refused(refusal)) => drop(place.insert(Err(refusal))),
                Err(error) => return Err(error),
            }
        }
    }

    let mut replies: Vec<Result<Reply>> = calls.iter().map(|_| Ok(Reply::default())).collect();
    let mut queues = BTreeMap::<_, Vec<_>>::new();
    for (call, outcome) in calls.iter().zip(&mut replies) {
        let admitted = passes[&call.caller.likeness()]
            .as_ref()
            .map_err(Clone::clone)
            .and_then(|pass| match &call.ask {
                Ask::Send(_) => pass
                    .may_send(&offices[&pass.org], &call.queue)
                    .map(|()| pass),
                Ask::Work { wanted, .. } => pass
                    .may_work(&offices[&pass.org], &call.queue, *wanted)
                    .map(|()| pass),
            });
        match (admitted, outcome) {
            (Ok(pass), Ok(reply)) => queues
                .entry((pass.org, &call.queue))
                .or_default()
                .push((pass, &call.ask, reply)),
            (admitted, outcome) => {
                *outcome = admitted.map(|_| Reply::default()).map_err(Error::from)
            }
        }
    }

    let mut wakes = BTreeSet::new();
    for ((org, queue), mut calls) in queues {
        let line = QueueRef::Queue(queue.clone());
        wakes.extend(
            node.run_as_system(tx, org, &offices[&org], now, |cx| {
                cx.with_locked_queue(&line, |desk| with_locked_queue(desk, &mut calls))
            })?
            .1,
        );
    }
    Ok((replies, wakes))
}

/// What is sent comes first, so that a worker who is waiting gets it in the same commit.
fn with_locked_queue(
    desk: &mut LockedQueue,
    calls: &mut [(&Pass, &Ask, &mut Reply)],
) -> Result<()> {
    let (mut sent, mut reports) = (Vec::new(), Vec::new());
    for (pass, ask, _) in &*calls {
        match *ask {
            Ask::Send(new) => sent.extend(new.iter().map(|new| (&pass.origin, new))),
            Ask::Work { leases, report, .. } => reports.extend(
                leases
                    .iter()
                    .map(|lease| (*lease, report, pass.visibility())),
            ),
        }
    }
    let mut enqueued = desk.enqueue(&sent)?.into_iter();
    let mut counted = desk.report_visible(&reports)?.into_iter();
    for (_, ask, reply) in calls.iter_mut() {
        match ask {
            Ask::Send(new) => reply.enqueued = enqueued.by_ref().take(new.len()).collect(),
            Ask::Work { leases, .. } => {
                reply.handout.stale = leases
                    .iter()
                    .zip(counted.by_ref())
                    .filter(|(_, counted)| !counted)
                    .map(|(lease, _)| *lease)
                    .collect();
            }
        }
    }
    hand_out(desk, calls)
}

/// Workers who see the same requests share one check-out. Without private requests, that is all of them.
fn hand_out(desk: &mut LockedQueue, calls: &mut [(&Pass, &Ask, &mut Reply)]) -> Result<()> {
    let mut groups: Vec<Workers> = Vec::new();
    for (pass, ask, reply) in calls.iter_mut().filter(|(_, ask, _)| ask.wanted() > 0) {
        let visibility = pass.visibility();
        let hidden = desk.stock.hidden_entities(visibility);
        let member = (ask.wanted(), &mut **reply);
        match groups
            .iter_mut()
            .find(|group| desk.stock.hidden_entities(group.visibility) == hidden)
        {
            Some(group) => group.members.push(member),
            None => groups.push(Workers {
                visibility,
                members: vec![member],
            }),
        }
    }

    let mut room = BULK_ENTRIES;
    for Workers {
        visibility,
        members,
    } in groups
    {
        let wanted: usize = members.iter().map(|(wanted, _)| wanted).sum();
        let mut leased = desk
            .check_out_visible(visibility, wanted.min(room), None)?
            .into_iter();
        room = if desk.was_cut { 0 } else { room - leased.len() };
        for (wanted, reply) in members {
            reply.handout.requests = leased.by_ref().take(wanted).collect();
            reply.crowded_out = room == 0;
        }
    }
    Ok(())
}

/// The workers in one transaction who see the same requests of a queue.
struct Workers<'a> {
    visibility: Visibility<'a>,
    /// How many requests each wants, and its reply.
    members: Vec<(usize, &'a mut Reply)>,
}
