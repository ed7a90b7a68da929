//! Three nodes on a primary with a standby, and a seeded series of faults.

use std::{
    process::{Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use anyhow::ensure;
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::SliceRandom};
use tempfile::TempDir;

use super::{checker, cluster::Cluster, load::Load};
use crate::server::{Server, dueline, printed, text};

#[derive(clap::Args)]
pub struct Options {
    #[arg(long, default_value_t = 200)]
    faults: usize,
    /// It fixes the faults and the pauses between them. What they meet is up to the machine.
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

#[derive(Debug, Clone, Copy)]
enum Fault {
    Kill,
    /// SIGSTOP, for longer than the others wait for a node.
    Stall,
    Cut,
    Restart,
    Promote,
}

/// Dealt again and again, so that even a short run has each sort.
const DECK: [Fault; 10] = [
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
const STALL: Duration = Duration::from_secs(10);

struct Node {
    server: Server,
    stalled: Option<Instant>,
}

struct Trial<'a> {
    cluster: Cluster,
    load: &'a Load,
    folder: &'a TempDir,
    nodes: Vec<Node>,
    started: usize,
}

pub fn run(Options { faults, seed }: &Options) -> anyhow::Result<()> {
    let (cluster, folder, mut dice) = (Cluster::start()?, TempDir::new()?, StdRng::seed_from_u64(*seed));
    let load = Load::found(&cluster.url, folder.path())?;
    let mut trial = Trial { cluster, load: &load, folder: &folder, nodes: Vec::new(), started: 0 };
    (0..3).try_for_each(|_| trial.add_node())?;
    let outcome = load.during(|| {
        println!("A killed node's work was offered again after {:.1?}.", trial.time_take_over()?);
        let mut deck = DECK;
        for number in 0..*faults {
            if number % DECK.len() == 0 {
                deck.shuffle(&mut dice);
            }
            eprintln!("  {:>3} {:?}", number + 1, deck[number % DECK.len()]);
            trial.strike(deck[number % DECK.len()], dice.random_range(0..3))?;
            thread::sleep(Duration::from_millis(dice.random_range(500..2_500)));
            trial.wake_stalled()?;
        }
        while trial.nodes.iter().any(|node| node.stalled.is_some()) {
            thread::sleep(Duration::from_millis(200));
            trial.wake_stalled()?;
        }
        Ok(())
    });
    let outcome = outcome.and_then(|()| checker::check(&load, &trial.cluster.url));
    drop(trial);
    outcome.inspect_err(|_| eprintln!("The nodes' logs are in {}.", folder.keep().display()))
}

impl Trial<'_> {
    fn add_node(&mut self) -> anyhow::Result<()> {
        self.started += 1;
        let name = format!("node-{}", self.started);
        let start = || {
            let log = std::fs::File::options().create(true).append(true).open(self.folder.path().join(&name))?;
            let flags = [
                "serve",
                "--listen",
                "127.0.0.1:0",
                "--database",
                &self.cluster.url,
                "--allow-host",
                &self.load.host.address,
                "--node",
                &name,
            ];
            Server::run(dueline()?.args(flags).args(["--log", "warn"]).stderr(Stdio::from(log)))
        };
        // As a supervisor would, it is started again if the database lets it down.
        let server = start().or_else(|_| start())?;
        self.nodes.push(Node { server, stalled: None });
        *self.load.nodes.lock().expect("no holder panics") =
            self.nodes.iter().map(|node| node.server.url.clone()).collect();
        Ok(())
    }

    /// Until the others have struck it off, which is when they take its work.
    fn time_take_over(&mut self) -> anyhow::Result<Duration> {
        thread::sleep(Duration::from_secs(4));
        let killed = Instant::now();
        self.strike(Fault::Kill, 0)?;
        let is_gone = |nodes: serde_json::Value| {
            nodes["data"].as_array().is_some_and(|nodes| nodes.iter().all(|node| text(&node["name"]) != "node-1"))
        };
        while !self.load.get("/nodes").is_some_and(is_gone) {
            ensure!(killed.elapsed() < Duration::from_mins(1), "a killed node was never given up");
            thread::sleep(Duration::from_millis(100));
        }
        Ok(killed.elapsed())
    }

    fn strike(&mut self, fault: Fault, node: usize) -> anyhow::Result<()> {
        match fault {
            Fault::Kill => {
                self.nodes.remove(node);
                self.add_node()
            }
            Fault::Stall => {
                self.nodes[node].stalled = Some(Instant::now());
                signal(&self.nodes[node].server, "-STOP")
            }
            Fault::Cut => {
                self.cluster.cut_connections();
                Ok(())
            }
            Fault::Restart => self.cluster.restart(),
            Fault::Promote => self.cluster.promote(),
        }
    }

    fn wake_stalled(&mut self) -> anyhow::Result<()> {
        self.nodes.iter_mut().try_for_each(|node| {
            node.stalled.take_if(|since| since.elapsed() > STALL).map_or(Ok(()), |_| signal(&node.server, "-CONT"))
        })
    }
}

fn signal(server: &Server, name: &str) -> anyhow::Result<()> {
    printed(Command::new("kill").args([name, &server.id().to_string()])).map(drop)
}
