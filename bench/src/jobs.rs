//! Measures the scheduler with many jobs that are each due once, spread evenly over one minute.
//!
//! It reports how much CPU the server uses before any job is due, and how late the jobs start.

use std::{fmt::Write, thread, time::Duration};

use anyhow::ensure;
use jiff::{SignedDuration, Timestamp};

use crate::{
    database::{Backend, Database},
    report::{Report, Samples},
    server::Service,
};

const JOBS: i64 = 10_000;
/// The time until the first job is due. It has to cover the setup and then `IDLE_PERIOD`.
const LEAD_TIME: SignedDuration = SignedDuration::from_secs(40);
/// How long the idle server's use of the CPU is measured.
const IDLE_PERIOD: Duration = Duration::from_secs(20);

pub fn run(backend: Backend, runs: usize) -> anyhow::Result<Report> {
    let mut delay_p99s = Samples::default();
    let mut idle_cpu = Samples::default();

    for _ in 0..runs {
        let first_slot = Timestamp::now() + LEAD_TIME;
        let service = Service::start(Database::new(backend)?, &job_settings(first_slot)?)?;

        sleep_until(first_slot - IDLE_PERIOD - SignedDuration::from_secs(1))?;
        idle_cpu.push(measure_idle_cpu(&service)?);

        // The last job is due a minute after the first, and gets five seconds to finish.
        sleep_until(first_slot + SignedDuration::from_secs(65))?;
        delay_p99s.push(start_delays(&service)?.percentile(99));
    }

    let mut report = Report::new();
    report.check_limit(
        "Start delay of 10,000 jobs in a minute, p99",
        &delay_p99s,
        1_000.0,
        "ms",
    );
    report.check_limit(
        "The server's use of a core while none is due",
        &idle_cpu,
        1.0,
        "%",
    );
    Ok(report)
}

/// Returns the settings for all the jobs, whose step does nothing.
fn job_settings(first_slot: Timestamp) -> anyhow::Result<String> {
    let mut settings = String::new();
    for number in 0..JOBS {
        let at = first_slot + SignedDuration::from_millis(number * 60_000 / JOBS);
        writeln!(settings, "[jobs.j{number}]")?;
        writeln!(
            settings,
            r#"schedule = {{ every = "once", at = "{at:.3}" }}"#
        )?;
        writeln!(settings, r#"step = {{ task = "nothing" }}"#)?;
    }
    Ok(settings)
}

fn sleep_until(time: Timestamp) -> anyhow::Result<()> {
    ensure!(time > Timestamp::now(), "setting up took too long");
    thread::sleep(time.duration_since(Timestamp::now()).unsigned_abs());
    Ok(())
}

/// Waits for `IDLE_PERIOD`, and returns the percentage of one core that the server used meanwhile.
fn measure_idle_cpu(service: &Service) -> anyhow::Result<f64> {
    let before = service.server.cpu_time()?;
    thread::sleep(IDLE_PERIOD);
    let used = service.server.cpu_time()? - before;
    Ok(used.div_duration_f64(IDLE_PERIOD) * 100.0)
}

/// Returns how many milliseconds after its slot each job started. Fails if one has not finished.
fn start_delays(service: &Service) -> anyhow::Result<Samples> {
    let mut delays = Samples::default();
    for number in 0..JOBS {
        let runs = service.get(&format!("/jobs/j{number}/runs"))?;
        let run = &runs["data"][0];
        ensure!(
            run["state"] == "finished",
            "job {number} should have run: {run}"
        );

        let slot: Timestamp = serde_json::from_value(run["slot"].clone())?;
        let started_at: Timestamp = serde_json::from_value(run["started_at"].clone())?;
        delays.push(started_at.duration_since(slot).as_secs_f64() * 1e3);
    }
    Ok(delays)
}
