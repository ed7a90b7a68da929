//! A step is what a job, a queue's processor or an execution manager runs.
//!
//! A [`Step`] is the form in which the settings hold it. [`Step::work`] checks that and turns it
//! into [`Work`], which the engine runs to an [`Outcome`].

mod answer;
mod headers;

use std::{
    collections::BTreeMap,
    num::NonZeroUsize,
    path::{Component, Path},
};

pub use answer::{Answer, AnswerPurpose};
use dueline_calendar::Duration;
use jiff::SignedDuration;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Map, Value};
use serde_with::skip_serializing_none;
use url::Url;
use utoipa::ToSchema;

use crate::{
    Entries, Key, Problems, Refusal,
    alert::{check_addresses, clipped},
    dispatch::{NewBatch, check_batches},
    limits::TEXT_CHARS,
    office::Office,
    worklist::{Data, NewItem},
};

/// Something to run. It takes exactly one of `command`, `http` and `task`.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Step {
    /// A program in the server's commands folder, and its arguments. No shell reads them.
    pub command: Option<Vec<String>>,
    /// A URL on an allowed host, to which the payload is posted.
    pub http: Option<String>,
    /// Further headers to send to that URL, with their values.
    pub headers: Option<BTreeMap<String, String>>,
    /// Headers whose values are secret. Each names a file that the operator has put into the
    /// server's secrets folder for that host.
    pub secret_headers: Option<BTreeMap<String, String>>,
    /// The name of a built-in task.
    pub task: Option<TaskName>,
    /// The task's arguments.
    #[schema(value_type = Option<Object>)]
    pub args: Option<Map<String, Value>>,
}

/// The tasks that are built into Dueline.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
pub enum TaskName {
    Balance,
    CreateItem,
    Enqueue,
    StartExecutions,
    Backup,
    MailReport,
    Nothing,
}

/// A step that has been parsed and checked.
#[derive(Debug, Clone)]
pub enum Work {
    Command {
        program: String,
        arguments: Vec<String>,
    },
    Http(Url),
    Task(Task),
}

/// A built-in task with its arguments.
#[derive(Debug, Clone)]
pub enum Task {
    Balance,
    CreateItem(Box<NewItem>),
    /// `create-item` without arguments, which takes the item from the payload.
    CreateItemOfPayload,
    Enqueue(Enqueue),
    StartExecutions(Entries<NewBatch>),
    Backup(Backup),
    MailReport(MailReport),
    Nothing,
}

/// The arguments of the task `backup`.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Backup {
    /// How many of the organisation's backups are kept. By default all are.
    pub keep: Option<NonZeroUsize>,
}

/// The arguments of the task `mail-report`.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MailReport {
    pub to: Vec<String>,
}

/// The arguments of the task `enqueue`.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Enqueue {
    pub queue: Key,
    /// The request's payload. The default is the payload that the step was given.
    pub payload: Option<Data>,
}

/// The arguments of the task `start-executions`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Batches {
    batches: Entries<NewBatch>,
}

/// Decoding into this refuses any argument.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct NoArguments {}

/// How a step ended.
#[derive(Debug, Clone, PartialEq)]
pub enum Outcome {
    /// The step succeeded, with its result if it has one.
    Done(Option<Data>),
    Failed(String),
    /// The step failed, and its host said how long to wait before trying again.
    Busy {
        cause: String,
        retry_after: SignedDuration,
    },
    /// The step ran longer than this limit.
    TimedOut(Duration),
    /// The step was told to stop.
    Stopped,
}

impl Outcome {
    /// Returns the error to store for a step that failed or timed out.
    pub fn error(&self) -> Option<String> {
        match self {
            Self::Done(_) | Self::Stopped => None,
            Self::Failed(cause) | Self::Busy { cause, .. } => Some(clipped(cause, TEXT_CHARS)),
            Self::TimedOut(limit) => Some(format!("it ran longer than its limit of {limit}")),
        }
    }
}

impl Step {
    /// Parses the step, and checks it against the office's settings. Whether the server's flags
    /// allow it is for the engine to check.
    pub fn work(&self, office: &Office) -> Result<Work, Refusal> {
        if self.task.is_none() && self.args.is_some() {
            return Err(Refusal::invalid("args", "are only for a task"));
        }

        self.check_headers()?;

        match (&self.command, &self.http, self.task) {
            (Some(command), None, None) => parse_command(command),
            (None, Some(url), None) => parse_url(url),
            (None, None, Some(name)) => match self.parse_task(name, office) {
                Ok(task) => Ok(Work::Task(task)),
                Err(refusal) => Err(refusal.under("args")),
            },
            _ => Err(Refusal::invalid(
                "",
                "give exactly one of command, http and task",
            )),
        }
    }

    fn parse_task(&self, name: TaskName, office: &Office) -> Result<Task, Refusal> {
        match name {
            TaskName::Balance => {
                self.arguments::<NoArguments>()?;
                Ok(Task::Balance)
            }
            TaskName::Nothing => {
                self.arguments::<NoArguments>()?;
                Ok(Task::Nothing)
            }
            TaskName::Backup => self.arguments().map(Task::Backup),
            TaskName::CreateItem if self.args.is_none() => Ok(Task::CreateItemOfPayload),
            TaskName::CreateItem => {
                let item: Box<NewItem> = self.arguments()?;
                item.check(office)?;
                Ok(Task::CreateItem(item))
            }
            TaskName::Enqueue => {
                let enqueue: Enqueue = self.arguments()?;
                if let Some(payload) = &enqueue.payload {
                    payload.check_as("payload")?;
                }
                office.check_own_queue(&enqueue.queue)?;
                Ok(Task::Enqueue(enqueue))
            }
            TaskName::StartExecutions => {
                let Batches { batches } = self.arguments()?;
                check_batches(&batches, office)?;
                Ok(Task::StartExecutions(batches))
            }
            TaskName::MailReport => {
                let report: MailReport = self.arguments()?;
                report.check()?;
                Ok(Task::MailReport(report))
            }
        }
    }

    /// Decodes `args`. Leaving them out is the same as giving an empty object.
    fn arguments<T: DeserializeOwned>(&self) -> Result<T, Refusal> {
        let arguments = Value::Object(self.args.clone().unwrap_or_default());
        Ok(crate::decode(arguments)?)
    }
}

impl MailReport {
    fn check(&self) -> Result<(), Refusal> {
        let mut problems = Problems::default();
        if self.to.is_empty() {
            problems.add("to", "needs at least one address");
        }
        check_addresses(&mut problems, "to", &self.to);
        problems.finish()
    }
}

fn parse_url(text: &str) -> Result<Work, Refusal> {
    match Url::parse(text) {
        Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(Work::Http(url)),
        _ => Err(Refusal::invalid(
            "http",
            "must be a URL that starts with https:// or http://",
        )),
    }
}

fn parse_command(command: &[String]) -> Result<Work, Refusal> {
    if command.iter().any(|word| word.contains('\0')) {
        return Err(Refusal::invalid("command", "holds a NUL character"));
    }
    let Some((program, arguments)) = command.split_first() else {
        return Err(Refusal::invalid("command", "must name a program"));
    };

    let stays_in_folder = Path::new(program)
        .components()
        .all(|part| matches!(part, Component::Normal(_)));
    if !stays_in_folder {
        return Err(Refusal::invalid(
            "command",
            "must name a program in the server's commands folder, with no way out of it",
        ));
    }

    Ok(Work::Command {
        program: program.clone(),
        arguments: arguments.to_vec(),
    })
}
