//! Many jobs, whose slots are spread over a minute.

use std::{thread, time::Duration};

use anyhow::ensure;
use jiff::{SignedDuration, Timestamp};

use crate::{
    database::{Backend, Database},
    report::{Report, Samples},
    server::Service,
};

const JOBS: i64 = 10_000;
/// Time to set up, and then to watch the idle server.
const LEAD: SignedDuration = SignedDuration::from_secs(40);
const IDLE: Duration = Duration::from_secs(20);

pub fn run(backend: Backend, runs: usize) -> anyhow::Result<Report> {
    let [mut delays, mut idle] = std::array::from_fn(|_| Samples::default());
    for _ in 0..runs {
        let first = Timestamp::now() + LEAD;
        let job = |number| {
            let at = first + SignedDuration::from_millis(number * 60_000 / JOBS);
            format!(
                "[jobs.j{number}]\nschedule = {{ every = \"once\", at = \"{at:.3}\" }}\nstep = {{ task = \"nothing\" }}\n"
            )
        };
        let service = Service::start(Database::new(backend)?, &String::from_iter((0..JOBS).map(job)))?;
        sleep_until(first - IDLE - SignedDuration::from_secs(1))?;
        let before = service.server.processor_time()?;
        thread::sleep(IDLE);
        idle.0.push((service.server.processor_time()? - before).div_duration_f64(IDLE) * 100.0);
        sleep_until(first + SignedDuration::from_secs(65))?;
        delays.0.push(start_delays(&service)?.percentile(99));
    }
    let mut report = Report::new();
    report.bound("Start delay of 10,000 jobs in a minute, p99", &delays, 1_000.0, "ms");
    report.bound("The server's use of a core while none is due", &idle, 1.0, "%");
    Ok(report)
}

fn sleep_until(time: Timestamp) -> anyhow::Result<()> {
    ensure!(time > Timestamp::now(), "setting up took too long");
    thread::sleep(time.duration_since(Timestamp::now()).unsigned_abs());
    Ok(())
}

fn start_delays(service: &Service) -> anyhow::Result<Samples> {
    let delay = |number| {
        let run = service.get(&format!("/jobs/j{number}/runs"))?["data"][0].take();
        ensure!(run["state"] == "finished", "job {number} should have run: {run}");
        let [slot, start] = ["slot", "started_at"].map(|field| serde_json::from_value::<Timestamp>(run[field].clone()));
        Ok(start?.duration_since(slot?).as_secs_f64() * 1e3)
    };
    (0..JOBS).map(delay).collect::<anyhow::Result<_>>().map(Samples)
}
