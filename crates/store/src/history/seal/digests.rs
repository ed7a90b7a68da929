//! What the hashes of the chain cover. This is part of the stored format, and must never change.
//!
//! An entry's digest covers its personal text only through a second, salted digest. An erasure
//! keeps that one and drops the salt. So the entry's digest stays the same, the rest of the entry is
//! still protected, and nobody can test a guess at what the text was.

use dueline_domain::{Id, worklist::erasure};
use serde_json::{Map, Value};
use sha2::{Digest as _, Sha256};

use super::Head;
use crate::{Result, tx::Row};

pub(super) type Digest = [u8; 32];

pub(super) const ENTRY_COLUMNS: &str =
    "history.id, org, entity, item, at, event, actor, via, credential, detail";

/// An entry exactly as it is stored. Nothing in it is parsed, because it may have been tampered with.
pub(super) struct StoredEntry {
    pub id: Id,
    org: Option<i64>,
    pub entity: Option<String>,
    pub item: Option<i64>,
    at: Option<i64>,
    /// This is `None` if there is no such entry.
    pub event: Option<String>,
    actor: Option<String>,
    via: Option<String>,
    credential: Option<i64>,
    pub detail: Option<String>,
}

/// The state of an entry's personal text, as its seal records it.
pub(super) enum Text {
    /// The entry never had any.
    None,
    Present {
        salt: Vec<u8>,
    },
    Erased {
        digest: Digest,
    },
}

impl Text {
    pub fn of_new(entry: &StoredEntry) -> Self {
        if entry.erased_detail() == entry.detail {
            return Self::None;
        }
        let salt: [u8; 16] = rand::random();
        Self::Present { salt: salt.into() }
    }

    /// Reads the columns `salt` and `text_digest`.
    pub fn read(row: &mut Row) -> Result<Self> {
        let salt = row.get()?;
        let digest = row.get()?;
        Ok(match (salt, digest) {
            (_, Some(digest)) => Self::Erased { digest },
            (Some(salt), None) => Self::Present { salt },
            (None, None) => Self::None,
        })
    }

    pub fn salt(&self) -> Option<&[u8]> {
        match self {
            Self::Present { salt } => Some(salt),
            Self::None | Self::Erased { .. } => None,
        }
    }
}

impl StoredEntry {
    /// Reads [`ENTRY_COLUMNS`], which are all NULL where a join has found no entry.
    pub fn read(row: &mut Row) -> Result<Self> {
        Ok(Self {
            id: row.get::<Option<Id>>()?.unwrap_or(Id::UNSAVED),
            org: row.get()?,
            entity: row.get()?,
            item: row.get()?,
            at: row.get()?,
            event: row.get()?,
            actor: row.get()?,
            via: row.get()?,
            credential: row.get()?,
            detail: row.get()?,
        })
    }

    pub fn empty(id: Id) -> Self {
        Self {
            id,
            org: None,
            entity: None,
            item: None,
            at: None,
            event: None,
            actor: None,
            via: None,
            credential: None,
            detail: None,
        }
    }

    /// Returns the column `detail` as an erasure would leave it.
    pub fn erased_detail(&self) -> Option<String> {
        let detail = self.detail.as_ref()?;
        if self.item.is_some()
            && let Ok(event) = self.event.as_deref()?.parse()
            && !erasure::personal_fields(event).is_empty()
            && let Ok(mut fields) = serde_json::from_str::<Map<String, Value>>(detail)
        {
            erasure::erase_in_entry(event, &mut fields);
            return Some(Value::Object(fields).to_string());
        }
        Some(detail.clone())
    }

    pub fn text_digest(&self, salt: &[u8]) -> Digest {
        let mut hasher = Hasher::new("text");
        hasher.bytes(Some(salt));
        hasher.text(self.detail.as_deref());
        hasher.finish()
    }

    pub fn digest(&self, text: &Text) -> Digest {
        let (lasting_detail, text_digest) = match text {
            Text::None => (self.detail.clone(), None),
            Text::Present { salt } => (self.erased_detail(), Some(self.text_digest(salt))),
            Text::Erased { digest } => (self.detail.clone(), Some(*digest)),
        };

        let mut hasher = Hasher::new("entry");
        for number in [self.org, self.item, self.at, self.credential] {
            hasher.number(number);
        }
        for text in [
            &self.entity,
            &self.event,
            &self.actor,
            &self.via,
            &lasting_detail,
        ] {
            hasher.text(text.as_deref());
        }
        hasher.bytes(text_digest.as_ref().map(Digest::as_slice));
        hasher.finish()
    }
}

/// Returns the head of a chain to which one more entry has been added.
pub(super) fn next_head(head: Head, entry: Id, at_upgrade: bool, entry_digest: Digest) -> Head {
    let position = head.position + 1;

    let mut hasher = Hasher::new("link");
    hasher.bytes(Some(&head.hash));
    for number in [position, entry.0, at_upgrade.into()] {
        hasher.number(Some(number));
    }
    hasher.bytes(Some(&entry_digest));

    let hash = hasher.finish();
    Head { position, hash }
}

/// Returns the digest by which the record of a removal names its entries, which must be in order.
pub(super) fn of_ids(ids: &[Id]) -> String {
    let mut hasher = Hasher::new("ids");
    for id in ids {
        hasher.number(Some(id.0));
    }
    hex::encode(hasher.finish())
}

/// SHA-256 over a list of values. Each has its length before it, or -1 if it is NULL, so that no two
/// lists give the same bytes.
struct Hasher(Sha256);

impl Hasher {
    fn new(purpose: &str) -> Self {
        let mut hasher = Self(Sha256::new());
        hasher.text(Some(purpose));
        hasher
    }

    fn bytes(&mut self, value: Option<&[u8]>) {
        let length = value.map_or(-1, |bytes| bytes.len() as i64);
        self.0.update(length.to_be_bytes());
        self.0.update(value.unwrap_or_default());
    }

    fn text(&mut self, value: Option<&str>) {
        self.bytes(value.map(str::as_bytes));
    }

    fn number(&mut self, value: Option<i64>) {
        let bytes = value.map(i64::to_be_bytes);
        self.bytes(bytes.as_ref().map(|bytes| bytes.as_slice()));
    }

    fn finish(self) -> Digest {
        self.0.finalize().into()
    }
}
