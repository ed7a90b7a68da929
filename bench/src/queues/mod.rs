//! Request queues, beside the queues that people use now. Each measurement has a new store.

mod clients;
mod dispatcher;
mod peers;
mod workload;

use peers::Peer;
use workload::Work;

use crate::{
    database::{Backend, Database},
    report::{Goal, Report, Samples},
    server::Service,
};

#[derive(clap::Args)]
pub struct Options {
    /// How many processed requests are in store for the last drain
    #[arg(long, default_value_t = 5_000_000)]
    stored: usize,
    /// Only this work beside its peers
    #[arg(long)]
    work: Option<Work>,
    /// Only this part
    #[arg(long)]
    part: Option<Part>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Part {
    Peers,
    Stored,
    Dispatcher,
}

const SETTINGS: &str = "[queues.q]\n[managers.m]\nstep = { task = \"nothing\" }\nconcurrency = 32";

pub fn run(backend: Backend, options: &Options, runs: usize) -> anyhow::Result<Report> {
    let mut bench = Bench { backend, runs, report: Report::new(), memory: 0.0 };
    let wanted = |part| options.part.or(options.work.map(|_| Part::Peers)).is_none_or(|only| only == part);
    if wanted(Part::Peers) {
        let works = <Work as clap::ValueEnum>::value_variants().iter();
        works
            .filter(|work| options.work.is_none_or(|only| only == **work))
            .try_for_each(|work| bench.beside_peers(*work))?;
    }
    if wanted(Part::Stored) {
        bench.with_stored(options.stored)?;
    }
    if wanted(Part::Dispatcher) {
        bench.dispatcher()?;
    }
    bench.report.bound("Memory at its highest, in all of the above", &Samples(vec![bench.memory]), 150.0, "MB");
    Ok(bench.report)
}

/// The peer that a work has a goal against, and the others that can do it.
fn rivals(work: Work, backend: Backend) -> (Peer, Goal, &'static [Peer]) {
    use Peer::{Beanstalkd, BullMq, Graphile, PgBoss};
    match (work, backend) {
        (Work::Enqueue, Backend::Sqlite) => (BullMq, Goal::AtLeast(1.25), &[Beanstalkd]),
        (Work::Enqueue, Backend::Postgres) => (PgBoss, Goal::AtLeast(5.0), &[Graphile]),
        (Work::EnqueueBatches, Backend::Sqlite) => (Graphile, Goal::AtLeast(2.0), &[BullMq]),
        (Work::DrainBatches, Backend::Sqlite) => (Graphile, Goal::AtLeast(2.0), &[]),
        (Work::EnqueueBatches | Work::DrainBatches, Backend::Postgres) => (Graphile, Goal::AtLeast(1.25), &[PgBoss]),
        (Work::Drain, Backend::Sqlite) => (Beanstalkd, Goal::AtLeast(1.5), &[BullMq]),
        (Work::Drain, Backend::Postgres) => (Graphile, Goal::AtLeast(1.5), &[]),
        (Work::Wake, Backend::Sqlite) => (Beanstalkd, Goal::AtMost(1.0), &[BullMq]),
        (Work::Wake, Backend::Postgres) => (Graphile, Goal::AtMost(1.0), &[]),
    }
}

struct Bench {
    backend: Backend,
    runs: usize,
    report: Report,
    /// The most that any of its servers has had.
    memory: f64,
}

impl Bench {
    fn on_new_server<T>(&mut self, measure: impl FnOnce(&Service) -> anyhow::Result<T>) -> anyhow::Result<T> {
        let service = Service::start(Database::new(self.backend)?, SETTINGS)?;
        let figure = measure(&service)?;
        self.memory = self.memory.max(service.server.memory("VmHWM")?);
        Ok(figure)
    }

    fn beside_peers(&mut self, work: Work) -> anyhow::Result<()> {
        let (rival, goal, others) = rivals(work, self.backend);
        let mut peers: Vec<_> = [&rival].into_iter().chain(others).map(|peer| (*peer, Samples::default())).collect();
        let [mut own, mut under_node] = std::array::from_fn(|_| Samples::default());
        for _ in 0..self.runs {
            own.0.push(self.on_new_server(|service| work.measure(&|| clients::Dueline::connect(service)))?);
            under_node.0.push(self.on_new_server(|service| {
                peers::in_node("Dueline", work, &[&service.server.url, &service.admin.token])
            })?);
            for (peer, samples) in &mut peers {
                samples.0.push(peer.measure(work)?);
            }
        }
        for (peer, samples) in &peers {
            let goal = (*peer == rival).then_some(goal);
            self.report.compare(&format!("{work}, beside {peer}"), [&own, samples], work.unit(), goal);
        }
        self.report.compare(
            &format!("The same under Node, beside {rival}"),
            [&under_node, &peers[0].1],
            work.unit(),
            None,
        );
        Ok(())
    }

    fn with_stored(&mut self, stored: usize) -> anyhow::Result<()> {
        let drain = |service: &Service| Work::DrainBatches.measure(&|| clients::Dueline::connect(service));
        let [mut full, mut empty] = std::array::from_fn(|_| Samples::default());
        let service = Service::start(Database::new(self.backend)?, SETTINGS)?;
        (0..stored / Work::DrainBatches.count()).try_for_each(|_| drain(&service).map(drop))?;
        service.database.settle()?;
        for _ in 0..self.runs {
            full.0.push(drain(&service)?);
            empty.0.push(self.on_new_server(drain)?);
        }
        self.memory = self.memory.max(service.server.memory("VmHWM")?);
        let work = format!("{}, with {stored} processed in store, beside none", Work::DrainBatches);
        self.report.compare(&work, [&full, &empty], "/s", Some(Goal::AtLeast(0.8)));
        Ok(())
    }
}
