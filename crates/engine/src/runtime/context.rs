use std::{borrow::Cow, collections::BTreeSet};

use dueline_calendar::Zone;
use dueline_domain::{
    Currency, Id, Key, Refusal,
    alert::Alert,
    balancing::Tallies,
    office::{Office, Role, User},
    trigger::Happening,
};
use dueline_store::{Tx, access::idempotency, balancing::tallies, history::Actor};
use jiff::Timestamp;

use super::{Wake, engine::Node};
use crate::{Caller, Result};

/// Bounds the commit that the first caller after a quiet time has to wait for.
const MOST_CHUNKS: usize = 80;

/// Who a transaction acts as.
pub(crate) struct Identity<'a> {
    pub key: Key,
    pub user: Cow<'a, User>,
    pub entities: Vec<Key>,
    pub actor: Actor,
    /// A service needs a grant of its own to sign for someone.
    pub may_sign: bool,
    pub credential: Id,
    pub requestor: Option<&'a Key>,
    pub caller: Option<&'a Caller>,
}

impl<'a> Identity<'a> {
    pub fn standing_in(key: &Key, entity: &Key, office: &'a Office) -> Result<Self, Refusal> {
        let user = office
            .users
            .get(key)
            .filter(|user| user.enabled && user.entities.contains(entity));
        let user = user.ok_or_else(|| {
            Refusal::forbidden(
                "not-eligible",
                format!("{key} is not an enabled user of the entity {entity}"),
            )
        })?;
        let actor = Actor {
            user: Some(key.clone()),
            ..Actor::default()
        };
        Ok(Self {
            key: key.clone(),
            entities: vec![entity.clone()],
            actor,
            ..Self::system(user)
        })
    }

    pub fn system(user: &'a User) -> Self {
        // No user can have this key, and no credential this id.
        let (key, credential) = (Key::fixed("(system)"), Id(0));
        let entities = user.entities.clone();
        Self {
            key,
            user: Cow::Borrowed(user),
            entities,
            actor: Actor::default(),
            may_sign: false,
            credential,
            requestor: None,
            caller: None,
        }
    }
}

/// A transaction, with who is acting, in which office, and when.
pub struct Context<'a> {
    pub office: &'a Office,
    pub now: Timestamp,
    pub key: &'a Key,
    pub user: &'a User,
    /// The entity that the call names, or else all of the user's.
    pub entities: &'a [Key],
    /// The active entity: the first of those.
    pub entity: &'a Key,
    pub(crate) tx: Tx<'a>,
    pub(crate) node: &'a Node,
    pub(crate) org: Id,
    pub(crate) actor: Actor,
    pub(crate) may_sign: bool,
    pub(crate) credential: Id,
    pub(crate) requestor: Option<&'a Key>,
    /// How many triggers and tasks led to the transaction.
    pub(crate) depth: i64,
    /// What triggers have yet to answer.
    pub(crate) happened: Vec<Happening>,
    /// Changes to the running totals, which are booked when the work is done.
    pub(crate) tallies: Tallies,
    /// Whether the manager should run soon.
    pub(crate) wakes_balancer: bool,
    /// What else is to hear of the transaction, once it is committed.
    pub(crate) wakes: BTreeSet<Wake>,
    /// The currencies in which it has stored an item for which there is no rate.
    pub(crate) unrated: BTreeSet<Currency>,
    pub(crate) caller: Option<&'a Caller>,
}

impl<'a> Context<'a> {
    pub(crate) fn new(
        tx: &'a mut Tx,
        node: &'a Node,
        org: Id,
        office: &'a Office,
        who: &'a Identity,
        now: Timestamp,
    ) -> Self {
        Self {
            office,
            now,
            key: &who.key,
            user: &who.user,
            entities: &who.entities,
            entity: &who.entities[0],
            tx: tx.reborrow(),
            node,
            org,
            actor: who.actor.clone(),
            may_sign: who.may_sign,
            credential: who.credential,
            requestor: who.requestor,
            depth: 0,
            happened: Vec::new(),
            tallies: Tallies::default(),
            wakes_balancer: false,
            wakes: BTreeSet::new(),
            unrated: BTreeSet::new(),
            caller: who.caller,
        }
    }

    /// Answers what `work` does, and who is to hear of it.
    pub(crate) fn run<T>(
        mut self,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<(T, BTreeSet<Wake>)> {
        let value = work(&mut self)?;
        for currency in std::mem::take(&mut self.unrated) {
            self.raise(&Alert::no_rate(currency))?;
        }
        crate::trigger::fire(&mut self)?;
        tallies::book(&mut self.tx, self.org, &self.tallies)?;
        self.wakes
            .extend(self.wakes_balancer.then_some(Wake::Balancer(self.org)));
        Ok((value, self.wakes))
    }

    /// Repeats a step of long work while it has more to do and holds up nobody. Answers whether it has more.
    pub(crate) fn in_chunks(
        &mut self,
        mut step: impl FnMut(&mut Self) -> Result<bool>,
    ) -> Result<bool> {
        for _ in 0..MOST_CHUNKS {
            let more = step(self)?;
            if !more || self.tx.holds_up_others() {
                return Ok(more);
            }
        }
        Ok(true)
    }

    /// That of the user's first entity, in which they read and write times.
    pub fn home_zone(&self) -> &'a Zone {
        &self.office.time_of_entity(&self.user.entities[0]).zone
    }

    /// Whether the caller has one of these roles, and is not a service that acts for someone.
    pub fn is(&self, roles: &[Role]) -> bool {
        self.actor.via.is_none() && roles.iter().any(|role| self.user.has(*role))
    }

    pub fn require(&self, roles: &[Role]) -> Result<(), Refusal> {
        self.require_in_person()?;
        if self.is(roles) {
            Ok(())
        } else {
            Err(lacks(self.key, roles))
        }
    }

    /// For the work on an item that a host may do on a clerk's behalf.
    pub(crate) fn require_worker(&self, roles: &[Role]) -> Result<(), Refusal> {
        if roles.iter().any(|role| self.user.has(*role)) {
            Ok(())
        } else {
            Err(lacks(self.key, roles))
        }
    }

    pub(crate) fn require_in_person(&self) -> Result<(), Refusal> {
        match self.actor.via {
            Some(_) => Err(Refusal::forbidden(
                "not-granted",
                "this can't be done on behalf of someone else",
            )),
            None => Ok(()),
        }
    }

    /// Creates something, unless the call's idempotency key already has, and answers the ids either way.
    pub(crate) fn once(
        &mut self,
        create: impl FnOnce(&mut Self) -> Result<Vec<Id>>,
    ) -> Result<Vec<Id>> {
        match self.caller.and_then(|caller| caller.idempotency.as_ref()) {
            Some((key, fingerprint)) => self.once_under(key, fingerprint, create),
            None => create(self),
        }
    }

    pub(crate) fn once_under(
        &mut self,
        key: &str,
        fingerprint: &[u8],
        create: impl FnOnce(&mut Self) -> Result<Vec<Id>>,
    ) -> Result<Vec<Id>> {
        match idempotency::take(&mut self.tx, self.key, key, fingerprint, self.now)? {
            Some(earlier) if earlier.fingerprint == fingerprint => Ok(earlier.created),
            Some(_) => Err(Refusal::invalid(
                "Idempotency-Key",
                "was already used for another request",
            )
            .coded("key-reused")
            .into()),
            None => {
                let ids = create(self)?;
                idempotency::record(&mut self.tx, self.key, key, &ids)?;
                Ok(ids)
            }
        }
    }
}

fn lacks(user: &Key, roles: &[Role]) -> Refusal {
    let roles: Vec<_> = roles.iter().map(Role::to_string).collect();
    Refusal::forbidden(
        "role-required",
        format!(
            "this needs the role {}, which {user} doesn't have",
            roles.join(" or ")
        ),
    )
}
