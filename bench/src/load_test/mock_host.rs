//! A mock of the host system, to which Dueline's jobs and executions post during a load test.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    sync::{Arc, Mutex},
    thread,
};

use anyhow::Context;
use serde_json::Value;

/// A minimal HTTP server that accepts every post and records its JSON body. It runs until the
/// program ends.
pub struct MockHost {
    pub address: String,
    posts: Arc<Mutex<Vec<Value>>>,
}

impl MockHost {
    pub fn start() -> anyhow::Result<Self> {
        let listener = TcpListener::bind("127.0.0.1:0")?;
        let address = listener.local_addr()?.to_string();
        let posts = Arc::default();

        let shared_posts = Arc::clone(&posts);
        thread::spawn(move || accept_connections(&listener, &shared_posts));
        Ok(Self { address, posts })
    }

    /// Returns the bodies that have been posted so far, in the order of their arrival.
    pub fn posts(&self) -> Vec<Value> {
        self.posts.lock().expect("no holder panics").clone()
    }
}

fn accept_connections(listener: &TcpListener, posts: &Arc<Mutex<Vec<Value>>>) {
    for stream in listener.incoming().flatten() {
        let posts = Arc::clone(posts);
        thread::spawn(move || serve_connection(&stream, &posts));
    }
}

/// Responds to posts until the connection ends. That shows as an error, which nobody needs to see.
fn serve_connection(mut stream: &TcpStream, posts: &Mutex<Vec<Value>>) -> anyhow::Result<()> {
    let mut reader = BufReader::new(stream);
    loop {
        let body = read_post(&mut reader)?;
        posts.lock().expect("no holder panics").push(body);
        stream.write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 0\r\n\r\n")?;
    }
}

/// Reads one HTTP request, and returns its JSON body.
fn read_post(reader: &mut BufReader<&TcpStream>) -> anyhow::Result<Value> {
    let mut content_length = None;
    for line in reader.by_ref().lines() {
        let line = line?;
        if line.is_empty() {
            break;
        }
        if let Some(digits) = line.strip_prefix("content-length: ") {
            content_length = Some(digits.parse()?);
        }
    }

    let mut body = vec![0; content_length.context("the connection has ended")?];
    reader.read_exact(&mut body)?;
    Ok(serde_json::from_slice(&body)?)
}
