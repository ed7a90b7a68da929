//! Minimal queue clients for Dueline and beanstalkd.
//!
//! Both deliberately use a bare socket and no HTTP library. A client shares the machine's cores
//! with the server, so the comparison is fair only if the two clients cost about the same.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
};

use anyhow::{Context, ensure};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::workload::Client;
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

impl Client for DuelineClient {
    fn enqueue(&mut self, count: usize) -> anyhow::Result<()> {
        let request = format!(r#"{{"payload":{PAYLOAD}}}"#);
        if count == 1 {
            self.post("requests", &request)?;
        } else {
            let requests = vec![request.as_str(); count].join(",");
            self.post("requests/bulk", &format!(r#"{{"requests":[{requests}]}}"#))?;
        }
        Ok(())
    }

    fn check_out(&mut self, max: usize, wait_seconds: u8) -> anyhow::Result<usize> {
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

/// A client for beanstalkd. Its protocol has no batches, so each command handles one job.
pub struct BeanstalkdClient {
    socket: Socket,
    /// The id of the job from the last check-out, which the next one deletes.
    reserved_job: Option<String>,
}

impl BeanstalkdClient {
    pub fn connect(address: &str) -> anyhow::Result<Self> {
        Ok(Self {
            socket: Socket::connect(address)?,
            reserved_job: None,
        })
    }
}

impl Client for BeanstalkdClient {
    fn enqueue(&mut self, count: usize) -> anyhow::Result<()> {
        for _ in 0..count {
            // The numbers are the priority, the delay, the seconds to run, and the length.
            let command = format!("put 0 0 900 {}\r\n{PAYLOAD}\r\n", PAYLOAD.len());
            let response = self.socket.request(&command)?;
            ensure!(response.starts_with("INSERTED"), "put: {response}");
        }
        Ok(())
    }

    fn check_out(&mut self, _max: usize, wait_seconds: u8) -> anyhow::Result<usize> {
        if let Some(job) = self.reserved_job.take() {
            let response = self.socket.request(&format!("delete {job}\r\n"))?;
            ensure!(response == "DELETED", "{job} was not deleted");
        }

        let command = format!("reserve-with-timeout {wait_seconds}\r\n");
        let response = self.socket.request(&command)?;
        let words: Vec<&str> = response.split(' ').collect();
        let ["RESERVED", job, _length] = words[..] else {
            return Ok(0);
        };

        let payload = self.socket.read_line()?;
        ensure!(payload == PAYLOAD, "a wrong answer");
        self.reserved_job = Some(job.to_owned());
        Ok(1)
    }
}
