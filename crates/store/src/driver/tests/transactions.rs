//! What becomes of a transaction that fails, panics or loses a deadlock.

use std::{
    sync::{
        Arc, Barrier,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};

use crossbeam_channel::Sender;

use crate::{Access, Error, Result, Tx, column::fields, driver::testing::TestDatabase};

/// Counts how often the driver has run some work. Its clones share the count.
#[derive(Clone, Default)]
struct Attempts(Arc<AtomicUsize>);

impl Attempts {
    /// Counts one more attempt, and returns its number. The first is 1.
    fn begin(&self) -> usize {
        self.0.fetch_add(1, Ordering::SeqCst) + 1
    }

    fn count(&self) -> usize {
        self.0.load(Ordering::SeqCst)
    }
}

/// Adds the table `notes`. It has no unique index, so a write that is committed twice shows.
fn with_notes(database: TestDatabase) -> TestDatabase {
    let created = database.write(|tx| tx.script("CREATE TABLE notes (body TEXT)"));
    created.unwrap();
    database
}

fn add_note(tx: &mut Tx, body: &str) -> Result<()> {
    tx.insert("notes", &[fields![body: body]])?;
    Ok(())
}

fn stored_notes(database: &TestDatabase) -> Vec<String> {
    let sql = "SELECT body FROM notes ORDER BY body";
    let notes = database.write(move |tx| tx.query(sql, &[], |row| row.get()));
    notes.unwrap()
}

#[test]
fn a_failure_or_a_panic_undoes_only_its_own_writes_on_sqlite() {
    a_failure_or_a_panic_undoes_only_its_own_writes(TestDatabase::sqlite());
}

#[test]
#[ignore = "needs PostgreSQL"]
fn on_postgresql_a_failure_or_a_panic_undoes_only_its_own_writes() {
    a_failure_or_a_panic_undoes_only_its_own_writes(TestDatabase::postgres());
}

#[test]
#[ignore = "needs PostgreSQL"]
fn on_postgresql_a_job_that_fails_after_writing_runs_once() {
    let test = with_notes(TestDatabase::postgres());
    let attempts = Attempts::default();

    let counter = attempts.clone();
    let outcome = test.write(move |tx| {
        counter.begin();
        add_note(tx, "failing")?;
        tx.script("SELECT * FROM no_such_table")
    });

    assert!(outcome.is_err());
    assert_eq!(attempts.count(), 1);
}

fn a_failure_or_a_panic_undoes_only_its_own_writes(database: TestDatabase) {
    let test = with_notes(database);
    let (first, all_are_queued) = first_in_line(&test);
    let failing = test.database.run(Access::Write, |tx| {
        add_note(tx, "failing")?;
        tx.script("SELECT * FROM no_such_table")
    });
    let panicking = test.database.run(Access::Write, |tx| -> Result<()> {
        add_note(tx, "panicking")?;
        panic!("on purpose");
    });
    let last = test.database.run(Access::Write, |tx| add_note(tx, "last"));

    // A transaction is queued when its future is first polled, and these are polled in order.
    let signal = async { drop(all_are_queued) };
    let all = async { tokio::join!(biased; first, failing, panicking, last, signal) };
    let (first, failing, panicking, last, ()) = test.runtime.block_on(all);

    first.unwrap();
    last.unwrap();
    assert!(failing.unwrap_err().to_string().contains("no_such_table"));
    assert_eq!(panicking.unwrap_err().to_string(), "a transaction panicked");
    assert_eq!(stored_notes(&test), ["first", "last"]);
}

/// Returns a transaction that holds up SQLite's writer until the sender is dropped. Those that are
/// queued meanwhile share one commit.
fn first_in_line(test: &TestDatabase) -> (impl Future<Output = Result<()>>, Sender<()>) {
    let (all_are_queued, queued) = crossbeam_channel::bounded(1);
    let first = test.database.run(Access::Write, move |tx| {
        let _ = queued.recv_timeout(Duration::from_secs(5));
        add_note(tx, "first")
    });
    (first, all_are_queued)
}

#[test]
fn a_refusal_before_any_write_makes_no_other_job_run_again_on_sqlite() {
    let test = with_notes(TestDatabase::sqlite());
    let attempts = Attempts::default();

    let (first, all_are_queued) = first_in_line(&test);
    let counter = attempts.clone();
    let counted = test.database.run(Access::Write, move |tx| {
        counter.begin();
        add_note(tx, "counted")
    });
    let refused = test
        .database
        .run(Access::Write, |_| Err::<(), _>(Error::Duplicate));

    let signal = async { drop(all_are_queued) };
    let all = async { tokio::join!(biased; first, counted, refused, signal) };
    let (first, counted, refused, ()) = test.runtime.block_on(all);

    first.unwrap();
    counted.unwrap();
    assert!(matches!(refused, Err(Error::Duplicate)), "{refused:?}");
    assert_eq!(attempts.count(), 1);
    assert_eq!(stored_notes(&test), ["counted", "first"]);
}

#[test]
fn a_job_that_shared_a_commit_with_a_failure_is_stored_once_on_sqlite() {
    let test = with_notes(TestDatabase::sqlite());

    let (first, all_are_queued) = first_in_line(&test);
    let earlier = test
        .database
        .run(Access::Write, |tx| add_note(tx, "earlier"));
    let failing = test.database.run(Access::Write, |tx| {
        add_note(tx, "failing")?;
        Err::<(), _>(Error::Duplicate)
    });

    let signal = async { drop(all_are_queued) };
    let all = async { tokio::join!(biased; first, earlier, failing, signal) };
    let (first, earlier, failing, ()) = test.runtime.block_on(all);

    first.unwrap();
    earlier.unwrap();
    assert!(matches!(failing, Err(Error::Duplicate)), "{failing:?}");
    assert_eq!(stored_notes(&test), ["earlier", "first"]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn on_postgresql_the_loser_of_a_deadlock_is_run_again_and_commits_once() {
    let test = with_notes(TestDatabase::postgres());
    let attempts = Attempts::default();
    let both_hold_a_lock = Arc::new(Barrier::new(2));

    let lock_in_order = |first: &'static str, second: &'static str| {
        let attempts = attempts.clone();
        let both_hold_a_lock = both_hold_a_lock.clone();
        test.database.run(Access::Write, move |tx| {
            let is_retry = attempts.begin() > 2;
            add_note(tx, first)?;
            tx.lock_name(first, true)?;
            if !is_retry {
                both_hold_a_lock.wait();
            }
            tx.lock_name(second, true)
        })
    };
    let both = async { tokio::join!(lock_in_order("a", "b"), lock_in_order("b", "a")) };
    let (one, other) = test.runtime.block_on(both);

    one.unwrap();
    other.unwrap();
    assert_eq!(attempts.count(), 3);
    assert_eq!(stored_notes(&test), ["a", "b"]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn on_postgresql_a_transaction_that_keeps_colliding_fails_after_five_attempts() {
    let test = with_notes(TestDatabase::postgres());

    for condition in ["deadlock_detected", "serialization_failure"] {
        let attempts = Attempts::default();
        let counter = attempts.clone();
        let outcome = test.write(move |tx| {
            counter.begin();
            add_note(tx, condition)?;
            tx.script(&format!("DO $$ BEGIN RAISE {condition}; END $$"))
        });

        assert!(matches!(outcome, Err(Error::Collision)), "{outcome:?}");
        assert_eq!(attempts.count(), 5);
    }
    assert_eq!(stored_notes(&test), [""; 0]);
}
