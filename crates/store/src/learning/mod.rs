//! What is kept of finished items in order to learn from them: how long they took, and when they
//! arrived.

pub mod arrivals;
pub mod work_times;

use dueline_domain::{
    Id,
    office::{Office, Settings},
    staffing::HISTORY_WEEKS,
    worklist::Item,
};
use jiff::{SignedDuration, Timestamp};

use crate::{
    Result, Tx,
    column::{damaged, params},
    office::{organisations, settings},
    worklist::row,
};

/// How long arrivals are kept. The extra week allows for time zones.
pub const ARRIVALS_KEPT: SignedDuration = SignedDuration::from_hours((HISTORY_WEEKS + 1) * 7 * 24);

const BATCH: usize = 1_000;

/// Learns from items that are being archived.
pub fn add(tx: &mut Tx, org: Id, office: &Office, finished: &[Item]) -> Result<()> {
    work_times::add(tx, org, finished)?;
    arrivals::add(tx, org, office, finished)
}

/// Learns from the items that each organisation archived in its last weeks of work.
pub(crate) fn fill_from_archive(tx: &mut Tx) -> Result<()> {
    let next_batch = format!(
        "{} FROM finished_items WHERE org = $1 AND (finished_at, id) > ($2, $3)
         ORDER BY finished_at, id LIMIT $4",
        row::select()
    );

    for tenant in organisations::all(tx)? {
        let sql = "SELECT max(finished_at) FROM finished_items WHERE org = $1";
        let Some(latest) = tx.value::<Option<Timestamp>>(sql, params![tenant.id])? else {
            continue;
        };

        let records = settings::all(tx, tenant.id)?;
        let office = Office::new(Settings::from_records(&records).map_err(damaged)?);

        let mut after = (latest - ARRIVALS_KEPT, Id::BEFORE_FIRST);
        loop {
            let items = tx.query(
                &next_batch,
                params![tenant.id, after.0, after.1, BATCH],
                row::read,
            )?;
            let Some(last) = items.last() else { break };
            after = (last.finished_at().unwrap_or(latest), last.id);
            add(tx, tenant.id, &office, &items)?;
        }
    }
    Ok(())
}
