//! Measures one large run of the balancer, in which it *deals* (assigns) many new items to people.
//!
//! The baseline is the least that the database must do to store the same result: bare SQL that
//! applies assignments which are already known.

use std::{thread, time::Duration};

use anyhow::ensure;

use super::{Options, office::Office};
use crate::{
    database::{Backend, Connection, Database},
    report::{Report, Samples},
};

/// Reads the assignments that the balancer has made, with their history entries.
const SELECT_MOVES: &str = "
    SELECT items.id, place, assignee, items.org, items.entity, at, detail
    FROM items JOIN history ON history.item = items.id AND event = 'dealt'
    ORDER BY items.id";

/// Writes the same rows, history and indexes as the balancer, in one transaction.
const APPLY_MOVES: &str = "
    BEGIN;
    UPDATE items
    SET version = version + 1, place = moves.place, assignment = 'automatic',
        assignee = moves.assignee
    FROM moves WHERE items.id = moves.id;
    INSERT INTO history (org, entity, item, at, event, detail)
    SELECT org, entity, id, at, 'dealt', detail FROM moves;
    COMMIT";

/// The step between the ids of claimed items. As it is prime, the claims fall all over the table,
/// and no item is claimed twice.
const CLAIM_STRIDE: usize = 7_919;

pub fn measure(
    report: &mut Report,
    backend: Backend,
    options: &Options,
    runs: usize,
) -> anyhow::Result<()> {
    // Every measurement starts from a copy of this database, in which no item is dealt yet.
    let count = options.items / 10;
    let mut original = Office::new(backend, options.releases)?;
    original.add_items(count)?;
    let staff = original.staff.clone();
    let undealt = original.stop();

    let mut balancer_times = Samples::default();
    let mut bare_sql_times = Samples::default();
    let mut contended_times = Samples::default();
    let mut claim_p99s = Samples::default();

    for _ in 0..runs {
        let quiet_office = Office::reopen(undealt.copy()?, &staff)?;
        ensure!(
            quiet_office.balance()?["unassigned"] == count,
            "the items should be waiting"
        );
        balancer_times.time(|| quiet_office.start_dealing())?;
        ensure!(
            quiet_office.balance()?["unassigned"] == 0,
            "the items should be dealt"
        );

        let bare_database = undealt.copy()?;
        let mut connection = bare_database.connect()?;
        import_moves(&mut connection, quiet_office.stop())?;
        bare_sql_times.time(|| connection.execute(APPLY_MOVES))?;

        let busy_office = Office::reopen(undealt.copy()?, &staff)?;
        let claim_times = contended_times.time(|| claim_while_dealing(&busy_office, count))?;
        claim_p99s.push(claim_times.percentile(99));
    }

    let label = format!("Dealing {count} new items, beside bare SQL");
    report.compare_times(&label, &balancer_times, &bare_sql_times, 3.0);
    report.compare_times(
        "The same, while someone claims every 5 ms",
        &contended_times,
        &bare_sql_times,
        3.0,
    );
    report.check_limit("A claim during that run, p99", &claim_p99s, 50.0, "ms");
    Ok(())
}

/// Copies the balancer's assignments into the temporary table `moves`, and removes the database
/// that they came from.
fn import_moves(connection: &mut Connection, dealt: Database) -> anyhow::Result<()> {
    connection.import_rows("moves", &dealt, SELECT_MOVES)
}

/// Deals the office's `count` items while someone keeps claiming them. Returns the claims' times.
fn claim_while_dealing(office: &Office, count: usize) -> anyhow::Result<Samples> {
    thread::scope(|scope| {
        let dealing = scope.spawn(|| office.start_dealing());

        let mut claim_times = Samples::default();
        for step in 0..count {
            if dealing.is_finished() {
                break;
            }
            let id = step * CLAIM_STRIDE % count + 1;
            let path = format!("/items/{id}/claim");
            claim_times.time(|| {
                office
                    .server
                    .call_raw(&office.staff.boss, "POST", &path, "")
            })?;
            thread::sleep(Duration::from_millis(5));
        }

        dealing.join().expect("the run doesn't panic")?;
        Ok(claim_times)
    })
}
