//! The host that jobs and executions post to.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    sync::{Arc, Mutex},
    thread,
};

use serde_json::Value;

pub struct Host {
    pub address: String,
    /// The payloads, in the order of their arrival.
    pub posts: Arc<Mutex<Vec<Value>>>,
}

impl Host {
    pub fn start() -> anyhow::Result<Self> {
        let listener = TcpListener::bind("127.0.0.1:0")?;
        let host = Self { address: listener.local_addr()?.to_string(), posts: Arc::default() };
        let posts = host.posts.clone();
        thread::spawn(move || {
            for (stream, posts) in listener.incoming().flatten().map(|stream| (stream, posts.clone())) {
                thread::spawn(move || answer(&stream, &posts));
            }
        });
        Ok(host)
    }
}

/// Until the connection ends, which is its only way to fail.
fn answer(mut stream: &TcpStream, posts: &Mutex<Vec<Value>>) -> Option<()> {
    let mut reader = BufReader::new(stream);
    loop {
        let head: Vec<_> = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
        let mut body = vec![0; head.iter().find_map(|line| line.strip_prefix("content-length: "))?.parse().ok()?];
        reader.read_exact(&mut body).ok()?;
        posts.lock().ok()?.push(serde_json::from_slice(&body).ok()?);
        stream.write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 0\r\n\r\n").ok()?;
    }
}
