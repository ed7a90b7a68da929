//! Dueline and beanstalkd, each over a bare socket, so that their clients take alike from the cores that they share.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
};

use anyhow::{Context, ensure};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::workload::Client;
use crate::server::Service;

const PAYLOAD: &str =
    r#"{"credit":"LC-4200","action":"post-entries","amount":"940000.00","currency":"EUR","by":"gateway"}"#;

struct Wire(BufReader<TcpStream>);

impl Wire {
    fn connect(address: &str) -> anyhow::Result<Self> {
        let stream = TcpStream::connect(address)?;
        stream.set_nodelay(true)?;
        Ok(Self(BufReader::new(stream)))
    }

    /// Answers the first line of the answer.
    fn ask(&mut self, text: &str) -> anyhow::Result<String> {
        self.0.get_mut().write_all(text.as_bytes())?;
        self.line()
    }

    fn line(&mut self) -> anyhow::Result<String> {
        Ok(self.0.by_ref().lines().next().context("the connection has ended")??)
    }

    fn bytes(&mut self, count: usize) -> anyhow::Result<Vec<u8>> {
        let mut bytes = vec![0; count];
        self.0.read_exact(&mut bytes)?;
        Ok(bytes)
    }
}

pub struct Dueline {
    wire: Wire,
    token: String,
    leases: String,
}

impl Dueline {
    pub fn connect(service: &Service) -> anyhow::Result<Self> {
        let wire = Wire::connect(service.server.url.trim_start_matches("http://"))?;
        Ok(Self { wire, token: service.admin.token.clone(), leases: String::new() })
    }

    fn post(&mut self, verb: &str, body: &str) -> anyhow::Result<Vec<u8>> {
        let headers =
            format!("host: dueline\r\nauthorization: Bearer {}\r\ncontent-length: {}", self.token, body.len());
        let status = self.wire.ask(&format!("POST /api/v1/queues/q/{verb} HTTP/1.1\r\n{headers}\r\n\r\n{body}"))?;
        let mut length = 0;
        while let Some((name, value)) = self.wire.line()?.split_once(": ") {
            if name == "content-length" {
                length = value.parse()?;
            }
        }
        let body = self.wire.bytes(length)?;
        ensure!(status.starts_with("HTTP/1.1 2"), "{verb}: {}", String::from_utf8_lossy(&body));
        Ok(body)
    }
}

#[derive(Deserialize)]
struct Handout<'a> {
    #[serde(borrow)]
    requests: Vec<Leased<'a>>,
    stale: Vec<String>,
}

#[derive(Deserialize)]
struct Leased<'a> {
    #[serde(borrow)]
    lease: &'a RawValue,
    payload: &'a RawValue,
}

impl Client for Dueline {
    fn send(&mut self, count: usize) -> anyhow::Result<()> {
        let request = format!(r#"{{"payload":{PAYLOAD}}}"#);
        match count {
            1 => self.post("requests", &request),
            _ => {
                self.post("requests/bulk", &format!(r#"{{"requests":[{}]}}"#, vec![request.as_str(); count].join(",")))
            }
        }
        .map(drop)
    }

    fn take(&mut self, most: usize, wait_seconds: u8) -> anyhow::Result<usize> {
        let body = self
            .post("checkout", &format!(r#"{{"max":{most},"wait":"{wait_seconds}s","complete":[{}]}}"#, self.leases))?;
        let Handout { requests, stale } = serde_json::from_slice(&body)?;
        ensure!(stale.is_empty() && requests.iter().all(|request| request.payload.get() == PAYLOAD), "a wrong answer");
        self.leases = Vec::from_iter(requests.iter().map(|request| request.lease.get())).join(",");
        Ok(requests.len())
    }
}

pub struct Beanstalkd {
    wire: Wire,
    job: Option<String>,
}

impl Beanstalkd {
    pub fn connect(address: &str) -> anyhow::Result<Self> {
        Ok(Self { wire: Wire::connect(address)?, job: None })
    }
}

impl Client for Beanstalkd {
    fn send(&mut self, count: usize) -> anyhow::Result<()> {
        for _ in 0..count {
            let answer = self.wire.ask(&format!("put 0 0 900 {}\r\n{PAYLOAD}\r\n", PAYLOAD.len()))?;
            ensure!(answer.starts_with("INSERTED"), "put: {answer}");
        }
        Ok(())
    }

    fn take(&mut self, _: usize, wait_seconds: u8) -> anyhow::Result<usize> {
        if let Some(job) = self.job.take() {
            ensure!(self.wire.ask(&format!("delete {job}\r\n"))? == "DELETED", "{job} was not deleted");
        }
        let answer = self.wire.ask(&format!("reserve-with-timeout {wait_seconds}\r\n"))?;
        let ["RESERVED", job, _] = answer.split(' ').collect::<Vec<_>>()[..] else { return Ok(0) };
        ensure!(self.wire.line()? == PAYLOAD, "a wrong answer");
        self.job = Some(job.to_owned());
        Ok(1)
    }
}
