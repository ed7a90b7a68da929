//! The context that every use case is given, with its checks of roles and of idempotency keys.
//!
//! A use case changes the database through the context's transaction, and notes in the context
//! what must follow from that. [`Context::run`] sees to those notes before the commit.

use std::{borrow::Cow, collections::BTreeSet};

use dueline_calendar::Zone;
use dueline_domain::{
    Currency, Id, Key, Refusal,
    balancing::Tallies,
    notification::NewNotification,
    office::{Collection, Office, Role, User},
    trigger::TriggerEvent,
};
use dueline_store::{Tx, access::idempotency, balancing::tallies, history::Actor};
use jiff::Timestamp;

use super::{
    Wake,
    engine::{Node, WithWakes},
};
use crate::{Caller, Result};

/// How many chunks of long work may share a transaction. This bounds the commit that the first
/// caller after a quiet time has to wait for.
const MAX_CHUNKS: usize = 80;

/// Who a transaction acts as. [`Context`] explains the fields.
pub(crate) struct Identity<'a> {
    pub key: Key,
    pub user: Cow<'a, User>,
    pub entities: Vec<Key>,
    pub actor: Actor,
    pub may_sign: bool,
    pub credential: Id,
    pub requestor: Option<&'a Key>,
    pub caller: Option<&'a Caller>,
}

impl<'a> Identity<'a> {
    /// Returns the identity of a user who isn't calling, such as a job's owner, in one entity.
    pub fn of_user(key: &Key, entity: &Key, office: &'a Office) -> Result<Self, Refusal> {
        let user = office
            .users
            .get(key)
            .filter(|user| user.enabled && user.entities.contains(entity));
        let Some(user) = user else {
            let message = format!("{key} is not an enabled user of the entity {entity}");
            return Err(Refusal::forbidden("not-eligible", message));
        };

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

    /// Returns the identity of Dueline itself, with the roles and entities of a made-up user.
    pub fn system(user: &'a User) -> Self {
        Self {
            // No user can have this key.
            key: Key::fixed("(system)"),
            user: Cow::Borrowed(user),
            entities: user.entities.clone(),
            actor: Actor::default(),
            may_sign: false,
            credential: Id::UNSAVED,
            requestor: None,
            caller: None,
        }
    }
}

/// A transaction, with who is acting, in which office, and when.
pub struct Context<'a> {
    /// The organisation's settings.
    pub office: &'a Office,
    pub now: Timestamp,
    /// The key of the acting user. Where a service calls on a clerk's behalf, that is the clerk.
    pub key: &'a Key,
    pub user: &'a User,
    /// The entity that the call names, or else all of the user's.
    pub entities: &'a [Key],
    /// The active entity, which is the first of `entities`.
    pub entity: &'a Key,

    pub(crate) tx: Tx<'a>,
    pub(crate) node: &'a Node,
    pub(crate) org: Id,
    /// Whom history entries name as their author.
    pub(crate) actor: Actor,
    /// Whether the call may sign releases. A service needs a grant of its own to sign for someone.
    pub(crate) may_sign: bool,
    /// The token or sign-in of the call. Without a call, it is an id that no credential has.
    pub(crate) credential: Id,
    /// The requestor whose token the call has, if it has such a token.
    pub(crate) requestor: Option<&'a Key>,
    /// What the call presented. It is `None` for work that nobody called for.
    pub(crate) caller: Option<&'a Caller>,
    /// How many triggers and tasks led to the transaction.
    pub(crate) depth: i64,

    /// The events for which triggers have yet to fire.
    pub(crate) trigger_events: Vec<TriggerEvent>,
    /// The notifications to store when the work is done.
    pub(crate) notifications: Vec<NewNotification>,
    /// Changes to the running totals, which are stored when the work is done.
    pub(crate) tallies: Tallies,
    /// The currencies without an exchange rate in which the transaction has stored an item.
    pub(crate) unrated: BTreeSet<Currency>,
    /// The people whose lists have changed.
    pub(crate) changed_lists: BTreeSet<Key>,
    /// Whether the balancer should run soon.
    pub(crate) wakes_balancer: bool,
    /// Whether the transaction has changed the settings so that items must be recomputed.
    pub(crate) started_sweep: bool,
    /// The other signals to send once the transaction is committed.
    pub(crate) wakes: BTreeSet<Wake>,
}

impl<'a> Context<'a> {
    pub(crate) fn new(
        tx: &'a mut Tx,
        node: &'a Node,
        org: Id,
        office: &'a Office,
        identity: &'a Identity,
        now: Timestamp,
    ) -> Self {
        Self {
            office,
            now,
            key: &identity.key,
            user: &identity.user,
            entities: &identity.entities,
            entity: &identity.entities[0],
            tx: tx.reborrow(),
            node,
            org,
            actor: identity.actor.clone(),
            may_sign: identity.may_sign,
            credential: identity.credential,
            requestor: identity.requestor,
            caller: identity.caller,
            depth: 0,
            trigger_events: Vec::new(),
            notifications: Vec::new(),
            tallies: Tallies::default(),
            unrated: BTreeSet::new(),
            changed_lists: BTreeSet::new(),
            wakes_balancer: false,
            started_sweep: false,
            wakes: BTreeSet::new(),
        }
    }

    /// Runs `work`, and then all that must follow from it in the same transaction.
    pub(crate) fn run<T>(
        mut self,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<WithWakes<T>> {
        let value = work(&mut self)?;

        // The features may add items here, so the tallies are stored afterwards.
        let before_commit = self.node.features.before_commit;
        before_commit(&mut self)?;
        tallies::add_changes(&mut self.tx, self.org, &self.tallies)?;

        self.signal_changed_lists();
        if self.wakes_balancer {
            self.wakes.insert(Wake::Balancer(self.org));
        }
        Ok((value, self.wakes))
    }

    /// Repeats a chunk of long work while it has more to do and no other call is waiting. Like
    /// `chunk`, this returns whether there is more to do.
    pub(crate) fn in_chunks(
        &mut self,
        mut chunk: impl FnMut(&mut Self) -> Result<bool>,
    ) -> Result<bool> {
        for _ in 0..MAX_CHUNKS {
            let has_more = chunk(self)?;
            if !has_more || self.tx.holds_up_others() {
                return Ok(has_more);
            }
        }
        Ok(true)
    }

    /// Returns the time zone of the user's first entity, in which they read and write times.
    pub fn home_zone(&self) -> &'a Zone {
        &self.office.time_of_entity(&self.user.entities[0]).zone
    }

    /// Returns whether the caller has one of these roles, and is not a service acting for someone.
    pub fn is(&self, roles: &[Role]) -> bool {
        self.actor.via.is_none() && self.has_any_role(roles)
    }

    /// Refuses a caller who has none of these roles, or is a service acting for someone.
    pub fn require(&self, roles: &[Role]) -> Result<(), Refusal> {
        self.require_in_person()?;
        self.require_worker(roles)
    }

    /// Refuses a user who has none of these roles. Unlike [`Self::require`], this lets a service
    /// act on a clerk's behalf, as it may when it works on an item.
    pub(crate) fn require_worker(&self, roles: &[Role]) -> Result<(), Refusal> {
        if self.has_any_role(roles) {
            Ok(())
        } else {
            Err(role_required(self.key, roles))
        }
    }

    /// Refuses a service that is acting for someone.
    pub(crate) fn require_in_person(&self) -> Result<(), Refusal> {
        if self.actor.via.is_some() {
            let message = "this can't be done on behalf of someone else";
            return Err(Refusal::forbidden("not-granted", message));
        }
        Ok(())
    }

    fn has_any_role(&self, roles: &[Role]) -> bool {
        roles.iter().any(|role| self.user.has(*role))
    }

    /// Runs `create`, unless an earlier call with the same idempotency key has. Either way, returns
    /// the ids of what was created.
    pub(crate) fn once(
        &mut self,
        create: impl FnOnce(&mut Self) -> Result<Vec<Id>>,
    ) -> Result<Vec<Id>> {
        match self.caller.and_then(|caller| caller.idempotency.as_ref()) {
            Some(given) => self.once_under(&given.key, &given.fingerprint, create),
            None => create(self),
        }
    }

    /// Does what [`Self::once`] does, under the given key. Refuses a key that was first used with
    /// another fingerprint.
    pub(crate) fn once_under(
        &mut self,
        key: &str,
        fingerprint: &[u8],
        create: impl FnOnce(&mut Self) -> Result<Vec<Id>>,
    ) -> Result<Vec<Id>> {
        if let Some(ids) = take_key(&mut self.tx, self.key, key, fingerprint, self.now)? {
            return Ok(ids);
        }

        let ids = create(self)?;
        idempotency::record(&mut self.tx, self.key, key, &ids)?;
        Ok(ids)
    }
}

/// Takes a user's idempotency key and returns `None`, or else returns the ids of what its first use
/// created. Refuses a key that was first used with another fingerprint.
pub(crate) fn take_key(
    tx: &mut Tx,
    user: &Key,
    key: &str,
    fingerprint: &[u8],
    now: Timestamp,
) -> Result<Option<Vec<Id>>> {
    let Some(earlier) = idempotency::take(tx, user, key, fingerprint, now)? else {
        return Ok(None);
    };
    if earlier.fingerprint != fingerprint {
        let cause = "was already used for another request";
        let refusal = Refusal::invalid("Idempotency-Key", cause).coded("key-reused");
        return Err(refusal.into());
    }
    Ok(Some(earlier.created))
}

fn role_required(user: &Key, roles: &[Role]) -> Refusal {
    let names: Vec<_> = roles.iter().map(Role::to_string).collect();
    let names = names.join(" or ");
    let message = format!("this needs the role {names}, which {user} doesn't have");
    Refusal::forbidden("role-required", message).mentioning(Collection::Users, user)
}
