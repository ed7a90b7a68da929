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

#[cfg(test)]
mod tests {
    use super::{for_postgres, for_sqlite};
    use crate::{
        column::{fields, params},
        driver::Statement,
    };

    /// Returns a statement without input.
    fn plain(sql: &str) -> Statement<'_> {
        Statement {
            sql,
            params: &[],
            input: None,
        }
    }

    /// Checks both translations of a statement that has one parameter of its own, and an input with
    /// the fields `id` and `id_2`. One name is a prefix of the other on purpose.
    #[track_caller]
    fn assert_translations(sql: &str, on_sqlite: &str, on_postgres: &str) {
        let input = [fields![id: 1_i64, id_2: "a"], fields![id: 2_i64, id_2: "b"]];
        let statement = Statement {
            sql,
            params: params![7_i64],
            input: Some(&input),
        };

        let sqlite_sql = for_sqlite(&statement);
        let sqlite_words: Vec<&str> = sqlite_sql.split_whitespace().collect();
        assert_eq!(sqlite_words.join(" "), on_sqlite);
        assert_eq!(for_postgres(&statement), on_postgres);
    }

    #[test]
    fn parameters_keep_their_numbers() {
        let statement = plain("SELECT a FROM t WHERE b = $2 AND c IN ($1, $10, $2)");
        assert_eq!(
            for_sqlite(&statement),
            "SELECT a FROM t WHERE b = ?2 AND c IN (?1, ?10, ?2)"
        );
        assert_eq!(for_postgres(&statement), statement.sql);
    }

    #[test]
    fn row_locks_are_dropped_for_sqlite_alone() {
        for sql in [
            "SELECT a FROM t FOR UPDATE",
            "SELECT a FROM t FOR UPDATE SKIP LOCKED",
        ] {
            assert_eq!(for_sqlite(&plain(sql)), "SELECT a FROM t");
            assert_eq!(for_postgres(&plain(sql)), sql);
        }
    }

    #[test]
    fn a_query_keeps_its_limit_and_its_lock_for_each_row_of_the_input() {
        assert_translations(
            "SELECT input.id_2 FROM t WHERE org = $1 AND id = input.id LIMIT 1 FOR UPDATE",
            "SELECT ?3 FROM t WHERE org = ?1 AND id = ?2 LIMIT 1",
            "SELECT found.* FROM unnest($2, $3) AS input (id, id_2) CROSS JOIN LATERAL \
             (SELECT input.id_2 FROM t WHERE org = $1 AND id = input.id LIMIT 1 FOR UPDATE) \
             AS found",
        );
    }

    #[test]
    fn an_insert_takes_its_values_from_the_input() {
        assert_translations(
            "INSERT INTO t SELECT $1, input.id, input.id_2 FROM input WHERE true \
             ON CONFLICT DO NOTHING",
            "INSERT INTO t VALUES (?1, ?2, ?3 ) ON CONFLICT DO NOTHING",
            "INSERT INTO t SELECT $1, input.id, input.id_2 \
             FROM unnest($2, $3) AS input (id, id_2) WHERE true ON CONFLICT DO NOTHING",
        );
    }

    #[test]
    fn an_update_joins_the_input() {
        assert_translations(
            "UPDATE t SET a = input.id_2 FROM input WHERE org = $1 AND t.id = input.id",
            "UPDATE t SET a = ?3 WHERE org = ?1 AND t.id = ?2",
            "UPDATE t SET a = input.id_2 FROM unnest($2, $3) AS input (id, id_2) \
             WHERE org = $1 AND t.id = input.id",
        );
    }

    #[test]
    fn a_delete_joins_the_input_or_reads_it_in_a_subquery() {
        assert_translations(
            "DELETE FROM t USING input WHERE org = $1 AND t.id = input.id",
            "DELETE FROM t WHERE org = ?1 AND t.id = ?2",
            "DELETE FROM t USING unnest($2, $3) AS input (id, id_2) \
             WHERE org = $1 AND t.id = input.id",
        );
        assert_translations(
            "DELETE FROM t WHERE t.id IN (SELECT input.id FROM input)",
            "DELETE FROM t WHERE t.id IN (SELECT ?2 )",
            "DELETE FROM t WHERE t.id IN (SELECT input.id FROM unnest($2, $3) AS input (id, id_2))",
        );
    }

    #[test]
    #[should_panic(expected = "the input has the field")]
    fn a_field_that_the_input_lacks_is_not_bound_to_null() {
        assert_translations("SELECT input.missing", "", "");
    }
}
