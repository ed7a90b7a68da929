//! The engine runs use cases in transactions, and its node holds what they share in memory.

use std::{
    collections::BTreeSet,
    sync::{Arc, OnceLock},
    time::Instant,
};

use dueline_domain::{
    Id, Key,
    office::{Office, Role, User},
};
use dueline_store::{
    Access, Database, Tx,
    office::organisations::{self, Tenant},
    worklist::unindexed,
};
use jiff::Timestamp;
use tokio::sync::Semaphore;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use super::{
    Features, Fence, Signals, Wake,
    context::Identity,
    loop_status::LoopStatuses,
    offices::Offices,
    organisation_locks::OrganisationLocks,
    readers::{ReadPermit, Readers},
};
use crate::{Caller, Clock, Config, Context, Error, Result};

/// How many passwords are hashed at once. This bounds the memory that hashing takes.
const PARALLEL_HASHES: usize = 2;

/// What a transaction returns, and the signals to send once it has been committed.
pub(crate) type WithWakes<T> = (T, BTreeSet<Wake>);

/// A handle on one node, which is one server of a database. Clones share the node.
#[derive(Clone)]
pub struct Engine {
    pub(crate) database: Arc<Database>,
    pub(crate) node: Arc<Node>,
}

/// What a node keeps in memory. A crash may lose all of it without harm.
pub(crate) struct Node {
    /// A random number that tells this node's leases from those of other nodes.
    pub id: i64,
    pub clock: Clock,
    pub config: Config,
    pub started_at: Timestamp,
    pub signals: Signals,
    pub loop_statuses: LoopStatuses,
    pub features: Features,
    /// Each job that runs on this node holds a permit.
    pub job_slots: Arc<Semaphore>,
    /// Cancelled when the server is stopping, so that running steps stop too.
    pub stopping: CancellationToken,
    /// The tasks that run steps. The server waits for them before it exits.
    pub steps: TaskTracker,
    pub fence: Fence,
    /// The client for webhooks. It is made on first use, as it reads the system's certificates.
    http: OnceLock<reqwest::Result<reqwest::Client>>,
    /// Each password that is being hashed holds a permit.
    pub hashing_slots: Semaphore,
    offices: Offices,
    readers: Readers,
    /// These keep this node to one balancer run, one sweep and one change of the settings in each
    /// organisation.
    pub balancer_runs: OrganisationLocks,
    pub sweeps: OrganisationLocks,
    changes: OrganisationLocks,
}

/// Use cases to run in a transaction. They are run again after a deadlock, a change of the settings
/// or a failure in a commit that they shared, so they must have no effect outside it.
pub trait Work<T>: Fn(&mut Context) -> Result<T> + Send + 'static {}

impl<T, F: Fn(&mut Context) -> Result<T> + Send + 'static> Work<T> for F {}

/// The user for whom a job or a step works, and the entity that it works in.
pub(crate) struct Owner {
    pub org: Id,
    pub entity: Key,
    /// Without a user, the work runs as the system.
    pub user: Option<Key>,
}

impl Engine {
    /// Does the runtime's part of [`Self::open`].
    pub(crate) fn with_features(
        database: Database,
        clock: Clock,
        config: Config,
        features: Features,
    ) -> Self {
        dueline_store::cryptography();

        let node = Node {
            id: rand::random(),
            started_at: clock.now(),
            job_slots: Arc::new(Semaphore::new(config.max_jobs)),
            clock,
            config,
            signals: Signals::new(features.wake_outside_workers.clone()),
            loop_statuses: LoopStatuses::default(),
            features,
            stopping: CancellationToken::new(),
            steps: TaskTracker::new(),
            fence: Fence::new(),
            http: OnceLock::new(),
            hashing_slots: Semaphore::new(PARALLEL_HASHES),
            offices: Offices::default(),
            readers: Readers::new(database.is_shared()),
            balancer_runs: OrganisationLocks::default(),
            sweeps: OrganisationLocks::default(),
            changes: OrganisationLocks::default(),
        };
        Self {
            database: Arc::new(database),
            node: Arc::new(node),
        }
    }

    /// Runs use cases that change nothing, on one snapshot.
    pub async fn read<T: Send + 'static>(&self, caller: &Caller, work: impl Work<T>) -> Result<T> {
        self.as_caller(Access::Read, caller, work).await
    }

    /// Runs use cases in one transaction, and returns once it is durable.
    pub async fn write<T: Send + 'static>(&self, caller: &Caller, work: impl Work<T>) -> Result<T> {
        self.as_caller(Access::Write, caller, work).await
    }

    /// Refuses a caller whose credential is good for nothing at all. A requestor's token passes.
    pub async fn authenticate(&self, caller: &Caller) -> Result<()> {
        let caller = caller.clone().even_as_requestor();
        self.read(&caller, |_| Ok(())).await
    }

    /// Returns whether the database has no organisation yet.
    pub async fn is_empty(&self) -> Result<bool> {
        Ok(self.organisations().await?.is_empty())
    }

    pub(crate) async fn organisations(&self) -> Result<Vec<Id>> {
        let tenants = self.database.run(Access::Read, organisations::all).await?;
        Ok(tenants.iter().map(|tenant| tenant.id).collect())
    }

    /// Runs `work` with a caller's permissions. The caller is checked inside the transaction, so a
    /// revoked token or a disabled user is refused at once on every node.
    pub(crate) async fn as_caller<T: Send + 'static>(
        &self,
        access: Access,
        caller: &Caller,
        work: impl Work<T>,
    ) -> Result<T> {
        let mut permit = None;
        if access == Access::Read {
            permit = Some(self.node.readers.admit(caller.reader_key()).await);
        }
        let access = permit.as_ref().map_or(access, ReadPermit::access);

        // The transaction keeps the permit, because it goes on even if the caller hangs up.
        let caller = caller.clone();
        self.transact(access, move |node, tx| {
            let stopwatch = Instant::now();
            let admitted = node.admit(tx, &caller, node.clock.now(), &work);
            if let Some(permit) = &permit {
                permit.note_duration(stopwatch.elapsed());
            }
            let (outcome, _office) = admitted?;
            Ok(outcome)
        })
        .await
    }

    /// Returns the caller's organisation, for a write with [`Access::WriteAloneIn`]. Such a write holds
    /// up others, so a caller who has none of `roles` is refused here, before any lock is taken.
    pub(crate) async fn organisation_to_lock(
        &self,
        caller: &Caller,
        roles: &'static [Role],
    ) -> Result<Id> {
        self.read(caller, move |cx| {
            cx.require(roles)?;
            Ok(cx.org)
        })
        .await
    }

    /// Runs `work` with every right, in every entity. This is for the background loops, and for an
    /// operator who has opened the database directly.
    pub(crate) async fn as_system<T: Send + 'static>(
        &self,
        access: Access,
        org: Id,
        work: impl Work<T>,
    ) -> Result<T> {
        self.transact(access, move |node, tx| {
            let tenant = organisations::get(tx, org)?;
            let office = node.office(tx, tenant)?;
            node.run_as_system(tx, org, &office, node.clock.now(), &work)
        })
        .await
    }

    /// Writes as the system, but returns `None` if that would have to wait for a change of the
    /// organisation's settings. A loop can then go on to the other organisations.
    pub(crate) async fn try_write_as_system<T: Send + 'static>(
        &self,
        org: Id,
        work: impl Work<T>,
    ) -> Result<Option<T>> {
        self.transact(Access::Write, move |node, tx| {
            let tenant = organisations::get(tx, org)?;
            let office = match node.office(tx, tenant) {
                Err(Error::SettingsAreChanging) => return Ok((None, BTreeSet::new())),
                outcome => outcome?,
            };
            let (value, wakes) = node.run_as_system(tx, org, &office, node.clock.now(), &work)?;
            Ok((Some(value), wakes))
        })
        .await
    }

    /// Runs `work` with the name and permissions of an owner, who isn't calling.
    pub(crate) async fn run_as_owner<T: Send + 'static>(
        &self,
        access: Access,
        owner: Owner,
        work: impl Work<T>,
    ) -> Result<T> {
        let Owner { org, entity, user } = owner;
        self.transact(access, move |node, tx| {
            let tenant = organisations::get(tx, org)?;
            let office = node.office(tx, tenant)?;

            let system = User::new(Role::Admin, vec![entity.clone()]);
            let identity = match &user {
                Some(user) => Identity::of_user(user, &entity, &office)?,
                None => Identity::system(&system),
            };
            Context::new(tx, node, org, &office, &identity, node.clock.now()).run(&work)
        })
        .await
    }

    /// Runs `work` in a transaction, and sends its signals after the commit.
    pub(crate) async fn transact<T: Send + 'static>(
        &self,
        access: Access,
        work: impl Fn(&Node, &mut Tx) -> Result<WithWakes<T>> + Send + 'static,
    ) -> Result<T> {
        // Changes that waited for each other in the database would use up its connections.
        let mut guard = None;
        if let Access::WriteAloneIn(org) = access {
            guard = Some(self.node.changes.lock(org).await);
        }

        let node = self.node.clone();
        let guarded_work = move |tx: &mut Tx| {
            // The transaction keeps the guard, because it goes on even if the caller hangs up.
            let _guard = &guard;
            work(&node, tx)
        };
        let (value, wakes) = self.database.run(access, guarded_work).await?;

        let has_words_to_index = wakes.contains(&Wake::Indexing);
        for wake in wakes {
            self.node.signals.wake(wake);
        }

        // The work is committed, so it must not be reported as failed. Housekeeping does the rest.
        if has_words_to_index && let Err(error) = self.index_remaining_words().await {
            tracing::warn!(%error, "the words of new items were not indexed yet");
        }
        Ok(value)
    }

    /// Indexes the items that have been stored without their words so far, in many short transactions.
    pub(crate) async fn index_remaining_words(&self) -> Result<()> {
        let Some(last) = self.database.run(Access::Read, unindexed::last).await? else {
            return Ok(());
        };
        loop {
            let index_chunk = move |tx: &mut Tx| unindexed::index_chunk(tx, last);
            let indexed_any = self.database.run(Access::Write, index_chunk).await?;
            if !indexed_any {
                return Ok(());
            }
        }
    }
}

impl Node {
    /// Authenticates a caller, and runs `work` as them. Also returns their office.
    pub fn admit<T>(
        &self,
        tx: &mut Tx,
        caller: &Caller,
        now: Timestamp,
        work: impl FnOnce(&mut Context) -> Result<T>,
    ) -> Result<(WithWakes<T>, Arc<Office>)> {
        let presented = caller.check_credential(tx, now)?;
        let office = self.office(tx, presented.tenant)?;
        let identity = caller.identify(&presented, &office)?;

        let outcome =
            Context::new(tx, self, presented.tenant.id, &office, &identity, now).run(work)?;
        Ok((outcome, office))
    }

    /// Runs `work` with every right, in every entity.
    pub fn run_as_system<T>(
        &self,
        tx: &mut Tx,
        org: Id,
        office: &Office,
        now: Timestamp,
        work: impl FnOnce(&mut Context) -> Result<T>,
    ) -> Result<WithWakes<T>> {
        let user = User::new(Role::Admin, office.entities.keys().cloned().collect());
        Context::new(tx, self, org, office, &Identity::system(&user), now).run(work)
    }

    /// Returns the settings as this transaction sees them. If it writes, it holds them until it ends.
    pub fn office(&self, tx: &mut Tx, tenant: Tenant) -> Result<Arc<Office>> {
        self.offices.hold_and_get(tx, tenant)
    }

    pub fn http_client(&self) -> Result<&reqwest::Client, &reqwest::Error> {
        let build = || self.config.proxies.client().build();
        self.http.get_or_init(build).as_ref()
    }
}

/// Runs slow work that isn't the database's, such as hashing or reading a file, on another thread.
pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T> {
    tokio::task::spawn_blocking(work)
        .await
        .map_err(|error| Error::Failed(error.to_string()))
}
