//! Finds items by the words of a query, or by their customer. [`super::words`] keeps the index.
//!
//! A search with a rare word reads only the items that have that word. A search whose words are all
//! common walks its list in order instead, where it soon fills a page.

use std::collections::BTreeSet;

use dueline_domain::{
    Id,
    worklist::{
        Filter, Item,
        words::{Term, terms_of_query},
    },
};

use super::{
    row,
    words::{CUSTOMER_MARK, customer_word},
};
use crate::{Result, Tx, column::by_id, sql::Conditions};

/// A query's word is common if it matches at least this many entries of the index.
const COMMON_FROM: usize = 2_000;

/// Adds the conditions that each term of the filter's text matches one of the item's words, or one
/// of its customer's name.
pub(super) fn require(conditions: &mut Conditions, org: Id, filter: &Filter) {
    for term in terms_of(filter) {
        let mut alternatives = Vec::new();
        for prefix in &term.prefixes {
            // `_` and `!` need no escaping, because they separate words.
            let pattern = conditions.param(format!("% {}%", prefix.replace('%', "!%")));
            let in_name = starts_with(conditions, org, prefix);
            alternatives.push(format!(
                "words LIKE {pattern} ESCAPE '!'
                 OR customer IN (SELECT customer FROM customer_words WHERE {in_name})"
            ));
        }
        conditions.and(&format!("({})", alternatives.join(" OR ")));
    }
}

/// Returns all the items of a table that meet the conditions, unsorted, if the filter has a rare
/// word or customer to find them by. Returns `None` if it has neither.
pub(super) fn find(
    tx: &mut Tx,
    org: Id,
    table: &str,
    filter: &Filter,
    conditions: &Conditions,
) -> Result<Option<Vec<Item>>> {
    let mut lookups = Vec::new();
    for term in terms_of(filter) {
        lookups.push(Lookup::of_term(org, &term));
    }
    if let Some(customer) = &filter.customer {
        lookups.push(Lookup::of_customer(org, customer));
    }
    let Some(ids) = items_of_rarest(tx, lookups)? else {
        return Ok(None);
    };

    // The inner query keeps the planner on the primary key, whatever index the conditions suggest.
    let sql = format!(
        "{} FROM (SELECT * FROM {table} WHERE id = input.id LIMIT 1) AS one WHERE {}",
        row::select(),
        conditions.sql
    );
    let input = by_id(BTreeSet::from_iter(ids));
    let items = tx.query_each(&sql, &conditions.params, &input, row::read)?;
    Ok(Some(items))
}

fn terms_of(filter: &Filter) -> Vec<Term> {
    terms_of_query(filter.text.as_deref().unwrap_or_default())
}

/// Returns the condition that a row of either index has a word with this prefix, and adds its
/// parameters to `conditions`.
fn starts_with(conditions: &mut Conditions, org: Id, prefix: &str) -> String {
    let org = conditions.param(org);
    let first = conditions.param(prefix.to_owned());
    let end = conditions.param(format!("{prefix}{}", char::MAX));
    format!("org = {org} AND word >= {first} AND word < {end}")
}

/// A query on the index that selects the ids of items. It may select an id more than once.
struct Lookup {
    sql: String,
    /// This has the query's parameters, and no condition.
    values: Conditions<'static>,
}

impl Lookup {
    fn of_term(org: Id, term: &Term) -> Self {
        let mut values = Conditions::new("true");
        let of_org = values.param(org);

        let mut parts = Vec::new();
        for prefix in &term.prefixes {
            let has_prefix = starts_with(&mut values, org, prefix);
            parts.push(format!("SELECT item FROM item_words WHERE {has_prefix}"));
            parts.push(format!(
                "SELECT item FROM item_words WHERE org = {of_org} AND word IN
                 (SELECT '{CUSTOMER_MARK}' || customer FROM customer_words WHERE {has_prefix})"
            ));
        }
        Self {
            sql: parts.join(" UNION ALL "),
            values,
        }
    }

    fn of_customer(org: Id, customer: &str) -> Self {
        let mut values = Conditions::new("true");
        let org = values.param(org);
        let word = values.param(customer_word(customer));
        Self {
            sql: format!("SELECT item FROM item_words WHERE org = {org} AND word = {word}"),
            values,
        }
    }
}

/// Returns the ids that the most selective of the lookups finds, or `None` if they are all common.
fn items_of_rarest(tx: &mut Tx, lookups: Vec<Lookup>) -> Result<Option<Vec<Id>>> {
    let mut fewest: Option<Vec<Id>> = None;
    for Lookup { sql, mut values } in lookups {
        // Counting stops as soon as the lookup is known to be no rarer than the best so far.
        let limit = fewest.as_ref().map_or(COMMON_FROM, Vec::len);
        let sql = format!("{sql} LIMIT {}", values.param(limit));

        let count_sql = format!("SELECT count(*) FROM ({sql}) AS first");
        let count: i64 = tx.value(&count_sql, &values.params)?;
        if count < limit as i64 {
            fewest = Some(tx.query(&sql, &values.params, |row| row.get())?);
        }
    }
    Ok(fewest)
}
