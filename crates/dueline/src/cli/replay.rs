mod report;

use std::{
    fs::File,
    path::{Path, PathBuf},
    sync::Mutex,
    thread,
};

use anyhow::{Context, anyhow, ensure};
use clap::Args;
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
    office_file::OfficeFile,
    output::{Output, count, in_file, progress, table},
};

/// How many lines are named for each cause of leaving rows out.
const NAMED_LINES: usize = 10;

#[derive(Args)]
pub(super) struct Replay {
    /// CSV or XES, plain or gzipped, or xlsx
    log: PathBuf,
    /// Scale all work to this share of the time that people were present, such as 0.95
    #[arg(long, value_parser = share)]
    load: Option<f64>,
    /// Only this policy; can be given several times
    #[arg(long, value_name = "NAME", value_parser = super::choice::<PolicyName>())]
    policy: Vec<PolicyName>,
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
    form: super::import::FileForm,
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
    /// Who did it
    #[arg(long, value_name = "NAME")]
    resource: Option<String>,
    #[arg(long, value_name = "NAME")]
    start: Option<String>,
    /// The end, or each event's time
    #[arg(long, value_name = "NAME")]
    end: Option<String>,
    /// Says start or complete, where each row is one event
    #[arg(long, value_name = "NAME")]
    lifecycle: Option<String>,
    /// The service class, as the office file calls it
    #[arg(long, value_name = "NAME", requires = "office")]
    class: Option<String>,
}

#[derive(Serialize)]
pub(super) struct Outcome {
    pub items: usize,
    pub people: usize,
    /// All work, as a share of all presence.
    pub load: f64,
    pub policies: Vec<Score>,
    pub left_out: Vec<LeftOut>,
}

#[derive(Serialize)]
pub(super) struct LeftOut {
    cause: Omission,
    rows: usize,
    first_lines: Vec<u64>,
}

fn share(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|load| (0.01..=10.0).contains(load))
        .ok_or("must be a number from 0.01 to 10, such as 0.95")
}

impl Replay {
    pub fn run(self, out: Output) -> anyhow::Result<()> {
        let office = self
            .office
            .as_deref()
            .map(|path| read_office(path, self.entity.clone()))
            .transpose()?;
        let refused = |problem: Problem| anyhow!("{}", in_file(&self.log, &[problem]));
        let ColumnNames {
            case,
            activity,
            resource,
            start,
            end,
            lifecycle,
            class,
        } = self.columns;
        let options = Options {
            columns: Columns {
                case,
                activity,
                resource,
                start,
                end,
                lifecycle,
                class,
            },
            dates: self.form.dates,
            encoding: self.form.encoding,
            sheet: self.form.sheet,
            zone: office
                .as_ref()
                .map(|(office, entity)| office.time_of_entity(entity).zone.clone()),
        };
        let file = File::open(&self.log)
            .with_context(|| format!("{} can't be opened", self.log.display()))?;
        let log = Log::read(
            progress("Reading", file.metadata()?.len()).wrap_read(file),
            &options,
        )
        .map_err(refused)?;
        let left_out: Vec<_> = log.omissions().into_iter().map(LeftOut::new).collect();
        left_out
            .iter()
            .for_each(|left_out| eprintln!("{}: {left_out}", self.log.display()));
        if let Some(path) = &self.left_out {
            write_left_out(path, &log)
                .with_context(|| format!("{} can't be written", path.display()))?;
        }

        let model =
            Model::new(&log, office.unwrap_or_else(assumed_office), self.load).map_err(refused)?;
        drop(log);
        let wanted = |policy: &PolicyName| self.policy.is_empty() || self.policy.contains(policy);
        let policies = play(
            &model,
            PolicyName::VARIANTS
                .iter()
                .copied()
                .filter(wanted)
                .collect(),
        );
        let outcome = Outcome {
            items: model.items(),
            people: model.people.len(),
            load: model.load,
            policies,
            left_out,
        };
        if let Some(path) = &self.report {
            let page = report::page(
                &self.log.file_name().unwrap_or_default().to_string_lossy(),
                &model,
                &outcome,
            );
            std::fs::write(path, page.into_string())
                .with_context(|| format!("{} can't be written", path.display()))?;
        }
        out.print(&outcome, in_words)
    }
}

fn read_office(path: &Path, entity: Option<Key>) -> anyhow::Result<(Office, Key)> {
    let file = OfficeFile::read(path)?;
    let office = file.office()?;
    let entity = entity
        .or(file.entities().into_iter().next())
        .context("the office has no entity")?;
    ensure!(
        office.entities.contains_key(&entity),
        "{} has no entity {entity}",
        path.display()
    );
    Ok((office, entity))
}

fn write_left_out(path: &Path, log: &Log) -> anyhow::Result<()> {
    let mut file = csv::Writer::from_path(path)?;
    file.write_record(["line", "cause"])?;
    log.left_out
        .iter()
        .try_for_each(|row| file.serialize(row))?;
    Ok(file.flush()?)
}

/// Plays the policies side by side, the last and slowest first.
fn play(model: &Model, policies: Vec<PolicyName>) -> Vec<Score> {
    let (bars, waiting) = (MultiProgress::new(), Mutex::new(policies));
    let next = || waiting.lock().expect("no holder panics").pop();
    let score = |policy: PolicyName| {
        let bar = bars.add(progress(&policy.to_string(), model.items() as u64));
        model.score(
            policy,
            &model.simulate(policy, &|arrived| bar.set_position(arrived as u64)),
        )
    };
    let mut scores: Vec<_> = thread::scope(|scope| {
        // One more than there are cores, because three of the policies take nearly all the time.
        let threads = 0..=thread::available_parallelism()
            .map_or(1, usize::from)
            .min(6);
        let threads: Vec<_> = threads
            .map(|_| scope.spawn(|| std::iter::from_fn(next).map(score).collect::<Vec<_>>()))
            .collect();
        threads
            .into_iter()
            .flat_map(|thread| thread.join().expect("a policy doesn't panic"))
            .collect()
    });
    scores.sort_by_key(|score| score.name as usize);
    scores
}

impl LeftOut {
    fn new((cause, mut lines): (Omission, Vec<u64>)) -> Self {
        let rows = lines.len();
        lines.truncate(NAMED_LINES);
        Self {
            cause,
            rows,
            first_lines: lines,
        }
    }
}

impl std::fmt::Display for LeftOut {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let lines = self
            .first_lines
            .iter()
            .map(u64::to_string)
            .collect::<Vec<_>>()
            .join(", ");
        let more = if self.rows > NAMED_LINES {
            " and more; --left-out lists all"
        } else {
            ""
        };
        write!(
            f,
            "left out {} where {} (line {lines}{more})",
            count(self.rows, "row"),
            self.cause
        )
    }
}

fn in_words(outcome: &Outcome) -> String {
    let row = |score: &Score| {
        json!({
            "policy": score.name, "late": format!("{:.2}%", score.late_percent), "unfinished": score.unfinished,
            "hours late": format!("{:.0}", score.hours_late), "worst": format!("{:.1} h", score.worst_hours_late),
        })
    };
    let rows: Vec<_> = outcome.policies.iter().map(row).collect();
    let scores = table(
        &rows,
        &["policy", "late", "unfinished", "hours late", "worst"],
    );
    format!(
        "{} for {} {}, at a load of {:.2}\n\n{scores}",
        count(outcome.items, "item"),
        outcome.people,
        if outcome.people == 1 {
            "person"
        } else {
            "people"
        },
        outcome.load
    )
}
