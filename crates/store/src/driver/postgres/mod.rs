pub(crate) mod connector;

use std::{
    collections::{HashMap, HashSet},
    thread,
    time::Duration,
};

use dueline_domain::Id;
use postgres::{
    Client,
    fallible_iterator::FallibleIterator,
    types::{FromSql, ToSql, Type},
};

use self::connector::{CONNECT_TIMEOUT, Connector};
use super::{Job, Jobs, Workers};
use crate::{
    Access, Error, Result, Tx,
    column::{Cell, Fields, FromCell, Value},
    tx::{Cells, Connection, Dialect, Statement},
};

const CONNECTIONS: u32 = 12;

/// How soon the listener finds that its connection is gone, and tries another.
const LISTEN_TURN: Duration = Duration::from_secs(1);
const ATTEMPTS: usize = 5;
const CACHED_STATEMENTS: usize = 512;

pub(crate) struct Postgres {
    workers: Workers,
    connector: Connector,
}

impl Postgres {
    pub fn open(url: &str) -> Result<Self> {
        let connector = Connector::new(url)?;
        // A first connection, so that a wrong address or password is told at once. The client can't be used on a thread
        // that runs async tasks.
        let probe = thread::scope(|scope| scope.spawn(|| connector.client().map(drop)).join());
        probe.unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        let pool = r2d2::Pool::builder()
            .max_size(CONNECTIONS)
            .min_idle(Some(1))
            .test_on_check_out(false)
            .connection_timeout(CONNECT_TIMEOUT)
            .build_unchecked(connector.clone());
        let workers = std::iter::repeat_n(pool, CONNECTIONS as usize)
            .map(|pool| move |jobs| work(&pool, jobs));
        Ok(Self {
            workers: Workers::spawn("postgres", workers)?,
            connector,
        })
    }

    pub fn submit(&self, job: Box<dyn Job>) -> Result<()> {
        self.workers.submit(job)
    }

    /// Passes announcements on, for as long as anyone takes them.
    pub fn listen(&self, sender: tokio::sync::mpsc::Sender<String>) {
        let connector = self.connector.clone();
        thread::spawn(move || {
            while let Err(error) = pass_on(&connector, &sender) {
                tracing::debug!("listening to other nodes failed: {error}");
                thread::sleep(LISTEN_TURN);
            }
        });
    }
}

fn pass_on(connector: &Connector, sender: &tokio::sync::mpsc::Sender<String>) -> Result<()> {
    if sender.is_closed() {
        return Ok(());
    }
    let mut client = connector.client()?;
    client.batch_execute("LISTEN dueline")?;
    while !sender.is_closed() {
        let heard = client.notifications().timeout_iter(LISTEN_TURN).next()?;
        match heard {
            Some(announcement) => _ = sender.try_send(announcement.payload().to_owned()),
            None => client.is_valid(CONNECT_TIMEOUT)?,
        }
    }
    Ok(())
}

fn work(pool: &r2d2::Pool<Connector>, jobs: Jobs) {
    for mut job in &jobs {
        let mut attempts = (0..ATTEMPTS).map(|_| {
            begin(pool, job.access()).map(|mut session| transact(&mut session, job.as_mut()))
        });
        match attempts
            .find(|outcome| !matches!(outcome, Ok(Err(Error::Collision))))
            .unwrap_or(Ok(Err(Error::Collision)))
        {
            Ok(outcome) => job.answer(outcome),
            // Those that have queued up behind it would each wait as long, for the same answer.
            Err(error) => std::iter::once(job)
                .chain(jobs.try_iter())
                .for_each(|job| job.answer(Err(error.clone()))),
        }
    }
}

/// After a restart of the database, each connection in the pool is found broken once.
fn begin(
    pool: &r2d2::Pool<Connector>,
    access: Access,
) -> Result<r2d2::PooledConnection<Connector>> {
    // A writer must see what was committed while it waited for a lock, so it never relies on the default level.
    // A node that stalls loses its locks before the others take its work over. The lock's number spells "dueline".
    let begin = match access {
        Access::Read => "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
        Access::Write => {
            "BEGIN ISOLATION LEVEL READ COMMITTED;
             SET LOCAL idle_in_transaction_session_timeout = '6s';
             SELECT pg_advisory_xact_lock_shared(x'6475656c696e65'::bigint)"
        }
        Access::WriteAlone => {
            "BEGIN ISOLATION LEVEL READ COMMITTED;
             SET LOCAL idle_in_transaction_session_timeout = '20s';
             SELECT pg_advisory_xact_lock(x'6475656c696e65'::bigint)"
        }
    };
    let mut broken = 0;
    loop {
        let mut session = pool
            .get()
            .map_err(|error| Error::Unavailable(error.to_string()))?;
        let Err(error) = session.script(begin) else {
            return Ok(session);
        };
        broken += 1;
        if session.script("ROLLBACK").is_ok() || broken > CONNECTIONS {
            return Err(error);
        }
    }
}

fn transact(session: &mut Session, job: &mut dyn Job) -> Result<()> {
    let outcome = job.run(&mut Tx::new(session));
    let ended = session.script(if outcome.is_ok() {
        "COMMIT"
    } else {
        "ROLLBACK"
    });
    outcome.and(ended)
}

impl r2d2::ManageConnection for Connector {
    type Connection = Session;
    type Error = Error;

    fn connect(&self) -> Result<Session> {
        Ok(Session {
            client: self.client()?,
            prepared: HashMap::new(),
        })
    }

    fn is_valid(&self, session: &mut Session) -> Result<()> {
        Ok(session.client.is_valid(CONNECT_TIMEOUT)?)
    }

    fn has_broken(&self, session: &mut Session) -> bool {
        session.client.is_closed()
    }
}

pub(super) struct Session {
    client: Client,
    prepared: HashMap<String, postgres::Statement>,
}

type Param<'a> = Box<dyn ToSql + 'a>;

impl Session {
    fn prepare<'a>(
        &mut self,
        statement: &Statement<'a>,
    ) -> Result<(postgres::Statement, Vec<Param<'a>>)> {
        let input = statement.input.unwrap_or_default();
        let arrays = (0..input.first().map_or(0, Vec::len)).map(|field| array(input, field));
        let (types, params): (Vec<_>, _) =
            statement.params.iter().map(scalar).chain(arrays).unzip();
        let sql = translate(statement);
        if let Some(prepared) = self.prepared.get(&sql) {
            return Ok((prepared.clone(), params));
        }
        if self.prepared.len() >= CACHED_STATEMENTS {
            self.prepared.clear();
        }
        let prepared = self.client.prepare_typed(&sql, &types)?;
        self.prepared.insert(sql, prepared.clone());
        Ok((prepared, params))
    }
}

impl Connection for Session {
    fn dialect(&self) -> Dialect {
        Dialect::Postgres
    }

    fn script(&mut self, sql: &str) -> Result<()> {
        Ok(self.client.batch_execute(sql)?)
    }

    fn execute(&mut self, statement: &Statement) -> Result<u64> {
        let (prepared, params) = self.prepare(statement)?;
        let mut rows = self
            .client
            .query_raw(&prepared, params.iter().map(Box::as_ref))?;
        while rows.next()?.is_some() {}
        Ok(rows.rows_affected().unwrap_or(0))
    }

    fn execute_on_items(&mut self, statement: &Statement) -> Result<HashSet<Id>> {
        let (sql, mut ids) = (
            format!("{} RETURNING items.id", statement.sql),
            HashSet::new(),
        );
        self.query(
            &Statement {
                sql: &sql,
                ..*statement
            },
            &mut |row| Id::from_cell(row.cell(0)?).map(|id| _ = ids.insert(id)),
        )?;
        Ok(ids)
    }

    fn query(
        &mut self,
        statement: &Statement,
        visit: &mut dyn FnMut(&dyn Cells) -> Result<()>,
    ) -> Result<()> {
        let (prepared, params) = self.prepare(statement)?;
        let mut rows = self
            .client
            .query_raw(&prepared, params.iter().map(Box::as_ref))?;
        while let Some(row) = rows.next()? {
            visit(&row)?;
        }
        Ok(())
    }
}

fn translate(statement: &Statement) -> String {
    let Some([fields, ..]) = statement.input else {
        return statement.sql.to_owned();
    };
    let arrays: Vec<_> = (1..=fields.len())
        .map(|field| format!("${}", statement.params.len() + field))
        .collect();
    let names: Vec<_> = fields.iter().map(|(name, _)| *name).collect();
    let rows = format!(
        "unnest({}) AS input ({})",
        arrays.join(", "),
        names.join(", ")
    );
    match ["FROM", "USING"]
        .into_iter()
        .find(|word| statement.sql.contains(&format!("{word} input")))
    {
        Some(word) => statement
            .sql
            .replace(&format!("{word} input"), &format!("{word} {rows}")),
        None => format!(
            "SELECT found.* FROM {rows} CROSS JOIN LATERAL ({}) AS found",
            statement.sql
        ),
    }
}

fn scalar<'a>(value: &'a Value) -> (Type, Param<'a>) {
    match value {
        Value::Int(number) => (Type::INT8, Box::new(number)),
        Value::Bool(flag) => (Type::BOOL, Box::new(flag)),
        Value::Text(text) => (Type::TEXT, Box::new(text)),
        Value::Bytes(bytes) => (Type::BYTEA, Box::new(bytes)),
    }
}

/// One field of all the rows.
fn array<'a>(rows: &'a [Fields], field: usize) -> (Type, Param<'a>) {
    macro_rules! gather {
        ($variant:ident) => {{
            let cell = |row: &'a Fields| match &row[field].1 {
                Value::$variant(value) => value,
                _ => unreachable!("a field has one type in all rows"),
            };
            Box::new(rows.iter().map(cell).collect::<Vec<_>>())
        }};
    }
    match rows[0][field].1 {
        Value::Int(_) => (Type::INT8_ARRAY, gather!(Int)),
        Value::Bool(_) => (Type::BOOL_ARRAY, gather!(Bool)),
        Value::Text(_) => (Type::TEXT_ARRAY, gather!(Text)),
        Value::Bytes(_) => (Type::BYTEA_ARRAY, gather!(Bytes)),
    }
}

impl Cells for postgres::Row {
    fn cell(&self, index: usize) -> Result<Cell<'_>> {
        Ok(self.try_get(index)?)
    }
}

type DecodeError = Box<dyn std::error::Error + Sync + Send>;

impl<'a> FromSql<'a> for Cell<'a> {
    fn from_sql(r#type: &Type, raw: &'a [u8]) -> Result<Self, DecodeError> {
        match *r#type {
            Type::INT8 => i64::from_sql(r#type, raw).map(Self::Int),
            Type::BOOL => bool::from_sql(r#type, raw).map(|flag| Self::Int(flag.into())),
            Type::BYTEA => Ok(Self::Bytes(raw)),
            _ => <&str>::from_sql(r#type, raw).map(Self::Text),
        }
    }

    fn from_sql_null(_: &Type) -> Result<Self, DecodeError> {
        Ok(Self::Null)
    }

    fn accepts(r#type: &Type) -> bool {
        matches!(*r#type, Type::INT8 | Type::BOOL | Type::BYTEA | Type::TEXT)
    }
}
