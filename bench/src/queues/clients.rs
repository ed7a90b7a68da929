//! A minimal queue client for Dueline, which shows the server's ceiling.
//!
//! It uses a bare socket and no HTTP library, because it shares the machine's cores with the server.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
};

use anyhow::{Context, ensure};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::server::Service;

/// The payload of every request. `peers/systems.js` sends the same one.
pub const PAYLOAD: &str = concat!(
    r#"{"credit":"LC-4200","action":"post-entries","#,
    r#""amount":"940000.00","currency":"EUR","by":"gateway"}"#,
);

/// A TCP connection for a protocol that is made of lines.
struct Socket(BufReader<TcpStream>);

impl Socket {
    fn connect(address: &str) -> anyhow::Result<Self> {
        let stream = TcpStream::connect(address)?;
        stream.set_nodelay(true)?;
        Ok(Self(BufReader::new(stream)))
    }

    /// Sends a message, and returns the first line of the response.
    fn request(&mut self, message: &str) -> anyhow::Result<String> {
        self.0.get_mut().write_all(message.as_bytes())?;
        self.read_line()
    }

    /// Returns the next line, without its line ending.
    fn read_line(&mut self) -> anyhow::Result<String> {
        let mut lines = self.0.by_ref().lines();
        let line = lines.next().context("the connection has ended")?;
        Ok(line?)
    }

    fn read_bytes(&mut self, count: usize) -> anyhow::Result<Vec<u8>> {
        let mut bytes = vec![0; count];
        self.0.read_exact(&mut bytes)?;
        Ok(bytes)
    }
}

/// A client for Dueline's queue `q`.
pub struct DuelineClient {
    socket: Socket,
    token: String,
    /// The leases from the last check-out, which the next one completes. They are kept as JSON
    /// strings with commas between them, ready to be sent.
    leases: String,
}

impl DuelineClient {
    pub fn connect(service: &Service) -> anyhow::Result<Self> {
        let address = service.server.url.trim_start_matches("http://");
        Ok(Self {
            socket: Socket::connect(address)?,
            token: service.admin.token.clone(),
            leases: String::new(),
        })
    }

    /// Posts to one of the queue's routes, and returns the body of the response.
    fn post(&mut self, route: &str, body: &str) -> anyhow::Result<Vec<u8>> {
        let request = format!(
            "POST /api/v1/queues/q/{route} HTTP/1.1\r\n\
             host: dueline\r\n\
             authorization: Bearer {token}\r\n\
             content-length: {length}\r\n\
             \r\n\
             {body}",
            token = self.token,
            length = body.len(),
        );
        let status_line = self.socket.request(&request)?;

        // The empty line after the headers has no colon, so it ends this loop.
        let mut content_length = 0;
        while let Some((name, value)) = self.socket.read_line()?.split_once(": ") {
            if name == "content-length" {
                content_length = value.parse()?;
            }
        }

        let response = self.socket.read_bytes(content_length)?;
        ensure!(
            status_line.starts_with("HTTP/1.1 2"),
            "{route}: {}",
            String::from_utf8_lossy(&response)
        );
        Ok(response)
    }
}

/// Dueline's response to a check-out.
#[derive(Deserialize)]
struct CheckoutResponse<'a> {
    #[serde(borrow)]
    requests: Vec<LeasedRequest<'a>>,
    /// The leases that could not be completed, because they were no longer valid.
    stale: Vec<String>,
}

/// A request that has been checked out. Its fields are left as raw JSON, to keep the client cheap.
#[derive(Deserialize)]
struct LeasedRequest<'a> {
    #[serde(borrow)]
    lease: &'a RawValue,
    payload: &'a RawValue,
}

impl DuelineClient {
    pub fn enqueue(&mut self, count: usize) -> anyhow::Result<()> {
        let request = format!(r#"{{"payload":{PAYLOAD}}}"#);
        if count == 1 {
            self.post("requests", &request)?;
        } else {
            let requests = vec![request.as_str(); count].join(",");
            self.post("requests/bulk", &format!(r#"{{"requests":[{requests}]}}"#))?;
        }
        Ok(())
    }

    /// Completes the requests from the previous call, and checks out up to `max` more. If the queue
    /// is empty, it waits for up to `wait_seconds`. Returns how many requests it checked out.
    pub fn check_out(&mut self, max: usize, wait_seconds: u8) -> anyhow::Result<usize> {
        let body = format!(
            r#"{{"max":{max},"wait":"{wait_seconds}s","complete":[{}]}}"#,
            self.leases
        );
        let response = self.post("checkout", &body)?;

        let CheckoutResponse { requests, stale } = serde_json::from_slice(&response)?;
        let payloads_match = requests
            .iter()
            .all(|request| request.payload.get() == PAYLOAD);
        ensure!(stale.is_empty() && payloads_match, "a wrong answer");

        let leases: Vec<&str> = requests.iter().map(|request| request.lease.get()).collect();
        self.leases = leases.join(",");
        Ok(requests.len())
    }
}
