//! The interface that each driver implements, so that a [`crate::Tx`] can run SQL on either.

use std::collections::HashSet;

use dueline_domain::Id;

use crate::{
    Result,
    column::{Cell, Fields, Value},
};

/// The kind of database, for the few statements that can't be written once for both.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dialect {
    Sqlite,
    Postgres,
}

/// A statement in the shared SQL that [`crate::Tx`] describes, with the values to run it on.
pub(crate) struct Statement<'a> {
    pub sql: &'a str,
    /// The values of `$1`, `$2` and so on.
    pub params: &'a [Value<'a>],
    /// The rows for each of which the statement runs, or `None` if it simply runs once. There is at
    /// least one row, and all rows have the same fields in the same order.
    pub input: Option<&'a [Fields<'a>]>,
}

impl Statement<'_> {
    /// Returns the first row of the input, which gives the names and types of all rows' fields.
    pub fn first_input_row(&self) -> Option<&Fields<'_>> {
        self.input?.first()
    }
}

/// A connection to a database, on which the driver has already begun a transaction.
pub(crate) trait Connection {
    fn dialect(&self) -> Dialect;

    /// Returns whether this transaction writes while others may, and so sees their commits.
    fn writes_beside_others(&self) -> bool {
        false
    }

    /// Runs several statements that take no parameters. They are not translated.
    fn script(&mut self, sql: &str) -> Result<()>;

    /// Runs a statement, and returns how many rows it changed.
    fn execute(&mut self, statement: &Statement) -> Result<u64>;

    /// Runs a write to the table `items`, whose input has the field `id`. Returns the ids of the
    /// rows that it changed.
    fn execute_on_items(&mut self, statement: &Statement) -> Result<HashSet<Id>>;

    /// Runs a statement, and calls `visit` with each row of its result.
    fn query(&mut self, statement: &Statement, visit: &mut RowVisitor) -> Result<()>;
}

/// A function that is called with each row of a result. An error from it ends the query.
pub(crate) type RowVisitor<'a> = dyn FnMut(&dyn Cells) -> Result<()> + 'a;

/// One row of a result, as the client library holds it.
pub(crate) trait Cells {
    /// Returns the value of a column. The first column has the index 0.
    fn cell(&self, index: usize) -> Result<Cell<'_>>;
}
