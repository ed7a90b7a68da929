//! The fault test, which runs three nodes under load and injects a seeded series of faults.
//!
//! The nodes share a PostgreSQL primary that has a synchronous standby. Afterwards the checker
//! verifies that nothing which they acknowledged was lost.

use std::{
    fs::File,
    path::Path,
    process::Command,
    thread,
    time::{Duration, Instant},
};

use anyhow::ensure;
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::SliceRandom};
use tempfile::TempDir;

use super::{checker, cluster::Cluster, load::Load};
use crate::{
    process::{dueline, run_command},
    server::Server,
};

const NODES: usize = 3;
/// How long a stalled node stays stopped. It is longer than the others wait for its heartbeat.
const STALL_TIME: Duration = Duration::from_secs(10);

#[derive(clap::Args)]
pub struct Options {
    /// How many faults to inject
    #[arg(long, default_value_t = 200)]
    faults: usize,
    /// Determines the faults and the pauses between them, but not what the nodes are doing then
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

#[derive(Debug, Clone, Copy)]
enum Fault {
    /// A node is killed, and a new one is started.
    Kill,
    /// A node is stopped with SIGSTOP for `STALL_TIME`.
    Stall,
    /// All the connections to the database are cut.
    Cut,
    /// The primary database crashes and recovers.
    Restart,
    /// The primary database is lost, and the standby takes its place.
    Promote,
}

/// The faults of one round. Each round shuffles them, so that even a short run has every kind.
const ROUND: [Fault; 10] = [
    Fault::Kill,
    Fault::Kill,
    Fault::Kill,
    Fault::Stall,
    Fault::Stall,
    Fault::Cut,
    Fault::Cut,
    Fault::Cut,
    Fault::Restart,
    Fault::Promote,
];

pub fn run(options: &Options) -> anyhow::Result<()> {
    let cluster = Cluster::start()?;
    let folder = TempDir::new()?;
    let load = Load::set_up(&cluster.url, folder.path())?;

    let test = FaultTest::start(cluster, &load, folder.path())?;
    let outcome = test.run_and_check(options);
    if outcome.is_err() {
        let kept_folder = folder.keep();
        eprintln!("The nodes' logs are in {}.", kept_folder.display());
    }
    outcome
}

/// One Dueline server.
struct Node {
    server: Server,
    /// When the node was stopped, if it is stalled now.
    stalled_since: Option<Instant>,
}

/// The running database and nodes, which are stopped when this value is dropped.
struct FaultTest<'a> {
    cluster: Cluster,
    load: &'a Load,
    log_folder: &'a Path,
    nodes: Vec<Node>,
    /// How many nodes have been started so far. It numbers their names, from `node-1`.
    nodes_started: usize,
}

impl<'a> FaultTest<'a> {
    fn start(cluster: Cluster, load: &'a Load, log_folder: &'a Path) -> anyhow::Result<Self> {
        let mut test = Self {
            cluster,
            load,
            log_folder,
            nodes: Vec::new(),
            nodes_started: 0,
        };
        for _ in 0..NODES {
            test.add_node()?;
        }
        Ok(test)
    }

    fn run_and_check(mut self, options: &Options) -> anyhow::Result<()> {
        let load = self.load;
        load.run_during(|| {
            let takeover_time = self.time_takeover()?;
            println!("A killed node's work was offered again after {takeover_time:.1?}.");
            self.inject_series(options)
        })?;

        checker::check(load, &self.cluster.url)
    }

    /// Kills the first node, and returns how long the others take to remove it from the list of
    /// nodes. That is when they take over its work.
    fn time_takeover(&mut self) -> anyhow::Result<Duration> {
        thread::sleep(Duration::from_secs(4));

        let killed_at = Instant::now();
        self.inject(Fault::Kill, 0)?;
        while !self.is_unlisted("node-1") {
            ensure!(
                killed_at.elapsed() < Duration::from_mins(1),
                "a killed node was never given up"
            );
            thread::sleep(Duration::from_millis(100));
        }
        Ok(killed_at.elapsed())
    }

    /// Returns whether the list of nodes can be read, and has no node with this name.
    fn is_unlisted(&self, name: &str) -> bool {
        let Some(page) = self.load.api.get("admin", "/nodes") else {
            return false;
        };
        let Some(nodes) = page["data"].as_array() else {
            return false;
        };
        nodes.iter().all(|node| node["name"] != name)
    }

    /// Injects all the faults with pauses between them, and then waits until no node is stalled.
    fn inject_series(&mut self, options: &Options) -> anyhow::Result<()> {
        let mut rng = StdRng::seed_from_u64(options.seed);
        let mut round = ROUND;

        for number in 0..options.faults {
            let position = number % round.len();
            if position == 0 {
                round.shuffle(&mut rng);
            }

            let fault = round[position];
            eprintln!("  {:>3} {fault:?}", number + 1);
            self.inject(fault, rng.random_range(0..NODES))?;

            thread::sleep(Duration::from_millis(rng.random_range(500..2_500)));
            self.resume_stalled_nodes()?;
        }

        while self.nodes.iter().any(|node| node.stalled_since.is_some()) {
            thread::sleep(Duration::from_millis(200));
            self.resume_stalled_nodes()?;
        }
        Ok(())
    }

    /// Injects one fault. Only `Kill` and `Stall` use `node_index`.
    fn inject(&mut self, fault: Fault, node_index: usize) -> anyhow::Result<()> {
        match fault {
            Fault::Kill => {
                // Dropping the node kills its process.
                self.nodes.remove(node_index);
                self.add_node()
            }
            Fault::Stall => {
                let node = &mut self.nodes[node_index];
                node.stalled_since = Some(Instant::now());
                send_signal(&node.server, "-STOP")
            }
            Fault::Cut => {
                self.cluster.cut_connections();
                Ok(())
            }
            Fault::Restart => self.cluster.crash_and_restart(),
            Fault::Promote => self.cluster.fail_over(),
        }
    }

    /// Lets those nodes continue that have been stalled for `STALL_TIME`.
    fn resume_stalled_nodes(&mut self) -> anyhow::Result<()> {
        for node in &mut self.nodes {
            if node
                .stalled_since
                .is_some_and(|since| since.elapsed() > STALL_TIME)
            {
                node.stalled_since = None;
                send_signal(&node.server, "-CONT")?;
            }
        }
        Ok(())
    }

    /// Starts a node under a new name, and tells the clients of the current nodes.
    fn add_node(&mut self) -> anyhow::Result<()> {
        self.nodes_started += 1;
        let name = format!("node-{}", self.nodes_started);

        // A fault in the database may fail the start. Try once more, as a supervisor would.
        let server = self
            .start_server(&name)
            .or_else(|_| self.start_server(&name))?;
        self.nodes.push(Node {
            server,
            stalled_since: None,
        });

        let urls = self
            .nodes
            .iter()
            .map(|node| node.server.url.clone())
            .collect();
        self.load.api.set_nodes(urls);
        Ok(())
    }

    fn start_server(&self, name: &str) -> anyhow::Result<Server> {
        let log_file = File::options()
            .create(true)
            .append(true)
            .open(self.log_folder.join(name))?;

        let mut serve = dueline()?;
        serve
            .args(["serve", "--listen", "127.0.0.1:0", "--log", "warn"])
            .args(["--database", &self.cluster.url])
            .args(["--allow-host", &self.load.host.address])
            .args(["--smtp", &self.load.mail_server.url])
            .args(["--node", name])
            .stderr(log_file);
        Server::spawn(&mut serve)
    }
}

fn send_signal(server: &Server, signal: &str) -> anyhow::Result<()> {
    run_command(
        Command::new("kill")
            .arg(signal)
            .arg(server.pid().to_string()),
    )?;
    Ok(())
}
