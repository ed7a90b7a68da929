use std::{
    collections::{BTreeSet, HashMap},
    sync::{Arc, Mutex},
};

use dueline_domain::{
    Id, Key,
    office::{Office, Role, Settings, User},
};
use dueline_store::{
    Access, Database, Tx,
    office::{
        organisations::{self, Tenant},
        settings,
    },
};
use jiff::Timestamp;
use tokio::sync::{OwnedMutexGuard, Semaphore};
use tokio_util::sync::CancellationToken;

use super::{Fence, Signals, Wake, context::Identity};
use crate::{Caller, Clock, Config, Context, Error, Result};

/// What a transaction answers, and who is to hear of it.
type Done<T> = (T, BTreeSet<Wake>);

/// One node. Clones share it.
#[derive(Clone)]
pub struct Engine {
    pub(crate) database: Arc<Database>,
    pub(crate) node: Arc<Node>,
}

/// What a node keeps in memory. None of it is needed to be right after a crash.
pub(crate) struct Node {
    /// Tells its leases from those of other nodes.
    pub id: i64,
    pub clock: Clock,
    pub config: Config,
    pub started_at: jiff::Timestamp,
    pub signals: Signals,
    pub job_slots: Arc<Semaphore>,
    /// Tells the steps that are running that the server is ending, and keeps count of them.
    pub stopping: CancellationToken,
    pub steps: tokio_util::task::TaskTracker,
    pub fence: Fence,
    /// Made when it is first needed, because it reads the system's certificates.
    pub http: std::sync::OnceLock<reqwest::Result<reqwest::Client>>,
    /// Bounds the memory that password hashing takes.
    pub hashing: Semaphore,
    pub counted: crate::metrics::Counted,
    offices: Mutex<HashMap<Id, (Tenant, Arc<Office>)>>,
    turns: Mutex<HashMap<Id, Arc<tokio::sync::Mutex<()>>>>,
}

impl Engine {
    /// Opens a file or a `postgres://` URL. Nothing runs in the background until [`Self::run_background`].
    pub async fn open(database: &str, clock: Clock, config: Config) -> Result<Self> {
        dueline_store::cryptography();
        let node = Node {
            id: rand::random(),
            started_at: clock.now(),
            job_slots: Arc::new(Semaphore::new(config.max_jobs)),
            clock,
            config,
            stopping: CancellationToken::new(),
            steps: Default::default(),
            fence: Fence::new(),
            http: Default::default(),
            signals: Signals::default(),
            hashing: Semaphore::new(2),
            counted: Default::default(),
            offices: Mutex::default(),
            turns: Mutex::default(),
        };
        Ok(Self {
            database: Arc::new(Database::open(database).await?),
            node: Arc::new(node),
        })
    }

    /// Runs use cases that change nothing, on one snapshot.
    pub async fn read<T: Send + 'static>(&self, caller: &Caller, work: impl Work<T>) -> Result<T> {
        self.as_caller(Access::Read, caller, work).await
    }

    /// Runs use cases in one transaction, and answers once it is durable.
    pub async fn write<T: Send + 'static>(&self, caller: &Caller, work: impl Work<T>) -> Result<T> {
        self.as_caller(Access::Write, caller, work).await
    }

    /// Whether the database has no organisation yet.
    pub async fn is_empty(&self) -> Result<bool> {
        Ok(self.organisations().await?.is_empty())
    }

    pub(crate) async fn organisations(&self) -> Result<Vec<Id>> {
        let tenants = self.database.run(Access::Read, organisations::all).await?;
        Ok(tenants.iter().map(|tenant| tenant.id).collect())
    }

    /// The caller is checked inside the transaction, so a revoked token or a disabled user stops at once on every node.
    pub(crate) async fn as_caller<T: Send + 'static>(
        &self,
        access: Access,
        caller: &Caller,
        work: impl Work<T>,
    ) -> Result<T> {
        let caller = caller.clone();
        self.transact(access, move |node, tx| {
            Ok(node.admit(tx, &caller, node.clock.now(), &work)?.0)
        })
        .await
    }

    /// Refuses a token that opens nothing at all.
    pub async fn authenticate(&self, caller: &Caller) -> Result<()> {
        self.read(&caller.clone().even_as_requestor(), |_| Ok(()))
            .await
    }

    /// Works as the manager, or as an operator who has opened the database: with every right, in every entity.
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

    /// Works in one entity with a user's name and permissions, or without a user as the system.
    pub(crate) async fn as_stand_in<T: Send + 'static>(
        &self,
        access: Access,
        (org, entity, user): (Id, Key, Option<Key>),
        work: impl Work<T>,
    ) -> Result<T> {
        self.transact(access, move |node, tx| {
            let tenant = organisations::get(tx, org)?;
            let office = node.office(tx, tenant)?;
            let system = User::new(Role::Admin, vec![entity.clone()]);
            let identity = match &user {
                Some(user) => Identity::standing_in(user, &entity, &office)?,
                None => Identity::system(&system),
            };
            Context::new(tx, node, org, &office, &identity, node.clock.now()).run(&work)
        })
        .await
    }

    pub(crate) async fn transact<T: Send + 'static>(
        &self,
        access: Access,
        work: impl Fn(&Node, &mut Tx) -> Result<(T, BTreeSet<Wake>)> + Send + 'static,
    ) -> Result<T> {
        let node = self.node.clone();
        let (value, wakes) = self.database.run(access, move |tx| work(&node, tx)).await?;
        wakes
            .into_iter()
            .for_each(|wake| self.node.signals.wake(wake));
        Ok(value)
    }

    /// Waits until nothing else on this node works through an organisation's items.
    pub(crate) async fn lock_organisation(&self, org: Id) -> OwnedMutexGuard<()> {
        let turn = self
            .node
            .turns
            .lock()
            .expect("no holder panics")
            .entry(org)
            .or_default()
            .clone();
        turn.lock_owned().await
    }
}

/// Use cases to run in a transaction. After a deadlock they are run again, so they must do nothing outside it.
pub trait Work<T>: Fn(&mut Context) -> Result<T> + Send + 'static {}

impl<T, F: Fn(&mut Context) -> Result<T> + Send + 'static> Work<T> for F {}

impl Node {
    /// Runs `work` as a caller, and also answers their office.
    pub fn admit<T>(
        &self,
        tx: &mut Tx,
        caller: &Caller,
        now: Timestamp,
        work: impl FnOnce(&mut Context) -> Result<T>,
    ) -> Result<(Done<T>, Arc<Office>)> {
        let presented = caller.present(tx, now)?;
        let office = self.office(tx, presented.tenant)?;
        let done = Context::new(
            tx,
            self,
            presented.tenant.id,
            &office,
            &caller.identify(&presented, &office)?,
            now,
        )
        .run(work)?;
        Ok((done, office))
    }

    /// Runs `work` with every right, in every entity.
    pub fn run_as_system<T>(
        &self,
        tx: &mut Tx,
        org: Id,
        office: &Office,
        now: Timestamp,
        work: impl FnOnce(&mut Context) -> Result<T>,
    ) -> Result<Done<T>> {
        let user = User::new(Role::Admin, office.entities.keys().cloned().collect());
        Context::new(tx, self, org, office, &Identity::system(&user), now).run(work)
    }

    /// The settings as this transaction sees them. They are read again only when their stamp has changed.
    pub fn office(&self, tx: &mut Tx, tenant: Tenant) -> Result<Arc<Office>> {
        let offices = || self.offices.lock().expect("no holder panics");
        if let Some((_, office)) = offices()
            .get(&tenant.id)
            .filter(|(cached, _)| *cached == tenant)
        {
            return Ok(office.clone());
        }
        let settings = Settings::from_records(&settings::all(tx, tenant.id)?);
        let office = Arc::new(Office::new(
            settings.map_err(|refusal| Error::Damaged(refusal.message))?,
        ));
        offices().insert(tenant.id, (tenant, office.clone()));
        Ok(office)
    }
}

/// Runs slow work that isn't the database's, such as hashing or reading a file.
pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T> {
    tokio::task::spawn_blocking(work)
        .await
        .map_err(|error| Error::Failed(error.to_string()))
}
