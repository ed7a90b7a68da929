//! Takes in one message: parses it and stores its files. [`super::filing`] then makes it an item or
//! a note, in one transaction.

use std::{
    io::{self, Read, Seek},
    sync::Arc,
};

use dueline_domain::{
    Id, Key, Refusal,
    limits::{DOCUMENT_BYTES, DOCUMENT_SIZE},
    mail::Mailbox,
    office::Role,
};
use tokio::sync::{Semaphore, SemaphorePermit};

use super::{
    filing::{Arrival, Delivered, Source, file_mail},
    read::{HEAD_BYTES, RawMessage, read},
};
use crate::{Caller, Context, Engine, Error, Permission, Result, runtime::engine::blocking};

/// How many mebibytes of messages a node has in memory at once.
const BUDGET: u32 = 100;

/// How many mebibytes a message counts for at least, because reading it takes memory too.
const LEAST_SHARE: u32 = 5;

/// Limits the memory that a node's messages take. Each permit is one mebibyte.
pub(crate) struct MessageMemory(Semaphore);

impl Default for MessageMemory {
    fn default() -> Self {
        Self(Semaphore::new(BUDGET as usize))
    }
}

/// Refuses a caller who may not deliver mail to a mailbox, and returns the mailbox.
pub fn require_right_to_deliver<'a>(cx: &Context<'a>, key: &Key) -> Result<&'a Mailbox> {
    let mailbox = super::settings::visible_mailbox(cx, key)?;
    cx.require(&[Role::Service])?;
    Ok(mailbox)
}

impl Engine {
    /// Delivers a raw message to a mailbox, as a service.
    pub async fn deliver_mail(
        &self,
        caller: &Caller,
        key: Key,
        message: impl Read + Seek + Send + 'static,
    ) -> Result<Delivered> {
        let checked_key = key.clone();
        let check = move |cx: &mut Context| {
            require_right_to_deliver(cx, &checked_key)?;
            Ok(cx.org)
        };
        let org = self.read(caller, check).await?;

        let arrival = self.load_and_store(org, message).await?;
        let deliver = move |cx: &mut Context| {
            let mailbox = require_right_to_deliver(cx, &key)?;
            file_mail(cx, &Source::of_mailbox(&key, mailbox), &arrival)
        };
        self.write(caller, deliver).await
    }

    /// Enters a message that a person has saved as a file, in their active entity.
    pub async fn enter_mail(
        &self,
        caller: &Caller,
        message: impl Read + Seek + Send + 'static,
    ) -> Result<Delivered> {
        let check = |cx: &mut Context| {
            cx.require(Permission::EnterItems.roles())?;
            Ok(cx.org)
        };
        let org = self.read(caller, check).await?;

        // Unlike a mailbox, this refuses an unreadable file, because the person can choose another.
        let arrival = self.load_and_store(org, message).await?;
        if arrival.mail.defect.is_some() {
            let message = format!("is not a mail in the .eml format of up to {DOCUMENT_SIZE}");
            return Err(Refusal::invalid("file", message).into());
        }

        let enter = move |cx: &mut Context| {
            check(cx)?;
            file_mail(cx, &Source::by_hand(cx), &arrival)
        };
        self.write(caller, enter).await
    }

    async fn load_and_store(
        &self,
        org: Id,
        mut file: impl Read + Seek + Send + 'static,
    ) -> Result<Arc<Arrival>> {
        let arrived_at = self.node.clock.now();
        let size = file.seek(io::SeekFrom::End(0)).map_err(unreadable)?;
        let _permit = self.reserve_memory_for_message(size).await;

        let bytes = blocking(move || load(&mut file, size)).await?;
        let raw = RawMessage {
            bytes: bytes.map_err(unreadable)?,
            size,
            arrived_at,
        };
        self.parse_and_store(org, raw).await
    }

    /// Waits until this node may have a message of this size in memory.
    pub(super) async fn reserve_memory_for_message(&self, size: u64) -> SemaphorePermit<'_> {
        let mebibytes = size.min(DOCUMENT_BYTES).div_ceil(1 << 20) as u32;
        let MessageMemory(memory) = self.node.features.state();
        let permit = memory.acquire_many(mebibytes.max(LEAST_SHARE)).await;
        permit.expect("it is never closed")
    }

    /// Takes a message apart, and stores its files.
    pub(super) async fn parse_and_store(&self, org: Id, raw: RawMessage) -> Result<Arc<Arrival>> {
        let arrived_at = raw.arrived_at;
        let message = blocking(move || read(raw)).await?;

        let mut documents = Vec::new();
        for file in message.files {
            let document = self.store_content(org, file).await?;
            documents.push(document);
        }
        Ok(Arc::new(Arrival {
            mail: message.mail,
            fingerprint: message.fingerprint,
            documents,
            arrived_at,
        }))
    }
}

fn load(file: &mut (impl Read + Seek), size: u64) -> io::Result<Vec<u8>> {
    let wanted = if size > DOCUMENT_BYTES {
        HEAD_BYTES
    } else {
        size
    };

    let mut bytes = Vec::with_capacity(wanted as usize);
    file.rewind()?;
    file.take(wanted).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn unreadable(error: io::Error) -> Error {
    Error::Failed(format!("a mail can't be read: {error}"))
}
