use dueline_domain::{
    Currency, Id, Key,
    release::{Release, ReleaseState},
};
use jiff::Timestamp;

use crate::{
    Result, Tx,
    column::{Fields, Json, fields, params},
    sql::Conditions,
    tx::Row,
    worklist::row::{past_values, read_subject, write_subject},
};

/// Stores a new release and answers its id, unless an unfinished one has its subject.
pub fn add(tx: &mut Tx, org: Id, release: &Release) -> Result<Option<Id>> {
    let fixed = fields![
        org: org, entity: &release.entity, kind: &release.kind, of_settings: release.of_settings, work: release.work,
        action: release.action.as_ref(), created_at: release.created_at,
    ];
    tx.insert_if_new(
        "releases",
        [
            fixed,
            write_subject(release.subject.as_ref()),
            progress(release),
        ]
        .concat(),
    )
}

pub fn save(tx: &mut Tx, release: &Release) -> Result<()> {
    tx.update_one("releases", release.id, progress(release))
}

fn progress(release: &Release) -> Fields<'_> {
    let Release {
        title,
        maker,
        makers,
        levels,
        signatures,
        reason,
        ..
    } = release;
    fields![
        state: release.state, item: release.item, title: title, amount: release.amount, currency: release.currency,
        maker: maker, makers: Json(makers), levels: Json(levels), signatures: Json(signatures), reason: reason.as_ref(),
        finished_at: release.finished_at,
        past_values: past_values(&release.past),
        highest: release.highest.as_ref().map(Json),
        highest_currency: release.highest.as_ref().and_then(|highest| highest.currency),
        unacknowledged: release.unacknowledged,
    ]
}

const SELECT: &str =
    "SELECT id, entity, kind, of_settings, state, item, work, subject_type, subject_id, subject_sub_id,
    action, title, amount, currency, maker, makers, levels, signatures, reason, created_at, finished_at,
    past_values, highest, unacknowledged FROM releases";

pub fn get(tx: &mut Tx, org: Id, id: Id) -> Result<Option<Release>> {
    tx.first(
        &format!("{SELECT} WHERE id = $1 AND org = $2"),
        params![id, org],
        read,
    )
}

pub(crate) fn for_each(tx: &mut Tx, org: Id, mut visit: impl FnMut(Release)) -> Result<()> {
    tx.query(&format!("{SELECT} WHERE org = $1"), params![org], |row| {
        read(row).map(&mut visit)
    })
    .map(drop)
}

/// Which releases are wanted.
pub struct Query<'a> {
    pub entities: &'a [Key],
    pub state: Option<ReleaseState>,
    pub subject_type: Option<&'a str>,
    pub subject_id: Option<&'a str>,
}

/// The latest first.
pub fn list(tx: &mut Tx, org: Id, query: &Query, before: Id, limit: usize) -> Result<Vec<Release>> {
    let mut only = Conditions::new("true");
    let by_state = query.state.is_some() && query.subject_id.is_none();
    only.with(if by_state { "org = ?" } else { "org + 0 = ?" }, org)
        .among("entity IN (?)", query.entities);
    only.given("state = ?", query.state)
        .given("subject_type = ?", query.subject_type);
    let limit = only
        .given("subject_id = ?", query.subject_id)
        .with("id < ?", before)
        .param(limit);
    tx.query(
        &format!("{SELECT} WHERE {} ORDER BY id DESC LIMIT {limit}", only.sql),
        &only.params,
        read,
    )
}

/// Returns the failed releases that nobody has acknowledged, the latest first. Without a `maker`, they are
/// everyone's.
pub fn unacknowledged(
    tx: &mut Tx,
    org: Id,
    entities: &[Key],
    maker: Option<&Key>,
    before: Id,
    limit: usize,
) -> Result<Vec<Release>> {
    let mut only = Conditions::new("unacknowledged");
    only.with("org = ?", org)
        .among("entity IN (?)", entities)
        .given("maker = ?", maker)
        .with("id < ?", before);
    let limit = only.param(limit);
    tx.query(
        &format!("{SELECT} WHERE {} ORDER BY id DESC LIMIT {limit}", only.sql),
        &only.params,
        read,
    )
}

/// Selects the ids of the live and the archived items of the release `$1`: its work, signatures and corrections.
pub(crate) const ITEMS_OF_RELEASE: &str = "SELECT id FROM items WHERE release_id = $1 UNION ALL SELECT id FROM finished_items WHERE release_id = $1";

/// Returns the item that a release made last, or its work if it made none.
pub fn last_item(tx: &mut Tx, release: Id) -> Result<Option<Id>> {
    tx.first(
        &format!("{ITEMS_OF_RELEASE} ORDER BY id DESC LIMIT 1"),
        params![release],
        |row| row.get(),
    )
}

/// The open items of some releases that wait for the rate of one of these currencies.
pub fn waiting_for(
    tx: &mut Tx,
    org: Id,
    currencies: impl Iterator<Item = Currency>,
    limit: usize,
) -> Result<Vec<Id>> {
    let mut only = Conditions::new("true");
    only.with("org = ?", org)
        .with("state = ?", ReleaseState::WaitingForRate);
    let limit = only
        .among("coalesce(highest_currency, currency) IN (?)", currencies)
        .param(limit);
    tx.query(
        &format!("SELECT item FROM releases WHERE {} LIMIT {limit}", only.sql),
        &only.params,
        |row| row.get(),
    )
}

/// Drops some releases that finished before an instant, and answers how many.
pub fn purge(tx: &mut Tx, org: Id, before: Timestamp, limit: usize) -> Result<u64> {
    let sql = "DELETE FROM releases WHERE id IN (SELECT id FROM releases WHERE org = $1 AND finished_at < $2 LIMIT $3)";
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
        subject: read_subject(row)?,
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
        past: row.optional_json()?.unwrap_or_default(),
        highest: row.optional_json()?,
        unacknowledged: row.get()?,
    })
}
