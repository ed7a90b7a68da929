//! The record of what the server told the load test's clients.
//!
//! An operation is recorded only once the server has acknowledged it. The checker later expects to
//! find each one in the database.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::report::Samples;

/// Everything that the clients saw during a load test.
#[derive(Default)]
pub struct ClientLog {
    /// The ids of the items that were created.
    pub items: BTreeSet<String>,
    pub claims: Vec<ItemAction>,
    /// The completions of work items and the signatures on releases.
    pub finishes: Vec<ItemAction>,

    /// The subject of each mail that was delivered, with the item that it was said to have become.
    pub mails_in: Vec<(String, String)>,
    /// The subjects of the mails that clerks wrote.
    pub mails_out: BTreeSet<String>,
    /// The ids of the items that were made to wait.
    pub waits: BTreeSet<String>,
    pub documents: Vec<Document>,
    /// The heads of the history's seal that an auditor has kept.
    pub heads: Vec<String>,

    /// The payload of each request that was enqueued, by the request's id.
    pub enqueued: BTreeMap<String, Value>,
    /// The payload that a worker received for each request, by the request's id.
    pub delivered: BTreeMap<String, Value>,
    /// Each lease that a worker was given, by the request's id and the number of the attempt.
    pub leases: BTreeMap<(String, i64), String>,
    pub completions: Vec<RequestCompletion>,

    /// The payload of each request in the queue `grouped`, by the request's id. It names its group.
    pub grouped: BTreeMap<u64, Value>,
    /// The events that the feed's reader has seen, in order, and its cursor.
    pub events: Vec<Value>,
    pub feed_cursor: String,

    /// The random marker in the payloads of each event group's executions, by the group's id.
    pub group_markers: BTreeMap<String, u64>,
    /// The keys of the jobs that were saved in time to run.
    pub jobs: BTreeSet<String>,

    /// The error responses that no injected fault can explain. Any one of them fails the test.
    pub unexpected_responses: Vec<String>,
    /// How many calls got no response, or status 503. These may or may not have taken effect.
    pub unanswered_calls: usize,
    /// The milliseconds that each successful call took, apart from check-outs, which wait for work.
    pub latencies: Samples,
}

/// A document whose content is one word, many times.
pub struct Document {
    pub path: String,
    pub word: String,
    pub repeats: usize,
}

impl Document {
    pub fn content(&self) -> String {
        self.word.repeat(self.repeats)
    }
}

/// A record that a user claimed or finished an item.
pub struct ItemAction {
    pub item: String,
    pub user: String,
}

impl ItemAction {
    pub fn new(item: &str, user: &str) -> Self {
        Self {
            item: item.to_owned(),
            user: user.to_owned(),
        }
    }
}

/// A worker's attempt to complete a request.
pub struct RequestCompletion {
    pub request: String,
    /// The worker's lease. The worker also sends it as the request's result, so the stored result
    /// shows whose completion took effect.
    pub lease: String,
    /// Whether the server accepted the completion. If not, it said that the lease was stale.
    pub accepted: bool,
}
