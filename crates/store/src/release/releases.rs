//! The queries on releases. A release is one piece of work on its way through its signatures.

use dueline_domain::{
    Currency, Id, Key,
    release::{Release, ReleaseState},
    worklist::Subject,
};
use jiff::Timestamp;

use crate::{
    Result, Tx,
    column::{Fields, Json, fields, params},
    sql::Conditions,
    tx::Row,
    worklist::mapping::{Field, push_field},
};

const SELECT: &str = "SELECT id, entity, kind, of_settings, state, item, work,
    subject_type, subject_id, subject_sub_id, action, title, amount, currency,
    maker, makers, levels, signatures, reason, created_at, finished_at,
    past_values, highest, unacknowledged, outcome, next_action FROM releases";

/// Selects the ids of the live and the archived items of the release `$1`: its work, signatures and
/// corrections.
pub(crate) const ITEMS_OF_RELEASE: &str = "SELECT id FROM items WHERE release_id = $1
    UNION ALL SELECT id FROM finished_items WHERE release_id = $1";

/// Stores a new release and returns its id. Returns `None` if an unfinished one has its subject.
pub fn add(tx: &mut Tx, org: Id, release: &Release) -> Result<Option<Id>> {
    let mut row = fields![
        org: org,
        entity: &release.entity,
        kind: &release.kind,
        of_settings: release.of_settings,
        work: release.work,
        action: release.action.as_ref(),
        created_at: release.created_at,
    ];
    let subject_columns = ["subject_type", "subject_id", "subject_sub_id"];
    push_field(&mut row, subject_columns, &release.subject);
    row.extend(changing_columns(release));
    tx.insert_if_new("releases", row)
}

pub fn save(tx: &mut Tx, release: &Release) -> Result<()> {
    tx.update_one("releases", release.id, changing_columns(release))
}

/// Returns the columns that can change after a release is created.
fn changing_columns(release: &Release) -> Fields<'_> {
    let mut row = fields![
        state: release.state,
        item: release.item,
        title: &release.title,
        amount: release.amount,
        currency: release.currency,
        maker: &release.maker,
        makers: Json(&release.makers),
        levels: Json(&release.levels),
        signatures: Json(&release.signatures),
        reason: release.reason.as_ref(),
        finished_at: release.finished_at,
        highest: release.highest.as_ref().map(Json),
        highest_currency: release.highest.as_ref().and_then(|highest| highest.currency),
        unacknowledged: release.unacknowledged,
        outcome: release.outcome.as_ref(),
        next_action: release.next_action.as_ref(),
    ];
    push_field(&mut row, ["past_values"], &release.past);
    row
}

pub fn get(tx: &mut Tx, org: Id, id: Id) -> Result<Option<Release>> {
    let sql = format!("{SELECT} WHERE id = $1 AND org = $2");
    tx.first(&sql, params![id, org], read)
}

/// Returns the entity's latest release that has this subject and action.
pub fn last_of_work(
    tx: &mut Tx,
    org: Id,
    entity: &Key,
    subject: &Subject,
    action: &Key,
) -> Result<Option<Release>> {
    let sql = format!(
        "{SELECT} WHERE subject_id = $1 AND subject_type = $2 AND subject_sub_id = $3
         AND org + 0 = $4 AND entity = $5 AND action = $6 ORDER BY id DESC LIMIT 1"
    );
    let sub_id = subject.sub_id.as_deref().unwrap_or("");
    let values = params![&subject.id, &subject.r#type, sub_id, org, entity, action];
    tx.first(&sql, values, read)
}

/// Calls `visit` with each of an organisation's releases, without keeping them all in memory.
pub(crate) fn for_each(tx: &mut Tx, org: Id, mut visit: impl FnMut(Release)) -> Result<()> {
    let sql = format!("{SELECT} WHERE org = $1");
    tx.query(&sql, params![org], |row| {
        visit(read(row)?);
        Ok(())
    })?;
    Ok(())
}

/// The conditions of a [`list`]. A release must meet all that are given.
pub struct Query<'a> {
    pub entities: &'a [Key],
    pub state: Option<ReleaseState>,
    pub subject_type: Option<&'a str>,
    pub subject_id: Option<&'a str>,
}

/// Returns the releases that match, the latest first.
pub fn list(tx: &mut Tx, org: Id, query: &Query, before: Id, limit: usize) -> Result<Vec<Release>> {
    // The index on `org` and `state` helps only a search by state. `org + 0` hides it otherwise.
    let by_state = query.state.is_some() && query.subject_id.is_none();
    let of_org = if by_state { "org = ?" } else { "org + 0 = ?" };

    let mut conditions = Conditions::new("true");
    conditions
        .with(of_org, org)
        .among("entity IN (?)", query.entities)
        .with_optional("state = ?", query.state)
        .with_optional("subject_type = ?", query.subject_type)
        .with_optional("subject_id = ?", query.subject_id);
    latest_first(tx, conditions, before, limit)
}

/// Returns the failed releases that nobody has acknowledged, the latest first. Without a `maker`,
/// they are everyone's.
pub fn unacknowledged(
    tx: &mut Tx,
    org: Id,
    entities: &[Key],
    maker: Option<&Key>,
    before: Id,
    limit: usize,
) -> Result<Vec<Release>> {
    let mut conditions = Conditions::new("unacknowledged");
    conditions
        .with("org = ?", org)
        .among("entity IN (?)", entities)
        .with_optional("maker = ?", maker);
    latest_first(tx, conditions, before, limit)
}

fn latest_first(
    tx: &mut Tx,
    mut conditions: Conditions,
    before: Id,
    limit: usize,
) -> Result<Vec<Release>> {
    conditions.with("id < ?", before);
    let limit = conditions.param(limit);
    let sql = format!(
        "{SELECT} WHERE {} ORDER BY id DESC LIMIT {limit}",
        conditions.sql
    );
    tx.query(&sql, &conditions.params, read)
}

/// Returns the item that a release made last, or its work if it made none.
pub fn last_item(tx: &mut Tx, release: Id) -> Result<Option<Id>> {
    let sql = format!("{ITEMS_OF_RELEASE} ORDER BY id DESC LIMIT 1");
    tx.first(&sql, params![release], |row| row.get())
}

/// Returns the open items of up to `limit` releases that wait for the exchange rate of one of these
/// currencies.
pub fn waiting_for(
    tx: &mut Tx,
    org: Id,
    currencies: impl Iterator<Item = Currency>,
    limit: usize,
) -> Result<Vec<Id>> {
    let mut conditions = Conditions::new("true");
    conditions
        .with("org = ?", org)
        .with("state = ?", ReleaseState::WaitingForRate)
        .among("coalesce(highest_currency, currency) IN (?)", currencies);
    let limit = conditions.param(limit);

    let sql = format!(
        "SELECT item FROM releases WHERE {} LIMIT {limit}",
        conditions.sql
    );
    tx.query(&sql, &conditions.params, |row| row.get())
}

/// Deletes up to `limit` releases that finished before an instant, and returns how many.
pub fn purge(tx: &mut Tx, org: Id, before: Timestamp, limit: usize) -> Result<u64> {
    let sql = "DELETE FROM releases WHERE id IN
               (SELECT id FROM releases WHERE org = $1 AND finished_at < $2 LIMIT $3)";
    tx.execute(sql, params![org, before, limit])
}

fn read(row: &mut Row) -> Result<Release> {
    Ok(Release {
        id: row.get()?,
        entity: row.get()?,
        kind: row.get()?,
        of_settings: row.get()?,
        state: row.get()?,
        item: row.get()?,
        work: row.get()?,
        subject: Field::read(row)?,
        action: row.get()?,
        title: row.get()?,
        amount: row.get()?,
        currency: row.get()?,
        maker: row.get()?,
        makers: row.json()?,
        levels: row.json()?,
        signatures: row.json()?,
        reason: row.get()?,
        created_at: row.get()?,
        finished_at: row.get()?,
        past: Field::read(row)?,
        highest: row.optional_json()?,
        unacknowledged: row.get()?,
        outcome: row.get()?,
        next_action: row.get()?,
    })
}
