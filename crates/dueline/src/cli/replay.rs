//! `dueline replay`, which simulates an event log under several policies and compares the results.
//! It needs neither a server nor a database. The simulation itself is in `dueline_replay`.

mod report;

use std::{
    fmt,
    fs::File,
    path::{Path, PathBuf},
    sync::Mutex,
    thread,
};

use anyhow::{Context, anyhow, ensure};
use clap::Args;
use dueline_calendar::Zone;
use dueline_domain::{Key, Problem, office::Office};
use dueline_replay::{
    log::{Columns, Log, Omission, Options},
    model::{Model, PolicyName, assumed_office},
    score::Score,
};
use indicatif::MultiProgress;
use serde::Serialize;
use serde_json::json;
use strum::VariantArray;

use super::{
    import::FormatHints,
    office_file::OfficeFile,
    output::{Output, count, describe_problem, progress_bar, table},
};

/// How many lines are named for each cause of leaving rows out.
const NAMED_LINES: usize = 10;

#[derive(Args)]
pub(super) struct Replay {
    /// The event log: CSV or XES, plain or gzipped, or xlsx
    log: PathBuf,
    /// Scale all work to this share of the time that people were present, such as 0.95
    #[arg(long, value_parser = parse_load)]
    load: Option<f64>,
    /// Only this policy; can be given several times
    #[arg(long, value_name = "NAME", value_parser = super::choice::<PolicyName>())]
    policy: Vec<PolicyName>,
    /// Give Dueline times that are this many times too long for half of the activities, and too
    /// short for the others
    #[arg(long, value_name = "FACTOR", value_parser = parse_factor)]
    wrong_takes: Option<f64>,
    /// Let Dueline learn the times from finished work
    #[arg(long)]
    learn_takes: bool,
    /// Write a page with charts
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// Write the line and the cause of every row that gives no item
    #[arg(long, value_name = "FILE.csv")]
    left_out: Option<PathBuf>,
    /// Take hours, service classes and rules from an office file
    #[arg(long, value_name = "OFFICE.toml")]
    office: Option<PathBuf>,
    /// The entity whose hours count [default: the office's first]
    #[arg(long, requires = "office")]
    entity: Option<Key>,
    #[command(flatten)]
    format: FormatHints,
    #[command(flatten)]
    columns: ColumnNames,
}

#[derive(Args)]
#[command(next_help_heading = "Columns, where they don't have a usual name")]
struct ColumnNames {
    #[arg(long, value_name = "NAME")]
    case: Option<String>,
    #[arg(long, value_name = "NAME")]
    activity: Option<String>,
    /// The column that says who did the work
    #[arg(long, value_name = "NAME")]
    resource: Option<String>,
    #[arg(long, value_name = "NAME")]
    start: Option<String>,
    /// The end, or each event's time
    #[arg(long, value_name = "NAME")]
    end: Option<String>,
    /// The column that says start or complete, where each row is one event
    #[arg(long, value_name = "NAME")]
    lifecycle: Option<String>,
    /// The service class, as the office file calls it
    #[arg(long, value_name = "NAME", requires = "office")]
    class: Option<String>,
}

/// The result of a replay, as `--json` prints it.
#[derive(Serialize)]
struct Outcome {
    items: usize,
    people: usize,
    /// All the work, as a share of the time that people were present.
    load: f64,
    policies: Vec<Score>,
    left_out: Vec<LeftOut>,
}

/// The rows of the log that gave no item, for one cause.
#[derive(Serialize)]
struct LeftOut {
    cause: Omission,
    rows: usize,
    first_lines: Vec<u64>,
}

fn parse_load(text: &str) -> Result<f64, &'static str> {
    match text.parse() {
        Ok(load) if (0.01..=10.0).contains(&load) => Ok(load),
        _ => Err("must be a number from 0.01 to 10, such as 0.95"),
    }
}

fn parse_factor(text: &str) -> Result<f64, &'static str> {
    match text.parse() {
        Ok(factor) if (0.1..=10.0).contains(&factor) => Ok(factor),
        _ => Err("must be a number from 0.1 to 10, such as 2"),
    }
}

impl Replay {
    pub fn run(self, out: Output) -> anyhow::Result<()> {
        let (model, left_out) = self.build_model()?;
        let outcome = Outcome {
            items: model.items(),
            people: model.people.len(),
            load: model.load,
            policies: score_in_parallel(&model, self.chosen_policies()),
            left_out,
        };

        if let Some(path) = &self.report {
            let log_name = self.log.file_name().unwrap_or_default().to_string_lossy();
            let page = report::page(&log_name, &model, &outcome);
            std::fs::write(path, page.into_string())
                .with_context(|| format!("{} can't be written", path.display()))?;
        }
        out.print(&outcome, describe_outcome)
    }

    /// Reads the log into a model, and says which of its rows were left out. The log can be large,
    /// and is freed here before the simulation starts.
    fn build_model(&self) -> anyhow::Result<(Model, Vec<LeftOut>)> {
        let office = self.read_office()?;
        let zone = office
            .as_ref()
            .map(|(office, entity)| office.time_of_entity(entity).zone.clone());

        let log = self.read_log(zone)?;
        let left_out = self.report_left_out(&log)?;

        let office = office.unwrap_or_else(assumed_office);
        let mut model =
            Model::new(&log, office, self.load).map_err(|problem| self.log_error(&problem))?;
        model.takes_error = self.wrong_takes.unwrap_or(1.0);
        model.learns_takes |= self.learn_takes;
        if let Some(assumption) = report::assumption_on_times(&model) {
            eprintln!("{assumption}");
        }
        Ok((model, left_out))
    }

    /// Reads the `--office` file, and returns it with the entity whose hours count.
    fn read_office(&self) -> anyhow::Result<Option<(Office, Key)>> {
        let Some(path) = &self.office else {
            return Ok(None);
        };
        let file = OfficeFile::read(path)?;
        let office = file.office()?;

        let first_entity = file.entities().into_iter().next();
        let entity = self
            .entity
            .clone()
            .or(first_entity)
            .context("the office has no entity")?;
        ensure!(
            office.entities.contains_key(&entity),
            "{} has no entity {entity}",
            path.display()
        );
        Ok(Some((office, entity)))
    }

    fn read_log(&self, zone: Option<Zone>) -> anyhow::Result<Log> {
        let options = Options {
            columns: self.columns.to_columns(),
            dates: self.format.dates,
            encoding: self.format.encoding.clone(),
            sheet: self.format.sheet.clone(),
            zone,
        };

        let file = File::open(&self.log)
            .with_context(|| format!("{} can't be opened", self.log.display()))?;
        let bar = progress_bar("Reading", file.metadata()?.len());
        Log::read(bar.wrap_read(file), &options).map_err(|problem| self.log_error(&problem))
    }

    /// Prints a summary of the rows that gave no item and returns it. With `--left-out`, it also
    /// writes them all to that file.
    fn report_left_out(&self, log: &Log) -> anyhow::Result<Vec<LeftOut>> {
        let mut summary = Vec::new();
        for (cause, lines) in log.omissions() {
            let left_out = LeftOut::new(cause, lines);
            eprintln!("{}: {left_out}", self.log.display());
            summary.push(left_out);
        }

        if let Some(path) = &self.left_out {
            write_left_out(path, log)
                .with_context(|| format!("{} can't be written", path.display()))?;
        }
        Ok(summary)
    }

    /// Returns the policies that `--policy` names, or else all of them, in their usual order.
    fn chosen_policies(&self) -> Vec<PolicyName> {
        let mut policies = PolicyName::VARIANTS.to_vec();
        if !self.policy.is_empty() {
            policies.retain(|policy| self.policy.contains(policy));
        }
        policies
    }

    fn log_error(&self, problem: &Problem) -> anyhow::Error {
        anyhow!("{}", describe_problem(&self.log, problem))
    }
}

impl ColumnNames {
    fn to_columns(&self) -> Columns {
        Columns {
            case: self.case.clone(),
            activity: self.activity.clone(),
            resource: self.resource.clone(),
            start: self.start.clone(),
            end: self.end.clone(),
            lifecycle: self.lifecycle.clone(),
            class: self.class.clone(),
        }
    }
}

fn write_left_out(path: &Path, log: &Log) -> anyhow::Result<()> {
    let mut file = csv::Writer::from_path(path)?;
    file.write_record(["line", "cause"])?;
    for row in &log.left_out {
        file.serialize(row)?;
    }
    file.flush()?;
    Ok(())
}

/// Simulates the policies on several threads, and returns their scores in the usual order.
fn score_in_parallel(model: &Model, policies: Vec<PolicyName>) -> Vec<Score> {
    // There is one thread more than there are cores, because four of the policies take nearly all
    // the time.
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let thread_count = (cores + 1).min(PolicyName::VARIANTS.len());

    // The threads take policies from the end of the list, where the slowest are.
    let waiting = Mutex::new(policies);
    let take_next = || waiting.lock().expect("no holder panics").pop();

    let bars = MultiProgress::new();
    let scores = Mutex::new(Vec::new());
    thread::scope(|scope| {
        for _ in 0..thread_count {
            scope.spawn(|| {
                while let Some(policy) = take_next() {
                    let score = score_policy(model, policy, &bars);
                    scores.lock().expect("no holder panics").push(score);
                }
            });
        }
    });

    let mut scores = scores.into_inner().expect("no holder panics");
    scores.sort_by_key(|score| score.name as usize);
    scores
}

fn score_policy(model: &Model, policy: PolicyName, bars: &MultiProgress) -> Score {
    let bar = bars.add(progress_bar(&policy.to_string(), model.items() as u64));
    let simulation = model.simulate(policy, &|arrived| bar.set_position(arrived as u64));
    model.score(policy, &simulation)
}

impl LeftOut {
    fn new(cause: Omission, mut lines: Vec<u64>) -> Self {
        let rows = lines.len();
        lines.truncate(NAMED_LINES);
        Self {
            cause,
            rows,
            first_lines: lines,
        }
    }
}

impl fmt::Display for LeftOut {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let numbers: Vec<_> = self.first_lines.iter().map(u64::to_string).collect();
        let mut lines = numbers.join(", ");
        if self.rows > NAMED_LINES {
            lines += " and more; --left-out lists all";
        }

        let rows = count(self.rows, "row");
        write!(f, "left out {rows} where {} (line {lines})", self.cause)
    }
}

fn describe_outcome(outcome: &Outcome) -> String {
    let mut rows = Vec::new();
    for score in &outcome.policies {
        rows.push(json!({
            "policy": score.name,
            "late": format!("{:.2}%", score.late_percent),
            "unfinished": score.unfinished,
            "hours late": format!("{:.0}", score.hours_late),
            "worst": format!("{:.1} h", score.worst_hours_late),
            "take-overs": format!("{:.2}", score.take_overs_per_item),
        }));
    }
    let scores = table(
        &rows,
        &[
            "policy",
            "late",
            "unfinished",
            "hours late",
            "worst",
            "take-overs",
        ],
    );

    let items = count(outcome.items, "item");
    let people = match outcome.people {
        1 => "1 person".to_owned(),
        number => format!("{number} people"),
    };
    format!(
        "{items} for {people}, at a load of {:.2}\n\n{scores}",
        outcome.load
    )
}
