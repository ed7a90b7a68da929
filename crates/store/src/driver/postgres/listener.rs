//! Receives what nodes send with [`crate::nodes::announce`], through PostgreSQL's `LISTEN`.
//!
//! The listener has a thread and a connection of its own. An announcement is lost if it is sent
//! while the listener reconnects, or while the receiver's channel is full.

use std::{thread, time::Duration};

use postgres::fallible_iterator::FallibleIterator;
use tokio::sync::mpsc::Sender;

use super::{connector::Connector, server::CONNECT_TIMEOUT};
use crate::Result;

/// After this long without an announcement, the listener checks that its connection still works.
const CHECK_INTERVAL: Duration = Duration::from_secs(1);

const RECONNECT_PAUSE: Duration = Duration::from_secs(1);

/// Forwards announcements to `sender` until its receiver is dropped, and reconnects after errors.
pub(super) fn run(connector: &Connector, sender: &Sender<String>) {
    while !sender.is_closed() {
        if let Err(error) = connect_and_forward(connector, sender) {
            tracing::debug!("listening to other nodes failed: {error}");
            thread::sleep(RECONNECT_PAUSE);
        }
    }
}

fn connect_and_forward(connector: &Connector, sender: &Sender<String>) -> Result<()> {
    let generation = connector.generation();
    let mut client = connector.client()?;
    client.batch_execute("LISTEN dueline")?;

    while !sender.is_closed() && connector.generation() == generation {
        let notification = client.notifications().timeout_iter(CHECK_INTERVAL).next()?;
        match notification {
            Some(notification) => {
                let _ = sender.try_send(notification.payload().to_owned());
            }
            None => client.is_valid(CONNECT_TIMEOUT)?,
        }
    }
    Ok(())
}
