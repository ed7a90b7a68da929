//! The HTTP client of the load tests, which expects calls to fail while faults are injected.

use std::{
    collections::BTreeMap,
    sync::{Mutex, MutexGuard},
    time::{Duration, Instant},
};

use rand::seq::IndexedRandom;
use reqwest::blocking::{Client, Request};
use serde_json::Value;

use super::client_log::ClientLog;
use crate::{report::milliseconds, server::http_client};

const JSON: &str = "application/json";
const TIMEOUT: Duration = Duration::from_secs(3);

/// A client that sends each call to a random node, and never retries. All the threads share one.
pub struct ApiClient {
    http: Client,
    /// Each user's token, by the user's key.
    tokens: BTreeMap<&'static str, String>,
    node_urls: Mutex<Vec<String>>,
    log: Mutex<ClientLog>,
}

impl ApiClient {
    /// Creates a client that knows no nodes until [`Self::set_nodes`] is called.
    pub fn new(tokens: BTreeMap<&'static str, String>) -> Self {
        Self {
            http: http_client(),
            tokens,
            node_urls: Mutex::default(),
            log: Mutex::default(),
        }
    }

    /// Replaces the URLs of the nodes to which calls are sent.
    pub fn set_nodes(&self, urls: Vec<String>) {
        *self.node_urls.lock().expect("no holder panics") = urls;
    }

    /// Locks the log. Every call locks it too, so make no call while you hold the guard.
    pub fn log(&self) -> MutexGuard<'_, ClientLog> {
        self.log.lock().expect("no holder panics")
    }

    pub fn get(&self, user: &str, path: &str) -> Option<Value> {
        self.call_for_json(user, "GET", path, JSON, String::new())
    }

    pub fn get_text(&self, user: &str, path: &str) -> Option<String> {
        self.call(user, "GET", path, JSON, String::new())
    }

    /// Posts a body that isn't JSON, as the admin.
    pub fn upload(&self, path: &str, content_type: &str, body: String) -> Option<Value> {
        self.call_for_json("admin", "POST", path, content_type, body)
    }

    pub fn post(&self, user: &str, path: &str, body: &Value) -> Option<Value> {
        self.call_for_json(user, "POST", path, JSON, body.to_string())
    }

    pub fn put(&self, user: &str, path: &str, body: &Value) -> Option<Value> {
        self.call_for_json(user, "PUT", path, JSON, body.to_string())
    }

    fn call_for_json(
        &self,
        user: &str,
        method: &str,
        path: &str,
        content_type: &str,
        body: String,
    ) -> Option<Value> {
        let text = self.call(user, method, path, content_type, body)?;
        serde_json::from_str(&text).ok()
    }

    /// Makes one call, and notes in the log how it went. Returns the body of the response, or
    /// `None` if there is no body, the call was refused, or its outcome is unknown.
    fn call(
        &self,
        user: &str,
        method: &str,
        path: &str,
        content_type: &str,
        body: String,
    ) -> Option<String> {
        let node_url = self.random_node()?;
        let url = format!("{node_url}/api/v1{path}");
        let request = self
            .http
            .request(method.parse().ok()?, url)
            .timeout(TIMEOUT)
            .header("Authorization", format!("Bearer {}", self.tokens[user]))
            .header("Content-Type", content_type)
            .body(body)
            .build()
            .ok()?;

        let started = Instant::now();
        let response = self.send(request);

        let mut log = self.log();
        match response {
            Ok((200 | 201, text)) => {
                // A check-out waits for work, so its time says nothing about the server's speed.
                if !path.ends_with("checkout") {
                    log.latencies.push(milliseconds(started.elapsed()));
                }
                return Some(text);
            }
            // These are normal: there was no work, or the item was not this user's to take.
            Ok((204 | 403 | 409, _)) => {}
            Ok((503, _)) | Err(_) => log.unanswered_calls += 1,
            Ok((_, text)) => log
                .unexpected_responses
                .push(format!("{method} {path}: {text}")),
        }
        None
    }

    fn random_node(&self) -> Option<String> {
        let urls = self.node_urls.lock().expect("no holder panics");
        urls.choose(&mut rand::rng()).cloned()
    }

    /// Sends a request, and returns the status and the body of the response.
    fn send(&self, request: Request) -> reqwest::Result<(u16, String)> {
        let response = self.http.execute(request)?;
        let status = response.status().as_u16();
        Ok((status, response.text()?))
    }
}
