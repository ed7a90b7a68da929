//! Translates the shared SQL that [`crate::Tx`] describes into the SQL of each database.
//!
//! The translation replaces text and parses nothing. So the keywords that it looks for must be in
//! capitals with single spaces between them, and a string literal must not hold `$` or `input.`.

use super::Statement;
use crate::column::Fields;

/// The words with which an insert reads its input. Without the `WHERE`, the `ON` of a following
/// `ON CONFLICT` could be read as part of a join.
const INSERT_SOURCE: &str = "FROM input WHERE true";

/// Returns the SQL for SQLite, which runs it once for each row of the input. The fields of the row
/// become numbered parameters, after the statement's own.
pub(super) fn for_sqlite(statement: &Statement) -> String {
    // SQLite has one writer, and so no row locks.
    let without_lock = statement
        .sql
        .trim_end_matches(" SKIP LOCKED")
        .trim_end_matches(" FOR UPDATE");
    let sql = without_lock.replace('$', "?");

    match statement.first_input_row() {
        Some(fields) => {
            let sql = without_input_table(&sql);
            with_fields_as_parameters(&sql, fields, statement.params.len())
        }
        None => sql,
    }
}

/// Removes the clause that names `input` as a table.
fn without_input_table(sql: &str) -> String {
    if sql.contains(INSERT_SOURCE) {
        // `INSERT … SELECT` keeps a statement journal, which the faster `INSERT … VALUES` doesn't.
        sql.replacen("SELECT ", "VALUES (", 1)
            .replace(INSERT_SOURCE, ")")
    } else {
        sql.replace("FROM input", "").replace("USING input", "")
    }
}

/// Replaces each `input.field` with a numbered parameter. The first `own_params` numbers are taken.
fn with_fields_as_parameters(sql: &str, fields: &Fields, own_params: usize) -> String {
    let mut translated = String::with_capacity(sql.len());
    let mut rest = sql;

    while let Some((before, after)) = rest.split_once("input.") {
        let name_length = after
            .find(|c: char| !c.is_alphanumeric() && c != '_')
            .unwrap_or(after.len());
        let name = &after[..name_length];
        let position = fields
            .iter()
            .position(|(field, _)| *field == name)
            .expect("the input has the field");

        translated.push_str(before);
        translated.push('?');
        translated.push_str(&(own_params + position + 1).to_string());
        rest = &after[name_length..];
    }

    translated.push_str(rest);
    translated
}

/// Returns the SQL for PostgreSQL, which runs it once for all rows of the input. Each field is sent
/// as one array, after the statement's own parameters, and `unnest` turns the arrays into a table.
pub(super) fn for_postgres(statement: &Statement) -> String {
    let sql = statement.sql;
    let Some(fields) = statement.first_input_row() else {
        return sql.to_owned();
    };
    let input_table = unnested_arrays(fields, statement.params.len());

    if sql.contains("FROM input") {
        sql.replace("FROM input", &format!("FROM {input_table}"))
    } else if sql.contains("USING input") {
        sql.replace("USING input", &format!("USING {input_table}"))
    } else {
        // A lateral join applies the query's `ORDER BY` and `LIMIT` to each input row on its own.
        format!("SELECT found.* FROM {input_table} CROSS JOIN LATERAL ({sql}) AS found")
    }
}

/// Returns a table expression such as `unnest($2, $3) AS input (id, state)`.
fn unnested_arrays(fields: &Fields, own_params: usize) -> String {
    let arrays: Vec<String> = (1..=fields.len())
        .map(|number| format!("${}", own_params + number))
        .collect();
    let names: Vec<&str> = fields.iter().map(|(name, _)| *name).collect();

    format!(
        "unnest({}) AS input ({})",
        arrays.join(", "),
        names.join(", ")
    )
}
