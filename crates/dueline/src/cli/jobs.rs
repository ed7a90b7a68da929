//! `dueline job`, for scheduled jobs and their runs, and `dueline webhook-secret`.

use std::{
    io::{self, Write},
    thread,
    time::Duration,
};

use anyhow::{Context, ensure};
use clap::{Args, Subcommand};
use dueline_domain::{Id, Key};
use dueline_engine::job::{PreviewTimes, RunOutput};
use serde_json::{Value, json};

use super::{
    client::{Client, Paging},
    office_file::parse_fields,
    output::{Output, elements, plain_text, printable},
    settings,
};

/// How often `--follow` asks for more of a run's output.
const POLL_INTERVAL: Duration = Duration::from_millis(250);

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
        /// Print its output until it ends, and fail if the run fails
        #[arg(long)]
        follow: bool,
    },
    /// Pause a job, so that it doesn't run at its slots
    Pause { job: Key },
    /// Resume a job after a pause, or after a failure that stopped it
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
        /// The run's id [default: the last]
        run: Option<Id>,
        /// Keep printing until the run ends, and fail if it fails
        #[arg(long)]
        follow: bool,
    },
    /// Stop a run
    Cancel {
        job: Key,
        /// The run's id [default: the last]
        run: Option<Id>,
    },
    /// List a schedule's next slots
    Preview {
        /// Such as 'every = "month"' 'working_day = -1'
        #[arg(required = true, value_name = "FIELD = VALUE")]
        fields: Vec<String>,
        /// List the slots after this time [default: now]
        #[arg(long, value_name = "WHEN")]
        after: Option<String>,
        #[arg(long, default_value_t = 10)]
        count: usize,
    },
}

impl Jobs {
    pub fn run(self, out: Output) -> anyhow::Result<()> {
        let client = &self.client;
        match self.command {
            Command::List(paging) => {
                let page = client.get_with_query("/jobs", &paging)?;
                let columns = [
                    "key",
                    "status",
                    "paused",
                    "last_started_at",
                    "next_start_at",
                    "name",
                ];
                out.print_page(&page, &columns)
            }
            Command::Show { job } => {
                let record = client.get(&format!("/jobs/{job}"))?;
                out.print_record(&record)
            }
            Command::Put { job, fields } => {
                settings::put(client, out, &format!("/jobs/{job}"), &fields)
            }
            Command::Remove { job } => settings::remove(client, out, &format!("/jobs/{job}")),
            Command::Run { job, follow } => {
                let run: Value = client.post_empty(&format!("/jobs/{job}/run"))?;
                if follow {
                    let path = format!("/jobs/{job}/runs/{}", plain_text(&run["id"]));
                    follow_output(client, out, &path)
                } else {
                    out.print(&run, describe_run)
                }
            }
            Command::Pause { job } => {
                let record = client.post_empty(&format!("/jobs/{job}/pause"))?;
                out.print_message(&record, &format!("{job} is paused."))
            }
            Command::Resume { job } => {
                let record = client.post_empty(&format!("/jobs/{job}/resume"))?;
                out.print_record(&record)
            }
            Command::Runs { job, paging } => {
                let page = client.get_with_query(&format!("/jobs/{job}/runs"), &paging)?;
                let columns = [
                    "id",
                    "state",
                    "slot",
                    "skipped",
                    "started_at",
                    "ended_at",
                    "node",
                    "error",
                ];
                out.print_page(&page, &columns)
            }
            Command::Output { job, run, follow } => {
                let path = run_path(client, &job, run)?;
                if follow {
                    follow_output(client, out, &path)
                } else {
                    let output = client.get(&format!("{path}/output?after=0"))?;
                    print_output(out, &output)
                }
            }
            Command::Cancel { job, run } => {
                let path = run_path(client, &job, run)?;
                let run = client.post_empty(&format!("{path}/cancel"))?;
                out.print(&run, describe_run)
            }
            Command::Preview {
                fields,
                after,
                count,
            } => {
                let schedule = parse_fields(&fields)?;
                let body = json!({ "schedule": schedule, "after": after, "count": count });
                let preview = client.post("/schedules/preview", &body)?;
                out.print(&preview, describe_preview)
            }
        }
    }
}

/// Returns the path of a run in the API. Without an id, it is the job's latest run.
fn run_path(client: &Client, job: &Key, run: Option<Id>) -> anyhow::Result<String> {
    let runs_path = format!("/jobs/{job}/runs");
    if let Some(id) = run {
        return Ok(format!("{runs_path}/{id}"));
    }

    let page: Value = client.get(&runs_path)?;
    let latest = elements(&page["data"])
        .iter()
        .find(|run| run["state"] != "skipped")
        .with_context(|| format!("{job} has never run"))?;
    Ok(format!("{runs_path}/{}", plain_text(&latest["id"])))
}

/// Prints a run's output as it arrives, until the run ends. Fails unless the run succeeded.
fn follow_output(client: &Client, out: Output, run_path: &str) -> anyhow::Result<()> {
    let mut offset = 0;
    loop {
        let output: RunOutput = client.get(&format!("{run_path}/output?after={offset}"))?;
        print_output(out, &output)?;
        if output.ended {
            break;
        }

        offset = output.next;
        thread::sleep(POLL_INTERVAL);
    }

    let run: Value = client.get(run_path)?;
    ensure!(run["state"] == "finished", "{}", describe_run(&run));
    Ok(())
}

/// Prints one piece of a run's output. As text it gets no newline, because it may end mid-line.
fn print_output(out: Output, output: &RunOutput) -> anyhow::Result<()> {
    if out.json {
        return out.print(output, |_| String::new());
    }
    if output.dropped > 0 {
        eprintln!("({} bytes are no longer kept)", output.dropped);
    }

    // `printable` would turn tabs and carriage returns into replacement characters.
    let text = output.text.replace('\t', "    ").replace("\r\n", "\n");
    let mut stdout = io::stdout();
    write!(stdout, "{}", printable(&text))?;
    stdout.flush()?;
    Ok(())
}

fn describe_run(run: &Value) -> String {
    let id = plain_text(&run["id"]);
    let job = plain_text(&run["job"]);
    let state = if run["cancelling"] == true && run["ended_at"].is_null() {
        "being stopped".to_owned()
    } else {
        plain_text(&run["state"]).replace('-', " ")
    };

    match run["error"].as_str() {
        Some(error) => format!("Run {id} of {job} is {state}: {error}"),
        None => format!("Run {id} of {job} is {state}"),
    }
}

fn describe_preview(preview: &PreviewTimes) -> String {
    let mut lines = vec![preview.words.clone()];
    if let Some(warning) = &preview.warning {
        lines.push(format!("Warning: {warning}"));
    }
    lines.extend(preview.times.iter().map(ToString::to_string));
    lines.join("\n")
}

#[derive(Args)]
pub(super) struct WebhookSecret {
    /// Create a new secret, after which the old one is no longer used
    #[arg(long)]
    replace: bool,
    #[command(flatten)]
    client: Client,
}

impl WebhookSecret {
    pub fn run(self, out: Output) -> anyhow::Result<()> {
        let response: Value = if self.replace {
            self.client.post_empty("/webhook-secret")?
        } else {
            self.client.get("/webhook-secret")?
        };
        out.print_message(&response, &plain_text(&response["secret"]))
    }
}
