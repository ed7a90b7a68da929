//! Measures Dueline's request queues, and compares them with *peers*: other queue systems that are
//! in common use. Each measurement starts from an empty database, unless it says otherwise.

mod clients;
mod dispatcher;
mod groups;
mod peers;
mod workload;

use clap::ValueEnum;

use self::{clients::DuelineClient, peers::Peer, workload::Workload};
use crate::{
    database::{Backend, Database},
    report::{Goal, Report, Samples},
    server::Service,
};

/// The settings of every server here: a queue `q`, and an execution manager `m` that does nothing.
const SETTINGS: &str = r#"[queues.q]
[managers.m]
step = { task = "nothing" }
concurrency = 32"#;

#[derive(clap::Args)]
pub struct Options {
    /// How many processed requests the database holds in the part `stored`
    #[arg(long, default_value_t = 5_000_000)]
    stored: usize,
    /// Compare only this workload with the peers
    #[arg(long)]
    work: Option<Workload>,
    /// Run only this part
    #[arg(long)]
    part: Option<Part>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Part {
    /// Each workload, compared with other queue systems
    Peers,
    /// A drain on a database that is full of processed requests
    Stored,
    /// Batches of executions
    Dispatcher,
    /// A drain of 10,000 groups, compared with a plain one
    Groups,
}

impl Options {
    fn includes_part(&self, part: Part) -> bool {
        match self.part {
            Some(only) => part == only,
            // `--work` implies `--part peers`.
            None if self.work.is_some() => part == Part::Peers,
            None => true,
        }
    }
}

pub fn run(backend: Backend, options: &Options, runs: usize) -> anyhow::Result<Report> {
    let mut bench = QueueBench {
        backend,
        runs,
        report: Report::new(),
        peak_memory: 0.0,
    };

    if options.includes_part(Part::Peers) {
        for &workload in Workload::value_variants() {
            if options.work.is_none_or(|only| only == workload) {
                bench.compare_with_peers(workload)?;
            }
        }
    }
    if options.includes_part(Part::Stored) {
        bench.compare_full_with_empty(options.stored)?;
    }
    if options.includes_part(Part::Dispatcher) {
        bench.measure_dispatcher()?;
    }
    if options.includes_part(Part::Groups) {
        bench.compare_groups_with_plain()?;
    }

    let peak_memory = Samples::single(bench.peak_memory);
    bench.report.check_limit(
        "Memory at its highest, in all of the above",
        &peak_memory,
        150.0,
        "MB",
    );
    Ok(bench.report)
}

/// The peers with which one workload is compared.
struct Comparison {
    /// The peer against which Dueline has a goal.
    main_peer: Peer,
    /// The goal for Dueline's result divided by the main peer's.
    goal: Goal,
    /// Further peers that can run the workload. They are reported without a goal.
    other_peers: &'static [Peer],
}

impl Comparison {
    fn new(main_peer: Peer, goal: Goal, other_peers: &'static [Peer]) -> Self {
        Self {
            main_peer,
            goal,
            other_peers,
        }
    }

    fn for_workload(workload: Workload, backend: Backend) -> Self {
        use Goal::{AtLeast, AtMost};
        use Peer::{Beanstalkd, BullMq, Graphile, PgBoss};

        match backend {
            Backend::Sqlite => match workload {
                Workload::Enqueue => Self::new(BullMq, AtLeast(2.0), &[Beanstalkd]),
                Workload::EnqueueBatches => Self::new(Graphile, AtLeast(2.0), &[BullMq]),
                Workload::DrainBatches => Self::new(Graphile, AtLeast(2.0), &[]),
                Workload::Drain => Self::new(Beanstalkd, AtLeast(1.5), &[BullMq]),
                Workload::Wake => Self::new(Beanstalkd, AtMost(2.0), &[BullMq]),
            },
            Backend::Postgres => match workload {
                Workload::Enqueue => Self::new(PgBoss, AtLeast(5.0), &[Graphile]),
                Workload::EnqueueBatches => Self::new(Graphile, AtLeast(1.25), &[PgBoss]),
                Workload::DrainBatches => Self::new(Graphile, AtLeast(2.0), &[PgBoss]),
                Workload::Drain => Self::new(Graphile, AtLeast(1.5), &[]),
                Workload::Wake => Self::new(Graphile, AtMost(1.0), &[]),
            },
        }
    }
}

/// The state that the parts of this benchmark share.
struct QueueBench {
    backend: Backend,
    runs: usize,
    report: Report,
    /// The most memory that any Dueline server has used so far, in megabytes.
    peak_memory: f64,
}

impl QueueBench {
    fn start_server(&self) -> anyhow::Result<Service> {
        Service::start(Database::new(self.backend)?, SETTINGS)
    }

    fn record_peak_memory(&mut self, service: &Service) -> anyhow::Result<()> {
        self.peak_memory = self.peak_memory.max(service.server.peak_memory()?);
        Ok(())
    }

    /// Takes one measurement on a new server with an empty database.
    fn on_new_server(
        &mut self,
        measure: impl FnOnce(&Service) -> anyhow::Result<f64>,
    ) -> anyhow::Result<f64> {
        let service = self.start_server()?;
        let result = measure(&service)?;
        self.record_peak_memory(&service)?;
        Ok(result)
    }

    /// Runs a workload on Dueline and on each of its peers. All are called from Node, and Dueline
    /// also over a bare socket, which shows the server's ceiling.
    fn compare_with_peers(&mut self, workload: Workload) -> anyhow::Result<()> {
        let Comparison {
            main_peer,
            goal,
            other_peers,
        } = Comparison::for_workload(workload, self.backend);

        let mut from_rust = Samples::default();
        let mut from_node = Samples::default();
        let mut main_peer_results = Samples::default();
        let mut other_results = vec![Samples::default(); other_peers.len()];

        for _ in 0..self.runs {
            from_rust.push(self.on_new_server(|service| measure_from_rust(service, workload))?);
            from_node.push(self.on_new_server(|service| measure_from_node(service, workload))?);
            main_peer_results.push(main_peer.measure(workload)?);
            for (peer, results) in other_peers.iter().zip(&mut other_results) {
                results.push(peer.measure(workload)?);
            }
        }

        let unit = workload.unit();
        let label = format!("{workload}, beside {main_peer}");
        self.report
            .compare(&label, &from_node, &main_peer_results, unit, Some(goal));

        for (peer, results) in other_peers.iter().zip(&other_results) {
            let label = format!("{workload}, beside {peer}");
            self.report.compare(&label, &from_node, results, unit, None);
        }

        let label = format!("Dueline over a bare socket, beside {main_peer} under Node");
        self.report
            .compare(&label, &from_rust, &main_peer_results, unit, None);
        Ok(())
    }

    /// Compares a drain on a database with `stored` processed requests with one on an empty one.
    fn compare_full_with_empty(&mut self, stored: usize) -> anyhow::Result<()> {
        let workload = Workload::DrainBatches;

        // Each drain leaves its requests behind as processed, which fills the database.
        let full_service = self.start_server()?;
        for _ in 0..stored / workload.request_count() {
            measure_from_rust(&full_service, workload)?;
        }
        full_service.database.run_maintenance()?;

        let mut full = Samples::default();
        let mut empty = Samples::default();
        for _ in 0..self.runs {
            full.push(measure_from_rust(&full_service, workload)?);
            empty.push(self.on_new_server(|service| measure_from_rust(service, workload))?);
        }
        self.record_peak_memory(&full_service)?;

        let label = format!("{workload}, with {stored} processed in store, beside none");
        self.report
            .compare(&label, &full, &empty, "/s", Some(Goal::AtLeast(0.8)));
        Ok(())
    }
}

/// Runs a workload on Dueline with the Rust client.
fn measure_from_rust(service: &Service, workload: Workload) -> anyhow::Result<f64> {
    workload.measure(&|| DuelineClient::connect(service))
}

/// Runs a workload on Dueline with the Node client.
fn measure_from_node(service: &Service, workload: Workload) -> anyhow::Result<f64> {
    peers::measure_in_node(
        "Dueline",
        workload,
        &[&service.server.url, &service.admin.token],
    )
}
