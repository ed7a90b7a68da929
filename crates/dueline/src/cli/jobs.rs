use std::{io::Write, time::Duration};

use anyhow::{Context, ensure};
use clap::{Args, Subcommand};
use dueline_domain::{Id, Key};
use dueline_engine::job::{PreviewTimes, RunOutput};
use serde_json::{Value, json};

use super::{
    client::{Client, Paging},
    output::{Output, page, plain, printable, record},
};

const POLL: Duration = Duration::from_millis(250);

#[derive(Args)]
pub(super) struct Jobs {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    client: Client,
}

#[derive(Subcommand)]
enum Command {
    /// List the jobs, with their status
    List(Paging),
    /// Show a job
    Show { job: Key },
    /// Create a job or replace it, with fields as in the office file
    Put {
        job: Key,
        /// Such as 'schedule = { every = "hour" }' 'step = { task = "balance" }'
        #[arg(required = true, value_name = "FIELD = VALUE")]
        fields: Vec<String>,
    },
    /// Remove a job, with its runs
    Remove { job: Key },
    /// Run a job now, which doesn't move its next slot
    Run {
        job: Key,
        /// Print its output until it ends, and fail if it does
        #[arg(long)]
        follow: bool,
    },
    /// Keep a job from its slots
    Pause { job: Key },
    /// Go on after a pause, or after a failure that stopped it
    Resume { job: Key },
    /// List a job's runs and skips, the latest first
    Runs {
        job: Key,
        #[command(flatten)]
        paging: Paging,
    },
    /// Print a run's output
    Output {
        job: Key,
        /// [default: the last]
        run: Option<Id>,
        /// Go on until it ends, and fail if it does
        #[arg(long)]
        follow: bool,
    },
    /// Stop a run
    Cancel {
        job: Key,
        /// [default: the last]
        run: Option<Id>,
    },
    /// List a schedule's next slots
    Preview {
        /// Such as 'every = "month"' 'working_day = -1'
        #[arg(required = true, value_name = "FIELD = VALUE")]
        fields: Vec<String>,
        /// [default: now]
        #[arg(long, value_name = "WHEN")]
        after: Option<String>,
        #[arg(long, default_value_t = 10)]
        count: usize,
    },
}

impl Jobs {
    pub fn run(self, out: Output) -> anyhow::Result<()> {
        let client = &self.client;
        let act = |path: String| client.post::<Value>(&path, &json!({}));
        match self.command {
            Command::List(paging) => out.print(
                &client.find("/jobs", &paging)?,
                page(&[
                    "key",
                    "status",
                    "paused",
                    "last_started_at",
                    "next_start_at",
                    "name",
                ]),
            ),
            Command::Show { job } => out.print(&client.get(&format!("/jobs/{job}"))?, record),
            Command::Put { job, fields } => {
                client.put_setting(out, &format!("/jobs/{job}"), &fields)
            }
            Command::Remove { job } => client.remove_setting(out, &format!("/jobs/{job}")),
            Command::Run { job, follow } => match act(format!("/jobs/{job}/run"))? {
                run if follow => print_output(
                    client,
                    out,
                    &format!("/jobs/{job}/runs/{}", plain(&run["id"])),
                    true,
                ),
                run => out.print(&run, in_words),
            },
            Command::Pause { job } => out.print(&act(format!("/jobs/{job}/pause"))?, |_| {
                format!("{job} is paused.")
            }),
            Command::Resume { job } => out.print(&act(format!("/jobs/{job}/resume"))?, record),
            Command::Runs { job, paging } => out.print(
                &client.find(&format!("/jobs/{job}/runs"), &paging)?,
                page(&[
                    "id",
                    "state",
                    "slot",
                    "skipped",
                    "started_at",
                    "ended_at",
                    "node",
                    "error",
                ]),
            ),
            Command::Output { job, run, follow } => {
                print_output(client, out, &path_of(client, &job, run)?, follow)
            }
            Command::Cancel { job, run } => out.print(
                &act(format!("{}/cancel", path_of(client, &job, run)?))?,
                in_words,
            ),
            Command::Preview {
                fields,
                after,
                count,
            } => {
                let preview = json!({ "schedule": super::office_file::fields(&fields)?, "after": after, "count": count });
                out.print(
                    &client.post("/schedules/preview", &preview)?,
                    |PreviewTimes { times, words }| {
                        times
                            .iter()
                            .fold(words.clone(), |text, time| format!("{text}\n{time}"))
                    },
                )
            }
        }
    }
}

fn path_of(client: &Client, job: &Key, run: Option<Id>) -> anyhow::Result<String> {
    let last = || {
        let runs: Value = client.get(&format!("/jobs/{job}/runs"))?;
        let run = super::output::rows(&runs["data"])
            .iter()
            .find(|run| run["state"] != "skipped");
        run.map(|run| plain(&run["id"]))
            .with_context(|| format!("{job} has never run"))
    };
    Ok(format!(
        "/jobs/{job}/runs/{}",
        run.map_or_else(last, |run| Ok(run.to_string()))?
    ))
}

fn print_output(client: &Client, out: Output, run: &str, follow: bool) -> anyhow::Result<()> {
    let mut from = 0;
    loop {
        let output: RunOutput = client.get(&format!("{run}/output?after={from}"))?;
        if out.json {
            out.print(&output, |_| String::new())?;
        } else {
            if output.dropped > 0 {
                eprintln!("({} bytes are no longer kept)", output.dropped);
            }
            write!(
                std::io::stdout(),
                "{}",
                printable(&output.text.replace('\t', "    ").replace("\r\n", "\n"))
            )?;
            std::io::stdout().flush()?;
        }
        if !follow {
            return Ok(());
        }
        if output.ended {
            let run: Value = client.get(run)?;
            ensure!(run["state"] == "finished", "{}", in_words(&run));
            return Ok(());
        }
        from = output.next;
        std::thread::sleep(POLL);
    }
}

fn in_words(run: &Value) -> String {
    let state = if run["cancelling"] == true && run["ended_at"].is_null() {
        "being stopped".to_owned()
    } else {
        plain(&run["state"]).replace('-', " ")
    };
    let error = run["error"]
        .as_str()
        .map(|error| format!(": {error}"))
        .unwrap_or_default();
    format!(
        "Run {} of {} is {state}{error}",
        plain(&run["id"]),
        plain(&run["job"])
    )
}

#[derive(Args)]
pub(super) struct WebhookSecret {
    /// Make a new one, after which the old one is no longer used
    #[arg(long)]
    replace: bool,
    #[command(flatten)]
    client: Client,
}

impl WebhookSecret {
    pub fn run(self, out: Output) -> anyhow::Result<()> {
        let answer: Value = self.client.call(
            if self.replace { "POST" } else { "GET" },
            "/webhook-secret",
            None,
            "",
        )?;
        out.print(&answer, |answer| plain(&answer["secret"]))
    }
}
