//! Runs statements on a PostgreSQL connection, and converts values to and from PostgreSQL's.

use std::collections::{HashMap, HashSet};

use dueline_domain::Id;
use postgres::{
    Client, RowIter,
    fallible_iterator::FallibleIterator,
    types::{FromSql, ToSql, Type},
};

use crate::{
    Result,
    column::{Cell, Fields, FromCell, Value},
    driver::{Cells, Connection, Dialect, RowVisitor, Statement, translate},
};

/// When a session has prepared this many statements, it forgets them all and starts again.
const MAX_CACHED_STATEMENTS: usize = 512;

/// A session is one connection, with the statements that have been prepared on it.
pub(super) struct Session {
    pub client: Client,
    /// The connector's generation when the connection was opened.
    pub generation: u64,
    /// Whether the open transaction may write.
    pub is_writing: bool,
    /// The prepared statements, by their translated SQL.
    cache: HashMap<String, postgres::Statement>,
}

impl Session {
    pub fn new(client: Client, generation: u64) -> Self {
        Self {
            client,
            generation,
            is_writing: false,
            cache: HashMap::new(),
        }
    }

    /// Returns whether the server takes no writes, as after a failover.
    pub fn is_read_only(&mut self) -> bool {
        let row = self.client.query_one("SHOW transaction_read_only", &[]);
        row.is_ok_and(|row| row.get::<_, &str>(0) == "on")
    }

    /// Sends a statement to the server, and returns the rows of its result as they arrive.
    fn send(&mut self, statement: &Statement) -> Result<RowIter<'_>> {
        let params = Params::of(statement);
        let prepared = self.prepare(translate::for_postgres(statement), &params.types)?;
        let values = params.values.iter().map(Box::as_ref);
        Ok(self.client.query_raw(&prepared, values)?)
    }

    /// Prepares a statement, unless it is in the cache.
    fn prepare(&mut self, sql: String, types: &[Type]) -> Result<postgres::Statement> {
        if let Some(prepared) = self.cache.get(&sql) {
            return Ok(prepared.clone());
        }

        if self.cache.len() >= MAX_CACHED_STATEMENTS {
            self.cache.clear();
        }
        let prepared = self.client.prepare_typed(&sql, types)?;
        self.cache.insert(sql, prepared.clone());
        Ok(prepared)
    }
}

impl Connection for Session {
    fn dialect(&self) -> Dialect {
        Dialect::Postgres
    }

    fn writes_beside_others(&self) -> bool {
        self.is_writing
    }

    fn script(&mut self, sql: &str) -> Result<()> {
        Ok(self.client.batch_execute(sql)?)
    }

    fn execute(&mut self, statement: &Statement) -> Result<u64> {
        let mut rows = self.send(statement)?;

        // The count is known only once the whole result has been read.
        while rows.next()?.is_some() {}
        Ok(rows.rows_affected().unwrap_or(0))
    }

    fn execute_on_items(&mut self, statement: &Statement) -> Result<HashSet<Id>> {
        let sql = format!("{} RETURNING items.id", statement.sql);
        let mut rows = self.send(&Statement {
            sql: &sql,
            ..*statement
        })?;

        let mut changed_ids = HashSet::new();
        while let Some(row) = rows.next()? {
            changed_ids.insert(Id::from_cell(row.cell(0)?)?);
        }
        Ok(changed_ids)
    }

    fn query(&mut self, statement: &Statement, visit: &mut RowVisitor) -> Result<()> {
        let mut rows = self.send(statement)?;
        while let Some(row) = rows.next()? {
            visit(&row)?;
        }
        Ok(())
    }
}

/// All parameters of a translated statement: first its own, and then one array for each field of
/// its input. The two lists run in parallel.
#[derive(Default)]
struct Params<'a> {
    types: Vec<Type>,
    values: Vec<Box<dyn ToSql + 'a>>,
}

impl<'a> Params<'a> {
    fn of(statement: &Statement<'a>) -> Self {
        let mut params = Self::default();
        for value in statement.params {
            params.push_single(value);
        }

        if let Some(rows) = statement.input {
            for position in 0..rows[0].len() {
                params.push_array(rows, position);
            }
        }
        params
    }

    fn push_single(&mut self, value: &'a Value) {
        match value {
            Value::Int(number) => self.push(Type::INT8, number),
            Value::Bool(flag) => self.push(Type::BOOL, flag),
            Value::Text(text) => self.push(Type::TEXT, text),
            Value::Bytes(bytes) => self.push(Type::BYTEA, bytes),
        }
    }

    /// Adds an array that holds the field at `position` of each row.
    fn push_array(&mut self, rows: &'a [Fields], position: usize) {
        let values = rows.iter().map(|row| &row[position].1);

        // Collects what is inside the values, all of which must be of the given variant.
        macro_rules! contents_of {
            ($variant:path) => {
                Vec::from_iter(values.map(|value| match value {
                    $variant(content) => content,
                    _ => unreachable!("a field has one type in all rows"),
                }))
            };
        }

        let (_, first_value) = &rows[0][position];
        match first_value {
            Value::Int(_) => self.push(Type::INT8_ARRAY, contents_of!(Value::Int)),
            Value::Bool(_) => self.push(Type::BOOL_ARRAY, contents_of!(Value::Bool)),
            Value::Text(_) => self.push(Type::TEXT_ARRAY, contents_of!(Value::Text)),
            Value::Bytes(_) => self.push(Type::BYTEA_ARRAY, contents_of!(Value::Bytes)),
        }
    }

    fn push(&mut self, sql_type: Type, value: impl ToSql + 'a) {
        self.types.push(sql_type);
        self.values.push(Box::new(value));
    }
}

impl Cells for postgres::Row {
    fn cell(&self, index: usize) -> Result<Cell<'_>> {
        Ok(self.try_get(index)?)
    }
}

type DecodeError = Box<dyn std::error::Error + Sync + Send>;

impl<'a> FromSql<'a> for Cell<'a> {
    fn from_sql(sql_type: &Type, raw: &'a [u8]) -> Result<Self, DecodeError> {
        let cell = match *sql_type {
            Type::INT8 => Self::Int(i64::from_sql(sql_type, raw)?),
            // A boolean is read as 0 or 1, which is how SQLite stores it.
            Type::BOOL => Self::Int(bool::from_sql(sql_type, raw)?.into()),
            Type::BYTEA => Self::Bytes(raw),
            _ => Self::Text(<&str>::from_sql(sql_type, raw)?),
        };
        Ok(cell)
    }

    fn from_sql_null(_: &Type) -> Result<Self, DecodeError> {
        Ok(Self::Null)
    }

    /// A query must cast a column of any other type, such as `INTEGER` or `NUMERIC`.
    fn accepts(sql_type: &Type) -> bool {
        matches!(
            *sql_type,
            Type::INT8 | Type::BOOL | Type::BYTEA | Type::TEXT
        )
    }
}
