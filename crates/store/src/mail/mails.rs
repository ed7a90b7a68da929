//! The record of each mail that has arrived or been written. It tells a repeated message from a new
//! one, and leads from a reply to its case.

use std::collections::BTreeSet;

use dueline_domain::{Id, Key};

use crate::{
    Result, Tx,
    column::{fields, params},
    tx::Row,
};

/// How many of the latest items that have a word are looked at, in a search by reference.
const ITEMS_PER_WORD: usize = 200;

/// What is remembered of one mail.
#[derive(Debug, Clone)]
pub struct MailRecord {
    pub entity: Key,
    /// This is `None` for a mail that a person dropped on a page, or wrote with no mailbox.
    pub mailbox: Option<Key>,
    /// The digest of a mail that arrived. It is `None` for one that was written here.
    pub fingerprint: Option<String>,
    pub message_id: Option<String>,
    pub case: Id,
    pub item: Id,
    /// The sender of a mail that arrived, or the recipient of one that was written here.
    pub correspondent: Option<String>,
    pub reply_to: Option<String>,
    pub subject: String,
    pub is_automatic: bool,
}

const SELECT: &str = "SELECT entity, nullif(mailbox, ''), fingerprint, message_id, case_id, item,
    correspondent, reply_to, subject, automatic FROM mails";

pub fn add(tx: &mut Tx, org: Id, mail: &MailRecord) -> Result<()> {
    let row = fields![
        org: org,
        entity: &mail.entity,
        mailbox: mail.mailbox.as_deref().unwrap_or(""),
        fingerprint: mail.fingerprint.as_ref(),
        message_id: mail.message_id.as_ref(),
        case_id: mail.case,
        item: mail.item,
        correspondent: mail.correspondent.as_ref(),
        reply_to: mail.reply_to.as_ref(),
        subject: &mail.subject,
        automatic: mail.is_automatic,
    ];
    tx.insert("mails", &[row])?;
    Ok(())
}

/// Keeps others from adding a mail with this fingerprint until the transaction ends.
pub fn lock_fingerprint(tx: &mut Tx, fingerprint: &str) -> Result<()> {
    tx.lock_name(&format!("mail/{fingerprint}"), true)
}

/// Returns the mails of an entity that have this fingerprint. Each mailbox has at most one.
pub fn with_fingerprint(
    tx: &mut Tx,
    org: Id,
    entity: &Key,
    fingerprint: &str,
) -> Result<Vec<MailRecord>> {
    let sql = format!("{SELECT} WHERE fingerprint = $1 AND org = $2 AND entity = $3");
    tx.query(&sql, params![fingerprint, org, entity], read)
}

/// Returns the mail of an entity that has this Message-ID. Of several, that is the one written
/// here, or else the latest.
pub fn with_message_id(
    tx: &mut Tx,
    org: Id,
    entity: &Key,
    message_id: &str,
) -> Result<Option<MailRecord>> {
    let sql = format!(
        "{SELECT} WHERE message_id = $1 AND org = $2 AND entity = $3
         ORDER BY fingerprint IS NULL DESC, id DESC LIMIT 1"
    );
    tx.first(&sql, params![message_id, org, entity], read)
}

/// Returns a case's latest mail that a person sent, from outside or from here.
pub fn latest_of_case(tx: &mut Tx, case: Id) -> Result<Option<MailRecord>> {
    let sql = format!("{SELECT} WHERE case_id = $1 AND NOT automatic ORDER BY id DESC LIMIT 1");
    tx.first(&sql, params![case], read)
}

/// Returns the address to which a case's next mail goes by default: the one that was last written
/// to, or else that of its first sender. Others who join the thread don't change it.
pub fn usual_recipient(tx: &mut Tx, case: Id) -> Result<Option<String>> {
    let last_written = "SELECT correspondent FROM mails
                        WHERE case_id = $1 AND fingerprint IS NULL ORDER BY id DESC LIMIT 1";
    if let Some(address) = tx.first(last_written, params![case], |row| row.get())? {
        return Ok(Some(address));
    }

    let first_sender = "SELECT coalesce(reply_to, correspondent) FROM mails
                        WHERE case_id = $1 AND NOT automatic AND correspondent IS NOT NULL
                        ORDER BY id LIMIT 1";
    tx.first(first_sender, params![case], |row| row.get())
}

/// Returns the ids of an entity's unfinished items that have a reference and one of these words,
/// and that are the customer's or have had mail from or to the sender.
pub fn items_of_correspondent(
    tx: &mut Tx,
    org: Id,
    entity: &Key,
    words: &BTreeSet<String>,
    sender: &str,
    customer: Option<&Key>,
) -> Result<BTreeSet<Id>> {
    let sql = "SELECT items.id
               FROM (SELECT item FROM item_words WHERE org = $1 AND word = input.word
                     ORDER BY item DESC LIMIT $2) AS with_word
               CROSS JOIN items
               WHERE items.id = with_word.item AND entity = $3
               AND coalesce(finished_at, 0) = 0 AND reference IS NOT NULL
               AND (customer = $4 OR lower(message_sender) = $5 OR EXISTS (
                 SELECT 1 FROM mails
                 WHERE mails.case_id = coalesce(items.case_id, items.id) AND correspondent = $5))";
    let input: Vec<_> = words.iter().map(|word| fields![word: word]).collect();
    let values = params![org, ITEMS_PER_WORD, entity, customer, sender];
    let ids = tx.query_each(sql, values, &input, |row| row.get())?;
    Ok(ids.into_iter().collect())
}

fn read(row: &mut Row) -> Result<MailRecord> {
    Ok(MailRecord {
        entity: row.get()?,
        mailbox: row.get()?,
        fingerprint: row.get()?,
        message_id: row.get()?,
        case: row.get()?,
        item: row.get()?,
        correspondent: row.get()?,
        reply_to: row.get()?,
        subject: row.get()?,
        is_automatic: row.get()?,
    })
}
