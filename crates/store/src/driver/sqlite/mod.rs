use std::{borrow::Cow, collections::HashSet, iter, path::Path, thread, time::Duration};

use dueline_domain::Id;
use rusqlite::{
    OpenFlags, ToSql,
    types::{Assign, ValueRef},
};

use super::{Job, Jobs, Workers};
use crate::{
    Access, Error, Result, Tx,
    column::{Cell, Value, damaged},
    tx::{Cells, Connection, Dialect, Statement},
};

const READERS: usize = 4;
/// The most transactions that share one commit.
const GROUP: usize = 128;
const FOLD_AT_PAGES: i64 = 1_000;
const FOLD_REST: Duration = Duration::from_millis(20);

/// One thread writes, and commits together all that was waiting for it. A few others read.
pub(crate) struct Sqlite {
    // In the order of closing: the writer goes last, and so folds the log back into the file.
    readers: Workers,
    writer: Workers,
    path: std::path::PathBuf,
    /// Held by the one server.
    lock: std::sync::OnceLock<std::fs::File>,
}

impl Sqlite {
    pub fn open(path: &Path) -> Result<Self> {
        let writer = connect(
            path,
            OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_CREATE,
        )?;
        writer.execute_batch(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;
             PRAGMA cache_size = -65536; PRAGMA temp_store = MEMORY; PRAGMA wal_autocheckpoint = 16384",
        )?;
        let folder = connect(path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        let readers =
            iter::repeat_with(|| connect(path, OpenFlags::SQLITE_OPEN_READ_ONLY)).take(READERS);
        let readers = readers
            .collect::<Result<Vec<_>>>()?
            .into_iter()
            .map(|reader| |jobs| read(reader, jobs));
        Ok(Self {
            readers: Workers::spawn("sqlite-reader", readers)?,
            writer: Workers::spawn(
                "sqlite-writer",
                [|jobs| write_and_fold(writer, folder, jobs)],
            )?,
            path: path.to_owned(),
            lock: Default::default(),
        })
    }

    /// Locks a file beside the database. One on the database itself would undo SQLite's locks when it is closed.
    pub fn lock_for_serving(&self) -> Result<()> {
        let failed =
            |error: std::io::Error| Error::Failed(format!("its lock file can't be used: {error}"));
        let mut path = self.path.canonicalize().map_err(failed)?.into_os_string();
        path.push("-lock");
        let file = std::fs::File::create(path).map_err(failed)?;
        match file.try_lock() {
            Ok(()) => {
                self.lock.get_or_init(|| file);
                Ok(())
            }
            Err(std::fs::TryLockError::Error(error)) => Err(failed(error)),
            Err(std::fs::TryLockError::WouldBlock) => Err(Error::Failed(format!(
                "another server is using {}; several nodes need PostgreSQL",
                self.path.display()
            ))),
        }
    }

    pub fn submit(&self, job: Box<dyn Job>) -> Result<()> {
        if job.access() == Access::Read {
            self.readers.submit(job)
        } else {
            self.writer.submit(job)
        }
    }
}

fn connect(path: &Path, flags: OpenFlags) -> Result<rusqlite::Connection> {
    let connection =
        rusqlite::Connection::open_with_flags(path, flags | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
    connection.busy_timeout(Duration::from_secs(10))?;
    connection.set_prepared_statement_cache_capacity(256);
    // Without this, a statement is planned anew whenever a parameter that the planner looked at changes.
    connection.set_db_config(
        rusqlite::config::DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG,
        true,
    )?;
    Ok(connection)
}

fn read(mut connection: rusqlite::Connection, jobs: Jobs) {
    for mut job in jobs {
        let outcome =
            command(&connection, "BEGIN").and_then(|()| job.run(&mut Tx::new(&mut connection)));
        let ended = command(&connection, "ROLLBACK");
        job.answer(outcome.and(ended));
    }
}

/// Folding the log back into the file takes longer than many commits, so a second thread does it beside the writer. The
/// log starts anew only once all of it is folded, which under steady load takes the writer's own checkpoint at 64 MiB.
/// That one then finds little left to do.
fn write_and_fold(mut writer: rusqlite::Connection, folder: rusqlite::Connection, jobs: Jobs) {
    let (committed, commits) = crossbeam_channel::bounded(1);
    thread::scope(|scope| {
        scope.spawn(move || {
            for () in commits {
                let pages = |mode| {
                    folder.query_row(mode, [], |row| {
                        Ok(row.get::<_, i64>(1)? - row.get::<_, i64>(2)?)
                    })
                };
                if pages("PRAGMA wal_checkpoint(NOOP)")
                    .is_ok_and(|unfolded| unfolded >= FOLD_AT_PAGES)
                {
                    // The writer meets the same fault at its own checkpoint or commit, and tells its callers.
                    let _ = pages("PRAGMA wal_checkpoint(PASSIVE)");
                }
                thread::sleep(FOLD_REST);
            }
        });
        write(&mut writer, jobs, move || _ = committed.try_send(()));
    });
}

fn write(connection: &mut rusqlite::Connection, jobs: Jobs, on_commit: impl Fn()) {
    for first in &jobs {
        let mut group: Vec<_> = iter::once(first)
            .chain(jobs.try_iter())
            .take(GROUP)
            .collect();
        let outcomes = commit_group(connection, &mut group, &jobs).unwrap_or_else(|error| {
            // After some errors SQLite has already rolled back, and says so.
            let _ = command(connection, "ROLLBACK");
            vec![Err(error); group.len()]
        });
        group
            .into_iter()
            .zip(outcomes)
            .for_each(|(job, outcome)| job.answer(outcome));
        on_commit();
    }
}

/// Each job runs under a savepoint, so that one's failure doesn't touch the others.
fn commit_group(
    connection: &mut rusqlite::Connection,
    group: &mut [Box<dyn Job>],
    waiting: &Jobs,
) -> Result<Vec<Result<()>>> {
    command(connection, "BEGIN IMMEDIATE")?;
    let mut outcomes = Vec::with_capacity(group.len());
    if let [only] = group {
        outcomes.push(Ok(
            only.run(&mut Tx::new(connection).watching(&|| !waiting.is_empty()))?
        ));
    } else {
        for job in group {
            command(connection, "SAVEPOINT job")?;
            let outcome = job.run(&mut Tx::new(connection));
            if let Err(error) = &outcome {
                // A full disk can end the whole transaction. Its error then says more than the failed rollback's.
                command(connection, "ROLLBACK TO job")
                    .map_err(|_| Error::Failed(error.to_string()))?;
            }
            command(connection, "RELEASE job")?;
            outcomes.push(outcome);
        }
    }
    command(connection, "COMMIT").map(|()| outcomes)
}

fn command(connection: &rusqlite::Connection, sql: &str) -> Result<()> {
    connection.prepare_cached(sql)?.raw_execute()?;
    Ok(())
}

impl Connection for rusqlite::Connection {
    fn dialect(&self) -> Dialect {
        Dialect::Sqlite
    }

    fn script(&mut self, sql: &str) -> Result<()> {
        Ok(self.execute_batch(sql)?)
    }

    fn execute(&mut self, statement: &Statement) -> Result<u64> {
        let mut changed = 0;
        for_each_row(self, statement, |prepared| {
            Ok(prepared.raw_execute().map(|rows| changed += rows as u64)?)
        })?;
        Ok(changed)
    }

    /// `RETURNING` would build a temporary table for each row.
    fn execute_on_items(&mut self, statement: &Statement) -> Result<HashSet<Id>> {
        let mut changed = Vec::new();
        for_each_row(self, statement, |prepared| {
            Ok(prepared.raw_execute().map(|rows| changed.push(rows > 0))?)
        })?;
        let rows = statement
            .input
            .unwrap_or_default()
            .iter()
            .zip(changed)
            .filter(|(_, changed)| *changed);
        let id = |field: &(&str, Value)| {
            if let ("id", Value::Int(id)) = field {
                id.map(Id)
            } else {
                None
            }
        };
        Ok(rows
            .filter_map(|(row, _)| row.iter().find_map(id))
            .collect())
    }

    fn query(
        &mut self,
        statement: &Statement,
        visit: &mut dyn FnMut(&dyn Cells) -> Result<()>,
    ) -> Result<()> {
        for_each_row(self, statement, |prepared| {
            let mut rows = prepared.raw_query();
            while let Some(row) = rows.next()? {
                visit(row)?;
            }
            Ok(())
        })
    }
}

/// Binds each row of the input in turn and calls `run`; or calls it once, where there is no input.
fn for_each_row(
    connection: &rusqlite::Connection,
    statement: &Statement,
    mut run: impl FnMut(&mut rusqlite::Statement) -> Result<()>,
) -> Result<()> {
    let mut prepared = connection.prepare_cached(&translate(statement))?;
    for (index, value) in statement.params.iter().enumerate() {
        prepared.raw_bind_parameter(index + 1, value)?;
    }
    let Some(input) = statement.input else {
        return run(&mut prepared);
    };
    for row in input {
        for (index, (_, value)) in row.iter().enumerate() {
            prepared.raw_bind_parameter(statement.params.len() + index + 1, value)?;
        }
        run(&mut prepared)?;
    }
    Ok(())
}

fn translate(statement: &Statement) -> String {
    let sql = statement
        .sql
        .trim_end_matches(" SKIP LOCKED")
        .trim_end_matches(" FOR UPDATE")
        .replace('$', "?");
    let Some([fields, ..]) = statement.input else {
        return sql;
    };
    // An insert from a query keeps a journal of its own, which one from values has no need of.
    let sql = match sql.contains("FROM input WHERE true") {
        true => sql
            .replacen("SELECT ", "VALUES (", 1)
            .replace("FROM input WHERE true", ")"),
        false => sql.replace("FROM input", "").replace("USING input", ""),
    };
    let mut parts = sql.split("input.");
    let start = parts.next().unwrap_or_default().to_owned();
    parts.fold(start, |translated, part| {
        let (name, rest) = part.split_at(
            part.find(|c: char| !c.is_alphanumeric() && c != '_')
                .unwrap_or(part.len()),
        );
        let index = fields
            .iter()
            .position(|(field, _)| *field == name)
            .expect("the input has the field");
        translated + "?" + &(statement.params.len() + index + 1).to_string() + rest
    })
}

impl ToSql for Value<'_> {
    fn to_sql(&self, target: Assign) -> rusqlite::Result<()> {
        let value = match self {
            Self::Int(number) => number.map(ValueRef::Integer),
            Self::Bool(flag) => flag.map(|flag| ValueRef::Integer(flag.into())),
            Self::Text(text) => text.as_ref().map(Cow::as_ref).map(ValueRef::from),
            Self::Bytes(bytes) => bytes.map(ValueRef::Blob),
        };
        value.unwrap_or(ValueRef::Null).to_sql(target)
    }
}

impl Cells for rusqlite::Row<'_> {
    fn cell(&self, index: usize) -> Result<Cell<'_>> {
        match self.get_ref(index)? {
            ValueRef::Null => Ok(Cell::Null),
            ValueRef::Integer(number) => Ok(Cell::Int(number)),
            ValueRef::Text(text) => str::from_utf8(text).map(Cell::Text).map_err(damaged),
            ValueRef::Blob(bytes) => Ok(Cell::Bytes(bytes)),
            ValueRef::Real(number) => Err(damaged(format!("the float {number}"))),
        }
    }
}
