//! What each person has been told, and which of that has yet to be mailed.
//!
//! A row names its item and doesn't repeat the title, so it holds nothing that retention deletes.

use std::collections::HashSet;

use dueline_calendar::Period;
use dueline_domain::{
    Id, Key,
    notification::{NewNotification, Notification, Topic},
    worklist::Item,
};
use jiff::Timestamp;

use crate::{
    Result, Tx,
    column::{by_id, fields, params},
    sql::Conditions,
    tx::{Row, insert_sql},
};

const COLUMNS: &str = "id, at, topic, entity, item, text, actor, absent_colleague, unread, cause";

/// Matches the notifications of stranded work that is still stranded.
const STILL_STRANDED: &str = "topic = 'stranded' AND cause IS NOT NULL";

/// A notification to store, and whether it is to be mailed too.
pub struct Addressed {
    pub notification: NewNotification,
    pub to_mail: bool,
}

/// Stores notifications. It leaves out each whose person has been told of its cause before.
pub fn add(
    tx: &mut Tx,
    org: Id,
    new: &[Addressed],
    by: Option<&Key>,
    now: Timestamp,
) -> Result<()> {
    let mut rows = Vec::new();
    for Addressed {
        notification,
        to_mail,
    } in new
    {
        rows.push(fields![
            org: org,
            account: &notification.user,
            entity: &notification.entity,
            topic: notification.topic,
            item: notification.item,
            text: notification.text.as_ref(),
            cause: notification.cause.as_ref(),
            actor: by,
            absent_colleague: notification.absent_colleague.as_ref(),
            at: now,
            unread: true,
            to_mail: *to_mail,
        ]);
    }

    let sql = format!(
        "{} ON CONFLICT DO NOTHING",
        insert_sql("notifications", &rows)
    );
    tx.execute_each(&sql, &[], &rows)?;
    Ok(())
}

/// Returns the person and the cause of each of these notifications that has been stored before.
pub fn already_told(tx: &mut Tx, new: &[NewNotification]) -> Result<HashSet<(Key, String)>> {
    let sql = "SELECT notifications.account, notifications.cause FROM notifications
               WHERE notifications.account = input.account AND notifications.cause = input.cause";
    let rows: Vec<_> = new
        .iter()
        .map(|new| fields![account: &new.user, cause: new.cause.as_ref()])
        .collect();
    let told = tx.query_each(sql, &[], &rows, |row| Ok((row.get()?, row.get()?)))?;
    Ok(told.into_iter().collect())
}

/// Returns the causes of stranded work that anyone has been told of, and that haven't ended.
pub fn stranded_causes(tx: &mut Tx, org: Id) -> Result<Vec<String>> {
    let sql =
        format!("SELECT DISTINCT cause FROM notifications WHERE org = $1 AND {STILL_STRANDED}");
    tx.query(&sql, params![org], |row| row.get())
}

/// Notes that a cause of stranded work has ended, so that its notifications no longer count as
/// unread. If it comes again, people are told again.
pub fn end_stranded_cause(tx: &mut Tx, org: Id, cause: &str) -> Result<()> {
    let sql = format!(
        "UPDATE notifications SET cause = NULL, unread = FALSE, to_mail = FALSE
         WHERE org = $1 AND {STILL_STRANDED} AND cause = $2"
    );
    tx.execute(&sql, params![org, cause])?;
    Ok(())
}

/// Lets the notifications of finished items no longer count as unread. A rejection is news all the
/// same.
pub fn settle(tx: &mut Tx, finished: &[Item]) -> Result<()> {
    let sql = "UPDATE notifications SET unread = FALSE, to_mail = FALSE FROM input
               WHERE notifications.item = input.id AND unread AND topic <> 'rejected'";
    tx.execute_each(sql, &[], &by_id(finished.iter().map(|item| item.id)))?;
    Ok(())
}

/// The notifications that one person may see: their own, in the entities that they work for.
pub struct Inbox<'a> {
    pub user: &'a Key,
    pub entities: &'a [Key],
}

impl<'a> Inbox<'a> {
    fn conditions(&self, only_unread: bool) -> Conditions<'a> {
        let mut conditions = Conditions::new(if only_unread { "unread" } else { "true" });
        conditions
            .with("account = ?", self.user)
            .among("entity IN (?)", self.entities);
        conditions
    }

    /// Returns those whose id is below `before`, the latest first.
    pub fn list(
        &self,
        tx: &mut Tx,
        only_unread: bool,
        before: Id,
        limit: usize,
    ) -> Result<Vec<Notification>> {
        let mut conditions = self.conditions(only_unread);
        conditions.with("id < ?", before);
        let limit = conditions.param(limit);
        let sql = format!(
            "SELECT {COLUMNS} FROM notifications WHERE {} ORDER BY id DESC LIMIT {limit}",
            conditions.sql
        );
        tx.query(&sql, &conditions.params, read)
    }

    /// Counts the unread ones, and stops at `limit`.
    pub fn count_unread(&self, tx: &mut Tx, limit: usize) -> Result<usize> {
        let only_unread = true;
        let mut conditions = self.conditions(only_unread);
        let limit = conditions.param(limit);
        let sql = format!(
            "SELECT count(*) FROM (SELECT 1 FROM notifications WHERE {} LIMIT {limit}) AS counted",
            conditions.sql
        );
        let count: i64 = tx.value(&sql, &conditions.params)?;
        Ok(count as usize)
    }

    /// Marks those as read whose id is in a range. They are then not mailed.
    pub fn mark_read(&self, tx: &mut Tx, first: Id, last: Id) -> Result<()> {
        let only_unread = true;
        let mut conditions = self.conditions(only_unread);
        conditions.with("id >= ?", first).with("id <= ?", last);
        let sql = format!(
            "UPDATE notifications SET unread = FALSE, to_mail = FALSE WHERE {}",
            conditions.sql
        );
        tx.execute(&sql, &conditions.params)?;
        Ok(())
    }
}

/// Returns each person who has notifications to be mailed, with the time from their first to
/// their last.
pub fn waiting_for_mail(tx: &mut Tx, org: Id) -> Result<Vec<(Key, Period)>> {
    let sql = "SELECT account, min(at), max(at) FROM notifications
               WHERE org = $1 AND to_mail GROUP BY account";
    tx.query(sql, params![org], |row| {
        let user = row.get()?;
        let gathered = Period {
            start: row.get()?,
            end: row.get()?,
        };
        Ok((user, gathered))
    })
}

/// Returns up to `limit` of a person's notifications that are to be mailed, the oldest first, and
/// notes that they no longer are.
pub fn take_for_mail(tx: &mut Tx, org: Id, user: &Key, limit: usize) -> Result<Vec<Notification>> {
    let sql = format!(
        "SELECT {COLUMNS} FROM notifications WHERE org = $1 AND account = $2 AND to_mail
         ORDER BY at, id LIMIT $3 FOR UPDATE"
    );
    let taken = tx.query(&sql, params![org, user, limit], read)?;

    let rows: Vec<_> = taken
        .iter()
        .map(|notification| fields![to_mail: false, id: notification.id])
        .collect();
    tx.update("notifications", &rows)?;
    Ok(taken)
}

/// Deletes up to `limit` notifications from before a time, and returns their number. One of work
/// that is still stranded stays, so that nobody is told of that again.
pub fn purge(tx: &mut Tx, before: Timestamp, limit: usize) -> Result<usize> {
    let sql = format!(
        "DELETE FROM notifications WHERE id IN (
             SELECT id FROM notifications WHERE at < $1 AND NOT ({STILL_STRANDED}) LIMIT $2
         )"
    );
    Ok(tx.execute(&sql, params![before, limit])? as usize)
}

pub fn forget_user(tx: &mut Tx, user: &Key) -> Result<()> {
    tx.execute(
        "DELETE FROM notifications WHERE account = $1",
        params![user],
    )?;
    Ok(())
}

/// Reads a notification as it is stored. [`Notification::describe`] adds what it says of its item.
fn read(row: &mut Row) -> Result<Notification> {
    let mut notification = Notification {
        id: row.get()?,
        at: row.get()?,
        topic: row.get()?,
        entity: row.get()?,
        item: row.get()?,
        text: row.get::<Option<String>>()?.unwrap_or_default(),
        due_at: None,
        by: row.get()?,
        absent_colleague: row.get()?,
        read: !row.get::<bool>()?,
        settled: false,
    };
    let cause: Option<String> = row.get()?;
    notification.settled = notification.topic == Topic::Stranded && cause.is_none();
    Ok(notification)
}
