//! The loop that fetches the mailboxes that have an IMAP server. Each has a task of its own, so a
//! slow server holds up no other.

use std::{collections::HashMap, time::Duration};

use dueline_domain::{Id, Key};
use dueline_store::{Access, leases};
use tokio::task::{AbortHandle, JoinSet};

use crate::{Context, Engine, Result};

const LOOP_NAME: &str = "mailboxes";

/// How often the settings are looked at for mailboxes that are due.
const INTERVAL: Duration = Duration::from_secs(1);

/// How long a node's lease on a mailbox lasts unless it is renewed, as it is during a fetch.
const LEASE: Duration = Duration::from_secs(9);

/// A mailbox that is fetched, with the pause between two fetches.
struct ImapMailbox {
    org: Id,
    key: Key,
    pause: Duration,
}

pub(super) async fn run(engine: &Engine) {
    // Dropping the set, as stopping the server does, aborts its tasks.
    let mut tasks = JoinSet::new();
    let mut latest: HashMap<(Id, Key), AbortHandle> = HashMap::new();

    loop {
        while tasks.try_join_next().is_some() {}
        latest.retain(|_, task| !task.is_finished());

        let listed = engine.imap_mailboxes().await;
        for mailbox in engine.record_run(LOOP_NAME, listed).unwrap_or_default() {
            latest
                .entry((mailbox.org, mailbox.key.clone()))
                .or_insert_with(|| tasks.spawn(fetch_and_pause(engine.clone(), mailbox)));
        }
        tokio::time::sleep(INTERVAL).await;
    }
}

async fn fetch_and_pause(engine: Engine, mailbox: ImapMailbox) {
    let outcome = engine.fetch_under_lease(&mailbox).await;
    engine.record_part(LOOP_NAME, "fetching", outcome);
    tokio::time::sleep(mailbox.pause).await;
}

impl Engine {
    /// Fetches each mailbox once, unless another node is doing that.
    pub async fn step_mailboxes(&self) -> Result<()> {
        for mailbox in self.imap_mailboxes().await? {
            self.fetch_under_lease(&mailbox).await?;
        }
        Ok(())
    }

    async fn imap_mailboxes(&self) -> Result<Vec<ImapMailbox>> {
        let mut all = Vec::new();
        for org in self.organisations().await? {
            all.extend(self.as_system(Access::Read, org, list_with_imap).await?);
        }
        Ok(all)
    }

    async fn fetch_under_lease(&self, mailbox: &ImapMailbox) -> Result<()> {
        let lease = format!("mailbox/{}/{}", mailbox.org, mailbox.key);
        if !self.take_mailbox_lease(&lease).await? {
            return Ok(());
        }

        tokio::select! {
            fetched = self.fetch_mailbox(mailbox.org, &mailbox.key) => fetched?,
            lost = self.keep_mailbox_lease(&lease) => return lost,
        }

        let node = self.node.id;
        self.database
            .run(Access::Write, move |tx| leases::give_up(tx, &lease, node))
            .await
    }

    /// Renews a lease for as long as this node has it.
    async fn keep_mailbox_lease(&self, lease: &str) -> Result<()> {
        loop {
            tokio::time::sleep(LEASE / 3).await;
            if !self.take_mailbox_lease(lease).await? {
                return Ok(());
            }
        }
    }

    async fn take_mailbox_lease(&self, lease: &str) -> Result<bool> {
        let lease = lease.to_owned();
        let node = self.node.id;
        let milliseconds = LEASE.as_millis() as i64;
        self.database
            .run(Access::Write, move |tx| {
                leases::take(tx, &lease, node, milliseconds)
            })
            .await
    }
}

fn list_with_imap(cx: &mut Context) -> Result<Vec<ImapMailbox>> {
    let mut fetched = Vec::new();
    for (key, mailbox) in &cx.office.mailboxes {
        if let Some(imap) = &mailbox.imap {
            fetched.push(ImapMailbox {
                org: cx.org,
                key: key.clone(),
                pause: imap.pause().signed().unsigned_abs(),
            });
        }
    }
    Ok(fetched)
}
