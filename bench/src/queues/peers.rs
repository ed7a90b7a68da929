//! Starting the peers, each so that what it acknowledges is on disk. `bench/run` installs them.

use std::{
    fmt,
    net::TcpStream,
    process::{Command, Stdio},
    time::Duration,
};

use anyhow::{Context, ensure};
use tempfile::TempDir;

use super::{clients::Beanstalkd, workload::Work};
use crate::{
    database::{Backend, Database},
    server::{Process, printed},
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Peer {
    Graphile,
    PgBoss,
    BullMq,
    Beanstalkd,
}

impl Peer {
    pub fn measure(self, work: Work) -> anyhow::Result<f64> {
        let folder = TempDir::new()?;
        match self {
            Self::Graphile | Self::PgBoss => {
                in_node(&self.to_string(), work, &[&Database::new(Backend::Postgres)?.location])
            }
            Self::BullMq => {
                let (_server, address) =
                    serve("redis-server --bind 127.0.0.1 --appendonly yes --appendfsync always --port", &folder)?;
                in_node(&self.to_string(), work, &[&format!("redis://{address}")])
            }
            Self::Beanstalkd => {
                let (_server, address) = serve("beanstalkd -b . -f0 -l 127.0.0.1 -p", &folder)?;
                work.measure(&|| Beanstalkd::connect(&address))
            }
        }
    }
}

pub fn in_node(system: &str, work: Work, place: &[&str]) -> anyhow::Result<f64> {
    let mut node = Command::new("node");
    node.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/peers/measure.js"));
    Ok(printed(node.args([system, &format!("{work:?}"), &work.count().to_string()]).args(place))?.parse()?)
}

/// Runs a command line that ends in the flag for its port, and answers once it listens.
fn serve(line: &str, folder: &TempDir) -> anyhow::Result<(Process, String)> {
    let (address, (program, arguments)) = (
        std::net::SocketAddr::from(([127, 0, 0, 1], crate::server::free_port()?)),
        line.split_once(' ').unwrap_or_default(),
    );
    let mut command = Command::new(program);
    command.args(arguments.split(' ')).arg(address.port().to_string()).current_dir(folder).stdout(Stdio::null());
    let mut server = Process(command.spawn().with_context(|| format!("{program} can't be run"))?);
    while TcpStream::connect(address).is_err() {
        ensure!(server.0.try_wait()?.is_none(), "{program} has ended");
        std::thread::sleep(Duration::from_millis(10));
    }
    Ok((server, address.to_string()))
}

impl fmt::Display for Peer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Graphile => "graphile-worker",
            Self::PgBoss => "pg-boss",
            Self::BullMq => "BullMQ",
            Self::Beanstalkd => "beanstalkd",
        })
    }
}
