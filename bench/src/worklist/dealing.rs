//! One large run of the manager, beside the least that a database must do to store its result.

use std::{thread, time::Duration};

use anyhow::ensure;

use super::{Options, office::Office};
use crate::{
    database::Backend,
    report::{Report, Samples},
};

const MOVES: &str = "SELECT items.id, place, assignee, items.org, items.entity, at, detail
    FROM items JOIN history ON history.item = items.id AND event = 'dealt' ORDER BY items.id";

/// The same rows, history and indexes, from moves that are known beforehand, in one transaction.
const BARE: &str = "BEGIN;
    UPDATE items SET version = version + 1, place = moves.place, assignment = 'automatic', assignee = moves.assignee
    FROM moves WHERE items.id = moves.id;
    INSERT INTO history (org, entity, item, at, event, detail) SELECT org, entity, id, at, 'dealt', detail FROM moves;
    COMMIT";

pub fn measure(report: &mut Report, backend: Backend, options: &Options, runs: usize) -> anyhow::Result<()> {
    let count = options.items / 10;
    let mut office = Office::new(backend, options.releases)?;
    office.add_items(count)?;
    let (undealt, staff) = office.stop();
    let [mut dueline, mut bare, mut claims, mut yielding] = std::array::from_fn(|_| Samples::default());
    for _ in 0..runs {
        let office = Office::serve(undealt.copy()?, &staff)?;
        ensure!(office.balance()?["unassigned"] == count, "the items should be waiting");
        dueline.time(|| office.start_dealing())?;
        ensure!(office.balance()?["unassigned"] == 0, "the items should be dealt");

        let copy = undealt.copy()?;
        let mut connection = copy.connect()?;
        connection.borrow_rows("moves", &office.stop().0, MOVES)?;
        bare.time(|| connection.execute(BARE))?;

        let office = Office::serve(undealt.copy()?, &staff)?;
        claims.0.push(yielding.time(|| claims_while_dealing(&office, count))?.percentile(99));
    }
    report.ratio(&format!("Dealing {count} new items, beside bare SQL"), &dueline, &bare, 3.0);
    report.ratio("The same, while someone claims every 5 ms", &yielding, &bare, 3.0);
    report.bound("A claim during that run, p99", &claims, 50.0, "ms");
    Ok(())
}

fn claims_while_dealing(office: &Office, count: usize) -> anyhow::Result<Samples> {
    thread::scope(|scope| {
        let (dealing, mut claims) = (scope.spawn(|| office.start_dealing()), Samples::default());
        // A prime stride visits the items all over the table, and none twice.
        for id in (0..count).map(|step| step * 7_919 % count + 1).take_while(|_| !dealing.is_finished()) {
            claims.time(|| office.server.send(&office.staff.boss, "POST", &format!("/items/{id}/claim"), ""))?;
            thread::sleep(Duration::from_millis(5));
        }
        dealing.join().expect("the run doesn't panic").map(|()| claims)
    })
}
