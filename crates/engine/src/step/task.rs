//! Runs the built-in tasks. Each has the permissions of the step's owner, and its result says what
//! it did.

use std::{fs, io, path::Path, slice};

use dueline_domain::{
    Id, Refusal,
    balancing::span_in_words,
    decode,
    dispatch::NewGroup,
    limits::CHAIN_DEPTH,
    office::{Collection, Role},
    queue::{NewRequest, QueueRef},
    step::{Backup, Enqueue, MailReport, Task},
    worklist::{Data, NewItem},
};
use dueline_store::{Access, queue::requests::Origin};
use serde_json::{Value, json};

use super::{Input, Runnable};
use crate::{
    Context, Engine, Error, Permission, Result, Work, balancing, dispatch, runtime::engine::Owner,
    worklist,
};

/// Runs a task, and returns its result.
pub(super) async fn run(
    engine: &Engine,
    task: &Task,
    step: &Runnable,
    input: &Input,
) -> Result<Option<Data>> {
    let runner = TaskRunner {
        engine,
        step,
        input,
    };
    let result = match task.clone() {
        Task::Nothing => return Ok(None),
        Task::Balance => runner.balance().await?,
        Task::Backup(backup) => runner.back_up(backup).await?,
        Task::CreateItem(item) => runner.create_item(item).await?,
        Task::CreateItemOfPayload => runner.create_item(item_in(&input.payload)?).await?,
        Task::Enqueue(enqueue) => runner.enqueue(enqueue).await?,
        Task::StartExecutions(batches) => {
            let group = NewGroup {
                batches,
                dispatch: true,
            };
            runner.start_executions(group).await?
        }
        Task::MailReport(report) => runner.mail_report(report).await?,
    };
    Ok(Some(Data::of(&result)))
}

/// What every task needs. It has a method for each task, which returns that task's result.
struct TaskRunner<'a> {
    engine: &'a Engine,
    step: &'a Runnable,
    input: &'a Input,
}

impl TaskRunner<'_> {
    async fn balance(&self) -> Result<Value> {
        self.require(Permission::Balance.roles()).await?;
        let (_, run) = self.engine.run_balancer(self.step.org).await?;

        // The balancer works on the whole organisation, but the result is for one entity.
        let counts = run.counts.within(slice::from_ref(&self.input.entity));
        Ok(json!(counts))
    }

    async fn back_up(&self, backup: Backup) -> Result<Value> {
        self.require(&[Role::Admin]).await?;
        let node = &self.engine.node;
        let folder = node.config.backups.as_ref();
        let folder = folder.expect("the task is allowed only if there is a folder for backups");

        // No key holds a tilde, so no other organisation's files have this prefix.
        let prefix = format!("{}~", self.step.organisation);
        let name = format!(
            "{prefix}{}.db",
            node.clock.now().strftime("%Y%m%dT%H%M%S%.3fZ")
        );
        self.engine.back_up(&folder.join(&name)).await?;

        if let Some(keep) = backup.keep {
            remove_old_backups(folder, &prefix, keep.get()).map_err(|error| {
                Error::Failed(format!("older backups can't be removed: {error}"))
            })?;
        }
        Ok(json!({ "file": name }))
    }

    async fn create_item(&self, item: Box<NewItem>) -> Result<Value> {
        let create = move |cx: &mut Context| {
            let created = worklist::create(cx, &item)?;
            Ok(vec![created.id])
        };
        let ids = self.write_once(create).await?;
        Ok(json!({ "item": ids.first() }))
    }

    async fn enqueue(&self, arguments: Enqueue) -> Result<Value> {
        let Enqueue { queue, payload } = arguments;
        let queue_ref = QueueRef::Queue(queue);
        let request = NewRequest::of(payload.unwrap_or_else(|| self.input.payload.clone()));
        request.payload.check_as("payload")?;

        let enqueue = move |cx: &mut Context| {
            cx.require(&[Role::Service])?;
            let origin = Origin::own(cx.entity, cx.depth);
            let new = [(&origin, &request)];
            let enqueued = cx.with_locked_queue(&queue_ref, |queue| queue.enqueue(&new))?;
            Ok(vec![enqueued[0].id])
        };
        let ids = self.write_once(enqueue).await?;
        Ok(json!({ "request": ids.first() }))
    }

    async fn start_executions(&self, group: NewGroup) -> Result<Value> {
        let start = move |cx: &mut Context| {
            let created = dispatch::create(cx, &group)?;
            Ok(vec![created.group.id])
        };
        let ids = self.write_once(start).await?;
        Ok(json!({ "group": ids.first() }))
    }

    async fn mail_report(&self, report: MailReport) -> Result<Value> {
        let result = json!({ "to": report.to });
        let mail = move |cx: &mut Context| {
            let text = report_text(cx)?;
            let entity = cx.office.name_of(Collection::Entities, cx.entity);
            cx.mail(&report.to, &format!("The day in {entity}"), &text)?;
            Ok(Vec::new())
        };
        self.write_once(mail).await?;
        Ok(result)
    }

    /// Refuses the task unless its owner has one of these roles.
    async fn require(&self, roles: &'static [Role]) -> Result<()> {
        let check = move |cx: &mut Context| Ok(cx.require(roles)?);
        self.engine
            .run_as_owner(Access::Read, self.owner(), check)
            .await
    }

    /// Does some work in the owner's name, and returns the ids of what it created. If the step is
    /// run again after a crash, work that was already committed is not repeated.
    async fn write_once(&self, work: impl Work<Vec<Id>>) -> Result<Vec<Id>> {
        let idempotency_key = self.step.delivery_id(self.input);
        let depth = self.input.depth + 1;
        let once = move |cx: &mut Context| {
            if depth > CHAIN_DEPTH {
                return Err(stopped_in_loop());
            }
            cx.depth = depth;
            cx.once_under(&idempotency_key, &[], |cx| work(cx))
        };
        self.engine
            .run_as_owner(Access::Write, self.owner(), once)
            .await
    }

    /// Returns the organisation, the entity and the user that the task acts for.
    fn owner(&self) -> Owner {
        Owner {
            org: self.step.org,
            entity: self.input.entity.clone(),
            user: self.input.owner.clone(),
        }
    }
}

fn item_in(payload: &Data) -> Result<Box<NewItem>, Refusal> {
    let mut json = serde_json::Deserializer::from_str(payload.as_str());
    decode(&mut json).map_err(|problem| problem.under("payload").into())
}

fn stopped_in_loop() -> Error {
    let message = format!(
        "it was stopped in a loop, after {CHAIN_DEPTH} triggers and tasks had followed from one \
         another"
    );
    Refusal::conflict("loop", message).into()
}

/// Removes all but the latest `keep` of the backups whose names have this prefix.
fn remove_old_backups(folder: &Path, prefix: &str, keep: usize) -> io::Result<()> {
    let mut names = Vec::new();
    for entry in fs::read_dir(folder)? {
        if let Ok(name) = entry?.file_name().into_string()
            && name.starts_with(prefix)
            && name.ends_with(".db")
        {
            names.push(name);
        }
    }

    // The names hold the time, so they sort from the oldest to the latest.
    names.sort();
    for name in names.iter().rev().skip(keep) {
        fs::remove_file(folder.join(name))?;
    }
    Ok(())
}

/// Describes the day in the active entity: its totals, each person's load, and what is stuck.
fn report_text(cx: &mut Context) -> Result<String> {
    let board = balancing::board(cx)?;
    let mut text = format!(
        "Open items: {}\nWith nobody: {}\nCompleted today: {}\n\n",
        board.items, board.unassigned, board.completed_today
    );

    for person in &board.people {
        let name = cx.office.name_of(Collection::Users, &person.user);
        let load = span_in_words(person.load_seconds);
        let left = span_in_words(person.capacity_seconds);
        text += &format!(
            "{name}: {} open, {} done, {load} of work with {left} left\n",
            person.items, person.completed_today
        );
    }
    for stuck in &board.stuck {
        text += &format!(
            "\nNobody can take {} of them, because {}.\n",
            stuck.items, stuck.reason
        );
    }
    Ok(text)
}
