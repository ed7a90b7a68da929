//! The tasks that are built in. Each has the permissions of the step's owner, and answers what it did.

use std::{fmt::Write, path::Path};

use dueline_domain::{
    Id, Key, Refusal,
    balancing::span_in_words,
    dispatch::NewGroup,
    limits::CHAIN_DEPTH,
    office::{Collection, Role},
    queue::{NewRequest, QueueRef},
    step::{Backup, Enqueue, MailReport, Task},
    worklist::Data,
};
use dueline_store::{Access, queue::requests::Origin};
use serde_json::json;

use super::{Input, Runnable};
use crate::{Context, Engine, Error, Result, balancing, worklist};

pub(super) async fn run(
    engine: &Engine,
    task: &Task,
    step: &Runnable,
    input: &Input,
) -> Result<Option<Data>> {
    let who = || (step.org, input.entity.clone(), input.owner.clone());
    let require = async |roles: &'static [Role]| {
        engine
            .as_stand_in(Access::Read, who(), move |cx| Ok(cx.require(roles)?))
            .await
    };
    let result = match task.clone() {
        Task::Nothing => return Ok(None),
        Task::Balance => {
            require(&[Role::Lead, Role::Admin]).await?;
            json!(
                engine
                    .run_manager(step.org)
                    .await?
                    .1
                    .counts
                    .within(std::slice::from_ref(&input.entity))
            )
        }
        Task::Backup(backup) => {
            require(&[Role::Admin]).await?;
            json!({ "file": back_up(engine, &step.organisation, &backup).await? })
        }
        Task::CreateItem(new) => {
            let create = once(step, input, move |cx| {
                Ok(vec![worklist::create(cx, &new)?.id])
            });
            json!({ "item": engine.as_stand_in(Access::Write, who(), create).await?.first() })
        }
        Task::Enqueue(Enqueue { queue, payload }) => {
            let new = NewRequest::of(payload.unwrap_or_else(|| input.payload.clone()));
            new.payload.check_as("payload")?;
            let enqueue = once(step, input, move |cx| {
                cx.require(&[Role::Service])?;
                let origin = Origin::own(cx.entity, cx.depth);
                Ok(vec![
                    cx.with_locked_queue(&QueueRef::Queue(queue.clone()), |desk| {
                        desk.enqueue(&[(&origin, &new)])
                    })?[0]
                        .id,
                ])
            });
            json!({ "request": engine.as_stand_in(Access::Write, who(), enqueue).await?.first() })
        }
        Task::StartExecutions(batches) => {
            let new = NewGroup {
                batches,
                dispatch: true,
            };
            let start = once(step, input, move |cx| {
                Ok(vec![crate::dispatch::create(cx, &new)?.group.id])
            });
            json!({ "group": engine.as_stand_in(Access::Write, who(), start).await?.first() })
        }
        Task::MailReport(report) => {
            let to = json!({ "to": report.to });
            engine
                .as_stand_in(
                    Access::Write,
                    who(),
                    once(step, input, move |cx| {
                        mail_report(cx, &report).map(|()| Vec::new())
                    }),
                )
                .await?;
            to
        }
    };
    Ok(Some(Data::of(&result)))
}

/// Work that was done just before a crash is not done again when its step is.
fn once<W: crate::Work<Vec<Id>>>(
    step: &Runnable,
    input: &Input,
    work: W,
) -> impl crate::Work<Vec<Id>> + use<W> {
    let (delivery, depth) = (step.delivery(input), input.depth + 1);
    move |cx: &mut Context| {
        if depth > CHAIN_DEPTH {
            return Err(Refusal::conflict(
                "loop",
                format!(
                    "it was stopped in a loop, after {CHAIN_DEPTH} triggers and tasks had followed from one another"
                ),
            )
            .into());
        }
        cx.depth = depth;
        cx.once_under(&delivery, &[], |cx| work(cx))
    }
}

async fn back_up(engine: &Engine, organisation: &Key, Backup { keep }: &Backup) -> Result<String> {
    let folder = engine
        .node
        .config
        .backups
        .as_ref()
        .expect("the task was allowed");
    // No key holds a tilde, so this start is the organisation's alone.
    let start = format!("{organisation}~");
    let name = format!(
        "{start}{}.db",
        engine.node.clock.now().strftime("%Y%m%dT%H%M%S%.3fZ")
    );
    engine.back_up(&folder.join(&name)).await?;
    let trimmed = keep.map_or(Ok(()), |keep| trim(folder, &start, keep.get()));
    trimmed
        .map(|()| name)
        .map_err(|error| Error::Failed(format!("older backups can't be removed: {error}")))
}

fn trim(folder: &Path, start: &str, keep: usize) -> std::io::Result<()> {
    let mut names = std::fs::read_dir(folder)?
        .map(|entry| Ok(entry?.file_name()))
        .collect::<std::io::Result<Vec<_>>>()?;
    names.retain(|name| {
        name.to_str()
            .is_some_and(|name| name.starts_with(start) && name.ends_with(".db"))
    });
    names.sort();
    names
        .iter()
        .rev()
        .skip(keep)
        .try_for_each(|name| std::fs::remove_file(folder.join(name)))
}

fn mail_report(cx: &mut Context, MailReport { to }: &MailReport) -> Result<()> {
    let board = balancing::board(cx)?;
    let mut text = format!(
        "Open items: {}\nWith nobody: {}\nCompleted today: {}\n\n",
        board.items, board.unassigned, board.completed_today
    );
    for desk in &board.people {
        let (load, left) = (
            span_in_words(desk.load_seconds),
            span_in_words(desk.capacity_seconds),
        );
        let name = cx.office.name_of(Collection::Users, &desk.user);
        let _ = writeln!(
            text,
            "{name}: {} open, {} done, {load} of work with {left} left",
            desk.items, desk.completed_today
        );
    }
    for stuck in &board.stuck {
        let _ = writeln!(
            text,
            "\nNobody can take {} of them, because {}.",
            stuck.items, stuck.reason
        );
    }
    cx.mail(
        to,
        &format!(
            "The day in {}",
            cx.office.name_of(Collection::Entities, cx.entity)
        ),
        &text,
    )
}
