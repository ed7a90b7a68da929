//! The PostgreSQL driver: a pool of connections, and as many threads that run jobs on them.
//!
//! Writers run side by side, here and on other nodes. When PostgreSQL aborts a transaction to break
//! a deadlock, the driver runs its job again.

pub(crate) mod locks;
pub(crate) mod parameters;
pub(crate) mod tls;

mod connection_string;
mod connector;
mod listener;
mod password_file;
mod server;
mod session;

use std::{panic, thread};

use connector::Connector;
use server::CONNECT_TIMEOUT;
use session::Session;
use tokio::sync::mpsc;

use super::{Connection, Job, JobQueue, Purpose, ThreadPool};
use crate::{Access, Error, Result, Tx};

/// The most connections in the pool, and the number of threads.
const POOL_SIZE: u32 = 12;

/// How often a job is run before it fails with [`Error::Collision`].
const MAX_ATTEMPTS: usize = 5;

type PooledSession = r2d2::PooledConnection<Connector>;

/// The connections that the threads share.
#[derive(Clone)]
struct Pool {
    sessions: r2d2::Pool<Connector>,
    connector: Connector,
}

/// An open PostgreSQL database.
pub(crate) struct Postgres {
    threads: ThreadPool,
    connector: Connector,
}

impl Postgres {
    /// Checks that the database can be reached, and starts the threads.
    pub fn open(connection_string: &str, purpose: Purpose) -> Result<Self> {
        let connector = Connector::new(connection_string, purpose)?;
        prepare_database(&connector, purpose)?;

        let sessions = r2d2::Pool::builder()
            .max_size(POOL_SIZE)
            .min_idle(Some(1))
            .test_on_check_out(false)
            .connection_timeout(CONNECT_TIMEOUT)
            .build_unchecked(connector.clone());
        let pool = Pool {
            sessions,
            connector: connector.clone(),
        };
        let pool_handles = vec![pool; POOL_SIZE as usize];
        let threads = ThreadPool::spawn("postgres", pool_handles, serve)?;

        Ok(Self { threads, connector })
    }

    /// Queues a job for the next free thread.
    pub fn submit(&self, job: Box<dyn Job>) -> Result<()> {
        self.threads.submit(job)
    }

    /// Sends the announcements of all nodes to `sender`, until its receiver is dropped.
    pub fn listen(&self, sender: mpsc::Sender<String>) {
        let connector = self.connector.clone();
        thread::spawn(move || listener::run(&connector, &sender));
    }
}

/// Connects once, so that a wrong address or password is reported at once, and creates the schema.
fn prepare_database(connector: &Connector, purpose: Purpose) -> Result<()> {
    let prepare = || {
        let mut client = connector.client()?;
        match purpose {
            Purpose::Read => Ok(()),
            Purpose::Write => connector.create_schema(&mut client),
        }
    };

    // The client blocks, and can be neither used nor dropped on a thread that runs async tasks.
    thread::scope(|scope| {
        let attempt = scope.spawn(prepare);
        attempt
            .join()
            .unwrap_or_else(|cause| panic::resume_unwind(cause))
    })
}

/// The body of each thread.
fn serve(pool: Pool, queue: JobQueue) {
    for mut job in &queue {
        match run_with_retries(&pool, job.as_mut()) {
            Outcome::Ran(outcome) => job.finish(outcome),
            Outcome::CouldNotBegin(error) => {
                job.finish(Err(error.clone()));

                // The jobs that have queued up meanwhile would each wait as long, and fail alike.
                for waiting_job in queue.try_iter() {
                    waiting_job.finish(Err(error.clone()));
                }
            }
        }
    }
}

/// What became of a job.
enum Outcome {
    /// The job ran, and its transaction was committed or rolled back.
    Ran(Result<()>),
    /// No transaction could be begun, most likely because the database can't be reached.
    CouldNotBegin(Error),
}

/// Runs a job, and runs it again in a new transaction each time that it loses a deadlock.
fn run_with_retries(pool: &Pool, job: &mut dyn Job) -> Outcome {
    for _ in 0..MAX_ATTEMPTS {
        let mut session = match begin(pool, job.access()) {
            Ok(session) => session,
            Err(error) => return Outcome::CouldNotBegin(error),
        };

        let outcome = run_and_commit(&mut session, job);

        // After a failover, all the pool's connections may lead to what is now a standby.
        if matches!(outcome, Err(Error::Unavailable(_))) && session.is_read_only() {
            pool.connector.begin_new_generation();
        }

        match outcome {
            Err(Error::Collision) => continue,
            outcome => return Outcome::Ran(outcome),
        }
    }
    Outcome::Ran(Err(Error::Collision))
}

/// Takes a connection from the pool, and begins a transaction on it.
///
/// After a restart of the database every pooled connection is broken, which shows only when it is
/// used. The pool then discards it, and this tries the next.
fn begin(pool: &Pool, access: Access) -> Result<PooledSession> {
    let mut broken_connections = 0;
    loop {
        let mut session = pool
            .sessions
            .get()
            .map_err(|error| Error::Unavailable(error.to_string()))?;
        if session.generation != pool.connector.generation() {
            continue;
        }

        session.is_writing = !matches!(access, Access::Read | Access::LongRead);
        let Err(error) = session.script(&locks::begin_sql(access)) else {
            return Ok(session);
        };

        broken_connections += 1;
        let connection_works = session.script("ROLLBACK").is_ok();
        if connection_works || broken_connections > POOL_SIZE {
            return Err(error);
        }
    }
}

/// Runs a job in the open transaction. Commits if the job succeeds, and rolls back if it fails.
fn run_and_commit(session: &mut Session, job: &mut dyn Job) -> Result<()> {
    match job.run(&mut Tx::new(session)) {
        Ok(()) => session.script("COMMIT"),
        Err(error) => {
            // If the rollback fails too, the job's error is the one that names the cause.
            let _ = session.script("ROLLBACK");
            Err(error)
        }
    }
}

impl r2d2::ManageConnection for Connector {
    type Connection = Session;
    type Error = Error;

    fn connect(&self) -> Result<Session> {
        let generation = self.generation();
        Ok(Session::new(self.client()?, generation))
    }

    fn is_valid(&self, session: &mut Session) -> Result<()> {
        Ok(session.client.is_valid(CONNECT_TIMEOUT)?)
    }

    fn has_broken(&self, session: &mut Session) -> bool {
        session.client.is_closed() || session.generation != self.generation()
    }
}
