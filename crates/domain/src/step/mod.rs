//! A step is what a job, a queue's processor or an execution manager runs.

mod answer;

use std::path::{Component, Path};

pub use answer::{Answer, AnswerKind};
use dueline_calendar::Duration;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Map, Value};
use serde_with::skip_serializing_none;
use url::Url;
use utoipa::ToSchema;

use crate::{
    Entries, Key, Problems, Refusal,
    alert::check_addresses,
    dispatch::NewBatch,
    office::Office,
    worklist::{Data, NewItem},
};

/// Takes exactly one of `command`, `http` and `task`.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Step {
    /// A program in the server's commands folder, and its arguments. No shell reads them.
    pub command: Option<Vec<String>>,
    /// A URL on an allowed host, to which the payload is posted.
    pub http: Option<String>,
    /// One that is built in.
    pub task: Option<TaskName>,
    /// The task's arguments.
    #[schema(value_type = Option<Object>)]
    pub args: Option<Map<String, Value>>,
}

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

/// A step that has been read.
#[derive(Debug, Clone)]
pub enum Work {
    Command {
        program: String,
        arguments: Vec<String>,
    },
    Http(Url),
    Task(Task),
}

#[derive(Debug, Clone)]
pub enum Task {
    Balance,
    CreateItem(Box<NewItem>),
    Enqueue(Enqueue),
    StartExecutions(Entries<NewBatch>),
    Backup(Backup),
    MailReport(MailReport),
    Nothing,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Backup {
    /// How many of the organisation's backups stay. All, unless given.
    pub keep: Option<std::num::NonZeroUsize>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MailReport {
    pub to: Vec<String>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Enqueue {
    pub queue: Key,
    /// The step's own, unless given.
    pub payload: Option<Data>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Batches {
    batches: Entries<NewBatch>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct NoArguments {}

/// How a step ended.
#[derive(Debug, Clone, PartialEq)]
pub enum Outcome {
    /// With what it printed or answered.
    Done(Option<Data>),
    Failed(String),
    TimedOut(Duration),
    /// It was told to stop.
    Stopped,
}

impl Outcome {
    pub fn error(&self) -> Option<String> {
        match self {
            Self::Done(_) | Self::Stopped => None,
            Self::Failed(cause) => Some(crate::alert::clipped(cause, crate::limits::TEXT_CHARS)),
            Self::TimedOut(limit) => Some(format!("it ran longer than its limit of {limit}")),
        }
    }
}

impl Step {
    /// Reads it, and checks it against the office. What the server allows is checked there.
    pub fn work(&self, office: &Office) -> Result<Work, Refusal> {
        match (self.command.as_deref(), &self.http, self.task) {
            (.., None) if self.args.is_some() => {
                Err(Refusal::invalid("args", "are only for a task"))
            }
            (Some(command), None, None) => read_command(command),
            (None, Some(url), None) => match Url::parse(url) {
                Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(Work::Http(url)),
                _ => Err(Refusal::invalid(
                    "http",
                    "must be a URL that starts with https:// or http://",
                )),
            },
            (None, None, Some(name)) => self
                .read_task(name, office)
                .map(Work::Task)
                .map_err(|refusal| refusal.under("args")),
            _ => Err(Refusal::invalid(
                "",
                "give exactly one of command, http and task",
            )),
        }
    }

    fn read_task(&self, name: TaskName, office: &Office) -> Result<Task, Refusal> {
        match name {
            TaskName::Balance => self.arguments().map(|NoArguments {}| Task::Balance),
            TaskName::Nothing => self.arguments().map(|NoArguments {}| Task::Nothing),
            TaskName::Backup => self.arguments().map(Task::Backup),
            TaskName::CreateItem => {
                let new: Box<NewItem> = self.arguments()?;
                new.check(office).map(|()| Task::CreateItem(new))
            }
            TaskName::Enqueue => {
                let enqueue: Enqueue = self.arguments()?;
                enqueue
                    .payload
                    .as_ref()
                    .map_or(Ok(()), |payload| payload.check_as("payload"))?;
                office
                    .check_own_queue(&enqueue.queue)
                    .map(|()| Task::Enqueue(enqueue))
            }
            TaskName::StartExecutions => {
                let Batches { batches } = self.arguments()?;
                crate::dispatch::check_batches(&batches, office)?;
                Ok(Task::StartExecutions(batches))
            }
            TaskName::MailReport => {
                let (report, mut problems) = (self.arguments::<MailReport>()?, Problems::default());
                if report.to.is_empty() {
                    problems.add("to", "needs at least one address");
                }
                check_addresses(&mut problems, "to", &report.to);
                problems.finish().map(|()| Task::MailReport(report))
            }
        }
    }

    fn arguments<T: DeserializeOwned>(&self) -> Result<T, Refusal> {
        Ok(
            crate::decode(Value::from(self.args.clone().unwrap_or_default()))
                .map_err(|problem| vec![problem])?,
        )
    }
}

fn read_command(command: &[String]) -> Result<Work, Refusal> {
    let refused = |cause| Err(Refusal::invalid("command", cause));
    let stays_inside = |program: &str| {
        Path::new(program)
            .components()
            .all(|part| matches!(part, Component::Normal(_)))
    };
    match command {
        _ if command.iter().any(|word| word.contains('\0')) => refused("holds a NUL character"),
        [program, ..] if !stays_inside(program) => {
            refused("must name a program in the server's commands folder, with no way out of it")
        }
        [program, arguments @ ..] => Ok(Work::Command {
            program: program.clone(),
            arguments: arguments.to_vec(),
        }),
        [] => refused("must name a program"),
    }
}
