//! Measures whether calls slow down as the number of open items grows.
//!
//! The same calls go to a small office and to one with a hundred times as many items. They
//! alternate between the two, so that noise on the machine affects both alike. This is done before
//! and after the balancer has dealt (assigned) the items to people, and then with a third of them
//! waiting.

use std::time::Instant;

use anyhow::ensure;
use serde_json::{Value, json};

use super::{
    Options,
    office::{ENTITIES, Office},
    pages,
};
use crate::{
    database::Backend,
    report::{Report, Samples, milliseconds},
    server::Caller,
};

/// How many calls each office gets in one run. Their median and p99 are the run's results.
const CALLS_PER_RUN: usize = 200;
/// The length of a page that is full even in the small office, so that both return as many rows.
const PAGE_ROWS: usize = 50;
/// How many items arrive before each timed run of the balancer.
const NEW_ITEMS: usize = 50;

pub fn measure(
    report: &mut Report,
    backend: Backend,
    options: &Options,
    runs: usize,
) -> anyhow::Result<()> {
    let mut small = Office::new(backend, options.releases)?;
    let mut medium = Office::new(backend, options.releases)?;
    let mut large = Office::new(backend, options.releases)?;

    let idle_memory = Samples::single(small.server.current_memory()?);
    report.check_limit("Memory, idle", &idle_memory, 40.0, "MB");

    let creation_started = Instant::now();
    fill(&mut small, options.items / 100)?;
    fill(&mut medium, options.items / 10)?;
    fill(&mut large, options.items)?;
    eprintln!(
        "  The items were created in {:.0?}.",
        creation_started.elapsed()
    );

    let page_rows = undealt_page_rows(options);
    compare_calls(report, "not dealt", &mut small, &mut large, page_rows, runs)?;

    let dealing_started = Instant::now();
    for office in [&small, &medium, &large] {
        office.start_dealing()?;
        office.database.run_maintenance()?;
    }
    eprintln!("  They were dealt in {:.0?}.", dealing_started.elapsed());

    let dealt_page_rows = dealt_page_rows(options);
    compare_calls(
        report,
        "dealt",
        &mut small,
        &mut large,
        dealt_page_rows,
        runs,
    )?;

    compare_balancer_runs(report, &mut medium, &mut large, runs)?;

    let waiting_started = Instant::now();
    for office in [&mut small, &mut large] {
        office.replace_finished_items()?;
    }
    small.let_wait(options.items / 100 / 3)?;
    large.let_wait(options.items / 3)?;
    for office in [&small, &large] {
        office.balance()?;
        office.database.run_maintenance()?;
    }
    eprintln!(
        "  A third began to wait in {:.0?}.",
        waiting_started.elapsed()
    );
    compare_calls(
        report,
        "a third waiting",
        &mut small,
        &mut large,
        dealt_page_rows,
        runs,
    )?;

    let peak_memory = Samples::single(large.server.peak_memory()?);
    report.check_limit(
        "Memory at its highest, in all of the above",
        &peak_memory,
        400.0,
        "MB",
    );

    pages::measure(report, &small, &large, runs)
}

/// Returns a length for the first page that a specialist in the small office can fill. They may do a
/// ten-thousandth of the large office's items.
pub fn undealt_page_rows(options: &Options) -> usize {
    (options.items / 20_000).clamp(1, PAGE_ROWS)
}

/// Returns the same for dealt items, of which a person has only about a thousandth.
pub fn dealt_page_rows(options: &Options) -> usize {
    (options.items / 200_000).max(1)
}

fn fill(office: &mut Office, items: usize) -> anyhow::Result<()> {
    office.add_items(items)?;
    office.database.run_maintenance()
}

/// An API call whose latency is measured.
#[derive(Clone, Copy)]
enum Call {
    /// Reads the first page of the caller's worklist.
    FirstPage { rows: usize },
    /// Takes the caller's next item, which is then finished outside the timing.
    Next,
    /// Searches all items for the reference of one.
    SearchReference,
    /// Searches all items for a word that every item has.
    SearchCommonWord,
}

impl Call {
    fn label(self) -> String {
        match self {
            Self::FirstPage { rows } => format!("First {rows} of a worklist"),
            Self::Next => "Next".to_owned(),
            Self::SearchReference => "Search for a reference".to_owned(),
            Self::SearchCommonWord => "Search for a common word".to_owned(),
        }
    }

    /// Makes the call once, and adds its time to `times`.
    fn time(self, office: &Office, caller: &Caller, times: &mut Samples) -> anyhow::Result<()> {
        let server = &office.server;
        match self {
            Self::FirstPage { rows } => {
                let path = format!("/worklist?limit={rows}");
                times.time(|| server.call_raw(caller, "GET", &path, ""))?;
                Ok(())
            }
            Self::Next => {
                let response = times.time(|| server.call_raw(caller, "POST", "/items/next", ""))?;
                ensure!(
                    !response.is_empty(),
                    "a caller has run out of items; use more"
                );

                let item: Value = serde_json::from_str(&response)?;
                office.finish_item(caller, &item)
            }
            Self::SearchReference => {
                let reference = &office.references[times.values().len() % office.references.len()];
                time_search(office, caller, reference, times)
            }
            Self::SearchCommonWord => time_search(office, caller, "documents", times),
        }
    }
}

fn time_search(
    office: &Office,
    caller: &Caller,
    words: &str,
    times: &mut Samples,
) -> anyhow::Result<()> {
    let path = format!("/search?limit={PAGE_ROWS}&text={words}");
    let response = times.time(|| office.server.call_raw(caller, "GET", &path, ""))?;
    ensure!(response.contains("title"), "{words} was not found");
    Ok(())
}

/// The kind of person who makes a call. A specialist may do far fewer of the items than a clerk.
#[derive(Clone, Copy)]
enum Role {
    Clerk,
    Specialist,
    /// Works in every entity, and so can find every item.
    Lead,
}

impl Role {
    fn label(self) -> &'static str {
        match self {
            Self::Clerk => "a clerk",
            Self::Specialist => "a specialist",
            Self::Lead => "a lead",
        }
    }

    /// Returns the person who makes the call with this number. The people take turns.
    fn caller(self, office: &Office, call_number: usize) -> &Caller {
        let people = match self {
            Self::Clerk => &office.staff.clerks,
            Self::Specialist => &office.staff.specialists,
            Self::Lead => return &office.staff.boss,
        };
        &people[call_number % people.len()]
    }
}

/// The latencies of one call by one role. Each has one sample for each run.
#[derive(Default)]
struct Latencies {
    small_medians: Samples,
    large_medians: Samples,
    large_p99s: Samples,
}

impl Latencies {
    fn report(&self, report: &mut Report, call: Call, role: Role, label: &str) {
        let label = format!("{}, {}, {label}", call.label(), role.label());
        report.compare_times(&label, &self.large_medians, &self.small_medians, 1.5);
    }
}

/// Reports the searches and the lists. `stage` goes into the labels.
fn compare_calls(
    report: &mut Report,
    stage: &str,
    small: &mut Office,
    large: &mut Office,
    page_rows: usize,
    runs: usize,
) -> anyhow::Result<()> {
    let label = format!("{stage}, beside a hundredth of the items");
    for call in [Call::SearchReference, Call::SearchCommonWord] {
        let latencies = measure_call(call, Role::Lead, small, large, runs)?;
        latencies.report(report, call, Role::Lead, &label);
    }
    compare_lists(report, &label, small, large, page_rows, runs)
}

/// Reports the first page and `next` for each role, and then the worst p99 among them. Each row's
/// label ends in `label`.
pub fn compare_lists(
    report: &mut Report,
    label: &str,
    small: &mut Office,
    large: &mut Office,
    page_rows: usize,
    runs: usize,
) -> anyhow::Result<()> {
    let mut worst_p99s = Samples::default();
    for call in [Call::FirstPage { rows: page_rows }, Call::Next] {
        for role in [Role::Clerk, Role::Specialist] {
            let latencies = measure_call(call, role, small, large, runs)?;
            latencies.report(report, call, role, label);

            let p99s = latencies.large_p99s;
            if worst_p99s.values().is_empty() || p99s.median() > worst_p99s.median() {
                worst_p99s = p99s;
            }
        }
    }

    let label = format!("The slowest p99 of those four, {label}");
    report.check_limit(&label, &worst_p99s, 5.0, "ms");
    Ok(())
}

fn measure_call(
    call: Call,
    role: Role,
    small: &mut Office,
    large: &mut Office,
    runs: usize,
) -> anyhow::Result<Latencies> {
    let mut latencies = Latencies::default();
    for _ in 0..runs {
        let mut small_times = Samples::default();
        let mut large_times = Samples::default();
        for number in 0..CALLS_PER_RUN {
            call.time(small, role.caller(small, number), &mut small_times)?;
            call.time(large, role.caller(large, number), &mut large_times)?;
        }

        latencies.small_medians.push(small_times.median());
        latencies.large_medians.push(large_times.median());
        latencies.large_p99s.push(large_times.percentile(99));

        if matches!(call, Call::Next) {
            small.replace_finished_items()?;
            large.replace_finished_items()?;
        }
    }
    Ok(latencies)
}

/// Reports whether the balancer's run after a few changes slows down with ten times the items.
fn compare_balancer_runs(
    report: &mut Report,
    medium: &mut Office,
    large: &mut Office,
    runs: usize,
) -> anyhow::Result<()> {
    let mut medium_times = Samples::default();
    let mut large_times = Samples::default();
    for run in 0..3 * runs {
        let entity = run % ENTITIES;
        medium_times.push(time_balancer_after_changes(medium, entity)?);
        large_times.push(time_balancer_after_changes(large, entity)?);
    }

    report.compare_times(
        "A balancer run after 100 changes, beside a tenth of the items",
        &large_times,
        &medium_times,
        1.3,
    );
    Ok(())
}

/// Has each of the 50 clerks finish an item, and adds 50 new items to an entity. Returns the
/// milliseconds that the balancer's next run takes.
fn time_balancer_after_changes(office: &mut Office, entity: usize) -> anyhow::Result<f64> {
    loop {
        office.balance()?;
        for clerk in &office.staff.clerks {
            let item = office.server.post(clerk, "/items/next", &json!({}))?;
            office.finish_item(clerk, &item)?;
        }
        office.add_items_to_entity(entity, NEW_ITEMS)?;

        let started = Instant::now();
        let outcome = office.balance()?;
        let elapsed = started.elapsed();

        // If fewer were dealt, the server's background loop got to them first, so try again.
        if outcome["dealt"] == NEW_ITEMS {
            return Ok(milliseconds(elapsed));
        }
    }
}
