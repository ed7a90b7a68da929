//! The same calls on a small and a large office, in turns.

use std::time::Instant;

use anyhow::ensure;
use serde_json::{Value, json};

use super::{
    Options,
    office::{Office, Staff},
};
use crate::{
    database::Backend,
    report::{Report, Samples},
    server::Who,
};

/// How many calls make one run, whose median and p99 are kept.
const CALLS: usize = 200;
/// A page that is full in the small office too, so that both answer as much.
const PAGE: usize = 50;

type Sort = fn(&Staff) -> &[Who];
type Call<'a> = &'a dyn Fn(&Office, &Who, &mut Samples) -> anyhow::Result<()>;

pub fn measure(report: &mut Report, backend: Backend, options: &Options, runs: usize) -> anyhow::Result<()> {
    let new = || Office::new(backend, options.releases);
    let mut offices = [new()?, new()?, new()?];
    report.bound("Memory, idle", &Samples(vec![offices[0].server.memory("VmRSS")?]), 40.0, "MB");
    let started = Instant::now();
    for (office, share) in offices.iter_mut().zip([100, 10, 1]) {
        office.add_items(options.items / share)?;
        office.database.settle()?;
    }
    eprintln!("  The items were created in {:.0?}.", started.elapsed());
    compare_calls(report, "not dealt", [&offices[0], &offices[2]], PAGE, runs)?;

    let started = Instant::now();
    for office in &offices {
        office.start_dealing()?;
        office.database.settle()?;
    }
    eprintln!("  They were dealt in {:.0?}.", started.elapsed());
    // Once they are dealt, a person's list in the small office has about a thousandth of its items.
    compare_calls(report, "dealt", [&offices[0], &offices[2]], (options.items / 200_000).max(1), runs)?;

    let [_, middle, large] = &mut offices;
    let [mut in_middle, mut in_large] = std::array::from_fn(|_| Samples::default());
    for run in 0..3 * runs {
        run_after_changes(middle, run, &mut in_middle)?;
        run_after_changes(large, run, &mut in_large)?;
    }
    report.ratio("A manager's run after 100 changes, beside a tenth of the items", &in_large, &in_middle, 2.0);
    report.bound(
        "Memory at its highest, in all of the above",
        &Samples(vec![large.server.memory("VmHWM")?]),
        400.0,
        "MB",
    );
    super::pages::measure(report, [&offices[0], &offices[2]], runs)
}

fn compare_calls(
    report: &mut Report,
    state: &str,
    offices: [&Office; 2],
    rows: usize,
    runs: usize,
) -> anyhow::Result<()> {
    let first_page = |office: &Office, who: &Who, samples: &mut Samples| {
        samples.time(|| office.server.send(who, "GET", &format!("/worklist?limit={rows}"), "")).map(drop)
    };
    let calls: [(String, Call); 2] = [(format!("First {rows} of a worklist"), &first_page), ("Next".to_owned(), &next)];
    let sorts: [(&str, Sort); 2] = [("a clerk", |staff| &staff.clerks), ("a specialist", |staff| &staff.specialists)];
    let mut slowest = Samples::default();
    for ((work, call), (sort, people)) in calls.iter().flat_map(|call| sorts.map(|sort| (call, sort))) {
        let [mut small, mut large, mut tail] = std::array::from_fn(|_| Samples::default());
        for _ in 0..runs {
            let mut samples = [Samples::default(), Samples::default()];
            for number in 0..CALLS {
                for (office, samples) in offices.iter().zip(&mut samples) {
                    let people = people(&office.staff);
                    call(office, &people[number % people.len()], samples)?;
                }
            }
            small.0.push(samples[0].median());
            large.0.push(samples[1].median());
            tail.0.push(samples[1].percentile(99));
        }
        report.ratio(&format!("{work}, {sort}, {state}, beside a hundredth of the items"), &large, &small, 1.5);
        if slowest.0.is_empty() || tail.median() > slowest.median() {
            slowest = tail;
        }
    }
    report.bound(&format!("The slowest p99 of those four, {state}"), &slowest, 5.0, "ms");
    Ok(())
}

fn next(office: &Office, who: &Who, samples: &mut Samples) -> anyhow::Result<()> {
    let item = samples.time(|| office.server.send(who, "POST", "/items/next", ""))?;
    ensure!(!item.is_empty(), "a caller has run out of items; use more");
    office.finish(who, &serde_json::from_str::<Value>(&item)?)
}

/// Fifty items are completed, and fifty arrive.
fn run_after_changes(office: &mut Office, run: usize, samples: &mut Samples) -> anyhow::Result<()> {
    loop {
        office.balance()?;
        for who in &office.staff.clerks {
            office.finish(who, &office.server.call(who, "POST", "/items/next", &json!({}))?)?;
        }
        office.add_to(run % 5, 50)?;
        if samples.time(|| office.balance())?["dealt"] == 50 {
            return Ok(());
        }
        // The server's own loop got to the changes first.
        samples.0.pop();
    }
}
