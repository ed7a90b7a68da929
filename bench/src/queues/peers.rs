//! Starts and measures the peers, which are the queue systems that Dueline is compared with.
//!
//! Each is set up to have a write on disk before it acknowledges it, as Dueline does. `bench/run`
//! installs them.

use std::{
    fmt,
    net::{SocketAddr, TcpStream},
    process::{Command, Stdio},
    time::Duration,
};

use anyhow::{Context, ensure};
use tempfile::TempDir;

use super::workload::Workload;
use crate::{
    database::{Backend, Database},
    process::{KillOnDrop, free_port, run_command},
};

const REDIS_FLAGS: &str = "--bind 127.0.0.1 --appendonly yes --appendfsync always --port";
/// `-b .` keeps a write-ahead log in the current folder, and `-f0` syncs it after every write.
const BEANSTALKD_FLAGS: &str = "-b . -f0 -l 127.0.0.1 -p";

/// A queue system that Dueline is compared with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Peer {
    /// graphile-worker, a Node library on PostgreSQL.
    Graphile,
    /// pg-boss, a Node library on PostgreSQL.
    PgBoss,
    /// BullMQ, a Node library on Redis.
    BullMq,
    /// beanstalkd, a server of its own.
    Beanstalkd,
}

impl Peer {
    /// Returns the name that the report shows, which is also the key in `peers/systems.js`.
    fn name(self) -> &'static str {
        match self {
            Self::Graphile => "graphile-worker",
            Self::PgBoss => "pg-boss",
            Self::BullMq => "BullMQ",
            Self::Beanstalkd => "beanstalkd",
        }
    }

    /// Runs a workload on a new, empty instance of this peer, and returns the workload's result.
    pub fn measure(self, workload: Workload) -> anyhow::Result<f64> {
        match self {
            Self::Graphile | Self::PgBoss => {
                let database = Database::new(Backend::Postgres)?;
                measure_in_node(self.name(), workload, &[&database.location])
            }
            Self::BullMq => {
                let redis = PeerServer::start("redis-server", REDIS_FLAGS)?;
                let url = format!("redis://{}", redis.address);
                measure_in_node(self.name(), workload, &[&url])
            }
            Self::Beanstalkd => {
                let beanstalkd = PeerServer::start("beanstalkd", BEANSTALKD_FLAGS)?;
                measure_in_node(self.name(), workload, &[&beanstalkd.address])
            }
        }
    }
}

impl fmt::Display for Peer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// Runs a workload with `peers/measure.js`, and returns the result that it prints. `connection` is
/// the system's address, followed by a token if it needs one.
pub fn measure_in_node(
    system: &str,
    workload: Workload,
    connection: &[&str],
) -> anyhow::Result<f64> {
    let mut node = Command::new("node");
    node.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/peers/measure.js"))
        .arg(system)
        .arg(format!("{workload:?}"))
        .arg(workload.request_count().to_string())
        .args(connection);

    let output = run_command(&mut node)?;
    Ok(output.parse()?)
}

/// A running Redis or beanstalkd. Dropping it kills the process, and then removes its data.
struct PeerServer {
    address: String,
    _process: KillOnDrop,
    _folder: TempDir,
}

impl PeerServer {
    /// Starts a server in a temporary folder, and waits until it is listening. `flags` must end
    /// with the flag that takes the port.
    fn start(program: &str, flags: &str) -> anyhow::Result<Self> {
        let folder = TempDir::new()?;
        let address = SocketAddr::from(([127, 0, 0, 1], free_port()?));

        let child = Command::new(program)
            .args(flags.split(' '))
            .arg(address.port().to_string())
            .current_dir(&folder)
            .stdout(Stdio::null())
            .spawn()
            .with_context(|| format!("{program} can't be run"))?;
        let mut process = KillOnDrop(child);

        while TcpStream::connect(address).is_err() {
            ensure!(process.0.try_wait()?.is_none(), "{program} has ended");
            std::thread::sleep(Duration::from_millis(10));
        }
        Ok(Self {
            address: address.to_string(),
            _process: process,
            _folder: folder,
        })
    }
}
