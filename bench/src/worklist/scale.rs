//! Measures the first page and `next` in an office with ten times the large one's items.
//!
//! Creating so many through the API would take an hour. So a hundredth of them is created that way,
//! and SQL makes the others as copies. The copies have no history and are in no search.

use std::time::Instant;

use super::{
    Options,
    growth::{compare_lists, dealt_page_rows, undealt_page_rows},
    office::Office,
};
use crate::{database::Backend, report::Report};

/// How many items each created one becomes.
const FACTOR: usize = 100;

pub fn measure(
    report: &mut Report,
    backend: Backend,
    options: &Options,
    runs: usize,
) -> anyhow::Result<()> {
    for is_dealt in [false, true] {
        let mut small = filled_office(backend, options.items / 100, is_dealt)?;
        let original = filled_office(backend, options.items / 10, is_dealt)?;
        let mut huge = multiply(original)?;

        let (stage, page_rows) = if is_dealt {
            ("dealt", dealt_page_rows(options))
        } else {
            ("not dealt", undealt_page_rows(options))
        };
        let label = format!("{stage}, beside a thousandth of the items");
        compare_lists(report, &label, &mut small, &mut huge, page_rows, runs)?;
    }
    Ok(())
}

fn filled_office(backend: Backend, items: usize, is_dealt: bool) -> anyhow::Result<Office> {
    let with_releases = false;
    let mut office = Office::new(backend, with_releases)?;
    office.add_items(items)?;
    if is_dealt {
        office.start_dealing()?;
    }
    office.database.run_maintenance()?;
    Ok(office)
}

/// Returns the office with [`FACTOR`] times its items.
fn multiply(office: Office) -> anyhow::Result<Office> {
    let started = Instant::now();
    let staff = office.staff.clone();
    let database = office.stop();

    let mut connection = database.connect()?;
    let originals = connection.count_rows("items")?;
    connection.execute(match database.backend {
        Backend::Sqlite => "PRAGMA cache_size = -1000000",
        Backend::Postgres => "SET maintenance_work_mem = '1GB'; SET temp_buffers = '1GB'",
    })?;

    // The indexes are built afterwards, which is far quicker than keeping them up to date.
    let indexes = connection.drop_indexes("items")?;
    for copy in 1..FACTOR as i64 {
        connection.execute(&add_copies(database.backend, originals, copy))?;
    }
    for definition in indexes {
        connection.execute(&definition)?;
    }

    connection.execute(&format!(
        "UPDATE tallies
         SET items = items * {FACTOR}, seconds = seconds * {FACTOR}, movable = movable * {FACTOR}"
    ))?;
    connection.execute(match database.backend {
        Backend::Sqlite => "UPDATE item_ids SET last = (SELECT max(id) FROM items)",
        Backend::Postgres => "SELECT setval('item_ids', max(id)) FROM items",
    })?;
    database.run_maintenance()?;

    let items = connection.count_rows("items")?;
    eprintln!("  {items} items were made in {:.0?}.", started.elapsed());

    // A server starts with a run of the balancer, which is not what is measured here.
    let office = Office::reopen(database, &staff)?;
    office.balance()?;
    Ok(office)
}

/// Returns the SQL that adds one more copy of each of the first `originals` items.
fn add_copies(backend: Backend, originals: i64, copy: i64) -> String {
    // The last 6 of a rank's 30 bytes are the item's id.
    let rank = match backend {
        Backend::Sqlite => "unhex(substr(hex(rank), 1, 48) || printf('%012x', id))",
        Backend::Postgres => "substr(rank, 1, 24) || substr(int8send(id), 3)",
    };
    format!(
        "CREATE TEMPORARY TABLE copies AS SELECT * FROM items WHERE id <= {originals};
         UPDATE copies SET id = id + {originals} * {copy};
         UPDATE copies SET rank = {rank}, subject_id = CAST(id AS TEXT);
         INSERT INTO items SELECT * FROM copies;
         DROP TABLE copies"
    )
}
