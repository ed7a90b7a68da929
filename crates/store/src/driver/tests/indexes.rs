//! The hot queries are planned on the indexes that they were written for, on both databases.
//!
//! Each case calls the real query function, and then asks the database how it planned the SQL that
//! it got. The tables are empty, because a plan must be right before there are any statistics.

use dueline_domain::{
    Id, Key,
    balancing::{Lane, MovableItems, Place, Rank, SignatureNeed, WorkSource},
    office::SweepScope,
    queue::{QueueCounters, RequestState},
    worklist::{Event, Filter, Subject},
};
use jiff::Timestamp;

use crate::{
    Result, Tx,
    access::credentials,
    balancing::{moves::StoredMovableItems, stuck},
    column::{fields, params},
    driver::{
        Dialect,
        testing::{TestDatabase, statements_of},
    },
    history,
    job::agendas,
    queue::{deliveries, requests},
    worklist::{
        archive,
        items::{self, Lock},
        lists,
        sources::Search,
    },
};

const ORG: Id = Id(1);
const NOW: Timestamp = Timestamp::UNIX_EPOCH;
const LIMIT: usize = 50;

#[test]
fn the_hot_queries_use_their_indexes_on_sqlite() {
    the_hot_queries_use_their_indexes(&TestDatabase::sqlite());
}

#[test]
#[ignore = "needs PostgreSQL"]
fn on_postgresql_the_hot_queries_use_their_indexes() {
    the_hot_queries_use_their_indexes(&TestDatabase::postgres());
}

fn the_hot_queries_use_their_indexes(database: &TestDatabase) {
    let outcome = database.write(|tx| {
        check_search_for_work(tx)?;
        check_lists_and_single_items(tx)?;
        check_balancer(tx)?;
        check_audit(tx)?;
        check_queues_jobs_and_tokens(tx)
    });
    outcome.unwrap();
}

fn check_search_for_work(tx: &mut Tx) -> Result<()> {
    // A search reads items only in the lanes that these tables name.
    let lane = lane();
    tx.insert("lanes", &[fields![org: ORG, lane: &lane]])?;
    for place in [Place::Pool, Place::User(key("bea"))] {
        let sql = "INSERT INTO tallies (org, place, lane, items, seconds, movable, shortest)
                   VALUES ($1, $2, $3, 1, 60, 1, 60)";
        tx.execute(sql, params![ORG, &place, &lane])?;
    }

    let search = Search {
        org: ORG,
        person: &key("ann"),
        entities: &[key("hamburg")],
        admits: &|_| true,
        limit_in: &|_| None,
        filter: &Filter::default(),
        now: NOW,
    };
    let mut plan_for = |source| plan_of(tx, |tx| search.best(tx, &[source], Rank::FIRST, LIMIT));

    let own = plan_for(WorkSource::Own(key("ann")))?;
    own.assert_searches("items_by_assignee", &["assignee", "rank"]);

    let covered = plan_for(WorkSource::Covered(key("bea")))?;
    covered.assert_searches("items_by_assignee", &["assignee", "rank"]);

    let pool = plan_for(WorkSource::Unassigned(Place::Pool))?;
    pool.assert_searches("items_unassigned", &["org", "place", "lane", "rank"]);

    let dealt = plan_for(WorkSource::Dealt { endangered: true })?;
    dealt.assert_searches("items_dealt", &["org", "lane", "endangered", "rank"]);
    Ok(())
}

fn check_lists_and_single_items(tx: &mut Tx) -> Result<()> {
    let entity = key("hamburg");
    let mut plan_for = |filter: Filter| {
        plan_of(tx, |tx| {
            lists::unfinished(tx, ORG, &entity, &filter, NOW, Rank::FIRST, LIMIT)
        })
    };

    let unfiltered = plan_for(Filter::default())?;
    unfiltered.assert_searches("items_by_rank", &["org", "entity", "rank"]);

    let of_person = plan_for(Filter {
        assignee: Some(key("ann")),
        ..Filter::default()
    })?;
    of_person.assert_searches("items_by_assignee", &["assignee", "rank"]);

    let by_id = plan_of(tx, |tx| items::live(tx, ORG, [Id(1)], Lock::Wait))?;
    by_id.assert_searches_by_id("items");

    let subject = Subject {
        r#type: "credit".to_owned(),
        id: "1".to_owned(),
        sub_id: None,
    };
    let by_subject = plan_of(tx, |tx| {
        items::with_subject(tx, ORG, &entity, &subject, Lock::Wait)
    })?;
    by_subject.assert_searches("items_by_subject", &["subject_id", "subject_type"]);

    let entries = plan_of(tx, |tx| history::of_item(tx, Id(1), Id(1), LIMIT))?;
    entries.assert_searches("history_of_item", &["item"]);
    Ok(())
}

fn check_balancer(tx: &mut Tx) -> Result<()> {
    let mut plan_for = |place: Place| {
        plan_of(tx, |tx| {
            let mut movable = StoredMovableItems { tx, org: ORG };
            movable.lowest(&place, &lane(), Rank::LAST, LIMIT)
        })
    };

    let of_person = plan_for(Place::User(key("ann")))?;
    of_person.assert_searches("items_by_assignee", &["assignee", "rank"]);

    let in_pool = plan_for(Place::Pool)?;
    in_pool.assert_searches("items_unassigned", &["org", "place", "lane", "rank"]);

    let to_review = plan_of(tx, |tx| {
        items::due_for_review(tx, ORG, NOW, LIMIT, Lock::Skip)
    })?;
    to_review.assert_searches("items_to_review", &["org", "review_at"]);

    let mut plan_for =
        |scope| plan_of(tx, |tx| items::next_to_sweep(tx, ORG, &scope, Id(1), LIMIT));
    plan_for(SweepScope::Signatures)?.assert_searches("items_to_sign", &["org", "id"]);
    plan_for(SweepScope::OfCustomer(key("acme")))?
        .assert_searches("items_of_customer", &["customer", "id"]);

    let to_review = plan_of(tx, |tx| stuck::review_signatures(tx, ORG, &key("ann"), NOW))?;
    to_review.assert_searches("items_to_sign", &["org"]);

    let to_review = plan_of(tx, |tx| stuck::review_unlisted(tx, &key("ann"), NOW))?;
    to_review.assert_searches("items_by_assignee", &["assignee"]);

    let held = plan_of(tx, |tx| items::held(tx, ORG, Id::BEFORE_FIRST, LIMIT))?;
    held.assert_searches("items_held", &["org"]);

    let to_archive = plan_of(tx, |tx| archive::waiting(tx, ORG, LIMIT, Lock::Skip))?;
    to_archive.assert_searches("items_finished", &["org"]);
    Ok(())
}

fn check_audit(tx: &mut Tx) -> Result<()> {
    let mut plan_for = |actor: Option<&Key>, event| {
        let query = history::Query {
            entities: &[key("hamburg")],
            of_organisation: true,
            item: None,
            actor,
            event,
            from: None,
            before: (Timestamp::MAX, Id::AFTER_LAST),
        };
        plan_of(tx, |tx| history::search(tx, ORG, &query, LIMIT))
    };

    plan_for(None, None)?.assert_searches("history_by_time", &["org", "at"]);
    plan_for(None, Some(Event::Signed))?
        .assert_searches("history_by_event", &["org", "event", "at"]);

    let of_actor = plan_for(Some(&key("ann")), None)?;
    of_actor.assert_searches("history_by_actor", &["actor", "event", "at"]);
    of_actor.assert_searches("history_by_service", &["via", "event", "at"]);
    Ok(())
}

fn check_queues_jobs_and_tokens(tx: &mut Tx) -> Result<()> {
    let queue = QueueCounters::default();

    let fresh = plan_of(tx, |tx| requests::fresh(tx, &queue, LIMIT))?;
    fresh.assert_searches_by_id("requests");

    let due = plan_of(tx, |tx| {
        deliveries::due(tx, &queue, RequestState::Queued, NOW, LIMIT)
    })?;
    due.assert_searches("request_turns_by_time", &["queue", "state", "due_at"]);

    let mut with_queued = queue.clone();
    with_queued.counts.queued = 1;
    let head = plan_of(tx, |tx| {
        requests::ids(tx, &with_queued, Some(RequestState::Queued), Id(1), 1)
    })?;
    head.assert_searches("request_turns_queued", &["queue", "id"]);

    let jobs = plan_of(tx, |tx| agendas::due(tx, ORG, NOW, LIMIT))?;
    jobs.assert_searches("job_agendas_by_time", &["wakes_at"]);

    // Each database names the index of a `UNIQUE` column in its own way.
    let index_of_hashes = match tx.dialect() {
        Dialect::Sqlite => "sqlite_autoindex_credentials_1",
        Dialect::Postgres => "credentials_hash_key",
    };
    let token = plan_of(tx, |tx| credentials::with_hash(tx, b"hash"))?;
    token.assert_searches(index_of_hashes, &["hash"]);
    Ok(())
}

fn key(text: &str) -> Key {
    text.parse().unwrap()
}

fn lane() -> Lane {
    Lane {
        entity: key("hamburg"),
        action: None,
        team: None,
        need: SignatureNeed::Nothing,
    }
}

/// The plans of all statements that a query function ran, line by line in the database's words.
#[derive(Debug)]
struct Plan {
    dialect: Dialect,
    lines: Vec<String>,
}

fn plan_of<T>(tx: &mut Tx, query: impl FnOnce(&mut Tx) -> Result<T>) -> Result<Plan> {
    let dialect = tx.dialect();
    let mut lines = Vec::new();
    for sql in statements_of(tx, query)? {
        let explanation = match dialect {
            Dialect::Sqlite => explain_on_sqlite(tx, &sql)?,
            Dialect::Postgres => explain_on_postgres(tx, &sql)?,
        };
        lines.extend(explanation);
    }
    Ok(Plan { dialect, lines })
}

fn explain_on_sqlite(tx: &mut Tx, sql: &str) -> Result<Vec<String>> {
    tx.query(&format!("EXPLAIN QUERY PLAN {sql}"), &[], |row| {
        // The first three columns give the step's position in the tree.
        for _ in 0..3 {
            row.get::<i64>()?;
        }
        row.get()
    })
}

/// Explains the statement that the driver has prepared. That gives the generic plan, which the
/// driver uses whatever the values of the parameters are.
fn explain_on_postgres(tx: &mut Tx, sql: &str) -> Result<Vec<String>> {
    let lookup = "SELECT name, CAST(cardinality(parameter_types) AS BIGINT)
                  FROM pg_prepared_statements WHERE statement = $1";
    let prepared = tx.first(lookup, params![sql], |row| {
        Ok((row.get::<String>()?, row.get::<i64>()?))
    })?;
    let (name, parameter_count) = prepared.expect("the driver keeps the statement prepared");

    let nulls = vec!["NULL"; parameter_count as usize].join(", ");
    let explain = format!("EXPLAIN (COSTS OFF) EXECUTE {name} ({nulls})");
    tx.query(&explain, &[], |row| row.get())
}

impl Plan {
    /// Asserts that the plan looks rows up in an index by all these columns, and that it neither
    /// reads a whole table nor sorts.
    #[track_caller]
    fn assert_searches(&self, index: &str, columns: &[&str]) {
        let Some(condition) = self.condition_on(index) else {
            panic!("{index} is not searched: {self:#?}");
        };
        let words: Vec<&str> = condition
            .split(|c: char| !c.is_alphanumeric() && c != '_')
            .collect();
        for column in columns {
            assert!(
                words.contains(column),
                "{index} is not searched by {column}: {self:#?}"
            );
        }

        let slow_steps = match self.dialect {
            Dialect::Sqlite => ["SCAN ", "TEMP B-TREE"],
            Dialect::Postgres => ["Seq Scan", "Sort"],
        };
        for step in slow_steps {
            let has_step = self.lines.iter().any(|line| line.contains(step));
            assert!(!has_step, "the plan has a {step}: {self:#?}");
        }
    }

    /// Like [`Self::assert_searches`], for a table whose primary key is the number `id`.
    #[track_caller]
    fn assert_searches_by_id(&self, table: &str) {
        match self.dialect {
            Dialect::Sqlite => {
                self.assert_searches(&format!("{table} USING INTEGER PRIMARY KEY"), &["rowid"]);
            }
            Dialect::Postgres => self.assert_searches(&format!("{table}_pkey"), &["id"]),
        }
    }

    /// Returns the condition by which an index is searched. The two databases write it like this:
    ///
    /// ```text
    /// SEARCH history USING INDEX history_of_item (item=? AND id>?)
    ///
    /// Index Scan using history_of_item on history
    ///   Index Cond: ((item = $1) AND (id > $2))
    /// ```
    fn condition_on(&self, index: &str) -> Option<&str> {
        let name = format!(" {index} ");
        let position = self.lines.iter().position(|line| line.contains(&name))?;

        let (_, condition) = match self.dialect {
            Dialect::Sqlite => self.lines[position].split_once(&name)?,
            Dialect::Postgres => self.lines.get(position + 1)?.split_once("Index Cond:")?,
        };
        Some(condition)
    }
}
